//! The stores' orders, in whole kW, within the room that their connections leave them.

use rayon::prelude::*;
use vppflow_domain::units::{Mw, Mwh};
use vppflow_plant::EnergyStore;

use super::room::Room;
use super::strategy::Strategy;
use crate::schedule::cluster::Cluster;
use crate::schedule::local_price::LocalPrice;
use crate::schedule::merit_order::{Span, Ticks, power_limits};
use crate::schedule::reservoir::{KW_PLACES, Reservoir};
use crate::whole::{Kw, kilowatts};

#[derive(Debug)]
pub struct Stores<'a> {
    pub bids: Vec<StoreBid<'a>>,
    /// One for each cluster.
    rooms: Vec<Room<'a>>,
}

#[derive(Debug)]
pub struct StoreBid<'a> {
    /// Its place in the fleet.
    pub asset: usize,
    pub strategy: Strategy<'a>,
    /// Up to the interval from which its orders have limits.
    pub firm: Vec<Mw>,
    /// Its cluster, and its place among the members.
    seat: Option<(usize, usize)>,
}

/// A limit order with its power: a sale above zero, and a purchase below.
#[derive(Clone, Copy, Debug)]
pub struct SizedOrder {
    pub interval: usize,
    pub kw: Kw,
    pub limit: Ticks,
}

impl<'a> Stores<'a> {
    /// `strategy` is handed local prices for a store that shares a connection.
    ///
    /// A store in a cluster gets no bid here if that would serve its connections or its levels
    /// worse than what is `planned` for it.
    pub fn new(
        reservoir: impl Fn(usize) -> Option<Reservoir<'a>> + Sync,
        clusters: &'a [Cluster],
        planned: &[Option<Vec<Kw>>],
        expected: &[f64],
        strategy: impl Fn(Reservoir<'a>, Option<&[LocalPrice]>) -> Strategy<'a> + Sync,
    ) -> Self {
        let alone = |asset: usize| {
            let reservoir = planned[asset].is_none().then(|| reservoir(asset))??;
            Some(StoreBid::new(asset, strategy(reservoir, None), None))
        };
        let mut bids: Vec<_> = (0..planned.len()).into_par_iter().filter_map(alone).collect();

        let plan = |asset: usize| planned[asset].as_deref().expect("each member is planned");
        let of_cluster = |(at, cluster): (usize, &'a Cluster)| {
            let mut room = Room::new(cluster, cluster.members.iter().map(|it| plan(it.asset)));
            let mut bids = Vec::new();
            for (member, asset) in cluster.members.iter().map(|it| it.asset).enumerate() {
                let Some(reservoir) = reservoir(asset) else { continue };
                let allowed = |interval| {
                    let (own, free) =
                        (power_limits(reservoir.asset, interval), room.span(member, interval));
                    (own.0.max(free.0), own.1.min(free.1))
                };
                let allowed = Vec::from_iter((0..expected.len()).map(allowed));
                let local =
                    allowed.iter().zip(expected).map(|(&it, &price)| LocalPrice::within(it, price));
                let local = Vec::from_iter(local);
                let strategy = strategy(reservoir.confined(allowed), Some(&local));
                let bid = StoreBid::new(asset, strategy, Some((at, member)));
                let planned = Vec::from_iter(plan(asset).iter().copied().map(Mw::thousandths));
                if bid.fits(&bid.firm, &room, member) && bid.is_as_ready(&bid.firm, &planned) {
                    room.claim(member, &bid.spans());
                    bids.push(bid);
                }
            }
            (room, bids)
        };
        let (rooms, shared): (_, Vec<_>) = clusters.par_iter().enumerate().map(of_cluster).unzip();
        bids.extend(shared.into_iter().flatten());
        Self { bids, rooms }
    }

    /// The power that a store may take in an interval, whatever the others in its cluster then do.
    pub fn latitude(&self, store: usize, interval: usize) -> Span {
        let bid = &self.bids[store];
        let own = power_limits(bid.strategy.reservoir.asset, interval);
        let Some((at, member)) = bid.seat else { return own };
        let (kw, (least, most)) =
            (kilowatts(bid.firm[interval]), self.rooms[at].span(member, interval));
        let sharing = self.rooms[at].members() as Kw;
        (
            own.0.max(kw - (kw - least) / sharing).min(kw),
            own.1.min(kw + (most - kw) / sharing).max(kw),
        )
    }

    /// Gives a store other firm moves, unless a connection or a trip would suffer.
    pub fn try_moves(&mut self, store: usize, moves: Vec<f64>) {
        let bid = &mut self.bids[store];
        let firm = bid.strategy.reservoir.setpoints(&moves, KW_PLACES);
        let has_trips = !bid.strategy.reservoir.asset.departures.is_empty();
        if (has_trips && !bid.is_as_ready(&firm, &bid.firm))
            || bid.seat.is_some_and(|(at, member)| !bid.fits(&firm, &self.rooms[at], member))
        {
            return;
        }
        (bid.strategy.moves, bid.firm) = (moves, firm);
        if let Some((at, member)) = bid.seat {
            self.rooms[at].claim(member, &bid.spans());
        }
    }
}

impl<'a> StoreBid<'a> {
    fn new(asset: usize, strategy: Strategy<'a>, seat: Option<(usize, usize)>) -> Self {
        let firm = strategy.reservoir.setpoints(&strategy.moves, KW_PLACES);
        Self { asset, strategy, firm, seat }
    }

