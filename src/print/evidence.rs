//! The audit of an agent's trace.

use vppflow_domain::evidence::{Audit, Claim};

use super::{listed, plain, table};

pub fn audit(audit: &Audit) -> String {
    let (found, gaps) = (&audit.recomputed, &audit.summary.observation_gaps);
    let agreement = match audit.agreement {
        None => "There is no claim.".into(),
        Some(true) => "The claim holds.".into(),
        Some(false) => format!("The claim differs in {}.", listed(&audit.differences)),
    };
    let rows = [
        ("It claims", audit.persisted.as_ref().map_or_else(|| "nothing".into(), claim)),
        ("It shows", format!("{}: {}", found.status, found.reason)),
        ("Agreement", agreement),
        ("Gaps", if gaps.is_empty() { "none".into() } else { listed(gaps) }),
    ];
    table(
        ["Evidence", &plain(audit.run_id.as_str())],
        rows.map(|(name, value)| [name.into(), value]),
    )
}

fn claim(claim: &Claim) -> String {
    let can_complete = claim.can_complete.map(|it| format!("can_complete {it}"));
    let what = claim.status.clone().or(can_complete).unwrap_or_else(|| "no status".into());
    claim.reason.iter().fold(what, |what, reason| format!("{what}: {reason:?}"))
}
