//! A backtest in figures and in words.

use serde::Serialize;
use vppflow_domain::figure::grouped;
use vppflow_domain::market::Market;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Percent, Price, Ratio};

use super::day::{Day, Detail, Figures};
use crate::desk::Desk;
use crate::history::NO_CURRENCY;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// How many were traded.
    pub days: usize,
    pub from: Date,
    pub to: Date,
    #[serde(flatten)]
    pub total: Figures,
    /// Of the awarded energy.
    pub shortfall_pct: Percent,
    /// The mean absolute error of p50.
    pub forecast_mae: Price,
    /// That of yesterday's prices.
    pub naive_mae: Price,
    /// How many of the prices lay from p10 to p90.
    pub coverage_pct: Percent,
    pub market: Market,
    pub notes: Vec<String>,
    pub daily: Vec<Day>,
    /// Every input, as a line for `vppflow run`.
    #[serde(skip)]
    pub inputs: Vec<String>,
}

impl Report {
    pub const ASSUMPTIONS: &str = "This assumes a price taker, whose bids move no price, and \
                                   units that carry out their plans in full.";

    /// Of one day or more, in date order.
    pub(super) fn of(daily: Vec<Day>, desk: Desk<'_>, notes: Vec<String>) -> Self {
        let total: Figures = daily.iter().sum();
        let intervals = || {
            daily.iter().flat_map(|day| (0..day.detail.prices.len()).map(|at| (&day.detail, at)))
        };
        let error = |forecast: fn(&Detail) -> &[Price]| {
            let errors = intervals().map(|(day, at)| (forecast(day)[at] - day.prices[at]).abs());
            Price::mean(errors).unwrap_or_default().rounded()
        };
        let covered = intervals().map(|(Detail { forecast, prices, .. }, at)| {
            let fan = forecast.p10.values[at]..=forecast.p90.values[at];
            Ratio::whole(fan.contains(&prices[at]).into())
        });
        let in_percent = |share: Option<Ratio>| share.unwrap_or_default().in_percent().rounded();
        Self {
            days: daily.len(),
            from: daily[0].date,
            to: daily[daily.len() - 1].date,
            total,
            shortfall_pct: in_percent(total.shortfall_mwh.share_of(total.awarded_mwh)),
            forecast_mae: error(|day| &day.forecast.p50.values),
            naive_mae: error(|day| &day.naive_forecast),
            coverage_pct: in_percent(Ratio::mean(covered)),
            market: desk.market,
            notes,
            daily,
            inputs: desk.inputs,
        }
    }

    pub fn heading(&self) -> String {
        let Self { days, from, to, market, .. } = self;
        let plural = if *days == 1 { "" } else { "s" };
        format!("{days} day{plural} traded, {from} to {to}, under the rules of {}.", market.profile)
    }

    /// The bids and the two yardsticks: a name, the profit, and its share of perfect foresight.
    pub fn standings(&self) -> [[String; 3]; 3] {
        [
            ("vppflow's bids", self.total.profit),
            ("Perfect foresight", self.total.perfect_foresight_profit),
            ("Yesterday's prices", self.total.naive_profit),
        ]
        .map(|(name, profit)| [name.into(), grouped(profit), self.total.share_in_words(profit)])
    }

    /// Empty if the prices name none.
    pub fn currency(&self) -> &str {
        if self.market.currency == NO_CURRENCY { "" } else { &self.market.currency }
    }

    pub(super) fn amount(&self, money: Money) -> String {
        format!("{} {}", grouped(money), self.currency()).trim_end().into()
    }

    /// What else there is to say of the result, in sentences.
    pub fn findings(&self) -> [String; 5] {
        let (total, currency) = (self.total, self.currency());
        let per_mwh =
            if currency.is_empty() { "per MWh".into() } else { format!("{currency}/MWh") };
        [
            "The yardsticks schedule each day on its own. The bids may keep energy overnight."
                .into(),
            format!(
                "The profit is {} settled, less {} of the resources' own costs.",
                self.amount(total.settlement),
                grouped(total.cost)
            ),
            format!(
                "Of {} MWh awarded, {} ({}%) went undelivered and was settled at real-time prices.",
                grouped(total.awarded_mwh),
                grouped(total.shortfall_mwh),
                self.shortfall_pct
            ),
            format!(
                "The forecast was off by {} {per_mwh} on average, and yesterday's prices by \
                 {}. {}% of prices lay from p10 to p90.",
                self.forecast_mae.rounded_to(2),
                self.naive_mae.rounded_to(2),
                self.coverage_pct.rounded_to(1)
            ),
            format!(
                "Of the bids and plans, envelopes released {} and a simulated operator {}.",
                grouped(total.released_alone),
                grouped(total.released_by_people)
            ),
        ]
    }
}
