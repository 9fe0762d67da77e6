//! What a table states of all its figures: in a detail above its headings, or in a column of its own.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use vppflow_domain::market::Market;
use vppflow_domain::refusal::quoted;

use crate::cell::is_unknown;
use crate::cell::when::When;
use crate::named_zone::zone_spelt_by;
use crate::sheet::Row;
use crate::table::{Table, mostly};
use crate::unit::{Unit, check_currency};
use crate::words::{END, START, Terms, Words, plain};
use crate::{FileError, Labels, Options};

const ZONE: Terms = "timezone|zeitzone|时区| tz |utcoffset";
/// What a remark on the times starts with. It may give their zone, or the end that they name.
const TIMES: Terms = "timestamp|zeitstempel|alltimes|timesare|timesin|timelabel|allezeiten\
    |zeitangaben|时标| interval ";
const FILLERS: Terms = " all | alle | are | in | time | times | timestamps | zeiten | zone | offset \
    | local | ortszeit | lokal ";
const MULTIPLIER: Terms = "multiplier|multiplikator|ctratio|ptratio|vtratio|wandlerfaktor\
    |wandlerverhältnis|meterconstant|meterfactor|zählerkonstante|zählerfaktor|scalefactor\
    |scalingfactor|skalierung|倍率|变比";
/// Multipliers only with no other word: a power factor is none, and PT may be Portugal.
const BARE_MULTIPLIER: Terms = "factor|faktor|constant|konstante|scale|scaling|ct|pt";
/// Not 1.000, which may be a thousand.
const ONE: [&str; 5] = ["1", "1.0", "1,0", "1.00", "1,00"];
const CURRENCY: Terms = "currency|währung|waehrung| ccy |币种|货币";
const DIRECTION: Terms = "direction|richtung| flow |channel|register| type |方向";

const MAX_VALUES_OF_A_COLUMN: usize = 16;

/// Each statement is one text, with its name and its value.
#[derive(Debug, Default)]
pub struct Stated {
    zones: Vec<String>,
    currencies: Vec<String>,
    /// The first that is not 1.
    multiplier: Option<String>,
    pub labels: Option<Labels>,
    /// From details only: a column marks each row by itself.
    pub directions: Vec<String>,
    /// The columns that state anything.
    pub columns: Vec<usize>,
}

impl Stated {
    /// From the table's details, and from what those rows have in those columns.
    pub fn of(table: &Table<'_>, rows: &[&Row], columns: impl Iterator<Item = usize>) -> Self {
        let mut stated = Self::default();
        for detail in table.remarks() {
            stated.take(&detail);
            stated.directions.extend(Words::of(&detail).has(DIRECTION).then_some(detail));
        }
        for at in columns.filter(|&at| !mostly(table.body, at, is_a_date)) {
            let mut seen = HashSet::new();
            let values = rows.iter().map(|row| row.text(at));
            let values = values.filter(|text| !is_unknown(text) && seen.insert(*text));
            for value in values.take(MAX_VALUES_OF_A_COLUMN) {
                if !stated.take(&format!("{}: {value}", table.name(at))) {
                    break;
                }
                stated.columns.push(at);
            }
        }
        stated
    }

    /// Whether the text states anything.
    pub fn take(&mut self, text: &str) -> bool {
        let words = Words::of(text);
        let letters = Words::of(&text.replace(|it: char| it.is_ascii_digit(), " "));
        let end = match (words.has(START), words.has(END)) {
            // With digits, it is a span of time.
            _ if letters != words || !words.starts_with(TIMES) => None,
            (true, false) => Some(Labels::Start),
            (false, true) => Some(Labels::End),
            _ => None,
        };
        self.labels = self.labels.or(end);
        if words.has(ZONE) || words.starts_with(TIMES) && words.has("utc| gmt ") {
            let is_local = words.without(&[ZONE, FILLERS]).is_empty();
            self.zones.extend((!is_local).then(|| text.into()));
        } else if words.has(MULTIPLIER) || letters.is(BARE_MULTIPLIER) && letters != words {
            let text = String::from_iter(text.chars().map(plain));
            let parts = text.split([' ', ':', '=', '/']);
            let mut figures = parts.filter(|it| it.contains(char::is_numeric)).peekable();
            let is_one = figures.peek().is_some() && figures.all(|it| ONE.contains(&it));
            self.multiplier = self.multiplier.take().or((!is_one).then_some(text));
        } else if words.starts_with(CURRENCY) {
            self.currencies.extend((!words.is(CURRENCY)).then(|| text.into()));
        } else {
            return end.is_some();
        }
        true
    }

    /// The zone of times without an offset. The flag stands in for one that is not understood.
    pub fn zone(&self, options: &Options) -> Result<Option<TimeZone>, FileError> {
        let zone = |text: &String| zone_spelt_by(text, &[ZONE, TIMES, FILLERS]);
        let first = self.zones.first().and_then(zone);
        match self.zones.iter().find(|text| first.is_none() || zone(text) != first) {
            None => Ok(first),
            Some(_) if options.time_zone.is_some() => Ok(None),
            Some(text) => Err(FileError::new(format!(
                "{} does not give all times one known zone. Pass --time-zone, such as \
                 Europe/Berlin, or write each time with its offset.",
                quoted(text)
            ))),
        }
    }

    /// Refuses a multiplier, since the figures may or may not include it.
    pub fn check_is_unscaled(&self) -> Result<(), FileError> {
        let Some(text) = self.multiplier.as_deref().map(quoted) else { return Ok(()) };
        Err(FileError::new(format!(
            "{text} is not applied. Multiply the figures by it unless they include it, and remove it."
        )))
    }

    /// Refuses any currency but the market's.
    pub fn check_currency(&self, market: &Market) -> Result<(), FileError> {
        let code = market.currency.to_string();
        self.currencies.iter().filter(|text| !text.ends_with(&format!(" {code}"))).try_for_each(
            |text| {
                let currency = Unit::named_in(text).currency(Some(market)).ok_or_else(|| {
                    let text = quoted(text);
                    FileError::new(format!(
                        "{text} names no known currency. Give the figures in {code}, and say so."
                    ))
                })?;
                check_currency(Some(currency), market)
            },
        )
    }
}

fn is_a_date(text: &str) -> bool {
    When::parse(text).is_some_and(|when| when.date.is_some())
}
