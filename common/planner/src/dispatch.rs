//! Shares an award out among a pool's resources: first the least imbalance, then the least cost.
//!
//! The stores are planned by a linear programme and rounded to whole kW. The other resources then
//! take what is left in merit order. `docs/dispatch.md` states the model and the method.

mod block;
mod coupling;
mod exchange;
mod fleet;
mod interior;
mod merit;
mod plan;
mod programme;
mod relaxation;
mod repair;
mod replan;
mod rounding;
mod sums;
mod threads;
mod variable;

use vppflow_domain::units::{Hours, Mw};
use vppflow_plant::{Asset, Grid};

use self::fleet::Resource;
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// One series for each asset, in order, with three places. They keep every limit of power and
    /// of stored energy, whether or not the solver converged.
    pub setpoints: Vec<Vec<Mw>>,
    /// When false, a plan with less imbalance or cost may exist.
    pub converged: bool,
}

/// The best plan for `problem`.
pub fn solve(problem: &Problem<'_>) -> Solution {
    let resources = threads::map(problem.assets.len(), |index| {
        let in_force = problem.in_force.map(|all| all[index].as_slice());
        Resource::new(&problem.assets[index], problem.hours, in_force)
    });
    let resources: Vec<&Resource> = resources.iter().collect();
    let target: Vec<Kw> = problem.target.iter().map(|&mw| fleet::whole_target(mw)).collect();

    let mut plan = plan::best(&resources, &target);
    if problem.in_force.is_some() {
        plan.setpoints = replan::with_few_moved(&resources, &target, plan.setpoints);
    }
    let in_mw =
        |index: usize| plan.setpoints[index].iter().map(|&kw| Mw::thousandths(kw)).collect();
    Solution { setpoints: threads::map(resources.len(), in_mw), converged: plan.converged }
}
