//! A backtest in figures and in words.

mod by_product;
mod tables;

use std::collections::BTreeMap;

use serde::Serialize;
pub use tables::Table;
use vppflow_domain::figure::grouped;
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mwh, Percent, Price, Ratio};

use super::amounts::{ByProduct, summed};
use super::comparison::Comparison;
use super::earnings::ResourceResult;
use super::limit_costs::LimitCost;
use super::traded_day::{Detail, Figures, TradedDay};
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
    /// They add up to `profit`. `DAY_AHEAD` has all that no other product has.
    pub profit_by_product: ByProduct,
    /// `None` if the day-ahead auction is the only one.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    /// Of the awarded energy.
    pub shortfall_pct: Percent,
    /// The mean absolute error of p50.
    pub forecast_mae: Price,
    /// That of yesterday's prices.
    pub naive_mae: Price,
    /// How many of the prices lay from p10 to p90.
    pub coverage_pct: Percent,
    /// The days on which a bid or a plan went to a person, and on how many each check sent one.
    pub days_held: usize,
    pub days_held_by: BTreeMap<String, usize>,
    pub resources: Vec<ResourceResult>,
    /// By how much perfect foresight earns more with each limit lifted. They do not add up.
    pub limits: Vec<LimitCost>,
    pub market: Market,
    pub notes: Vec<String>,
    pub daily: Vec<TradedDay>,
    /// Every input, as a line for `vppflow run`.
    #[serde(skip)]
    pub inputs: Vec<String>,
}

impl Report {
    pub const ASSUMPTIONS: &str = "This assumes a price taker, whose bids move no price, and \
                                   units that follow their plans as far as sun and connections allow.";

    /// Of one day or more, in date order.
    pub(super) fn of(
        daily: Vec<TradedDay>,
        resources: Vec<ResourceResult>,
        limits: Vec<LimitCost>,
        desk: Desk<'_>,
        notes: Vec<String>,
    ) -> Self {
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
        let mut days_held_by = BTreeMap::new();
        for code in daily.iter().flat_map(|day| &day.held_by) {
            *days_held_by.entry(code.clone()).or_default() += 1;
        }
        let others = daily.iter().filter_map(|day| day.detail.record.products.as_ref());
        let mut profit_by_product = summed(others.flat_map(|it| &it.profit));
        let rest = total.profit - profit_by_product.values().copied().sum();
        profit_by_product.insert(Product::DAY_AHEAD, rest);
        Self {
            profit_by_product,
            comparison: None,
            days_held: daily.iter().filter(|day| !day.held_by.is_empty()).count(),
            days_held_by,
            resources,
            limits,
            days: daily.len(),
            from: daily[0].date,
            to: daily[daily.len() - 1].date,
            total,
            shortfall_pct: in_percent(total.shortfall_mwh.share_of(total.awarded_mwh)),
            forecast_mae: error(|day| &day.forecast.p50.values),
            naive_mae: error(|day| &day.record.naive_forecast),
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

    /// The bids and the yardsticks: a name, the profit, and its share of perfect foresight.
    pub fn standings(&self) -> Vec<[String; 3]> {
        let (total, other) = (self.total, self.comparison.as_ref());
        let all = [
            ("vppflow's bids", Some(total.profit)),
            ("Day-ahead alone", other.map(|it| it.day_ahead_alone_profit)),
            ("Rule of thumb", other.and_then(|it| it.rule_of_thumb_profit)),
            ("Perfect foresight", Some(total.perfect_foresight_profit)),
            ("Yesterday's prices", other.is_none().then_some(total.naive_profit)),
        ];
        let row = |name: &str, profit| [name.into(), grouped(profit), total.share_in_words(profit)];
        all.into_iter().filter_map(|(name, profit)| Some(row(name, profit?))).collect()
    }

    /// Empty if the prices name none.
    pub fn currency(&self) -> &str {
        if self.market.currency == NO_CURRENCY { "" } else { &self.market.currency }
    }

    pub(super) fn amount(&self, money: Money) -> String {
        format!("{} {}", grouped(money), self.currency()).trim_end().into()
    }

    /// What else there is to say of the result, in sentences.
    pub fn findings(&self) -> Vec<String> {
        let (total, currency) = (self.total, self.currency());
        let per_mwh =
            if currency.is_empty() { "per MWh".into() } else { format!("{currency}/MWh") };
        let always = [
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
        ];
        let others = self.where_they_apply().into_iter().flatten();
        self.product_findings().into_iter().chain(always).chain(others).collect()
    }

    fn where_they_apply(&self) -> [Option<String>; 5] {
        let Figures { contract_profit, own_use_saving, overload_mwh, .. } = self.total;
        let checks = Vec::from_iter(
            self.days_held_by.iter().map(|(code, days)| format!("{code} on {days}")),
        );
        let solar = || self.resources.iter().filter(|it| it.unused_mwh.is_some());
        let sum = |part: fn(&ResourceResult) -> Mwh| solar().map(part).sum::<Mwh>();
        let (unused, missed) =
            (sum(|it| it.unused_mwh.unwrap_or_default()), sum(|it| it.missed_mwh));
        [
            (self.days_held > 0).then(|| format!("Days that needed the operator: {}. Checks: {}.", self.days_held, checks.join(", "))),
            (!own_use_saving.is_zero()).then(|| {
                let amount = self.amount(own_use_saving);
                format!("The profit also includes {amount} that sites saved by using their own power.")
            }),
            (!contract_profit.is_zero()).then(|| {
                let amount = self.amount(contract_profit);
                format!("Against day-ahead prices the contracts made {amount}, which all three profits include.")
            }),
            solar().next().map(|_| {
                format!(
                    "The sun gave {} MWh, of which {} were curtailed or above the forecast. It fell {} MWh short of the set-points.",
                    grouped(sum(|it| it.delivered_mwh) + unused),
                    grouped(unused),
                    grouped(missed)
                )
            }),
            (!overload_mwh.is_zero()).then(|| {
                format!("Load drew {} MWh beyond import limits, though no resource added to that.", grouped(overload_mwh))
            }),
        ]
    }
}
