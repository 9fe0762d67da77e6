//! Charts in SVG. The marks stretch with the page while the labels keep their size, so one drawing
//! serves a phone and a desk. The page's style sheet gives them their height and their colours.

use std::iter::successors;

use askama::Template;
use rust_decimal::Decimal;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::figure::grouped;

/// The marks' own height. Across, each slot is one unit.
const HEIGHT: u32 = 1000;
const MOST_STEPS: u32 = 5;
const HOURS_BETWEEN_LABELS: usize = 6;
const NAMES_LABELLED: usize = 4;

/// `None` is unknown.
pub type Values = Vec<Option<Decimal>>;

/// Series over a row of slots, such as a day's intervals. One with no known value is left out.
#[derive(Clone, Debug)]
pub struct Chart {
    slots: usize,
    /// Labels, each at the start of a slot.
    across: Vec<(usize, String)>,
    marks: Vec<(&'static str, &'static str, Form)>,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// Each value holds for its slot.
    Steps(Values),
    /// A value where each slot starts, and one where the last ends.
    Line(Values),
    /// Each in the middle of its slot.
    Dots(Values),
    /// What lies between two series.
    Band(Values, Values),
}

/// A chart and its legend, as HTML.
#[derive(Debug, Template)]
#[template(path = "plot.html")]
pub struct Plot {
    label: String,
    slots: usize,
    /// Labels, each with its place in percent.
    across: Vec<(String, String)>,
    up: Vec<(String, String)>,
    /// Each with its name, its classes in the style sheet, and its path.
    marks: Vec<(&'static str, &'static str, String)>,
    /// What shows when the pointer rests on each slot. There may be none.
    pub tips: Vec<String>,
    /// A line at the present: its place in percent, and its label.
    pub present: Option<(Decimal, String)>,
}

impl askama::filters::HtmlSafe for Plot {}

impl Chart {
    pub fn of_day(day: &MarketDay) -> Self {
        let is_round = |&at: &usize| {
            day.clock(at).minutes_after_midnight().is_multiple_of(HOURS_BETWEEN_LABELS * 60)
        };
        let labelled = (0..day.intervals()).filter(is_round).chain([day.intervals()]);
        let across = labelled.map(|at| (at, day.label(at))).collect();
        Self { slots: day.intervals(), across, marks: Vec::new() }
    }

    /// Of things in a row, such as dates. Each has a name and so many slots, and a few are labelled.
    pub fn of_names(names: impl IntoIterator<Item = (String, usize)>) -> Self {
        let (mut slots, mut starts) = (0, Vec::new());
        for (name, width) in names {
            starts.push((slots, name));
            slots += width;
        }
        let every = starts.len().div_ceil(NAMES_LABELLED).max(1);
        Self { slots, across: starts.into_iter().step_by(every).collect(), marks: Vec::new() }
    }

    /// `class` is a form and a colour in the page's style sheet, such as `line teal`.
    pub fn mark(mut self, name: &'static str, class: &'static str, form: Form) -> Self {
        self.marks.push((name, class, form));
        self
    }

    /// `label` is for screen readers. `None` if there is nothing to draw.
    pub fn plot(self, label: impl Into<String>) -> Option<Plot> {
        let values = self.marks.iter().flat_map(|(.., form)| form.values());
        let ticks = ticks(values.clone().min()?, values.max()?);
        let (low, high) = (ticks[0], ticks[ticks.len() - 1]);
        let depth = |value: Decimal| (high - value) / (high - low);
        let y = |value| (depth(value) * Decimal::from(HEIGHT)).round();
        let percent = |share: Decimal| (share * Decimal::ONE_HUNDRED).round_dp(2).to_string();
        let slots = self.slots;
        let across = |(at, label)| (percent(Decimal::from(at) / Decimal::from(slots)), label);
        let marks = self.marks.iter().map(|(name, class, form)| (*name, *class, form.path(y)));
        Some(Plot {
            label: label.into(),
            slots,
            up: ticks
                .iter()
                .map(|&tick| (percent(depth(tick)), grouped(tick.normalize())))
                .collect(),
            marks: marks.filter(|(.., path)| !path.is_empty()).collect(),
            across: self.across.into_iter().map(across).collect(),
            tips: Vec::new(),
            present: None,
        })
    }
}

