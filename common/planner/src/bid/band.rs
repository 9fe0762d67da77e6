//! How far a resource that switches or ramps may follow the price, around its planned runs.

use vppflow_plant::Asset;

use crate::schedule::dynamics::binding_ramp;
use crate::schedule::merit_order::{Span, power_limits};
use crate::whole::{Kw, kilowatts};

/// A span around each of the `planned` set-points. Any choice from them keeps its limits, since
/// it starts and stops as planned, and no two neighbours are more than a ramp apart.
pub fn around(asset: &Asset, planned: &[Kw]) -> Vec<Span> {
    let ramp = binding_ramp(asset);
    let widest = |(at, &kw): (usize, &Kw)| match (power_limits(asset, at), asset.switching) {
        (limits, None) => limits,
        ((_, most), Some(switching)) if kw > 0 => (kilowatts(switching.min_mw).min(kw), most),
        ((least, _), Some(_)) if ramp.is_none() => (least, 0),
        _ => (kw, kw),
    };
    let widest = Vec::from_iter(planned.iter().enumerate().map(widest));
    let Some(ramp) = ramp else { return widest };
    let (step, before) = (kilowatts(ramp.step), kilowatts(ramp.before));
    let mut spans = Vec::from_iter(planned.iter().map(|&kw| (kw, kw)));
    // Neighbours share what the ramp leaves: half each at first, and then what the other left.
    for divisor in [2, 1] {
        let settled = spans.clone();
        for at in 0..spans.len() {
            let seen = if divisor == 1 { &spans } else { &settled };
            let earlier = at.checked_sub(1).map_or((before, before), |at| seen[at]);
            let later = seen.get(at + 1).copied().unwrap_or(earlier);
            let lowest = earlier.1.max(later.1) - step;
            let highest = earlier.0.min(later.0) + step;
            let (least, most) = &mut spans[at];
            *least -= ((*least - lowest) / divisor).min(*least - widest[at].0).max(0);
            *most += ((highest - *most) / divisor).min(widest[at].1 - *most).max(0);
        }
    }
    spans
}
