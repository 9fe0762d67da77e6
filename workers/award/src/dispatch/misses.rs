//! Where a plan misses its award, a level or a connection's limit, and which limit is to blame.

use std::borrow::Cow;

use vppflow_domain::id::Id;
use vppflow_domain::proposal::{MissedLevel, Overload, Shortfall, ShortfallCause};
use vppflow_domain::reserve::{HeldReserve, ReserveShortfall};
use vppflow_domain::units::{Mw, Mwh};
use vppflow_plant::{Asset, FleetCapability, Grid};

/// The solver's set-points for the intervals from `from` on.
pub struct Misses<'a> {
    capability: &'a FleetCapability,
    from: usize,
    assets: &'a [Asset],
    grid: &'a Grid,
    setpoints: &'a [Vec<Mw>],
    /// Below each connection.
    sums: Vec<Vec<Mw>>,
}

/// A cause, and the connection or resource whose limit it is.
type Blame<'a> = (ShortfallCause, Option<&'a Id>);

fn one_kw() -> Mw {
    Mw::thousandths(1)
}

impl<'a> Misses<'a> {
    pub fn new(
        capability: &'a FleetCapability,
        from: usize,
        assets: &'a [Asset],
        grid: &'a Grid,
        setpoints: &'a [Vec<Mw>],
    ) -> Self {
        let sums = grid.sums(assets.iter().zip(setpoints.iter().map(Vec::as_slice)));
        Self { capability, from, assets, grid, setpoints, sums }
    }

    /// Groups the intervals that miss their target into runs with one cause. `lacking` is the
    /// target less the plan, for the whole day.
    pub fn shortfalls(&self, target: &[Mw], lacking: &[Mw]) -> Vec<Shortfall> {
        let day = self.capability.day();
        let blame = |at: usize| match at.checked_sub(self.from) {
            _ if lacking[at].is_zero() => None,
            None => Some((ShortfallCause::Past, None)),
            Some(_) if lacking[at].abs() < one_kw() => Some((ShortfallCause::Resolution, None)),
            Some(step) => Some(self.blame(step, target[at], lacking[at])),
        };
        let causes: Vec<_> = (0..day.intervals()).map(|at| (at, blame(at))).collect();
        let shortfall = |run: &[(usize, Option<Blame<'_>>)]| {
            let (first_interval, last_interval) = (run[0].0, run[run.len() - 1].0);
            let power: Mw = lacking[first_interval..=last_interval].iter().map(|mw| mw.abs()).sum();
            let (cause, limit_of) = run[0].1?;
            Some(Shortfall {
                first_interval,
                last_interval,
                from: day.start_of(first_interval),
                until: day.start_of(last_interval + 1),
                mwh: (power * day.hours()).rounded(),
                cause,
                limit_of: limit_of.cloned(),
            })
        };
        causes.chunk_by(|one, next| one.1 == next.1).filter_map(shortfall).collect()
    }

    /// Power is to blame if it explains half. Otherwise it is whatever holds back the resource that
    /// has the most power to spare.
    fn blame(&self, step: usize, target: Mw, lacking: Mw) -> Blame<'a> {
        let most = self.assets.iter().map(|asset| asset.max_mw[step]).sum();
        let least = self.assets.iter().map(|asset| asset.min_mw[step]).sum();
        let (for_power, is_up) = ((target - target.clamp(least, most)).abs(), lacking > Mw::ZERO);
        let spare = |(asset, mw): &(&Asset, &Vec<Mw>)| {
            if is_up { asset.max_mw[step] - mw[step] } else { mw[step] - asset.min_mw[step] }
        };
        let idlest = self.assets.iter().zip(self.setpoints).rev().max_by_key(spare);
        if self.assets.iter().any(|it| self.is_kept_for_reserve(it, step, for_power.is_zero())) {
            return (ShortfallCause::Reserve, None);
        }
        match idlest.filter(|_| for_power < lacking.abs() - for_power) {
            Some((asset, mw)) => self.holding_back(asset, mw, step, is_up),
            None => match (self.away(step, is_up), self.capability.rested_sites().next()) {
                (Some(id), _) => (ShortfallCause::Trip, Some(id)),
                (None, Some(id)) if is_up => (ShortfallCause::Baseline, Some(id)),
                _ => (ShortfallCause::Power, None),
            },
        }
    }

    /// A store that has the power may be saving its energy for the reserve of a later interval.
    fn is_kept_for_reserve(&self, asset: &Asset, step: usize, has_power: bool) -> bool {
        let last = if has_power && asset.store.is_some() { asset.max_mw.len() } else { step + 1 };
        (step..last).any(|step| self.capability.keeps_room(&asset.id, self.from + step))
    }

