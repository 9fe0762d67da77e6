//! Who decides: a human who holds the role in the pool's `people`, whatever a message claims.

use vppflow_domain::id::Id;
use vppflow_domain::input::Verdict;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{Person, PersonKind, Settings};
use vppflow_domain::state::ProposalState;

/// Refuses anyone who may not decide. `path` is where the input names them.
pub fn check_decider(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    check_role(settings, id, Person::DECIDER, path)
}

/// Refuses anyone who may not change a live pool's settings and resources.
pub fn check_admin(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    check_role(settings, id, "admin", path)
}

/// Refuses anyone who may not book adjustments and close months.
pub fn check_bookkeeper(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    check_role(settings, id, "finance", path)
}

fn check_role(settings: &Settings, id: &Id, role: &str, path: &str) -> Result<(), Refusal> {
    let (code, cause) = match settings.person(id) {
        None => (Code::ApproverUnknown, "is not among the pool's people".into()),
        Some(person) if person.acts_as(role) => return Ok(()),
        Some(person) if person.kind != PersonKind::Human => {
            (Code::ApproverNotHuman, "is an agent".into())
        }
        Some(_) => (Code::ApproverLacksRole, format!("does not hold the role {role}")),
    };
    Err(Refusal::at(code, path, format!("names {id}, who {cause}"))
        .remedy(format!("Ask a HUMAN whom the pool lists with the role {role}.")))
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
