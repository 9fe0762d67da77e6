//! One qualified resource in floats: how much more it can hold in a run of intervals.

use std::collections::BTreeMap;
use std::ops::Range;

use vppflow_domain::product::Product;
use vppflow_domain::reserve::Room;
use vppflow_domain::units::{Mw, Mwh};
use vppflow_plant::Asset;

use crate::float::float;

pub struct Member<'a> {
    pub asset: Asset,
    pub qualified: &'a BTreeMap<Product, Mw>,
    /// Only a generator has one. It holds reserve while it runs.
    pub least_run: Option<f64>,
    /// The least and the most in each interval.
    pub powers: Vec<(f64, f64)>,
    /// The places of the headroom that it shares.
    pub nodes: Vec<usize>,
}

/// Room, up and then down.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    mw: [f64; 2],
    mwh: [f64; 2],
}

/// A member on its way through the day.
#[derive(Clone)]
pub struct Holder<'a> {
    member: &'a Member<'a>,
    /// The power that it has for reserve in the intervals at hand, and what it holds there.
    free: [f64; 2],
    held: Needs,
    store: Option<Store>,
}

#[derive(Clone, Copy)]
struct Store {
    floor: f64,
    capacity: f64,
    /// How far a MWh at the grid moves the level, when it is delivered and when it is absorbed.
    gains: [f64; 2],
    /// The levels that it can have got to.
    lowest: f64,
    highest: f64,
    /// What it should be able to hold when the intervals at hand end.
    goal: f64,
}

fn energy(mwh: Mwh) -> f64 {
    float(mwh.value())
}

impl<'a> Member<'a> {
    pub fn new(
        asset: Asset,
        qualified: &'a BTreeMap<Product, Mw>,
        least_run: Option<Mw>,
        nodes: Vec<usize>,
    ) -> Self {
        let limits = asset.min_mw.iter().zip(&asset.max_mw);
        let powers =
            limits.map(|(least, most)| (float(least.value()), float(most.value()))).collect();
        Self { least_run: least_run.map(|it| float(it.value())), asset, qualified, powers, nodes }
    }
}

impl Needs {
    pub fn of(room: &Room) -> Self {
        let mw = [room.up_mw, room.down_mw].map(|it| float(it.value()));
        Self { mw, mwh: [room.up_mwh, room.down_mwh].map(energy) }
    }
}

impl Store {
    /// The least and the most level that has the energy and the space for that.
    fn band(&self, needs: &Needs) -> (f64, f64) {
        (self.floor + needs.mwh[0] * self.gains[0], self.capacity - needs.mwh[1] * self.gains[1])
    }

    fn keep_to(&mut self, (least, most): (f64, f64)) {
        let within = |level: f64| level.max(self.lowest).min(self.highest);
        (self.lowest, self.highest) = (within(least.min(most)), within(most));
    }
}

impl<'a> Holder<'a> {
    pub fn new(member: &'a Member<'a>) -> Self {
        let store = member.asset.store.map(|it| Store {
            floor: energy(it.floor),
            capacity: energy(it.capacity),
            gains: [
                1.0 / float(it.discharge_efficiency.value()),
                float(it.charge_efficiency.value()),
            ],
            lowest: energy(it.level),
            highest: energy(it.level),
            goal: 0.0,
        });
        Self { member, free: [0.0; 2], held: Needs::default(), store }
    }

    pub fn begin(&mut self, steps: &Range<usize>) {
        let Member { asset, powers, .. } = self.member;
        let tighter = |free: [f64; 2], it: &(f64, f64)| [free[0].min(it.1), free[1].min(-it.0)];
        (self.free, self.held) =
            (powers[steps.clone()].iter().fold([f64::MAX; 2], tighter), Needs::default());
        if let Some((store, given)) = self.store.as_mut().zip(asset.store) {
            let ready = asset.departure_at(steps.end).map(|it| it.ready);
            store.goal = energy(if steps.end == powers.len() {
                given.end_level
            } else {
                ready.unwrap_or_default()
            });
        }
    }

    /// Takes those shares of a store's power out of what is free.
    pub fn keep(&mut self, shares: [f64; 2]) {
        if self.store.is_some() {
            self.free = [0, 1].map(|side| self.free[side] * (1.0 - shares[side]));
        }
    }

    /// Holds as much of `wanted` as it can, and says how much that is.
    pub fn take(
        &mut self,
        product: &Product,
        each: &Needs,
        wanted: f64,
        headroom: &mut [[f64; 2]],
    ) -> f64 {
        let Some(qualified) = self.member.qualified.get(product) else { return 0.0 };
        let mut mw = wanted.min(float(qualified.value()));
        let mut fit =
            |free: f64, taken: f64| mw = if taken > 0.0 { mw.min(free / taken) } else { mw };
        let (up, down) = (self.free[0] - self.held.mw[0], self.held.mw[1]);
        let flows = match self.member.least_run {
            Some(least) => {
                fit(up - down - least, each.mw[0] + each.mw[1]);
                [each.mw[0] + each.mw[1], 0.0]
            }
            None => {
                fit(up, each.mw[0]);
                fit(self.free[1] - down, each.mw[1]);
                each.mw
            }
        };
        for &node in &self.member.nodes {
            (0..2).for_each(|side| fit(headroom[node][side], flows[side]));
        }
        if let Some(store) = &self.store {
            let (least, most) = store.band(&self.held);
            let [drawn, stored] = [0, 1].map(|side| each.mwh[side] * store.gains[side]);
            fit(store.highest - least, drawn);
            fit(most - store.lowest.max(store.goal), stored);
            fit(most - least, drawn + stored);
        }
        let mw = mw.max(0.0);
        for side in 0..2 {
            self.held.mw[side] += mw * each.mw[side];
            self.held.mwh[side] += mw * each.mwh[side];
            self.member.nodes.iter().for_each(|&node| headroom[node][side] -= mw * flows[side]);
        }
        mw
    }

    /// Goes through the intervals, and says how much energy it then lacks for its trips and its end level.
    /// `headroom` is its own share of what is left.
    pub fn end(&mut self, steps: &Range<usize>, hours: f64, headroom: &[[f64; 2]]) -> f64 {
        let (Some(store), Member { asset, powers, .. }) = (&mut self.store, self.member) else {
            return 0.0;
        };
        let (band, mut lacking) = (store.band(&self.held), 0.0);
        let passage = |side: usize| {
            self.member.nodes.iter().fold(f64::MAX, |most, &node| most.min(headroom[node][side]))
        };
        store.keep_to(band);
        for step in steps.clone() {
            if let Some(departure) = asset.departure_at(step) {
                lacking += (energy(departure.ready) - store.highest).max(0.0);
                let gone = |level: f64| (level - energy(departure.uses)).max(store.floor);
                (store.lowest, store.highest) = (gone(store.lowest), gone(store.highest));
            }
            let (least, most) = powers[step];
            store.lowest -=
                (most - self.held.mw[0]).min(passage(0)).max(0.0) * hours * store.gains[0];
            store.highest +=
                (-least - self.held.mw[1]).min(passage(1)).max(0.0) * hours * store.gains[1];
            store.keep_to(band);
        }
        lacking
            + if steps.end == powers.len() { (store.goal - store.highest).max(0.0) } else { 0.0 }
    }
}
