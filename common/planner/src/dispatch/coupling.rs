//! The dense system that couples the resources: how each interval's total answers to each price.
//!
//! A store adds −v[s]·l[s]⋯l[t−1]·k[t]·v[t] to the entry for intervals s ≤ t. Cut at the borders
//! of 8 × 8 tiles, that is a factor of s, a factor of t and a factor of the tiles between them, so
//! eight stores add to a tile by one small matrix product.

use std::array;

use super::lanes::{LANES, Lanes};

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
    /// Row after row, each of `tiles` vectors.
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

    #[inline(always)]
    pub fn clear(&mut self) {
        self.entries.fill(Lanes::ZERO);
        self.direct.fill(0.0);
    }

    #[inline(always)]
    pub fn add(&mut self, part: &Coupling) {
        for (total, direct) in self.direct.iter_mut().zip(&part.direct) {
            *total += direct.sum();
        }
        let mut far = part.far.iter();
        for (column, near) in part.near.iter().enumerate() {
            for (s, row) in far.by_ref().take(column).flatten().enumerate() {
                self.entries[s * self.tiles + column] -= *row;
            }
            for t in 0..LANES {
                for s in 0..=t {
                    self.entries[(column * LANES + s) * self.tiles + column].0[t] -=
                        near[triangle(s, t)].sum();
                }
            }
        }
    }

    /// Solves S·x = `right` in place by S = Uᵀ·diag(pivots)⁻¹·U, and leaves U behind.
    #[inline(always)]
    pub fn solve(&mut self, right: &mut [f64]) {
        let (tiles, size) = (self.tiles, right.len());
        let mut inverse_pivots = vec![0.0; size];
        let mut factors = vec![0.0; size];
        for t in 0..size {
            let (tile, lane) = (t / LANES, t % LANES);
            let (above, row) = self.entries.split_at_mut(t * tiles);
            for (s, upper) in above.chunks_exact(tiles).enumerate() {
                factors[s] = upper[tile].0[lane] * inverse_pivots[s];
                right[t] -= factors[s] * right[s];
            }
            for column in tile..tiles {
                row[column] -=
                    weighted_sum(&factors[..t], &above[column.min(above.len())..], tiles);
            }
            let pivot = self.direct[t] + row[tile].0[lane];
            inverse_pivots[t] = 1.0 / pivot.max(SMALLEST_PIVOT * self.direct[t]);
        }
        let mut known = vec![Lanes::ZERO; tiles];
        for t in (0..size).rev() {
            let mut taken = Lanes::ZERO;
            for (upper, known) in self.entries[t * tiles..].iter().zip(&known).skip(t / LANES) {
                taken += *upper * *known;
            }
            right[t] = (right[t] - taken.sum()) * inverse_pivots[t];
            known[t / LANES].0[t % LANES] = right[t];
        }
    }
}

/// Σ weights[s]·vectors[s·stride], in four chains so that the additions overlap.
#[inline(always)]
fn weighted_sum(weights: &[f64], vectors: &[Lanes], stride: usize) -> Lanes {
    let mut sums = [Lanes::ZERO; 4];
    let (fours, rest) = weights.as_chunks::<4>();
    for (index, weights) in fours.iter().enumerate() {
        for chain in 0..4 {
            sums[chain] += vectors[(4 * index + chain) * stride] * weights[chain];
        }
    }
    for (index, weight) in rest.iter().enumerate() {
        sums[0] += vectors[(4 * fours.len() + index) * stride] * *weight;
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}
