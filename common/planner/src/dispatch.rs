//! Shares an award out among a pool's resources: first the least imbalance, then the least cost.
//!
//! There are two methods: `plain` for a fleet that only power and stored energy limit, and
//! `limited` for any other. `docs/dispatch.md` states the model and both methods.

mod fleet;
mod limited;
mod network;
mod panel;
mod plain;
mod prices;
mod replan;
mod sums;
mod threads;

use vppflow_domain::units::{Hours, Mw};
use vppflow_plant::{Asset, Grid};

use self::fleet::{ExactAsset, Fleet, Plan};
use self::network::Network;
use crate::whole::Kw;

/// What is to be delivered in the intervals of a day that are still open, and by whom.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// The length of one interval: at most an hour.
    pub hours: Hours,
    pub target: &'a [Mw],
    /// Their limits are as long as `target`.
    pub assets: &'a [Asset],
    pub grid: &'a Grid,
    /// For a re-plan: each asset's set-points in force, in the shape of the answer.
    pub in_force: Option<&'a [Vec<Mw>]>,
    /// The places, rising, of the assets that have changed since those were planned. It is empty if
    /// that is not known.
    pub changed: &'a [usize],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// One series for each asset, in order, with three places. They keep each resource's own
    /// limits and overload no connection, whether or not the solver converged.
    pub setpoints: Vec<Vec<Mw>>,
    /// When false, a plan with less imbalance or cost may exist.
    pub converged: bool,
}

/// The best plan for `problem`.
pub fn solve(problem: &Problem<'_>) -> Solution {
    let network = Network::new(problem.grid, problem.target.len());
    let resources = threads::map(problem.assets.len(), |index| {
        let asset = &problem.assets[index];
        let node = problem.grid.upward(asset.connection.as_ref()).next().unwrap_or(network.root());
        ExactAsset::new(
            asset,
            node,
            problem.hours,
            problem.in_force.map(|all| all[index].as_slice()),
        )
    });
    let resources: Vec<&ExactAsset> = resources.iter().collect();
    let target: Vec<Kw> = problem.target.iter().map(|&mw| fleet::whole_target(mw)).collect();
    let fleet = Fleet { assets: &resources, network: &network, target: &target };

    let plan = match problem.in_force {
        None => best(fleet),
        Some(_) => panel::replan(fleet, problem.changed, best).unwrap_or_else(|| {
            let plan = best(fleet);
            Plan { setpoints: replan::with_few_moved(fleet, plan.setpoints, 0.0), ..plan }
        }),
    };
    let in_mw =
        |index: usize| plan.setpoints[index].iter().map(|&kw| Mw::thousandths(kw)).collect();
    Solution { setpoints: threads::map(resources.len(), in_mw), converged: plan.converged }
}

fn best(fleet: Fleet<'_>) -> Plan {
    if fleet.is_plain() { plain::best(fleet.assets, fleet.target) } else { limited::best(fleet) }
}
