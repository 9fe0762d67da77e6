//! Numbers as people write them: `1,234.5`, `1.234,5`, `(12)`, `12-`, `€ 12`, `１２`.

use std::borrow::Cow;

use rust_decimal::Decimal;
use vppflow_domain::number::{self, NumberError};

use crate::options::DecimalMark::{self, Comma, Point};
use crate::unit::Unit;
use crate::words::plain;

/// The digits that binary floating point keeps. Any more in a file are its noise.
pub const SIGNIFICANT_DIGITS: u32 = 15;

/// A number taken apart, before it is known which mark is the decimal one.
pub struct Spelling<'a> {
    negative: bool,
    /// Digits and marks, from the first digit or mark to the last digit.
    pub body: Cow<'a, str>,
    exponent: String,
    pub unit: Unit,
}

impl<'a> Spelling<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        if !unsigned.is_empty()
            && unsigned.bytes().all(|b| b.is_ascii_digit() || b == b'.' || b == b',')
        {
            let (negative, unit) = (unsigned.len() < text.len(), Unit::default());
            return Some(Self { negative, body: unsigned.into(), exponent: String::new(), unit });
        }
        Self::decorated(&text.chars().map(plain).collect::<String>())
    }

    fn decorated(text: &str) -> Option<Self> {
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let text = bracketed.unwrap_or(text).trim_start_matches('\'');
        let start = text.find(|c: char| c.is_ascii_digit() || c == '.' || c == ',')?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let (before, number, after) = (&text[..start], text.get(start..end)?, &text[end..]);
        let (body, exponent) = number.split_at(number.find(['e', 'E']).unwrap_or(number.len()));
        if !body.bytes().all(|byte| byte.is_ascii_digit() || b"., '".contains(&byte)) {
            return None;
        }
        let around = format!("{before} {after}");
        let minuses = around.matches('-').count() + usize::from(bracketed.is_some());
        let unit = match around.trim_matches([' ', '-', '+']) {
            "" => Unit::default(),
            named if named.contains(['<', '>', '~', '≈']) => return None,
            named => Unit::spelt_by(named).filter(|unit| !unit.is_compound)?,
        };
        let (body, exponent) = (body.to_owned().into(), exponent.to_owned());
        (minuses <= 1).then_some(Self { negative: minuses == 1, body, exponent, unit })
    }

    /// The whole part, with its group marks, and the fraction, if the number can have that mark.
    pub fn split(&self, mark: DecimalMark) -> Option<(&str, &str)> {
        let (decimal, other) = if mark == Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) = self.body.split_once(decimal).unwrap_or((&self.body, ""));
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let mut groups = whole.split([other, ' ', '\'']);
        let first = groups.next()?;
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && self.exponent.is_empty()
            && groups.all(|group| group.len() == 3 && is_digits(group));
        let is_sound = is_digits(fraction) && (is_digits(whole) || is_grouped);
        (is_sound && whole.len() + fraction.len() > 0).then_some((whole, fraction))
    }

    /// The mark that this number must have.
    pub fn mark(&self) -> Option<DecimalMark> {
        match (self.split(Point), self.split(Comma)) {
            (Some(_), None) => Some(Point),
            (None, Some(_)) => Some(Comma),
            _ => None,
        }
    }

    pub fn value(&self, mark: DecimalMark) -> Option<Result<Decimal, NumberError>> {
        let (whole, fraction) = self.split(mark)?;
        let mut text = String::from(if self.negative { "-0" } else { "0" });
        text.extend(whole.chars().filter(char::is_ascii_digit));
        text.extend([if fraction.is_empty() { "" } else { "." }, fraction, &self.exponent]);
        Some(number::parse(&text).map(without_noise))
    }
}

fn without_noise(value: Decimal) -> Decimal {
    if value.mantissa().unsigned_abs() < 10_u128.pow(SIGNIFICANT_DIGITS)
        && value.scale() <= SIGNIFICANT_DIGITS
    {
        return value;
    }
    value.round_sf(SIGNIFICANT_DIGITS).unwrap_or(value).round_dp(SIGNIFICANT_DIGITS).normalize()
}

pub fn is_number(text: &str) -> bool {
    Spelling::of(text).is_some_and(|number| number.split(Point).or(number.split(Comma)).is_some())
}

/// The unit that is written beside a number.
pub fn unit_beside(text: &str) -> Unit {
    Spelling::of(text).map(|number| number.unit).unwrap_or_default()
}

pub fn mark_of(text: &str) -> Option<DecimalMark> {
    let has_a_mark = text.contains(['.', ',']) || !text.is_ascii();
    has_a_mark.then(|| Spelling::of(text)?.mark()).flatten()
}

/// The decimal mark of the cells that show one, if they agree.
pub fn mark_shown<'a>(cells: impl Iterator<Item = &'a str>) -> Option<DecimalMark> {
    let mut marks = cells.filter_map(mark_of);
    let first = marks.next()?;
    marks.all(|mark| mark == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, mark: DecimalMark) -> Option<String> {
        Some(Spelling::of(text)?.value(mark)?.ok()?.to_string())
    }

    #[test]
    fn reads_each_spelling_exactly() {
        for (text, mark, value) in [
            ("310.0", Point, "310.0"),
            ("1,234.50", Point, "1234.50"),
            ("1.234,5", Comma, "1234.5"),
            ("1\u{a0}234,5", Comma, "1234.5"),
            ("1'234.5", Point, "1234.5"),
            ("−12.5", Point, "-12.5"),
            ("(12.5)", Point, "-12.5"),
            ("12,5-", Comma, "-12.5"),
            ("１２．５", Point, "12.5"),
            ("-€ 12", Point, "-12"),
            ("420 元/MWh", Point, "420"),
            ("4e-05", Point, "0.00004"),
            ("1,234E+3", Comma, "1234"),
            ("0.0050999999999999995", Point, "0.0051"),
            ("5.551115123125783e-17", Point, "0"),
        ] {
            assert_eq!(read(text, mark).as_deref(), Some(value), "{text}");
        }
    }

    #[test]
    fn takes_nothing_else_for_a_number() {
        for text in [
            "about 12",
            "12 to 14",
            "1,23,4",
            "01.02.2026",
            "--1",
            "inf",
            ".",
            "<5 MW",
            "12k €",
            "about 12 MW",
        ] {
            assert_eq!((read(text, Point), read(text, Comma)), (None, None), "{text}");
        }
    }
}
