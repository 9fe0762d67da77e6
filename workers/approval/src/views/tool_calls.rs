//! From an event to the tool calls behind it.

use vppflow_domain::event::Event;
use vppflow_domain::id::Id;
use vppflow_domain::output::Output;
use vppflow_state::{Lineage, Order, Pool, ToolCall, ToolOutputs};
use vppflow_views::ToolCallItem;

/// A tool's outputs are published shortly before the proposal that it helps to make.
const PROPOSALS_SEARCHED: usize = 8;

/// The lineage of the proposal that the event tells of, or that its data went into. For a review,
/// that is the plan which it judged.
pub fn behind(pool: &Pool<'_>, seq: u64) -> Vec<ToolCallItem> {
    let found = pool.get::<Output>(&seq).and_then(|output| proposal_of(pool, &output));
    let Some((proposal, proposal_id)) = found.and_then(|it| Some((it, pool.proposal_id(it)?)))
    else {
        return Vec::new();
    };
    let item = |call: &ToolCall| ToolCallItem {
        proposal_id: proposal_id.clone(),
        tool: call.tool.clone(),
        inputs: call.inputs.clone(),
        outputs_seq: match call.outputs {
            ToolOutputs::Event(seq) => Some(seq),
            ToolOutputs::Payload => Some(proposal),
            ToolOutputs::Unpublished(_) => None,
        },
    };
    pool.get::<Lineage>(&proposal).iter().flat_map(|lineage| &lineage.0).map(item).collect()
}

fn proposal_of(pool: &Pool<'_>, output: &Output) -> Option<u64> {
    let named = |id: &Id| pool.proposal_named(id).map(|state| state.seq);
    let user = |also: Option<u64>| {
        let next = pool.scan::<Lineage>(output.seq.., Order::Ascending, PROPOSALS_SEARCHED);
        let also = also.and_then(|seq| Some((seq, pool.get::<Lineage>(&seq)?)));
        let made_it =
            |call: &ToolCall| matches!(call.outputs, ToolOutputs::Event(seq) if seq == output.seq);
        next.into_iter().chain(also).find(|(_, it)| it.0.iter().any(made_it)).map(|(seq, _)| seq)
    };
    match &output.event {
        Event::ProposalCreated(_) => Some(output.seq),
        Event::ProposalSuspended(it) => named(&it.proposal.proposal_id),
        Event::ProposalReleased(it) => named(&it.proposal.proposal_id),
        Event::ProposalRejected(it) => named(&it.proposal.proposal_id),
        Event::PotentialAssessed(_) => user(None),
        Event::SituationForecast(it) => user(pool.day(it.market_date).bid()),
        Event::ReviewCompleted(it) => pool.day(it.market_date).plan,
        Event::ResourceProfileUpdated(it) => pool.day(it.market_date).plan,
        _ => None,
    }
}
