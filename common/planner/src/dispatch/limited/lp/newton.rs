//! One block's part of a Newton step: A·D·Aᵀ·Δy = b − A·(value at unchanged prices).
//!
//! On the way up it eliminates its own rows, and tells its parent how its flow answers the parent's
//! prices. On the way down it learns those prices, and works out its own step.

use std::array;
use std::ops::{Mul, SubAssign};

use multiversion::multiversion;

use super::cholesky::Skyline;
use super::programme::{Column, Entry};
use super::variable::{Lengths, Trial, Variable};
use crate::lanes::{LANES, Lanes};

/// So many [`Lanes`] of right sides are solved for together, so that their additions overlap.
const TOGETHER: usize = 2;
/// Stands for zero in those right sides, since subnormal numbers are slow.
const NEARLY_ZERO: f64 = 1e-100;

#[derive(Clone, Copy, Debug)]
pub enum Pass {
    /// Takes the last step, factors, and aims at the optimum.
    Predict(Lengths),
    /// Aims at this barrier, with the same factors.
    Correct(f64),
}

/// Sums over variables and rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    pub complementarity: Lanes,
    /// The complementarity at a barrier of one.
    pub weight: Lanes,
    pub residual: Lanes,
}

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

    pub fn clear(&mut self, pass: Pass) {
        self.standing = Standing::default();
        self.stepped.fill(Lanes::ZERO);
        if let Pass::Predict(_) = pass {
            for sums in [&mut self.flow, &mut self.direct, &mut self.withheld] {
                sums.fill(Lanes::ZERO);
            }
        }
    }
}

/// A column in the making.
#[derive(Debug)]
struct Series {
    variables: Vec<Variable>,
    entries: Vec<Entry>,
    upward: f64,
}

/// How the parent's price for interval t enters a row's member for t + `lag`.
#[derive(Debug)]
struct Link {
    row: usize,
    lag: usize,
    factors: Vec<Lanes>,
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
    links: Vec<Link>,
}

/// Working space, which blocks use in turn.
#[derive(Debug, Default)]
pub struct Scratch {
    /// By row.
    residual: Vec<f64>,
    stepped: Vec<f64>,
    /// For the column at hand.
    series: [Vec<Lanes>; 4],
    solution: Vec<f64>,
    solutions: Vec<Wide>,
}

#[derive(Clone, Copy, Debug)]
struct Wide([Lanes; TOGETHER]);

impl Mul<f64> for Wide {
    type Output = Self;
    #[inline(always)]
    fn mul(mut self, factor: f64) -> Self {
        for lanes in &mut self.0 {
            *lanes = *lanes * factor;
        }
        self
    }
}

impl SubAssign for Wide {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        for at in 0..TOGETHER {
            self.0[at] -= other.0[at];
        }
    }
}

impl System {
    /// Variables are counted from their least values, which `rows` must allow for already.
    pub fn new<L>(
        rows: &[Vec<f64>],
        columns: &mut [Column<L>],
        is_dense: bool,
        barrier: f64,
    ) -> Self {
        let (intervals, count) = (rows[0].len(), rows.len());
        let chunks = intervals.div_ceil(LANES);
        let series = |column: &mut Column<L>| {
            let variable = |chunk: usize| {
                let lanes = |values: &[f64]| Lanes::of(&values[chunk * LANES..], |&value| value);
                Variable::centred(
                    lanes(&column.most) - lanes(&column.least),
                    lanes(&column.cost),
                    barrier,
                )
            };
            let variables = (0..chunks).map(variable).collect();
            let mut entries = std::mem::take(&mut column.entries);
            entries.retain(|entry| entry.lag < intervals);
            entries.sort_by_key(|entry| (entry.lag, entry.row));
            entries
                .iter_mut()
                .flat_map(|entry| &mut entry.profile)
                .for_each(|it| it.resize(chunks * LANES, 0.0));
            Series { variables, entries, upward: column.upward }
        };
        let columns: Vec<Series> = columns.iter_mut().map(series).collect();

        let mut widths = vec![if is_dense { intervals } else { 0 }; count];
        let (mut links, mut longest_lag) = (Vec::<Link>::new(), 0);
        for column in &columns {
            for entry @ &Entry { row, lag, .. } in &column.entries {
                widths[row] =
                    widths[row].max(place(entry, count) - place(&column.entries[0], count));
                longest_lag = longest_lag.max(lag);
                if column.upward != 0.0 && !links.iter().any(|it| (it.row, it.lag) == (row, lag)) {
                    links.push(Link { row, lag, factors: vec![Lanes::ZERO; chunks] });
                }
            }
        }
        let stride = chunks * LANES + longest_lag;
        let mut sums = vec![0.0; count * stride];
        for (sums, row) in sums.chunks_mut(stride).zip(rows) {
            sums[..intervals].copy_from_slice(row);
        }
        let matrix = Skyline::new((0..intervals).flat_map(|_| widths.iter().copied()));
        Self {
            intervals,
            rows: count,
            columns,
            sums,
            stride,
            matrix,
            right: vec![0.0; count * intervals],
            links,
        }
    }

