//! Compares the runs of one backtest: with every product, with none, and without reserve.

use vppflow_domain::product::Product;
use vppflow_domain::units::Money;

use super::Report;
use super::amounts::summed;
use super::comparison::{Comparison, IntradayGain};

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
