//! Eight intervals of one column, between their bounds, and their part of a Newton step.

use std::ops::AddAssign;

use crate::lanes::Lanes;

/// A step leaves at least this share of the distance to a bound, and of a multiplier.
const KEPT: f64 = 0.01;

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
    dx: Lanes,
    /// The steps of the multipliers. Until those are known: what x·z and (1 − x)·w should become.
    dz: Lanes,
    dw: Lanes,
}

/// The shares of a Newton step that the variables and the multipliers take.
#[derive(Clone, Copy, Debug, Default)]
pub struct Lengths {
    pub primal: f64,
    pub dual: f64,
}

/// What a Newton step would do to some of the variables.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trial {
    /// The largest share of the way to a bound that it goes, in the variables and the multipliers.
    primal: Lanes,
    dual: Lanes,
    /// The complementarity's terms: without a length, with the primal one, the dual one, and both.
    terms: [Lanes; 4],
}

impl Variable {
    /// Its place on the central path while all prices are zero.
    pub fn centred(range: Lanes, cost: Lanes, barrier: f64) -> Self {
        let size = cost.abs();
        let root = Lanes((size * size + 4.0 * barrier * barrier).0.map(f64::sqrt));
        let near = Lanes::all(2.0 * barrier) / (size + root + 2.0 * barrier);
        let (mut x, mut room) = (near, Lanes::ONE - near);
        for lane in (0..cost.0.len()).filter(|&lane| cost.0[lane] < 0.0) {
            std::mem::swap(&mut x.0[lane], &mut room.0[lane]);
        }
        let (z, w) = (Lanes::all(barrier) / x, Lanes::all(barrier) / room);
        let none = Lanes::ZERO;
        Self { range, x, room, z, w, reduced_cost: cost, dx: none, dz: none, dw: none }
    }

    #[inline(always)]
    pub fn range(&self) -> Lanes {
        self.range
    }

    #[inline(always)]
    pub fn value(&self) -> Lanes {
        self.range * self.x
    }

    #[inline(always)]
    pub fn complementarity(&self) -> Lanes {
        self.range * (self.x * self.z + self.room * self.w)
    }

    /// Takes the step, and aims the next one at the optimum.
    #[inline(always)]
    pub fn advance(&mut self, Lengths { primal, dual }: Lengths) {
        let Self { x, room, z, w, reduced_cost, dx, dz, dw, .. } = *self;
        let moved = (dx * primal).max(x * (KEPT - 1.0)).min(room * (1.0 - KEPT));
        (self.x, self.room) = (x + moved, room - moved);
        (self.z, self.w) = ((z + dz * dual).max(z * KEPT), (w + dw * dual).max(w * KEPT));
        self.reduced_cost += (z + dz - (w + dw) - reduced_cost) * dual;
        (self.dz, self.dw) = (Lanes::ZERO, Lanes::ZERO);
    }

    /// Aims at `barrier` instead, allowing for the curvature that the predicted step has shown.
    #[inline(always)]
    pub fn correct(&mut self, barrier: f64) {
        self.dz = Lanes::all(barrier) - self.dx * self.dz;
        self.dw = Lanes::all(barrier) + self.dx * self.dw;
    }

    /// Its value after the step if no price changes, and D: how much less that is for each unit by
    /// which its reduced cost rises.
    #[inline(always)]
    pub fn tangent(&self) -> (Lanes, Lanes) {
        let Self { range, x, room, z, w, reduced_cost, dz, dw, .. } = *self;
        let scale = range / (z * room + w * x);
        let slope = x * room * scale;
        (self.value() + (dz * room - dw * x) * scale - slope * reduced_cost, slope)
    }

    /// Works out the step for a reduced cost that rises by `rise`.
    #[inline(always)]
    pub fn direct(&mut self, rise: Lanes, trial: &mut Trial) {
        let Self { range, x, room, z, w, reduced_cost, dz: lower, dw: upper, .. } = *self;
        let is_free = (range * f64::MAX).min(Lanes::ONE);
        let (product, stiffness) = (x * room, z * room + w * x);
        // One division serves for three, since dividing is what takes the time.
        let inverse = is_free / (product * stiffness);
        let (over_x, over_room) = (room * stiffness * inverse, x * stiffness * inverse);
        let dx = (lower * room - upper * x - product * (reduced_cost + rise)) * product * inverse;
        let dz = (lower - z * (x + dx)) * over_x;
        let dw = (upper - w * (room - dx)) * over_room;
        (self.dx, self.dz, self.dw) = (dx, dz, dw);

        trial.primal = trial.primal.max((-dx * over_x).max(dx * over_room));
        trial.dual = trial.dual.max((-dz * w).max(-dw * z) / (z * w));
        trial.terms[0] += self.complementarity();
        trial.terms[1] += range * dx * (z - w);
        trial.terms[2] += range * (x * dz + room * dw);
        trial.terms[3] += range * dx * (dz - dw);
    }
}

impl Trial {
    /// The longest steps that go no more than `share` of the way to any bound.
    pub fn lengths(&self, share: f64) -> Lengths {
        let length = |most: Lanes| share / most.0.into_iter().fold(share, f64::max);
        Lengths { primal: length(self.primal), dual: length(self.dual) }
    }

    pub fn complementarity_after(&self, Lengths { primal, dual }: Lengths) -> f64 {
        let [now, by_primal, by_dual, by_both] = self.terms.map(Lanes::sum);
        now + primal * by_primal + dual * by_dual + primal * dual * by_both
    }
}

impl AddAssign for Trial {
    fn add_assign(&mut self, other: Self) {
        (self.primal, self.dual) = (self.primal.max(other.primal), self.dual.max(other.dual));
        self.terms.iter_mut().zip(other.terms).for_each(|(sum, term)| *sum += term);
    }
}
