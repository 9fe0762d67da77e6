//! A proposal's history, as a trace.

use std::collections::BTreeMap;

use serde_json::json;
use vppflow_domain::event::{DispatchCommand, Event};
use vppflow_domain::id::Token;
use vppflow_domain::input::Receipt;
use vppflow_domain::output::Output;
use vppflow_domain::proposal::{ProposalStatus, ProposalType};
use vppflow_domain::time::Timestamp;
use vppflow_state::{Lineage, Mention, MentionKey, Mentions, Order, Pool, ProposalState};

use crate::*;

const DISPATCH: &str = "dispatch";

#[derive(Default)]
struct Story {
    observed: Vec<Observation>,
    /// The revisions of each unit's commands that have no receipt yet.
    unanswered: BTreeMap<Token, Vec<u32>>,
    /// That of the plan's own commands, which a receipt without a revision answers.
    first_revision: Option<u32>,
}

/// The tool calls that made a proposal, and all that was decided, commanded and reported of it.
pub fn history(pool: &Pool<'_>, state: &ProposalState) -> Trace {
    let (mut story, created) = (Story::default(), pool.output(state.seq));
    for (number, made) in (1..).zip(pool.get::<Lineage>(&state.seq).iter().flat_map(|it| &it.0)) {
        let (id, tool) = (format!("call-{number}"), made.tool.clone());
        let output = Json::of(&pool.tool_outputs(state.seq, made));
        let result = ToolResult { tool: tool.clone(), output, ..ToolResult::default() };
        let call = ToolCall { tool, arguments: Json::of(&made.inputs), ..ToolCall::default() };
        story.add(created.time, Happening::ToolCall(call).under(&id));
        story.add(created.time, Happening::ToolResult(result).under(&id));
    }
    story.tell(&created);

    let at = |seq| MentionKey { proposal: state.seq, seq };
    let mentions = pool.scan::<Mentions>(at(0)..=at(u64::MAX), Order::Ascending, usize::MAX);
    for (key, mentions) in mentions {
        for mention in &mentions.0 {
            match mention {
                Mention::Event => story.tell(&pool.output(key.seq)),
                Mention::Voted { time, cause, vote } => {
                    story.decide(*time, cause, "vote", Json::of(vote));
                }
                Mention::VoteLapsed { time, cause, by } => {
                    story.decide(*time, cause, "vote_lapsed", Json::of(&json!({"by": by})));
                }
            }
        }
    }
    if has_an_outcome(state) {
        let status = Some(state.status.to_string());
        story.add(None, Happening::RunEnd(RunEnd { status }).into());
    }
    let start = RunStart {
        runtime_revision: Some(format!("vppflow {}", env!("CARGO_PKG_VERSION"))),
        task_id: Some(format!("{}/{}", pool.id(), created.cause)),
        ..RunStart::of(Source::Vppflow)
    };
    Trace::assemble(&state.reference.proposal_id, start, story.observed)
}

fn has_an_outcome(state: &ProposalState) -> bool {
    match state.status {
        ProposalStatus::Created | ProposalStatus::Suspended => false,
        ProposalStatus::Released => state.reference.proposal_type != ProposalType::DispatchPlan,
        _ => true,
    }
}

impl Story {
    /// A command is a call, and its first receipt is the result.
    fn tell(&mut self, output: &Output) {
        let exchanged = match &output.event {
            Event::DispatchCommand(command) => Some(self.command(command)),
            Event::GatewayReceipt(receipt) => self.answer(receipt),
            _ => None,
        };
        let Output { time, cause, event, .. } = output;
        match exchanged {
            Some(exchanged) => self.add(*time, exchanged),
            None => self.decide(*time, cause, event.name(), Json::of(&event.data())),
        }
    }

    fn command(&mut self, command: &DispatchCommand) -> Observation {
        let (unit, revision) = (&command.unit_id, command.permit.revision());
        self.first_revision.get_or_insert(revision);
        self.unanswered.entry(unit.clone()).or_default().push(revision);
        let call =
            ToolCall { tool: DISPATCH.into(), arguments: Json::of(command), ..ToolCall::default() };
        Happening::ToolCall(call).under(&format!("{unit}/{revision}"))
    }

    fn answer(&mut self, receipt: &Receipt) -> Option<Observation> {
        let open = self.unanswered.get_mut(&receipt.unit_id)?;
        let revision = receipt.revision.or(self.first_revision)?;
        open.remove(open.iter().position(|&it| it == revision)?);
        let (tool, output, error) = (DISPATCH.into(), Json::of(receipt), !receipt.accepted);
        let result = ToolResult { tool, output, error, ..ToolResult::default() };
        Some(Happening::ToolResult(result).under(&format!("{}/{revision}", receipt.unit_id)))
    }

    fn decide(&mut self, time: Option<Timestamp>, cause: &str, name: &str, data: Json) {
        let decision = Decision { name: name.into(), cause: Some(cause.into()), data };
        self.add(time, Happening::Decision(decision).into());
    }

    fn add(&mut self, time: Option<Timestamp>, observed: Observation) {
        self.observed.push(Observation { time, ..observed });
    }
}
