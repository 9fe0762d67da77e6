//! Turns flows into whole kW, interval by interval, and keeps their sums at the connections.

use fastrand::Rng;

use super::goals;
use super::model::{Model, Span};
use super::patterns::Pattern;
use super::relaxation::{Flows, Relaxed};
use crate::dispatch::fleet::{Energy, ExactAsset, Fleet};
use crate::dispatch::prices::NEGLIGIBLE;
use crate::dispatch::threads;
use crate::whole::{Kw, nearest};

/// The least and the most power.
#[derive(Clone, Copy, Debug, Default)]
struct Bounds(Kw, Kw);

/// How far a resource may be moved from its wish, from the most willing on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Latitude {
    /// To the whole kW on the other side of it.
    Rounding,
    /// As far as leaves its goals in reach.
    Goals,
    Limits,
}

/// A resource on its way through the day.
struct Course<'a> {
    asset: &'a ExactAsset,
    flows: &'a Flows,
    /// Its power by its pattern, and by its ramp to the later intervals.
    power: Span,
    /// The kW-intervals that a kW draws and stores.
    gains: (f64, f64),
    /// For a store, after each interval: the unrounded level,
    unrounded: Vec<f64>,
    /// how near that comes to a bound from then on,
    leeway: Vec<f64>,
    /// and the least level from which its goals can be reached.
    needed: Vec<Energy>,
    /// With reserve, also the most from which it can keep below its ceilings.
    allowed: Vec<Energy>,
    level: Energy,
    /// What it may still deliver, beyond the least power of its later runs.
    deliverable: Option<Kw>,
    setpoints: Vec<Kw>,
}

/// A resource's power in the interval at hand.
#[derive(Clone, Copy, Default)]
struct Offer {
    node: usize,
    power: Kw,
    wish: f64,
    /// By [`Latitude`].
    bounds: [Bounds; 3],
}

/// Each `variant` but 0 rounds up and down in a random way of its own, the same every time.
pub fn round(
    model: &Model<'_>,
    patterns: &[Pattern],
    relaxed: &Relaxed,
    variant: u64,
) -> Vec<Vec<Kw>> {
    let Fleet { assets, network, .. } = model.fleet;
    let mut courses = threads::map(assets.len(), |index| {
        Course::new(model, index, &patterns[index], &relaxed.flows[index])
    });
    let members = network.members(assets.iter().map(|asset| asset.node));
    let mut rng = (variant > 0).then(|| Rng::with_seed(variant));
    let mut offers = Vec::with_capacity(assets.len());
    for t in 0..model.fleet.intervals() {
        let (mut sums, mut unrounded) = (vec![0; members.len()], vec![0.0; members.len()]);
        offers.clear();
        for course in &mut courses {
            let offer = course.offer(t, rng.as_mut().map_or(0.0, |rng| 2.0 * rng.f64() - 1.0));
            for node in network.upward(offer.node) {
                sums[node] += offer.power;
                unrounded[node] += course.flows.net(t);
            }
            offers.push(offer);
        }
        let mut interval = Interval { fleet: model.fleet, t, offers: &mut offers, sums };
        for (at, node) in network.nodes.iter().enumerate() {
            let (wanted, latitudes) = match node.parent {
                None => (nearest(unrounded[at]), &[Latitude::Rounding][..]),
                // An overload is relieved as far as the programme found that it can be.
                Some(_) => {
                    let least = node.least[t].min(((unrounded[at] + NEGLIGIBLE) as Kw).max(0));
                    let most = node.most[t].max(((unrounded[at] - NEGLIGIBLE) as Kw).min(0));
                    (
                        interval.sums[at].max(least).min(most),
                        &[Latitude::Rounding, Latitude::Goals, Latitude::Limits][..],
                    )
                }
            };
            latitudes
                .iter()
                .for_each(|&latitude| interval.bring(at, &members[at], wanted, latitude));
        }
        courses.iter_mut().zip(&offers).for_each(|(course, offer)| course.take(t, offer.power));
    }
    courses.into_iter().map(|course| course.setpoints).collect()
}

struct Interval<'a> {
    fleet: Fleet<'a>,
    t: usize,
    offers: &'a mut [Offer],
    /// Below each node.
    sums: Vec<Kw>,
}

impl Interval<'_> {
    /// Brings a node's sum nearer to `wanted`, the largest remainders first.
    fn bring(&mut self, node: usize, members: &[usize], wanted: Kw, latitude: Latitude) {
        let (network, way) = (self.fleet.network, (wanted - self.sums[node]).signum());
        if way == 0 {
            return;
        }
        let can_move = |offer: &Offer| {
            offer.bounds[latitude as usize].nearest(offer.power + way) == offer.power + way
        };
        let keenness = |offer: &Offer| (offer.wish - offer.power as f64) * way as f64;
        let mut keenest = Vec::from_iter(
            members
                .iter()
                .filter(|&&it| can_move(&self.offers[it]))
                .map(|&it| (keenness(&self.offers[it]), it)),
        );
        keenest.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (_, index) in keenest {
            let (offer, missing) = (&mut self.offers[index], wanted - self.sums[node]);
            if missing == 0 {
                return;
            }
            let possible =
                offer.bounds[latitude as usize].nearest(offer.power + missing) - offer.power;
            let on_the_way = network.upward(offer.node).take_while(|&on| on != node);
            let change = on_the_way
                .fold(possible, |change, on| network.nodes[on].room(self.t, self.sums[on], change));
            offer.power += change;
            network.upward(offer.node).for_each(|on| self.sums[on] += change);
        }
    }
}

