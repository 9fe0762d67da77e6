//! Forecasting a day, and bidding for it.

use std::iter::successors;
use std::sync::Arc;

use serde_json::json;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Event, SituationForecast};
use vppflow_domain::input::OwnBid;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::proposal::{Bid, Payload, Timescale};
use vppflow_domain::segment::Segment;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::forecast::{Forecast, PastPrices, Situation};
use vppflow_plant::FleetCapability;
use vppflow_proposals as proposals;
use vppflow_proposals::{potential, power_forecast};
use vppflow_safety::Trigger;
use vppflow_state::{Draft, EVIDENCE_AUDIT, Pool, PricedDays, ToolCall, ToolOutputs};

use crate::evidence::Evidence;

/// Publishes the forecast for a day.
pub fn announce_forecast(pool: &mut Draft<'_>, date: Date) {
    let (situation, _) = situation(pool, date);
    pool.record(Event::SituationForecast(situation));
}

/// Proposes the bid that the forecast and the fleet's potential call for.
pub fn bid(pool: &mut Draft<'_>, date: Date) {
    let (situation, made) = situation(pool, date);
    let forecast_call = stand_on(pool, situation);
    power_forecast::renew(pool, date);
    let capability = pool.capability(date);
    let assessed = potential::assess(&capability);
    let potential_call =
        potential::tool_call(&capability, &assessed, ToolOutputs::Unpublished(json!(assessed)));
    let assets = capability.dependable(&capability.assets(0));
    let market = &pool.settings().market;
    let segments = recorded_segments(pool, date).unwrap_or_else(|| {
        let forecast = made.unwrap_or_else(|| forecast(pool, date));
        vppflow_planner::bid::bid(market, capability.day(), &assets, &capability.grid(0), &forecast)
    });
    let bid_call = ToolCall {
        tool: "bid-optimization".into(),
        inputs: json!({"market_date": date, "market": market.profile, "resources": assets.len()}),
        outputs: ToolOutputs::Payload,
    };
    let bid = of_segments(pool, date, segments);
    propose(pool, &capability, bid, vec![forecast_call, potential_call, bid_call]);
}

/// Proposes a trader's or an agent's own bid.
pub fn bid_as_given(pool: &mut Draft<'_>, own: OwnBid, evidence: Option<Evidence>) {
    let date = own.market_date;
    let (situation, _) = situation(pool, date);
    let forecast_call = stand_on(pool, situation);
    power_forecast::renew(pool, date);
    let inputs = json!({"market_date": date, "by": own.by});
    let own_call = ToolCall { tool: "own-bid".into(), inputs, outputs: ToolOutputs::Payload };
    let audit_call = evidence.as_ref().map(|Evidence { trace, audit }| ToolCall {
        tool: EVIDENCE_AUDIT.into(),
        inputs: json!({"requirements": pool.settings().policy.evidence, "trace": trace}),
        outputs: ToolOutputs::Unpublished(json!(audit)),
    });
    let lineage = [forecast_call].into_iter().chain(audit_call).chain([own_call]).collect();
    let (by, evidence) = (Some(own.by), evidence.map(|it| it.audit.into()));
    propose(
        pool,
        &pool.capability(date),
        Bid { by, evidence, ..of_segments(pool, date, own.segments) },
        lineage,
    );
}

fn of_segments(pool: &Pool<'_>, date: Date, segments: Vec<Vec<Segment>>) -> Bid {
    let power: Mw = segments.iter().flatten().map(|segment| segment.mw.abs()).sum();
    let energy_mwh = (power * pool.market_day(date).hours()).rounded();
    Bid { segments, energy_mwh, by: None, evidence: None }
}

fn propose(pool: &mut Draft<'_>, capability: &FleetCapability, bid: Bid, lineage: Vec<ToolCall>) {
    let date = capability.day().date();
    let proposal =
        proposals::create(pool, Some((date, Timescale::DayAhead)), Payload::Bid(bid), lineage);
    proposals::submit(
        pool,
        Some(capability),
        &proposal,
        Trigger { time: pool.time(), replan: false },
    );
}

/// The forecast from earlier days alone, whatever is already known of the day's own prices.
fn forecast(pool: &Pool<'_>, date: Date) -> Forecast {
    let today = pool.read::<DayPrices>(&date);
    let (drivers, forecast) = (today.drivers.clone(), today.forecast.clone());
    vppflow_planner::forecast::forecast(&Situation {
        market: &pool.settings().market,
        day: &pool.market_day(date),
        history: &PoolPrices(pool),
        known: &DayPrices { drivers, forecast, ..DayPrices::default() },
    })
}

struct PoolPrices<'p, 'a>(&'p Pool<'a>);

impl PastPrices for PoolPrices<'_, '_> {
    fn priced_before(&self, date: Date) -> impl Iterator<Item = (Date, Digest)> {
        let latest = self.0.last::<PricedDays>(..=date.month());
        let months = successors(latest, |(month, _)| self.0.last(..*month));
        months.flat_map(move |(_, days)| {
            Vec::from_iter(days.0.range(..date).rev().map(|(date, digest)| (*date, *digest)))
        })
    }

    fn on(&self, date: Date) -> Option<Arc<DayPrices>> {
        self.0.get(&date)
    }
}

/// The forecast as it is published and, unless that is on record, as the planner made it.
fn situation(pool: &Draft<'_>, market_date: Date) -> (SituationForecast, Option<Forecast>) {
    if let Some(recorded) = recorded_forecast(pool, market_date) {
        return (recorded, None);
    }
    let made = forecast(pool, market_date);
    let (quantiles, basis, history_days) = (made.quantiles.clone(), made.basis, made.history_days);
    (SituationForecast { market_date, quantiles, basis, history_days }, Some(made))
}

/// Makes this the day's published forecast, unless it already is.
fn stand_on(pool: &mut Draft<'_>, situation: SituationForecast) -> ToolCall {
    let date = situation.market_date;
    let inputs = json!({"market_date": date, "history_days": situation.history_days});
    let is_published = pool.forecast(date).as_ref() == Some(&situation);
    let seq = pool.day(date).forecast.filter(|_| is_published).unwrap_or_else(|| {
        pool.record(Event::SituationForecast(situation));
        pool.head().seq
    });
    ToolCall { tool: "price-forecast".into(), inputs, outputs: ToolOutputs::Event(seq) }
}

/// In an audit, the planner's forecast. One that came out as the one that stood was not published.
fn recorded_forecast(pool: &Draft<'_>, date: Date) -> Option<SituationForecast> {
    let published = pool.recorded_answer(|event| match event {
        Event::SituationForecast(it) => Some(it).filter(|it| it.market_date == date),
        _ => None,
    });
    pool.on_record().and_then(|_| published.cloned().or_else(|| pool.forecast(date)))
}

fn recorded_segments(pool: &Draft<'_>, date: Date) -> Option<Vec<Vec<Segment>>> {
    pool.recorded_answer(|event| event.proposal_for(date)?.bid()).map(|bid| bid.segments.clone())
}
