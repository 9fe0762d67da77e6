//! The method for a fleet with connections, trips, cycles, ramps, runs or a cost of charging.
//!
//! A search settles when each resource runs. A linear programme then gives the flows, which are
//! rounded to whole kW, trimmed until they keep every hard limit, and repaired.

mod goals;
mod lp;
mod misses;
mod model;
mod paths;
mod patterns;
mod relaxation;
mod repair;
mod rounding;
mod schedules;
mod search;
mod trim;

pub use self::misses::{Misses, can_stay};
use self::model::Model;
use self::patterns::Pattern;
use self::relaxation::Relaxed;
use super::fleet::{Fleet, Plan};
use super::sums::{imbalance, remainder};
use crate::whole::Kw;

/// A plan that misses its award by no more kW-intervals than this is tried again, harder.
const NEARLY_MET: f64 = 200.0;
/// The price of a shortfall is then so many times as high.
const UTMOST_PENALTY: f64 = 100.0;
/// Flows that meet the award are rounded in up to so many ways, until the whole kW do too.
const MOST_ROUNDINGS: u64 = 12;
/// And so many times, they are solved for again with an allowance for what rounding lost.
const MOST_ALLOWANCES: usize = 3;

pub fn best(fleet: Fleet<'_>) -> Plan {
    let attempt = |penalty_factor| {
        let model = Model::new(fleet, penalty_factor);
        let (patterns, relaxed) = search::best(&model);
        in_whole_kw(&model, &patterns, &relaxed)
    };
    let first = attempt(1.0);
    let missed = imbalance(fleet.target, &first.setpoints);
    if missed == 0.0 || missed > NEARLY_MET {
        return first;
    }
    // Any shortfall wakes a person, so none at all is worth a price that less of it is not.
    let second = attempt(UTMOST_PENALTY);
    let is_better = meets_the_award_instead(fleet, &second.setpoints, &first.setpoints);
    if is_better { Plan { converged: first.converged, ..second } } else { first }
}

/// The best plan in which each resource runs only when it does in its series of `others`.
pub fn with_runs_of<'a>(fleet: Fleet<'_>, others: impl Iterator<Item = &'a Vec<Kw>>) -> Plan {
    let model = Model::new(fleet, 1.0);
    let patterns = Vec::from_iter(
        fleet.assets.iter().zip(others).map(|(asset, series)| patterns::of(asset, series)),
    );
    in_whole_kw(&model, &patterns, &relaxation::solve(&model, &patterns))
}

fn in_whole_kw(model: &Model<'_>, patterns: &[Pattern], relaxed: &Relaxed) -> Plan {
    let (fleet, totals) = (model.fleet, relaxed.totals());
    let rounded = |relaxed: &Relaxed, variant| {
        let mut setpoints = rounding::round(model, patterns, relaxed, variant);
        trim::to_hard_limits(fleet, &mut setpoints);
        repair::repair(fleet, setpoints, &totals)
    };
    let plan = |setpoints| Plan { setpoints, converged: relaxed.converged };
    let first = rounded(relaxed, 0);
    let missed = imbalance(fleet.target, &first);
    let can_be_met =
        totals.iter().zip(fleet.target).all(|(total, &kw)| (total - kw as f64).abs() < 0.5);
    if !can_be_met || missed == 0.0 || missed > NEARLY_MET {
        return plan(first);
    }
    let is_better = |other: &Vec<Vec<Kw>>| meets_the_award_instead(fleet, other, &first);
    let (mut padded, mut latest) = (model.clone(), first.clone());
    let with_allowance = |_| {
        let lost = remainder(fleet.target, &latest);
        padded.target.iter_mut().zip(lost).for_each(|(target, lost)| *target += lost as f64);
        latest = rounded(&relaxation::solve(&padded, patterns), 0);
        latest.clone()
    };
    let others = (1..MOST_ROUNDINGS).map(|variant| rounded(relaxed, variant));
    let other = others.chain((0..MOST_ALLOWANCES).map(with_allowance)).find(is_better);
    plan(other.unwrap_or(first))
}

/// Whether `other` meets the award in full, and misses nothing else by more than `first` does.
fn meets_the_award_instead(fleet: Fleet<'_>, other: &[Vec<Kw>], first: &[Vec<Kw>]) -> bool {
    imbalance(fleet.target, other) == 0.0
        && !Misses::of(fleet, other).exceed(&Misses::of(fleet, first))
}
