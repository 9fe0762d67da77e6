//! The quantities and prices that a day is settled on, and the inputs that they came from.

use std::iter::Sum;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::commitment::Product;
use vppflow_domain::own_use;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::series::complete;
use vppflow_domain::settlement::Terms;
use vppflow_domain::units::Price;
use vppflow_plant::FleetCapability;
use vppflow_state::{Pool, Settlement, Sources};

use crate::meters::Readout;

/// `None` while a real-time price is missing, or a day-ahead price at which something is traded.
pub fn gather(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    readout: &Readout,
) -> Option<Settlement> {
    let (day, date) = (capability.day(), capability.day().date());
    let commitments = pool.commitments(date);
    let (prices, sources) = (pool.read::<DayPrices>(&date), pool.read::<Sources>(&date));
    let real_time = complete(&prices.real_time)?;
    let cleared = commitments.clearing_prices();
    let day_ahead =
        |at: usize| cleared.map_or_else(|| *prices.day_ahead.get(at)?, |it| Some(it[at]));
    let contracts_at =
        |at: usize| commitments.of(Product::Contract).filter_map(move |it| it.at(at));

    let (sites, power) = (&readout.sites, readout.power_of(capability));
    let traded = own_use::traded(readout.total.clone(), sites, &power);

    let interval_minutes = settled_minutes(pool, day);
    let periods = Periods { day, length: (interval_minutes / day.interval_minutes()).into() };
    let terms = Terms {
        interval_minutes,
        contracted_mwh: periods.sums(|at| contracts_at(at).map(|(mwh, _)| mwh).sum()),
        contract_amount: periods.sums(|at| contracts_at(at).map(|(mwh, price)| mwh * price).sum()),
        awarded_mwh: periods.sums(|at| commitments.position_mwh(at)),
        metered_mwh: periods.sums(|at| traded[at] * day.hours()),
        day_ahead: periods.means(day_ahead),
        real_time: complete(&periods.means(|at| Some(real_time[at])))?,
        own_use: own_use::value(sites, day.hours(), &power),
    };
    let is_traded = |at: usize| terms.awarded_mwh[at] != terms.contracted_mwh[at];
    if terms.day_ahead.iter().enumerate().any(|(at, price)| price.is_none() && is_traded(at)) {
        return None;
    }

    let mut inputs = readout.inputs.clone();
    inputs.extend(commitments.list.iter().map(|it| it.input.clone()));
    inputs.extend(sources.real_time.inputs().cloned());
    if cleared.is_none() {
        inputs.extend(sources.day_ahead.inputs().cloned());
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
