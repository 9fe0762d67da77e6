//! The views that list what happened.

use std::ops::Bound;
use std::sync::Arc;

use vppflow_domain::event::Event;
use vppflow_domain::id::Id;
use vppflow_domain::output::Output;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::Resource;
use vppflow_domain::state::*;
use vppflow_domain::view::AlertItem;
pub use vppflow_domain::view::Dated;

use super::page::PageBuilder;

/// A resource, with its current `reliability_score`.
pub type ResourceItem = Resource;

/// The data of the event `seq`, if it is of that type.
macro_rules! dated {
    ($pool:expr, $seq:expr, $variant:ident) => {
        match $pool.output($seq).as_ref() {
            &Output { seq, time, event: Event::$variant(ref data), .. } => {
                Some(Dated { seq, time, data: data.clone() })
            }
            _ => None,
        }
    };
}

pub(super) use dated;

pub fn ledger(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<LedgerLine, _>(pool, |&seq, _| dated!(pool, seq, LedgerEntryAdded))
}

pub fn receipts(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<ReceiptLine, _>(pool, |&seq, _| dated!(pool, seq, GatewayReceipt))
}

pub fn rejected(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<RejectionLine, _>(pool, |&seq, _| dated!(pool, seq, InputHandled))
}

pub fn events(
    pool: &Pool<'_>,
    page: PageBuilder,
    only: Option<u64>,
) -> Result<PageBuilder, Refusal> {
    let item = |output: Arc<Output>| output.to_cloud_event(pool.id());
    match only {
        Some(seq) => page.of_list(pool.get(&seq).map(item)),
        None => page.of_table(pool, |_, output| item(output)),
    }
}

/// Those that are firing have a table of their own, in the order of their keys.
pub fn alerts(
    pool: &Pool<'_>,
    page: PageBuilder,
    only_firing: bool,
) -> Result<PageBuilder, Refusal> {
    let item = |line: Arc<AlertLine>| AlertItem {
        alert: line.alert.clone(),
        raised_at: line.raised_at,
        resolved_at: line.resolved_at,
    };
    if only_firing {
        page.of_table::<Firing, _>(pool, |_, firing| pool.get(&firing.0).map(item))
    } else {
        page.of_table(pool, |_, line| item(line))
    }
}

pub fn resources(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    let (fleet, scores) = (pool.read::<Fleet>(&()), pool.read::<Scores>(&()));
    let rest = fleet.0.range::<Id, _>((page.after::<Id>()?, Bound::Unbounded));
    Ok(page.fill(rest.map(|(id, resource)| {
        let reliability_score = scores.0.get(id).map(|score| score.value);
        (id.clone(), ResourceItem { reliability_score, ..Resource::clone(resource) })
    })))
}
