//! Reads a decimal exactly from its text.

use std::fmt;

use rust_decimal::Decimal;
use serde::de::{self, Deserializer, Visitor};

/// The largest magnitude of any quantity. Products of two, summed over a day, cannot overflow.
pub const LARGEST: Decimal = Decimal::from_parts(1_000_000_000, 0, 0, false, 0);

/// Ends the message of every number that is well formed but too large.
pub const BEYOND_RANGE: &str = "is beyond ±1,000,000,000";

/// Further than any `f64` reaches, and near enough to write the number out in full.
const MAX_EXPONENT: i32 = 400;

/// Why a text is not a quantity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("{} is not a decimal number such as \"12.5\"", crate::refusal::quoted(.0))]
    Malformed(String),
    #[error("{} {BEYOND_RANGE}", crate::refusal::quoted(.0))]
    TooLarge(String),
}

/// Reads `12.5`, `-0.25` or `1.5e3`, keeping the places given. Digits past the 28th are rounded.
pub fn parse(text: &str) -> Result<Decimal, NumberError> {
    let value = parse_computed(text)?;
    if value.abs() > LARGEST {
        return Err(NumberError::TooLarge(text.to_owned()));
    }
    Ok(value)
}

/// As [`parse`], for sums and products, which may pass [`LARGEST`].
fn parse_computed(text: &str) -> Result<Decimal, NumberError> {
    let malformed = || NumberError::Malformed(text.to_owned());
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent)),
        None => (unsigned, None),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if mantissa == "." || mantissa.is_empty() || !is_digits(whole) || !is_digits(fraction) {
        return Err(malformed());
    }
    let magnitude = match exponent {
        None => mantissa.parse::<Decimal>(),
        Some(exponent) => {
            let shift = parse_exponent(exponent).ok_or_else(malformed)?;
            written_out(whole, fraction, shift).parse()
        }
    }
    .map_err(|_| NumberError::TooLarge(text.to_owned()))?;
    Ok(if text.starts_with('-') && !magnitude.is_zero() { -magnitude } else { magnitude })
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn parse_exponent(text: &str) -> Option<i32> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    if digits.is_empty() || !is_digits(digits) {
        return None;
    }
    let size = digits.parse().map_or(MAX_EXPONENT, |size: i32| size.min(MAX_EXPONENT));
    Some(if text.starts_with('-') { -size } else { size })
}

/// The digits with their point moved `shift` places to the right.
fn written_out(whole: &str, fraction: &str, shift: i32) -> String {
    let zeros = "0".repeat(shift.unsigned_abs() as usize);
    let (digits, point) = if shift < 0 {
        (format!("0{zeros}{whole}{fraction}"), whole.len() + 1)
    } else {
        let padding = &zeros[fraction.len().min(zeros.len())..];
        (format!("0{whole}{fraction}{padding}"), whole.len() + 1 + zeros.len())
    };
    format!("{}.{}", &digits[..point], &digits[point..]).trim_end_matches('.').to_owned()
}

/// Deserialises a value that vppflow computed or has checked already.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Decimal, D::Error> {
    from.deserialize_any(DecimalVisitor)
}

struct DecimalVisitor;

impl Visitor<'_> for DecimalVisitor {
    type Value = Decimal;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a decimal number such as \"12.5\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Decimal, E> {
        parse_computed(text).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Decimal, E> {
        Ok(value.into())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Decimal, E> {
        Ok(value.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_exactly_and_keeps_the_places_given() {
        for (text, printed) in [
            ("0.9", "0.9"),
            ("420.00", "420.00"),
            ("-0.000", "0.000"),
            ("+3", "3"),
            (".5", "0.5"),
            ("0.30000000000000004", "0.30000000000000004"),
            ("1.5e3", "1500"),
            ("1.2345E+2", "123.45"),
            ("-25e-3", "-0.025"),
            ("1e9", "1000000000"),
            ("0e999999999999", "0"),
        ] {
            assert_eq!(parse(text).unwrap().to_string(), printed, "{text}");
        }
        assert!(parse("1e-400").unwrap().is_zero());
    }

    #[test]
    fn refuses_what_is_not_a_plain_decimal() {
        for text in ["", ".", "-", "NaN", "inf", "1_000", "1,5", " 1", "1e", "0x10", "--1", "１"] {
            assert_eq!(parse(text), Err(NumberError::Malformed(text.into())));
        }
    }

    #[test]
    fn refuses_what_is_too_large() {
        for text in ["1000000000.001", "-1e10", "1e400", "1e99999999999", &"9".repeat(5000)] {
            assert_eq!(parse(text), Err(NumberError::TooLarge(text.into())));
        }
    }
}
