//! A bid goes to a person when its trace does not bear out its claim, or does not meet the policy.

use vppflow_domain::event::CheckCode;
use vppflow_domain::evidence::{Audit, Difference};
use vppflow_domain::proposal::Bid;
use vppflow_domain::reason;
use vppflow_domain::refusal::quoted;
use vppflow_domain::settings::{PersonKind, Settings};

use crate::Objection;

/// Only an agent must bring evidence, but whoever brings it is held to it.
pub(crate) fn of_bid(settings: &Settings, bid: &Bid) -> Vec<Objection> {
    let is_required = settings.policy.evidence.is_some();
    let is_human = |id| settings.person(id).is_some_and(|it| it.kind == PersonKind::Human);
    match (&bid.evidence, &bid.by) {
        (Some(audit), _) => doubts(audit, is_required),
        (None, Some(by)) if is_required && !is_human(by) => {
            let reason = reason::evidence_missing(by);
            vec![Objection::new(CheckCode::EvidenceMissing, reason)]
        }
        (None, _) => Vec::new(),
    }
}

/// What stands against an audited trace. One that `is_required` must also show its whole run.
pub fn doubts(audit: &Audit, is_required: bool) -> Vec<Objection> {
    let (found, summary) = (&audit.recomputed, &audit.summary);
    let mut doubts = Vec::new();
    if !audit.differences.is_empty() {
        let fields = joined(audit.differences.iter().map(|&field| difference(audit, field)), "; ");
        let reason = reason::evidence_differs(fields);
        doubts.push(Objection::new(CheckCode::EvidenceDiffers, reason));
    }
    if !found.can_complete {
        let reason = reason::evidence_falls_short(found.status, &found.reason);
        doubts.push(Objection::new(CheckCode::EvidenceFallsShort, reason));
    }
    if is_required && !(summary.complete && summary.tool_linkage_valid) {
        let gaps = joined(summary.observation_gaps.iter().map(|gap| quoted(gap.as_str())), ", ");
        let reason = reason::evidence_incomplete(gaps);
        doubts.push(Objection::new(CheckCode::EvidenceIncomplete, reason));
    }
    doubts
}

/// The agent's words are quoted, so that they cannot pass for the chain's.
fn difference(audit: &Audit, field: Difference) -> String {
    let (claim, found) = (audit.persisted.clone().unwrap_or_default(), &audit.recomputed);
    let paths = |all: &[String]| format!("[{}]", joined(all.iter().map(|it| quoted(it)), ", "));
    let (claimed, shown) = match field {
        Difference::Status => {
            (quoted(&claim.status.unwrap_or_default()), quoted(&found.status.to_string()))
        }
        Difference::CanComplete => {
            (claim.can_complete.unwrap_or_default().to_string(), found.can_complete.to_string())
        }
        Difference::MissingArtifacts => {
            (paths(&claim.missing_artifacts.unwrap_or_default()), paths(&found.missing_artifacts))
        }
    };
    format!("{field} is {shown}, not {claimed}")
}

fn joined(parts: impl Iterator<Item = String>, between: &str) -> String {
    parts.collect::<Vec<_>>().join(between)
}
