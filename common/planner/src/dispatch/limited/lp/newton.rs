//! One block's part of a Newton step: A·D·Aᵀ·Δy = b − A·(value at unchanged prices).
//!
//! On the way up it eliminates its own rows, and tells its parent how its flow answers the parent's
//! prices. On the way down it learns those prices, and works out its own step.

use std::iter::repeat_n;

use multiversion::multiversion;

use super::cholesky::Skyline;
use super::links::{Links, Wide};
use super::programme::{Column, Entry};
use super::variable::{Aim, Standing, Variable};
use crate::lanes::{LANES, Lanes, lane_by_lane_only};

/// What blocks add to their parent's row.
#[derive(Debug)]
pub struct Response {
    pub standing: Standing,
    /// Their flow now.
    flow: Vec<Lanes>,
    /// Their flow after the step, if the parent's prices stay.
    stepped: Vec<Lanes>,
    /// How it would answer each interval's price if they had no rows,
    direct: Vec<Lanes>,
    /// and what their rows take from that: the lower triangle, row by row.
    withheld: Vec<Lanes>,
}

impl Response {
    pub fn new(intervals: usize) -> Self {
        let series = vec![Lanes::ZERO; intervals.div_ceil(LANES)];
        Self {
            standing: Standing::default(),
            withheld: vec![Lanes::ZERO; intervals * series.len()],
            flow: series.clone(),
            stepped: series.clone(),
            direct: series,
        }
    }

    pub fn clear(&mut self) {
        self.standing = Standing::default();
        for sums in [&mut self.flow, &mut self.stepped, &mut self.direct, &mut self.withheld] {
            sums.fill(Lanes::ZERO);
        }
    }
}

/// A column's variables, for the stretch of the day in which it has any range.
#[derive(Debug)]
struct Series {
    /// So many [`Lanes`] come before that stretch. The entries' profiles begin with it too.
    skipped: usize,
    variables: Vec<Variable>,
    entries: Vec<Entry>,
    upward: f64,
}

#[derive(Debug)]
pub struct System {
    intervals: usize,
    rows: usize,
    columns: Vec<Series>,
    /// b. Like all that is laid out by row, each has `stride` places, so that a lag needs no test.
    sums: Vec<f64>,
    stride: usize,
    /// Ordered by interval and then by row, which keeps it narrow.
    matrix: Skyline,
    /// The right side, in the matrix's order.
    right: Vec<f64>,
    links: Links,
}

/// Working space, which blocks use in turn.
#[derive(Debug, Default)]
pub struct Scratch {
    by_row: [Vec<f64>; 2],
    /// For the column at hand.
    series: [Vec<Lanes>; 5],
    solution: Vec<f64>,
    solutions: Vec<Wide>,
}

impl Series {
    fn new<L>(column: &Column<L>, widening: f64, barrier: f64) -> Self {
        let (Column { least, most, cost, .. }, mut entries) = (column, column.entries.clone());
        let is_free = |t: &usize| most[*t] > least[*t];
        let skipped = (0..most.len()).find(is_free).unwrap_or(0) / LANES;
        let end = (0..most.len()).rfind(is_free).map_or(0, |last| last / LANES + 1);
        let variable = |chunk: usize| {
            let lanes = |values: &[f64]| Lanes::of(&values[chunk * LANES..], |&value| value);
            Variable::centred((lanes(most) - lanes(least)) * widening, lanes(cost), barrier)
        };
        entries.retain(|entry| entry.lag < most.len());
        entries.sort_by_key(|entry| (entry.lag, entry.row));
        for profile in entries.iter_mut().flat_map(|entry| &mut entry.profile) {
            profile.resize(end * LANES, 0.0);
            profile.drain(..skipped * LANES);
        }
        Self {
            skipped,
            variables: (skipped..end).map(variable).collect(),
            entries,
            upward: column.upward,
        }
    }
}

impl System {
    /// Variables are counted from their least values, which `rows` must allow for already. Their
    /// ranges are `widening` times as wide as stated.
    pub fn new<L>(
        rows: &[Vec<f64>],
        columns: &[Column<L>],
        is_dense: bool,
        widening: f64,
        barrier: f64,
    ) -> Self {
        let (intervals, count) = (rows[0].len(), rows.len());
        let columns =
            Vec::from_iter(columns.iter().map(|column| Series::new(column, widening, barrier)));
        let (mut widths, mut longest_lag) = (vec![if is_dense { intervals } else { 0 }; count], 0);
        for Series { entries, .. } in &columns {
            for entry in entries {
                widths[entry.row] =
                    widths[entry.row].max(place(entry, count) - place(&entries[0], count));
                longest_lag = longest_lag.max(entry.lag);
            }
        }
        let stride = intervals.next_multiple_of(LANES) + longest_lag;
        let mut sums = vec![0.0; count * stride];
        for (sums, row) in sums.chunks_mut(stride).zip(rows) {
            sums[..intervals].copy_from_slice(row);
        }
        Self {
            rows: count,
            matrix: Skyline::new(&widths, intervals),
            right: vec![0.0; count * intervals],
            links: Links::new(intervals, count),
            intervals,
            columns,
            sums,
            stride,
        }
    }

