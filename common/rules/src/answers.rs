//! The planner's answers in an audit. They are taken from the record, so that a newer planner
//! cannot make an old journal look wrong. All that follows from them is worked out again.
//!
//! Outside an audit each gives `None`, and the planner is asked. So it is where the record has no
//! answer, and the audit then lists what the record lacks.

use std::collections::BTreeMap;

use vppflow_domain::asset::Asset;
use vppflow_domain::digest::Digest;
use vppflow_domain::draft::Draft;
use vppflow_domain::event::{Event, SituationForecast};
use vppflow_domain::fact::Fact;
use vppflow_domain::proposal::{Plan, Proposal};
use vppflow_domain::segment::Segment;
use vppflow_domain::state::Foresight;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::dispatch::Solution;

pub fn forecast(pool: &Draft<'_>, date: Date) -> Option<SituationForecast> {
    let published = next(pool, |event| match event {
        Event::SituationForecast(it) => Some(it).filter(|it| it.market_date == date),
        _ => None,
    });
    // A forecast that comes out as the one that stands is not published again.
    pool.on_record().and_then(|_| published.cloned().or_else(|| pool.forecast(date)))
}

pub fn bid(pool: &Draft<'_>, date: Date) -> Option<Vec<Vec<Segment>>> {
    next(pool, |event| proposal(event, date)?.bid()).map(|bid| bid.segments.clone())
}

pub fn plan<'a>(pool: &Draft<'a>, date: Date) -> Option<&'a Plan> {
    next(pool, |event| proposal(event, date)?.plan())
}

/// The best schedules' profits at the prices with that digest.
pub fn foresight(pool: &Draft<'_>, date: Date, prices: Digest) -> Option<Foresight> {
    pool.on_record()?.iter().find_map(|fact| match fact {
        Fact::Reviewed { key, review, .. } if key.date == date => {
            review.foresight.filter(|foresight| foresight.prices == prices)
        }
        _ => None,
    })
}

/// What the solver said in that plan. Where the plan lacks a set-point, it said zero.
pub fn solution(plan: &Plan, assets: &[Asset], from: usize) -> Solution {
    let given: BTreeMap<_, _> =
        plan.allocations.iter().map(|it| (&it.resource_id, &it.mw.values)).collect();
    let setpoints = |asset: &Asset| {
        let given = given.get(&asset.id).map_or(&[][..], |values| values);
        let ahead = from..from + asset.max_mw.len();
        ahead.map(|at| given.get(at).copied().unwrap_or(Mw::ZERO).rounded()).collect()
    };
    Solution { setpoints: assets.iter().map(setpoints).collect(), converged: plan.converged }
}

fn proposal(event: &Event, date: Date) -> Option<&Proposal> {
    match event {
        Event::ProposalCreated(it) if it.market_date == Some(date) => Some(it),
        _ => None,
    }
}

/// The first such answer on record that the draft has not used yet.
fn next<'a, T>(pool: &Draft<'a>, answer: impl Fn(&Event) -> Option<&T>) -> Option<&'a T> {
    fn events(facts: &[Fact]) -> impl Iterator<Item = &Event> {
        facts
            .iter()
            .filter_map(|fact| if let Fact::Event(event) = fact { Some(event) } else { None })
    }
    let mut on_record = events(pool.on_record()?).filter_map(&answer);
    on_record.nth(events(pool.facts()).filter_map(&answer).count())
}
