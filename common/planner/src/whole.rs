//! Decimals as whole numbers, whose sums are exact.

use rust_decimal::Decimal;
use vppflow_domain::units::Mw;

pub type Kw = i64;

/// Cut toward zero, so never past the limit that it was.
pub fn kilowatts(power: Mw) -> Kw {
    fixed(power.value(), 3) as Kw
}

pub fn nearest(power: f64) -> Kw {
    (power + 0.5f64.copysign(power)) as Kw
}

/// `value` × 10^`places`, cut toward zero.
pub fn fixed(value: Decimal, places: u32) -> i128 {
    match places.checked_sub(value.scale()) {
        Some(missing) => value.mantissa() * i128::pow(10, missing),
        None => value.mantissa() / i128::pow(10, value.scale() - places),
    }
}