    /// A measure of the time that an iteration takes.
    pub fn work(&self) -> usize {
        self.matrix.size() + self.columns.len() * self.intervals
    }

    /// Each column's values, above its least ones.
    pub fn values(&self) -> impl Iterator<Item = impl Iterator<Item = f64>> {
        self.columns.iter().map(|column| column.variables.iter().flat_map(|it| it.value().0))
    }

    #[inline(always)]
    fn eliminate(
        &mut self,
        pass: Pass,
        children: &[&Response],
        up: &mut Response,
        scratch: &mut Scratch,
    ) {
        scratch.series.iter_mut().for_each(|it| it.resize(up.flow.len(), Lanes::ZERO));
        scratch.stepped.clone_from(&self.sums);
        for child in children {
            subtract(&mut scratch.stepped, 1.0, &child.stepped);
        }
        match pass {
            Pass::Predict(lengths) => {
                self.linearise(lengths, children, up, scratch);
                self.factor(children, scratch);
                self.add_withheld(up, scratch);
            }
            Pass::Correct(barrier) => self.correct(barrier, up, scratch),
        }
        for (row, stepped) in scratch.stepped.chunks(self.stride).enumerate() {
            for t in 0..self.intervals {
                self.right[t * self.rows + row] = stepped[t];
            }
        }
        if self.links.is_empty() {
            return;
        }
        scratch.solution.clone_from(&self.right);
        self.matrix.solve(&mut scratch.solution);
        for Link { row, lag, factors } in &self.links {
            for t in 0..self.intervals - lag {
                let (chunk, lane) = (t / LANES, t % LANES);
                up.stepped[chunk].0[lane] +=
                    factors[chunk].0[lane] * scratch.solution[(t + lag) * self.rows + row];
            }
        }
    }

