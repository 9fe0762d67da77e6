//! Shares the reserve out among the resources that are qualified for it.
//!
//! It stays where it is as far as it can, so that a re-plan moves only what it has to. What no store
//! has the energy for still goes to one that has the power, which can then deliver it for a while.

use std::collections::BTreeMap;

use vppflow_domain::product::Product;
use vppflow_domain::reserve::{HeldReserve, Room};
use vppflow_domain::units::{Mw, Ratio};

use super::holder::{Holder, fitting, least_run};
use crate::{Asset, FleetCapability, Grid, Scope};

#[derive(Clone, Debug)]
pub struct Holding {
    /// For the whole day. The intervals that are past are as they were commanded.
    pub held: Vec<HeldReserve>,
    /// In each interval of the day, over all products: what no resource has the power for,
    pub without_power: Vec<Mw>,
    /// and what none has both the power and the energy for.
    pub unbacked: Vec<Mw>,
    /// The latter, by product.
    pub(super) lacking: BTreeMap<Product, Vec<Mw>>,
}

/// One product, and who may hold it.
struct Demand<'a> {
    product: &'a Product,
    sold: Vec<Mw>,
    /// The room for one MW.
    each: Room,
    /// Those with the fewest other uses first.
    seats: Vec<Seat<'a>>,
}

struct Seat<'a> {
    holder: usize,
    qualified: Mw,
    in_force: Option<&'a [Mw]>,
    /// It is counted on for what it was told, and gets nothing new.
    is_silent: bool,
    row: HeldReserve,
}

/// The fleet in the interval at hand.
struct Interval<'a> {
    holders: Vec<Holder<'a>>,
    grid: &'a Grid,
    /// What the reserve below each node would export and import.
    flows: Vec<(Mw, Mw)>,
    step: usize,
}

impl FleetCapability {
    /// Who holds what was sold, from the interval `from` on.
    pub fn holding(&self, from: usize) -> Holding {
        if self.known.sold.is_empty() {
            return self.nothing_held();
        }
        self.holding_by(&self.assets_in(&self.qualified(), from), &self.grid(from), from)
    }

    fn nothing_held(&self) -> Holding {
        Holding {
            held: Vec::new(),
            without_power: self.no_reserve(),
            unbacked: self.no_reserve(),
            lacking: BTreeMap::new(),
        }
    }

    /// The resources that are qualified for any reserve.
    pub fn qualified(&self) -> Scope {
        let all = self.known.fleet.0.values().filter(|it| !it.reserves.is_empty());
        Scope::Only(all.map(|it| it.id.clone()).collect())
    }

    /// The same as [`holding`](Self::holding), by assets and a grid that begin with that interval.
    pub fn holding_by(&self, assets: &[Asset], grid: &Grid, from: usize) -> Holding {
        let staying = self.share_out(assets, grid, from, true);
        let sum = |all: &[Mw]| all.iter().copied().sum::<Mw>();
        if sum(&staying.unbacked).is_zero() || self.reserves_in_force().next().is_none() {
            return staying;
        }
        let afresh = self.share_out(assets, grid, from, false);
        let lacks = |it: &Holding| (sum(&it.without_power), sum(&it.unbacked));
        if lacks(&afresh) < lacks(&staying) { afresh } else { staying }
    }

