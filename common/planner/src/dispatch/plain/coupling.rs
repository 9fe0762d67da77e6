//! The dense system that couples the resources: how each interval's total answers to each price.
//!
//! A store adds −v[s]·l[s]⋯l[t−1]·k[t]·v[t] to the entry for intervals s ≤ t. Cut at the borders
//! of 8 × 8 tiles, that is a factor of s, a factor of t and a factor of the tiles between them, so
//! eight stores add to a tile by one small matrix product.

use std::array;

use crate::lanes::{LANES, Lanes};

/// Running products stop here: what is smaller does not count, and subnormal numbers are slow.
const SMALLEST_PRODUCT: Lanes = Lanes::all(1e-60);
/// A pivot below this share of its diagonal is rounding error.
const SMALLEST_PIVOT: f64 = 1e-14;

type Tile = [Lanes; LANES];

/// What eight stores add, for one interval.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    /// v
    pub response: Lanes,
    /// l
    pub carry: Lanes,
    /// k·v
    pub echo: Lanes,
}

/// A sum over some of the fleet.
#[derive(Debug)]
pub struct Coupling {
    /// What would be on the diagonal if no resource had a store, lane by lane.
    pub direct: Vec<Lanes>,
    /// The stores' part in the tiles on the diagonal: their lower triangles, lane by lane.
    near: Vec<[Lanes; LANES * (LANES + 1) / 2]>,
    /// Their part in the tiles above the diagonal, column by column. A `Lanes` is a tile's row.
    far: Vec<Tile>,
    /// What [`Self::add_links`] adds next, padded with zeros to whole tiles.
    pub links: Vec<Link>,
    /// For each s, v[s]·l[s]⋯ up to the column of tiles at hand.
    reach: Vec<Tile>,
}

impl Coupling {
    pub fn new(intervals: usize) -> Self {
        let tiles = intervals.div_ceil(LANES);
        Self {
            direct: vec![Lanes::ZERO; intervals],
            near: vec![[Lanes::ZERO; _]; tiles],
            far: vec![Tile::default(); tiles * (tiles - 1) / 2],
            links: vec![Link::default(); tiles * LANES],
            reach: vec![Tile::default(); tiles],
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.direct.fill(Lanes::ZERO);
        self.near.as_flattened_mut().fill(Lanes::ZERO);
        self.far.as_flattened_mut().fill(Lanes::ZERO);
    }

    #[inline(always)]
    pub fn add_links(&mut self) {
        let mut far = self.far.iter_mut();
        for (column, links) in self.links.as_chunks::<LANES>().0.iter().enumerate() {
            let (earlier, own) = self.reach.split_at_mut(column);
            let (own, near) = (&mut own[0], &mut self.near[column]);
            let mut across = Lanes::ONE;
            let mut arrival = Tile::default();
            for (t, link) in links.iter().enumerate() {
                arrival[t] = across * link.echo;
                across = (across * link.carry).max(SMALLEST_PRODUCT);
                own[t] = link.response;
                for s in 0..=t {
                    near[triangle(s, t)] += own[s] * link.echo;
                    own[s] = (own[s] * link.carry).max(SMALLEST_PRODUCT);
                }
            }
            let by_store: Tile =
                array::from_fn(|store| Lanes(array::from_fn(|t| arrival[t].0[store])));
            for (reach, tile) in earlier.iter_mut().zip(&mut far) {
                for (reach, row) in reach.iter_mut().zip(tile) {
                    let mut sum = *row;
                    for (arrival, reach) in by_store.iter().zip(&reach.0) {
                        sum += *arrival * *reach;
                    }
                    *row = sum;
                    *reach = (*reach * across).max(SMALLEST_PRODUCT);
                }
            }
        }
    }
}

#[inline(always)]
const fn triangle(s: usize, t: usize) -> usize {
    t * (t + 1) / 2 + s
}

/// The whole fleet's system S. Only its upper triangle is read.
#[derive(Debug)]
pub struct System {
    /// One column of tiles after another, each row by row.
    entries: Vec<Lanes>,
    tiles: usize,
    /// The diagonal before the stores took from it, which sets the size of its rounding error.
    direct: Vec<f64>,
}

impl System {
    pub fn new(intervals: usize) -> Self {
        let tiles = intervals.div_ceil(LANES);
        Self {
            entries: vec![Lanes::ZERO; tiles * tiles * LANES],
            tiles,
            direct: vec![0.0; intervals],
        }
    }

