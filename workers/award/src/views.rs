//! Trading days: their totals, and their forecasts of sun and load.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use vppflow_domain::by_product::ByProduct;
use vppflow_domain::commitment::Commitments;
use vppflow_domain::own_use;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::segment::{most_bought, most_sold};
use vppflow_domain::series::absolute_energy;
use vppflow_domain::settlement::SettledInterval;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Mwh};
use vppflow_plant::{Fleet, PowerForecasts};
use vppflow_state::{Pool, Review, ReviewKey, TradingDay};
use vppflow_views::{
    DayCurves, DaySummary, PageBuilder, PowerForecastItem, SettlementParts, narrative,
};

pub fn days(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<TradingDay, _>(pool, |&date, _| summary(pool, date))
}

pub fn power_forecasts(
    pool: &Pool<'_>,
    page: PageBuilder,
    date: Date,
) -> Result<PageBuilder, Refusal> {
    let (all, rest) =
        (pool.read::<PowerForecasts>(&date), (page.after::<String>()?, Bound::Unbounded));
    let loads =
        all.connections.iter().map(|(id, it)| (format!("connection/{id}"), None, Some(id), it));
    let outputs =
        all.resources.iter().map(|(id, it)| (format!("resource/{id}"), Some(id), None, it));
    let items = loads.chain(outputs).filter(|(place, ..)| rest.contains(place));
    Ok(page.fill(items.map(|(place, resource, connection, it)| {
        let (resource_id, connection_id) = (resource.cloned(), connection.cloned());
        let mw = pool.market_day(date).series(it.mw.iter().copied());
        (place, PowerForecastItem { resource_id, connection_id, basis: it.basis, mw })
    })))
}

fn summary(pool: &Pool<'_>, date: Date) -> DaySummary {
    let (day, hours) = (pool.day(date), pool.market_day(date).hours());
    let review = latest_review(pool, date);
    DaySummary {
        market_date: date,
        bid_id: day.bid().and_then(|seq| pool.proposal_id(seq)),
        bid_ids: (day.bids.iter().filter(|(product, _)| !product.is_day_ahead()))
            .filter_map(|(product, &seq)| Some((product.clone(), pool.proposal_id(seq)?)))
            .collect(),
        plan_id: day.plan.and_then(|seq| pool.proposal_id(seq)),
        waiting_ids: pool
            .inbox()
            .iter()
            .filter(|it| it.market_date == Some(date))
            .map(|it| it.reference.proposal_id.clone())
            .collect(),
        awarded_mwh: position(&pool.commitments(date)).map(|mw| absolute_energy(&mw, hours)),
        metered_mwh: review.as_ref().map(|review| absolute_energy(&review.metered_mw, hours)),
        standing: review.as_ref().map(|review| review.standing),
        deviation_pct: review.as_ref().and_then(|review| review.deviation_pct),
        review_seq: review.and_then(|review| review.event),
        booked: pool.booked(date),
        reserve_income: pool.reserve_income(date),
    }
}

fn position(commitments: &Commitments) -> Option<Vec<Mw>> {
    commitments.physical().next().map(|_| commitments.position_mw())
}

fn latest_review(pool: &Pool<'_>, date: Date) -> Option<Arc<Review>> {
    let rehearsal = |rehearsal| ReviewKey { date, rehearsal };
    pool.last::<Review>(rehearsal(0)..=rehearsal(u32::MAX)).map(|(_, review)| review)
}

pub fn day(pool: &Pool<'_>, date: Date) -> DayCurves {
    let (day, capability, prices) =
        (pool.day(date), pool.capability(date), pool.read::<DayPrices>(&date));
    let (bid, commitments) = (day.bid().map(|seq| pool.proposal(seq)), pool.commitments(date));
    let segments = bid.iter().filter_map(|it| it.bid()).flat_map(|bid| &bid.segments);
    let day_ahead = match commitments.clearing_prices() {
        Some(cleared) => cleared.iter().copied().map(Some).collect(),
        None => prices.day_ahead.clone(),
    };
    let fleet = pool.read::<Fleet>(&());
    let capacity_mwh: Mwh =
        fleet.0.values().filter_map(|it| Some(it.energy.as_ref()?.capacity_mwh)).sum();
    let is_commanded = !day.commands.is_empty();
    let stored = (is_commanded && !capacity_mwh.is_zero()).then(|| capability.stored_total());
    let sites = pool.own_use(date);
    let used = |at| own_use::total(&sites, at, &|id, at| capability.commanded(id)(at)).rounded();
    let summary = summary(pool, date);
    DayCurves {
        narrative: summary.review_seq.and_then(|seq| narrative(pool, seq)),
        summary,
        settlement: settlement(pool, date),
        forecast: pool.price_forecast(date),
        day_ahead_price_per_mwh: day_ahead,
        real_time_price_per_mwh: prices.real_time.clone(),
        most_sold_mw: segments.clone().map(|steps| most_sold(steps)).collect(),
        most_bought_mw: segments.map(|steps| most_bought(steps)).collect(),
        awarded_mw: position(&commitments).into_iter().flatten().map(Mw::rounded).collect(),
        commanded_mw: if is_commanded { capability.commanded_total() } else { Vec::new() },
        own_use_mw: (0..capability.day().intervals())
            .filter(|_| !sites.is_empty())
            .map(used)
            .collect(),
        delivered_mw: pool.reports(date).total(),
        metered_mw: latest_review(pool, date).map(|it| it.metered_mw.clone()).unwrap_or_default(),
        stored_mwh: stored.into_iter().flatten().map(Mwh::rounded).collect(),
        capacity_mwh: capacity_mwh.rounded(),
    }
}

fn settlement(pool: &Pool<'_>, date: Date) -> Option<SettlementParts> {
    let (revision, latest) = pool.settlement(date)?;
    let intervals = latest.terms.intervals(&pool.market_day(date), None);
    let sum =
        |part: fn(&SettledInterval) -> Money| intervals.iter().map(part).sum::<Money>().rounded();
    let others = intervals.iter().flat_map(|it| &it.products);
    Some(SettlementParts {
        revision,
        contract_amount: sum(|it| it.contract_amount),
        day_ahead_amount: sum(|it| it.day_ahead_amount),
        real_time_amount: sum(|it| it.real_time_amount),
        other_amounts: ByProduct::from_iter(others.map(|(name, it)| (name.clone(), it.amount)))
            .rounded(),
        own_use: latest.terms.own_use,
    })
}
