//! The simulated person, who sets the pool up and works its inbox at once.

use serde_json::json;
use vppflow_domain::envelope::{Bounds, EnvelopeStatus};
use vppflow_domain::event::{CheckCode, Event};
use vppflow_domain::input::Verdict;
use vppflow_domain::kind::Kind;
use vppflow_domain::proposal::{EnvelopeAction, Proposal, ProposalType};
use vppflow_domain::units::{Hours, Mw, Mwh};

use super::Portfolio;
use crate::Error;
use crate::desk::Desk;

const NAME: &str = "operator";
pub const BIDS: &str = "env-bids";
pub const PLANS: &str = "env-plans";

/// Each envelope starts with the energy of this many hours at the fleet's full power.
pub const FIRST_BOUND_HOURS: u16 = 6;

pub fn set_up(desk: &mut Desk<'_>, portfolio: &Portfolio) -> Result<(), Error> {
    let person = json!({"id": NAME, "kind": "HUMAN", "roles": ["ops-lead", "admin"]});
    let pool = json!({"mode": "SIMULATION", "market": desk.market, "people": [person]});
    desk.send(Kind::Pool, desk.pool.clone(), pool)?;
    portfolio.enrol(desk)?;

    let power: Mw = portfolio.fleet.0.values().map(|it| it.rating()).sum();
    let energy = (power * Hours::from_minutes(FIRST_BOUND_HOURS * 60)).min(Mwh::LARGEST).rounded();
    let bounds = Bounds { max_energy_mwh: Some(energy), ..Bounds::default() };
    desk.allow(BIDS, ProposalType::Bid, bounds, NAME)?;
    desk.allow(PLANS, ProposalType::DispatchPlan, bounds, NAME)
}

/// The most energy that an envelope now releases. `None` while it is suspended.
pub fn bound(desk: &Desk<'_>, name: &str) -> Option<Mwh> {
    let envelope = desk.envelopes.values().find(|envelope| envelope.id.as_str() == name)?;
    envelope.bounds.max_energy_mwh.filter(|_| envelope.status == EnvelopeStatus::Active)
}

/// Approves everything, except the widening of an envelope that has stopped nothing since it last
/// changed. So envelopes settle at what the fleet needs, and have no bearing on the profit.
pub fn decide(desk: &mut Desk<'_>) -> Result<(), Error> {
    desk.decide_all(NAME, |desk, proposal| {
        if is_needless(desk, proposal) { Verdict::Reject } else { Verdict::Approve }
    })
}

fn is_needless(desk: &Desk<'_>, proposal: &Proposal) -> bool {
    let Some(change) = proposal.envelope_change() else { return false };
    let is_change =
        |event: &Event| matches!(event, Event::EnvelopeChanged(it) if it.id == change.envelope.id);
    let is_stop = |event: &Event| {
        matches!(event, Event::ProposalSuspended(it)
            if it.proposal.proposal_type == change.envelope.scope.proposal_type
                && it.checks.iter().any(|check| check.code == CheckCode::MaxEnergyMwh))
    };
    let latest_first = desk.news.iter().rev().map(|(_, event)| event);
    change.action == EnvelopeAction::Widen
        && !latest_first.take_while(|event| !is_change(event)).any(is_stop)
}
