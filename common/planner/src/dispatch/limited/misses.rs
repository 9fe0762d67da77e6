//! What a plan leaves undone that counts before imbalance and cost.

use super::{goals, trim};
use crate::dispatch::fleet::{END_TOLERANCE, Energy, ExactAsset, Fleet};
use crate::whole::Kw;

/// In the order of priority.
#[derive(Debug, Default)]
pub struct Misses {
    breaks_a_limit: bool,
    /// The kW that runs and ramps from the past lack.
    broken_off: Kw,
    overload: Kw,
    /// The energy that stores lack of their goals, or hold above their ceilings, beyond the tolerance.
    lacking: Energy,
}

impl Misses {
    pub fn of(fleet: Fleet<'_>, setpoints: &[Vec<Kw>]) -> Self {
        let mut misses = Self::default();
        for (asset, series) in fleet.assets.iter().zip(setpoints) {
            let own = Self::of_resource(asset, series);
            misses.breaks_a_limit |= own.breaks_a_limit;
            misses.broken_off += own.broken_off;
            misses.lacking = misses.lacking.saturating_add(own.lacking);
        }
        let flows = fleet.network.flows(fleet.assets.iter().map(|it| it.node).zip(setpoints));
        for (node, flows) in fleet.network.nodes.iter().zip(flows) {
            for (t, flow) in flows.into_iter().enumerate() {
                let (least, most) = node.hard_bounds(t);
                misses.breaks_a_limit |= !(least..=most).contains(&flow);
                misses.overload += node.overload(t, flow);
            }
        }
        misses
    }

    pub fn of_resource(asset: &ExactAsset, series: &[Kw]) -> Self {
        let of_ramp = asset.ramp.map_or(0, |it| ((series[0] - it.before).abs() - it.step).max(0));
        let of_run = asset.switching.map_or(0, |it| {
            it.min
                * series.iter().take(it.initial.must_run()).skip_while(|&&kw| kw > 0).count() as Kw
        });
        let lacking = asset.reservoir.map_or(0, |reservoir| {
            let levels = Vec::from_iter(asset.levels(series));
            let excess = |t| (levels[t] - asset.ceiling(t) - END_TOLERANCE).max(0);
            goals::of(asset)
                .iter()
                .map(|it| (reservoir.lenient(it.level) - levels[it.interval]).max(0))
                .chain((0..asset.band.len()).map(excess))
                .sum()
        });
        Self {
            breaks_a_limit: !trim::keeps_own_limits(asset, series),
            broken_off: of_ramp + of_run,
            overload: 0,
            lacking,
        }
    }

    /// Whether any of them is larger than the other's.
    pub fn exceed(&self, other: &Self) -> bool {
        self.breaks_a_limit
            || self.broken_off > other.broken_off
            || self.overload > other.overload
            || self.lacking > other.lacking
    }
}

/// Whether a resource's own limits let it keep the set-points in force, rather than take `best`.
pub fn can_stay(asset: &ExactAsset, in_force: &[Kw], best: &[Kw]) -> bool {
    !Misses::of_resource(asset, in_force).exceed(&Misses::of_resource(asset, best))
}
