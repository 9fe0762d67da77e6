//! Shares an award out among a pool's resources: first the least imbalance, then the least cost.
//!
//! The stores are planned by a linear programme and rounded to whole kW. The other resources then
//! take what is left in merit order. `docs/dispatch.md` states the model and the method.

mod block;
mod coupling;
mod fleet;
mod interior;
mod lanes;
mod merit;
mod programme;
mod relaxation;
mod repair;
mod rounding;
mod variable;

use vppflow_domain::asset::Asset;
use vppflow_domain::units::{Hours, Mw};

use self::fleet::{Kw, Resource};

/// What is to be delivered in the intervals of a day that are still open, and by whom.
#[derive(Clone, Copy, Debug)]
pub struct Problem<'a> {
    /// The length of one interval: at most an hour.
    pub hours: Hours,
    pub target: &'a [Mw],
    /// Their limits are as long as `target`.
    pub assets: &'a [Asset],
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

/// Set-points in whole kW, one series for each resource.
struct Plan {
    setpoints: Vec<Vec<Kw>>,
    converged: bool,
}

/// The best plan for `problem`.
pub fn solve(problem: &Problem<'_>) -> Solution {
    let resource = |(index, asset): (usize, _)| {
        Resource::new(asset, problem.hours, problem.in_force.map(|all| all[index].as_slice()))
    };
    let resources: Vec<Resource> = problem.assets.iter().enumerate().map(resource).collect();
    let target: Vec<Kw> = problem.target.iter().map(|&mw| fleet::whole_target(mw)).collect();
    let plan = plan(&resources.iter().collect::<Vec<_>>(), &target);
    let in_mw = |series: Vec<Kw>| series.into_iter().map(Mw::thousandths).collect();
    Solution {
        setpoints: plan.setpoints.into_iter().map(in_mw).collect(),
        converged: plan.converged,
    }
}

fn plan(resources: &[&Resource], target: &[Kw]) -> Plan {
    let (stores, others): (Vec<&Resource>, Vec<&Resource>) =
        resources.iter().partition(|resource| resource.reservoir.is_some());
    if stores.is_empty() {
        return Plan { setpoints: merit::dispatch(&others, target), converged: true };
    }
    let optimum = relaxation::solve(&stores, &others, target);
    let least = remainder(target, others.iter().map(|other| &other.max));
    let most = remainder(target, others.iter().map(|other| &other.min));
    let wanted: Vec<_> = least.into_iter().zip(most).map(|(least, most)| least..=most).collect();
    let of_stores = repair::repair(&stores, rounding::round(&stores, &optimum.flows), &wanted);
    let of_others = merit::dispatch(&others, &remainder(target, &of_stores));

    let (mut of_stores, mut of_others) = (of_stores.into_iter(), of_others.into_iter());
    let in_order = resources.iter().filter_map(|resource| match resource.reservoir {
        Some(_) => of_stores.next(),
        None => of_others.next(),
    });
    Plan { setpoints: in_order.collect(), converged: optimum.converged }
}

/// The sum of all `series` in each interval.
fn totals<'a>(intervals: usize, series: impl IntoIterator<Item = &'a Vec<Kw>>) -> Vec<Kw> {
    let mut totals = vec![0; intervals];
    for series in series {
        totals.iter_mut().zip(series).for_each(|(total, power)| *total += power);
    }
    totals
}

/// What all `series` together leave of `target`.
fn remainder<'a>(target: &[Kw], series: impl IntoIterator<Item = &'a Vec<Kw>>) -> Vec<Kw> {
    target.iter().zip(totals(target.len(), series)).map(|(target, total)| target - total).collect()
}
