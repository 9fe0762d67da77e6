//! Which views there are, and what a query can ask of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::time::{Date, Month};

use crate::{Audience, Cursor};

/// The last token of a query's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    Status,
    Ledger,
    Inbox,
    Briefings,
    Days,
    Day,
    Reliability,
    Streaks,
    ToolCalls,
    Proposals,
    Envelopes,
    Resources,
    Connections,
    Reviews,
    Reports,
    Memory,
    Settlements,
    Baselines,
    Months,
    Statements,
    Receipts,
    Alerts,
    Rejected,
    Events,
    Lineage,
    Trace,
    Cards,
}

/// The body of a query. It may be empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// At most this many items: 1,000 unless given. A page may hold fewer, to fit a message.
    pub limit: Option<usize>,
    /// The `next` of the last reply.
    pub after: Option<Cursor>,
    /// Start from the end, so that a view of what happened gives the newest first.
    #[serde(default)]
    pub reversed: bool,
    /// `lineage` and `trace` need it, and `proposals` and `briefings` then give that one alone.
    pub proposal_id: Option<Id>,
    /// `reliability` then gives that one alone.
    pub resource_id: Option<Id>,
    /// `day` needs it, and it keeps `settlements` and `baselines` to that day.
    pub market_date: Option<Date>,
    /// `tool_calls` needs it, and `events` then gives that one alone.
    pub seq: Option<u64>,
    /// `alerts` then gives only those that are firing, by key.
    #[serde(default)]
    pub firing: bool,
    /// `cards` needs it.
    pub audience: Option<Audience>,
    /// Keeps `reports` to that one.
    pub report_id: Option<Id>,
    /// Keeps `settlements`, `baselines`, `months` and `statements` to that month.
    pub month: Option<Month>,
    /// Keeps `statements` to that owner's.
    pub owner: Option<String>,
}

impl View {
    pub const ALL: [Self; 27] = [
        Self::Status,
        Self::Ledger,
        Self::Inbox,
        Self::Briefings,
        Self::Days,
        Self::Day,
        Self::Reliability,
        Self::Streaks,
        Self::ToolCalls,
        Self::Proposals,
        Self::Envelopes,
        Self::Resources,
        Self::Connections,
        Self::Reviews,
        Self::Reports,
        Self::Memory,
        Self::Settlements,
        Self::Baselines,
        Self::Months,
        Self::Statements,
        Self::Receipts,
        Self::Alerts,
        Self::Rejected,
        Self::Events,
        Self::Lineage,
        Self::Trace,
        Self::Cards,
    ];
}

vppflow_domain::spelt_as_in_json!(View);
