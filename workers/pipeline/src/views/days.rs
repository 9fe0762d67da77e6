//! Trading days, in totals.

use std::sync::Arc;

use vppflow_domain::input::Award;
use vppflow_domain::prices::{Basis, DayPrices, Quantiles};
use vppflow_domain::refusal::Refusal;
use vppflow_domain::segment::{most_bought, most_sold};
use vppflow_domain::settings::Settings;
use vppflow_domain::settlement::SettledInterval;
use vppflow_domain::state::{Day, Fleet, Pool, Reports, Review, ReviewKey};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Money, Mw, Mwh};
use vppflow_domain::view::{DayCurves, DaySummary, SettlementParts};

use super::briefings::id_of;
use super::page::PageBuilder;
use super::reviews::narrative;

pub fn days(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<Day, _>(pool, |&date, _| summary(pool, date))
}

fn summary(pool: &Pool<'_>, date: Date) -> DaySummary {
    let (day, hours) = (pool.day(date), pool.market_day(date).hours());
    let review = latest_review(pool, date);
    DaySummary {
        market_date: date,
        bid_id: day.bid.and_then(|seq| id_of(pool, seq)),
        plan_id: day.plan.and_then(|seq| id_of(pool, seq)),
        waiting_ids: pool
            .inbox()
            .iter()
            .filter(|it| it.market_date == Some(date))
            .map(|it| it.reference.proposal_id.clone())
            .collect(),
        awarded_mwh: pool.get::<Award>(&date).map(|award| energy(&award.target(), hours)),
        metered_mwh: review.as_ref().map(|review| energy(&review.metered_mw, hours)),
        standing: review.as_ref().map(|review| review.standing),
        deviation_pct: review.as_ref().and_then(|review| review.deviation_pct),
        review_seq: review.and_then(|review| review.event),
        booked: day.booked.map(|money| money.rounded()),
    }
}

fn latest_review(pool: &Pool<'_>, date: Date) -> Option<Arc<Review>> {
    let rehearsal = |rehearsal| ReviewKey { date, rehearsal };
    pool.last::<Review>(rehearsal(0)..=rehearsal(u32::MAX)).map(|(_, review)| review)
}

pub fn day(pool: &Pool<'_>, date: Date) -> Result<DayCurves, Refusal> {
    pool.get::<Settings>(&()).ok_or_else(|| crate::step::unknown_pool(pool.id()))?;
    let (day, outlook, prices) =
        (pool.day(date), pool.outlook(date), pool.read::<DayPrices>(&date));
    let (bid, award) = (day.bid.map(|seq| pool.proposal(seq)), pool.get::<Award>(&date));
    let segments = bid.iter().filter_map(|it| it.bid()).flat_map(|bid| &bid.segments);
    let day_ahead = match &award {
        Some(award) => award.clearing_price_per_mwh.values.iter().copied().map(Some).collect(),
        None => prices.day_ahead.clone(),
    };
    let fleet = pool.read::<Fleet>(&());
    let capacity_mwh: Mwh = fleet.0.values().filter_map(|it| Some(it.energy?.capacity_mwh)).sum();
    let is_commanded = !day.commands.is_empty();
    let stored = (is_commanded && !capacity_mwh.is_zero()).then(|| outlook.stored_total());
    let summary = summary(pool, date);
    Ok(DayCurves {
        narrative: summary.review_seq.and_then(|seq| narrative(pool, seq)),
        summary,
        settlement: settlement(pool, date),
        forecast: forecast(pool, date),
        day_ahead_price_per_mwh: day_ahead,
        real_time_price_per_mwh: prices.real_time.clone(),
        most_sold_mw: segments.clone().map(|steps| most_sold(steps)).collect(),
        most_bought_mw: segments.map(|steps| most_bought(steps)).collect(),
        awarded_mw: award.iter().flat_map(|award| award.target()).map(Mw::rounded).collect(),
        commanded_mw: if is_commanded { outlook.commanded_total() } else { Vec::new() },
        delivered_mw: delivered(&pool.read::<Reports>(&date)),
        metered_mw: latest_review(pool, date).map(|it| it.metered_mw.clone()).unwrap_or_default(),
        stored_mwh: stored.into_iter().flatten().map(Mwh::rounded).collect(),
        capacity_mwh: capacity_mwh.rounded(),
    })
}

fn settlement(pool: &Pool<'_>, date: Date) -> Option<SettlementParts> {
    let (revision, latest) = pool.settlement(date)?;
    let intervals = latest.terms.intervals(&pool.market_day(date), None);
    let sum =
        |part: fn(&SettledInterval) -> Money| intervals.iter().map(part).sum::<Money>().rounded();
    Some(SettlementParts {
        revision,
        contract_amount: sum(|it| it.contract_amount),
        day_ahead_amount: sum(|it| it.day_ahead_amount),
        real_time_amount: sum(|it| it.real_time_amount),
    })
}

fn delivered(Reports(units): &Reports) -> Vec<Option<Mw>> {
    let reports = |at: usize| units.values().filter_map(move |unit| *unit.get(at)?);
    let total = |at: usize| reports(at).reduce(|sum, mw| sum + mw).map(Mw::rounded);
    (0..units.values().map(Vec::len).max().unwrap_or(0)).map(total).collect()
}

/// The day's forecast, unless it only repeats the market's limits.
pub fn forecast(pool: &Pool<'_>, date: Date) -> Option<Quantiles> {
    pool.forecast(date).filter(|it| it.basis != Basis::MarketLimits).map(|it| it.quantiles)
}

pub fn energy(power: &[Mw], hours: Hours) -> Mwh {
    (power.iter().map(|mw| mw.abs()).sum::<Mw>() * hours).rounded()
}
