//! The views of what reviews have found: a day's report, and what is known of each topic.

use std::iter::successors;
use std::ops::Bound::{self, Excluded};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::by_product::ByProduct;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Date;
use vppflow_domain::units::Money;
use vppflow_state::{Memory, Pool, Review, ReviewKey, UnitResult, UnitResults};
use vppflow_views::{Dated, PageBuilder, records};

use super::reviews::{self, ReviewItem};

/// A topic sums up all of its lessons, and lists this many.
const LESSONS_LISTED: usize = 10;

/// A review in full, as its latest correction left it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReportItem {
    #[serde(flatten)]
    pub review: Dated<ReviewItem>,
    /// The day's settlement with its corrections. `null` while it waits for prices.
    pub settled: Option<Money>,
    /// That and the income from reserve, by product.
    #[serde(default)]
    pub by_product: ByProduct,
    pub units: Vec<UnitResult>,
    pub lessons: Vec<Memory>,
}

/// All that has been learned of one topic.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MemoryItem {
    /// `response:<unit>`, `reporting:<unit>`, `capacity`, `metering` or `forecast`.
    pub topic: String,
    /// `null` for a topic of the whole pool.
    pub unit_id: Option<Token>,
    /// How many reviews found it, and the date of the first.
    pub count: usize,
    pub since: Date,
    /// The sum of their costs. `null` if none is known.
    pub cost: Option<Money>,
    /// These three are of the latest lesson.
    pub text: String,
    pub market_date: Date,
    pub report_id: Id,
    /// The latest ones, oldest first.
    pub lessons: Vec<Memory>,
}

pub fn reports(
    pool: &Pool<'_>,
    page: PageBuilder,
    report_id: Option<&Id>,
) -> Result<PageBuilder, Refusal> {
    let Some(id) = report_id else {
        return page.of_table::<Review, _>(pool, |&key, review| report(pool, key, &review));
    };
    let key = ReviewKey::of_report(id).filter(|key| key.report_id() == *id);
    let found = key.and_then(|key| report(pool, key, &*pool.get::<Review>(&key)?));
    page.of_list([found.ok_or_else(|| {
        Refusal::at(Code::UnknownReport, "report_id", format!("is {id}, and no review has it"))
            .remedy("Take it from the `reviews` view.")
    })?])
}

fn report(pool: &Pool<'_>, key: ReviewKey, review: &Review) -> Option<ReportItem> {
    let lesson =
        |topic: &String| pool.get::<Memory>(&(topic.clone(), key)).map(Arc::unwrap_or_clone);
    let settled = pool.settlement(key.date).map(|(_, it)| it.terms.by_product());
    Some(ReportItem {
        review: reviews::item(pool, review)?,
        settled: pool.day(key.date).booked.map(Money::rounded),
        by_product: settled.unwrap_or_default() + pool.reserve_income(key.date),
        units: pool.read::<UnitResults>(&key).0.clone(),
        lessons: review.topics.iter().filter_map(lesson).collect(),
    })
}

pub fn memory(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    // The lessons of the first topic after a key. The last one's key is the place to go on from.
    let topic_after = |start: Bound<(String, ReviewKey)>| {
        // The topic before may have gained a lesson since it was listed.
        let is_listed = |topic: &String| matches!(&start, Excluded((listed, _)) if listed == topic);
        let rest = records::<Memory>(pool, start.clone());
        let mut rest = rest.skip_while(|((topic, _), _)| is_listed(topic)).peekable();
        let topic = rest.peek()?.0.0.clone();
        Some(rest.take_while(|((own, _), _)| *own == topic).collect::<Vec<_>>())
    };
    let key = |lessons: &[((String, ReviewKey), Arc<Memory>)]| lessons[lessons.len() - 1].0.clone();
    let topics = successors(topic_after(page.after()?), |last| topic_after(Excluded(key(last))));
    Ok(page.fill(topics.map(|lessons| {
        let all: Vec<&Memory> = lessons.iter().map(|(_, lesson)| lesson.as_ref()).collect();
        (key(&lessons), gathered(&all))
    })))
}

fn gathered(lessons: &[&Memory]) -> MemoryItem {
    let Memory { topic, text, market_date, report_id, .. } = lessons[lessons.len() - 1].clone();
    let listed = &lessons[lessons.len().saturating_sub(LESSONS_LISTED)..];
    MemoryItem {
        unit_id: topic.split_once(':').and_then(|(_, unit)| unit.parse().ok()),
        topic,
        count: lessons.len(),
        since: lessons[0].market_date,
        cost: lessons.iter().filter_map(|it| it.cost).reduce(|a, b| a + b).map(Money::rounded),
        text,
        market_date,
        report_id,
        lessons: listed.iter().copied().cloned().collect(),
    }
}
