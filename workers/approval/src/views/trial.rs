//! What an envelope would have done with the pool's latest proposals. It reads no payload, so it
//! costs the same in a fleet of any size.

use std::sync::Arc;

use vppflow_domain::envelope::{Approval, Envelope, EnvelopeStatus, Scope};
use vppflow_domain::event::Authority;
use vppflow_domain::id::Id;
use vppflow_domain::refusal::Refusal;
use vppflow_state::{Order, Pool, ProposalState};
use vppflow_views::{EnvelopeTrial, PageBuilder, TrialItem};

use crate::envelope::{check_bounds, check_type};

const PROPOSALS_TRIED: usize = 50;
/// They are looked for among this many of the latest, of any type.
const PROPOSALS_SEARCHED: usize = 5_000;

pub fn envelope_trial(
    pool: &Pool<'_>,
    page: PageBuilder,
    trial: &EnvelopeTrial,
) -> Result<PageBuilder, Refusal> {
    check_type(trial.proposal_type, "envelope.proposal_type")?;
    check_bounds(&trial.bounds, "envelope.bounds")?;
    let draft = draft(pool, trial);
    let item = |state: Arc<ProposalState>| {
        let reasons = vppflow_safety::reasons_against(pool, &state, &draft)?;
        Some(TrialItem {
            proposal_id: state.reference.proposal_id.clone(),
            market_date: state.market_date?,
            status: state.status,
            released_alone: matches!(state.authority, Some(Authority::Envelope { .. })),
            would_release: reasons.is_empty(),
            reasons,
        })
    };
    let latest = pool.scan::<ProposalState>(.., Order::Descending, PROPOSALS_SEARCHED);
    let states = latest.into_iter().map(|(_, state)| state);
    let of_the_type = states.filter(|it| it.reference.proposal_type == trial.proposal_type);
    page.of_list(of_the_type.filter_map(item).take(PROPOSALS_TRIED))
}

fn draft(pool: &Pool<'_>, trial: &EnvelopeTrial) -> Envelope {
    let EnvelopeTrial { proposal_type, timescales, products, bounds } = trial.clone();
    let resource_set = pool.id().parse().expect("a pool's id is a token");
    Envelope {
        id: Id::made_of(format_args!("draft")),
        revision: 1,
        scope: Scope { proposal_type, timescales, products, resource_set },
        bounds,
        approval: Approval::default(),
        status: EnvelopeStatus::Active,
        valid_until: None,
    }
}
