//! Eight intervals of one column, between their bounds, and their part of a Newton step.

use std::mem;
use std::ops::AddAssign;

use crate::lanes::{LANES, Lanes};

/// One step goes at most this share of the way to a bound.
const LONGEST_STEP: f64 = 0.98;

/// The value is the share `x` of `range`, so a range of zero only needs to be kept still.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    range: Lanes,
    x: Lanes,
    /// 1 − x, kept apart so that it stays accurate near zero.
    room: Lanes,
    /// The multipliers of the lower and the upper bound.
    z: Lanes,
    w: Lanes,
    reduced_cost: Lanes,
}

/// What a Newton step aims at.
#[derive(Clone, Copy, Debug)]
pub struct Aim {
    /// μ
    pub barrier: f64,
    /// The least share of a multiplier that it leaves.
    pub kept: f64,
}

/// Sums over variables and rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Standing {
    /// What moving each variable to its better bound would save at these prices.
    pub gap: Lanes,
    pub ranges: Lanes,
    pub residual: Lanes,
}

impl Variable {
    /// Its place on the central path while all prices are zero.
    pub fn centred(range: Lanes, cost: Lanes, barrier: f64) -> Self {
        let size = cost.abs();
        let root = Lanes((size * size + 4.0 * barrier * barrier).0.map(f64::sqrt));
        let near = Lanes::all(2.0 * barrier) / (size + root + 2.0 * barrier);
        let (mut x, mut room) = (near, Lanes::ONE - near);
        for lane in (0..LANES).filter(|&lane| cost.0[lane] < 0.0) {
            mem::swap(&mut x.0[lane], &mut room.0[lane]);
        }
        let (z, w) = (Lanes::all(barrier) / x, Lanes::all(barrier) / room);
        Self { range, x, room, z, w, reduced_cost: cost }
    }

    #[inline(always)]
    pub fn value(&self) -> Lanes {
        self.range * self.x
    }

    /// Its value after the step if no price changes, and D: how much less that is for each unit by
    /// which its reduced cost rises.
    #[inline(always)]
    pub fn tangent(&self, barrier: f64, standing: &mut Standing) -> (Lanes, Lanes) {
        let Self { range, x, room, z, w, reduced_cost } = *self;
        standing.gap += range * (x * reduced_cost).max(-room * reduced_cost);
        standing.ranges += range;
        let scale = range / (z * room + w * x);
        let slope = x * room * scale;
        (self.value() + (room - x) * barrier * scale - slope * reduced_cost, slope)
    }

    /// Takes the step for a reduced cost that rises by `rise`, as far as its own bounds allow.
    #[inline(always)]
    pub fn advance(&mut self, rise: Lanes, Aim { barrier, kept }: Aim) {
        let Self { range, x, room, z, w, .. } = *self;
        self.reduced_cost += rise * (range * f64::MAX).min(Lanes::ONE);
        let (product, stiffness) = (x * room, z * room + w * x);
        // One division serves for three, since dividing is what takes the time.
        let inverse = Lanes::ONE / (product * stiffness);
        let (over_x, over_room) = (room * stiffness * inverse, x * stiffness * inverse);
        let step = ((room - x) * barrier - product * self.reduced_cost) * product * inverse;

        self.z = ((Lanes::all(barrier) - z * step) * over_x).max(z * kept);
        self.w = ((Lanes::all(barrier) + w * step) * over_room).max(w * kept);
        let moved = step.max(x * -LONGEST_STEP).min(room * LONGEST_STEP);
        (self.x, self.room) = (x + moved, room - moved);
    }
}

impl AddAssign for Standing {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.gap += other.gap;
        self.ranges += other.ranges;
        self.residual += other.residual;
    }
}
