//! Limits, checked on an exported table of quarter-hours. It uses nothing of vppflow.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

const HOURS: f64 = 0.25;
/// For floats' own rounding.
const HAIR: f64 = 1e-9;
/// Set-points are whole kW, so a level may be off by this many MWh.
const LEVEL_TOLERANCE: f64 = 0.001;

pub struct Exported {
    starts: Vec<String>,
    mw: BTreeMap<String, Vec<f64>>,
}

impl Exported {
    /// The columns of one kind: `set-point` or `delivered`.
    pub fn read(table: &str, kind: &str) -> Self {
        let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
        let column = |(at, heading): (usize, &&str)| {
            let id = heading.strip_suffix(&format!(" {kind} (MW)"))?;
            Some((id.to_owned(), rows[1..].iter().map(|row| row[at].parse().unwrap()).collect()))
        };
        let starts = rows[1..].iter().map(|row| row[0].to_owned()).collect();
        Self { starts, mw: rows[0].iter().enumerate().filter_map(column).collect() }
    }

    pub fn intervals(&self) -> usize {
        self.starts.len()
    }

    fn each(&self, id: &str) -> impl Iterator<Item = (&str, f64)> {
        self.starts.iter().map(String::as_str).zip(self.mw[id].iter().copied())
    }

    pub fn delivered_mwh(&self, id: &str) -> f64 {
        self.mw[id].iter().map(|mw| mw.max(0.0) * HOURS).sum()
    }

    pub fn sum_is_within(&self, ids: &[&str], least: f64, most: f64) {
        for (at, start) in self.starts.iter().enumerate() {
            let sum: f64 = ids.iter().map(|&id| self.mw[id][at]).sum();
            assert!((least - HAIR..=most + HAIR).contains(&sum), "{ids:?} at {start}: {sum} MW");
        }
    }

    /// `when` is given the wall clock.
    pub fn is_idle(&self, id: &str, when: impl Fn(&str) -> bool) {
        for (start, mw) in self.each(id).filter(|(start, _)| when(&start[11..16])) {
            assert_eq!(mw, 0.0, "{id} at {start}");
        }
    }

    pub fn delivers_daily_at_most(&self, id: &str, most: f64) {
        let mut days = BTreeMap::<_, f64>::new();
        self.each(id)
            .for_each(|(start, mw)| *days.entry(&start[..10]).or_default() += mw.max(0.0) * HOURS);
        days.iter()
            .for_each(|(date, mwh)| assert!(*mwh <= most + HAIR, "{id} on {date}: {mwh} MWh"));
    }

    pub fn ramps_within(&self, id: &str, step: f64) {
        let before = [0.0].into_iter().chain(self.mw[id].iter().copied());
        for ((start, mw), before) in self.each(id).zip(before) {
            assert!((mw - before).abs() <= step + HAIR, "{id} at {start}: {before} to {mw} MW");
        }
    }

    pub fn runs(&self, id: &str) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for at in (0..self.intervals()).filter(|&at| self.mw[id][at] > 0.0) {
            match runs.last_mut().filter(|run| run.end == at) {
                Some(run) => run.end += 1,
                None => runs.push(at..at + 1),
            }
        }
        runs
    }

    /// Lengths are in intervals. The table's end may cut the last run short.
    pub fn runs_and_rests(
        &self,
        id: &str,
        least_mw: f64,
        lengths: RangeInclusive<usize>,
        rest: usize,
    ) {
        let runs = self.runs(id);
        for run in &runs {
            let is_cut_short = run.end == self.intervals() && run.len() < *lengths.start();
            let is_strong = self.mw[id][run.clone()].iter().all(|&mw| mw >= least_mw);
            assert!(
                is_strong && (is_cut_short || lengths.contains(&run.len())),
                "{id} from {}",
                self.starts[run.start]
            );
        }
        for pair in runs.windows(2) {
            assert!(
                pair[1].start - pair[0].end >= rest,
                "{id} rests until {}",
                self.starts[pair[1].start]
            );
        }
    }

    /// A store has its first level, its capacity and its efficiency each way. A trip has the time
    /// when it leaves, the level that it needs, and what it uses.
    pub fn holds(
        &self,
        id: &str,
        (mut level, capacity, efficiency): (f64, f64, f64),
        trip: Option<(&str, f64, f64)>,
    ) {
        for (start, mw) in self.each(id) {
            if let Some((_, ready, uses)) = trip.filter(|(clock, ..)| *clock == &start[11..16]) {
                assert!(
                    level >= ready - LEVEL_TOLERANCE,
                    "{id} leaves at {start} with {level} MWh"
                );
                level -= uses;
            }
            level -= HOURS * if mw > 0.0 { mw / efficiency } else { mw * efficiency };
            let possible = -LEVEL_TOLERANCE..=capacity + LEVEL_TOLERANCE;
            assert!(possible.contains(&level), "{id} after {start}: {level} MWh");
        }
    }
}
