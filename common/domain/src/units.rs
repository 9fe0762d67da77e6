//! Quantities. Each unit is a type, and only the products that mean something compile.
//!
//! A quantity prints with the places that it has: as given when it was read, and with its unit's
//! fixed places once [`rounded`](Mw::rounded).

use std::borrow::Cow;
use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::str::FromStr;

use rust_decimal::{Decimal, RoundingStrategy};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use crate::number::{self, LARGEST, NumberError};

/// Powers that come of a division are carried in whole watts.
pub const WATT_PLACES: u32 = 6;

fn to_places(value: Decimal, places: u32, strategy: RoundingStrategy) -> Decimal {
    if value.scale() == places {
        return unsigned_if_zero(value);
    }
    let mut value = value.round_dp_with_strategy(places, strategy);
    value.rescale(places);
    unsigned_if_zero(value)
}

fn unsigned_if_zero(mut value: Decimal) -> Decimal {
    if value.is_zero() {
        value.set_sign_positive(true);
    }
    value
}

/// A value that an input can give. Sums and products may grow past what an input may say, so
/// the range is checked where an input is read, and not wherever a quantity is.
pub trait Quantity {
    /// Whether it is within ±10⁹.
    fn is_in_range(&self) -> bool;
}

impl<T: Quantity> Quantity for Option<T> {
    fn is_in_range(&self) -> bool {
        self.as_ref().is_none_or(T::is_in_range)
    }
}

