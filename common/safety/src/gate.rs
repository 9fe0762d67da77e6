//! The envelope gate: open when an active envelope has the proposal in scope and every bound holds.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::envelope::{Envelope, EnvelopeStatus};
use vppflow_domain::event::{Authority, CheckCode};
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{Proposal, ProposalType, Timescale};
use vppflow_domain::reason;
use vppflow_domain::time::Timestamp;
use vppflow_state::{Exposure, Pool};

use crate::Objection;
use crate::exposure::{self, Excess, excesses};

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
    let mut closed = past_its_bounds(&envelope, proposal.proposal_type, exposure);
    if let Some(date) = proposal.plan().and(proposal.market_date) {
        closed.extend(outlasting(&pool.market_day(date), &envelope));
    }
    if closed.is_empty() {
        return Ok(Authority::Envelope { envelope_id: envelope.id, revision: envelope.revision });
    }
    Err(closed)
}

/// One for each bound that does not hold, or cannot be shown to.
pub fn past_its_bounds(
    envelope: &Envelope,
    kind: ProposalType,
    exposure: Exposure,
) -> Vec<Objection> {
    let lacks_a_forecast = kind == ProposalType::Bid
        && envelope.bounds.price_deviation_pct.is_some()
        && exposure.price_deviation.is_none();
    let unbounded = lacks_a_forecast.then(|| {
        Objection::new(CheckCode::PriceDeviationPct, reason::no_forecast_to_bound(&envelope.id))
    });
    let passed = excesses(exposure, envelope.bounds).into_iter();
    passed.map(|it| past_a_bound(it, envelope)).chain(unbounded).collect()
}

pub fn uncovered(kind: ProposalType, timescale: Timescale, product: &Product) -> Objection {
    let reason = match product.is_day_ahead() {
        true => reason::no_envelope(kind, timescale),
        false => reason::no_envelope_for_product(product),
    };
    Objection::new(CheckCode::NoEnvelope, reason)
}

/// Whether an envelope, as people have now written it, still speaks for a plan that it released.
pub fn covers(envelope: &Envelope, proposal: &Proposal, day: &MarketDay) -> bool {
    let is_inside = |plan| excesses(exposure::of_plan(plan, day), envelope.bounds).is_empty();
    envelope.status != EnvelopeStatus::Revoked
        && is_in_scope(envelope, proposal)
        && outlasting(day, envelope).is_none()
        && proposal.plan().is_some_and(is_inside)
}

fn is_in_scope(envelope: &Envelope, proposal: &Proposal) -> bool {
    let (kind, product) = (proposal.proposal_type, proposal.product());
    proposal.timescale.is_some_and(|it| envelope.scope.covers(kind, it, &product))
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
        return Err(uncovered(kind, timescale.unwrap_or(Timescale::DayAhead), &proposal.product()));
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
