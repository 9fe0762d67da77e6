//! Quantities as a page shows them.

use rust_decimal::{Decimal, RoundingStrategy};
use vppflow_domain::figure::grouped;
use vppflow_domain::units::{CapacityPrice, Money, Mw, Mwh, Percent, Price, Ratio};

const UNKNOWN: &str = "–";

/// A quantity of any unit, which may be unknown.
pub trait Figure {
    fn decimal(&self) -> Option<Decimal>;

    /// Every digit that matters, and no trailing zero.
    fn tidy(&self) -> String {
        self.decimal().map_or(UNKNOWN.into(), |value| grouped(value.normalize()))
    }

    /// With that many places, so that a column lines up.
    fn places(&self, places: u32) -> String {
        self.decimal().map_or(UNKNOWN.into(), |value| {
            let strategy = RoundingStrategy::MidpointAwayFromZero;
            let mut value = value.round_dp_with_strategy(places, strategy).normalize();
            value.rescale(places);
            grouped(value)
        })
    }
}

macro_rules! figures {
    ($($unit:ty),+) => {$(
        impl Figure for $unit {
            fn decimal(&self) -> Option<Decimal> {
                Some(self.value())
            }
        }
    )+};
}

figures!(Money, Mw, Mwh, Percent, CapacityPrice, Price, Ratio);

macro_rules! numbers {
    ($($number:ty),+) => {$(
        impl Figure for $number {
            fn decimal(&self) -> Option<Decimal> {
                Some((*self).into())
            }
        }
    )+};
}

numbers!(Decimal, u64, usize);

impl<T: Figure> Figure for Option<T> {
    fn decimal(&self) -> Option<Decimal> {
        self.as_ref()?.decimal()
    }
}

/// How much of a bar `part` fills, in whole percent.
pub fn filled(part: impl Figure, whole: impl Figure) -> u32 {
    let share =
        part.decimal().zip(whole.decimal()).and_then(|(part, whole)| part.checked_div(whole));
    let share = share.unwrap_or_default().clamp(Decimal::ZERO, Decimal::ONE);
    (share * Decimal::ONE_HUNDRED).try_into().unwrap_or_default()
}
