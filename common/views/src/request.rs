//! Which views there are, and what a query can ask of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::{Date, Month, Timestamp};

use crate::{Audience, Cursor, EnvelopeTrial};

/// The last token of a query's subject.
// The manual lists each with its doc comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum View {
    /// One item: the pool's settings, its counts, its next deadline, and the head of its hash
    /// chain.
    Status,
    /// Everything that was booked, oldest first.
    Ledger,
    /// The proposals that wait for a person, with the reasons and the deadline of each.
    Inbox,
    /// The inbox with the nearest deadline first, summed up for the person who decides: a plan's
    /// award, power and potential, what caused it and what it changes, a bid's volume, and the money
    /// at stake. `proposal_id` picks one.
    Briefings,
    /// Each day by date: its released bid and plan, its energy, its deviation and its money.
    Days,
    /// One item, for `market_date`: the day's prices, power and stored energy in each interval, and
    /// the three parts of its settlement.
    Day,
    /// Each resource's score and fulfilment in the latest 30 reviews. `resource_id` picks one.
    Reliability,
    /// Each envelope with its current streak, the length at which that streak takes effect, and
    /// what the pool would then ask for.
    Streaks,
    /// The tool calls behind the event `seq`, each with the event that holds its outputs. For a
    /// review, they are the calls behind the day's plan.
    ToolCalls,
    /// Every proposal, with its payload, status and votes. `proposal_id` picks one.
    Proposals,
    /// The envelopes as they are now, by id.
    Envelopes,
    /// The latest 50 bids or plans, newest first, and whether `envelope` would have released each.
    EnvelopeTrial,
    /// The resources as they are now, by id.
    Resources,
    /// Each resource by id: its set-point, its last readings, and how far plans count on it.
    Now,
    /// Each unit, the worst first: by its state, and then by how far it is off its set-point.
    Units,
    /// Each connection, the most loaded first.
    Loadings,
    /// One item: the running day's position, commands and reports, the worst units and connections,
    /// the gateways, and what is due next.
    Overview,
    /// One item, for `resource_id`: its limits, set-points and levels through a day, and its faults.
    ResourceDay,
    /// The connections as they are now, by id.
    Connections,
    /// For `market_date`, the forecast of each connection's load and each resource's output, and
    /// what it rests on.
    PowerForecasts,
    /// Each day's review after its latest correction, by date.
    Reviews,
    /// Each review in full, with its units and its lessons. `report_id` picks one.
    Reports,
    /// One item for each topic of findings: how often it was found, what it cost, and the latest
    /// lessons.
    Memory,
    /// Every revision of each day's settlement, with its intervals and its inputs. `market_date` or
    /// `month` narrows it.
    Settlements,
    /// The baseline of each commanded site and day, with the days that it is the mean of.
    /// `market_date` or `month` narrows it.
    Baselines,
    /// The pool's side of each month's statement, whether closed or open. `month` picks one.
    Months,
    /// One item for each month and owner, with its lines. `month` and `owner` narrow it.
    Statements,
    /// The gateways' receipts, oldest first.
    Receipts,
    /// Each alert in its present state. `"firing": true` gives only those that are firing.
    Alerts,
    /// The results of rejected inputs, oldest first.
    Rejected,
    /// Every event, oldest first. `seq` picks one.
    Events,
    /// The tool calls behind `proposal_id`, with their inputs and outputs.
    Lineage,
    /// The history of `proposal_id`, as the events of a canonical trace.
    Trace,
    /// Headlines for an `audience`. Each figure's `ref` gives the `seq` of the event that it comes
    /// from, and its path in that event's data.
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
    /// Lists the newest first. A view that has no order in time, such as `inbox` or `resources`,
    /// refuses it.
    #[serde(default)]
    pub reversed: bool,
    /// Required by `lineage` and `trace`. It picks one item of `proposals` or `briefings`.
    pub proposal_id: Option<Id>,
    /// Required by `resource_day`. It picks one item of `reliability` or `resources`.
    pub resource_id: Option<Id>,
    /// Narrows `now` to that unit's resources.
    pub unit_id: Option<Token>,
    /// Narrows `units` to those whose name, or one of whose resources' ids, contains this.
    pub matching: Option<String>,
    /// The moment that `now`, `units`, `loadings`, `overview` and `resource_day` show: unless given,
    /// the time of the pool's latest input that had one. Readings are always the latest.
    pub at: Option<Timestamp>,
    /// Narrows `connections` to that one and those above it, nearest first.
    pub connection_id: Option<Id>,
    /// Required by `day` and `power_forecasts`. It narrows `settlements` and `baselines` to that day,
    /// and picks the day of `resource_day`.
    pub market_date: Option<Date>,
    /// Required by `tool_calls`. It picks one item of `events`.
    pub seq: Option<u64>,
    /// Narrows `alerts` to those that are firing, and lists them by key.
    #[serde(default)]
    pub firing: bool,
    /// Picks one item of `alerts`, if it is firing.
    pub key: Option<String>,
    /// Required by `cards`.
    pub audience: Option<Audience>,
    /// Picks one item of `reports`.
    pub report_id: Option<Id>,
    /// Narrows `settlements`, `baselines`, `months` and `statements` to that month.
    pub month: Option<Month>,
    /// Narrows `statements` to that owner.
    pub owner: Option<String>,
    /// Required by `envelope_trial`.
    pub envelope: Option<EnvelopeTrial>,
}

impl View {
    pub const ALL: [Self; 34] = [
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
        Self::EnvelopeTrial,
        Self::Resources,
        Self::Now,
        Self::Units,
        Self::Loadings,
        Self::Overview,
        Self::ResourceDay,
        Self::Connections,
        Self::PowerForecasts,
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
