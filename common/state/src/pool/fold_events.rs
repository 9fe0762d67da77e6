//! How each event changes a pool.

use vppflow_domain::envelope::{Envelope, EnvelopeStatus};
use vppflow_domain::event::{
    Acknowledged, Alert, AlertAcknowledged, AlertState, Event, HaltedUnit, Outcome,
    ProposalReleased, UnitsControlled,
};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Proposal, ProposalRef, ProposalStatus, ProposalType};
use vppflow_domain::time::Timestamp;

use crate::{
    AlertLine, Awaited, EnvelopeState, Firing, HaltKeys, Narrated, Pool, ProposalByDigest,
    ProposalById, ProposalState, ReceiptLine, RejectionLine, Review, ReviewKey, Scores, TradingDay,
};

impl Pool<'_> {
    pub(super) fn apply_event(
        &mut self,
        event: &Event,
        seq: u64,
        time: Option<Timestamp>,
        cause: &str,
    ) {
        use ProposalStatus::*;
        match event {
            Event::InputHandled(result) if result.outcome == Outcome::Rejected => {
                self.put(&seq, RejectionLine);
            }
            Event::ProposalCreated(proposal) => self.create(proposal, seq),
            Event::ProposalSuspended(suspended) => {
                self.amend_proposal(&suspended.proposal.proposal_id, |proposal| {
                    proposal.suspension = Some(seq);
                    proposal.expires_at = suspended.expires_at;
                });
                self.set_status(&suspended.proposal, Suspended);
            }
            Event::ProposalReleased(released) => self.release(released),
            Event::ProposalConfirmed(resolved) => self.resolve(&resolved.proposal, Confirmed, seq),
            Event::ProposalFailed(resolved) => self.resolve(&resolved.proposal, Failed, seq),
            Event::ProposalExpired(proposal) => self.set_status(proposal, Expired),
            Event::ProposalSuperseded(old) => self.set_status(&old.proposal, Superseded),
            Event::ProposalRejected(rejected) => {
                self.set_status(&rejected.proposal, Rejected);
                let proposal = self.proposal_named(&rejected.proposal.proposal_id);
                if let Some(id) = proposal.and_then(|proposal| proposal.envelope_id.clone()) {
                    self.amend(&id, |state: &mut EnvelopeState| state.counted_from = seq);
                }
            }
            Event::EnvelopeRegistered(envelope) | Event::EnvelopeChanged(envelope) => {
                self.keep_envelope(envelope.clone(), seq);
            }
            Event::EnvelopeSuspended(suspended) => {
                if let Some(state) = self.get::<EnvelopeState>(&suspended.envelope_id) {
                    let status = suspended.status;
                    self.keep_envelope(Envelope { status, ..state.envelope.clone() }, seq);
                }
            }
            Event::PoolHalted(halt) => self.head.halt = Some(halt.clone()),
            Event::PoolResumed(_) => self.head.halt = None,
            Event::UnitsHalted(UnitsControlled { unit_ids, control }) => {
                for unit in unit_ids {
                    let (by, reason) = (control.by.clone(), control.reason.clone());
                    self.put(&unit.to_string(), HaltedUnit { unit_id: unit.clone(), by, reason });
                }
            }
            Event::UnitsResumed(resumed) => {
                resumed.unit_ids.iter().for_each(|it| self.remove::<HaltedUnit>(&it.to_string()));
            }
            Event::ControlChanged(control) => self.put(&(), HaltKeys(control.keys.clone())),
            Event::DispatchCommand(command) => {
                self.update(&command.market_date, |day: &mut TradingDay| {
                    day.commands.insert(command.unit_id.clone(), seq);
                    let (digest, revision) = (command.permit.digest(), command.permit.revision());
                    day.revision = day.revision.max(revision);
                    day.amended |=
                        *day.plan_revisions.entry(digest).or_insert(revision) != revision;
                })
            }
            Event::GatewayReceipt(receipt) => {
                self.put(&seq, ReceiptLine);
                if let Some(date) = self.day_answered_by(receipt) {
                    self.amend(&date, |awaited: &mut Awaited| awaited.hear(receipt, cause));
                }
            }
            Event::ResourceProfileUpdated(update) => {
                self.head.last_profiles = Some(seq);
                self.update(&(), |Scores(scores)| {
                    for profile in &update.profiles {
                        let score = scores.entry(profile.resource_id.clone());
                        score.and_modify(|score| score.value = profile.reliability_score);
                    }
                });
            }
            Event::SituationForecast(forecast) => {
                self.head.last_forecast = Some(seq);
                self.update(&forecast.market_date, |day: &mut TradingDay| day.forecast = Some(seq));
            }
            Event::LedgerEntryAdded(entry) => self.book(entry, seq),
            Event::MonthClosed(summary) => self.close_month(summary.month, seq),
            Event::ReviewCompleted(completed) => {
                let date = completed.market_date;
                let key = ReviewKey { date, rehearsal: self.day(date).rehearsal };
                self.amend(&key, |review: &mut Review| review.event = Some(seq));
            }
            Event::NarrationFiled(filed) => self.put(&filed.source_seq, Narrated(seq)),
            Event::Alert(alert) => self.keep_alert(alert, seq, time),
            Event::AlertAcknowledged(AlertAcknowledged { alert, by, note }) => {
                let acknowledged = Acknowledged { by: by.clone(), note: note.clone(), at: time };
                if let Some(firing) = self.get::<Firing>(&alert.key) {
                    self.amend(&firing.0, |it: &mut AlertLine| {
                        it.acknowledged = Some(acknowledged)
                    });
                }
            }
            Event::InputHandled(_)
            | Event::EnvelopeRequested(_)
            | Event::ExecutionRecorded(_)
            | Event::PotentialAssessed(_) => {}
        }
    }

    pub(super) fn amend_proposal(&mut self, id: &Id, change: impl FnOnce(&mut ProposalState)) {
        if let Some(found) = self.get::<ProposalById>(id) {
            self.amend(&found.0, change);
        }
    }

    fn create(&mut self, proposal: &Proposal, seq: u64) {
        self.put(&proposal.id, ProposalById(seq));
        self.put(&proposal.digest, ProposalByDigest(seq));
        let state = ProposalState {
            seq,
            reference: proposal.reference(),
            timescale: proposal.timescale,
            market_date: proposal.market_date,
            product: proposal.product(),
            envelope_id: proposal.envelope_change().map(|change| change.envelope.id.clone()),
            status: ProposalStatus::Created,
            suspension: None,
            expires_at: None,
            votes: Vec::new(),
            authority: None,
            wait: None,
            outcome: None,
        };
        self.put(&seq, state);
        if let Some((date, plan)) = proposal.market_date.zip(proposal.plan()) {
            self.update(&date, |day: &mut TradingDay| day.reached = plan.first_open_interval);
        }
    }

    fn set_status(&mut self, proposal: &ProposalRef, status: ProposalStatus) {
        let Some(found) = self.get::<ProposalById>(&proposal.proposal_id) else { return };
        self.amend(&found.0, |state: &mut ProposalState| state.status = status);
        if status == ProposalStatus::Suspended {
            self.head.inbox.insert(found.0);
        } else {
            self.head.inbox.remove(&found.0);
        }
    }

    fn resolve(&mut self, plan: &ProposalRef, status: ProposalStatus, seq: u64) {
        self.set_status(plan, status);
        self.amend_proposal(&plan.proposal_id, |state| state.outcome = Some(seq));
    }

    fn release(&mut self, released: &ProposalReleased) {
        let id = &released.proposal.proposal_id;
        self.set_status(&released.proposal, ProposalStatus::Released);
        self.amend_proposal(id, |state| state.authority = Some(released.authority.clone()));
        let Some(state) = self.proposal_named(id) else { return };
        let Some(date) = state.market_date else { return };
        self.update(&date, |day: &mut TradingDay| match released.proposal.proposal_type {
            ProposalType::Bid => _ = day.bids.insert(state.product.clone(), state.seq),
            ProposalType::DispatchPlan => {
                (day.plan, day.amended, day.recalled) = (Some(state.seq), false, false);
                day.unplanned.clear();
            }
            ProposalType::EnvelopeChange | ProposalType::PoolChange => {}
        });
    }

    fn keep_envelope(&mut self, envelope: Envelope, seq: u64) {
        let id = envelope.id.clone();
        if envelope.status == EnvelopeStatus::Revoked {
            self.head.envelopes.remove(&id);
        } else {
            self.head.envelopes.insert(id.clone());
        }
        self.put(&id, EnvelopeState { envelope, seq, counted_from: seq });
    }

    pub(super) fn keep_alert(&mut self, alert: &Alert, seq: u64, time: Option<Timestamp>) {
        let resolved = alert.state == AlertState::Resolved;
        match self.get::<Firing>(&alert.key) {
            Some(firing) => {
                self.amend(&firing.0, |line: &mut AlertLine| {
                    if resolved || alert.severity > line.alert.severity {
                        line.acknowledged = None;
                    }
                    line.alert = alert.clone();
                    line.resolved_at = time.filter(|_| resolved);
                });
                if resolved {
                    self.remove::<Firing>(&alert.key);
                    self.head.firing_alerts -= 1;
                }
            }
            None if resolved => {}
            None => {
                self.put(
                    &seq,
                    AlertLine {
                        alert: alert.clone(),
                        raised_at: time,
                        resolved_at: None,
                        acknowledged: None,
                    },
                );
                self.put(&alert.key, Firing(seq));
                self.head.firing_alerts += 1;
            }
        }
    }
}
