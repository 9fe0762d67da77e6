//! The report as one HTML page that needs nothing else.

mod charts;

use askama::Template;

use super::operator::FIRST_BOUND_HOURS;
use super::traded_day::TradedDay;
use super::{LEARNING_DAYS, Report, Table};
use charts::Captioned;

/// How many days the forecast's chart shows.
const FORECAST_DAYS: usize = 7;

#[derive(Template)]
#[template(path = "backtest.html")]
struct Page<'a> {
    subject: &'a str,
    report: &'a Report,
    sections: [Section; 4],
    tables: Vec<Table>,
}

struct Section {
    heading: String,
    text: String,
    charts: Vec<Captioned>,
}

impl Report {
    /// `subject` says what was tested, such as the names of the files.
    pub fn page(&self, subject: &str) -> String {
        let tables = self.tables(usize::MAX).into_iter().chain([self.by_month()]).collect();
        Page { subject, report: self, sections: self.sections(), tables }.to_string()
    }

    fn sections(&self) -> [Section; 4] {
        let (days, currency) = (&self.daily[..], self.currency());
        let at = median_day(days);
        let (date, profit) = (days[at].date, self.amount(days[at].figures.profit));
        let first =
            at.saturating_sub(FORECAST_DAYS / 2).min(days.len().saturating_sub(FORECAST_DAYS));
        let week = &days[first..days.len().min(first + FORECAST_DAYS)];
        [
            Section {
                heading: "Cumulative profit".into(),
                text: format!(
                    "After costs and imbalance, following {LEARNING_DAYS} days of learning.{}",
                    if self.comparison.is_none() {
                        " Both yardsticks take whatever price comes."
                    } else {
                        ""
                    }
                ),
                charts: charts::cumulative_profit(days, self.comparison.as_ref(), currency),
            },
            Section {
                heading: "Forecast and actual prices".into(),
                text: format!("The days around {date}. Each was forecast on the morning before."),
                charts: charts::forecast(week, currency),
            },
            Section {
                heading: format!("Dispatch on {date}"),
                text: format!("A typical day, whose profit was {profit}."),
                charts: charts::dispatch(&days[at], &self.market.day(date), currency),
            },
            Section {
                heading: "Envelope history".into(),
                text: format!(
                    "Each envelope starts at {FIRST_BOUND_HOURS} hours of the fleet's full power, \
                     and is at zero while suspended. The simulated operator approves every bid and \
                     plan, and lets an envelope widen only once it has stopped one."
                ),
                charts: charts::envelopes(days),
            },
        ]
    }
}

/// By profit, among the days with an award, since an idle day shows nothing.
fn median_day(days: &[TradedDay]) -> usize {
    let is_awarded = |&at: &usize| !days[at].figures.awarded_mwh.is_zero();
    let mut ranked: Vec<usize> = (0..days.len()).filter(is_awarded).collect();
    ranked.sort_by_key(|&at| days[at].figures.profit);
    ranked.get(ranked.len() / 2).copied().unwrap_or_default()
}
