//! The dispatch of a pool whose sites use some of their own power.

use vppflow_plant::{Asset, Grid};

use crate::dispatch::{self, Problem, Solution};
use crate::schedule::own_use::SetAside;

/// How often the dispatch is solved at most, until the sites use what was set aside for them.
const MOST_PASSES: usize = 3;

/// The best plan that covers each site's own use first, and delivers the target with the rest.
/// `whole_day` gives the same assets and grid from the day's start.
pub fn solve(problem: &Problem<'_>, whole_day: impl FnOnce() -> (Vec<Asset>, Grid)) -> Solution {
    let Problem { assets, grid, hours, .. } = *problem;
    let whole_day = (!grid.tariffs().is_empty()).then(whole_day);
    let whole_day = whole_day.as_ref().map(|(assets, grid)| (&assets[..], grid));
    let Some(mut aside) = SetAside::of(assets, grid, hours, whole_day) else {
        return dispatch::solve(problem);
    };
    let mut passes = 0;
    loop {
        let target =
            Vec::from_iter(problem.target.iter().enumerate().map(|(at, &mw)| mw + aside.total(at)));
        let solution = dispatch::solve(&Problem {
            target: &target,
            assets: &aside.assets,
            grid: &aside.grid,
            ..*problem
        });
        // Power from elsewhere does not reach a site's meter, so nobody else makes up for own use.
        let used = grid.own_use(assets, &solution.setpoints);
        passes += 1;
        if used == aside.mw || passes == MOST_PASSES {
            return solution;
        }
        aside = SetAside::with(aside.assets, grid, used);
    }
}
