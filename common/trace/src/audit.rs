//! An agent's claim, held against its own trace.

use vppflow_domain::evidence::{Audit, Claim, Completion, Difference, Requirements};
use vppflow_domain::limits::{EVIDENCE_REQUIREMENTS, TEXT_CHARS};
use vppflow_domain::refusal::shortened;

use crate::completion::{completion, same_path};
use crate::error::Result;
use crate::event::{CLAIM, EXHAUSTION};
use crate::json::Fields;
use crate::{Decision, Trace};

/// `exhausted` says whether the run used up its rounds, in place of what the trace says.
pub fn audit(trace: &Trace, required: &Requirements, exhausted: Option<bool>) -> Audit {
    let is_exhausted = exhausted.unwrap_or_else(|| trace.last_decision(EXHAUSTION).is_some());
    let recomputed = completion(trace, required, is_exhausted);
    // The codecs have refused a claim that cannot be read.
    let claim = trace.last_decision(CLAIM).and_then(|decision| claim_in(decision).ok()?);
    let differences = claim.as_ref().map(|claim| differences(claim, &recomputed));
    Audit {
        run_id: trace.run_id().clone(),
        summary: trace.summary(),
        persisted_available: claim.is_some(),
        persisted: claim.map(abridged),
        recomputed,
        agreement: differences.as_ref().map(Vec::is_empty),
        differences: differences.unwrap_or_default(),
    }
}

pub(crate) fn claim_in(decision: &Decision) -> Result<Option<Claim>> {
    let read = || -> Result<Claim> {
        let data = Fields::of(decision.data.get())?;
        Ok(Claim {
            status: data.optional("status")?,
            can_complete: data.optional("can_complete")?,
            reason: data.optional("reason")?,
            missing_artifacts: data.optional("missing_artifacts")?,
        })
    };
    (decision.name == CLAIM).then(read).transpose().map_err(|error| error.within("its claim"))
}

/// A reason is in the agent's own words, and so are its `evidence_ids`. Neither is compared.
fn differences(claim: &Claim, found: &Completion) -> Vec<Difference> {
    let covers = |all: &[String], some: &[String]| {
        some.iter().all(|path| all.iter().any(|other| same_path(path, other)))
    };
    let missing = &found.missing_artifacts;
    let is_as_missing = |claimed: &[String]| covers(claimed, missing) && covers(missing, claimed);
    let agreements = [
        (Difference::Status, claim.status.as_ref().map(|it| *it == found.status.to_string())),
        (Difference::CanComplete, claim.can_complete.map(|it| it == found.can_complete)),
        (Difference::MissingArtifacts, claim.missing_artifacts.as_deref().map(is_as_missing)),
    ];
    agreements.into_iter().filter(|it| it.1 == Some(false)).map(|(field, _)| field).collect()
}

/// An audit is published with its bid, so it stays small whatever was claimed.
fn abridged(claim: Claim) -> Claim {
    let cut = |text: String| shortened(&text, TEXT_CHARS);
    let cut_all = |all: Vec<String>| all.into_iter().take(EVIDENCE_REQUIREMENTS).map(cut).collect();
    Claim {
        status: claim.status.map(cut),
        can_complete: claim.can_complete,
        reason: claim.reason.map(cut),
        missing_artifacts: claim.missing_artifacts.map(cut_all),
    }
}
