//! Holding what happened against what was expected. Nothing passes by being absent.

use std::cmp::Ordering;

use rust_decimal::Decimal;
use serde_json::Value;
use vppflow_domain::market::Market;
use vppflow_domain::refusal::shortened;
use vppflow_domain::time::Date;

use crate::node::{Fault, Node, Shape};
use crate::report::Difference;
use crate::time::Time;
use crate::{body, series};

/// How much of a value a difference shows.
const SHOWN_CHARS: usize = 400;
const LIST_TESTS: [&str; 3] = ["count", "some", "every"];
const VALUE_TESTS: [&str; 4] = ["contains", "starts_with", "at_least", "at_most"];

/// A value, and the way to it.
#[derive(Clone, Debug)]
pub struct Spot {
    path: String,
    pub value: Value,
    /// The nearest `market_date` on the way.
    date: Option<Date>,
}

impl Spot {
    pub fn new(path: impl Into<String>, value: Value) -> Self {
        Self { path: path.into(), value, date: None }
    }

    /// Follows keys with dots between them.
    pub fn at(self, path: &str) -> Result<Self, String> {
        if path.is_empty() {
            return Ok(self);
        }
        let (key, rest) = self.split(path);
        self.child(key).map_err(|found| format!("{} has no `{key}`: {found}.", self.path))?.at(rest)
    }

    /// The first key of a path, and the rest. A field may have dots in its own name.
    fn split<'a>(&self, path: &'a str) -> (&'a str, &'a str) {
        let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
        let named = ends.rev().find(|&end| self.value.get(&path[..end]).is_some());
        let end = named.or_else(|| path.find('.')).unwrap_or(path.len());
        (&path[..end], path.get(end + 1..).unwrap_or_default())
    }

    /// A field, an item, or that field of every item. Failing that, says what is there.
    fn child(&self, key: &str) -> Result<Self, String> {
        let value = match &self.value {
            Value::Array(items) if is_position(key) => {
                let item = key.parse().map_or(items.last(), |at: usize| items.get(at));
                item.cloned().ok_or_else(|| format!("there are {} items", items.len()))?
            }
            Value::Array(items) if items.is_empty() => return Err("the list is empty".into()),
            Value::Array(items) if items.iter().any(|item| item.get(key).is_some()) => {
                items.iter().map(|item| item[key].clone()).collect()
            }
            Value::Array(items) => return Err(format!("of its first item, {}", holds(&items[0]))),
            other => other.get(key).cloned().ok_or_else(|| holds(other))?,
        };
        let date = self.value.get("market_date").and_then(|date| date.as_str()?.parse().ok());
        Ok(Self { path: joined(&self.path, key), value, date: date.or(self.date) })
    }

    fn items(&self) -> impl Iterator<Item = Self> {
        let count = self.value.as_array().map_or(0, Vec::len);
        (0..count).filter_map(|at| self.child(&at.to_string()).ok())
    }
}

fn is_position(key: &str) -> bool {
    key == "last" || key.parse::<usize>().is_ok()
}

/// Whether a key picks from a list, or tests one as a whole.
pub fn is_for_a_list(path: &str) -> bool {
    let key = path.split('.').next().unwrap_or_default();
    is_position(key) || LIST_TESTS.contains(&key)
}

fn holds(value: &Value) -> String {
    match value.as_object() {
        Some(fields) => {
            format!("the fields are [{}]", Vec::from_iter(fields.keys().cloned()).join(", "))
        }
        None => format!("it is {}", shown(value)),
    }
}

fn joined(path: &str, key: &str) -> String {
    if key.is_empty() { path.into() } else { format!("{path}.{key}") }
}

fn shown(value: &impl ToString) -> String {
    shortened(&value.to_string(), SHOWN_CHARS)
}

fn number(value: &Value) -> Option<Decimal> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Decimal::from_str_exact(&text).ok().filter(|_| !text.contains('_'))
}

pub struct Matcher<'a> {
    market: Option<&'a Market>,
    /// Whether an object may have no fields but those expected.
    is_exact: bool,
    pub differences: Vec<Difference>,
}

impl<'a> Matcher<'a> {
    pub const fn new(market: Option<&'a Market>) -> Self {
        Self { market, is_exact: false, differences: Vec::new() }
    }

    pub fn differs(&mut self, path: &str, expected: &Node, actual: impl ToString) {
        self.differences.push(Difference {
            path: path.into(),
            place: expected.place.clone(),
            expected: shown(expected),
            actual: shown(&actual),
        });
    }

    /// The items of a list that fit a pattern.
    pub fn filter(&self, pattern: &Node, list: &Spot) -> Result<Vec<Value>, Fault> {
        let mut fitting = Vec::new();
        for item in list.items() {
            let mut trial = Self { differences: Vec::new(), ..*self };
            trial.check(pattern, &item)?;
            fitting.extend(trial.differences.is_empty().then_some(item.value));
        }
        Ok(fitting)
    }

