//! Firm orders on the market's step of quantity.
//!
//! A firm order that the market rounded would leave a store off its plan for the rest of the day. So
//! the stores go through the day together: in each interval they take up the difference to a step,
//! and later steer back to their planned levels.

use vppflow_domain::units::Mw;

use super::curve::next_multiple;
use super::stores::{StoreBid, Stores};
use crate::float::float;
use crate::schedule::merit_order::Span;
use crate::schedule::reservoir::Reservoir;
use crate::whole::{Kw, kilowatts, nearest};

/// Float noise, in kW.
const NOISE: f64 = 1e-6;

/// A store on its way through its firm intervals. Levels count from its floor.
struct Course<'a> {
    store: usize,
    reservoir: &'a Reservoir<'a>,
    planned: Vec<Kw>,
    powers: Vec<Span>,
    /// After each interval: the planned level,
    levels: Vec<f64>,
    /// and the least and the most from which it can still keep to its goals.
    corridor: Vec<(f64, f64)>,
    level: f64,
    /// In kW-intervals.
    deliverable: f64,
    setpoints: Vec<Kw>,
}

/// What a store would do in an interval.
#[derive(Clone, Copy)]
struct Choice {
    wish: Kw,
    by_goals: Span,
    by_limits: Span,
}

/// Changes the stores' firm set-points, so that each interval's orders can clear at a multiple of
/// `step`. `ranges` has the least and the most that they clear at now. The stores that `is_exempt`
/// names, by their places in the fleet, stay as they are.
pub fn keep_to_steps(stores: &mut Stores<'_>, is_exempt: &[bool], ranges: &[Span], step: Kw) {
    let free = (0..stores.bids.len()).filter(|&it| !is_exempt[stores.bids[it].asset]);
    let mut courses = Vec::from_iter(free.map(|store| Course::new(stores, store)));
    let shares = Vec::from_iter((0..ranges.len()).map(|at| usable(&courses, at, ranges[at], step)));
    courses.iter_mut().for_each(|course| course.look_ahead(&shares));
    for (at, &(least, most)) in ranges.iter().enumerate() {
        let mut firm = Vec::from_iter(courses.iter_mut().filter(|it| at < it.planned.len()));
        let planned: Kw = firm.iter().map(|it| it.planned[at]).sum();
        let mut choices = Vec::from_iter(firm.iter_mut().map(|it| it.choice(at)));
        // To miss a goal by a little is better than to leave the step.
        let bounds: [fn(&Choice) -> Span; 2] = [|it| it.by_goals, |it| it.by_limits];
        for bound in bounds {
            if make_up(&mut choices, bound, (least - planned, most - planned), step) {
                break;
            }
        }
        firm.iter_mut().zip(choices).for_each(|(course, choice)| course.take(choice.wish));
    }
    let changed = Vec::from_iter(courses.into_iter().map(|it| (it.store, it.setpoints)));
    for (store, setpoints) in changed {
        stores.bids[store].firm = setpoints.into_iter().map(Mw::thousandths).collect();
    }
}

