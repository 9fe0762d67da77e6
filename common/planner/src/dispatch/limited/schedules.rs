//! Set-points that keep every hard limit, and the small changes that they have room for.

use super::goals;
use super::trim::keeps_own_limits;
use crate::dispatch::fleet::{Energy, ExactAsset, Fleet};
use crate::whole::Kw;

#[derive(Clone, Debug)]
pub struct Schedules<'a> {
    pub fleet: Fleet<'a>,
    pub setpoints: Vec<Vec<Kw>>,
    /// Below each node.
    pub flows: Vec<Vec<Kw>>,
    /// For each resource. Empty if it has no store.
    pub spare: Vec<Spare>,
    /// The levels that stores must keep, by interval: their goals, or what they reach of them.
    kept: Vec<Vec<(usize, Energy)>>,
    /// The most that those with reserve may hold after each interval, or what they do hold.
    ceilings: Vec<Vec<Energy>>,
    /// What each may still deliver.
    deliverable: Vec<Kw>,
}

/// How far a store's level may fall and rise, in kW-intervals.
#[derive(Clone, Debug, Default)]
pub struct Spare {
    /// After each interval.
    pub then: Vec<(f64, f64)>,
    /// From each interval on.
    pub onward: Vec<(f64, f64)>,
    /// The kW-intervals that a kW draws and stores.
    gains: (f64, f64),
}

/// A resource's power rises by `kw` in interval `t`.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub index: usize,
    pub t: usize,
    pub kw: Kw,
}

/// Whether a level with that much to spare can rise by `rise`.
pub fn holds((below, above): (f64, f64), rise: f64) -> bool {
    (-below..=above).contains(&rise)
}

impl<'a> Schedules<'a> {
    pub fn new(fleet: Fleet<'a>, setpoints: Vec<Vec<Kw>>) -> Self {
        let count = setpoints.len();
        let mut schedules = Self {
            flows: fleet.network.flows(fleet.assets.iter().map(|it| it.node).zip(&setpoints)),
            spare: vec![Spare::default(); count],
            kept: vec![Vec::new(); count],
            ceilings: vec![Vec::new(); count],
            deliverable: vec![0; count],
            fleet,
            setpoints,
        };
        schedules.keep_goals(|_, level| level);
        schedules
    }

    /// From now on a store may miss its goals by as much as the safety chain accepts.
    pub fn spend_tolerance(&mut self) {
        self.keep_goals(|asset, level| asset.reservoir().lenient(level));
    }

    fn keep_goals(&mut self, least: fn(&ExactAsset, Energy) -> Energy) {
        for (index, asset) in self.fleet.assets.iter().enumerate() {
            if asset.reservoir.is_some() {
                let levels = Vec::from_iter(asset.levels(&self.setpoints[index]));
                let kept = |it: goals::Goal| {
                    (it.interval, least(asset, it.level).min(levels[it.interval]))
                };
                self.kept[index] = goals::of(asset).into_iter().map(kept).collect();
                self.ceilings[index] =
                    (0..asset.band.len()).map(|t| asset.ceiling(t).max(levels[t])).collect();
            }
            self.take_stock(index);
        }
    }

    /// Returns whether the resource keeps its goals.
    fn take_stock(&mut self, index: usize) -> bool {
        let (asset, series) = (self.fleet.assets[index], &self.setpoints[index]);
        self.deliverable[index] = asset
            .deliverable
            .map_or(Kw::MAX, |all| all - series.iter().map(|&kw| kw.max(0)).sum::<Kw>());
        let Some(reservoir) = &asset.reservoir else { return true };
        let Spare { then, onward, gains } = &mut self.spare[index];
        *gains = (reservoir.drawn_per_kw(), reservoir.stored_per_kw());
        let mut kept = self.kept[index].iter().peekable();
        let spare = |(t, level): (usize, Energy)| {
            let least = kept.next_if(|it| it.0 == t).map_or(reservoir.floor, |it| it.1);
            let most = self.ceilings[index].get(t).copied().unwrap_or(reservoir.capacity);
            (reservoir.in_units(level - least), reservoir.in_units(most - level))
        };
        *then = asset.levels(series).enumerate().map(spare).collect();
        onward.clone_from(then);
        for t in (1..onward.len()).rev() {
            onward[t - 1] = (onward[t - 1].0.min(onward[t].0), onward[t - 1].1.min(onward[t].1));
        }
        onward[0].0 >= 0.0 && (asset.band.is_empty() || onward[0].1 >= 0.0)
    }

    /// By how much the pool's total should rise in interval `t`.
    pub fn gap(&self, t: usize) -> Kw {
        self.fleet.target[t] - self.flows[self.fleet.network.root()][t]
    }

    /// As much of a change as the resource's power, ramp and runs allow. It starts and ends no run.
    pub fn headroom(&self, Change { index, t, kw }: Change) -> Kw {
        let (asset, series) = (self.fleet.assets[index], &self.setpoints[index]);
        let (mut least, mut most) = match asset.switching {
            Some(rules) if series[t] > 0 => (rules.min, asset.max[t]),
            Some(_) => (asset.min[t], 0),
            None => (asset.min[t], asset.max[t]),
        };
        if let Some(ramp) = asset.ramp {
            let before = t.checked_sub(1).map_or(ramp.before, |earlier| series[earlier]);
            for neighbour in [before].iter().chain(series.get(t + 1)) {
                (least, most) = (least.max(neighbour - ramp.step), most.min(neighbour + ramp.step));
            }
        }
        kw.clamp((least - series[t]).min(0), (most - series[t]).max(0))
    }

    /// How far a change would raise the store's level, and how much more it would deliver.
    pub fn effect(&self, Change { index, t, kw }: Change) -> (f64, Kw) {
        let (power, (drawn, stored)) = (self.setpoints[index][t], self.spare[index].gains);
        let delivered = (power + kw).max(0) - power.max(0);
        (-(delivered as f64) * drawn - (kw - delivered) as f64 * stored, delivered)
    }

    pub fn can_deliver(&self, index: usize, more: Kw) -> bool {
        more <= self.deliverable[index]
    }

    /// Whether the resource has the cycles and the stored energy for that change alone.
    pub fn can_afford(&self, change: Change) -> bool {
        let (rise, delivered) = self.effect(change);
        self.can_deliver(change.index, delivered)
            && self.spare[change.index].onward.get(change.t).is_none_or(|&spare| holds(spare, rise))
    }

    /// Makes all the changes, or none if a resource would break a limit or miss a goal by more.
    /// The caller has seen to the connections.
    pub fn make(&mut self, changes: &[Change]) -> bool {
        let is_kept = self.shift(changes, 1)
            && changes
                .iter()
                .all(|it| keeps_own_limits(self.fleet.assets[it.index], &self.setpoints[it.index]));
        if !is_kept {
            self.shift(changes, -1);
        }
        is_kept
    }

    fn shift(&mut self, changes: &[Change], way: Kw) -> bool {
        for &Change { index, t, kw } in changes {
            self.setpoints[index][t] += way * kw;
            self.fleet
                .network
                .upward(self.fleet.assets[index].node)
                .for_each(|node| self.flows[node][t] += way * kw);
        }
        changes.iter().fold(true, |is_kept, it| self.take_stock(it.index) & is_kept)
    }
}
