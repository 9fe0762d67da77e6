//! Turns the stores' flows into whole kW, within their exact bounds, whatever the flows are.

use super::programme::Flows;
use crate::dispatch::fleet::{Energy, ExactAsset, ExactReservoir};
use crate::whole::{Kw, nearest};

/// A flow this near to a whole kW is at a limit, idle or in force, and is left there.
const SETTLED: f64 = 0.05;
/// This many stores fit in the cache together. What one group misses, the next makes up.
const GROUP: usize = 256;

/// A store on its way through the day.
struct Course<'a> {
    store: &'a ExactAsset,
    reservoir: &'a ExactReservoir,
    flows: &'a Flows,
    /// The kW-intervals that a kW draws and stores.
    drawn: f64,
    stored: f64,
    /// The least level after each interval from which the last level can still be reached.
    needed: Vec<Energy>,
    /// How near the unrounded level comes to a bound from each interval on.
    leeway: Vec<f64>,
    level: Energy,
    /// How far the level is above the unrounded one.
    surplus: f64,
    setpoints: Vec<Kw>,
}

/// Whole kW for each store, and how far their total fell below the flows' in each interval.
pub struct Rounded {
    pub setpoints: Vec<Vec<Kw>>,
    pub lost: Vec<Kw>,
}

/// Rounds interval by interval, so that the total stays the flows' total less `allowance`.
pub fn round(stores: &[&ExactAsset], flows: &[Flows], allowance: &[Kw]) -> Rounded {
    let mut missing: Vec<f64> = allowance.iter().map(|&kw| -kw as f64).collect();
    let mut setpoints = Vec::with_capacity(stores.len());
    let mut remainders = Vec::new();
    for (stores, flows) in stores.chunks(GROUP).zip(flows.chunks(GROUP)) {
        let mut courses: Vec<_> =
            stores.iter().zip(flows).map(|(it, flows)| Course::new(it, flows)).collect();
        for (t, missing) in missing.iter_mut().enumerate() {
            remainders.clear();
            for (index, course) in courses.iter_mut().enumerate() {
                let (flow, wish) = (course.flows.net(t), course.wish(t));
                let power = course.allowed(t, nearest(wish.unwrap_or(flow)));
                course.setpoints.push(power);
                *missing += flow - power as f64;
                remainders.extend(wish.map(|wish| (wish - power as f64, index)));
            }
            *missing -= make_up(nearest(*missing), t, &mut remainders, &mut courses) as f64;
            courses.iter_mut().for_each(|course| course.finish(t));
        }
        setpoints.extend(courses.into_iter().map(|course| course.setpoints));
    }
    let lost = missing.iter().zip(allowance).map(|(&missing, &kw)| nearest(missing + kw as f64));
    Rounded { setpoints, lost: lost.collect() }
}

/// Gives one of the `missing` kW to each of the largest remainders, and returns how many it gave.
fn make_up(
    missing: Kw,
    t: usize,
    remainders: &mut Vec<(f64, usize)>,
    courses: &mut [Course<'_>],
) -> Kw {
    let way = missing.signum();
    remainders.retain(|&(_, index)| {
        let moved = courses[index].setpoints[t] + way;
        way != 0 && courses[index].allowed(t, moved) == moved
    });
    let count = remainders.len().min(missing.unsigned_abs() as usize);
    if count < remainders.len() {
        let key = |remainder: f64| remainder * -way as f64;
        remainders.select_nth_unstable_by(count, |a, b| {
            key(a.0).total_cmp(&key(b.0)).then(a.1.cmp(&b.1))
        });
    }
    for &(_, index) in &remainders[..count] {
        courses[index].setpoints[t] += way;
    }
    way * count as Kw
}

impl<'a> Course<'a> {
    fn new(store: &'a ExactAsset, flows: &'a Flows) -> Self {
        let (reservoir, intervals) = (store.reservoir(), store.max.len());
        let mut course = Self {
            store,
            reservoir,
            flows,
            drawn: reservoir.drawn_per_kw(),
            stored: reservoir.stored_per_kw(),
            needed: vec![reservoir.end; intervals],
            leeway: Vec::with_capacity(intervals),
            level: reservoir.start,
            surplus: 0.0,
            setpoints: Vec::with_capacity(intervals),
        };
        let from_start = |level| reservoir.in_units(level - reservoir.start);
        let (floor, capacity) = (from_start(reservoir.floor), from_start(reservoir.capacity));
        let mut level = 0.0;
        for t in 0..intervals {
            level += course.rise(flows.net(t));
            let lowest = if t + 1 < intervals { floor } else { from_start(reservoir.end) };
            course.leeway.push((level - lowest).min(capacity - level).max(0.0));
        }
        for t in (1..intervals).rev() {
            let before = course.needed[t] - reservoir.rise(store.min[t]);
            course.needed[t - 1] = before.max(reservoir.floor);
            course.leeway[t - 1] = course.leeway[t - 1].min(course.leeway[t]);
        }
        course
    }

    fn rise(&self, power: f64) -> f64 {
        -power * if power > 0.0 { self.drawn } else { self.stored }
    }

    /// The power that steers back to the unrounded level, or `None` if the flow is whole already.
    /// A store that never nears a bound does not steer, since that makes the last digit flicker.
    fn wish(&self, t: usize) -> Option<f64> {
        let flow = self.flows.net(t);
        let astray = self.surplus - self.surplus.max(-self.leeway[t]).min(self.leeway[t]);
        ((flow - nearest(flow) as f64).abs() > SETTLED).then(|| {
            if flow > 0.0 {
                (flow + astray / self.drawn).max(0.0)
            } else {
                (flow + astray / self.stored).min(0.0)
            }
        })
    }

    /// The power nearest to `power` that keeps every bound. When the capacity stops a store short
    /// of its needed level, it is within one kW of full, which the last level's tolerance covers.
    fn allowed(&self, t: usize, power: Kw) -> Kw {
        let (min, max) = (self.store.min[t], self.store.max[t]);
        let (least, most) = (self.needed[t] - self.level, self.reservoir.capacity - self.level);
        self.reservoir.within(power.clamp(min, max), least, most).clamp(min, max)
    }

    fn finish(&mut self, t: usize) {
        self.level += self.reservoir.rise(self.setpoints[t]);
        self.surplus += self.rise(self.setpoints[t] as f64) - self.rise(self.flows.net(t));
    }
}
