//! The views of a pool. Each is a list, oldest first, that comes a page at a time.

mod cards;
mod records;
mod status;

use vppflow_approval::views as approval;
pub use vppflow_approval::views::{InboxItem, LineageItem, ProposalItem, ResourceItem, Workflow};
use vppflow_award::views as award;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_domain::settings::Settings;
use vppflow_execution::views as execution;
use vppflow_metering::views as metering;
pub use vppflow_metering::views::{BaselineItem, MemoryItem, ReportItem, ReviewItem};
use vppflow_state::Pool;
pub use vppflow_views::*;

use crate::body::Body;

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
    let moment = || {
        pool.get::<Settings>(&()).ok_or_else(|| crate::step::unknown_pool(pool.id()))?;
        Ok::<_, Refusal>(execution::Moment::of(pool, request.at))
    };
    match view {
        View::Status => page.of_list([status::status(pool)?]),
        View::Inbox => approval::inbox(pool, page),
        View::Briefings => approval::briefings(pool, page, request.proposal_id.as_ref()),
        View::Days => award::days(pool, page),
        View::Day => {
            pool.get::<Settings>(&()).ok_or_else(|| crate::step::unknown_pool(pool.id()))?;
            page.of_list([award::day(pool, needed(request.market_date, "market_date")?)])
        }
        View::Reliability => metering::reliability(pool, page, request.resource_id.as_ref()),
        View::Streaks => approval::streaks(pool, page),
        View::ToolCalls => page.of_list(approval::tool_calls(pool, needed(request.seq, "seq")?)),
        View::Proposals => approval::proposals(pool, page, request.proposal_id.as_ref()),
        View::Lineage => {
            approval::lineage(pool, page, &needed(request.proposal_id, "proposal_id")?)
        }
        View::Trace => approval::trace(pool, page, &needed(request.proposal_id, "proposal_id")?),
        View::Envelopes => approval::envelopes(pool, page),
        View::EnvelopeTrial => {
            approval::envelope_trial(pool, page, &needed(request.envelope, "envelope")?)
        }
        View::Cards => page.of_list(cards::cards(pool, needed(request.audience, "audience")?)),
        View::Ledger => metering::ledger(pool, page),
        View::Resources => approval::resources(pool, page, request.resource_id.as_ref()),
        View::Now => execution::now(&moment()?, page, request.unit_id.as_ref()),
        View::Units => page.of_list(execution::units(&moment()?, request.matching.as_deref())),
        View::Loadings => page.of_list(execution::loadings(&moment()?)),
        View::Overview => page.of_list([execution::overview(&moment()?)]),
        View::ResourceDay => {
            let id = needed(request.resource_id.as_ref(), "resource_id")?;
            page.of_list(execution::resource_day(&moment()?, id, request.market_date))
        }
        View::Connections => approval::connections(pool, page, request.connection_id.as_ref()),
        View::PowerForecasts => {
            award::power_forecasts(pool, page, needed(request.market_date, "market_date")?)
        }
        View::Reviews => metering::reviews(pool, page),
        View::Reports => metering::reports(pool, page, request.report_id.as_ref()),
        View::Memory => metering::memory(pool, page),
        View::Settlements => metering::settlements(pool, page, &request),
        View::Baselines => metering::baselines(pool, page, &request),
        View::Months => metering::months(pool, page, &request),
        View::Statements => metering::statements(pool, page, &request),
        View::Receipts => execution::receipts(pool, page),
        View::Alerts => records::alerts(pool, page, request.firing, request.key.as_ref()),
        View::Rejected => records::rejected(pool, page),
        View::Events => records::events(pool, page, request.seq),
    }
}

fn needed<T>(given: Option<T>, field: &str) -> Result<T, Refusal> {
    given.ok_or_else(|| {
        Refusal::at(Code::MissingField, field, "is missing").remedy("This view needs it.")
    })
}