impl Form {
    fn values(&self) -> impl Iterator<Item = Decimal> + Clone {
        let (one, other) = match self {
            Self::Steps(values) | Self::Line(values) | Self::Dots(values) => (values, &[][..]),
            Self::Band(one, other) => (one, &other[..]),
        };
        one.iter().chain(other).flatten().copied()
    }

    /// The pen is lifted where a value is unknown.
    fn path(&self, y: impl Fn(Decimal) -> Decimal) -> String {
        let stroke = |values: &Values, then: &str| -> String {
            let point = |(at, value): (usize, &Option<Decimal>)| {
                let pen = if at > 0 && values[at - 1].is_some() { 'L' } else { 'M' };
                Some(format!("{pen}{at} {}{then}", y((*value)?)))
            };
            values.iter().enumerate().filter_map(point).collect()
        };
        match self {
            Self::Steps(values) => stroke(values, "h1"),
            Self::Line(values) => stroke(values, ""),
            Self::Dots(values) => {
                let dot = |(at, value): (usize, &Option<Decimal>)| {
                    Some(format!("M{at}.5 {}h0", y((*value)?)))
                };
                values.iter().enumerate().filter_map(dot).collect()
            }
            Self::Band(one, other) => {
                let slice = |(at, (one, other)): (usize, (&Option<Decimal>, &Option<Decimal>))| {
                    let (one, other) = one.zip(*other).filter(|(one, other)| one != other)?;
                    Some(format!("M{at} {}h1V{}h-1z", y(one.max(other)), y(one.min(other))))
                };
                one.iter().zip(other).enumerate().filter_map(slice).collect()
            }
        }
    }
}

/// Round values that take in `low`, `high` and zero: at least two.
fn ticks(low: Decimal, high: Decimal) -> Vec<Decimal> {
    let (low, high) = (low.min(Decimal::ZERO), high.max(Decimal::ZERO));
    let high = if high == low { Decimal::ONE } else { high };
    let step = successors(Some(Decimal::new(1, 3)), |decade| decade.checked_mul(Decimal::TEN))
        .flat_map(|decade| [1, 2, 5].map(|digit| decade.saturating_mul(digit.into())))
        .find(|&step| step >= (high - low) / Decimal::from(MOST_STEPS))
        .unwrap_or(high - low);
    successors(Some((low / step).floor() * step), |&tick| (tick < high).then(|| tick + step))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plot_has_round_ticks_gaps_where_nothing_is_known_and_no_empty_mark() {
        let values = |all: [Option<i64>; 4]| Vec::from(all.map(|value| value.map(Decimal::from)));
        let award = values([Some(10), Some(10), None, Some(-4)]);
        let plan = values([Some(10), Some(6), Some(0), Some(-4)]);
        let plot = Chart::of_names([(String::new(), 4)])
            .mark("Award", "", Form::Steps(award.clone()))
            .mark("Short", "", Form::Band(award, plan.clone()))
            .mark("Nothing", "", Form::Band(plan.clone(), plan))
            .mark("Unknown", "", Form::Steps(values([None; 4])))
            .mark("One", "", Form::Dots(values([None, None, Some(7), None])))
            .plot("")
            .unwrap();
        let ticks: Vec<_> = plot.up.iter().map(|(_, label)| label).collect();
        assert_eq!(ticks, ["-5", "0", "5", "10"]);
        // 15 MW span 1,000 units, downward from 10 MW.
        let paths: Vec<_> = plot.marks.iter().map(|(.., path)| path).collect();
        assert_eq!(paths, ["M0 0h1L1 0h1M3 933h1", "M1 0h1V267h-1z", "M2.5 200h0"]);
    }

    #[test]
    fn the_labels_of_a_short_day_follow_its_clocks() {
        let zone = "Europe/Berlin".parse().unwrap();
        let day = MarketDay::new("2026-03-29".parse().unwrap(), &zone, 15);
        let places = Chart::of_day(&day).across.into_iter().map(|(at, _)| at);
        assert_eq!(Vec::from_iter(places), [0, 20, 44, 68, 92]);
    }
}
