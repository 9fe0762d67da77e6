//! A flow or a level between its two bounds, and its part of a Newton step.

use crate::lanes::Lanes;

/// One step goes at most this share of the way to a bound.
const LONGEST_STEP: f64 = 0.95;
/// Keeps 1 − x above zero in floating point.
const EDGE: f64 = 1e-15;

/// The value is the share `x` of `range`, so a range of zero needs no case of its own.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    /// u
    range: Lanes,
    x: Lanes,
    /// The multiplier of the lower bound.
    z: Lanes,
    /// The multiplier of the upper bound.
    w: Lanes,
}

/// A variable near its present value, in kW or kW-intervals.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tangent {
    pub value: Lanes,
    /// h: its Newton step if no price changes.
    pub drift: Lanes,
    /// D: how much shorter that step is for each unit by which its reduced cost rises.
    pub slope: Lanes,
    /// What moving to its better bound would save at these prices.
    pub gap: Lanes,
}

impl Variable {
    pub fn centred(range: Lanes, barrier: f64) -> Self {
        let multiplier = Lanes::all(2.0 * barrier);
        Self { range, x: Lanes::all(0.5), z: multiplier, w: multiplier }
    }

    #[inline(always)]
    pub fn value(&self) -> Lanes {
        self.range * self.x
    }

    #[inline(always)]
    pub fn tangent(&self, reduced_cost: Lanes, barrier: f64) -> Tangent {
        let Self { range, x, z, w } = *self;
        let room = Lanes::ONE - x;
        let scale = range / (z * room + w * x);
        let slope = x * room * scale;
        Tangent {
            value: self.value(),
            drift: (room - x) * barrier * scale - slope * reduced_cost,
            slope,
            gap: self.value() * reduced_cost - range * reduced_cost.min(Lanes::ZERO),
        }
    }

    /// Takes the Newton step for a reduced cost that rises by `rise`. A multiplier keeps at least
    /// the share `kept` of its value.
    ///
    /// Each variable is stopped by its own bounds alone. That leaves the rows out of balance, which
    /// the next step mends, but no variable among a million holds back the others.
    #[inline(always)]
    pub fn advance(&mut self, reduced_cost: Lanes, rise: Lanes, barrier: f64, kept: f64) {
        let Self { x, z, w, .. } = *self;
        let room = Lanes::ONE - x;
        let (product, stiffness) = (x * room, z * room + w * x);
        // One division serves for three, since dividing is what takes the time.
        let inverse = Lanes::ONE / (product * stiffness);
        let (over_x, over_room) = (room * stiffness * inverse, x * stiffness * inverse);
        let pull = (room - x) * barrier - product * (reduced_cost + rise);
        let step = pull * product * inverse;

        self.z = ((Lanes::all(barrier) - z * step) * over_x).max(z * kept);
        self.w = ((Lanes::all(barrier) + w * step) * over_room).max(w * kept);
        let moved = x + step.max(x * -LONGEST_STEP).min(room * LONGEST_STEP);
        self.x = moved.max(Lanes::all(EDGE)).min(Lanes::all(1.0 - EDGE));
    }
}