    fn all_day<'f>(&self, firm: &'f [Mw]) -> impl Iterator<Item = Mw> + use<'f> {
        let intervals = self.strategy.reservoir.most_in.len();
        firm.iter().copied().chain(std::iter::repeat(Mw::ZERO)).take(intervals)
    }

    fn fits(&self, firm: &[Mw], room: &Room<'_>, member: usize) -> bool {
        self.all_day(firm).enumerate().all(|(interval, power)| {
            let (least, most) = room.span(member, interval);
            (least..=most).contains(&kilowatts(power))
        })
    }

    /// Whether `firm` comes as near as `other` to each level that the store should reach.
    fn is_as_ready(&self, firm: &[Mw], other: &[Mw]) -> bool {
        let Reservoir { asset, store, hours, .. } = self.strategy.reservoir;
        let levels =
            |firm| asset.levels(&Vec::from_iter(self.all_day(firm)), hours).unwrap_or_default();
        let (own, others) = (levels(firm), levels(other));
        let goals = asset.departures.iter().map(|it| (it.step, it.ready));
        let mut goals = goals.chain([(own.len() - 1, store.end_level)]);
        goals.all(|(step, goal)| own[step] >= others[step].min(goal - Mwh::thousandths(1)))
    }

    /// The least and the most that may clear in each interval.
    fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::from_iter(self.all_day(&self.firm).map(kilowatts).map(|kw| (kw, kw)));
        for SizedOrder { interval, kw, .. } in self.limit_orders() {
            spans[interval] = (spans[interval].0.min(kw), spans[interval].1.max(kw));
        }
        spans
    }

    /// Sales count on no purchase for their energy, and purchases on no sale for their room.
    pub fn limit_orders(&self) -> Vec<SizedOrder> {
        let Strategy { reservoir, sales, purchases, .. } = &self.strategy;
        let Reservoir { asset, store, hours, .. } = *reservoir;
        let (mut level, mut deliverable) = (store.level, asset.deliverable.map(|mwh| mwh / hours));
        for (interval, &power) in self.firm.iter().enumerate() {
            level = store.after_leaving(level, asset.departure_at(interval));
            if !power.is_zero() {
                level = store.after(level, power, hours);
                deliverable = deliverable.map(|left| left - power.max(Mw::ZERO));
            }
        }
        let spare = EnergyStore { floor: store.floor.max(store.end_level), ..store };
        let mut sized = Vec::new();
        for (orders, sells) in [(sales, true), (purchases, false)] {
            let mut level = level;
            for order in orders {
                let (least, most) = reservoir.power_limits(order.interval);
                let wanted =
                    if sells { deliverable.map_or(most, |left| most.min(left)) } else { least };
                let power = spare.sustainable(level, wanted, hours).truncated();
                if power.is_zero() {
                    break;
                }
                sized.push(SizedOrder {
                    interval: order.interval,
                    kw: kilowatts(power),
                    limit: order.limit,
                });
                level = store.after(level, power, hours);
                deliverable = deliverable.map(|left| left - power.max(Mw::ZERO));
            }
        }
        sized
    }
}
