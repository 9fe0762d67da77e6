//! Events, a line each.

use vppflow_domain::envelope::{Envelope, Scope};
use vppflow_domain::event::*;
use vppflow_domain::id::Id;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::proposal::{Payload, Proposal, ProposalType};
use vppflow_domain::units::Mw;

use super::{grouped, reserves};

/// The gist of a plan's outcome names this many of the units that failed.
const FAILURES_NAMED: usize = 5;

/// The event's type, and the gist of its data.
pub fn line(event: &CloudEvent) -> String {
    aligned(&event.event_type, &gist_of(event))
}

pub fn aligned(event_type: &str, text: &str) -> String {
    format!("{event_type:<22}  {text}")
}

pub fn gist_of(event: &CloudEvent) -> String {
    event.event().map(|event| gist(&event)).unwrap_or_default()
}

fn gist(event: &Event) -> String {
    match event {
        Event::InputHandled(it) => {
            let name = format!(
                "{}/{} {}",
                it.kind,
                it.id.as_ref().map_or("-", |id| id.as_str()),
                it.outcome
            );
            it.error.iter().fold(name, |name, error| format!("{name} ({}): {error}", error.code))
        }
        Event::ProposalCreated(it) => format!("{}: {}", it.id, proposal(it)),
        Event::ProposalReleased(it) => {
            format!("{} by {}", it.proposal.proposal_id, authority(&it.authority))
        }
        Event::ProposalConfirmed(it) | Event::ProposalFailed(it) => {
            let named = it.failed_records.iter().take(FAILURES_NAMED);
            let named = named.map(|it| format!("; {}: {}", it.record_id, it.error.message));
            let more = it.failed_records.len().saturating_sub(FAILURES_NAMED);
            let more = (more > 0).then(|| format!("; and {} more", grouped(more)));
            format!("{}{}", it.proposal.proposal_id, named.chain(more).collect::<String>())
        }
        Event::ProposalRejected(it) => {
            format!("{}: {}", it.proposal.proposal_id, it.reasons.join(" "))
        }
        Event::ProposalSuspended(it) => {
            format!("{}: {}", it.proposal.proposal_id, it.reasons.join(" "))
        }
        Event::ProposalExpired(it) => it.proposal_id.to_string(),
        Event::ProposalSuperseded(it) => it.proposal.proposal_id.to_string(),
        Event::EnvelopeSuspended(it) => format!("{}: {}", it.envelope_id, it.reason),
        Event::PoolHalted(it) | Event::PoolResumed(it) => by_whom(&it.by, it.reason.as_deref()),
        Event::UnitsHalted(UnitsControlled { unit_ids, control })
        | Event::UnitsResumed(UnitsControlled { unit_ids, control }) => {
            format!(
                "{} {}",
                super::listed(unit_ids),
                by_whom(&control.by, control.reason.as_deref())
            )
        }
        Event::EnvelopeRequested(it) => format!("{}: {} {}", it.id, it.action, it.envelope_id),
        Event::EnvelopeRegistered(it) | Event::EnvelopeChanged(it) => {
            format!("{} revision {}, {}, {}", it.id, it.revision, it.status, it.bounds)
        }
        Event::DispatchCommand(it) => {
            let commanded = it.mw.values.iter().flatten().copied();
            let (low, high) = (commanded.clone().min(), commanded.max());
            let range = low.zip(high).map(|(low, high): (Mw, Mw)| format!("{low} to {high} MW"));
            let range = range.unwrap_or_else(|| "its own control".into());
            let held = (!it.reserves.is_empty())
                .then(|| format!(", holding {}", reserves::peaks(&it.reserves)));
            let range = range + &held.unwrap_or_default();
            format!(
                "{} on {}, revision {}: {range}",
                it.unit_id,
                it.market_date,
                it.permit.revision()
            )
        }
        Event::ControlChanged(it) => {
            format!("who may halt: {}", super::listed(it.keys.iter().map(|key| &key.id)))
        }
        Event::GatewayReceipt(it) => {
            let answer = match it.failure() {
                _ if it.holds_revision.is_some() => "holds a later revision",
                None => "accepted",
                Some(failure) if failure.is_silence() => "did not answer",
                Some(_) => "refused",
            };
            format!("{} {answer}", it.unit_id)
        }
        Event::ExecutionRecorded(it) => {
            let lowest = it.fulfilment.iter().min_by_key(|(_, share)| **share);
            let lowest =
                lowest.map(|(unit, share)| format!(", lowest fulfilment {share} ({unit})"));
            format!("{}{}", it.market_date, lowest.unwrap_or_default())
        }
        Event::PotentialAssessed(it) => format!("{}, units: {}", it.market_date, it.units.len()),
        Event::ResourceProfileUpdated(it) => {
            format!("{}, scores moved: {}", it.market_date, it.profiles.len())
        }
        Event::SituationForecast(it) => {
            format!("{}, days of history: {}", it.market_date, it.history_days)
        }
        Event::LedgerEntryAdded(it) => {
            let size =
                it.amount.map(grouped).or(it.energy_mwh.map(|mwh| format!("{} MWh", grouped(mwh))));
            format!("{} {} {}", ledger_kind(it), it.market_date, size.unwrap_or_default())
        }
        Event::MonthClosed(it) => format!("{}. {}", it.month, super::books::split(it)),
        Event::ReviewCompleted(it) => {
            let deviation = it
                .deviation_pct
                .map_or("nothing awarded".into(), |pct| format!("deviation {pct}%"));
            let findings = it.findings.iter().map(|finding| format!(" {}", finding.summary));
            format!("{}, {deviation}.{}", it.market_date, findings.collect::<String>())
        }
        Event::NarrationFiled(it) => format!("{} {}: {}", it.about, it.market_date, it.text),
        Event::Alert(it) if it.state == AlertState::Resolved => format!("RESOLVED {}", it.key),
        Event::Alert(it) => format!("{} {}: {}", it.severity, it.code, it.summary),
        Event::AlertAcknowledged(it) => {
            format!("{} {}", it.alert.key, by_whom(&it.by, it.note.as_deref()))
        }
    }
}

