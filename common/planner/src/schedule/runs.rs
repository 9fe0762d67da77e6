//! The best runs of a resource that stores nothing: unit commitment, by dynamic programming.
//!
//! Within a run, what it has earned so far is a concave function of its latest set-point. That
//! gives the profit of every possible run, and a second pass picks the best sequence of them.

use vppflow_domain::units::Hours;
use vppflow_plant::{Asset, InitialState, Switching};

use super::dynamics::binding_ramp;
use super::local_price::{LocalPrice, Tier};
use super::pieces::{self, Piece};
use crate::float::float;
use crate::whole::{Kw, kilowatts};

/// The set-points that earn most. A run or a ramp that the day before began is broken off only if
/// its connections leave no way to finish it.
pub fn best_setpoints(asset: &Asset, hours: Hours, prices: &[LocalPrice]) -> Vec<Kw> {
    let ramp = binding_ramp(asset);
    let step = ramp.map(|it| kilowatts(it.step) as f64);
    let before = ramp.map_or(0.0, |it| kilowatts(it.before) as f64);
    let mwh = float(hours.value()) / 1e3;
    let (cost, charge_cost) = (float(asset.cost.value()), float(asset.charge_cost.value()));
    let piece = |tier: &Tier, margin: f64| Piece { length: tier.kw as f64, slope: margin * mwh };
    let delivering = |it: &LocalPrice| Profit {
        pieces: it.delivering.iter().map(|tier| piece(tier, tier.price - cost)).collect(),
        ..Profit::at(0.0, 0.0)
    };
    let absorbing = |it: &LocalPrice| {
        // A cost below zero must not make the profit convex at zero.
        let saved = |tier: &Tier| piece(tier, tier.price + charge_cost.max(-cost));
        let pieces = Vec::from_iter(it.absorbing.iter().rev().map(saved));
        let length = pieces::length(&pieces);
        Profit { start: -length, value: -pieces::rise(&pieces, length), pieces }
    };
    let setpoints = match asset.switching {
        None => {
            let either = |it| {
                let mut profit = absorbing(it);
                profit.pieces.extend(delivering(it).pieces);
                Some(profit)
            };
            let unit = Unit { running: prices.iter().map(either).collect(), step };
            let all_day = |before| unit.setpoints(0, prices.len(), before);
            all_day(before).or_else(|| all_day(0.0))
        }
        Some(switching) => {
            let least = kilowatts(switching.min_mw) as f64;
            let running = prices.iter().map(|it| delivering(it).from(least)).collect();
            let unit = Unit { running, step };
            // Between runs, a resource with a ramp only makes for zero.
            let idle = |before: f64| -> Vec<(f64, f64)> {
                let at_rest = |(at, it): (usize, &LocalPrice)| match step {
                    Some(step) => ((before + step * (at + 1) as f64).min(0.0), 0.0),
                    None => absorbing(it).peak(f64::INFINITY),
                };
                prices.iter().enumerate().map(at_rest).collect()
            };
            let initial = InitialState::Resting { must_rest: switching.min_rest };
            (unit.commit(&switching, before, &idle(before)))
                .or_else(|| unit.commit(&Switching { initial, ..switching }, 0.0, &idle(0.0)))
        }
    };
    setpoints.expect("it can always stay off").into_iter().map(|kw| kw as Kw).collect()
}

/// Money as a concave function of a set-point in kW, from `start` on.
#[derive(Clone, Debug)]
struct Profit {
    start: f64,
    value: f64,
    pieces: Vec<Piece>,
}

impl Profit {
    const fn at(start: f64, value: f64) -> Self {
        Self { start, value, pieces: Vec::new() }
    }

    /// The part from `least` on, if it reaches that far.
    fn from(mut self, least: f64) -> Option<Self> {
        let skip = (least - self.start).max(0.0);
        if skip > pieces::length(&self.pieces) {
            return None;
        }
        (self.start, self.value) =
            (self.start + skip, self.value + pieces::rise(&self.pieces, skip));
        pieces::keep(&mut self.pieces, skip, f64::INFINITY);
        Some(self)
    }

    /// The best set-point up to `most`, nearest to zero among equals, and what it earns.
    fn peak(&self, most: f64) -> (f64, f64) {
        let first = self.start + pieces::length_while(&self.pieces, |slope| slope > 0.0);
        let last = self.start + pieces::length_while(&self.pieces, |slope| slope >= 0.0);
        let best = 0f64.clamp(first, last).min(most);
        (best, self.value + pieces::rise(&self.pieces, best - self.start))
    }

    /// With one more interval, whose set-point is at most `step` from the last.
    fn then(mut self, step: Option<f64>, next: &Self) -> Option<Self> {
        let Some(step) = step else {
            let (best, value) = next.peak(f64::INFINITY);
            return Some(Self::at(best, self.value + value));
        };
        self.start -= step;
        pieces::insert(&mut self.pieces, Piece { length: 2.0 * step, slope: 0.0 });
        let next = next.clone().from(self.start)?;
        let reached = self.from(next.start)?;
        let pieces = pieces::added(&reached.pieces, &next.pieces);
        Some(Self { start: next.start, value: reached.value + next.value, pieces })
    }
}

