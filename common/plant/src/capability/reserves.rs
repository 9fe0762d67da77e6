//! Reserve that was sold: which resources hold it, and what that leaves them.

mod calls;
mod holder;
mod room;
mod sharing;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::id::Id;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::{HeldReserve, ReserveShortfall, Room, SoldReserve};
use vppflow_domain::units::{Mw, Ratio};

pub use self::holder::least_run;
pub use self::sharing::Holding;
use super::FleetCapability;
use crate::Asset;

impl FleetCapability {
    pub fn sold_reserves(&self) -> &[SoldReserve] {
        &self.known.sold
    }

    /// The same fleet, had it sold this with no bid.
    pub fn having_sold(&self, sold: Vec<SoldReserve>) -> Self {
        let mut other = self.clone();
        (other.known.sold, other.known.offered) = (sold, Vec::new());
        other
    }

    /// What the fleet has left from the interval `from` on, beside holding that reserve.
    pub fn beside(&self, sold: Vec<SoldReserve>, from: usize) -> Cow<'_, Self> {
        if sold.is_empty() {
            return self.keeping_room_for(&[]);
        }
        let mut other = self.clone();
        other.known.sold = sold;
        Cow::Owned(other.keeping_room_for(&other.holding(from).held).into_owned())
    }

    /// What the commands in force have each resource hold.
    pub fn reserves_in_force(&self) -> impl Iterator<Item = &HeldReserve> {
        self.commands().flat_map(|command| &command.reserves)
    }

    /// The first interval from `from` on in which `held` is not what the commands in force have.
    pub fn first_change_of_reserve(&self, held: &[HeldReserve], from: usize) -> Option<usize> {
        let mut gaps = BTreeMap::new();
        let signed = held.iter().map(|it| (it, Ratio::ONE));
        for (row, sign) in signed.chain(self.reserves_in_force().map(|it| (it, -Ratio::ONE))) {
            let gap: &mut Vec<Mw> = gaps.entry(row.key()).or_insert_with(|| self.no_reserve());
            gap.iter_mut().zip(&row.mw.values).for_each(|(gap, &mw)| *gap += mw * sign);
        }
        (from..self.day.intervals()).find(|&at| gaps.values().any(|gap| !gap[at].is_zero()))
    }

    /// The same, once the resources hold that in the interval `at`.
    pub fn holding_in(mut self, at: usize, held: &[HeldReserve]) -> Self {
        if self.known.sold.is_empty() {
            return self;
        }
        let (fleet, none) = (&self.known.fleet, self.day.series(self.no_reserve()));
        for command in &mut self.known.commands {
            let is_its = |it: &&HeldReserve| {
                fleet.0.get(&it.resource_id).is_some_and(|it| it.unit_id == command.unit_id)
            };
            let own = Vec::from_iter(held.iter().filter(is_its));
            if own.is_empty() && command.reserves.is_empty() {
                continue;
            }
            let rows = &mut Arc::make_mut(command).reserves;
            rows.iter_mut().for_each(|row| row.mw.values[at] = none.values[at]);
            for new in own {
                let place = rows.iter().position(|row| row.key() == new.key());
                let row = match place {
                    Some(place) => &mut rows[place],
                    None => rows.push_mut(HeldReserve { mw: none.clone(), ..new.clone() }),
                };
                row.mw.values[at] = new.mw.values[at];
            }
        }
        self
    }

    fn no_reserve(&self) -> Vec<Mw> {
        vec![Mw::ZERO.rounded(); self.day.intervals()]
    }

    /// Where `held` does not back what was sold, from the interval `from` on. `course` gives a
    /// resource's asset and its set-points from there.
    pub fn reserve_shortfalls<'a>(
        &self,
        from: usize,
        held: &[HeldReserve],
        course: impl Fn(&Id) -> Option<(Cow<'a, Asset>, Vec<Mw>)>,
    ) -> Vec<ReserveShortfall> {
        let shares = |(id, rooms): (Id, Vec<Room>)| {
            let (asset, setpoints) = course(&id)?;
            let shares = self.backed(&asset, &setpoints, &rooms[from..])?;
            Some((id, shares))
        };
        let backed: BTreeMap<_, _> = self.rooms_for(held).into_iter().filter_map(shares).collect();
        let mut lacking: BTreeMap<&Product, Vec<Mw>> =
            self.known.sold.iter().map(|it| (&it.product, it.mw(&self.day))).collect();
        let mut unplaced = lacking.clone();
        for row in held {
            let placed = unplaced.get_mut(&row.product).into_iter().flatten().zip(&row.mw.values);
            placed.for_each(|(left, &mw)| *left -= mw);
            let Some(lacking) = lacking.get_mut(&row.product) else { continue };
            let shares = backed.get(&row.resource_id);
            for (step, (lacking, &mw)) in
                lacking.iter_mut().zip(&row.mw.values).skip(from).enumerate()
            {
                *lacking -= shares.map_or(mw, |shares| mw * shares[step]);
            }
        }
        let both = lacking.values_mut().flatten().zip(unplaced.into_values().flatten());
        for (lacking, _) in both.filter(|(mw, unplaced)| is_rounding(**mw, *unplaced)) {
            *lacking = Mw::ZERO;
        }
        lacking.into_iter().flat_map(|(product, mw)| self.runs_of(product, from, &mw)).collect()
    }

    /// The same for the commands in force.
    pub fn reserve_shortfalls_in_force(&self, from: usize) -> Vec<ReserveShortfall> {
        let held = Vec::from_iter(self.reserves_in_force().cloned());
        self.reserve_shortfalls(from, &held, |id| {
            let asset = self.asset(self.resource(id)?, from, self.day.start_of(from));
            Some((
                Cow::Owned(asset),
                (from..self.day.intervals()).map(self.commanded(id)).collect(),
            ))
        })
    }

    /// The same for the whole day, if the stores were brought to the best levels that they can reach.
    pub fn reserve_shortfalls_at_best(&self) -> Vec<ReserveShortfall> {
        self.holding(0)
            .lacking
            .iter()
            .flat_map(|(product, mw)| self.runs_of(product, 0, mw))
            .collect()
    }

    /// The share of each interval's room that a store has the energy for, or that a generator runs
    /// high enough for. `None` for any other resource.
    fn backed(&self, asset: &Asset, setpoints: &[Mw], rooms: &[Room]) -> Option<Vec<Ratio>> {
        if let Some((store, levels)) = asset.store.zip(asset.levels(setpoints, self.day.hours())) {
            let steps = rooms.iter().zip(levels.windows(2));
            return Some(steps.map(|(room, ends)| room::backed(&store, room, ends)).collect());
        }
        let least = least_run(self.resource(&asset.id)?)?;
        let share = |(room, &mw): (&Room, &Mw)| match mw < least {
            true => Ratio::ZERO,
            false => {
                (mw - least).share_of(room.down_mw).map_or(Ratio::ONE, |it| it.min(Ratio::ONE))
            }
        };
        Some(rooms.iter().zip(setpoints).map(share).collect())
    }

    fn runs_of(&self, product: &Product, from: usize, lacking: &[Mw]) -> Vec<ReserveShortfall> {
        let lacking =
            Vec::from_iter(lacking.iter().map(|mw| mw.rounded_up()).enumerate().skip(from));
        let runs = lacking.chunk_by(|one, next| (one.1 > Mw::ZERO) == (next.1 > Mw::ZERO));
        let shortfall = |run: &[(usize, Mw)]| {
            let (first_interval, last_interval) = (run[0].0, run[run.len() - 1].0);
            ReserveShortfall {
                product: product.clone(),
                first_interval,
                last_interval,
                from: self.day.start_of(first_interval),
                until: self.day.start_of(last_interval + 1),
                mw: run.iter().map(|it| it.1).max().unwrap_or_default(),
            }
        };
        runs.filter(|run| run[0].1 > Mw::ZERO).map(shortfall).collect()
    }
}

/// Each holder's part is cut to whole kW, so the energy for one may lack though all has its power.
fn is_rounding(unbacked: Mw, without_power: Mw) -> bool {
    without_power <= Mw::ZERO && unbacked <= Mw::thousandths(1)
}
