//! A person approves or rejects a proposal in the inbox.

use vppflow_domain::input::{Verdict, Vote};
use vppflow_domain::limits::check_text;
use vppflow_domain::proposal::{ProposalStatus, ProposalType};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_proposals as proposals;
use vppflow_safety::{check_decider, check_may_halt, check_own_word};
use vppflow_state::{Draft, ProposalState};

use crate::inbox;

pub fn decide(pool: &mut Draft<'_>, vote: Vote) -> Result<(), Refusal> {
    let (id, by) = (&vote.proposal_id, &vote.approver.id);
    check_own_word(pool, by, "approver.id")?;
    if vote.decision == Verdict::Reject && pool.recovery().is_some_and(|(it, _)| it == *id) {
        check_may_halt(pool, by, "approver.id")?;
    } else {
        check_decider(&pool.settings(), by, "approver.id")?;
    }
    check_text(vote.comment.as_deref(), "comment")?;
    let proposal = pool.find_proposal(id)?;
    if vote.digest.is_none() && pool.is_live() {
        return Err(Refusal::at(Code::MissingField, "digest", "is missing")
            .remedy("In a live pool, sign the digest of the proposal that you have read."));
    }
    if vote.digest.is_some_and(|digest| digest != proposal.reference.digest) {
        return Err(Refusal::at(Code::DigestMismatch, "digest", format!("is not that of {id}"))
            .remedy("Read the proposal again, and decide on what it says."));
    }
    if proposal.status != ProposalStatus::Suspended {
        return check_is_repeat(&proposal, &vote);
    }
    match vote.decision {
        Verdict::Reject => inbox::reject(pool, &proposal, by, vote.comment),
        Verdict::Approve => {
            check_can_release(pool, &proposal)?;
            inbox::approve(pool, id, by, vote.comment);
        }
    }
    Ok(())
}

/// Deciding again as before changes nothing. Any other late decision is refused.
fn check_is_repeat(proposal: &ProposalState, vote: &Vote) -> Result<(), Refusal> {
    let latest = proposal.votes.iter().rfind(|cast| cast.by == vote.approver.id);
    if latest.is_some_and(|cast| cast.decision == vote.decision) {
        return Ok(());
    }
    let cause =
        format!("names {}, which is {} and not in the inbox", vote.proposal_id, proposal.status);
    Err(Refusal::at(Code::InvalidStatus, "proposal_id", cause)
        .remedy("The `inbox` view shows what waits for a decision."))
}

fn check_can_release(pool: &Draft<'_>, proposal: &ProposalState) -> Result<(), Refusal> {
    let is_about_people = proposal.reference.proposal_type == ProposalType::PoolChange;
    if let Some(halt) = pool.head().halt.as_ref().filter(|_| !is_about_people) {
        return Err(Refusal::because(Code::PoolHalted, format!("{} halted the pool", halt.by))
            .remedy("Resume it first: nothing is released until then."));
    }
    // A later revision of the pool may have moved gate closure ahead of the bid's expiry.
    if let Some(date) = pool.proposal(proposal.seq).bid().and(proposal.market_date) {
        proposals::open_auction(pool, &proposal.product, date)?;
    }
    let is_over = |date| {
        let day = pool.market_day(date);
        let interrupts =
            pool.proposal(proposal.seq).plan().is_some_and(|it| it.starts_at.is_some());
        pool.capability(date).first_open(pool.time()) == day.intervals()
            && !(interrupts && pool.time().is_some_and(|now| now < day.end()))
    };
    if proposal.planned_day().is_some_and(is_over) {
        let cause = "names a plan whose last interval has begun";
        return Err(Refusal::at(Code::InvalidStatus, "proposal_id", cause)
            .remedy("Reject it, or let it expire."));
    }
    Ok(())
}
