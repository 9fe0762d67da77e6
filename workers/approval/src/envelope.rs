//! An envelope that is new, wider or reactivated takes as many people as any approval.
//! Narrowing or revoking one takes a single person.

use std::collections::BTreeSet;

use vppflow_domain::envelope::{Bounds, Envelope, EnvelopeStatus};
use vppflow_domain::id::Id;
use vppflow_domain::input::EnvelopeDocument;
use vppflow_domain::limits::{check_distinct, check_range};
use vppflow_domain::proposal::{EnvelopeAction, ProposalType, RequestEvidence};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::units::{Money, Mw, Mwh, Percent};
use vppflow_safety::check_decider;
use vppflow_state::{Draft, EnvelopeState, Pool};

use crate::{envelope_changes, inbox, revision};

pub fn decide(pool: &mut Draft<'_>, document: EnvelopeDocument) -> Result<(), Refusal> {
    let id = &pool.input_id();
    let EnvelopeDocument { revision, scope, bounds, mut approval, status, valid_until } = document;
    if let Some(signer) = pool.signer() {
        check_decider(&pool.settings(), signer, "signature.by")?;
        approval.approved_by = vec![signer.clone()];
    }
    let envelope =
        Envelope { id: id.clone(), revision, scope, bounds, approval, status, valid_until };
    let current = pool.get::<EnvelopeState>(id).map(|state| state.envelope.clone());
    revision::check_next(revision, current.as_ref().map(|current| current.revision))?;
    check_terms(pool, &envelope)?;
    check_approvers(pool, &envelope.approval.approved_by)?;
    if status == EnvelopeStatus::Active {
        check_scope_is_free(pool, &envelope)?;
    }

    let grants_more = current
        .map_or(status == EnvelopeStatus::Active, |current| envelope.allows_more_than(&current));
    if grants_more
        && envelope.approval.approved_by.len() < pool.settings().policy.approvals_required
    {
        seek_approvals(pool, envelope);
    } else {
        envelope_changes::enact(pool, envelope);
    }
    Ok(())
}

/// Puts a revision that has some of the approvals it needs into the inbox, to collect the rest.
fn seek_approvals(pool: &mut Draft<'_>, envelope: Envelope) {
    let approvers = envelope.approval.approved_by.clone();
    let request = envelope_changes::request(
        pool,
        EnvelopeAction::Amend,
        envelope,
        RequestEvidence::default(),
    );
    for approver in &approvers {
        inbox::approve(pool, &request.id, approver, None);
    }
}

fn check_terms(pool: &Pool<'_>, envelope: &Envelope) -> Result<(), Refusal> {
    let invalid = |path, cause: &str, remedy: &str| {
        Err(Refusal::at(Code::InvalidValue, path, cause).remedy(remedy))
    };
    let Envelope { scope, bounds, status, .. } = envelope;
    if *status == EnvelopeStatus::Suspended {
        return invalid(
            "status",
            "is SUSPENDED, which only results bring about",
            "Use ACTIVE or REVOKED.",
        );
    }
    check_type(scope.proposal_type, "scope.proposal_type")?;
    if scope.timescales.is_empty() {
        return invalid("scope.timescales", "is empty", "List DAY_AHEAD, INTRADAY or both.");
    }
    if scope.products.as_ref().is_some_and(BTreeSet::is_empty) {
        return invalid("scope.products", "is empty", "List some, or leave it out for DAY_AHEAD.");
    }
    // One that names a product which the market has lost can still be revoked.
    let (market, named) = (&pool.settings().market, scope.products.iter().flatten());
    for product in named.filter(|_| *status == EnvelopeStatus::Active) {
        market.check_product(product, "scope.products")?;
    }
    if scope.resource_set.as_str() != pool.id() {
        let remedy = format!("Use {}.", pool.id());
        return invalid("scope.resource_set", "is not the pool's id", &remedy);
    }
    check_bounds(bounds, "bounds")
}

pub(crate) fn check_type(proposal_type: ProposalType, path: &str) -> Result<(), Refusal> {
    if matches!(proposal_type, ProposalType::Bid | ProposalType::DispatchPlan) {
        return Ok(());
    }
    let cause = format!("is {proposal_type}, which only people decide");
    Err(Refusal::at(Code::InvalidValue, path, cause).remedy("Use BID or DISPATCH_PLAN."))
}

pub(crate) fn check_bounds(bounds: &Bounds, path: &str) -> Result<(), Refusal> {
    let energy = bounds.max_energy_mwh.unwrap_or_default();
    check_range(energy, Mwh::ZERO..=Mwh::LARGEST, format_args!("{path}.max_energy_mwh"))?;
    let power = bounds.max_total_mw.unwrap_or_default();
    check_range(power, Mw::ZERO..=Mw::LARGEST, format_args!("{path}.max_total_mw"))?;
    let cost = bounds.max_cost.unwrap_or_default();
    check_range(cost, Money::ZERO..=Money::LARGEST, format_args!("{path}.max_cost"))?;
    let (deviation, range) =
        (bounds.price_deviation_pct.unwrap_or_default(), Percent::ZERO..=Percent::LARGEST);
    check_range(deviation, range, format_args!("{path}.price_deviation_pct"))
}

fn check_approvers(pool: &Pool<'_>, approvers: &[Id]) -> Result<(), Refusal> {
    if approvers.is_empty() {
        return Err(Refusal::at(Code::ApproverUnknown, "approval.approved_by", "names nobody")
            .remedy("Name the people who approve the envelope."));
    }
    check_distinct(approvers, "approval.approved_by")?;
    let settings = pool.settings();
    let check = |(at, id)| check_decider(&settings, id, &format!("approval.approved_by[{at}]"));
    approvers.iter().enumerate().try_for_each(check)
}

/// An envelope that waits for more approvals has a claim on its scope too.
fn check_scope_is_free(pool: &Pool<'_>, new: &Envelope) -> Result<(), Refusal> {
    let standing = pool.envelopes().into_iter().map(|state| state.envelope.clone());
    let requests = pool.inbox().into_iter().filter(|waiting| waiting.envelope_id.is_some());
    let requested = requests.filter_map(|waiting| {
        pool.proposal(waiting.seq).envelope_change().map(|change| change.envelope.clone())
    });
    match standing
        .chain(requested)
        .find(|other| other.id != new.id && other.scope.overlaps(&new.scope))
    {
        None => Ok(()),
        Some(holder) => {
            Err(Refusal::at(Code::ScopeTaken, "scope", format!("is held by {}", holder.id))
                .remedy("Send that envelope's next revision instead, or revoke it first."))
        }
    }
}
