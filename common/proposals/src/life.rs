//! A proposal's way from its making, through the safety chain, to its release or its end.

use std::sync::Arc;

use vppflow_domain::auction::{self, Auction};
use vppflow_domain::event::{
    AlertCode, Check, Event, LedgerEntry, LedgerKind, ProposalRejected, ProposalReleased,
    ProposalSuperseded, ProposalSuspended, Severity,
};
use vppflow_domain::id::Id;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::{
    Payload, Proposal, ProposalRef, ProposalStatus, ProposalType, Timescale,
};
use vppflow_domain::reason;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Date;
use vppflow_plant::FleetCapability;
use vppflow_safety::{Clearance, Objection, Ruling, Trigger};
use vppflow_state::{Draft, Fact, Lineage, ProposalState, ToolCall, alerts};

use crate::{commands, reminders};

/// How long a request about an envelope or the settings waits for a person.
const REQUEST_MINUTES: i64 = 30 * 24 * 60;

/// Announces a proposal, which is then to be [submitted](submit).
pub fn create(
    pool: &mut Draft<'_>,
    day: Option<(Date, Timescale)>,
    payload: Payload,
    lineage: Vec<ToolCall>,
) -> Arc<Proposal> {
    let proposal = Arc::new(Proposal::new(pool.id(), pool.next_seq(), day, payload));
    pool.record(Event::ProposalCreated(Arc::clone(&proposal)));
    if !lineage.is_empty() {
        let (proposal_id, lineage) = (proposal.id.clone(), Lineage(lineage).into());
        pool.record(Fact::Traced { proposal_id, lineage });
    }
    proposal
}

/// Hands a new proposal to the safety chain, and does as it rules.
pub fn submit(
    pool: &mut Draft<'_>,
    capability: Option<&FleetCapability>,
    proposal: &Proposal,
    trigger: Trigger,
) {
    let ruling = vppflow_safety::examine(pool, capability, proposal, trigger);
    if let Some(exposure) = vppflow_safety::exposure_of(pool, proposal) {
        pool.record(Fact::Weighed { proposal_id: proposal.id.clone(), exposure });
    }
    let goes_on_waiting = proposal.plan().is_some() && matches!(ruling, Ruling::Suspended(_));
    let replaced =
        proposal.market_date.filter(|_| goes_on_waiting).and_then(|it| pool.waiting_plan(it));
    // A waiting plan is out of date whatever becomes of the new one. A waiting bid is still good.
    if let Some(earlier) = &replaced {
        // Its alert stays, for the new plan to take over.
        record_superseded(pool, earlier, Some(&proposal.id));
    } else if proposal.bid().is_none() || !matches!(ruling, Ruling::Rejected(_)) {
        displace_waiting(pool, proposal);
    }
    match ruling {
        Ruling::Cleared(clearance) => release(pool, proposal, clearance),
        Ruling::Suspended(objections) => {
            suspend(pool, proposal, objections);
            reminders::begin(pool, capability, proposal, replaced.as_deref());
        }
        Ruling::Rejected(breaches) => reject(pool, proposal, breaches),
    }
}

/// An earlier proposal on the same matter that still waits gives way to this one.
fn displace_waiting(pool: &mut Draft<'_>, proposal: &Proposal) {
    let envelope = proposal.envelope_change().map(|change| &change.envelope.id);
    for waiting in pool.inbox() {
        if waiting.reference.proposal_type == proposal.proposal_type
            && waiting.market_date == proposal.market_date
            && waiting.product == proposal.product()
            && waiting.envelope_id.as_ref() == envelope
        {
            supersede(pool, &waiting, Some(&proposal.id));
        }
    }
}

/// Puts a bid or a plan into effect. A change is enacted by the approval worker, which owns it.
pub fn release(pool: &mut Draft<'_>, proposal: &Proposal, clearance: Clearance) {
    let reference = proposal.reference();
    if let Some(day) = proposal.market_date.map(|date| pool.day(date)) {
        let in_force = proposal.bid().map_or(day.plan, |bid| day.bids.get(&bid.product).copied());
        if let Some(earlier) = in_force.and_then(|seq| pool.get::<ProposalState>(&seq)) {
            supersede(pool, &earlier, Some(&proposal.id));
        }
    }
    let authority = clearance.authority;
    pool.record(Event::ProposalReleased(ProposalReleased { proposal: reference, authority }));
    reminders::end(pool, &proposal.id);
    alerts::resolve(pool, AlertCode::ProposalRejected, matter(proposal));
    alerts::resolve(pool, AlertCode::ProposalExpired, matter(proposal));

    match (&proposal.payload, proposal.market_date) {
        (Payload::Bid(bid), Some(market_date)) => {
            let entry =
                LedgerEntry::new(LedgerKind::BidSubmitted, market_date, proposal.id.clone());
            let (product, energy_mwh) =
                (bid.product.clone(), (!bid.segments.is_empty()).then_some(bid.energy_mwh));
            pool.record(Event::LedgerEntryAdded(LedgerEntry { product, energy_mwh, ..entry }));
        }
        (Payload::Plan(_), Some(date)) => {
            alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
            clearance.facts.into_iter().for_each(|fact| pool.record(fact));
            commands::deliver(pool, proposal.reference(), date, clearance.commands);
        }
        _ => {}
    }
}