    /// A measure of the time that an iteration takes.
    pub fn work(&self) -> usize {
        self.matrix.size() + self.columns.len() * self.intervals
    }

    /// Each column's values, above its least ones. Zeros at the end are left out.
    pub fn values(&self) -> impl Iterator<Item = impl Iterator<Item = f64>> {
        self.columns.iter().map(|column| {
            repeat_n(0.0, column.skipped * LANES)
                .chain(column.variables.iter().flat_map(|it| it.value().0))
        })
    }

    /// After [`advance`]: the change in the prices of its row, if it has one only.
    pub fn change_in_prices(&self) -> Vec<Lanes> {
        self.right.chunks(LANES).map(|chunk| Lanes::of(chunk, |&change| change)).collect()
    }

    #[inline(always)]
    fn eliminate(
        &mut self,
        barrier: f64,
        children: &[&Response],
        up: &mut Response,
        scratch: &mut Scratch,
    ) {
        scratch.series.iter_mut().for_each(|it| it.resize(up.flow.len(), Lanes::ZERO));
        scratch.by_row[0].clone_from(&self.sums);
        for child in children {
            subtract(&mut scratch.by_row[0], 1.0, &child.stepped);
        }
        self.linearise(barrier, children, up, scratch);
        self.factor(children, &mut scratch.solution);
        for (row, right) in scratch.by_row[0].chunks(self.stride).enumerate() {
            self.right[row..]
                .iter_mut()
                .step_by(self.rows)
                .zip(right)
                .for_each(|(to, &from)| *to = from);
        }
        if self.links.is_empty() {
            return;
        }
        self.links.add_complement(&self.matrix, &mut up.withheld, &mut scratch.solutions);
        scratch.solution.clone_from(&self.right);
        self.matrix.solve(&mut scratch.solution);
        self.links.pass_up(&scratch.solution, &mut up.stepped);
    }

    /// Sets up the matrix and the right side.
    #[inline(always)]
    fn linearise(
        &mut self,
        barrier: f64,
        children: &[&Response],
        up: &mut Response,
        scratch: &mut Scratch,
    ) {
        let Scratch {
            by_row: [right, residual],
            series: [values, stepped, slopes, once, twice],
            ..
        } = scratch;
        residual.clone_from(&self.sums);
        let mut standing = up.standing;
        for child in children {
            subtract(residual, 1.0, &child.flow);
            standing += child.standing;
        }
        self.matrix.clear();
        self.links.clear();
        for &Series { skipped, ref variables, ref entries, upward } in &self.columns {
            let count = variables.len();
            let (values, stepped, slopes) =
                (&mut values[..count], &mut stepped[..count], &mut slopes[..count]);
            for (chunk, variable) in variables.iter().enumerate() {
                lane_by_lane_only();
                values[chunk] = variable.value();
                (stepped[chunk], slopes[chunk]) = variable.tangent(barrier, &mut standing);
            }
            if upward != 0.0 {
                add(&mut up.flow[skipped..], upward, values);
                add(&mut up.stepped[skipped..], upward, stepped);
                add(&mut up.direct[skipped..], upward * upward, slopes);
            }
            for (at, entry) in entries.iter().enumerate() {
                let start = entry.row * self.stride + entry.lag + skipped * LANES;
                subtract(&mut residual[start..], entry.factor, profiled(entry, values, once));
                subtract(&mut right[start..], entry.factor, profiled(entry, stepped, once));
                let slopes = profiled(entry, slopes, once);
                if upward != 0.0 {
                    add(
                        &mut self.links.factors(entry.row, entry.lag)[skipped..],
                        upward * entry.factor,
                        slopes,
                    );
                }
                for earlier in &entries[..=at] {
                    let first = place(entry, self.rows) + skipped * LANES * self.rows;
                    let back = place(entry, self.rows) - place(earlier, self.rows);
                    let products = profiled(earlier, slopes, twice);
                    self.matrix.add(
                        first,
                        self.rows,
                        back,
                        entry.factor * earlier.factor,
                        products,
                    );
                }
            }
        }
        for row in residual.chunks(self.stride) {
            let (whole, rest) = row[..self.intervals].as_chunks::<LANES>();
            for &chunk in whole {
                lane_by_lane_only();
                standing.residual += Lanes(chunk).abs();
            }
            standing.residual += Lanes::of(rest, |off| off.abs());
        }
        up.standing = standing;
    }

