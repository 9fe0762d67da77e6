//! How near each envelope is to being suspended, widened or reinstated.

use std::sync::Arc;

use vppflow_domain::envelope::EnvelopeStatus;
use vppflow_domain::event::Standing;
use vppflow_domain::refusal::Refusal;
use vppflow_state::{EnvelopeState, Pool};
use vppflow_views::{EnvelopeStreak, PageBuilder};

use crate::autonomy::{compliant_days_needed, counted_reviews, next_request};

pub fn streaks(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table(pool, |_, state: Arc<EnvelopeState>| {
        let (policy, envelope) = (&pool.settings().policy, state.envelope.clone());
        let counted = counted_reviews(pool, &state).map(|(_, review)| review.standing);
        let mut counted =
            counted.take_while(|_| envelope.status != EnvelopeStatus::Revoked).peekable();
        let standing = counted.peek().copied();
        let needed = match standing {
            Some(Standing::Deviating) => policy.suspend_after_deviations,
            _ => compliant_days_needed(policy, &envelope),
        };
        let days = counted.take_while(|&day| Some(day) == standing).take(needed).count();
        let request = next_request(policy, &envelope, pool.head().time).map(|(action, _)| action);
        EnvelopeStreak { envelope, standing, days, needed, request }
    })
}
