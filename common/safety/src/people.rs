//! Who decides: a human who holds the role in the pool's `people`, whatever a message claims.

use vppflow_domain::id::Id;
use vppflow_domain::input::Verdict;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{PersonKind, Settings};
use vppflow_domain::state::ProposalState;

const DECIDING_ROLE: &str = "ops-lead";

/// Refuses anyone who may not decide. `path` is where the input names them.
pub fn check_decider(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    let (code, cause) = match settings.person(id) {
        None => (Code::ApproverUnknown, "is not among the pool's people"),
        Some(person) if person.kind != PersonKind::Human => (Code::ApproverNotHuman, "is an agent"),
        Some(person) if !person.roles.iter().any(|role| role.as_str() == DECIDING_ROLE) => {
            (Code::ApproverLacksRole, "does not hold the role ops-lead")
        }
        Some(_) => return Ok(()),
    };
    Err(Refusal::at(code, path, format!("names {id}, who {cause}"))
        .remedy("Ask a HUMAN whom the pool lists with the role ops-lead."))
}

/// The approvers of a proposal, once there are enough of them who still decide for the pool.
pub fn quorum(settings: &Settings, proposal: &ProposalState) -> Option<Vec<Id>> {
    let mut approvers: Vec<Id> = Vec::new();
    for vote in &proposal.votes {
        let counts = vote.decision == Verdict::Approve && !approvers.contains(&vote.by);
        if counts && check_decider(settings, &vote.by, "").is_ok() {
            approvers.push(vote.by.clone());
        }
    }
    (approvers.len() >= settings.policy.approvals_required).then_some(approvers)
}
