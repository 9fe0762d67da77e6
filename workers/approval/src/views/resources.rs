//! The fleet as it stands.

use std::ops::Bound;

use vppflow_domain::id::Id;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::Resource;
use vppflow_plant::{Connections, Fleet, unknown_connection};
use vppflow_state::{Pool, Scores};
use vppflow_views::PageBuilder;

/// A resource, with its current `reliability_score`.
pub type ResourceItem = Resource;

pub fn resources(
    pool: &Pool<'_>,
    page: PageBuilder,
    only: Option<&Id>,
) -> Result<PageBuilder, Refusal> {
    let (fleet, scores) = (pool.read::<Fleet>(&()), pool.read::<Scores>(&()));
    let rest = fleet.0.range::<Id, _>((page.after::<Id>()?, Bound::Unbounded));
    let asked = rest.filter(|(id, _)| only.is_none_or(|only| *id == only));
    Ok(page.fill(asked.map(|(id, resource)| {
        let reliability_score = scores.0.get(id).map(|score| score.value);
        (id.clone(), ResourceItem { reliability_score, ..Resource::clone(resource) })
    })))
}

pub fn connections(
    pool: &Pool<'_>,
    page: PageBuilder,
    from: Option<&Id>,
) -> Result<PageBuilder, Refusal> {
    let all = pool.read::<Connections>(&());
    if let Some(id) = from {
        all.0.get(id).ok_or_else(|| unknown_connection(id, "connection_id"))?;
        return page.of_list(Vec::from_iter(all.upward(from)));
    }
    let rest = all.0.range::<Id, _>((page.after::<Id>()?, Bound::Unbounded));
    Ok(page.fill(rest.map(|(id, connection)| (id.clone(), connection))))
}
