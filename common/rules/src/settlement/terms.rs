//! The quantities and prices that a day is settled on, and the inputs that they came from.

use std::iter::Sum;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::{Award, Contract};
use vppflow_domain::kind::Kind;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::series::complete;
use vppflow_domain::settlement::Terms;
use vppflow_domain::state::{Contracts, Pool, Settlement, Sources};
use vppflow_domain::units::{Mwh, Price};

use crate::meters::Readout;

/// `None` while a real-time price is missing, or a day-ahead price at which something is traded.
pub fn gather(pool: &Pool<'_>, day: &MarketDay, readout: &Readout) -> Option<Settlement> {
    let date = day.date();
    let (award, contracts) = (pool.get::<Award>(&date), pool.read::<Contracts>(&date));
    let (prices, sources) = (pool.read::<DayPrices>(&date), pool.read::<Sources>(&date));
    let real_time = complete(&prices.real_time)?;
    let day_ahead = |at: usize| match &award {
        Some(award) => Some(award.clearing_price_per_mwh.values[at]),
        None => *prices.day_ahead.get(at)?,
    };
    let contracts_at = |at: usize| {
        let figures =
            move |it: &Contract| (it.contracted_mwh.values[at], it.price_per_mwh.values[at]);
        contracts.0.values().map(figures)
    };

    let interval_minutes = settled_minutes(pool, day);
    let periods = Periods { day, length: (interval_minutes / day.interval_minutes()).into() };
    let terms = Terms {
        interval_minutes,
        contracted_mwh: periods.sums(|at| contracts_at(at).map(|(mwh, _)| mwh).sum()),
        contract_amount: periods.sums(|at| contracts_at(at).map(|(mwh, price)| mwh * price).sum()),
        awarded_mwh: periods
            .sums(|at| award.as_ref().map_or(Mwh::ZERO, |it| it.awarded_mwh.values[at])),
        metered_mwh: periods.sums(|at| readout.total[at] * day.hours()),
        day_ahead: periods.means(day_ahead),
        real_time: complete(&periods.means(|at| Some(real_time[at])))?,
    };
    let is_traded = |at: usize| terms.awarded_mwh[at] != terms.contracted_mwh[at];
    if terms.day_ahead.iter().enumerate().any(|(at, price)| price.is_none() && is_traded(at)) {
        return None;
    }

    let mut inputs = readout.inputs.clone();
    inputs.extend(contracts.0.keys().map(|id| format!("{}/{id}", Kind::Contract)));
    inputs.extend(sources.real_time.inputs().cloned());
    match &sources.award {
        Some(award) => inputs.extend([award.clone()]),
        None => inputs.extend(sources.day_ahead.inputs().cloned()),
    }
    Some(Settlement { terms, inputs, entry_seq: None })
}

/// A correction keeps to the rule by which its day was first settled.
fn settled_minutes(pool: &Pool<'_>, day: &MarketDay) -> u16 {
    match pool.settlement(day.date()) {
        Some((_, earlier)) => earlier.terms.interval_minutes,
        None if pool.settings().market.hourly_settlement => 60,
        None => day.interval_minutes(),
    }
}

/// A day's intervals, in the runs that are settled as one.
struct Periods<'d> {
    day: &'d MarketDay,
    length: usize,
}

impl Periods<'_> {
    fn each(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (intervals, length) = (self.day.intervals(), self.length);
        (0..intervals).step_by(length).map(move |first| first..intervals.min(first + length))
    }

    fn sums<T: Sum>(&self, value: impl Fn(usize) -> T) -> Vec<T> {
        self.each().map(|period| period.map(&value).sum()).collect()
    }

    fn means(&self, price: impl Fn(usize) -> Option<Price>) -> Vec<Option<Price>> {
        self.each()
            .map(|period| Price::mean(period.map(&price).collect::<Option<Vec<_>>>()?))
            .collect()
    }
}
