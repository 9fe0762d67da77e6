//! What the envelope gate would have ruled under other bounds. It releases nothing.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::envelope::Bounds;
use vppflow_domain::event::{Check, CheckCode};
use vppflow_domain::proposal::{Payload, Proposal};
use vppflow_domain::units::Percent;

use crate::exposure::Exposure;

/// Whether it is one of an envelope's bounds that did not hold.
pub fn is_bound(check: &Check) -> bool {
    use CheckCode::*;
    matches!(check.code, MaxTotalMw | MaxEnergyMwh | MaxCost | PriceDeviationPct)
}

/// Whether a proposal that `checks` suspended would have been released under `bounds`.
pub fn would_pass(proposal: &Proposal, day: &MarketDay, checks: &[Check], bounds: Bounds) -> bool {
    let exposure = match &proposal.payload {
        Payload::Bid(bid) => Exposure::of_bid(bid, day),
        Payload::Plan(plan) => Exposure::of_plan(plan, day),
        Payload::EnvelopeChange(_) | Payload::PoolChange(_) => return false,
    };
    let excesses = exposure.excesses(bounds);
    checks.iter().all(|check| match check.code {
        // The forecast may have been replaced since, so the figure of that time has to serve.
        CheckCode::PriceDeviationPct => bounds.price_deviation_pct.is_none_or(|most| {
            let pct = check.value.as_ref().and_then(|value| value.parse::<Percent>().ok());
            pct.is_some_and(|pct| pct <= most)
        }),
        code => is_bound(check) && excesses.iter().all(|excess| excess.code != code),
    })
}
