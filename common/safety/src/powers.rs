//! Which changes to a pool's settings give a person, an agent or the software more power.

use std::collections::BTreeSet;

use vppflow_domain::evidence::Requirements;
use vppflow_domain::id::Token;
use vppflow_domain::settings::{Person, PersonKind, Policy, Settings};

/// The paths of the settings in which `new` allows something that `old` does not.
pub fn grants(old: &Settings, new: &Settings) -> Vec<String> {
    let (was, is) = (&old.market, &new.market);
    let market = [
        ("min_bid_price_per_mwh", is.min_bid_price_per_mwh < was.min_bid_price_per_mwh),
        ("max_bid_price_per_mwh", is.max_bid_price_per_mwh > was.max_bid_price_per_mwh),
    ];
    let market = market.into_iter().filter(|it| it.1).map(|(name, _)| format!("market.{name}"));
    let policy = looser(&old.policy, &new.policy).map(|name| format!("policy.{name}"));
    let people = new.people.iter().filter(|person| gains(old.person(&person.id), person));
    market.chain(policy).chain(people.map(|person| format!("people.{}", person.id))).collect()
}

fn looser(old: &Policy, new: &Policy) -> impl Iterator<Item = &'static str> {
    // Every field is named, so that a new one cannot be added without a ruling on it.
    let Policy {
        deviation_threshold_pct,
        suspend_after_deviations,
        widen_after_compliant_days,
        widen_factor,
        reinstate_after_compliant_days,
        potential_window_days,
        shortfall_tolerance_mwh,
        approvals_required,
        auto_bid,
        products,
        receipt_timeout_seconds,
        keep_stack_traces,
        evidence,
        reliability_alpha: _,
        aggregator_share_pct,
        aggregator_share_of,
        owner_terms,
        baseline: _,
        telemetry,
        gateways,
    } = new;
    macro_rules! when {
        ($field:ident $is_looser:tt) => {
            (stringify!($field), *$field $is_looser old.$field)
        };
    }
    let is_new = |(name, units): (&Token, &BTreeSet<Token>)| {
        old.gateways.get(name).is_none_or(|listed| !units.is_subset(listed))
    };
    let speak_for_more =
        gateways.iter().any(is_new) || (gateways.is_empty() && !old.gateways.is_empty());
    let bids_for_more = match (&old.products, products) {
        (Some(old), Some(new)) => !new.is_subset(old),
        (old, new) => old != new,
    };
    let fields = [
        when!(deviation_threshold_pct >),
        when!(suspend_after_deviations >),
        when!(widen_after_compliant_days <),
        when!(widen_factor >),
        when!(reinstate_after_compliant_days <),
        // A longer window can raise a unit's potential, and so can a shorter one.
        when!(potential_window_days !=),
        when!(shortfall_tolerance_mwh >),
        when!(approvals_required <),
        when!(aggregator_share_pct >),
        // Either moves money between the aggregator and an owner.
        when!(aggregator_share_of !=),
        when!(owner_terms !=),
        ("auto_bid", *auto_bid && !old.auto_bid),
        ("products", bids_for_more),
        when!(receipt_timeout_seconds >),
        ("keep_stack_traces", *keep_stack_traces && !old.keep_stack_traces),
        ("evidence", old.evidence.as_ref().is_some_and(|old| asks_less(old, evidence.as_ref()))),
        // A wider band hides more, and a narrower one has the pool plan more often.
        when!(telemetry !=),
        ("gateways", speak_for_more),
    ];
    fields.into_iter().filter_map(|(name, is_looser)| is_looser.then_some(name))
}

fn asks_less(old: &Requirements, new: Option<&Requirements>) -> bool {
    let Some(new) = new else { return true };
    // One of the commands must have passed, and with none listed any verifier will do.
    let takes_other_verifiers = !old.verifier_commands.is_empty()
        && (new.verifier_commands.is_empty()
            || new.verifier_commands.iter().any(|it| !old.verifier_commands.contains(it)));
    old.required_artifacts.iter().any(|it| !new.required_artifacts.contains(it))
        || (old.needs_verifier() && (!new.needs_verifier() || takes_other_verifiers))
}

/// Anyone who is listed can sign a bid, so even a newcomer without a role gains something.
fn gains(old: Option<&Person>, new: &Person) -> bool {
    old.is_none_or(|old| {
        (new.public_key.is_some() && new.public_key != old.public_key)
            || (new.kind == PersonKind::Human && old.kind != PersonKind::Human)
            || new.roles.iter().any(|role| !old.roles.contains(role))
    })
}
