//! The views that list what happened.

use std::ops::Bound;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::event::{Alert, Event};
use vppflow_domain::id::Id;
use vppflow_domain::output::Output;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::Resource;
use vppflow_domain::state::*;
use vppflow_domain::time::Timestamp;

use super::page::Page;

/// An event's data, with its `seq` and time.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Dated{T}")]
pub struct Dated<T> {
    pub seq: u64,
    pub time: Option<Timestamp>,
    #[serde(flatten)]
    pub data: T,
}

/// An alert as it stands now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AlertItem {
    #[serde(flatten)]
    pub alert: Alert,
    pub raised_at: Option<Timestamp>,
    pub resolved_at: Option<Timestamp>,
}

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

pub fn ledger(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    page.of_table::<LedgerLine, _>(pool, |&seq, _| dated!(pool, seq, LedgerEntryAdded))
}

pub fn receipts(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    page.of_table::<ReceiptLine, _>(pool, |&seq, _| dated!(pool, seq, GatewayReceipt))
}

pub fn rejected(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    page.of_table::<RejectionLine, _>(pool, |&seq, _| dated!(pool, seq, InputHandled))
}

pub fn memory(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    page.of_table::<Memory, _>(pool, |_, memory| memory)
}

pub fn events(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    page.of_table::<Output, _>(pool, |_, output| output.to_cloud_event(pool.id()))
}

pub fn alerts(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    page.of_table::<AlertLine, _>(pool, |_, line| AlertItem {
        alert: line.alert.clone(),
        raised_at: line.raised_at,
        resolved_at: line.resolved_at,
    })
}

pub fn resources(pool: &Pool<'_>, page: Page) -> Result<Page, Refusal> {
    let (fleet, scores) = (pool.read::<Fleet>(&()), pool.read::<Scores>(&()));
    let rest = fleet.0.range::<Id, _>((page.after::<Id>()?, Bound::Unbounded));
    Ok(page.fill(rest.map(|(id, resource)| {
        let reliability_score = scores.0.get(id).map(|score| score.value);
        (id.clone(), ResourceItem { reliability_score, ..Resource::clone(resource) })
    })))
}
