//! Reliability: each reviewed day moves a score to (1 − α) × old + α × fulfilment, in date order.

use std::collections::BTreeMap;

use vppflow_domain::event::ProfileUpdate;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::units::Ratio;
use vppflow_plant::Fleet;
use vppflow_state::{Draft, Fact, Order, Review, ReviewKey, ScoreStep, Scores, Scoring};

/// Works the scores out again from the review `key` on, in which `commanded` were the resources
/// that count. Gives those that come out otherwise than they stand.
pub fn rework(
    pool: &mut Draft<'_>,
    key: ReviewKey,
    commanded: BTreeMap<Id, Token>,
) -> Vec<ProfileUpdate> {
    let scores = pool.read::<Scores>(&());
    let reviews = pool.scan::<Review>(key.., Order::Ascending, usize::MAX);
    // A person who sets a score overrules the reviews up to then.
    let moves = |review: &Review, id: &Id| {
        scores.0.get(id).is_some_and(|score| score.given_at <= review.since)
    };

    // Wind each score back to before the first of these reviews that moved it.
    let mut running: BTreeMap<Id, Ratio> = BTreeMap::new();
    for (at, review) in &reviews {
        for (id, step) in pool.read::<Scoring>(at).0.iter().filter(|(id, _)| moves(review, id)) {
            running.entry(id.clone()).or_insert(step.before);
        }
    }

    let mut commanded = Some(commanded);
    for (at, review) in &reviews {
        let recorded = pool.read::<Scoring>(at);
        let units = commanded.take().unwrap_or_else(|| {
            recorded.0.iter().map(|(id, step)| (id.clone(), step.unit_id.clone())).collect()
        });
        let mut scoring = Scoring::default();
        for (id, unit_id) in units.into_iter().filter(|(id, _)| moves(review, id)) {
            let score = running.entry(id.clone()).or_insert(scores.0[&id].value);
            let (before, fulfilment) =
                (*score, review.fulfilment_of(&id, &unit_id).expect("it was judged"));
            *score = (before * (Ratio::ONE - review.alpha) + fulfilment * review.alpha).rounded();
            scoring.0.insert(id, ScoreStep { unit_id, before });
        }
        if scoring != *recorded {
            pool.record(Fact::Scored { key: *at, scoring: scoring.into() });
        }
    }

    let fleet = pool.read::<Fleet>(&());
    let changed = running.into_iter().filter(|(id, score)| *score != scores.0[id].value);
    let update = |(resource_id, score): (Id, Ratio)| ProfileUpdate {
        unit_id: fleet.0[&resource_id].unit_id.clone(),
        previous_score: scores.0[&resource_id].value.rounded(),
        reliability_score: score.rounded(),
        resource_id,
    };
    changed.map(update).collect()
}
