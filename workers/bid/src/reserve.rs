//! What a bid for reserve rests on.

use std::cmp::Ordering;
use std::sync::Arc;

use vppflow_domain::auction::Auction;
use vppflow_domain::event::Event;
use vppflow_domain::prices::{BlockPrices, DayPrices};
use vppflow_domain::product::Product;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::reserve::{PriceUnit, Pricing, ReserveBlock, ReserveRules};
use vppflow_domain::series::complete;
use vppflow_domain::time::Date;
use vppflow_domain::units::{CapacityPrice, Price};
use vppflow_planner::forecast::{Forecast, RESERVE_DAYS, ReserveDay, ReserveForecast};
use vppflow_planner::reserve::{Situation, Tender};
use vppflow_plant::FleetCapability;
use vppflow_state::{Order, Pool};

/// An offer that is paid its own price would be a blind guess without earlier prices.
pub fn check_history(pool: &Pool<'_>, auction: &Auction) -> Result<(), Refusal> {
    let Some(rules) = auction.reserve.filter(|it| it.pricing == Pricing::AsBid) else {
        return Ok(());
    };
    let (product, date) = (&auction.product, auction.date);
    let mut earlier =
        (1..=RESERVE_DAYS).filter_map(|days| pool.get::<DayPrices>(&date.plus_days(-days)));
    if earlier.any(|it| marginal(&it, product, &rules).is_some()) {
        return Ok(());
    }
    let cause = format!("is {product}, which is paid as bid, and no earlier day has its prices");
    Err(Refusal::at(Code::NoPriceHistory, "product", cause)
        .remedy("Send `prices` with its `reserves` for the last days, or send your own `bid`."))
}

/// The offers, and the median of each block's forecast.
pub fn offers(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    auction: &Auction,
    energy: &Forecast,
) -> (Vec<ReserveBlock>, Vec<CapacityPrice>) {
    let (date, sold) = (auction.date, pool.reserves_beside(auction.date, &auction.product));
    let history = History::of(pool, auction);
    let Some(own) = history.tender(auction) else { return Default::default() };
    let mut open = pool.timetable(date);
    open.retain(|it| {
        it.product != auction.product && sold.iter().all(|sold| sold.product != it.product)
    });
    let tenders = |when: Ordering| {
        let closing = open.iter().filter(|it| it.gate_closure.cmp(&auction.gate_closure) == when);
        Vec::from_iter(closing.filter_map(|it| history.tender(it)))
    };
    let offers = vppflow_planner::reserve::offers(&Situation {
        position: &pool.commitments(date).scheduled_mw(),
        beside: &tenders(Ordering::Equal),
        later: &tenders(Ordering::Greater),
        capability: &capability.having_sold(sold),
        own: &own,
        energy,
    });
    (offers, own.forecast.iter().flat_map(ReserveForecast::medians).collect())
}

/// The prices that are known when an auction closes.
struct History<'a> {
    pool: &'a Pool<'a>,
    closing: &'a Auction,
    /// Oldest first, and last the day itself. Each has the change that was expected in the price of energy.
    days: Vec<(Date, Arc<DayPrices>, Vec<Price>)>,
}

impl<'a> History<'a> {
    fn of(pool: &'a Pool<'a>, closing: &'a Auction) -> Self {
        let date = closing.date;
        let mut all = pool.scan::<DayPrices>(
            date.plus_days(-RESERVE_DAYS)..date,
            Order::Ascending,
            usize::MAX,
        );
        all.push((date, pool.read(&date)));
        let day = |at: usize| {
            let (date, prices) = all[at].clone();
            let before =
                at.checked_sub(1).map(|it| &all[it]).filter(|it| it.0 == date.plus_days(-1));
            (
                date,
                prices,
                before.and_then(|it| energy_change(pool, date, &it.1)).unwrap_or_default(),
            )
        };
        Self { days: (0..all.len()).map(day).collect(), pool, closing }
    }

    fn tender(&self, auction: &Auction) -> Option<Tender> {
        let (market, product, rules) =
            (&self.pool.settings().market, &auction.product, auction.reserve?);
        let others = market.products.keys().filter_map(|it| market.auction(it, auction.date));
        let earlier =
            others.filter(|it| it.reserve.is_some() && it.gate_closure < auction.gate_closure);
        let earlier = earlier.max_by_key(|it| it.gate_closure);
        let known = |(date, prices, change): &(Date, Arc<DayPrices>, Vec<Price>)| {
            let has_closed =
                |it: &&Auction| *date < auction.date || it.gate_closure < self.closing.gate_closure;
            let earlier = earlier.as_ref().filter(has_closed);
            ReserveDay {
                date: *date,
                marginal: Vec::new(),
                average: Vec::new(),
                earlier: earlier
                    .and_then(|it| marginal(prices, &it.product, &rules))
                    .unwrap_or_default(),
                energy_change: by_block(change, &rules),
            }
        };
        let (today, past) = self.days.split_last()?;
        let past = Vec::from_iter(past.iter().filter_map(|it| {
            let (marginal, BlockPrices { average, .. }) =
                (marginal(&it.1, product, &rules)?, it.1.reserves.get(product)?);
            Some(ReserveDay {
                marginal,
                average: complete(average).unwrap_or_default(),
                ..known(it)
            })
        }));
        let hours = if rules.price_unit == PriceUnit::PerMw { rules.block_hours } else { 1 };
        let forecast =
            ReserveForecast::of(&known(today), &past, CapacityPrice::whole(hours.into()));
        Some(Tender { product: product.clone(), rules, from: auction.window.start, forecast })
    }
}

fn marginal(
    prices: &DayPrices,
    product: &Product,
    rules: &ReserveRules,
) -> Option<Vec<CapacityPrice>> {
    complete(&prices.reserves.get(product)?.marginal).filter(|it| it.len() == rules.block_count())
}

/// The day's published forecast less the prices of the day before, in the first interval of each hour.
fn energy_change(pool: &Pool<'_>, date: Date, before: &DayPrices) -> Option<Vec<Price>> {
    let output = pool.output(pool.day(date).forecast?);
    let Event::SituationForecast(forecast) = &output.event else { return None };
    let (expected, known) = (&forecast.quantiles.p50.values, &before.day_ahead);
    let change = |hour: usize| {
        Some(expected[hour * expected.len() / 24] - (*known.get(hour * known.len() / 24)?)?)
    };
    (0..24).map(change).collect()
}

fn by_block(hourly: &[Price], rules: &ReserveRules) -> Vec<Price> {
    let blocks = hourly.chunks(rules.block_hours.into());
    blocks.filter_map(|it| Price::mean(it.iter().copied())).collect()
}
