//! Eight floats that are worked on together: of eight resources, intervals or features.
//!
//! The compiler turns these loops into whatever vector instructions the calling function may use.
//! Each lane sees the same correctly rounded operations in the same order on every processor, and
//! Rust never fuses a product with a sum, so the width of the instructions cannot change a result.

use std::array;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

pub const LANES: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self::all(0.0);
    pub const ONE: Self = Self::all(1.0);

    #[inline(always)]
    pub const fn all(value: f64) -> Self {
        Self([value; LANES])
    }

    /// One lane for each item, and zero in the lanes that are left.
    pub fn of<T>(items: &[T], value: impl Fn(&T) -> f64) -> Self {
        Self(array::from_fn(|lane| items.get(lane).map_or(0.0, &value)))
    }

    #[inline(always)]
    fn zip(mut self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..LANES {
            self.0[lane] = join(self.0[lane], other.0[lane]);
        }
        self
    }

    /// Unlike `f64::max`, this is one instruction and leaves no choice between 0 and −0.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.max(-self)
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// For the body of a loop over [`Lanes`]. Without it the compiler may vectorise across the loop's
/// turns instead, with gathers and scatters that take several times as long.
#[inline(always)]
pub fn lane_by_lane_only() {
    std::hint::black_box(());
}

macro_rules! lane_by_lane {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }

        impl $name<f64> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.zip(Self::all(other), f64::$method)
            }
        }
    )*};
}

lane_by_lane!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Lanes {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        self.zip(self, |value, _| -value)
    }
}

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Lanes {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