impl Bounds {
    fn nearest(self, power: Kw) -> Kw {
        power.clamp(self.0, self.1)
    }

    /// As much of the other bounds as these allow. Where those cross, `most` holds.
    fn and(self, (least, most): (Kw, Kw)) -> Self {
        Self(self.nearest(least.min(most)), self.nearest(most))
    }
}

impl<'a> Course<'a> {
    fn new(model: &Model<'a>, index: usize, pattern: &Pattern, flows: &'a Flows) -> Self {
        let (asset, mut power) = (model.fleet.assets[index], model.powers[index].clone());
        for (t, &runs) in pattern.iter().enumerate() {
            match asset.switching.filter(|_| runs == Some(true)) {
                Some(rules) => power.least[t] = rules.min.min(power.most[t]),
                None => power.most[t] = 0,
            }
        }
        for t in (1..power.most.len()).rev() {
            let Some(ramp) = asset.ramp else { break };
            let in_reach = (power.least[t] - ramp.step, power.most[t] + ramp.step);
            Bounds(power.least[t - 1], power.most[t - 1]) =
                Bounds(power.least[t - 1], power.most[t - 1]).and(in_reach);
        }
        let mut course = Self {
            asset,
            flows,
            gains: asset.reservoir.map_or((1.0, 1.0), |it| (it.drawn_per_kw(), it.stored_per_kw())),
            unrounded: Vec::new(),
            leeway: Vec::new(),
            needed: Vec::new(),
            allowed: Vec::new(),
            level: asset.reservoir.map_or(0, |it| it.start),
            deliverable: asset
                .deliverable
                .map(|all| all - power.least.iter().map(|&kw| kw.max(0)).sum::<Kw>()),
            setpoints: Vec::with_capacity(power.most.len()),
            power,
        };
        if asset.reservoir.is_some() {
            course.look_ahead(asset.node != model.fleet.network.root());
        }
        course
    }

    fn look_ahead(&mut self, is_connected: bool) {
        let (asset, reservoir, intervals) =
            (self.asset, self.asset.reservoir(), self.power.most.len());
        let from_start = |level| reservoir.in_units(level - reservoir.start);
        let (floor, capacity) = (from_start(reservoir.floor), from_start(reservoir.capacity));
        let (mut level, mut trips) = (0.0, asset.trips.iter().peekable());
        for t in 0..intervals {
            if let Some(trip) = trips.next_if(|trip| trip.leaves == t) {
                level = (level - reservoir.in_units(trip.uses)).max(from_start(reservoir.empty()));
            }
            level -= self.flows.net(t) * self.gain(self.flows.net(t));
            self.unrounded.push(level);
            // What a store delivers in all must not drift either, if that has a limit.
            self.leeway.push(if asset.deliverable.is_some() {
                0.0
            } else {
                (level - floor).min(capacity - level)
            });
        }
        self.needed = vec![reservoir.floor; intervals];
        let can_be_held_back = is_connected || asset.ramp.is_some() || asset.switching.is_some();
        for goals::Goal { interval: t, level, .. } in goals::of(asset) {
            let spare = self.unrounded[t] - from_start(level);
            let missed = if can_be_held_back && spare < -NEGLIGIBLE {
                reservoir.of_units(-spare)
            } else {
                0
            };
            (self.needed[t], self.leeway[t]) =
                ((level - missed).max(reservoir.floor), self.leeway[t].min(spare));
        }
        for t in 0..asset.band.len() {
            let spare = from_start(asset.ceiling(t)) - self.unrounded[t];
            let missed = if spare < -NEGLIGIBLE { reservoir.of_units(-spare) } else { 0 };
            self.allowed.push(asset.ceiling(t) + missed);
            self.leeway[t] = self.leeway[t].min(spare);
        }
        for t in (1..self.allowed.len()).rev() {
            let before = self.allowed[t] - reservoir.rise(self.power.most[t]);
            let used = asset.trips.iter().find(|trip| trip.leaves == t).map_or(0, |trip| trip.uses);
            self.allowed[t - 1] = self.allowed[t - 1].min(before + used);
        }
        for t in (1..intervals).rev() {
            let mut before = self.needed[t] - reservoir.rise(self.power.least[t]);
            if let Some(trip) =
                asset.trips.iter().find(|trip| trip.leaves == t && before > reservoir.empty())
            {
                before += trip.uses;
            }
            self.needed[t - 1] = self.needed[t - 1].max(before.min(reservoir.capacity));
            self.leeway[t - 1] = self.leeway[t - 1].min(self.leeway[t]);
        }
    }

