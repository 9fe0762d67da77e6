//! When a resource runs. A dynamic programme finds the cheapest pattern that keeps its rules.

use vppflow_plant::InitialState;

use crate::dispatch::fleet::ExactAsset;
use crate::whole::Kw;

/// Whether it runs in each interval, where that is settled. Empty if it has no rules for its runs.
pub type Pattern = Vec<Option<bool>>;

/// What resting and running cost in one interval. Either may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    pub off: f64,
    pub on: f64,
}

/// The pattern of those set-points.
pub fn of(asset: &ExactAsset, setpoints: &[Kw]) -> Pattern {
    setpoints.iter().filter(|_| asset.switching.is_some()).map(|&kw| Some(kw > 0)).collect()
}

/// `None` if every pattern has an infinite cost. A run from the past may end at any time.
pub fn cheapest(asset: &ExactAsset, choices: &[Choice], start_cost: f64) -> Option<Vec<bool>> {
    let (rules, intervals) = (asset.switching?, choices.len());
    let can_switch = asset.ramp.is_none_or(|ramp| rules.min <= ramp.step);
    // From each interval on, if it is free to start then: the least cost, and where such a run ends.
    let mut best: Vec<(f64, Option<usize>)> = vec![(0.0, None); intervals + 1];
    // The same, if a rest begins then.
    let mut rested = vec![0.0; intervals + 1];
    let resting = |best: &[(f64, Option<usize>)], from: usize, length: usize| {
        let until = (from + length).min(intervals);
        choices[from..until].iter().map(|it| it.off).sum::<f64>() + best[until].0
    };
    let best_run = |rested: &[f64], from: usize, shortest: usize, longest: Option<usize>| {
        let last = longest.map_or(intervals, |longest| intervals.min(from + longest));
        let (mut cost, mut best) = (0.0, (f64::INFINITY, None));
        for end in from + 1..=last {
            cost += choices[end - 1].on;
            let may_end = end == intervals || (can_switch && end - from >= shortest);
            if may_end && cost + rested[end] < best.0 {
                best = (cost + rested[end], Some(end));
            }
        }
        best
    };
    for t in (0..intervals).rev() {
        let (running, end) = best_run(&rested, t, rules.min_run, rules.max_call);
        let waiting = choices[t].off + best[t + 1].0;
        best[t] = if can_switch && start_cost + running < waiting {
            (start_cost + running, end)
        } else {
            (waiting, None)
        };
        rested[t] = resting(&best, t, rules.min_rest);
    }

    let mut pattern = vec![false; intervals];
    let (cost, mut t) = match rules.initial {
        InitialState::Resting { must_rest } => (resting(&best, 0, must_rest), must_rest),
        InitialState::Running { may_run, .. } => match best_run(&rested, 0, 1, may_run) {
            (cost, Some(end)) if cost <= rested[0] => {
                pattern[..end].fill(true);
                (cost, end + rules.min_rest)
            }
            _ => (rested[0], rules.min_rest),
        },
    };
    while t < intervals {
        pattern[t..best[t].1.unwrap_or(t)].fill(true);
        t = best[t].1.map_or(t + 1, |end| end + rules.min_rest);
    }
    cost.is_finite().then_some(pattern)
}
