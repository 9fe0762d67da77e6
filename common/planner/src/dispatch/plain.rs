//! The method for a fleet that only its power and its stored energy limit.
//!
//! The stores are planned by a linear programme and rounded to whole kW. The other resources then
//! take what is left in merit order.

mod block;
mod coupling;
mod exchange;
mod gaps;
mod interior;
mod merit;
mod programme;
mod relaxation;
mod repair;
mod rounding;
mod variable;

use std::ops::RangeInclusive;

use self::relaxation::Effort;
use super::fleet::{ExactAsset, Plan};
use super::sums::{cost, imbalance, left_for_the_rest, remainder};
use crate::whole::Kw;

/// An award is nearly met when the imbalance is below this share of it.
const NEARLY_MET: f64 = 0.01;
/// What rounding loses falls in the few intervals in which stores run empty, and on whatever is
/// next in merit there. With fewer stores that is a kW or two, and with more the next in merit is
/// hardly dearer. In between it is worth planning again, with an allowance for it.
const COSTLY_ROUNDING: RangeInclusive<usize> = 16..=256;

struct Attempt {
    setpoints: Vec<Vec<Kw>>,
    converged: bool,
    /// What rounding took from the stores' total in each interval.
    lost: Vec<Kw>,
}

pub fn best(resources: &[&ExactAsset], target: &[Kw]) -> Plan {
    let (stores, others): (Vec<&ExactAsset>, Vec<&ExactAsset>) =
        resources.iter().partition(|resource| resource.reservoir.is_some());
    let none = vec![0; target.len()];
    if stores.is_empty() {
        return Plan { setpoints: merit::dispatch(&others, target), converged: true };
    }
    let attempt = |effort, allowance: &[Kw]| {
        let padded: Vec<Kw> = target.iter().zip(allowance).map(|(kw, more)| kw + more).collect();
        let optimum = relaxation::solve(&stores, &others, &padded, effort);
        let rounded = rounding::round(&stores, &optimum.flows, allowance);
        let wanted = left_for_the_rest(&others, target);
        let of_stores = repair::repair(&stores, rounded.setpoints, &wanted);
        let of_others = merit::dispatch(&others, &remainder(target, &of_stores));
        let setpoints = in_order(resources, of_stores, of_others);
        Attempt { setpoints, converged: optimum.converged, lost: rounded.lost }
    };
    let meets_the_award =
        |plan: &Attempt| plan.converged && imbalance(target, &plan.setpoints) == 0.0;

    let first = attempt(Effort::Usual, &none);
    let second = if !meets_the_award(&first) {
        // Any shortfall wakes a person, so none at all is worth a price that less of it is not.
        is_nearly_met(resources, target, &first).then(|| {
            let utmost = attempt(Effort::Utmost, &none);
            let settled = meets_the_award(&utmost) || utmost.lost == none;
            if settled { utmost } else { attempt(Effort::Utmost, &utmost.lost) }
        })
    } else if COSTLY_ROUNDING.contains(&stores.len()) && first.lost != none {
        Some(attempt(Effort::Usual, &first.lost))
            .filter(|second| cost(resources, &second.setpoints) < cost(resources, &first.setpoints))
    } else {
        None
    };
    let Attempt { setpoints, converged, .. } = second.filter(meets_the_award).unwrap_or(first);
    Plan { setpoints, converged }
}

/// Whether little is missing, and none of it for want of power.
fn is_nearly_met(resources: &[&ExactAsset], target: &[Kw], plan: &Attempt) -> bool {
    let awarded: f64 = target.iter().map(|&kw| kw.abs() as f64).sum();
    imbalance(target, &plan.setpoints) < NEARLY_MET * awarded
        && left_for_the_rest(resources, target).iter().all(|left| left.contains(&0))
}

fn in_order(
    resources: &[&ExactAsset],
    of_stores: Vec<Vec<Kw>>,
    of_others: Vec<Vec<Kw>>,
) -> Vec<Vec<Kw>> {
    let (mut of_stores, mut of_others) = (of_stores.into_iter(), of_others.into_iter());
    let next = |resource: &&ExactAsset| match resource.reservoir {
        Some(_) => of_stores.next(),
        None => of_others.next(),
    };
    resources.iter().filter_map(next).collect()
}
