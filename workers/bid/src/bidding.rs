//! Bidding in one auction.

use serde_json::json;
use vppflow_domain::auction::Auction;
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Bid, Payload, Timescale};
use vppflow_domain::reserve::ReserveBlock;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::Mw;
use vppflow_planner::forecast::Forecast;
use vppflow_plant::{Asset, FleetCapability};
use vppflow_proposals as proposals;
use vppflow_proposals::{potential, power_forecast};
use vppflow_safety::Trigger;
use vppflow_state::{Draft, EVIDENCE_AUDIT, Pool, ToolCall, ToolOutputs};

use crate::evidence::Evidence;
use crate::{forecasts, intraday, reserve};

/// Proposes the bid that the forecast and the fleet's potential call for.
pub fn bid(pool: &mut Draft<'_>, auction: &Auction) {
    let date = auction.date;
    let (forecast_call, made) = stand_on_a_forecast(pool, auction);
    power_forecast::renew(pool, date);
    let capability = pool.capability(date);
    let assessed = potential::assess(&capability);
    let potential_call =
        potential::tool_call(&capability, &assessed, ToolOutputs::Unpublished(json!(assessed)));

    let recorded = pool.recorded_answer(|event| event.proposal_for(date)?.bid());
    let forecast = || made.unwrap_or_else(|| forecasts::forecast(pool, date));
    let bid = match recorded {
        Some(it) => Bid {
            expected_prices: it.expected_prices.clone(),
            ..of(pool, auction, it.segments.clone(), it.blocks.clone())
        },
        None if auction.reserve.is_some() => {
            let (blocks, expected_prices) =
                reserve::offers(pool, &capability, auction, &forecast());
            Bid { expected_prices, ..of(pool, auction, Vec::new(), blocks) }
        }
        None if auction.is_intraday() => {
            let forecast = intraday::forecast(pool, auction, forecast);
            of(pool, auction, segments(pool, &capability, auction, &forecast), Vec::new())
        }
        None => of(pool, auction, segments(pool, &capability, auction, &forecast()), Vec::new()),
    };
    let (market, resources) = (pool.settings().market.profile, capability.resource_count());
    let bid_call = ToolCall {
        tool: "bid-optimization".into(),
        inputs: json!({"market_date": date, "market": market, "resources": resources}),
        outputs: ToolOutputs::Payload,
    };
    let lineage = forecast_call.into_iter().chain([potential_call, bid_call]).collect();
    propose(pool, &capability, auction, bid, lineage);
}

/// Proposes a trader's or an agent's own bid.
pub fn bid_as_given(
    pool: &mut Draft<'_>,
    auction: &Auction,
    (bid, by): (Bid, Id),
    evidence: Option<Evidence>,
) {
    let date = auction.date;
    let (forecast_call, _) = stand_on_a_forecast(pool, auction);
    power_forecast::renew(pool, date);
    let inputs = json!({"market_date": date, "by": by});
    let own_call = ToolCall { tool: "own-bid".into(), inputs, outputs: ToolOutputs::Payload };
    let audit_call = evidence.as_ref().map(|Evidence { trace, audit }| ToolCall {
        tool: EVIDENCE_AUDIT.into(),
        inputs: json!({"requirements": pool.settings().policy.evidence, "trace": trace}),
        outputs: ToolOutputs::Unpublished(json!(audit)),
    });
    let lineage = forecast_call.into_iter().chain(audit_call).chain([own_call]).collect();
    let bid = Bid { by: Some(by), evidence: evidence.map(|it| it.audit.into()), ..bid };
    propose(pool, &pool.capability(date), auction, bid, lineage);
}

pub fn of(
    pool: &Pool<'_>,
    auction: &Auction,
    segments: Vec<Vec<Segment>>,
    blocks: Vec<ReserveBlock>,
) -> Bid {
    let power: Mw = segments.iter().flatten().map(|segment| segment.mw.abs()).sum();
    Bid {
        product: auction.product.clone(),
        energy_mwh: (power * pool.market_day(auction.date).hours()).rounded(),
        expected_prices: Vec::new(),
        by: None,
        evidence: None,
        segments,
        blocks,
    }
}

/// After the day-ahead auction, the forecast that it was bid on stays: the review judges that one.
fn stand_on_a_forecast(
    pool: &mut Draft<'_>,
    auction: &Auction,
) -> (Option<ToolCall>, Option<Forecast>) {
    if auction.is_intraday() && pool.day(auction.date).forecast.is_some() {
        return (None, None);
    }
    let (situation, made) = forecasts::situation(pool, auction.date);
    (Some(forecasts::stand_on(pool, situation)), made)
}

/// The orders for energy, on what the day's other deals and its reserve leave of the fleet.
fn segments(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    auction: &Auction,
    forecast: &Forecast,
) -> Vec<Vec<Segment>> {
    let (date, from, market) = (auction.date, auction.window.start, &pool.settings().market);
    let left = capability.beside(pool.reserves_beside(date, &auction.product), from);
    let mut assets = left.dependable(&left.assets(from));
    if auction.is_intraday() {
        intraday::keep_closing_levels(pool, capability, &mut assets);
    } else if !left.sold_reserves().is_empty() {
        keep_ready_for_reserve(pool, capability, &mut assets);
    }
    let position = &pool.commitments(date).scheduled_before(&auction.product)[from..];
    let (day, grid) = (capability.day(), left.grid(from));
    let orders = vppflow_planner::bid::bid_on(position, market, day, &assets, &grid, forecast);
    [vec![Vec::new(); from], orders].concat()
}

/// Energy that a store held overnight would take the room of the next day's reserve.
fn keep_ready_for_reserve(pool: &Pool<'_>, capability: &FleetCapability, assets: &mut [Asset]) {
    let (qualified, lot) = (capability.qualified(), intraday::lot_mwh(pool, capability));
    for asset in assets.iter_mut().filter(|it| qualified.has(&it.id)) {
        asset.store.into_iter().for_each(|store| asset.end_near(store.end_level, lot));
    }
}

fn propose(
    pool: &mut Draft<'_>,
    capability: &FleetCapability,
    auction: &Auction,
    bid: Bid,
    lineage: Vec<ToolCall>,
) {
    let timescale = if auction.is_intraday() { Timescale::Intraday } else { Timescale::DayAhead };
    let proposal =
        proposals::create(pool, Some((auction.date, timescale)), Payload::Bid(bid), lineage);
    let trigger = Trigger { time: pool.time(), replan: false };
    proposals::submit(pool, Some(capability), &proposal, trigger);
}
