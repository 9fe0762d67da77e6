//! The views that list what happened.

use std::sync::Arc;

use vppflow_domain::output::Output;
use vppflow_domain::refusal::Refusal;
use vppflow_state::{AlertLine, Firing, Pool, RejectionLine};
use vppflow_views::{AlertItem, PageBuilder, dated};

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
    only: Option<&String>,
) -> Result<PageBuilder, Refusal> {
    let item = |line: Arc<AlertLine>| AlertItem {
        alert: line.alert.clone(),
        raised_at: line.raised_at,
        resolved_at: line.resolved_at,
        acknowledged: line.acknowledged.clone(),
    };
    if let Some(key) = only {
        page.of_list(pool.get::<Firing>(key).and_then(|firing| pool.get(&firing.0)).map(item))
    } else if only_firing {
        page.of_table::<Firing, _>(pool, |_, firing| pool.get(&firing.0).map(item))
    } else {
        page.of_table(pool, |_, line| item(line))
    }
}