    /// Solves S·x = `right` in place, for the S that is the sum of `parts`.
    #[inline(always)]
    pub fn solve<'a>(&mut self, parts: impl Iterator<Item = &'a Coupling>, right: &mut [f64]) {
        self.entries.fill(Lanes::ZERO);
        self.direct.fill(0.0);
        for part in parts {
            self.add(part);
        }
        self.eliminate(right);
    }

    #[inline(always)]
    fn add(&mut self, part: &Coupling) {
        for (total, direct) in self.direct.iter_mut().zip(&part.direct) {
            *total += direct.sum();
        }
        let mut far = part.far.iter();
        let columns = self.entries.chunks_exact_mut(self.tiles * LANES);
        for (index, (column, near)) in columns.zip(&part.near).enumerate() {
            let (above, diagonal) = column.as_chunks_mut::<LANES>().0.split_at_mut(index);
            for (total, tile) in above.iter_mut().zip(&mut far) {
                total.iter_mut().zip(tile).for_each(|(total, row)| *total -= *row);
            }
            for t in 0..LANES {
                for s in 0..=t {
                    diagonal[0][s].0[t] -= near[triangle(s, t)].sum();
                }
            }
        }
    }

    /// Cholesky's method without roots: S = Uᵀ·diag(pivots)⁻¹·U, with U written over S.
    #[inline(always)]
    fn eliminate(&mut self, right: &mut [f64]) {
        let rows = self.tiles * LANES;
        let mut inverse_pivots = vec![0.0; right.len()];
        let mut factors = vec![0.0; right.len()];
        let mut eliminated = vec![Lanes::ZERO; self.tiles];
        for (t, right) in right.iter_mut().enumerate() {
            let (tile, lane) = (t / LANES, t % LANES);
            let above = &self.entries[tile * rows..][..t];
            for ((factor, upper), inverse) in factors.iter_mut().zip(above).zip(&inverse_pivots) {
                *factor = upper.0[lane] * inverse;
            }
            for column in self.entries.chunks_exact_mut(rows).skip(tile) {
                let taken = weighted_sum(&factors[..t], &column[..t]);
                column[t] -= taken;
            }
            let pivot = self.direct[t] + self.entries[tile * rows + t].0[lane];
            inverse_pivots[t] = 1.0 / pivot.max(SMALLEST_PIVOT * self.direct[t]);
            *right -= eliminated[tile].0[lane];
            for (column, eliminated) in eliminated.iter_mut().enumerate().skip(tile) {
                *eliminated += self.entries[column * rows + t] * (*right * inverse_pivots[t]);
            }
        }
        let mut known = vec![Lanes::ZERO; self.tiles];
        for (t, right) in right.iter_mut().enumerate().rev() {
            let mut taken = Lanes::ZERO;
            for (column, known) in known.iter().enumerate().skip(t / LANES).rev() {
                taken += self.entries[column * rows + t] * *known;
            }
            *right = (*right - taken.sum()) * inverse_pivots[t];
            known[t / LANES].0[t % LANES] = *right;
        }
    }
}

/// Σ weight·vector, in four chains so that the additions overlap.
#[inline(always)]
fn weighted_sum(weights: &[f64], vectors: &[Lanes]) -> Lanes {
    let mut sums = [Lanes::ZERO; 4];
    let (weights, last_weights) = weights.as_chunks::<4>();
    let (vectors, last_vectors) = vectors.as_chunks::<4>();
    for (weights, vectors) in weights.iter().zip(vectors) {
        for chain in 0..4 {
            sums[chain] += vectors[chain] * weights[chain];
        }
    }
    for (weight, vector) in last_weights.iter().zip(last_vectors) {
        sums[0] += *vector * *weight;
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
