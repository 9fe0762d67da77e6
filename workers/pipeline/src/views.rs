//! The views of a pool. Each is a list, oldest first, that comes a page at a time.

mod books;
mod briefings;
mod cards;
mod days;
mod governance;
mod learning;
mod page;
mod records;
mod reviews;
mod status;
mod tool_calls;
mod track_record;

pub use books::BaselineItem;
pub use governance::{InboxItem, LineageItem, ProposalItem, Workflow};
pub use learning::{MemoryItem, ReportItem};
use page::PageBuilder;
pub use records::ResourceItem;
pub use reviews::ReviewItem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_domain::state::Pool;
use vppflow_domain::time::{Date, Month};
pub use vppflow_domain::view::*;

use crate::body::Body;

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
    pub const ALL: [Self; 26] = [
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

fn unknown_view(name: &str) -> Refusal {
    let views = View::ALL.map(|view| view.to_string()).join(", ");
    Refusal::because(Code::UnknownView, format!("{} is not a view", quoted(name)))
        .remedy(format!("Ask for one of {views}."))
}

pub(crate) fn answer(pool: &Pool<'_>, view: &str, body: &[u8]) -> String {
    let reply = page(pool, view, body)
        .map_or_else(|error| Reply::Refused { error }, PageBuilder::into_reply);
    serde_json::to_string(&reply).expect("replies have text keys and no floats")
}

fn page(pool: &Pool<'_>, view: &str, body: &[u8]) -> Result<PageBuilder, Refusal> {
    let view: View = view.parse().map_err(|_| unknown_view(view))?;
    let request = match body.trim_ascii() {
        b"" | b"null" => Request::default(),
        body => Body::read(body)?.parse()?.0,
    };
    if pool.head().seq == 0 {
        return Err(crate::step::unknown_pool(pool.id()));
    }
    let page = PageBuilder::new(&request)?;
    match view {
        View::Status => page.of_list([status::status(pool)?]),
        View::Inbox => governance::inbox(pool, page),
        View::Briefings => briefings::briefings(pool, page, request.proposal_id.as_ref()),
        View::Days => days::days(pool, page),
        View::Day => page.of_list([days::day(pool, needed(request.market_date, "market_date")?)?]),
        View::Reliability => track_record::reliability(pool, page, request.resource_id.as_ref()),
        View::Streaks => track_record::streaks(pool, page),
        View::ToolCalls => page.of_list(tool_calls::behind(pool, needed(request.seq, "seq")?)),
        View::Proposals => governance::proposals(pool, page, request.proposal_id.as_ref()),
        View::Lineage => {
            governance::lineage(pool, page, &needed(request.proposal_id, "proposal_id")?)
        }
        View::Trace => governance::trace(pool, page, &needed(request.proposal_id, "proposal_id")?),
        View::Envelopes => governance::envelopes(pool, page),
        View::Cards => page.of_list(cards::cards(pool, needed(request.audience, "audience")?)),
        View::Ledger => records::ledger(pool, page),
        View::Resources => records::resources(pool, page),
        View::Reviews => reviews::reviews(pool, page),
        View::Reports => learning::reports(pool, page, request.report_id.as_ref()),
        View::Memory => learning::memory(pool, page),
        View::Settlements => books::settlements(pool, page, &request),
        View::Baselines => books::baselines(pool, page, &request),
        View::Months => books::months(pool, page, &request),
        View::Statements => books::statements(pool, page, &request),
        View::Receipts => records::receipts(pool, page),
        View::Alerts => records::alerts(pool, page, request.firing),
        View::Rejected => records::rejected(pool, page),
        View::Events => records::events(pool, page, request.seq),
    }
}

fn needed<T>(given: Option<T>, field: &str) -> Result<T, Refusal> {
    given.ok_or_else(|| {
        Refusal::at(Code::MissingField, field, "is missing").remedy("This view needs it.")
    })
}
