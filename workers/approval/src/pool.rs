//! Creates a pool, or replaces its settings whole.

mod people;
mod products;

use vppflow_domain::baseline::BaselinePolicy;
use vppflow_domain::id::Token;
use vppflow_domain::input::PoolDocument;
use vppflow_domain::limits::{
    BASELINE_DAYS, CALENDAR_DATES, PEOPLE_IN_A_POOL, POLICY_DAYS, RESOURCES_IN_A_POOL,
    SEGMENTS_IN_A_DIRECTION, check_count, check_interval, check_range,
};
use vppflow_domain::market::Market;
use vppflow_domain::owner_terms::OwnerTerms;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_domain::settings::{Policy, Settings, TelemetryPolicy};
use vppflow_domain::units::{Mw, Mwh, Percent, Price, Ratio};
use vppflow_safety::check_admin;
use vppflow_state::Draft;

use crate::{quorum, revision};

pub fn decide(pool: &mut Draft<'_>, document: PoolDocument) -> Result<(), Refusal> {
    pool.id().parse::<Token>().map_err(|malformed| {
        Refusal::because(Code::InvalidValue, format!("The subject's pool {malformed}"))
            .remedy("Publish under another name.")
    })?;
    let PoolDocument { revision, mode, market, policy, people } = document;
    let settings = Settings { revision, mode, market: market.into(), policy, people };
    let current = pool.get::<Settings>(&());
    revision::check_next(revision, current.as_ref().map(|current| current.revision))?;
    if let Some(signer) = pool.signer() {
        check_admin(current.as_deref().unwrap_or(&settings), signer, "signature.by")?;
    }
    if let Some(current) = &current {
        check_unchanged(current, &settings)?;
    }
    check_market(&settings.market)?;
    check_policy(&settings.policy)?;
    products::check(&settings)?;
    people::check(&settings)?;

    quorum::revise(pool, settings);
    Ok(())
}

/// Everything that a pool has booked is in its own intervals and money.
fn check_unchanged(current: &Settings, new: &Settings) -> Result<(), Refusal> {
    let fixed = |settings: &Settings| {
        [
            ("mode", settings.mode.to_string()),
            ("market.time_zone", settings.market.time_zone.to_string()),
            ("market.currency", settings.market.currency.clone()),
            ("market.interval_minutes", settings.market.interval_minutes.to_string()),
        ]
    };
    match fixed(current).into_iter().zip(fixed(new)).find(|(was, is)| was != is) {
        None => Ok(()),
        Some(((path, was), (_, is))) => {
            Err(Refusal::at(Code::ImmutableField, path, format!("would change from {was} to {is}"))
                .remedy("Keep it as it is, or make a new pool."))
        }
    }
}

fn check_market(market: &Market) -> Result<(), Refusal> {
    check_interval(market.interval_minutes, "market.interval_minutes")?;
    if market.currency.len() != 3 || !market.currency.bytes().all(|b| b.is_ascii_uppercase()) {
        let cause = format!("is {}", quoted(&market.currency));
        return Err(Refusal::at(Code::InvalidValue, "market.currency", cause)
            .remedy("Use an ISO 4217 code, such as CNY or EUR."));
    }
    for (name, limits) in [("bid", market.bid_prices()), ("clearing", market.clearing_prices())] {
        let (least, most) = limits.into_inner();
        let path = |end| format!("market.{end}_{name}_price_per_mwh");
        check_range(least, -Price::LARGEST..=Price::LARGEST, path("min"))?;
        check_range(most, least..=Price::LARGEST, path("max"))?;
    }
    if market.bid_time >= market.gate_closure_time {
        let cause =
            format!("is {}, and bidding closes at {}", market.bid_time, market.gate_closure_time);
        return Err(Refusal::at(Code::InvalidValue, "market.bid_time", cause)
            .remedy("Bid before the gate closes."));
    }
    check_range(market.max_segments, 1..=SEGMENTS_IN_A_DIRECTION, "market.max_segments")?;
    check_range(market.min_quantity_mw, Mw::ZERO..=Mw::LARGEST, "market.min_quantity_mw")
}

fn check_policy(policy: &Policy) -> Result<(), Refusal> {
    for (days, path) in [
        (policy.suspend_after_deviations, "policy.suspend_after_deviations"),
        (policy.widen_after_compliant_days, "policy.widen_after_compliant_days"),
        (policy.reinstate_after_compliant_days, "policy.reinstate_after_compliant_days"),
        (policy.potential_window_days, "policy.potential_window_days"),
    ] {
        check_range(days, 1..=POLICY_DAYS, path)?;
    }
    let (percents, energies) = (Percent::ZERO..=Percent::LARGEST, Mwh::ZERO..=Mwh::LARGEST);
    check_range(policy.deviation_threshold_pct, percents, "policy.deviation_threshold_pct")?;
    check_range(policy.shortfall_tolerance_mwh, energies, "policy.shortfall_tolerance_mwh")?;
    check_range(policy.widen_factor, Ratio::ONE..=Ratio::whole(100), "policy.widen_factor")?;
    check_range(policy.reliability_alpha, Ratio::ZERO..=Ratio::ONE, "policy.reliability_alpha")?;
    let shares = Percent::ZERO..=Percent::whole(100);
    check_range(policy.aggregator_share_pct, shares, "policy.aggregator_share_pct")?;
    OwnerTerms::check_all(&policy.owner_terms, "policy.owner_terms")?;
    check_baseline(&policy.baseline)?;
    check_range(policy.receipt_timeout_seconds, 1..=86_400, "policy.receipt_timeout_seconds")?;
    check_telemetry(&policy.telemetry)?;
    let units = policy.gateways.values().map(|units| units.len().max(1)).sum();
    check_count(units, RESOURCES_IN_A_POOL, "policy.gateways")?;
    policy.evidence.iter().try_for_each(|required| required.check("policy.evidence"))?;
    check_range(policy.approvals_required, 1..=PEOPLE_IN_A_POOL, "policy.approvals_required")
}

fn check_telemetry(policy: &TelemetryPolicy) -> Result<(), Refusal> {
    let (path, shares) =
        (|name| format!("policy.telemetry.{name}"), Percent::ZERO..=Percent::whole(100));
    check_range(policy.power_band_pct, shares.clone(), path("power_band_pct"))?;
    check_range(policy.level_band_pct, shares, path("level_band_pct"))?;
    check_range(policy.replan_seconds, 1..=86_400, path("replan_seconds"))?;
    check_range(policy.steady_minutes, 1..=1_440, path("steady_minutes"))?;
    check_range(policy.silent_after_intervals, 1..=96, path("silent_after_intervals"))
}

fn check_baseline(
    BaselinePolicy { days, holidays, working_days }: &BaselinePolicy,
) -> Result<(), Refusal> {
    check_range(*days, 1..=BASELINE_DAYS, "policy.baseline.days")?;
    check_count(holidays.len(), CALENDAR_DATES, "policy.baseline.holidays")?;
    let path = "policy.baseline.working_days";
    check_count(working_days.len(), CALENDAR_DATES, path)?;
    match holidays.intersection(working_days).next() {
        None => Ok(()),
        Some(date) => Err(Refusal::at(Code::InvalidValue, path, format!("has the holiday {date}"))
            .remedy("Keep it in one of the two lists.")),
    }
}
