//! A chart with its caption, and the table of its figures.

use askama::Template;
use rust_decimal::Decimal;
use vppflow_chart::{Form, Plot, Values};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::time::{Date, Timestamp};

use crate::figure::Figure;
use crate::language::Language;

pub struct Chart {
    t: Language,
    marks: vppflow_chart::Chart,
    /// The name of each row of the table.
    slots: Vec<String>,
    columns: Vec<(&'static str, Values)>,
    present: Option<(Decimal, String)>,
}

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Drawing {
    t: Language,
    title: String,
    unit: String,
    plot: Plot,
    columns: Vec<&'static str>,
    rows: Vec<(String, Vec<String>)>,
}

impl askama::filters::HtmlSafe for Drawing {}

fn decimals(values: &[impl Figure]) -> Values {
    values.iter().map(Figure::decimal).collect()
}

impl Chart {
    pub fn of_day(t: Language, day: &MarketDay) -> Self {
        let slots = (0..day.intervals()).map(|at| day.label(at)).collect();
        Self {
            t,
            marks: vppflow_chart::Chart::of_day(day),
            slots,
            columns: Vec::new(),
            present: None,
        }
    }

    pub fn of_dates(t: Language, dates: impl Iterator<Item = Date>) -> Self {
        let slots: Vec<_> = dates.map(|date| t.short_date(&date)).collect();
        let marks = vppflow_chart::Chart::of_names(slots.iter().map(|name| (name.clone(), 1)));
        Self { t, marks, slots, columns: Vec::new(), present: None }
    }

    /// With a line at that time, if it is within the day.
    pub fn at(self, day: &MarketDay, now: Option<Timestamp>) -> Self {
        let Some(now) = now else { return self };
        let [passed, length] =
            [now, day.end()].map(|it| Decimal::from(it.seconds_since(day.start())));
        let place = (Decimal::ONE_HUNDRED * passed / length).round_dp(2);
        let is_within = (day.start()..day.end()).contains(&now);
        Self { present: is_within.then(|| (place, day.zone().clock_at(now).to_string())), ..self }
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

    /// One with no known value is left out.
    pub fn column(mut self, name: &'static str, values: &[impl Figure]) -> Self {
        let values = Some(decimals(values)).filter(|it| it.iter().any(Option::is_some));
        self.columns.extend(values.map(|values| (name, values)));
        self
    }

    fn mark(self, name: &'static str, class: &'static str, form: Form) -> Self {
        Self { marks: self.marks.mark(name, class, form), ..self }
    }

    /// `None` if there is nothing to draw.
    pub fn draw(self, title: impl Into<String>, unit: impl Into<String>) -> Option<Drawing> {
        let (title, columns) = (title.into(), Vec::from_iter(self.columns.iter().map(|it| it.0)));
        let cells =
            |at| self.columns.iter().map(move |(_, it)| it.get(at).copied().flatten().tidy());
        let row = |(at, slot): (usize, &String)| (slot.clone(), Vec::from_iter(cells(at)));
        let rows = Vec::from_iter(self.slots.iter().enumerate().map(row));
        let tip = |(slot, cells): &(String, Vec<String>)| {
            let line = |tip, (name, cell)| format!("{tip}\n{name}: {cell}");
            columns.iter().zip(cells).fold(slot.clone(), line)
        };
        let mut plot = self.marks.plot(&title)?;
        plot.present = self.present;
        plot.tips = rows.iter().map(tip).collect();
        Some(Drawing { t: self.t, title, unit: unit.into(), plot, columns, rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_leaves_out_bands_and_unknown_series() {
        let day = MarketDay::new("2026-03-15".parse().unwrap(), &"UTC".parse().unwrap(), 60);
        let drawing = Chart::of_day(Language::English, &day)
            .steps("Award", "", &[10_u64; 24])
            .band("Short", "", &[10_u64; 24], &[6_u64; 24])
            .steps("Unknown", "", &[None::<u64>; 24])
            .draw("", "")
            .unwrap();
        assert_eq!(drawing.columns, ["Award"]);
        assert_eq!(drawing.plot.tips[1], "01:00\nAward: 10");
    }

    #[test]
    fn the_rows_of_a_long_day_tell_its_two_hours_from_two_apart() {
        let zone = "Europe/Berlin".parse().unwrap();
        let day = MarketDay::new("2026-10-25".parse().unwrap(), &zone, 60);
        let slots = Chart::of_day(Language::English, &day).slots;
        assert_eq!(slots[1..5], ["01:00", "02:00+02:00", "02:00+01:00", "03:00"]);
    }
}
