//! What the report says of reserve and the intraday auctions.

use vppflow_domain::figure::grouped;
use vppflow_domain::product::Product;
use vppflow_domain::units::Money;

use super::{Report, Table};
use crate::backtest::comparison::{Comparison, IntradayGain};
use crate::backtest::traded_day::TradedDay;

impl Report {
    /// In the order of the gates.
    pub(super) fn by_product(&self) -> Option<Table> {
        let other = self.comparison.as_ref()?;
        let products = other.perfect_foresight_by_product.keys().cloned().collect();
        let row = |name: &str, figures: [Option<Money>; 4]| {
            let figures = figures.map(|it| it.map(grouped).unwrap_or_default());
            [name.to_owned()].into_iter().chain(figures).collect()
        };
        let own = |product: &Product| {
            [
                self.profit_by_product.get(product).copied(),
                product.is_day_ahead().then_some(other.day_ahead_alone_profit),
                other.rule_of_thumb_by_product.get(product).copied(),
                other.perfect_foresight_by_product.get(product).copied(),
            ]
        };
        let total = [
            Some(self.total.profit),
            Some(other.day_ahead_alone_profit),
            other.rule_of_thumb_profit,
            Some(self.total.perfect_foresight_profit),
        ];
        let auctions = self.market.timetable(&products, self.from);
        let rows = auctions.iter().map(|it| row(it.product.as_str(), own(&it.product)));
        Some(Table {
            heading: "By product",
            text: "An intraday auction bears the running costs that it added. DAY_AHEAD has the rest, and imbalance.",
            columns: vec![
                "Product",
                "vppflow's bids",
                "Day-ahead alone",
                "Rule of thumb",
                "Perfect foresight",
            ],
            rows: rows.chain([row("Total", total)]).collect(),
        })
    }

    pub(super) fn product_findings(&self) -> Vec<String> {
        let Some(other) = &self.comparison else { return Vec::new() };
        let mut products =
            self.profit_by_product.keys().filter_map(|it| self.market.products.get(it));
        let has_reserve = products.any(|it| it.reserve.is_some());
        let mut all = if has_reserve { self.of_reserve(other) } else { Vec::new() };
        all.extend(other.intraday.iter().flat_map(|it| self.of_intraday(it, has_reserve)));
        all
    }

    fn of_reserve(&self, other: &Comparison) -> Vec<String> {
        let is_short = |day: &&TradedDay| {
            day.products.as_ref().is_some_and(|it| !it.reserve.reserve_not_held_mw_hours.is_zero())
        };
        let mut short = self.daily.iter().filter(is_short);
        let not_held = short.next().map_or("All of it was held.".into(), |first| {
            let (hours, days) =
                (grouped(other.reserve.reserve_not_held_mw_hours), 1 + short.count());
            format!(
                "{hours} were not held, and no penalty is counted. Days with any: {days}, from {}.",
                first.date
            )
        });
        let rule_of_thumb = other.rule_of_thumb_profit.map(|profit| {
            let times = self.total.profit.share_of(profit.max(Money::ZERO));
            let times = times.map(|it| format!(" The bids earned {} times as much.", it.rounded_to(3)));
            format!(
                "The rule of thumb offers all the reserve that is paid as bid, at 0.8 of yesterday's average price.{}",
                times.unwrap_or_default()
            )
        });
        let always = [
            format!(
                "Of {} MW-hours of reserve offered, {} were at or below the marginal price, and sold. {not_held}",
                grouped(other.reserve.reserve_offered_mw_hours.rounded_to(0)),
                grouped(other.reserve.reserve_sold_mw_hours.rounded_to(0))
            ),
            "Activation is not simulated: reserve is never called, so its energy, income and wear are left out.".into(),
            "Perfect foresight is an upper bound on the total. It is paid every marginal price, and trades energy as if it held no reserve.".into(),
        ];
        always.into_iter().chain(rule_of_thumb).collect()
    }

    fn of_intraday(&self, gain: &IntradayGain, has_reserve: bool) -> [String; 2] {
        let percent = gain.gain_pct.map(|it| format!(": a gain of {}%", it.rounded_to(1)));
        [
            format!(
                "Days with an intraday auction: {}. {} they earn {} with those auctions, and {} without{}.",
                gain.days,
                if has_reserve { "With no reserve sold," } else { "Together" },
                self.amount(gain.profit),
                grouped(gain.day_ahead_alone_profit),
                percent.unwrap_or_default()
            ),
            "Perfect foresight knows every intraday price, and takes the best position in each auction.".into(),
        ]
    }
}
