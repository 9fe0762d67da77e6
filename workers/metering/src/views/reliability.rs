//! How resources have fared in the latest reviews.

use std::ops::Bound;

use vppflow_domain::id::Id;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::Resource;
use vppflow_plant::Fleet;
use vppflow_state::{Order, Pool, Review, Scores, Scoring};
use vppflow_views::{PageBuilder, Reliability, ScoredDay};

/// Each review keeps the scores of the whole fleet in one record, so this bounds what is read.
const REVIEWS_SHOWN: usize = 30;

pub fn reliability(
    pool: &Pool<'_>,
    page: PageBuilder,
    only: Option<&Id>,
) -> Result<PageBuilder, Refusal> {
    let (fleet, scores) = (pool.read::<Fleet>(&()), pool.read::<Scores>(&()));
    let latest = pool.scan::<Review>(.., Order::Descending, REVIEWS_SHOWN).into_iter().rev();
    let reviews: Vec<_> =
        latest.map(|(key, review)| (key.date, review, pool.read::<Scoring>(&key))).collect();
    let item = |resource: &Resource| {
        let days = reviews.iter().filter_map(|(date, review, scoring)| {
            let step = scoring.0.get(&resource.id)?;
            let fulfilment = review.fulfilment_of(&resource.id, &step.unit_id)?.rounded();
            Some(ScoredDay { market_date: *date, previous_score: step.before, fulfilment })
        });
        let reliability_score = scores.0.get(&resource.id).map(|score| score.value);
        Reliability {
            resource: Resource { reliability_score, ..resource.clone() },
            days: days.collect(),
        }
    };
    if let Some(id) = only {
        return page.of_list([item(fleet.find(id, "resource_id")?)]);
    }
    let rest = fleet.0.range::<Id, _>((page.after::<Id>()?, Bound::Unbounded));
    Ok(page.fill(rest.map(|(id, resource)| (id.clone(), item(resource)))))
}
