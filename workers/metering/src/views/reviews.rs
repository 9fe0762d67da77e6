//! Reviews, with the narrator's words where it has filed any.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::event::ReviewCompleted;
use vppflow_domain::refusal::Refusal;
use vppflow_state::{Pool, Review};
use vppflow_views::{Dated, Narrative, PageBuilder, dated, narrative};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewItem {
    /// Here `llm_used` says whether it has a `narrative`.
    #[serde(flatten)]
    pub review: ReviewCompleted,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub narrative: Option<Narrative>,
}

/// In date order, each as its latest correction left it.
pub fn reviews(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<Review, _>(pool, |_, review| item(pool, &review))
}

pub fn item(pool: &Pool<'_>, review: &Review) -> Option<Dated<ReviewItem>> {
    let Dated { seq, time, data } = dated!(pool, review.event?, ReviewCompleted)?;
    let narrative = narrative(pool, seq);
    let review = ReviewCompleted { llm_used: narrative.is_some(), ..data };
    Some(Dated { seq, time, data: ReviewItem { review, narrative } })
}
