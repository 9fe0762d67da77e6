//! What the envelope gate would have ruled under other bounds. It releases nothing.

use vppflow_domain::envelope::{Bounds, Envelope};
use vppflow_domain::event::{Check, CheckCode, Event, Stage};
use vppflow_domain::proposal::Proposal;
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::units::Percent;
use vppflow_state::{Exposure, Pool, ProposalState};

use crate::exposure::{excesses, exposure_of};
use crate::gate;

/// Whether it is one of an envelope's bounds that did not hold.
pub fn is_bound(check: &Check) -> bool {
    use CheckCode::*;
    matches!(check.code, MaxTotalMw | MaxEnergyMwh | MaxCost | PriceDeviationPct)
}

/// Whether a proposal that `checks` suspended would have been released under `bounds`.
pub fn would_pass(pool: &Pool<'_>, proposal: &Proposal, checks: &[Check], bounds: Bounds) -> bool {
    let Some(exposure) = exposure_of(pool, proposal) else { return false };
    let excesses = excesses(exposure, bounds);
    checks.iter().all(|check| match check.code {
        // The forecast may have been replaced since, so the figure of that time has to serve.
        CheckCode::PriceDeviationPct => bounds.price_deviation_pct.is_none_or(|most| {
            let pct = check.value.as_ref().and_then(|value| value.parse::<Percent>().ok());
            pct.is_some_and(|pct| pct <= most)
        }),
        code => is_bound(check) && excesses.iter().all(|excess| excess.code != code),
    })
}

/// Why a bid or a plan would not have been released, had `envelope` been the only one when it was
/// made. `None` if its exposure is not on record, as in what release 0.1.0 made.
pub fn reasons_against(
    pool: &Pool<'_>,
    state: &ProposalState,
    envelope: &Envelope,
) -> Option<Vec<Reason>> {
    let (kind, timescale) = (state.reference.proposal_type, state.timescale?);
    let exposure = *pool.get::<Exposure>(&state.seq)?;
    if state.suspension.is_none() && state.authority.is_none() {
        return Some(vec![reason::proposal_rejected(&state.reference.proposal_id)]);
    }
    let mut checks = match state.suspension.map(|seq| pool.output(seq).event.clone()) {
        Some(Event::ProposalSuspended(suspended)) => suspended.checks,
        _ => Vec::new(),
    };
    // No envelope lifts a halt, or an objection of an earlier stage.
    checks.retain(|it| it.stage != Stage::EnvelopeGate || it.code == CheckCode::PoolHalted);
    let at_the_gate = match envelope.scope.covers(kind, timescale, &state.product) {
        true => gate::past_its_bounds(envelope, kind, exposure),
        false => vec![gate::uncovered(kind, timescale, &state.product)],
    };
    checks.extend(at_the_gate.into_iter().map(|it| it.check));
    Some(checks.into_iter().flat_map(|it| it.reason_codes).collect())
}
