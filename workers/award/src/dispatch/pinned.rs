//! Solving around the resources whose set-points a plan cannot choose.

use std::collections::BTreeMap;

use vppflow_domain::units::Mw;
use vppflow_planner::dispatch::{Problem, Solution};
use vppflow_planner::sites;
use vppflow_plant::{Asset, FleetCapability, Grid, GridNode};

/// Set-points, by the place of their asset.
pub type Pins = BTreeMap<usize, Vec<Mw>>;

/// What the silent units last accepted.
pub fn of_the_silent(capability: &FleetCapability, assets: &[Asset]) -> Pins {
    let silent = assets.iter().enumerate().filter(|(_, it)| capability.is_silent(&it.unit_id));
    let accepted =
        |it: &Asset| it.min_mw.iter().zip(&it.max_mw).map(|(&a, &b)| (a + b).rounded()).collect();
    silent.map(|(place, asset)| (place, accepted(asset))).collect()
}

pub fn solve(
    problem: &Problem<'_>,
    mut pins: Pins,
    whole_day: impl FnOnce() -> (Vec<Asset>, Grid),
) -> Solution {
    let Some(in_force) = problem.in_force.filter(|_| !pins.is_empty()) else {
        return sites::solve(problem, whole_day);
    };
    pin_their_relief(problem, in_force, &mut pins);
    let (grid, sums) = (problem.grid, sums(problem, &pins));
    let (mut assets, mut in_force) = (problem.assets.to_vec(), in_force.to_vec());
    let mut target = problem.target.to_vec();
    for (&place, mw) in &pins {
        let (asset, none) = (&mut assets[place], vec![Mw::ZERO; mw.len()]);
        let idle = Asset::new(asset.id.clone(), asset.unit_id.clone(), none.clone(), none.clone());
        (*asset, in_force[place]) = (Asset { connection: asset.connection.clone(), ..idle }, none);
        target.iter_mut().zip(mw).for_each(|(target, &mw)| *target -= mw);
    }
    // What a site uses of their power does not reach the market.
    for &site in grid.tariffs().keys() {
        let used =
            sums[site].iter().zip(&grid.nodes()[site].load_mw).map(|(&sum, &load)| sum.min(load));
        target.iter_mut().zip(used).for_each(|(target, used)| *target += used);
    }
    let grid = &grid.clone().beside(&sums);
    let rest =
        Problem { target: &target, assets: &assets, grid, in_force: Some(&in_force), ..*problem };
    let mut solution = sites::solve(&rest, whole_day);
    pins.into_iter().for_each(|(place, mw)| solution.setpoints[place] = mw);
    solution
}

/// Where the pinned alone would overload a connection, as a solar park does without the battery
/// beside it, everything below that keeps its set-points in force. Those keep every connection.
fn pin_their_relief(problem: &Problem<'_>, in_force: &[Vec<Mw>], pins: &mut Pins) {
    let (grid, sums) = (problem.grid, sums(problem, pins));
    let is_overloaded = |(node, sums): (&GridNode, &Vec<Mw>)| {
        node.most_mw.iter().flatten().zip(sums).any(|(most, sum)| sum > most)
            || node
                .least_mw
                .iter()
                .flatten()
                .zip(sums)
                .any(|(&least, &sum)| sum < least.min(Mw::ZERO))
    };
    let top = |at: usize| grid.upward(Some(&grid.nodes()[at].id)).last();
    let overloaded =
        grid.nodes().iter().zip(&sums).enumerate().filter(|(_, it)| is_overloaded(*it));
    let trees = Vec::from_iter(overloaded.filter_map(|(at, _)| top(at)));
    for (place, asset) in problem.assets.iter().enumerate() {
        if grid.upward(asset.connection.as_ref()).last().is_some_and(|top| trees.contains(&top)) {
            let limits = asset.min_mw.iter().zip(&asset.max_mw);
            let kept =
                in_force[place].iter().zip(limits).map(|(&mw, (&a, &b))| mw.clamp(a, b).rounded());
            pins.insert(place, kept.collect());
        }
    }
}

fn sums(problem: &Problem<'_>, pins: &Pins) -> Vec<Vec<Mw>> {
    problem.grid.sums(pins.iter().map(|(&place, mw)| (&problem.assets[place], mw.as_slice())))
}
