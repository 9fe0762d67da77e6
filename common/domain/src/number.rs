//! Reads a decimal exactly from its text, and writes it.

use std::fmt;

use rust_decimal::Decimal;
use serde::de::{self, Deserializer, Visitor};
use serde::{Serialize, Serializer};

/// The largest magnitude of any quantity. Products of two, summed over a day, cannot overflow.
pub const LARGEST: Decimal = Decimal::from_parts(1_000_000_000, 0, 0, false, 0);

/// Ends the message of every number that is well formed but too large.
pub const BEYOND_RANGE: &str = "is beyond ±1,000,000,000";

/// A point that moves this far past every digit leaves a number that is too large, or is nothing.
const PLACES_PAST_THE_DIGITS: usize = 30;

/// A number of up to this many characters fits in 64 bits.
const SHORT_CHARS: usize = 18;
/// A sign, a zero, a point and a decimal's 28 places.
const PRINTED_CHARS: usize = 31;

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
    parse_short(text).map_or_else(|| parse_any(text), Ok)
}

/// The form that nearly every value has, such as `-12.500`, in one pass. A plan has a million.
fn parse_short(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if unsigned.len() > SHORT_CHARS || !unsigned.last()?.is_ascii_digit() {
        return None;
    }
    let (mut digits, mut places) = (0, 0);
    for (at, &byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if places == 0 => places = unsigned.len() - at - 1,
            _ => return None,
        }
    }
    Some(Decimal::new(if text.starts_with('-') { -digits } else { digits }, places as u32))
}

fn parse_any(text: &str) -> Result<Decimal, NumberError> {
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
            let shift = parse_exponent(exponent, mantissa.len() + PLACES_PAST_THE_DIGITS)
                .ok_or_else(malformed)?;
            written_out(whole, fraction, shift).parse()
        }
    }
    .map_err(|_| NumberError::TooLarge(text.to_owned()))?;
    Ok(if text.starts_with('-') && !magnitude.is_zero() { -magnitude } else { magnitude })
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Kept within `most`, so that the number can be written out in full.
fn parse_exponent(text: &str, most: usize) -> Option<isize> {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    if digits.is_empty() || !is_digits(digits) {
        return None;
    }
    let size = digits.parse().map_or(most, |size: usize| size.min(most)).cast_signed();
    Some(if text.starts_with('-') { -size } else { size })
}

/// The digits with their point moved `shift` places to the right.
fn written_out(whole: &str, fraction: &str, shift: isize) -> String {
    let zeros = "0".repeat(shift.unsigned_abs());
    let (digits, point) = if shift < 0 {
        (format!("0{zeros}{whole}{fraction}"), whole.len() + 1)
    } else {
        let padding = &zeros[fraction.len().min(zeros.len())..];
        (format!("0{whole}{fraction}{padding}"), whole.len() + 1 + zeros.len())
    };
    format!("{}.{}", &digits[..point], &digits[point..]).trim_end_matches('.').to_owned()
}

/// Writes what a decimal itself would, in 64-bit arithmetic wherever its digits fit.
pub(crate) fn serialize<S: Serializer>(value: &Decimal, to: S) -> Result<S::Ok, S::Error> {
    let Ok(mut digits) = u64::try_from(value.mantissa().unsigned_abs()) else {
        return Serialize::serialize(value, to);
    };
    let (mut text, mut start) = ([0; PRINTED_CHARS], PRINTED_CHARS);
    let mut prepend = |byte| {
        start -= 1;
        text[start] = byte;
    };
    for place in 1.. {
        prepend(b'0' + (digits % 10) as u8);
        digits /= 10;
        if place == value.scale() {
            prepend(b'.');
        } else if place > value.scale() && digits == 0 {
            break;
        }
    }
    if value.is_sign_negative() {
        prepend(b'-');
    }
    to.serialize_str(str::from_utf8(&text[start..]).expect("it is ASCII"))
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
        for long in [format!("0.{}7e451", "0".repeat(450)), format!("7{}e-450", "0".repeat(450))] {
            assert_eq!(parse(&long), Ok(7.into()));
        }
    }

    #[test]
    fn the_quick_ways_agree_with_the_general_ones() {
        let edges = [0, 1, 9, 10, 12_345, 10_i128.pow(17) - 1, 10_i128.pow(18), u64::MAX.into()];
        for digits in edges.into_iter().flat_map(|edge| [edge, edge + 1]) {
            for places in 0..=Decimal::MAX_SCALE {
                let size = Decimal::from_i128_with_scale(digits, places);
                for value in [size, -size] {
                    let text = value.to_string();
                    assert_eq!(serialize(&value, serde_json::value::Serializer).unwrap(), text);
                    let [quick, general] = [parse_computed, parse_any].map(|it| it(&text).unwrap());
                    assert_eq!(quick.to_string(), general.to_string());
                }
            }
        }
        assert!(["1.2.3", "1..2", "-.", "1-2"].iter().all(|text| parse(text).is_err()));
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