    /// Takes the last step, and sets up the matrix and the right side at the new point.
    #[inline(always)]
    fn linearise(
        &mut self,
        lengths: Lengths,
        children: &[&Response],
        up: &mut Response,
        scratch: &mut Scratch,
    ) {
        let Scratch { residual, stepped: right, series: [values, stepped, slopes, scaled], .. } =
            scratch;
        residual.clone_from(&self.sums);
        let mut standing = up.standing;
        for child in children {
            subtract(residual, 1.0, &child.flow);
            standing.complementarity += child.standing.complementarity;
            standing.weight += child.standing.weight;
            standing.residual += child.standing.residual;
        }
        self.matrix.clear();
        self.links.iter_mut().for_each(|link| link.factors.fill(Lanes::ZERO));
        for Series { variables, entries, upward } in &mut self.columns {
            for (chunk, variable) in variables.iter_mut().enumerate() {
                variable.advance(lengths);
                values[chunk] = variable.value();
                (stepped[chunk], slopes[chunk]) = variable.tangent();
                standing.complementarity += variable.complementarity();
                standing.weight += variable.range() * 2.0;
            }
            if *upward != 0.0 {
                add(&mut up.flow, *upward, values);
                add(&mut up.stepped, *upward, stepped);
                add(&mut up.direct, *upward * *upward, slopes);
            }
            for (at, entry) in entries.iter().enumerate() {
                let start = entry.row * self.stride + entry.lag;
                subtract(&mut residual[start..], entry.factor, profiled(entry, values, scaled));
                subtract(&mut right[start..], entry.factor, profiled(entry, stepped, scaled));
                let slopes = profiled(entry, slopes, scaled);
                if *upward != 0.0 {
                    let link =
                        self.links.iter_mut().find(|it| (it.row, it.lag) == (entry.row, entry.lag));
                    add(&mut link.expect("it was listed").factors, *upward * entry.factor, slopes);
                }
                for earlier in &entries[..=at] {
                    let (first, factor) = (place(entry, self.rows), entry.factor * earlier.factor);
                    let back = first - place(earlier, self.rows);
                    let product = |t: usize| factor * slopes[t / LANES].0[t % LANES];
                    match &earlier.profile {
                        None => self.matrix.add(
                            first,
                            self.rows,
                            back,
                            (0..self.intervals).map(product),
                        ),
                        Some(profile) => self.matrix.add(
                            first,
                            self.rows,
                            back,
                            (0..self.intervals).map(|t| product(t) * profile[t]),
                        ),
                    }
                }
            }
        }
        for row in residual.chunks(self.stride) {
            let (whole, rest) = row[..self.intervals].as_chunks::<LANES>();
            whole.iter().for_each(|&chunk| standing.residual += Lanes(chunk).abs());
            standing.residual += Lanes::of(rest, |off| off.abs());
        }
        up.standing = standing;
    }

    #[inline(always)]
    fn correct(&mut self, barrier: f64, up: &mut Response, scratch: &mut Scratch) {
        let Scratch { stepped: right, series: [stepped, scaled, ..], .. } = scratch;
        for Series { variables, entries, upward } in &mut self.columns {
            for (variable, stepped) in variables.iter_mut().zip(stepped.iter_mut()) {
                variable.correct(barrier);
                *stepped = variable.tangent().0;
            }
            if *upward != 0.0 {
                add(&mut up.stepped, *upward, stepped);
            }
            for entry in entries {
                let start = entry.row * self.stride + entry.lag;
                subtract(&mut right[start..], entry.factor, profiled(entry, stepped, scaled));
            }
        }
    }

    #[inline(always)]
    fn factor(&mut self, children: &[&Response], scratch: &mut Scratch) {
        let cancelled = &mut scratch.solution;
        cancelled.clear();
        for child in children {
            cancelled.resize(self.intervals, 0.0);
            for (t, withheld) in child.withheld.chunks(child.direct.len()).enumerate() {
                let row = self.matrix.row(t);
                for (entries, withheld) in row.chunks_mut(LANES).zip(withheld) {
                    entries.iter_mut().zip(withheld.0).for_each(|(entry, less)| *entry -= less);
                }
                row[t] += child.direct[t / LANES].0[t % LANES];
                cancelled[t] += withheld[t / LANES].0[t % LANES];
            }
        }
        self.matrix.factor(cancelled);
    }

