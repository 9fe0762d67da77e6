//! The envelope gate: open when an active envelope has the proposal in scope and every bound holds.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::envelope::{Envelope, EnvelopeStatus};
use vppflow_domain::event::{Authority, CheckCode};
use vppflow_domain::proposal::{Bid, Proposal, Timescale};
use vppflow_domain::reason;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Percent, Price};
use vppflow_state::Pool;

use crate::Objection;
use crate::exposure::{Excess, Exposure};

pub fn pass(
    pool: &Pool<'_>,
    proposal: &Proposal,
    exposure: Exposure,
    time: Option<Timestamp>,
) -> Result<Authority, Vec<Objection>> {
    if let Some(halt) = &pool.head().halt {
        let reason = reason::halt_holds_it(&halt.by);
        return Err(vec![Objection::new(CheckCode::PoolHalted, reason)]);
    }
    let envelope = standing_envelope(pool, proposal, time).map_err(|closed| vec![closed])?;
    let (id, bounds) = (&envelope.id, envelope.bounds);
    let (mut closed, mut excesses) = (Vec::new(), exposure.excesses(bounds));
    if let Some(date) = proposal.plan().and(proposal.market_date) {
        closed.extend(outlasting(&pool.market_day(date), &envelope));
    }
    if let Some((limit, bid)) = bounds.price_deviation_pct.zip(proposal.bid()) {
        let code = CheckCode::PriceDeviationPct;
        match price_deviation(pool, proposal, bid) {
            Some(pct) if pct <= limit => {}
            Some(pct) => {
                let (value, limit) = (pct.rounded().to_string(), limit.to_string());
                excesses.push(Excess { code, value, limit });
            }
            None => {
                let reason = reason::no_forecast_to_bound(id);
                closed.push(Objection::new(code, reason));
            }
        }
    }
    if excesses.is_empty() && closed.is_empty() {
        return Ok(Authority::Envelope { envelope_id: envelope.id, revision: envelope.revision });
    }
    Err(excesses.into_iter().map(|it| past_a_bound(it, &envelope)).chain(closed).collect())
}

/// Whether an envelope, as people have now written it, still speaks for a plan that it released.
pub fn covers(envelope: &Envelope, proposal: &Proposal, day: &MarketDay) -> bool {
    let is_inside = |plan| Exposure::of_plan(plan, day).excesses(envelope.bounds).is_empty();
    envelope.status != EnvelopeStatus::Revoked
        && is_in_scope(envelope, proposal)
        && outlasting(day, envelope).is_none()
        && proposal.plan().is_some_and(is_inside)
}

fn is_in_scope(envelope: &Envelope, proposal: &Proposal) -> bool {
    proposal.timescale.is_some_and(|it| envelope.scope.covers(proposal.proposal_type, it))
}

/// A plan's permits run to the end of its day, and so must its envelope.
fn outlasting(day: &MarketDay, envelope: &Envelope) -> Option<Objection> {
    let (id, end) = (&envelope.id, day.end());
    let until = envelope.valid_until.filter(|&until| until < end)?;
    let reason = reason::plan_outlasts_envelope(end, id, until);
    Some(Objection::new(CheckCode::EnvelopeLapsed, reason).figures(end, until))
}

fn past_a_bound(Excess { code, value, limit }: Excess, envelope: &Envelope) -> Objection {
    let id = &envelope.id;
    let reason = match code {
        CheckCode::MaxTotalMw => reason::past_max_total_mw(&value, id, &limit),
        CheckCode::MaxEnergyMwh => reason::past_max_energy_mwh(&value, id, &limit),
        CheckCode::MaxCost => reason::past_max_cost(&value, id, &limit),
        _ => reason::past_price_deviation(&value, id, &limit),
    };
    Objection::new(code, reason).figures(value, limit)
}

fn standing_envelope(
    pool: &Pool<'_>,
    proposal: &Proposal,
    time: Option<Timestamp>,
) -> Result<Envelope, Objection> {
    let (kind, timescale) = (proposal.proposal_type, proposal.timescale);
    let mut envelopes = pool.envelopes().into_iter().map(|state| state.envelope.clone());
    let Some(envelope) = envelopes.find(|envelope| is_in_scope(envelope, proposal)) else {
        let reason = reason::no_envelope(kind, timescale.unwrap_or(Timescale::DayAhead));
        return Err(Objection::new(CheckCode::NoEnvelope, reason));
    };
    let id = &envelope.id;
    if envelope.status != EnvelopeStatus::Active {
        let reason = reason::envelope_is_suspended(id);
        return Err(Objection::new(CheckCode::EnvelopeSuspended, reason));
    }
    if envelope.has_lapsed_by(time) {
        let reason = reason::envelope_lapsed(id);
        return Err(Objection::new(CheckCode::EnvelopeLapsed, reason));
    }
    Ok(envelope)
}

/// How far the furthest price lies from the p50 forecast, in percent of its mean absolute value.
fn price_deviation(pool: &Pool<'_>, proposal: &Proposal, bid: &Bid) -> Option<Percent> {
    let p50 = pool.price_forecast(proposal.market_date?)?.p50.values;
    let gaps = bid.segments.iter().zip(&p50).flat_map(|(segments, &expected)| {
        segments.iter().map(move |segment| (segment.price_per_mwh - expected).abs())
    });
    let widest = gaps.max().unwrap_or_default();
    let mean = Price::mean(p50.iter().map(|price| price.abs()))?;
    // Against a forecast of all zeros, any gap is as wide as can be.
    let unbounded = if widest.is_zero() { Percent::ZERO } else { Percent::LARGEST };
    Some(widest.share_of(mean).map_or(unbounded, |share| share.in_percent()))
}