fn suspend(pool: &mut Draft<'_>, proposal: &Proposal, objections: Vec<Objection>) {
    let market = &pool.settings().market;
    let expires_at = match (proposal.proposal_type, proposal.market_date) {
        (ProposalType::Bid, Some(date)) => {
            market.auction(&proposal.product(), date).map(|it| it.gate_closure)
        }
        (_, Some(date)) => Some(market.day(date).end()),
        (_, None) => pool.time().map(|time| time.plus_minutes(REQUEST_MINUTES)),
    };
    let (sentences, checks) = split(objections);
    let suspended = ProposalSuspended {
        proposal: proposal.reference(),
        reasons: sentences,
        checks,
        expires_at,
    };
    pool.record(Event::ProposalSuspended(suspended));
}

/// Ends a proposal that breaches a physical or market limit.
pub fn reject(pool: &mut Draft<'_>, proposal: &Proposal, breaches: Vec<Objection>) {
    let (sentences, checks) = split(breaches);
    let reasons =
        [&[reason::proposal_rejected(&proposal.id)], &checks[0].reason_codes[..]].concat();
    let reference = proposal.reference();
    let rejected =
        ProposalRejected { proposal: reference, reasons: sentences, checks, rejected_by: None };
    pool.record(Event::ProposalRejected(rejected));
    reminders::end(pool, &proposal.id);
    alerts::raise(pool, AlertCode::ProposalRejected, matter(proposal), Severity::Critical, reasons);
}

/// Ends a proposal in favour of a later one or, without one, withdraws it.
pub fn supersede(pool: &mut Draft<'_>, earlier: &ProposalState, by: Option<&Id>) {
    record_superseded(pool, earlier, by);
    if earlier.status == ProposalStatus::Suspended {
        reminders::end(pool, &earlier.reference.proposal_id);
    }
}

fn record_superseded(pool: &mut Draft<'_>, earlier: &ProposalState, by: Option<&Id>) {
    let proposal: ProposalRef = earlier.reference.clone();
    let superseded_by = by.cloned();
    pool.record(Event::ProposalSuperseded(ProposalSuperseded { proposal, superseded_by }));
}

/// Ends a proposal whose deadline has passed in the inbox.
pub fn expire(pool: &mut Draft<'_>, state: &ProposalState) {
    let id = &state.reference.proposal_id;
    pool.record(Event::ProposalExpired(state.reference.clone()));
    reminders::end(pool, id);
    let severity = if state.market_date.is_some() { Severity::Warning } else { Severity::Info };
    let reasons = [reason::proposal_expired(id)];
    alerts::raise(
        pool,
        AlertCode::ProposalExpired,
        matter(&pool.proposal(state.seq)),
        severity,
        reasons,
    );
}

/// The auction that a bid is for. A live pool refuses one whose bidding has closed.
pub fn open_auction(pool: &Draft<'_>, product: &Product, date: Date) -> Result<Auction, Refusal> {
    let auction = pool.settings().market.find_auction(product, date, "product")?;
    let closure = auction.gate_closure;
    if pool.is_live() && pool.time() >= Some(closure) {
        let cause = format!("is {date}, and bidding for it closed at {closure}");
        return Err(
            Refusal::at(Code::GateClosed, "market_date", cause).remedy("Bid for a later day.")
        );
    }
    Ok(auction)
}

/// What a proposal is about. An alert on a lost one resolves when another on the matter is released.
fn matter(proposal: &Proposal) -> String {
    match (proposal.market_date, proposal.envelope_change()) {
        (Some(date), _) => {
            format!("{}/{}", proposal.proposal_type, auction::name(&proposal.product(), date))
        }
        (None, Some(change)) => format!("{}/{}", proposal.proposal_type, change.envelope.id),
        (None, None) => proposal.proposal_type.to_string(),
    }
}

fn split(objections: Vec<Objection>) -> (Vec<String>, Vec<Check>) {
    objections.into_iter().map(|objection| (objection.in_english(), objection.check)).unzip()
}
