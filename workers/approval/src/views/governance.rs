//! The views of proposals and envelopes.

use std::ops::Bound;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use vppflow_domain::event::{Authority, ProposalSuspended};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{CastVote, Proposal, ProposalStatus, ProposalType};
use vppflow_domain::refusal::Refusal;
use vppflow_domain::time::Date;
use vppflow_state::{EnvelopeState, Lineage, Pool, ProposalState, ToolCall};
use vppflow_views::{PageBuilder, dated};

/// A proposal that waits for a person.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InboxItem {
    #[serde(flatten)]
    pub suspension: ProposalSuspended,
    pub workflow: Workflow,
    pub market_date: Option<Date>,
    pub envelope_id: Option<Id>,
    /// Who has approved it so far.
    pub approved_by: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Workflow {
    DayAheadBid,
    AwardDispatch,
    EnvelopeReview,
    PoolReview,
}

/// A proposal, and where it stands.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProposalItem {
    #[serde(flatten)]
    pub proposal: Arc<Proposal>,
    pub status: ProposalStatus,
    /// `null` unless it was released.
    pub authority: Option<Authority>,
    pub votes: Vec<CastVote>,
}

/// One tool call behind a proposal.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LineageItem {
    pub tool: String,
    pub inputs: Value,
    #[schemars(with = "Value")]
    pub outputs: Box<RawValue>,
}

pub fn inbox(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    let rest = pool.head().inbox.range((page.after::<u64>()?, Bound::Unbounded));
    let item = |seq: u64| {
        let state = pool.get::<ProposalState>(&seq)?;
        Some(InboxItem {
            suspension: dated!(pool, state.suspension?, ProposalSuspended)?.data,
            workflow: match state.reference.proposal_type {
                ProposalType::Bid => Workflow::DayAheadBid,
                ProposalType::DispatchPlan => Workflow::AwardDispatch,
                ProposalType::EnvelopeChange => Workflow::EnvelopeReview,
                ProposalType::PoolChange => Workflow::PoolReview,
            },
            market_date: state.market_date,
            envelope_id: state.envelope_id.clone(),
            approved_by: state.votes.iter().map(|vote| vote.by.clone()).collect(),
        })
    };
    Ok(page.fill(rest.map(|&seq| (seq, item(seq)))))
}

pub fn proposals(
    pool: &Pool<'_>,
    page: PageBuilder,
    only: Option<&Id>,
) -> Result<PageBuilder, Refusal> {
    let item = |state: Arc<ProposalState>| ProposalItem {
        proposal: pool.proposal(state.seq),
        status: state.status,
        authority: state.authority.clone(),
        votes: state.votes.clone(),
    };
    match only {
        Some(id) => page.of_list([item(pool.find_proposal(id)?)]),
        None => page.of_table::<ProposalState, _>(pool, |_, state| item(state)),
    }
}

pub fn lineage(pool: &Pool<'_>, page: PageBuilder, id: &Id) -> Result<PageBuilder, Refusal> {
    let seq = pool.find_proposal(id)?.seq;
    let lineage = pool.get::<Lineage>(&seq);
    let item = |call: &ToolCall| {
        let outputs = pool.tool_outputs(seq, call);
        LineageItem { tool: call.tool.clone(), inputs: call.inputs.clone(), outputs }
    };
    page.of_list(lineage.iter().flat_map(|lineage| &lineage.0).map(item))
}

pub fn trace(pool: &Pool<'_>, page: PageBuilder, id: &Id) -> Result<PageBuilder, Refusal> {
    page.of_list(vppflow_trace::history(pool, &*pool.find_proposal(id)?).events())
}

/// In the order of their ids, the revoked ones too.
pub fn envelopes(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<EnvelopeState, _>(pool, |_, state| state.envelope.clone())
}
