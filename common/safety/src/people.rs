//! Who decides: a human who holds the role in the pool's `people`, whatever a message claims.

use vppflow_domain::id::Id;
use vppflow_domain::input::Verdict;
use vppflow_domain::kind::Kind;
use vppflow_domain::proposal::PoolChange;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{Person, PersonKind, Settings};
use vppflow_domain::time::Timestamp;
use vppflow_state::{Draft, ProposalState};

/// Refuses anyone who may not decide. `path` is where the input names them.
pub fn check_decider(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    check_signer(settings, Kind::Decision, id, path)
}

/// Refuses anyone who may not change a live pool's settings and resources.
pub fn check_admin(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    check_signer(settings, Kind::Pool, id, path)
}

/// Refuses anyone who may not book adjustments and close months.
pub fn check_bookkeeper(settings: &Settings, id: &Id, path: &str) -> Result<(), Refusal> {
    check_signer(settings, Kind::Closing, id, path)
}

/// Refuses anyone who may not halt the pool: its approvers may, and so may those who can veto.
pub fn check_may_halt(pool: &Draft<'_>, by: &Id, path: &str) -> Result<(), Refusal> {
    if pool.may_veto().iter().any(|person| person.id == *by) {
        return Ok(());
    }
    check_decider(&pool.settings(), by, path)
}

/// Refuses an input that speaks for someone other than its signer.
pub fn check_own_word(pool: &Draft<'_>, named: &Id, path: &str) -> Result<(), Refusal> {
    match pool.signer() {
        Some(signer) if signer != named => Err(Refusal::at(
            Code::SignatureInvalid,
            path,
            format!("names {named}, and {signer} signed"),
        )
        .remedy("Each person signs for themselves.")),
        _ => Ok(()),
    }
}

/// Refuses anyone but a listed human who has a role that signs this kind, if it takes one.
pub fn check_signer(settings: &Settings, kind: Kind, id: &Id, path: &str) -> Result<(), Refusal> {
    let roles = kind.signer_roles();
    let has_a_role = |it: &Person| roles.is_empty() || roles.iter().any(|role| it.acts_as(role));
    let (code, cause) = match settings.person(id) {
        None => (Code::ApproverUnknown, "is not among the pool's people".into()),
        Some(person) if person.kind != PersonKind::Human => {
            (Code::ApproverNotHuman, "is an agent".into())
        }
        Some(person) if has_a_role(person) => return Ok(()),
        Some(_) => {
            (Code::ApproverLacksRole, format!("does not hold the role {}", roles.join(" or ")))
        }
    };
    let remedy = match roles {
        [] => "Ask a HUMAN whom the pool lists.".into(),
        _ => format!("Ask a HUMAN whom the pool lists with the role {}.", roles.join(" or ")),
    };
    Err(Refusal::at(code, path, format!("names {id}, who {cause}")).remedy(remedy))
}

/// The approvers of a proposal, once there are enough of them who still decide for the pool.
pub fn quorum(settings: &Settings, proposal: &ProposalState) -> Option<Vec<Id>> {
    Some(approvers(settings, proposal)).filter(|it| it.len() >= settings.policy.approvals_required)
}

/// On whose word a change takes the slow way: its admin's, and that of every approver who is left,
/// once those who could veto it have had their time.
pub(crate) fn without_a_quorum(
    settings: &Settings,
    proposal: &ProposalState,
    change: &PoolChange,
    time: Option<Timestamp>,
) -> Option<Vec<Id>> {
    let recovery = change.recovery.as_ref().filter(|it| time >= Some(it.not_before))?;
    let mut approvers = approvers(settings, proposal);
    if !recovery.approvers.iter().all(|id| approvers.contains(id)) {
        return None;
    }
    if !approvers.contains(&change.by) {
        approvers.insert(0, change.by.clone());
    }
    Some(approvers)
}

fn approvers(settings: &Settings, proposal: &ProposalState) -> Vec<Id> {
    let mut approvers: Vec<Id> = Vec::new();
    for vote in &proposal.votes {
        let counts = vote.decision == Verdict::Approve && !approvers.contains(&vote.by);
        if counts && check_decider(settings, &vote.by, "").is_ok() {
            approvers.push(vote.by.clone());
        }
    }
    approvers
}