macro_rules! quantity {
    ($name:ident, $places:literal, $meaning:literal) => {
        #[doc = $meaning]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
        pub struct $name(#[serde(serialize_with = "number::serialize")] Decimal);

        impl $name {
            pub const ZERO: Self = Self(Decimal::ZERO);
            /// The largest magnitude that an input may give.
            pub const LARGEST: Self = Self(LARGEST);

            pub const fn new(value: Decimal) -> Self {
                Self(value)
            }

            pub fn whole(value: i64) -> Self {
                Self(value.into())
            }

            /// `value` ÷ 1,000, with three places.
            pub fn thousandths(value: i64) -> Self {
                Self(Decimal::new(value, 3))
            }

            pub const fn value(self) -> Decimal {
                self.0
            }

            pub fn abs(self) -> Self {
                Self(self.0.abs())
            }

            pub const fn is_zero(self) -> bool {
                self.0.is_zero()
            }

            /// With this unit's fixed places, half away from zero.
            pub fn rounded(self) -> Self {
                self.rounded_to($places)
            }

            /// With exactly `places` places, half away from zero.
            pub fn rounded_to(self, places: u32) -> Self {
                Self(to_places(self.0, places, RoundingStrategy::MidpointAwayFromZero))
            }

            /// The very same value, with this unit's fixed places or as many more as it needs.
            pub fn unrounded(self) -> Self {
                let exact = Self(self.0.normalize());
                if exact.0.scale() < $places { exact.rounded() } else { exact }
            }

            /// With this unit's fixed places, toward zero: never past the limit that it was.
            pub fn truncated(self) -> Self {
                Self(to_places(self.0, $places, RoundingStrategy::ToZero))
            }

            /// With this unit's fixed places, and never less than it was.
            pub fn rounded_up(self) -> Self {
                Self(to_places(self.0, $places, RoundingStrategy::ToPositiveInfinity))
            }

            /// The nearest multiple of `step` toward zero.
            pub fn in_steps_of(self, step: Self) -> Self {
                Self(unsigned_if_zero(self.0 - self.0.checked_rem(step.0).unwrap_or_default()))
            }

            /// `self` ÷ `whole`, at most [`Ratio::LARGEST`] in size. `None` when `whole` is zero.
            pub fn share_of(self, whole: Self) -> Option<Ratio> {
                let sign = if (self < Self::ZERO) == (whole < Self::ZERO) { 1 } else { -1 };
                let share = self.0.checked_div(whole.0).unwrap_or(LARGEST * Decimal::from(sign));
                (!whole.is_zero()).then(|| Ratio(share.clamp(-LARGEST, LARGEST)))
            }

            /// The arithmetic mean. `None` of no values.
            pub fn mean(values: impl IntoIterator<Item = Self>) -> Option<Self> {
                let add = |(sum, count), value: Self| (sum + value.0, count + Decimal::ONE);
                let (sum, count) = values.into_iter().fold((Decimal::ZERO, Decimal::ZERO), add);
                sum.checked_div(count).map(Self)
            }
        }

        impl Quantity for $name {
            fn is_in_range(&self) -> bool {
                self.0.abs() <= LARGEST
            }
        }

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }

        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }

        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }

        impl Neg for $name {
            type Output = Self;
            fn neg(self) -> Self {
                Self(unsigned_if_zero(-self.0))
            }
        }

        impl Mul<Ratio> for $name {
            type Output = Self;
            fn mul(self, factor: Ratio) -> Self {
                Self(self.0 * factor.0)
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(values: I) -> Self {
                values.fold(Self::ZERO, Add::add)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }

        impl FromStr for $name {
            type Err = NumberError;
            fn from_str(text: &str) -> Result<Self, NumberError> {
                number::parse(text).map(Self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                number::deserialize(from).map(Self)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                decimal_schema($meaning, generator)
            }
        }
    };
}

quantity!(Mw, 3, "Power in MW. Positive is delivery to the grid.");
quantity!(Mwh, 3, "Energy in MWh. Positive is delivery to the grid.");
quantity!(Price, 3, "Money for one MWh, in the market's currency.");
quantity!(CapacityPrice, 2, "Money for one MW of reserve, for the time that its field states.");
quantity!(Money, 2, "An amount in the market's currency. Positive is income.");
quantity!(Ratio, 3, "A score, efficiency or factor: 1 is the whole.");
quantity!(Percent, 3, "A share in percent: 100 is the whole.");
quantity!(Figure, 3, "A number in the unit that its message states.");

fn decimal_schema(meaning: &str, generator: &SchemaGenerator) -> Schema {
    if generator.contract().is_serialize() {
        json_schema!({"description": meaning, "type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$"})
    } else {
        json_schema!({
            "description": meaning,
            "type": ["string", "number"],
            "pattern": r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$",
            "minimum": -1_000_000_000,
            "maximum": 1_000_000_000,
        })
    }
}

impl Ratio {
    pub const ONE: Self = Self(Decimal::ONE);

    pub fn in_percent(self) -> Percent {
        Percent(self.0 * Decimal::ONE_HUNDRED)
    }
}

impl Percent {
    pub fn as_ratio(self) -> Ratio {
        Ratio(self.0 / Decimal::ONE_HUNDRED)
    }
}

/// A length of time in hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hours(Decimal);

impl Hours {
    pub fn from_minutes(minutes: u16) -> Self {
        Self::from_seconds(i64::from(minutes) * 60)
    }

    pub fn from_seconds(seconds: i64) -> Self {
        Self((Decimal::from(seconds) / Decimal::from(3600)).normalize())
    }

    pub const fn value(self) -> Decimal {
        self.0
    }
}

impl Mul<Hours> for Mw {
    type Output = Mwh;
    fn mul(self, hours: Hours) -> Mwh {
        Mwh(self.0 * hours.0)
    }
}

impl Div<Hours> for Mwh {
    type Output = Mw;
    fn div(self, hours: Hours) -> Mw {
        Mw(self.0 / hours.0)
    }
}

impl Mul<CapacityPrice> for Mw {
    type Output = Money;

    fn mul(self, price: CapacityPrice) -> Money {
        Money(self.0 * price.0)
    }
}

impl Div<Ratio> for Mwh {
    type Output = Mwh;
    fn div(self, efficiency: Ratio) -> Mwh {
        Mwh(self.0 / efficiency.0)
    }
}

impl Mul<Price> for Mwh {
    type Output = Money;
    fn mul(self, price: Price) -> Money {
        Money(self.0 * price.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of<T: FromStr<Err = NumberError>>(text: &str) -> T {
        text.parse().unwrap()
    }

    #[test]
    fn rounds_half_away_from_zero_to_fixed_places() {
        assert_eq!(of::<Mw>("0.0005").rounded().to_string(), "0.001");
        assert_eq!(of::<Mw>("-2.0025").rounded().to_string(), "-2.003");
        assert_eq!(of::<Mw>("-0.0004").rounded().to_string(), "0.000");
        assert_eq!(of::<Money>("12").rounded().to_string(), "12.00");
        assert_eq!(of::<Mw>("-1.9999").truncated().to_string(), "-1.999");
    }

    #[test]
    fn power_over_time_at_a_price_is_money() {
        let income = of::<Mw>("9.6") * Hours::from_minutes(15) * of::<Price>("421.00");
        assert_eq!(income.rounded().to_string(), "1010.40");
    }

    #[test]
    fn a_share_of_next_to_nothing_does_not_overflow() {
        assert_eq!(Mwh::LARGEST.share_of(of("1e-28")), Some(Ratio::LARGEST));
        assert_eq!(Mwh::LARGEST.share_of(Mwh::ZERO), None);
        assert_eq!(of::<Mwh>("1").share_of(of("-4")), Some(of("-0.25")));
    }
}