    #[inline(always)]
    fn factor(&mut self, children: &[&Response], cancelled: &mut Vec<f64>) {
        cancelled.clear();
        for child in children {
            cancelled.resize(self.intervals, 0.0);
            for (t, withheld) in child.withheld.chunks(child.direct.len()).enumerate() {
                let row = self.matrix.row(t);
                subtract(row, 1.0, withheld);
                for s in row.len() / LANES * LANES..=t {
                    row[s] -= withheld[s / LANES].0[s % LANES];
                }
                row[t] += child.direct[t / LANES].0[t % LANES];
                cancelled[t] += withheld[t / LANES].0[t % LANES];
            }
        }
        self.matrix.factor(cancelled);
    }

    #[inline(always)]
    fn advance(&mut self, above: &[Lanes], aim: Aim, scratch: &mut Scratch) {
        let Scratch { by_row: [changes, _], series: [rises, ..], .. } = scratch;
        self.links.pass_down(above, &mut self.right);
        self.matrix.solve(&mut self.right);
        changes.clear();
        changes.resize(self.sums.len(), 0.0);
        for (row, changes) in changes.chunks_mut(self.stride).enumerate() {
            changes
                .iter_mut()
                .zip(self.right[row..].iter().step_by(self.rows))
                .for_each(|(to, &from)| *to = from);
        }
        rises.resize(above.len(), Lanes::ZERO);
        for &mut Series { skipped, ref mut variables, ref entries, upward } in &mut self.columns {
            let rises = &mut rises[..variables.len()];
            rises.fill(Lanes::ZERO);
            add(rises, -upward, &above[skipped..]);
            for entry in entries {
                let changes = changes[entry.row * self.stride + entry.lag + skipped * LANES..]
                    .as_chunks::<LANES>()
                    .0;
                for (chunk, (rise, &change)) in rises.iter_mut().zip(changes).enumerate() {
                    lane_by_lane_only();
                    let profile = entry
                        .profile
                        .as_ref()
                        .map_or(Lanes::ONE, |it| Lanes(it.as_chunks().0[chunk]));
                    *rise -= Lanes(change) * profile * entry.factor;
                }
            }
            for (variable, &rise) in variables.iter_mut().zip(rises.iter()) {
                lane_by_lane_only();
                variable.advance(rise, aim);
            }
        }
    }
}

/// The row of the matrix that a column's first member enters.
#[inline(always)]
fn place(entry: &Entry, rows: usize) -> usize {
    entry.lag * rows + entry.row
}

/// `series` times the entry's profile, for which `space` is used.
#[inline(always)]
fn profiled<'a>(entry: &Entry, series: &'a [Lanes], space: &'a mut [Lanes]) -> &'a [Lanes] {
    let Some(profile) = &entry.profile else { return series };
    for ((product, &value), &factor) in space.iter_mut().zip(series).zip(profile.as_chunks().0) {
        lane_by_lane_only();
        *product = value * Lanes(factor);
    }
    &space[..series.len()]
}

#[inline(always)]
fn add(sums: &mut [Lanes], factor: f64, series: &[Lanes]) {
    for (sum, &value) in sums.iter_mut().zip(series) {
        lane_by_lane_only();
        *sum += value * factor;
    }
}

/// From as many whole [`Lanes`] as `sums` has.
#[inline(always)]
fn subtract(sums: &mut [f64], factor: f64, series: &[Lanes]) {
    for (sum, &value) in sums.as_chunks_mut().0.iter_mut().zip(series) {
        lane_by_lane_only();
        *sum = (Lanes(*sum) - value * factor).0;
    }
}

// These two are compiled once for each instruction set, with all that is inlined into them.

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn eliminate(
    system: &mut System,
    barrier: f64,
    children: &[&Response],
    up: &mut Response,
    scratch: &mut Scratch,
) {
    system.eliminate(barrier, children, up, scratch);
}

/// `above` is the change in the parent's prices.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn advance(system: &mut System, above: &[Lanes], aim: Aim, scratch: &mut Scratch) {
    system.advance(above, aim, scratch);
}