/// The shares of their power to absorb and to deliver that whole steps let the stores use.
fn usable(courses: &[Course<'_>], at: usize, (least, most): Span, step: Kw) -> (f64, f64) {
    let firm = || courses.iter().filter(|it| at < it.planned.len());
    let sum = |of: fn(&Course<'_>, usize) -> Kw| firm().map(|it| of(it, at)).sum::<Kw>();
    let planned = sum(|it, at| it.planned[at]);
    let (lowest, highest) = (sum(|it, at| it.powers[at].0), sum(|it, at| it.powers[at].1));
    let share = |power: Kw, beside: Kw| {
        let lost = next_multiple(power + beside, step) - (power + beside) - (most - least);
        (1.0 - lost.max(0) as f64 / power.abs().max(1) as f64).max(0.0)
    };
    (share(lowest, least - planned), share(-highest, planned - most))
}

/// Moves the wishes within their bounds, until a multiple of `step` lies between their sum and each
/// end of `beside` added to it. Says whether that could be done.
fn make_up(choices: &mut [Choice], bound: fn(&Choice) -> Span, beside: Span, step: Kw) -> bool {
    let sum: Kw = choices.iter().map(|it| it.wish).sum();
    let up = next_multiple(sum + beside.0, step) - (sum + beside.1);
    if up <= 0 {
        return true;
    }
    let down = up + (beside.1 - beside.0) - step;
    let room =
        |it: &Choice, change: Kw| (it.wish + change).clamp(bound(it).0, bound(it).1) - it.wish;
    let fits =
        |&change: &Kw| choices.iter().map(|it| room(it, change)).sum::<Kw>().abs() >= change.abs();
    let nearest_first = if up < -down { [up, down] } else { [down, up] };
    let Some(mut missing) = nearest_first.into_iter().find(fits) else { return false };
    // Each takes a part by its room, so that small stores are not asked for what a large one can do.
    let rooms = Vec::from_iter(choices.iter().map(|it| room(it, missing)));
    let mut rest: Kw = rooms.iter().sum();
    for (choice, room) in choices.iter_mut().zip(rooms).filter(|(_, room)| *room != 0) {
        let part = nearest(missing as f64 * room as f64 / rest as f64);
        (choice.wish, missing, rest) = (choice.wish + part, missing - part, rest - room);
    }
    true
}

impl<'a> Course<'a> {
    fn new(stores: &'a Stores<'a>, store: usize) -> Self {
        let StoreBid { strategy, firm, .. } = &stores.bids[store];
        let reservoir = &strategy.reservoir;
        let level = float((reservoir.store.level - reservoir.store.floor).value());
        let mut course = Self {
            planned: firm.iter().copied().map(kilowatts).collect(),
            powers: (0..firm.len()).map(|at| stores.latitude(store, at)).collect(),
            levels: Vec::new(),
            corridor: Vec::new(),
            deliverable: reservoir.deliverable * 1e3 / float(reservoir.hours.value()),
            setpoints: Vec::new(),
            store,
            reservoir,
            level,
        };
        for at in 0..firm.len() {
            let before = course.levels.last().copied().unwrap_or(level);
            course
                .levels
                .push(course.once_gone(before, at) + course.rise(course.planned[at] as f64));
        }
        course
    }

    fn once_gone(&self, level: f64, at: usize) -> f64 {
        self.reservoir.trip_at(at).map_or(level, |_| self.reservoir.after_leaving(level, at))
    }

    fn rise(&self, kw: f64) -> f64 {
        let (stored, drawn) = self.reservoir.energy_per_kw();
        -kw * if kw > 0.0 { drawn } else { stored }
    }

    /// The power that takes it to that level in one interval.
    fn power_to(&self, level: f64) -> f64 {
        let ((stored, drawn), fall) = (self.reservoir.energy_per_kw(), self.level - level);
        fall / if fall > 0.0 { drawn } else { stored }
    }

    /// A goal counts as far as the plan itself reaches it.
    fn look_ahead(&mut self, usable: &[(f64, f64)]) {
        let (reservoir, intervals) = (self.reservoir, self.planned.len());
        for (at, &planned) in self.levels.iter().enumerate() {
            let (least, most) = reservoir.band_at(at).unwrap_or((0.0, reservoir.capacity));
            let ready = reservoir.trip_at(at + 1).map_or(0.0, |it| it.ready);
            let end = if at + 1 == intervals { reservoir.end_level } else { 0.0 };
            self.corridor.push((least.max(ready).max(end).min(planned), most.max(planned)));
        }
        for at in (1..intervals).rev() {
            let used = reservoir.trip_at(at).map_or(0.0, |it| it.uses);
            let (later, (least, most)) = (self.corridor[at], self.powers[at]);
            let lowest = later.0 + used - self.rise(least as f64 * usable[at].0);
            let highest = later.1 + used - self.rise(most as f64 * usable[at].1);
            let own = &mut self.corridor[at - 1];
            *own = (lowest.clamp(own.0, own.1), highest.clamp(own.0, own.1));
            own.1 = own.1.max(own.0);
        }
    }

    fn choice(&mut self, at: usize) -> Choice {
        self.level = self.once_gone(self.level, at);
        let between = |(lowest, highest): (f64, f64), (least, most): Span| {
            let most_now = ((self.power_to(lowest) + NOISE).floor() as Kw).clamp(least, most);
            (((self.power_to(highest) - NOISE).ceil() as Kw).clamp(least, most_now), most_now)
        };
        let (least, most) = self.powers[at];
        let power = (least, most.min((self.deliverable + NOISE) as Kw).max(least));
        let whole = (self.level.min(0.0), self.level.max(self.reservoir.capacity));
        let by_limits = between(whole, power);
        let by_goals = between(self.corridor[at], by_limits);
        let wish = nearest(self.power_to(self.levels[at])).clamp(by_goals.0, by_goals.1);
        Choice { wish, by_goals, by_limits }
    }

    fn take(&mut self, kw: Kw) {
        self.level += self.rise(kw as f64);
        self.deliverable -= kw.max(0) as f64;
        self.setpoints.push(kw);
    }
}
