//! The quantities and prices that a day is settled on, and the inputs that they came from.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::iter::Sum;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::commitment::{Commitment, DealKind};
use vppflow_domain::own_use;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::product::Product;
use vppflow_domain::settlement::{Terms, Traded};
use vppflow_domain::units::{Mwh, Price};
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
    let cleared = commitments.clearing_prices();
    let day_ahead =
        |at: usize| cleared.map_or_else(|| *prices.day_ahead.get(at)?, |it| Some(it[at]));
    let contracts_at =
        |at: usize| commitments.of(DealKind::Contract).filter_map(move |it| it.at(at));

    let (sites, power) = (&readout.sites, readout.power_of(capability));
    let traded = own_use::traded(readout.total.clone(), sites, &power);

    let (interval_minutes, dual_prices) = rules(pool, day);
    let periods = Periods { day, length: (interval_minutes / day.interval_minutes()).into() };
    let award = commitments.award(&Product::DAY_AHEAD);
    let is_intraday =
        |it: &&Commitment| it.kind != DealKind::Activation && !it.product.is_day_ahead();
    let mut terms = Terms {
        interval_minutes,
        contracted_mwh: periods.sums(|at| contracts_at(at).map(|(mwh, _)| mwh).sum()),
        contract_amount: periods.sums(|at| contracts_at(at).map(|(mwh, price)| mwh * price).sum()),
        awarded_mwh: periods.sums(|at| award.and_then(|it| it.at(at)).unwrap_or_default().0),
        intraday: periods.by_product(commitments.physical().filter(is_intraday)),
        activations: periods.by_product(commitments.of(DealKind::Activation)),
        metered_mwh: periods.sums(|at| traded[at] * day.hours()),
        day_ahead: periods.means(day_ahead),
        real_time: Vec::new(),
        dual_prices,
        own_use: own_use::value(sites, day.hours(), &power),
    };
    terms.real_time = imbalance_prices(&terms, &periods, &prices)?;
    let is_traded = |at: usize| terms.awarded_mwh[at] != terms.contracted_mwh[at];
    if terms.day_ahead.iter().enumerate().any(|(at, price)| price.is_none() && is_traded(at)) {
        return None;
    }

    let mut inputs = readout.inputs.clone();
    inputs.extend(commitments.list.iter().map(|it| it.input.clone()));
    inputs.extend(sources.real_time.inputs().cloned());
    if dual_prices {
        inputs.extend(
            sources.real_time_long.inputs().chain(sources.real_time_short.inputs()).cloned(),
        );
    }
    if cleared.is_none() {
        inputs.extend(sources.day_ahead.inputs().cloned());
    }
    Some(Settlement { terms, inputs, entry_seq: None })
}

/// The price of each period's imbalance. `None` while one is missing.
fn imbalance_prices(
    terms: &Terms,
    periods: &Periods<'_>,
    prices: &DayPrices,
) -> Option<Vec<Price>> {
    let [single, long, short] =
        [&prices.real_time, &prices.real_time_long, &prices.real_time_short]
            .map(|all| periods.means(|at| *all.get(at)?));
    let price = |at: usize| match terms.imbalance_mwh(at).cmp(&Mwh::ZERO) {
        _ if !terms.dual_prices => single[at],
        Ordering::Greater => long[at],
        Ordering::Less => short[at],
        // Only here can another price not change the amount.
        Ordering::Equal => long[at].or(short[at]).or(single[at]),
    };
    (0..single.len()).map(price).collect()
}

/// How many minutes are settled as one, and whether each side has its own price. A correction keeps
/// to the rules by which its day was first settled.
fn rules(pool: &Pool<'_>, day: &MarketDay) -> (u16, bool) {
    let market = &pool.settings().market;
    match pool.settlement(day.date()) {
        Some((_, earlier)) => (earlier.terms.interval_minutes, earlier.terms.dual_prices),
        None if market.hourly_settlement => (60, market.dual_imbalance_prices),
        None => (day.interval_minutes(), market.dual_imbalance_prices),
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

    /// Each deal keeps its own price in every interval.
    fn by_product<'c>(
        &self,
        deals: impl Iterator<Item = &'c Commitment>,
    ) -> BTreeMap<Product, Vec<Traded>> {
        let mut by_product = BTreeMap::<_, Vec<_>>::new();
        deals.for_each(|deal| by_product.entry(&deal.product).or_default().push(deal));
        let traded = |deals: &[&Commitment], at: usize| {
            let all = deals.iter().filter_map(|it| it.at(at));
            all.map(|(mwh, price)| Traded { mwh, amount: mwh * price }).sum::<Traded>()
        };
        (by_product.into_iter())
            .map(|(product, deals)| (product.clone(), self.sums(|at| traded(&deals, at))))
            .collect()
    }

    fn means(&self, price: impl Fn(usize) -> Option<Price>) -> Vec<Option<Price>> {
        self.each()
            .map(|period| Price::mean(period.map(&price).collect::<Option<Vec<_>>>()?))
            .collect()
    }
}