struct Unit {
    /// What it earns in each interval in which it can run.
    running: Vec<Option<Profit>>,
    step: Option<f64>,
}

/// The best way to be off and rested when some interval starts.
#[derive(Clone, Copy)]
struct Rested {
    earned: f64,
    /// The last run on the way there.
    run: Option<Run>,
}

#[derive(Clone, Copy)]
struct Run {
    start: usize,
    end: usize,
    /// It goes on from the day before.
    is_inherited: bool,
}

impl Unit {
    /// The most that a run can deliver in its last interval, if it ends before `end`.
    fn stops_from(&self, end: usize) -> f64 {
        self.step.filter(|_| end < self.running.len()).unwrap_or(f64::INFINITY)
    }

    /// Tells `passing` what a run from `start` has earned after each interval, up to `end`.
    fn run(&self, start: usize, end: usize, before: f64, mut passing: impl FnMut(usize, &Profit)) {
        (start..end).try_fold(Profit::at(before, 0.0), |so_far, at| {
            let so_far = so_far.then(self.step, self.running[at].as_ref()?)?;
            passing(at + 1, &so_far);
            Some(so_far)
        });
    }

    fn setpoints(&self, start: usize, end: usize, before: f64) -> Option<Vec<f64>> {
        let mut best = Vec::new();
        self.run(start, end, before, |_, so_far| best.push(so_far.peak(f64::INFINITY).0));
        let (step, mut allowed) =
            (self.step.unwrap_or(f64::INFINITY), (f64::MIN, self.stops_from(end)));
        for kw in best.iter_mut().rev() {
            *kw = kw.clamp(allowed.0, allowed.1);
            allowed = (*kw - step, *kw + step);
        }
        (best.len() == end - start).then_some(best)
    }

    /// `idle` has its set-point and its profit in each interval, if it does not run then.
    fn commit(&self, limits: &Switching, before: f64, idle: &[(f64, f64)]) -> Option<Vec<f64>> {
        let (intervals, start_cost) = (idle.len(), float(limits.start_cost.value()));
        let mut idle_until = vec![0.0];
        idle.iter().for_each(|it| idle_until.push(idle_until[idle_until.len() - 1] + it.1));
        let mut rested = vec![Rested { earned: f64::NEG_INFINITY, run: None }; intervals + 1];
        let rest = |rested: &mut [Rested], from: usize, length: usize, way: Rested| {
            let until = (from + length).min(intervals);
            let earned = way.earned + idle_until[until] - idle_until[from];
            let runs_until = |way: &Rested| way.run.map(|run| run.end);
            let best = &rested[until];
            // Among equals, it stops sooner.
            if earned > best.earned
                || (earned == best.earned && runs_until(&way) < runs_until(best))
            {
                rested[until] = Rested { earned, ..way };
            }
        };
        let try_runs = |rested: &mut [Rested], first: Run, longest: Option<usize>, earned: f64| {
            let last = longest.map_or(intervals, |it| intervals.min(first.start + it));
            let before = if first.is_inherited { before } else { 0.0 };
            self.run(first.start, last, before, |end, so_far| {
                if end >= first.end.min(intervals) && so_far.start <= self.stops_from(end) {
                    let earned = earned + so_far.peak(self.stops_from(end)).1;
                    let way = Rested { earned, run: Some(Run { end, ..first }) };
                    rest(rested, end, limits.min_rest, way);
                }
            });
        };
        let off = Rested { earned: 0.0, run: None };
        match limits.initial {
            InitialState::Resting { must_rest } => {
                let ramping = self.step.map_or(0.0, |step| (-before / step).ceil().max(0.0));
                rest(&mut rested, 0, must_rest.max(ramping as usize), off);
            }
            InitialState::Running { must_run, may_run } => {
                if must_run == 0 && before <= self.stops_from(0) {
                    rest(&mut rested, 0, limits.min_rest, off);
                }
                let shortest = Run { start: 0, end: must_run, is_inherited: true };
                try_runs(&mut rested, shortest, may_run, 0.0);
            }
        }
        for start in 0..intervals {
            let way = rested[start];
            if way.earned.is_finite() {
                let shortest = Run { start, end: start + limits.min_run, is_inherited: false };
                try_runs(&mut rested, shortest, limits.max_call, way.earned - start_cost);
                rest(&mut rested, start, 1, way);
            }
        }

        let mut setpoints = Vec::from_iter(idle.iter().map(|it| it.0));
        let mut run = Some(rested[intervals]).filter(|way| way.earned.is_finite())?.run;
        while let Some(Run { start, end, is_inherited }) = run {
            let before = if is_inherited { before } else { 0.0 };
            setpoints[start..end].copy_from_slice(&self.setpoints(start, end, before)?);
            run = rested[start].run.filter(|_| !is_inherited);
        }
        Some(setpoints)
    }
}
