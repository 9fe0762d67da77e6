//! The report's tables, for the terminal and the page alike.

use std::fmt::Display;

use vppflow_domain::figure::grouped;
use vppflow_domain::units::Money;

use super::Report;
use crate::backtest::earnings::ResourceResult;
use crate::backtest::limit_costs::LimitCost;
use crate::backtest::traded_day::{Figures, TradedDay};

#[derive(Debug)]
pub struct Table {
    pub heading: &'static str,
    /// How to read it. It may be empty.
    pub text: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl Report {
    /// The products, the resources whose profits are the `most` largest in size, and what each limit cost.
    pub fn tables(&self, most: usize) -> Vec<Table> {
        let limits = Table {
            heading: "What each limit cost",
            text: match self.comparison {
                None => {
                    "How much more perfect foresight earns with that one limit lifted. These do not add up."
                }
                Some(_) => {
                    "How much more perfect foresight earns day-ahead with that one limit lifted. These do not add up."
                }
            },
            columns: vec!["Limit", "Of", "Cost"],
            rows: self.limits.iter().map(limit_row).collect(),
        };
        let all = self.by_product().into_iter().chain([self.by_resource(most), limits]);
        all.filter(|it| !it.rows.is_empty()).collect()
    }

    fn by_resource(&self, most: usize) -> Table {
        let mut ranked = Vec::from_iter(&self.resources);
        ranked.sort_by_key(|it| -it.profit.abs());
        let (named, others) = ranked.split_at(most.min(ranked.len()));
        let columns =
            vec!["Resource", "Profit", "Delivered MWh", "Absorbed MWh", "Cycles", "Starts"];
        let profit_row = |name: String, profit: Money| {
            let mut row = vec![name, grouped(profit)];
            row.resize(columns.len(), String::new());
            row
        };
        let mut rows = Vec::from_iter(named.iter().copied().map(resource_row));
        if !others.is_empty() {
            rows.push(profit_row(
                format!("{} others", others.len()),
                others.iter().map(|it| it.profit).sum(),
            ));
        }
        let contracts =
            self.total.contract_profit - ranked.iter().map(|it| it.contract_profit).sum();
        let own = ranked.iter().map(|it| it.profit).sum();
        let sold: Money = self.daily.iter().map(|it| it.detail.record.own_use.market_value).sum();
        let own_use = self.total.own_use_saving - sold.rounded();
        let products = self.daily.iter().filter_map(|it| it.detail.record.products.as_ref());
        let intraday = products.map(|it| it.beyond_day_ahead).sum::<Money>().rounded();
        let explained = contracts + own_use + intraday + own;
        let rest = [
            ("Intraday, beyond day-ahead prices", intraday),
            ("Own use, beyond its market value", own_use),
            ("The pool's own contracts", contracts),
            ("Awards not planned, and rounding", self.total.profit - explained),
        ];
        rows.extend(
            rest.into_iter()
                .filter(|it| !it.1.is_zero())
                .map(|(name, profit)| profit_row(name.into(), profit)),
        );
        Table { heading: "By resource", text: "", columns, rows }
    }

    pub(in crate::backtest) fn by_month(&self) -> Table {
        let months = self.daily.chunk_by(|one, next| one.date.month() == next.date.month());
        Table {
            heading: "By month",
            text: "",
            columns: vec![
                "Month",
                "Days",
                "Profit",
                "Share",
                "Perfect foresight",
                "Yesterday's prices",
                "Undelivered MWh",
            ],
            rows: months.map(month_row).collect(),
        }
    }
}

fn or_blank(figure: Option<impl Display>) -> String {
    figure.map(grouped).unwrap_or_default()
}

fn resource_row(it: &ResourceResult) -> Vec<String> {
    vec![
        it.id.to_string(),
        grouped(it.profit),
        grouped(it.delivered_mwh.rounded_to(1)),
        grouped(it.absorbed_mwh.rounded_to(1)),
        or_blank(it.cycles.map(|it| it.rounded_to(1))),
        or_blank(it.starts),
    ]
}

fn limit_row(it: &LimitCost) -> Vec<String> {
    let whose = match it.ids.len() - 1 {
        0 => it.ids[0].to_string(),
        more => format!("{} and {more} more", it.ids[0]),
    };
    vec![it.limit.in_words().into(), whose, grouped(it.cost)]
}

fn month_row(days: &[TradedDay]) -> Vec<String> {
    let sum: Figures = days.iter().sum();
    vec![
        days[0].date.month().to_string(),
        days.len().to_string(),
        grouped(sum.profit),
        sum.share_in_words(sum.profit),
        grouped(sum.perfect_foresight_profit),
        grouped(sum.naive_profit),
        grouped(sum.shortfall_mwh),
    ]
}
