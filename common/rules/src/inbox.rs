//! What becomes of the proposals that wait for a person.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, Event, ProposalRejected, Severity};
use vppflow_domain::fact::Fact;
use vppflow_domain::id::Id;
use vppflow_domain::input::Verdict;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::settings::Settings;
use vppflow_domain::state::ProposalState;
use vppflow_domain::time::Timestamp;
use vppflow_safety::{Ruling, check_decider};

use crate::planning::{self, OpenDays};
use crate::{alerts, baselines, proposing, shortfall};

/// Counts a person's approval, and releases the proposal once it has enough.
pub fn approve(pool: &mut Draft<'_>, proposal_id: &Id, by: &Id, comment: Option<String>) {
    let has_voted = |state: &ProposalState| state.votes.iter().any(|vote| vote.by == *by);
    if !pool.proposal_named(proposal_id).is_some_and(|state| has_voted(&state)) {
        let (proposal_id, by) = (proposal_id.clone(), by.clone());
        pool.record(Fact::Voted { proposal_id, by, verdict: Verdict::Approve, comment });
    }
    release_if_approved(pool, proposal_id);
}

/// A plan that can no longer be carried out is not released in part: a new one takes its place.
pub(crate) fn release_if_approved(pool: &mut Draft<'_>, proposal_id: &Id) {
    let Some(state) = pool.proposal_named(proposal_id) else { return };
    let proposal = pool.proposal(state.seq);
    let planned_day = proposal.plan().and(proposal.market_date);
    match vppflow_safety::examine_approved(pool, &state, pool.time()) {
        Ruling::Suspended(_) => {}
        Ruling::Rejected(breaches) => proposing::reject(pool, &proposal, breaches),
        Ruling::Outdated => planned_day.into_iter().for_each(|it| planning::plan_again(pool, it)),
        Ruling::Cleared(clearance) => {
            let later = planned_day.map(|date| OpenDays::after(pool, date));
            proposing::release(pool, &proposal, clearance);
            if let Some((date, later)) = planned_day.zip(later) {
                // The intervals that passed while it waited were not delivered.
                shortfall::watch_commands(pool, date);
                later.plan_changed_days(pool);
                baselines::correct_for_calls(pool, date);
            }
        }
    }
}

/// Ends a proposal on one person's word.
pub fn reject(pool: &mut Draft<'_>, state: &ProposalState, by: &Id, comment: Option<String>) {
    let proposal_id = &state.reference.proposal_id;
    let reason = match &comment {
        Some(comment) => format!("{by} rejected it: {comment}"),
        None => format!("{by} rejected it."),
    };
    let verdict = Verdict::Reject;
    pool.record(Fact::Voted { proposal_id: proposal_id.clone(), by: by.clone(), verdict, comment });
    pool.record(Event::ProposalRejected(ProposalRejected {
        proposal: state.reference.clone(),
        reasons: vec![reason],
        checks: Vec::new(),
        rejected_by: Some(by.clone()),
    }));
    alerts::resolve(pool, AlertCode::ProposalSuspended, proposal_id);
}

/// Takes the open votes from those who no longer decide for the pool, and from those whose key
/// is another than under the `earlier` settings: the old one may have been stolen.
pub(crate) fn drop_lapsed_votes(pool: &mut Draft<'_>, earlier: &Settings) {
    let settings = pool.settings();
    let key = |settings: &Settings, id| settings.person(id).and_then(|it| it.public_key.clone());
    let inbox = pool.inbox();
    for state in &inbox {
        let has_lapsed = |id| {
            check_decider(&settings, id, "").is_err() || key(&settings, id) != key(earlier, id)
        };
        for vote in state.votes.iter().filter(|vote| has_lapsed(&vote.by)) {
            let proposal_id = state.reference.proposal_id.clone();
            pool.record(Fact::VoteLapsed { proposal_id, by: vote.by.clone() });
        }
    }
}

/// Ends the proposals whose deadline `now` has reached.
pub(crate) fn expire(pool: &mut Draft<'_>, now: Timestamp) {
    for state in pool.inbox().iter().filter(|state| state.expires_at.is_some_and(|end| end <= now))
    {
        let id = &state.reference.proposal_id;
        pool.record(Event::ProposalExpired(state.reference.clone()));
        alerts::resolve(pool, AlertCode::ProposalSuspended, id);
        let severity = match state.reference.proposal_type {
            ProposalType::EnvelopeChange | ProposalType::PoolChange => Severity::Info,
            ProposalType::Bid | ProposalType::DispatchPlan => Severity::Warning,
        };
        let matter = proposing::matter(&pool.proposal(state.seq));
        let summary = format!("{id} expired before anyone decided it.");
        alerts::raise(pool, AlertCode::ProposalExpired, matter, severity, summary);
    }
}
