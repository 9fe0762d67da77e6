//! What the envelope gate would have ruled under other bounds. It releases nothing.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::envelope::Bounds;
use vppflow_domain::event::{Check, CheckCode};
use vppflow_domain::proposal::{Payload, Proposal};
use vppflow_domain::series::totals;
use vppflow_domain::units::Percent;

use crate::gate::Exposure;

/// Whether it is one of an envelope's bounds that did not hold.
pub fn is_bound(check: &Check) -> bool {
    use CheckCode::*;
    matches!(check.code, MaxTotalMw | MaxEnergyMwh | PriceDeviationPct)
}

/// Whether a proposal that `checks` suspended would have been released under `bounds`.
pub fn would_pass(proposal: &Proposal, day: &MarketDay, checks: &[Check], bounds: Bounds) -> bool {
    let exposure = match &proposal.payload {
        Payload::Bid(bid) => Exposure::of_bid(bid, day.hours()),
        Payload::Plan(plan) => {
            let rows = plan.allocations.iter().map(|one| &one.mw.values[..]);
            Exposure::of_totals(&totals(rows, day.intervals()), day.hours())
        }
        Payload::EnvelopeChange(_) => return false,
    };
    checks.iter().all(|check| match check.code {
        CheckCode::MaxTotalMw => exposure.exceeded_power(bounds).is_none(),
        CheckCode::MaxEnergyMwh => exposure.exceeded_energy(bounds).is_none(),
        // The forecast may have been replaced since, so the figure of that time has to serve.
        CheckCode::PriceDeviationPct => bounds.price_deviation_pct.is_none_or(|most| {
            let pct = check.value.as_ref().and_then(|value| value.parse::<Percent>().ok());
            pct.is_some_and(|pct| pct <= most)
        }),
        _ => false,
    })
}