    pub fn reserve_shortfalls(&self, held: &[HeldReserve]) -> Vec<ReserveShortfall> {
        self.capability.reserve_shortfalls(self.from, held, |id| {
            let place = self.assets.binary_search_by(|it| it.id.cmp(id)).ok()?;
            Some((Cow::Borrowed(&self.assets[place]), self.setpoints[place].clone()))
        })
    }

    fn holding_back(&self, asset: &'a Asset, mw: &[Mw], step: usize, is_up: bool) -> Blame<'a> {
        let is_full = |&at: &usize| {
            let node = &self.grid.nodes()[at];
            let room = match is_up {
                true => node.most_mw.as_ref().map(|most| most[step] - self.sums[at][step]),
                false => node.least_mw.as_ref().map(|least| self.sums[at][step] - least[step]),
            };
            room.is_some_and(|room| room < one_kw())
        };
        if let Some(at) = self.grid.upward(asset.connection.as_ref()).find(is_full) {
            return (ShortfallCause::Connection, Some(&self.grid.nodes()[at].id));
        }
        if let Some(at) = self.grid.site_of(asset) {
            let node = &self.grid.nodes()[at];
            if self.sums[at][step] <= node.load_mw[step] {
                return (ShortfallCause::OwnUse, Some(&node.id));
            }
        }
        let has_no_cycles = asset.deliverable.is_some_and(|deliverable| {
            let delivered: Mw = mw.iter().map(|&mw| mw.max(Mw::ZERO)).sum();
            is_up
                && (delivered + one_kw()) * self.capability.day().hours() + Mwh::thousandths(1)
                    > deliverable
        });
        let is_ramping = asset.ramp.is_some_and(|ramp| {
            let before = step.checked_sub(1).map_or(ramp.before, |earlier| mw[earlier]);
            let ahead_of = |other: Mw| if is_up { mw[step] - other } else { other - mw[step] };
            [before].iter().chain(mw.get(step + 1)).any(|&other| ahead_of(other) >= ramp.step)
        });
        let is_switched = asset.switching.is_some_and(|it| mw[step] <= it.min_mw);
        let cause = match () {
            () if has_no_cycles => ShortfallCause::Cycles,
            () if is_ramping => ShortfallCause::Ramp,
            () if is_switched => ShortfallCause::Runs,
            () if is_up && asset.departures.iter().any(|it| it.step > step) => ShortfallCause::Trip,
            () => return (ShortfallCause::StoredEnergy, None),
        };
        (cause, Some(&asset.id))
    }

    /// A resource that has power in that direction, but is on a trip.
    fn away(&self, step: usize, is_up: bool) -> Option<&'a Id> {
        let is_away = |id: &&Id| {
            self.capability.resource(id).is_some_and(|resource| {
                let rated = if is_up { &resource.max_mw } else { &resource.min_mw };
                !rated.furthest().is_zero()
                    && self.capability.absences(resource).any(|it| it.contains(&(self.from + step)))
            })
        };
        self.assets.iter().map(|asset| &asset.id).find(is_away)
    }

    pub fn missed_levels(&self) -> Vec<MissedLevel> {
        let (day, mut missed) = (self.capability.day(), Vec::new());
        for (asset, mw) in self.assets.iter().zip(self.setpoints) {
            let Some((store, levels)) = asset.store.zip(asset.levels(mw, day.hours())) else {
                continue;
            };
            let trips = asset.departures.iter().map(|it| (it.step, it.ready));
            for (step, wanted) in trips.chain([(mw.len(), store.end_level)]) {
                missed.extend((levels[step] + Mwh::thousandths(1) < wanted).then(|| MissedLevel {
                    resource_id: asset.id.clone(),
                    final_mwh: wanted,
                    reached_mwh: levels[step].rounded(),
                    leaves_at: (step < mw.len()).then(|| day.start_of(self.from + step)),
                }));
            }
        }
        missed
    }

    pub fn overloads(&self) -> Vec<Overload> {
        let mut found = Vec::new();
        let nodes = self.grid.nodes().iter().zip(&self.sums);
        for (node, sums) in nodes.filter(|(node, _)| self.capability.is_connection(node)) {
            let excess = node
                .least_mw
                .iter()
                .flatten()
                .zip(sums)
                .map(|(&least, &sum)| (least - sum).rounded());
            let excess = Vec::from_iter((self.from..).zip(excess));
            let runs = excess.chunk_by(|one, next| (one.1 > Mw::ZERO) == (next.1 > Mw::ZERO));
            found.extend(runs.filter(|run| run[0].1 > Mw::ZERO).map(|run| Overload {
                connection_id: node.id.clone(),
                first_interval: run[0].0,
                last_interval: run[run.len() - 1].0,
                mw: run.iter().map(|it| it.1).max().unwrap_or_default(),
            }));
        }
        found
    }
}
