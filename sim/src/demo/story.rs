//! What happened, told from the pipeline's own events.

use serde::Serialize;
use vppflow_domain::event::{CheckCode, Event, FindingDetail, ReviewCompleted};
use vppflow_domain::proposal::{EnvelopeAction, ProposalType};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Mw};

use super::plant::{CONNECTION, CONNECTION_MW, DEPOT, DEPOT_LEAVES, NORTH_BATTERY, PARK};
use crate::desk::{Desk, Trade};

#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    pub date: Date,
    /// The type of the event that it tells of.
    pub event: &'static str,
    pub text: String,
}

/// `clouded` is the number of the day whose forecast was lowered.
pub fn tell(desk: &Desk<'_>, clouded: usize) -> Vec<Moment> {
    let (Desk { market, news, .. }, mut story) = (desk, of_the_plant(desk, clouded));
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
    story.sort_by_key(|moment| moment.date);
    story
}

/// The first commands that show each of the plant's limits. They are given on the day before.
fn of_the_plant(desk: &Desk<'_>, clouded: usize) -> Vec<Moment> {
    let hours = Hours::from_minutes(desk.market.interval_minutes);
    let told =
        |date: &Date, text| Moment { date: date.plus_days(-1), event: "DispatchCommand", text };
    let first = |tell: fn(&Trade, Hours) -> Option<String>| {
        desk.trades.iter().find_map(|(date, trade)| Some(told(date, tell(trade, hours)?)))
    };
    let clouds = desk.trades.iter().nth(clouded).map(|(date, trade)| {
        let mwh = (setpoints(trade, PARK).sum::<Mw>() * hours).rounded_to(1);
        told(
            date,
            format!(
                "Clouds are forecast: {PARK} is cut to {mwh} MWh, and tomorrow is planned again."
            ),
        )
    });
    [first(depot), first(connection), clouds].into_iter().flatten().collect()
}

fn setpoints<'t>(trade: &'t Trade, resource: &'t str) -> impl Iterator<Item = Mw> + 't {
    trade
        .setpoints
        .iter()
        .filter(move |(id, _)| id.as_str() == resource)
        .flat_map(|(_, mw)| mw.iter().copied())
}

fn depot(trade: &Trade, hours: Hours) -> Option<String> {
    let mwh = (-setpoints(trade, DEPOT).sum::<Mw>() * hours).rounded_to(1);
    (!mwh.is_zero()).then(|| {
        format!("{DEPOT} will charge {mwh} MWh at night. Its buses leave at {DEPOT_LEAVES}.")
    })
}

/// Where the park gives more than its connection takes, the battery beside it stores the rest.
fn connection(trade: &Trade, _: Hours) -> Option<String> {
    let (park, battery) = setpoints(trade, PARK).zip(setpoints(trade, NORTH_BATTERY)).max()?;
    let (sun, stored) = (park.rounded_to(1), (-battery).rounded_to(1));
    (park > Mw::whole(CONNECTION_MW + 1)).then(|| {
        format!("{PARK} will give {sun} MW. {CONNECTION} takes up to {CONNECTION_MW}, so {NORTH_BATTERY} stores {stored}.")
    })
}

fn sentence(event: &Event) -> Option<String> {
    Some(match event {
        Event::ReviewCompleted(review) => under_delivery(review)?,
        Event::ProposalSuspended(it) if it.checks.first()?.code == CheckCode::Shortfall => {
            let (id, mwh) = (&it.proposal.proposal_id, it.checks[0].value.as_ref()?);
            format!("{id} goes to a person. It is {mwh} MWh short of the award.")
        }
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
