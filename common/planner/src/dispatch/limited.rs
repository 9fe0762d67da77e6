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
use crate::whole::Kw;

pub fn best(fleet: Fleet<'_>) -> Plan {
    let model = Model::new(fleet);
    let (patterns, relaxed) = search::best(&model);
    in_whole_kw(&model, &patterns, &relaxed)
}

/// The best plan in which each resource runs only when it does in its series of `others`.
pub fn with_runs_of<'a>(fleet: Fleet<'_>, others: impl Iterator<Item = &'a Vec<Kw>>) -> Plan {
    let model = Model::new(fleet);
    let patterns = Vec::from_iter(
        fleet.assets.iter().zip(others).map(|(asset, series)| patterns::of(asset, series)),
    );
    in_whole_kw(&model, &patterns, &relaxation::solve(&model, &patterns))
}

fn in_whole_kw(model: &Model<'_>, patterns: &[Pattern], relaxed: &Relaxed) -> Plan {
    let mut setpoints = rounding::round(model, patterns, relaxed);
    let a = super::sums::imbalance(model.fleet.target, &setpoints);
    trim::to_hard_limits(model.fleet, &mut setpoints);
    let b = super::sums::imbalance(model.fleet.target, &setpoints);
    let setpoints = repair::repair(model.fleet, setpoints, &relaxed.totals());
    if lp::tune("LOG", 0.0) > 0.0 {
        eprintln!(
            "rounded {a} trimmed {b} repaired {} lp pen {:.2} cost {:.1} -> {:.1}",
            super::sums::imbalance(model.fleet.target, &setpoints),
            relaxed.value.penalties / model.prices.shortfall,
            relaxed.value.cost / 4000.0,
            super::sums::cost(model.fleet.assets, &setpoints) / 4000.0
        );
    }
    Plan { setpoints, converged: relaxed.converged }
}
