//! Shares the reserve out among the resources that are qualified for it.
//!
//! It stays where it is as far as it can, so that a re-plan moves only what it has to. What no store
//! has the energy for still goes to one that has the power, which can then deliver it for a while.

use std::collections::BTreeMap;

use vppflow_domain::product::Product;
use vppflow_domain::reserve::{HeldReserve, Room, SoldReserve};
use vppflow_domain::units::{Hours, Mw, Ratio};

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

impl Holding {
    /// In all: what is without power, and what is unbacked.
    fn lacks(&self) -> (Mw, Mw) {
        (self.without_power.iter().copied().sum(), self.unbacked.iter().copied().sum())
    }
}

/// One way to share out. Each is greedy, so where one leaves reserve unbacked another may not.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Method {
    stays: bool,
    turn: Turn,
    is_scarcest_first: bool,
}

/// How the resources take their turns at a product.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    InOrder,
    /// Each first takes the same share of what it is qualified for.
    ProRata,
    Reversed,
}

impl Method {
    const PLAIN: Self = Self { stays: false, turn: Turn::InOrder, is_scarcest_first: true };

    fn unusual() -> impl Iterator<Item = Self> {
        let all = [true, false].into_iter().flat_map(|is_scarcest_first| {
            [Turn::InOrder, Turn::ProRata, Turn::Reversed].map(|turn| Self {
                stays: false,
                turn,
                is_scarcest_first,
            })
        });
        all.filter(|it| *it != Self::PLAIN)
    }

    fn arrange(self, demands: &mut [Demand<'_>]) {
        if !self.is_scarcest_first {
            demands.reverse();
        }
        if self.turn == Turn::Reversed {
            demands.iter_mut().for_each(|it| it.seats.reverse());
        }
    }
}

/// One product, and who may hold it.
struct Demand<'a> {
    product: &'a Product,
    sold: Vec<Mw>,
    /// Over all seats.
    qualified: Mw,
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
        let share_out = |method| self.share_out(assets, grid, from, method);
        let mut best = share_out(Method { stays: true, ..Method::PLAIN });
        let has_choice = assets.len() > 1;
        let offers = self.known.offered.iter().filter(|_| has_choice);
        let as_offered = offers.filter_map(|it| self.part_of_offer(it, assets, grid, from));
        let mut others = std::iter::once_with(|| share_out(Method::PLAIN))
            .chain(as_offered)
            .chain(Method::unusual().filter(|_| has_choice).map(share_out));
        while !best.lacks().1.is_zero()
            && let Some(other) = others.next()
        {
            if other.lacks() < best.lacks() {
                best = other;
            }
        }
        best
    }

    /// A greedy sharing can fail for a part of an offer that it would hold whole. This shares out
    /// the whole offer, and takes away what was not won.
    fn part_of_offer(
        &self,
        offer: &SoldReserve,
        assets: &[Asset],
        grid: &Grid,
        from: usize,
    ) -> Option<Holding> {
        let mut sold = self.known.sold.clone();
        let won = sold.iter_mut().find(|it| it.product == offer.product)?;
        let (won, offered) =
            (std::mem::replace(won, offer.clone()).mw(&self.day), offer.mw(&self.day));
        if won == offered || won.iter().zip(&offered).any(|(won, offered)| won > offered) {
            return None;
        }
        let mut whole = self.having_sold(sold).holding_by(assets, grid, from);
        let mut left = Vec::from_iter(won.into_iter().map(Mw::rounded_up));
        for row in whole.held.iter_mut().filter(|it| it.product == offer.product) {
            for (mw, left) in row.mw.values.iter_mut().zip(&mut left).skip(from) {
                *mw = (*mw).min(*left).rounded();
                *left -= *mw;
            }
        }
        whole.held.retain(|it| !it.is_empty());
        whole.lacks().1.is_zero().then_some(whole)
    }

    fn share_out(&self, assets: &[Asset], grid: &Grid, from: usize, method: Method) -> Holding {
        let holders = Vec::from_iter(assets.iter().filter_map(|asset| {
            let resource = self.resource(&asset.id).filter(|it| !it.reserves.is_empty())?;
            Some(Holder::new(resource, asset, self.factor_of(asset)))
        }));
        let (mut demands, mut holding) = (self.demands(&holders, from), self.nothing_held());
        method.arrange(&mut demands);
        let mut interval = Interval { holders, grid, flows: Vec::new(), step: 0 };
        for at in from..self.day.intervals() {
            interval.begin(at - from);
            let mut left = Vec::from_iter(demands.iter().map(|it| it.sold[at]));
            let mut round = |is_backed| {
                for is_first_pass in [true, false] {
                    for (demand, left) in demands.iter_mut().zip(&mut left) {
                        let part = demand.sold[at].share_of(demand.qualified).unwrap_or_default();
                        let most = |seat: &Seat<'_>| match (is_first_pass, method.turn) {
                            (true, Turn::ProRata) => (seat.qualified * part).truncated(),
                            (true, _) => seat.as_before(at, method.stays),
                            (false, _) => seat.qualified,
                        };
                        *left = demand.fill(&mut interval, (at, *left), most, is_backed);
                    }
                }
                left.clone()
            };
            let (unbacked, without_power) = (round(true), round(false));
            holding.without_power[at] = without_power.iter().copied().sum();
            for ((demand, mw), no_power) in demands.iter().zip(unbacked).zip(without_power) {
                if super::is_rounding(mw, no_power) {
                    continue;
                }
                holding.unbacked[at] += mw;
                holding
                    .lacking
                    .entry(demand.product.clone())
                    .or_insert_with(|| self.no_reserve())[at] = mw;
            }
            interval.end(self.day.hours());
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
                qualified: seats.iter().map(|it| it.qualified).sum(),
                each: sold.rules.room(Mw::whole(1)),
                seats,
            });
        }
        demands.sort_by_cached_key(|it| {
            it.qualified - it.sold.iter().copied().max().unwrap_or_default()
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

impl<'a> Interval<'a> {
    fn begin(&mut self, step: usize) {
        self.holders.iter_mut().for_each(|it| it.begin(step));
        (self.step, self.flows) = (step, vec![(Mw::ZERO, Mw::ZERO); self.grid.nodes().len()]);
    }

    /// The stores below a connection each count on an equal part of what the reserve leaves of it.
    fn end(&mut self, hours: Hours) {
        let (grid, step) = (self.grid, self.step);
        let above = |it: &Holder<'a>| grid.upward(it.resource.connection_id.as_ref());
        let mut stores = vec![0; grid.nodes().len()];
        for holder in self.holders.iter().filter(|it| it.asset.store.is_some()) {
            above(holder).for_each(|at| stores[at] += 1);
        }
        for holder in &mut self.holders {
            let (mut least, mut most) = (-Mw::LARGEST, Mw::LARGEST);
            for at in above(holder) {
                let (node, (export, import)) = (&grid.nodes()[at], self.flows[at]);
                let share = Mw::whole(1).share_of(Mw::whole(stores[at])).unwrap_or(Ratio::ONE);
                least = node
                    .least_mw
                    .as_ref()
                    .map_or(least, |it| least.max((it[step] + import) * share));
                most =
                    node.most_mw.as_ref().map_or(most, |it| most.min((it[step] - export) * share));
            }
            holder.end(step, hours, (least.min(Mw::ZERO), most.max(Mw::ZERO)));
        }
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
