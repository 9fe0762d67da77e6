//! The views of a pool. Each is a list, oldest first, that comes a page at a time.

mod cards;
mod governance;
mod page;
mod records;
mod reviews;
mod status;

pub use cards::{Audience, Card, Metric, ValueRef};
pub use governance::{InboxItem, LineageItem, ProposalItem, Workflow};
pub use page::Cursor;
use page::Page;
pub use records::{AlertItem, Dated, ResourceItem};
pub use reviews::{Narrative, ReviewItem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use status::Status;
use vppflow_domain::id::Id;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_domain::state::Pool;

use crate::body::Body;

/// The last token of a query's subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    Status,
    Ledger,
    Inbox,
    Proposals,
    Envelopes,
    Resources,
    Reviews,
    Memory,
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
    /// `lineage` and `trace` need it, and `proposals` then gives that one alone.
    pub proposal_id: Option<Id>,
    /// `cards` needs it.
    pub audience: Option<Audience>,
}

/// The answer to a query.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Reply")]
pub enum Reply<T> {
    Page {
        items: Vec<T>,
        /// `null` on the last page.
        next: Option<Cursor>,
    },
    Refused {
        error: Refusal,
    },
}

impl View {
    pub const ALL: [Self; 15] = [
        Self::Status,
        Self::Ledger,
        Self::Inbox,
        Self::Proposals,
        Self::Envelopes,
        Self::Resources,
        Self::Reviews,
        Self::Memory,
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
    let reply =
        page(pool, view, body).map_or_else(|error| Reply::Refused { error }, Page::into_reply);
    serde_json::to_string(&reply).expect("replies have text keys and no floats")
}

fn page(pool: &Pool<'_>, view: &str, body: &[u8]) -> Result<Page, Refusal> {
    let view: View = view.parse().map_err(|_| unknown_view(view))?;
    let request = match body.trim_ascii() {
        b"" | b"null" => Request::default(),
        body => Body::read(body)?.parse()?.0,
    };
    if pool.head().seq == 0 {
        return Err(crate::step::unknown_pool(pool.id()));
    }
    let page = Page::new(&request)?;
    match view {
        View::Status => page.of_list([status::status(pool)?]),
        View::Inbox => governance::inbox(pool, page),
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
        View::Memory => records::memory(pool, page),
        View::Receipts => records::receipts(pool, page),
        View::Alerts => records::alerts(pool, page),
        View::Rejected => records::rejected(pool, page),
        View::Events => records::events(pool, page),
    }
}

fn needed<T>(given: Option<T>, field: &str) -> Result<T, Refusal> {
    given.ok_or_else(|| {
        Refusal::at(Code::MissingField, field, "is missing").remedy("This view needs it.")
    })
}
