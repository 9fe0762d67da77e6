//! A backtest of several products, beside what else the fleet could have done.

use serde::Serialize;
use vppflow_domain::product::Product;
use vppflow_domain::units::{Money, Percent};

use super::Report;
use super::products::{ByProduct, summed};
use super::reserve_check::ReserveHours;

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// Of a run with no other product.
    pub day_ahead_alone_profit: Money,
    /// `None` without a reserve that is paid as bid.
    pub rule_of_thumb_profit: Option<Money>,
    pub rule_of_thumb_by_product: ByProduct,
    pub perfect_foresight_by_product: ByProduct,
    #[serde(flatten)]
    pub reserve: ReserveHours,
    /// `None` without an intraday auction.
    pub intraday: Option<IntradayGain>,
    /// For each traded day.
    #[serde(skip)]
    pub(super) day_ahead_alone: Vec<Money>,
}

/// On the days that have an intraday auction, what runs without reserve earn with them and without.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct IntradayGain {
    pub days: usize,
    pub profit: Money,
    pub day_ahead_alone_profit: Money,
    /// `None` unless the day-ahead auction alone earns something.
    pub gain_pct: Option<Percent>,
}

impl Comparison {
    /// `without_reserve` is `None` where `all` has no reserve, or no intraday auction.
    pub(super) fn of(all: &Report, alone: &Report, without_reserve: Option<&Report>) -> Self {
        let days = || all.daily.iter().filter_map(|day| day.detail.record.products.as_ref());
        let mut rule_of_thumb = summed(days().flat_map(|it| &it.rule_of_thumb));
        rule_of_thumb.values_mut().for_each(|sum| *sum = sum.rounded());
        let mut foreseen = summed(days().flat_map(|it| &it.perfect_foresight));
        let rest = all.total.perfect_foresight_profit - foreseen.values().copied().sum();
        foreseen.insert(Product::DAY_AHEAD, rest);
        Self {
            day_ahead_alone_profit: alone.total.profit,
            rule_of_thumb_profit: rule_of_thumb.values().copied().reduce(|sum, it| sum + it),
            rule_of_thumb_by_product: rule_of_thumb,
            perfect_foresight_by_product: foreseen,
            reserve: days().map(|it| it.reserve).sum(),
            intraday: IntradayGain::of(without_reserve.unwrap_or(all), alone),
            day_ahead_alone: alone.daily.iter().map(|day| day.figures.profit).collect(),
        }
    }
}

impl IntradayGain {
    fn of(with: &Report, alone: &Report) -> Option<Self> {
        let pairs = with.daily.iter().zip(&alone.daily);
        let pairs = pairs.filter(|(day, _)| {
            day.detail.record.products.as_ref().is_some_and(|it| it.has_intraday)
        });
        let profit: Money = pairs.clone().map(|it| it.0.figures.profit).sum();
        let before: Money = pairs.clone().map(|it| it.1.figures.profit).sum();
        let gain_pct =
            (profit - before).share_of(before.max(Money::ZERO)).map(|it| it.in_percent().rounded());
        let days = pairs.count();
        (days > 0).then_some(Self { days, profit, day_ahead_alone_profit: before, gain_pct })
    }
}
