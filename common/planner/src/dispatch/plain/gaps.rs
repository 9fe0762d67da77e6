//! How far the stores' total is from what is wanted of it, while their set-points change.

use std::ops::RangeInclusive;

use crate::dispatch::fleet::ExactAsset;
use crate::dispatch::sums::totals;
use crate::whole::Kw;

/// The stores' set-points, and the totals that are wanted of them.
#[derive(Clone, Debug)]
pub struct Gaps<'a> {
    pub stores: &'a [&'a ExactAsset],
    pub setpoints: Vec<Vec<Kw>>,
    /// The totals with which the other resources can meet the target.
    wanted: &'a [RangeInclusive<Kw>],
    totals: Vec<Kw>,
}

impl<'a> Gaps<'a> {
    pub fn new(
        stores: &'a [&'a ExactAsset],
        setpoints: Vec<Vec<Kw>>,
        wanted: &'a [RangeInclusive<Kw>],
    ) -> Self {
        Self { stores, totals: totals(wanted.len(), &setpoints), setpoints, wanted }
    }

    pub fn intervals(&self) -> usize {
        self.totals.len()
    }

    /// By how much the stores' total should rise in interval `t`.
    pub fn gap(&self, t: usize) -> Kw {
        self.totals[t].clamp(*self.wanted[t].start(), *self.wanted[t].end()) - self.totals[t]
    }

    /// Raises a store's power in interval `t`.
    pub fn raise(&mut self, store: usize, t: usize, kw: Kw) {
        self.setpoints[store][t] += kw;
        self.totals[t] += kw;
    }

    /// As much of such a rise as the store's power limits allow.
    pub fn headroom(&self, store: usize, t: usize, kw: Kw) -> Kw {
        let (power, store) = (self.setpoints[store][t], self.stores[store]);
        (power + kw).clamp(store.min[t], store.max[t]) - power
    }

    pub fn imbalance(&self) -> Kw {
        (0..self.intervals()).fold(0, |sum, t| self.gap(t).abs().saturating_add(sum))
    }
}
