//! Proposals in totals: what a person needs to decide one, however large the fleet.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use serde::Deserialize;
use vppflow_domain::event::{Event, FailedRecord};
use vppflow_domain::id::Id;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{Bid, Plan};
use vppflow_domain::refusal::Refusal;
use vppflow_domain::reserve::SoldReserve;
use vppflow_domain::segment::{cleared, most_bought, most_sold};
use vppflow_domain::series::{Series, absolute_energy, totals};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_state::{Awaited, Lineage, Pool, ProposalState, Replan, ToolCall, ToolOutputs};
use vppflow_views::{
    BidOutline, Briefing, FailedUnit, OfferOutline, PageBuilder, PlanOutline, dated,
};

/// Of a plan's missed levels, and of its overloads.
const MISSES_LISTED: usize = 20;
const FAILURES_LISTED: usize = 20;

/// One proposal, or those of the inbox with the nearest deadline first.
pub fn briefings(
    pool: &Pool<'_>,
    page: PageBuilder,
    only: Option<&Id>,
) -> Result<PageBuilder, Refusal> {
    let mut states = match only {
        Some(id) => vec![pool.find_proposal(id)?],
        None => pool.inbox(),
    };
    states.sort_by_key(|state| place(state));
    let range = (page.after::<(u64, u64)>()?, Bound::Unbounded);
    let rest = states.iter().filter(|state| range.contains(&place(state)));
    Ok(page.fill(rest.map(|state| (place(state), briefing(pool, state)))))
}

/// Its deadline and its age, which stay as they are while others are decided.
fn place(state: &ProposalState) -> (u64, u64) {
    let seconds = |end: Timestamp| end.instant().as_second().unsigned_abs();
    (state.expires_at.map_or(u64::MAX, seconds), state.seq)
}

fn briefing(pool: &Pool<'_>, state: &ProposalState) -> Briefing {
    let (proposal, date) = (pool.proposal(state.seq), state.market_date);
    let day = date.map(|date| pool.day(date)).unwrap_or_default();
    let plan_in_force = date.and_then(|date| pool.plan_in_force(date)).map(|plan| plan.seq);
    let released = proposal.bid().map_or(plan_in_force, |bid| day.bids.get(&bid.product).copied());
    let in_force = released.filter(|&seq| seq != state.seq).and_then(|seq| pool.proposal_id(seq));
    let Replan { causes, changes, changed_units } = Arc::unwrap_or_clone(pool.read(&state.seq));
    let failed = failures(pool, state);
    Briefing {
        proposal: state.reference.clone(),
        seq: state.seq,
        market_date: date,
        status: state.status,
        authority: state.authority.clone(),
        votes: state.votes.clone(),
        suspension: state.suspension.and_then(|seq| dated!(pool, seq, ProposalSuspended)),
        as_of: pool.head().time,
        in_force,
        causes: causes.reasons(),
        changes,
        changed_units,
        failed_count: failed.len(),
        failed_units: failed.into_iter().take(FAILURES_LISTED).map(failed_unit).collect(),
        plan: proposal.plan().zip(date).and_then(|(it, date)| plan(pool, state.seq, date, it)),
        bid: proposal.bid().zip(date).map(|(it, date)| bid(pool, date, it)),
        envelope_change: proposal.envelope_change().cloned(),
        pool_change: proposal.pool_change().cloned(),
    }
}

/// Those of its outcome or, while other units have yet to answer, those so far.
fn failures(pool: &Pool<'_>, state: &ProposalState) -> Vec<FailedRecord> {
    match state.outcome.map(|seq| pool.output(seq).event.clone()) {
        Some(Event::ProposalConfirmed(it) | Event::ProposalFailed(it)) => it.failed_records,
        _ => {
            let awaited = state.planned_day().and_then(|date| pool.get::<Awaited>(&date));
            let awaited = awaited.filter(|it| it.plan == state.reference);
            awaited.map(|it| it.failed.clone()).unwrap_or_default()
        }
    }
}

fn failed_unit(FailedRecord { record_id, error, .. }: FailedRecord) -> FailedUnit {
    FailedUnit { unit_id: record_id, code: error.code, message: error.message }
}

