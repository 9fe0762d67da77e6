//! The figures that an event's data allows. It goes by the JSON alone, whatever the event's type.

use std::collections::BTreeSet;

use rust_decimal::Decimal;
use serde_json::Value;
use vppflow_domain::calendar::MINUTES_IN_AN_ORDINARY_DAY;

use super::figures::{Figure, Names, WrittenDate, figures};
use super::numerals::{Number, folded};

/// The ends of the names of fields that hold a percentage, and of those that hold a share of 1.
const PERCENT_FIELDS: [&str; 1] = ["_pct"];
const SHARE_FIELDS: [&str; 2] = ["score", "fulfilment"];

#[derive(Default)]
pub struct Source {
    names: Names,
    plain: BTreeSet<Decimal>,
    percentages: BTreeSet<Decimal>,
    days: BTreeSet<WrittenDate>,
    clocks: BTreeSet<i64>,
}

impl Source {
    pub fn of(data: &Value) -> Self {
        let (mut source, mut texts) = (Self::default(), Vec::new());
        source.gather("", data, &mut texts);
        // Sentences hold names, so they are read once every name is known.
        for (field, text) in texts {
            for (figure, _) in figures(&text, &source.names) {
                source.allow(field, figure);
            }
        }
        source
    }

    /// The first figure of the text that the source has not, as it was written.
    pub fn first_stranger(&self, text: &str) -> Option<String> {
        let plain = folded(text);
        let (_, place) = figures(&plain, &self.names).into_iter().find(|(it, _)| !self.has(*it))?;
        let (before, length) = (plain[..place.start].chars().count(), plain[place].chars().count());
        Some(text.chars().skip(before).take(length).collect())
    }

    fn gather<'a>(&mut self, field: &'a str, value: &'a Value, texts: &mut Vec<(&'a str, String)>) {
        match value {
            Value::Object(fields) => {
                for (name, value) in fields {
                    self.names.add(folded(name));
                    self.gather(name, value, texts);
                }
                // A series has a value for each interval, and so speaks of the times between them.
                if let Some(minutes) = value["interval_minutes"].as_u64().filter(|it| *it > 0) {
                    self.clocks
                        .extend((0..=MINUTES_IN_AN_ORDINARY_DAY as i64).step_by(minutes as usize));
                }
            }
            Value::Array(items) => {
                self.plain.insert(items.len().into());
                items.iter().for_each(|item| self.gather(field, item, texts));
            }
            Value::String(text) if is_name(field, text) => self.names.add(folded(text)),
            Value::String(text) => texts.push((field, folded(text))),
            Value::Number(number) => texts.push((field, number.to_string())),
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn allow(&mut self, field: &str, figure: Figure) {
        let is_among = |ends: &[&str]| ends.iter().any(|end| field.ends_with(end));
        match figure {
            Figure::Plain(Number { value, .. }) | Figure::Percent(Number { value, .. }) => {
                if matches!(figure, Figure::Percent(_)) || is_among(&PERCENT_FIELDS) {
                    self.percentages.insert(value);
                    return;
                }
                self.plain.insert(value);
                if is_among(&SHARE_FIELDS) {
                    self.percentages.extend(value.checked_mul(Decimal::ONE_HUNDRED));
                }
            }
            Figure::Date(day) => {
                self.plain.extend(day.year.map(Decimal::from));
                let years = [day.year, None];
                let forms = years.map(|year| {
                    [WrittenDate { year, ..day }, WrittenDate { year, day: None, ..day }]
                });
                self.days.extend(forms.as_flattened());
            }
            Figure::Clock(minutes) => self.clocks.extend([minutes]),
            Figure::Unreadable => {}
        }
    }

    fn has(&self, figure: Figure) -> bool {
        match figure {
            Figure::Plain(number) => has_rounded(&self.plain, number),
            Figure::Percent(number) => has_rounded(&self.percentages, number),
            Figure::Date(day) => self.days.contains(&day),
            Figure::Clock(minutes) => self.clocks.contains(&minutes),
            Figure::Unreadable => false,
        }
    }
}

fn is_name(field: &str, text: &str) -> bool {
    let is_one_word = text.contains(char::is_alphabetic) && !text.contains(char::is_whitespace);
    is_one_word || field == "id" || field.ends_with("_id")
}

/// Whether one of the values rounds to the number, half away from zero. To one significant digit
/// nothing is rounded: 0.9 would then pass for 0.88.
fn has_rounded(values: &BTreeSet<Decimal>, Number { value, step }: Number) -> bool {
    let is_fine = step.checked_mul(Decimal::TEN).is_some_and(|least| value.abs() >= least);
    let half = if is_fine { step / Decimal::TWO } else { Decimal::ZERO };
    let Some((low, high)) = value.checked_sub(half).zip(value.checked_add(half)) else {
        return false;
    };
    let outer = if value.is_sign_negative() { low } else { high };
    values.contains(&value) || (low < high && values.range(low..=high).any(|it| *it != outer))
}
