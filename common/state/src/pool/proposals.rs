//! The lookups of proposals and envelopes.

use std::sync::Arc;

use serde_json::value::{RawValue, to_raw_value};
use vppflow_domain::digest::Digest;
use vppflow_domain::event::Event;
use vppflow_domain::id::Id;
use vppflow_domain::proposal::{Proposal, ProposalType, Recovery};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::PersonKey;
use vppflow_domain::time::Date;

use crate::{
    EnvelopeState, Pool, ProposalByDigest, ProposalById, ProposalState, ToolCall, ToolOutputs,
};

impl Pool<'_> {
    /// The proposal that the event `seq` created.
    pub fn proposal(&self, seq: u64) -> Arc<Proposal> {
        match &self.output(seq).event {
            Event::ProposalCreated(proposal) => Arc::clone(proposal),
            other => unreachable!("event {seq} is a {}, not a proposal", other.name()),
        }
    }

    /// What a tool returned, in the making of the proposal that the event `seq` created.
    pub fn tool_outputs(&self, seq: u64, call: &ToolCall) -> Box<RawValue> {
        let outputs = match &call.outputs {
            ToolOutputs::Event(seq) => Ok(self.output(*seq).event.data()),
            ToolOutputs::Payload => to_raw_value(&self.proposal(seq).payload),
            ToolOutputs::Unpublished(outputs) => to_raw_value(outputs),
        };
        outputs.expect("outputs have text keys and no floats")
    }

    pub fn proposal_named(&self, id: &Id) -> Option<Arc<ProposalState>> {
        self.get(&self.get::<ProposalById>(id)?.0)
    }

    /// The proposal that a message names as its `proposal_id`.
    pub fn find_proposal(&self, id: &Id) -> Result<Arc<ProposalState>, Refusal> {
        self.proposal_named(id).ok_or_else(|| {
            let cause = format!("is {id}, and the pool has no such proposal");
            Refusal::at(Code::UnknownProposal, "proposal_id", cause)
                .remedy("Take the id from the `inbox` or the `proposals` view.")
        })
    }

    pub fn proposal_with_digest(&self, digest: &Digest) -> Option<Arc<ProposalState>> {
        self.get(&self.get::<ProposalByDigest>(digest)?.0)
    }

    /// The change to the pool's settings that waits for approval.
    pub fn waiting_pool_change(&self) -> Option<Arc<Proposal>> {
        let is_one =
            |it: &Arc<ProposalState>| it.reference.proposal_type == ProposalType::PoolChange;
        self.inbox().into_iter().find(is_one).map(|state| self.proposal(state.seq))
    }

    /// That change's id and terms, if it is to take effect without a quorum.
    pub fn recovery(&self) -> Option<(Id, Recovery)> {
        let proposal = self.waiting_pool_change()?;
        Some((proposal.id.clone(), proposal.pool_change()?.recovery.clone()?))
    }

    /// The former approvers who can reject it, and halt.
    pub fn may_veto(&self) -> Vec<PersonKey> {
        self.recovery().map(|(_, recovery)| recovery.may_veto).unwrap_or_default()
    }

    /// The proposals that wait for a person, oldest first.
    pub fn inbox(&self) -> Vec<Arc<ProposalState>> {
        self.head.inbox.iter().filter_map(|seq| self.get(seq)).collect()
    }

    /// The envelopes that are active or suspended.
    pub fn envelopes(&self) -> Vec<Arc<EnvelopeState>> {
        self.head.envelopes.iter().filter_map(|id| self.get(id)).collect()
    }

    /// The id of the proposal that the event `seq` created, without reading its payload.
    pub fn proposal_id(&self, seq: u64) -> Option<Id> {
        self.get::<ProposalState>(&seq).map(|state| state.reference.proposal_id.clone())
    }

    /// The day's plan that waits for a person.
    pub fn waiting_plan(&self, date: Date) -> Option<Arc<ProposalState>> {
        self.inbox().into_iter().find(|waiting| waiting.planned_day() == Some(date))
    }
}