    fn share_out(&self, assets: &[Asset], grid: &Grid, from: usize, stays: bool) -> Holding {
        let holders = Vec::from_iter(assets.iter().filter_map(|asset| {
            let resource = self.resource(&asset.id).filter(|it| !it.reserves.is_empty())?;
            Some(Holder::new(resource, asset, self.factor_of(asset)))
        }));
        let (mut demands, mut holding) = (self.demands(&holders, from), self.nothing_held());
        let mut interval = Interval { holders, grid, flows: Vec::new(), step: 0 };
        for at in from..self.day.intervals() {
            interval.begin(at - from);
            let mut left = Vec::from_iter(demands.iter().map(|it| it.sold[at]));
            let mut round = |is_backed| {
                for is_as_before in [true, false] {
                    for (demand, left) in demands.iter_mut().zip(&mut left) {
                        let most = |seat: &Seat<'_>| match is_as_before {
                            true => seat.as_before(at, stays),
                            false => seat.qualified,
                        };
                        *left = demand.fill(&mut interval, (at, *left), most, is_backed);
                    }
                }
                left.clone()
            };
            let (unbacked, without_power) = (round(true), round(false));
            holding.without_power[at] = without_power.into_iter().sum();
            for (demand, mw) in demands.iter().zip(unbacked).filter(|(_, mw)| !mw.is_zero()) {
                holding.unbacked[at] += mw;
                holding
                    .lacking
                    .entry(demand.product.clone())
                    .or_insert_with(|| self.no_reserve())[at] = mw;
            }
            interval.holders.iter_mut().for_each(|it| it.end(at - from, self.day.hours()));
        }
        let rows = demands.into_iter().flat_map(|it| it.seats).map(|it| it.row);
        Holding { held: self.with_the_past(rows, from), ..holding }
    }

    /// The product that has the least to spare goes first.
    fn demands<'a>(&'a self, holders: &[Holder<'_>], from: usize) -> Vec<Demand<'a>> {
        let in_force: BTreeMap<_, _> =
            self.reserves_in_force().map(|it| (it.key(), &it.mw.values[..])).collect();
        let mut demands = Vec::new();
        for sold in &self.known.sold {
            let seat = |(holder, it): (usize, &Holder<'_>)| {
                let (resource_id, product) = (it.resource.id.clone(), sold.product.clone());
                let qualified = it.resource.reserves.get(&product)?.truncated();
                let in_force = in_force.get(&(&resource_id, &product)).copied();
                let mut mw = self.day.series(self.no_reserve());
                mw.values[..from].copy_from_slice(&in_force.unwrap_or(&self.no_reserve())[..from]);
                let (is_silent, row) = (
                    self.is_silent(&it.resource.unit_id),
                    HeldReserve { resource_id, product, mw },
                );
                Some(Seat { holder, qualified, in_force, is_silent, row })
            };
            let mut seats = Vec::from_iter(holders.iter().enumerate().filter_map(seat));
            seats.sort_by_key(|it| {
                let resource = holders[it.holder].resource;
                (resource.reserves.len(), least_run(resource).is_some())
            });
            let mw = sold.mw(&self.day).into_iter().map(Mw::rounded_up).collect();
            demands.push(Demand {
                product: &sold.product,
                sold: mw,
                each: sold.rules.room(Mw::whole(1)),
                seats,
            });
        }
        demands.sort_by_cached_key(|it| {
            let qualified: Mw = it.seats.iter().map(|seat| seat.qualified).sum();
            qualified - it.sold.iter().copied().max().unwrap_or_default()
        });
        demands
    }

    /// Adds what those held before `from` that no longer can.
    fn with_the_past(
        &self,
        rows: impl Iterator<Item = HeldReserve>,
        from: usize,
    ) -> Vec<HeldReserve> {
        let past = self.reserves_in_force().cloned().map(|mut it| {
            it.mw.values[from..].fill(Mw::ZERO.rounded());
            it
        });
        let mut all = Vec::from_iter(rows.chain(past));
        all.sort_by(|one, other| one.key().cmp(&other.key()));
        all.dedup_by(|later, first| later.key() == first.key());
        all.retain(|it| !it.is_empty());
        all
    }
}

impl Demand<'_> {
    /// Brings each seat up to its `most`, while any of the product is `left`. Gives what still is.
    fn fill(
        &mut self,
        interval: &mut Interval<'_>,
        (at, mut left): (usize, Mw),
        most: impl Fn(&Seat<'_>) -> Mw,
        is_backed: bool,
    ) -> Mw {
        for seat in &mut self.seats {
            if left.is_zero() {
                break;
            }
            let more = |most: Mw| {
                (most.min(seat.qualified) - seat.row.mw.values[at]).clamp(Mw::ZERO, left)
            };
            let mw = match more(most(seat)) {
                _ if seat.is_silent => more(seat.in_force.map_or(Mw::ZERO, |all| all[at])),
                wanted if wanted.is_zero() => continue,
                wanted => interval.take(seat.holder, wanted, &self.each, is_backed),
            };
            seat.row.mw.values[at] += mw;
            left -= mw;
        }
        left
    }
}

impl Seat<'_> {
    /// What it is commanded to hold or, failing that, what it held in the interval before.
    fn as_before(&self, at: usize, stays: bool) -> Mw {
        let commanded = self.in_force.map(|all| all[at]).filter(|mw| stays && !mw.is_zero());
        let earlier = at.checked_sub(1).filter(|_| stays).map(|at| self.row.mw.values[at]);
        commanded.or(earlier.filter(|_| self.in_force.is_none())).unwrap_or_default()
    }
}

impl Interval<'_> {
    fn begin(&mut self, step: usize) {
        self.holders.iter_mut().for_each(|it| it.begin(step));
        (self.step, self.flows) = (step, vec![(Mw::ZERO, Mw::ZERO); self.grid.nodes().len()]);
    }

    /// Has a resource hold as much of `wanted` as it can, and says how much that is.
    fn take(&mut self, holder: usize, wanted: Mw, each: &Room, is_backed: bool) -> Mw {
        let (holder, step) = (&mut self.holders[holder], self.step);
        let mut mw = wanted.min(holder.by_power(step, each));
        if is_backed {
            mw = mw.min(holder.by_energy(each));
        }
        let (export, import) = holder.flows(each);
        let is_starting = holder.room == Room::default();
        let start = least_run(holder.resource).filter(|_| is_starting).unwrap_or_default();
        let above = || self.grid.upward(holder.resource.connection_id.as_ref());
        for at in above() {
            let (node, flows) = (&self.grid.nodes()[at], self.flows[at]);
            mw = mw.min(fitting([
                node.most_mw.as_ref().and_then(|it| (it[step] - flows.0 - start).share_of(export)),
                node.least_mw.as_ref().and_then(|it| (-it[step] - flows.1).share_of(import)),
            ]));
        }
        let mw = mw.truncated();
        if !mw.is_zero() {
            let times = Ratio::new(mw.value());
            for at in above() {
                self.flows[at].0 += export * times + start;
                self.flows[at].1 += import * times;
            }
            holder.room = holder.room + *each * times;
        }
        mw
    }
}