    /// Adds Bᵀ·M⁻¹·B to the parent's lower triangle, where B is the links and M the matrix.
    #[inline(always)]
    fn add_withheld(&self, up: &mut Response, scratch: &mut Scratch) {
        if self.links.is_empty() {
            return;
        }
        let (solutions, chunks) = (&mut scratch.solutions, up.direct.len());
        for first in (0..self.intervals).step_by(TOGETHER * LANES) {
            solutions.clear();
            solutions.resize(
                (self.intervals - first) * self.rows,
                Wide([Lanes::all(NEARLY_ZERO); TOGETHER]),
            );
            for Link { row, lag, factors } in &self.links {
                for t in first..(first + TOGETHER * LANES).min(self.intervals - lag) {
                    solutions[(t + lag - first) * self.rows + row].0[(t - first) / LANES].0
                        [t % LANES] = factors[t / LANES].0[t % LANES];
                }
            }
            self.matrix.solve_from(first * self.rows, solutions);
            for Link { row, lag, factors } in &self.links {
                for t in first..self.intervals - lag {
                    let solution = solutions[(t + lag - first) * self.rows + row]
                        * factors[t / LANES].0[t % LANES];
                    let withheld = &mut up.withheld[t * chunks + first / LANES..(t + 1) * chunks];
                    withheld.iter_mut().zip(solution.0).for_each(|(sum, more)| *sum += more);
                }
            }
        }
    }

    #[inline(always)]
    fn substitute(&mut self, above: &[Lanes], trial: &mut Trial, scratch: &mut Scratch) {
        let Scratch { stepped: changes, series: [rises, ..], .. } = scratch;
        for Link { row, lag, factors } in &self.links {
            for t in 0..self.intervals - lag {
                let (chunk, lane) = (t / LANES, t % LANES);
                self.right[(t + lag) * self.rows + row] -=
                    factors[chunk].0[lane] * above[chunk].0[lane];
            }
        }
        self.matrix.solve(&mut self.right);
        changes.clear();
        changes.resize(self.sums.len(), 0.0);
        for (row, changes) in changes.chunks_mut(self.stride).enumerate() {
            for (t, change) in changes[..self.intervals].iter_mut().enumerate() {
                *change = self.right[t * self.rows + row];
            }
        }
        rises.resize(above.len(), Lanes::ZERO);
        let mut sums = *trial;
        for Series { variables, entries, upward } in &mut self.columns {
            rises.iter_mut().zip(above).for_each(|(rise, &above)| *rise = above * -*upward);
            for entry in entries {
                let changes = changes[entry.row * self.stride + entry.lag..].as_chunks::<LANES>().0;
                for (chunk, (rise, &change)) in rises.iter_mut().zip(changes).enumerate() {
                    let profile = entry
                        .profile
                        .as_ref()
                        .map_or(Lanes::ONE, |it| Lanes(it.as_chunks().0[chunk]));
                    *rise -= Lanes(change) * profile * entry.factor;
                }
            }
            for (variable, &rise) in variables.iter_mut().zip(rises.iter()) {
                variable.direct(rise, &mut sums);
            }
        }
        *trial = sums;
    }

    /// After [`substitute`]: the change in the prices of its row, if it has one only.
    pub fn change_in_prices(&self) -> Vec<Lanes> {
        let lanes =
            |chunk: &[f64]| Lanes(array::from_fn(|lane| chunk.get(lane).copied().unwrap_or(0.0)));
        self.right.chunks(LANES).map(lanes).collect()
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
        *product = value * Lanes(factor);
    }
    space
}

#[inline(always)]
fn add(sums: &mut [Lanes], factor: f64, series: &[Lanes]) {
    sums.iter_mut().zip(series).for_each(|(sum, &value)| *sum += value * factor);
}

#[inline(always)]
fn subtract(sums: &mut [f64], factor: f64, series: &[Lanes]) {
    for (sum, &value) in sums.as_chunks_mut().0.iter_mut().zip(series) {
        *sum = (Lanes(*sum) - value * factor).0;
    }
}

// These two are compiled once for each instruction set, with all that is inlined into them.

#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn eliminate(
    system: &mut System,
    pass: Pass,
    children: &[&Response],
    up: &mut Response,
    scratch: &mut Scratch,
) {
    system.eliminate(pass, children, up, scratch);
}

/// `above` is the change in the parent's prices.
#[multiversion(targets("x86_64+avx512f", "x86_64+avx2"))]
pub fn substitute(system: &mut System, above: &[Lanes], trial: &mut Trial, scratch: &mut Scratch) {
    system.substitute(above, trial, scratch);
}
