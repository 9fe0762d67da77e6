//! The envelope gate: open when an active envelope has the proposal in scope and every bound holds.

use std::fmt::Display;

use vppflow_domain::envelope::{Bounds, Envelope, EnvelopeStatus};
use vppflow_domain::event::{Authority, CheckCode};
use vppflow_domain::prices::Basis;
use vppflow_domain::proposal::{Bid, Proposal};
use vppflow_domain::segment::{most_bought, most_sold};
use vppflow_domain::state::Pool;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Hours, Mw, Mwh, Percent, Price};

use crate::Objection;

/// How much a proposal puts at stake, as the chain has worked it out.
#[derive(Clone, Copy, Debug)]
pub struct Exposure {
    pub peak: Mw,
    pub energy: Mwh,
}

impl Exposure {
    pub fn of_bid(bid: &Bid, hours: Hours) -> Self {
        let sides = bid.segments.iter().flat_map(|steps| [most_sold(steps), most_bought(steps)]);
        Self::of_totals(&sides.collect::<Vec<_>>(), hours)
    }

    pub fn of_totals(totals: &[Mw], hours: Hours) -> Self {
        let sizes = totals.iter().map(|mw| mw.abs());
        Self { peak: sizes.clone().max().unwrap_or_default(), energy: sizes.sum::<Mw>() * hours }
    }

    /// The bound on power, if this exceeds it.
    pub fn exceeded_power(self, bounds: Bounds) -> Option<Mw> {
        bounds.max_total_mw.filter(|&limit| self.peak > limit)
    }

    /// The bound on energy, if this exceeds it.
    pub fn exceeded_energy(self, bounds: Bounds) -> Option<Mwh> {
        bounds.max_energy_mwh.filter(|&limit| self.energy > limit)
    }
}

pub fn pass(
    pool: &Pool<'_>,
    proposal: &Proposal,
    exposure: Exposure,
    time: Option<Timestamp>,
) -> Result<Authority, Vec<Objection>> {
    if let Some(halt) = &pool.head().halt {
        let reason =
            format!("{} halted the pool, and nothing is released until it resumes.", halt.by);
        return Err(vec![Objection::new(CheckCode::PoolHalted, reason)]);
    }
    let envelope = standing_envelope(pool, proposal, time).map_err(|closed| vec![closed])?;
    let (id, bounds) = (&envelope.id, envelope.bounds);
    let past = |code, what: &str, value: &dyn Display, limit: &dyn Display, unit: &str| {
        let reason = format!("{what} {value}{unit}, and the envelope {id} allows {limit}{unit}.");
        Objection::new(code, reason).figures(value, limit)
    };
    let mut closed = Vec::new();
    if let Some(limit) = exposure.exceeded_power(bounds) {
        let peak = exposure.peak.rounded();
        closed.push(past(CheckCode::MaxTotalMw, "The largest total is", &peak, &limit, " MW"));
    }
    if let Some(limit) = exposure.exceeded_energy(bounds) {
        let energy = exposure.energy.rounded();
        closed.push(past(CheckCode::MaxEnergyMwh, "The day's energy is", &energy, &limit, " MWh"));
    }
    if let Some((limit, bid)) = bounds.price_deviation_pct.zip(proposal.bid()) {
        let code = CheckCode::PriceDeviationPct;
        match price_deviation(pool, proposal, bid) {
            Some(pct) if pct <= limit => {}
            Some(pct) => {
                closed.push(past(
                    code,
                    "Prices stray from the forecast by",
                    &pct.rounded(),
                    &limit,
                    "%",
                ));
            }
            None => {
                let reason =
                    format!("The envelope {id} bounds prices by a forecast, and there is none.");
                closed.push(Objection::new(code, reason));
            }
        }
    }
    if !closed.is_empty() {
        return Err(closed);
    }
    Ok(Authority::Envelope { envelope_id: envelope.id, revision: envelope.revision })
}

fn standing_envelope(
    pool: &Pool<'_>,
    proposal: &Proposal,
    time: Option<Timestamp>,
) -> Result<Envelope, Objection> {
    let (kind, timescale) = (proposal.proposal_type, proposal.timescale);
    let covers = |envelope: &Envelope| timescale.is_some_and(|t| envelope.scope.covers(kind, t));
    let found = pool.envelopes().into_iter().map(|state| state.envelope.clone()).find(covers);
    let Some(envelope) = found else {
        let timescale = timescale.map(|timescale| format!(" for {timescale}")).unwrap_or_default();
        let reason = format!("No envelope covers a {kind}{timescale}.");
        return Err(Objection::new(CheckCode::NoEnvelope, reason));
    };
    let id = &envelope.id;
    if envelope.status != EnvelopeStatus::Active {
        let reason = format!("The envelope {id} is suspended.");
        return Err(Objection::new(CheckCode::EnvelopeSuspended, reason));
    }
    if envelope.has_lapsed_by(time) {
        let reason = format!("The envelope {id} is past its valid_until.");
        return Err(Objection::new(CheckCode::EnvelopeLapsed, reason));
    }
    Ok(envelope)
}

/// How far the furthest price lies from the p50 forecast, in percent of its mean absolute value.
fn price_deviation(pool: &Pool<'_>, proposal: &Proposal, bid: &Bid) -> Option<Percent> {
    let forecast = pool.forecast(proposal.market_date?)?;
    let p50 = (forecast.basis != Basis::MarketLimits).then_some(forecast.quantiles.p50.values)?;
    let gaps = bid.segments.iter().zip(&p50).flat_map(|(segments, &expected)| {
        segments.iter().map(move |segment| (segment.price_per_mwh - expected).abs())
    });
    let widest = gaps.max().unwrap_or_default();
    let mean = Price::mean(p50.iter().map(|price| price.abs()))?;
    // Against a forecast of all zeros, any gap is as wide as can be.
    let unbounded = if widest.is_zero() { Percent::ZERO } else { Percent::LARGEST };
    Some(widest.share_of(mean).map_or(unbounded, |share| share.in_percent()))
}