/// Who did something, and what they said.
pub fn by_whom(by: &Id, words: Option<&str>) -> String {
    words.map_or_else(|| format!("by {by}"), |words| format!("by {by}: {words}"))
}

/// What a proposal asks for.
pub fn proposal(proposal: &Proposal) -> String {
    match &proposal.payload {
        Payload::Bid(bid) => {
            let by = bid.by.as_ref().map(|by| format!(", by {by}")).unwrap_or_default();
            let (energy, product) = (grouped(bid.energy_mwh), &bid.product);
            match product.is_day_ahead() {
                true => format!("{energy} MWh if all of it clears{by}"),
                false if bid.segments.is_empty() => format!("{}{by}", reserves::offered(bid)),
                false => format!("{energy} MWh in {product} if all of it clears{by}"),
            }
        }
        Payload::Plan(plan) => {
            let (cost, short) = (grouped(plan.cost), grouped(plan.shortfall_mwh));
            format!("cost {cost}, {short} MWh short{}", reserves::gist(plan))
        }
        Payload::EnvelopeChange(change) => {
            let (wanted, before) = (terms(&change.envelope), change.previous.as_ref().map(terms));
            let before = before.filter(|before| *before != wanted);
            let before = before.map(|before| format!(" (now {before})")).unwrap_or_default();
            format!("{} {} with {wanted}{before}", change.action, change.envelope.id)
        }
        Payload::PoolChange(change) => {
            let (revision, grants) = (change.settings.revision, super::listed(&change.grants));
            format!("the pool's revision {revision}, by {}, with more power in {grants}", change.by)
        }
    }
}

/// All that an envelope allows.
fn terms(envelope: &Envelope) -> String {
    let end = envelope.valid_until.map(|end| format!(", until {end}")).unwrap_or_default();
    format!("{}, for {}{end}", envelope.bounds, covered(&envelope.scope))
}

/// Its timescales, and any products that it names.
pub fn covered(scope: &Scope) -> String {
    let products = scope.products.as_ref().filter(|_| scope.proposal_type == ProposalType::Bid);
    let products = products.map(|all| format!("; products {}", super::listed(all)));
    super::listed(&scope.timescales) + &products.unwrap_or_default()
}

/// `AWARD`, or `AWARD IDA1`.
pub fn ledger_kind(entry: &LedgerEntry) -> String {
    let product =
        Some(&entry.product).filter(|it| !it.is_day_ahead() && entry.kind != LedgerKind::Trade);
    product.map_or(entry.kind.to_string(), |product| format!("{} {product}", entry.kind))
}

pub fn authority(authority: &Authority) -> String {
    match authority {
        Authority::Envelope { envelope_id, .. } => format!("the envelope {envelope_id}"),
        Authority::People { approvers } => super::listed(approvers),
    }
}