    fn gain(&self, power: f64) -> f64 {
        if power > 0.0 { self.gains.0 } else { self.gains.1 }
    }

    /// `nudge` is added to a flow that is not whole.
    fn offer(&mut self, t: usize, nudge: f64) -> Offer {
        let (asset, flow) = (self.asset, self.flows.net(t));
        let is_whole = (flow - nearest(flow) as f64).abs() <= NEGLIGIBLE;
        let (mut limits, mut wish) = (Bounds(asset.min[t], asset.max[t]), flow);
        if let Some(reservoir) = &asset.reservoir {
            // A store that never nears a bound does not steer, since that makes the last digit flicker.
            if t > 0 && !is_whole {
                let surplus =
                    reservoir.in_units(self.level - reservoir.start) - self.unrounded[t - 1];
                let leeway = self.leeway[t].max(0.0);
                let steered = flow + (surplus - surplus.clamp(-leeway, leeway)) / self.gain(flow);
                wish = if flow > 0.0 { steered.max(0.0) } else { steered.min(0.0) };
            }
            self.level = asset.after_leaving(t, self.level);
            let held = |kw| {
                reservoir.within(kw, reservoir.floor - self.level, reservoir.capacity - self.level)
            };
            limits = Bounds(held(limits.0), held(limits.1));
        }
        let previous = self.setpoints.last().copied();
        if let Some(ramp) = asset.ramp {
            limits = limits.and(previous.map_or(ramp.at_first(), |kw| ramp.after(kw)));
        }
        limits = limits.and((self.power.least[t], self.power.most[t]));
        if let Some(left) = self.deliverable {
            limits = limits.and((Kw::MIN, left.max(0) + self.power.least[t].max(0)));
        }
        if let Some(ramp) = asset.ramp {
            limits = self.with_time_to_stop(t, limits, ramp.step);
            if previous.is_none() {
                // The ramp from the past is broken off only as far as the programme had to.
                let (least, most) = ramp.after(ramp.before);
                limits = limits.and((
                    least.min((flow + NEGLIGIBLE).floor() as Kw),
                    most.max((flow - NEGLIGIBLE).ceil() as Kw),
                ));
            }
        }
        let goals = asset.reservoir.as_ref().map_or(limits, |it| {
            let most = self.allowed.get(t).map_or(it.capacity, |&most| most.min(it.capacity));
            let held = |kw| it.within(kw, self.needed[t] - self.level, most - self.level);
            limits.and((
                if self.allowed.is_empty() { Kw::MIN } else { held(limits.0) },
                held(limits.1),
            ))
        });
        if !is_whole {
            wish += nudge;
        }
        let whole = if is_whole {
            (nearest(flow), nearest(flow))
        } else {
            (wish.floor() as Kw, wish.ceil() as Kw)
        };
        let rounding = goals.and(whole);
        Offer {
            node: asset.node,
            power: rounding.nearest(nearest(wish)),
            wish,
            bounds: [rounding, goals, limits],
        }
    }

    /// As much of `limits` as leaves it the energy, the room and the cycles to ramp to zero.
    fn with_time_to_stop(&self, t: usize, limits: Bounds, step: Kw) -> Bounds {
        if self.asset.reservoir.is_none() && self.deliverable.is_none() {
            return limits;
        }
        let can_stop = |power: Kw| {
            let (mut level, mut beyond_least) = (self.level, 0);
            for (later, size) in
                (t..self.power.most.len()).zip((1..=power.abs()).rev().step_by(step as usize))
            {
                let least = self.power.least[later].max(0);
                let kw = if power > 0 { size.max(least) } else { -size };
                level += self.asset.reservoir.map_or(0, |it| it.rise(kw));
                beyond_least += (kw - least).max(0);
            }
            self.asset.reservoir.is_none_or(|it| (it.floor..=it.capacity).contains(&level))
                && self.deliverable.is_none_or(|left| beyond_least <= left.max(0))
        };
        let furthest = |mut beyond: Kw| {
            let mut safe = limits.nearest(0);
            if can_stop(beyond) {
                return beyond;
            }
            while (beyond - safe).abs() > 1 {
                let middle = safe.midpoint(beyond);
                *if can_stop(middle) { &mut safe } else { &mut beyond } = middle;
            }
            safe
        };
        Bounds(furthest(limits.0), furthest(limits.1))
    }

    fn take(&mut self, t: usize, power: Kw) {
        self.setpoints.push(power);
        self.level += self.asset.reservoir.as_ref().map_or(0, |it| it.rise(power));
        if let Some(left) = &mut self.deliverable {
            *left -= power.max(0) - self.power.least[t].max(0);
        }
    }
}
