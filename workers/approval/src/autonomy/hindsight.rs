//! Which past proposals a wider envelope would have released.

use vppflow_domain::envelope::Bounds;
use vppflow_domain::event::Event;
use vppflow_domain::input::Verdict;
use vppflow_domain::proposal::{HeldProposal, RequestEvidence};
use vppflow_safety::{is_bound, would_pass};
use vppflow_state::{EnvelopeState, Order, Pool, ProposalState};

/// The evidence looks at no more than this many of the pool's latest proposals.
const PROPOSALS_SEARCHED: usize = 1_000;

/// Adds to the evidence what `wider` would have done with the proposals that the envelope's
/// bounds have held up since it last changed.
pub fn weigh(
    pool: &Pool<'_>,
    state: &EnvelopeState,
    wider: Bounds,
    evidence: &mut RequestEvidence,
) {
    let latest = pool.scan::<ProposalState>(state.seq.., Order::Descending, PROPOSALS_SEARCHED);
    for (seq, proposal) in latest.into_iter().rev() {
        let covers = |timescale| {
            state.envelope.scope.covers(
                proposal.reference.proposal_type,
                timescale,
                &proposal.product,
            )
        };
        let suspension = proposal.suspension.filter(|_| proposal.timescale.is_some_and(covers));
        let Some((suspension, market_date)) = suspension.zip(proposal.market_date) else {
            continue;
        };
        let output = pool.output(suspension);
        let Event::ProposalSuspended(suspended) = &output.event else { continue };
        if !suspended.checks.iter().any(is_bound) {
            continue;
        }
        if !would_pass(pool, &pool.proposal(seq), &suspended.checks, wider) {
            evidence.would_still_wait += 1;
            continue;
        }
        let rejection =
            proposal.votes.iter().map(|vote| vote.decision).find(|&it| it == Verdict::Reject);
        evidence.would_release.push(HeldProposal {
            proposal_id: proposal.reference.proposal_id.clone(),
            market_date,
            checks: suspended.checks.clone(),
            decision: proposal.authority.as_ref().map(|_| Verdict::Approve).or(rejection),
        });
    }
}
