//! Charts in SVG. The marks stretch with the page while the labels keep their size, so one drawing
//! serves a phone and a desk.

use std::iter::successors;

use askama::Template;
use rust_decimal::Decimal;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::time::Date;

use crate::figure::Figure;
use crate::language::Language;

/// The marks' own height. Across, each slot is one unit.
const HEIGHT: u32 = 1000;
const MOST_STEPS: u32 = 5;
const HOURS_BETWEEN_LABELS: usize = 6;
const DATES_LABELLED: usize = 4;

type Values = Vec<Option<Decimal>>;

/// Series over a row of slots, such as a day's intervals. One with no known value is left out.
pub struct Chart {
    t: Language,
    slots: Vec<String>,
    /// Labels, each at the start of a slot.
    across: Vec<(usize, String)>,
    marks: Vec<(&'static str, &'static str, Form)>,
    /// What the table beneath it lists.
    columns: Vec<(&'static str, Values)>,
}

enum Form {
    /// Each value holds for its slot.
    Steps(Values),
    /// A value where each slot starts, and one where the last ends.
    Line(Values),
    Band(Values, Values),
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Drawing {
    t: Language,
    title: String,
    unit: String,
    slots: usize,
    /// Labels, each with its place in percent.
    across: Vec<(String, String)>,
    up: Vec<(String, String)>,
    /// Each with its name, its classes in the style sheet, and its path.
    marks: Vec<(&'static str, &'static str, String)>,
    columns: Vec<&'static str>,
    rows: Vec<(String, Vec<String>)>,
}

impl askama::filters::HtmlSafe for Drawing {}

fn decimals(values: &[impl Figure]) -> Values {
    values.iter().map(Figure::decimal).collect()
}

fn is_known(values: &Values) -> bool {
    values.iter().any(Option::is_some)
}

impl Chart {
    fn new(t: Language, slots: Vec<String>, across: Vec<(usize, String)>) -> Self {
        Self { t, slots, across, marks: Vec::new(), columns: Vec::new() }
    }

    pub fn of_day(t: Language, day: &MarketDay) -> Self {
        let is_round = |&at: &usize| {
            day.clock(at).minutes_after_midnight().is_multiple_of(HOURS_BETWEEN_LABELS * 60)
        };
        let across = (0..day.intervals()).filter(is_round).chain([day.intervals()]);
        let slots = (0..day.intervals()).map(|at| day.label(at)).collect();
        Self::new(t, slots, across.map(|at| (at, day.label(at))).collect())
    }

    pub fn of_dates(t: Language, dates: impl Iterator<Item = Date>) -> Self {
        let slots: Vec<_> = dates.map(|date| t.short_date(&date)).collect();
        let every = slots.len().div_ceil(DATES_LABELLED).max(1);
        let across = slots.iter().cloned().enumerate().step_by(every).collect();
        Self::new(t, slots, across)
    }

    pub fn steps(self, name: &'static str, class: &'static str, values: &[impl Figure]) -> Self {
        self.column(name, values).mark(name, class, Form::Steps(decimals(values)))
    }

    pub fn line(self, name: &'static str, class: &'static str, values: &[impl Figure]) -> Self {
        self.column(name, values).mark(name, class, Form::Line(decimals(values)))
    }

    /// What lies between two series. It is not in the table, unless they are given columns.
    pub fn band(
        self,
        name: &'static str,
        class: &'static str,
        one: &[impl Figure],
        other: &[impl Figure],
    ) -> Self {
        self.mark(name, class, Form::Band(decimals(one), decimals(other)))
    }

    pub fn column(mut self, name: &'static str, values: &[impl Figure]) -> Self {
        self.columns.extend(Some((name, decimals(values))).filter(|(_, it)| is_known(it)));
        self
    }

    fn mark(mut self, name: &'static str, class: &'static str, form: Form) -> Self {
        self.marks.push((name, class, form));
        self
    }

    /// `None` if there is nothing to draw.
    pub fn draw(self, title: impl Into<String>, unit: impl Into<String>) -> Option<Drawing> {
        let values = self.marks.iter().flat_map(|(.., form)| form.values());
        let ticks = ticks(values.clone().min()?, values.max()?);
        let (low, high) = (ticks[0], ticks[ticks.len() - 1]);
        let depth = |value: Decimal| (high - value) / (high - low);
        let y = |value| (depth(value) * Decimal::from(HEIGHT)).round();
        let percent = |share: Decimal| (share * Decimal::ONE_HUNDRED).round_dp(2).to_string();
        let slots = self.slots.len();
        let across = |(at, label)| (percent(Decimal::from(at) / Decimal::from(slots)), label);
        let marks = self.marks.iter().map(|(name, class, form)| (*name, *class, form.path(y)));
        let cells =
            |at| self.columns.iter().map(move |(_, it)| it.get(at).copied().flatten().tidy());
        Some(Drawing {
            t: self.t,
            title: title.into(),
            unit: unit.into(),
            slots,
            up: ticks.iter().map(|&tick| (percent(depth(tick)), tick.tidy())).collect(),
            marks: marks.filter(|(.., path)| !path.is_empty()).collect(),
            columns: self.columns.iter().map(|(name, _)| *name).collect(),
            rows: (0..slots).map(|at| (self.slots[at].clone(), cells(at).collect())).collect(),
            across: self.across.into_iter().map(across).collect(),
        })
    }
}

impl Form {
    fn values(&self) -> impl Iterator<Item = Decimal> + Clone {
        let (one, other) = match self {
            Self::Steps(values) | Self::Line(values) => (values, &[][..]),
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
    fn a_drawing_has_round_ticks_gaps_where_nothing_is_known_and_no_empty_mark() {
        let values = |all: [Option<i64>; 4]| all.map(|value| value.map(Decimal::from));
        let award = values([Some(10), Some(10), None, Some(-4)]);
        let plan = values([Some(10), Some(6), Some(0), Some(-4)]);
        let drawing = Chart::new(Language::English, vec![String::new(); 4], Vec::new())
            .steps("Award", "", &award)
            .band("Short", "", &award, &plan)
            .band("Nothing", "", &plan, &plan)
            .steps("Unknown", "", &values([None; 4]))
            .draw("", "")
            .unwrap();
        let ticks: Vec<_> = drawing.up.iter().map(|(_, label)| label).collect();
        assert_eq!(ticks, ["-5", "0", "5", "10"]);
        // 15 MW span 1,000 units, downward from 10 MW.
        let paths: Vec<_> = drawing.marks.iter().map(|(.., path)| path).collect();
        assert_eq!(paths, ["M0 0h1L1 0h1M3 933h1", "M1 0h1V267h-1z"]);
        assert_eq!(drawing.columns, ["Award"]);
    }

    #[test]
    fn the_labels_of_a_short_day_follow_its_clocks() {
        let zone = "Europe/Berlin".parse().unwrap();
        let day = MarketDay::new("2026-03-29".parse().unwrap(), &zone, 15);
        let places = Chart::of_day(Language::English, &day).across.into_iter().map(|(at, _)| at);
        assert_eq!(Vec::from_iter(places), [0, 20, 44, 68, 92]);
    }

    #[test]
    fn the_rows_of_a_long_day_tell_its_two_hours_from_two_apart() {
        let zone = "Europe/Berlin".parse().unwrap();
        let day = MarketDay::new("2026-10-25".parse().unwrap(), &zone, 60);
        let slots = Chart::of_day(Language::English, &day).slots;
        assert_eq!(slots[1..5], ["01:00", "02:00+02:00", "02:00+01:00", "03:00"]);
    }
}