    pub fn check(&mut self, pattern: &Node, spot: &Spot) -> Result<(), Fault> {
        let fits = match (&pattern.shape, &spot.value) {
            (Shape::Map(_), _) if series::is_short(pattern) => return self.series(pattern, spot),
            (Shape::Map(entries), Value::Object(fields)) => {
                for entry in entries {
                    if self.is_exact && !spot.split(&entry.key).1.is_empty() {
                        let cause =
                            "Within `exactly` a path would pass other fields by. Nest its keys.";
                        return Err(entry.place.fault(cause));
                    }
                    self.check_at(&entry.key, &entry.value, spot)?;
                }
                let is_named =
                    |name: &String| entries.iter().any(|it| spot.split(&it.key).0 == name);
                !(self.is_exact || entries.is_empty()) || fields.keys().all(is_named)
            }
            (Shape::Map(entries), _) => {
                entries.iter().try_for_each(|it| self.check_at(&it.key, &it.value, spot))?;
                !entries.is_empty()
            }
            (Shape::List(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                let mut pairs = patterns.iter().zip(spot.items());
                return pairs.try_for_each(|(pattern, item)| self.check(pattern, &item));
            }
            (Shape::List(_), Value::Array(items)) => {
                let actual = format!("{} items: {}", items.len(), spot.value);
                self.differs(&spot.path, pattern, actual);
                return Ok(());
            }
            (Shape::List(_), _) => false,
            (Shape::Quoted(text), value) => value.as_str() == Some(text),
            (Shape::Bare(text), value) => self.is_value(pattern, text, value)?,
        };
        if !fits {
            self.differs(&spot.path, pattern, &spot.value);
        }
        Ok(())
    }

    /// Without quotes, numbers and times are held to their value and not to their spelling.
    fn is_value(&self, pattern: &Node, text: &str, value: &Value) -> Result<bool, Fault> {
        if let Some(time) = Time::local(text).or_else(|| text.parse().ok().map(Time::Exact)) {
            let time = time.resolve(pattern, self.market, None)?;
            return Ok(value.as_str().and_then(|it| it.parse().ok()) == Some(time));
        }
        let expected = body::scalar(text);
        Ok(expected == *value || number(&expected).is_some_and(|it| Some(it) == number(value)))
    }

    /// Checks what a path leads to. Its keys may be tests, such as `count` or `contains`.
    pub fn check_at(&mut self, path: &str, pattern: &Node, spot: &Spot) -> Result<(), Fault> {
        if path.is_empty() {
            return self.check(pattern, spot);
        }
        let ((key, rest), whole) = (spot.split(path), joined(&spot.path, path));
        match (key, &spot.value) {
            ("exactly", _) => {
                let was = std::mem::replace(&mut self.is_exact, true);
                self.check_at(rest, pattern, spot)?;
                self.is_exact = was;
            }
            ("count", Value::Array(items)) => {
                let count = Spot::new(joined(&spot.path, key), items.len().into());
                self.check_at(rest, pattern, &count)?;
            }
            ("every" | "some", Value::Array(items)) if items.is_empty() => {
                self.differs(&whole, pattern, "an empty list");
            }
            ("every", Value::Array(_)) => {
                spot.items().try_for_each(|item| self.check_at(rest, pattern, &item))?;
            }
            ("some", Value::Array(_)) => self.some(rest, pattern, spot)?,
            (test, Value::String(_) | Value::Number(_)) if VALUE_TESTS.contains(&path) => {
                if !passes(test, pattern, &spot.value)? {
                    self.differs(&whole, pattern, &spot.value);
                }
            }
            _ => match spot.child(key) {
                Ok(child) => self.check_at(rest, pattern, &child)?,
                Err(found) => self.differs(&whole, pattern, format!("no `{key}`: {found}")),
            },
        }
        Ok(())
    }

    /// When no item fits, shows how the nearest differs.
    fn some(&mut self, path: &str, pattern: &Node, list: &Spot) -> Result<(), Fault> {
        let mut trials = Vec::new();
        for item in list.items() {
            let mut trial = Self { differences: Vec::new(), ..*self };
            trial.check_at(path, pattern, &item)?;
            trials.push(trial.differences);
        }
        self.differences.extend(trials.into_iter().min_by_key(Vec::len).unwrap_or_default());
        Ok(())
    }

    /// A series, or a list with a value for each interval. Intervals that differ in the same way,
    /// one after another, make one difference.
    fn series(&mut self, pattern: &Node, spot: &Spot) -> Result<(), Fault> {
        let own = spot.value.get("date").and_then(|date| date.as_str()?.parse().ok());
        let (day, patterns) = series::spread(pattern, self.market, spot.date.or(own))?;
        let values = spot.value.get("values").unwrap_or(&spot.value).as_array();
        let is_that_day = spot.value.is_array()
            || (own == Some(day.date())
                && spot.value["interval_minutes"] == day.interval_minutes());
        let Some(values) = values.filter(|it| is_that_day && it.len() == patterns.len()) else {
            let actual =
                format!("not the {} intervals of {}: {}", patterns.len(), day.date(), spot.value);
            self.differs(&spot.path, pattern, actual);
            return Ok(());
        };
        let (pairs, mut from) = (Vec::from_iter(patterns.into_iter().zip(values)), 0);
        for run in pairs.chunk_by(|a, b| std::ptr::eq(a.0, b.0) && a.1 == b.1) {
            let (to, (pattern, value)) = (from + run.len(), run[0]);
            let path = format!("{} {}-{}", spot.path, day.label(from), day.label(to));
            self.check(pattern, &Spot::new(path, value.clone()))?;
            from = to;
        }
        Ok(())
    }
}

fn passes(test: &str, pattern: &Node, value: &Value) -> Result<bool, Fault> {
    let (given, text) = (pattern.text()?, value.as_str().unwrap_or_default());
    let order = || match number(&given.into()) {
        Some(bound) => Ok(number(value).map(|actual| actual.cmp(&bound))),
        None => Err(pattern.fault(format!("`{test}` takes a number."))),
    };
    match test {
        _ if given.is_empty() => Err(pattern.fault("Every text would pass this.")),
        "contains" => Ok(text.contains(given)),
        "starts_with" => Ok(text.starts_with(given)),
        "at_least" => Ok(order()?.is_some_and(Ordering::is_ge)),
        _ => Ok(order()?.is_some_and(Ordering::is_le)),
    }
}
