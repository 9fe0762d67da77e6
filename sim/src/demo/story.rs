//! What happened, told from the pipeline's own events.

use serde::Serialize;
use vppflow_domain::event::{Event, FindingDetail, ReviewCompleted};
use vppflow_domain::market::Market;
use vppflow_domain::proposal::{EnvelopeAction, ProposalType};
use vppflow_domain::time::{Date, Timestamp};

#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    pub date: Date,
    /// The type of the event that it tells of.
    pub event: &'static str,
    pub text: String,
}

pub fn tell(market: &Market, news: &[(Timestamp, Event)]) -> Vec<Moment> {
    let mut story: Vec<Moment> = Vec::new();
    let mut last_reasons = Vec::new();
    for (time, event) in news {
        // While an envelope is suspended every proposal stops for the same reason: once is enough.
        if let Event::ProposalSuspended(suspended) = event {
            if last_reasons.contains(&&suspended.reasons) {
                continue;
            }
            last_reasons.push(&suspended.reasons);
        }
        let date = market.time_zone.date_at(*time);
        story.extend(sentence(event).map(|text| Moment { date, event: event.name(), text }));
    }
    story
}

fn sentence(event: &Event) -> Option<String> {
    Some(match event {
        Event::ReviewCompleted(review) => under_delivery(review)?,
        Event::ProposalSuspended(it)
            if it.proposal.proposal_type != ProposalType::EnvelopeChange =>
        {
            format!("{} goes to a person. {}", it.proposal.proposal_id, it.reasons.first()?)
        }
        Event::ProposalRejected(it) => {
            format!("{} is rejected. {}", it.proposal.proposal_id, it.reasons.first()?)
        }
        Event::EnvelopeSuspended(it) => {
            format!("{} is suspended after {} deviating days.", it.envelope_id, it.days.len())
        }
        Event::EnvelopeRequested(it) => {
            let verb = if it.action == EnvelopeAction::Widen { "widen" } else { "reinstate" };
            format!(
                "{} compliant days: vppflow asks to {verb} {}.",
                it.evidence.days.len(),
                it.envelope_id
            )
        }
        Event::EnvelopeChanged(it) => {
            format!("{} approves {}: {}.", it.approval.approved_by.first()?, it.id, it.bounds)
        }
        _ => return None,
    })
}

fn under_delivery(review: &ReviewCompleted) -> Option<String> {
    review.findings.iter().find_map(|finding| {
        let FindingDetail::Response { unit_id, .. } = &finding.detail else { return None };
        let profile = review.updated_profiles.iter().find(|profile| profile.unit_id == *unit_id)?;
        let (before, after) = (profile.previous_score, profile.reliability_score);
        Some(format!("{} Reliability {before} → {after}.", finding.summary))
    })
}