fn plan(pool: &Pool<'_>, seq: u64, date: Date, plan: &Plan) -> Option<PlanOutline> {
    let (day, commitments) = (pool.market_day(date), pool.commitments(date));
    let (hours, prices) = (day.hours(), commitments.clearing_prices().unwrap_or_default());
    let lineage = pool.get::<Lineage>(&seq)?;
    // A later award may have replaced the one that the plan was made for.
    let target = |call: &ToolCall| Series::<Mw>::deserialize(call.inputs.get("target_mw")?).ok();
    let awarded_mw = lineage.0.iter().find_map(target)?.values;
    let potential = lineage.0.iter().find_map(|call| match call.outputs {
        ToolOutputs::Event(seq) => dated!(pool, seq, PotentialAssessed),
        _ => None,
    })?;
    let is_current = seq > pool.day(date).awarded_at && !prices.is_empty();
    let planned_mw = totals(plan.allocations.iter().map(|it| &it.mw.values[..]), day.intervals());
    let planned_mw = plan.traded(planned_mw);
    let missed = awarded_mw.iter().zip(&planned_mw).map(|(&wanted, &mw)| (wanted - mw).abs());
    Some(PlanOutline {
        potential_mw: totals(potential.data.units.values().map(Vec::as_slice), day.intervals()),
        awarded_mwh: absolute_energy(&awarded_mw, hours),
        award_value: is_current
            .then(|| value(awarded_mw.iter().copied().zip(prices.iter().copied()), hours)),
        shortfall_mwh: plan.shortfall_mwh,
        shortfall_value: is_current
            .then(|| value(missed.zip(prices.iter().map(|price| price.abs())), hours)),
        shortfalls: plan.shortfalls.clone(),
        missed_levels: plan.missed_levels.iter().take(MISSES_LISTED).cloned().collect(),
        overloads: plan.overloads.iter().take(MISSES_LISTED).cloned().collect(),
        unlisted: plan.missed_levels.len().saturating_sub(MISSES_LISTED)
            + plan.overloads.len().saturating_sub(MISSES_LISTED),
        reserves_mw: reserves(plan, day.intervals()),
        reserve_shortfalls: plan.reserve_shortfalls.iter().take(MISSES_LISTED).cloned().collect(),
        cost: plan.cost,
        awarded_mw,
        planned_mw,
    })
}

fn reserves(plan: &Plan, intervals: usize) -> BTreeMap<Product, Mw> {
    let products = BTreeSet::from_iter(plan.reserves.iter().map(|it| &it.product));
    let peak = |product: &Product| {
        let rows = plan.reserves.iter().filter(|it| it.product == *product);
        let most = totals(rows.map(|it| &it.mw.values[..]), intervals).into_iter().max();
        (product.clone(), most.unwrap_or_default())
    };
    products.into_iter().map(peak).collect()
}

/// The offers of a bid for reserve, and what they earn at their own prices.
fn offers(pool: &Pool<'_>, date: Date, bid: &Bid) -> Option<(Vec<OfferOutline>, Money)> {
    let rules = pool.settings().market.products.get(&bid.product)?.reserve?;
    rules.check_blocks(&bid.blocks).ok()?;
    let won = SoldReserve { product: bid.product.clone(), rules, blocks: bid.blocks.clone() };
    let day = pool.market_day(date);
    let outlines =
        bid.blocks.iter().zip(won.amounts(&day)).map(|(&offer, (window, _))| OfferOutline {
            from: day.start_of(window.start),
            until: day.start_of(window.end),
            expected_price: bid.expected_prices.get(offer.block - 1).copied(),
            offer,
        });
    Some((outlines.collect(), won.amount(&day)))
}

fn bid(pool: &Pool<'_>, date: Date, bid: &Bid) -> BidOutline {
    let (offers, offered) = offers(pool, date, bid).unzip();
    let p50 = pool.price_forecast(date).map(|quantiles| quantiles.p50.values);
    let at_p50 = bid.segments.iter().zip(p50.iter().flatten());
    let expected = at_p50.map(|(steps, &price)| (cleared(steps, price), price));
    let hours = pool.market_day(date).hours();
    BidOutline {
        most_sold_mw: bid.segments.iter().map(|steps| most_sold(steps)).collect(),
        most_bought_mw: bid.segments.iter().map(|steps| most_bought(steps)).collect(),
        expected_mw: expected.clone().map(|(mw, _)| mw).collect(),
        expected_value: offered.or_else(|| p50.is_some().then(|| value(expected, hours))),
        product: bid.product.clone(),
        offers: offers.unwrap_or_default(),
        energy_mwh: bid.energy_mwh,
    }
}

fn value(intervals: impl Iterator<Item = (Mw, Price)>, hours: Hours) -> Money {
    intervals.map(|(mw, price)| mw * hours * price).sum::<Money>().rounded()
}
