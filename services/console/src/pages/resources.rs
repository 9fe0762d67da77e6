//! The resources and their connections, and how reliable each resource has been.

mod limits;

use askama::Template;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use vppflow_domain::connection::GridConnection;
use vppflow_domain::resource::{Labels, PowerLimit, Resource};
use vppflow_domain::units::{Mw, Ratio};
use vppflow_views::Reliability;

use super::ROWS;
use crate::chart::{Chart, Drawing};
use crate::error::PageError;
use crate::figure::{Figure, filled};
use crate::frame::Shown;
use crate::language::Language;
use crate::pager::Pager;
use crate::visit::PoolVisit;

/// Below the first page of resources.
const CONNECTIONS_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "connections.html")]
struct Connections {
    t: Language,
    rows: Vec<GridConnection>,
    /// Whether it links to the whole list.
    has_more: bool,
    pager: Option<Pager>,
}

impl askama::filters::HtmlSafe for Connections {}

#[derive(Template)]
#[template(path = "resources.html")]
struct Resources<'a> {
    t: Language,
    at: &'a PoolVisit,
    records: Vec<Reliability>,
    pager: Pager,
    connections: Option<Connections>,
}

pub async fn list(at: PoolVisit) -> Shown {
    if at.given("connections").is_some() {
        let page = at.page("connections", ROWS, json!({})).await?;
        let (t, pager) = (at.t, Some(at.pager(&page.next)));
        let all = Connections { t, rows: page.items, has_more: false, pager };
        return at.show(t.pick("Connections", "并网点"), &all);
    }
    let page = at.page("reliability", ROWS, json!({})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    let mut connections = None;
    if at.given("after").is_none() {
        let first = at.ask("connections", json!({"limit": CONNECTIONS_SHOWN})).await?;
        let (has_more, rows) = (first.next.is_some(), first.items);
        connections = (!rows.is_empty()).then_some(Connections { t, rows, has_more, pager: None });
    }
    let resources = Resources { t, at: &at, records: page.items, pager, connections };
    at.show(t.pick("Resources", "资源"), &resources)
}

#[derive(Template)]
#[template(path = "resource.html")]
struct One<'a> {
    t: Language,
    at: &'a PoolVisit,
    resource: &'a Resource,
    chart: Option<Drawing>,
    /// Each with its name.
    limits: Vec<(&'static str, String)>,
    /// Its own, and those above it.
    connections: Option<Connections>,
}

/// The id is not in the path, where `..` or a slash would mean something else.
pub async fn one(at: PoolVisit) -> Shown {
    let (t, id) = (at.t, at.given("id").ok_or(PageError::NotFound)?);
    let record: Reliability = at.one("reliability", json!({"resource_id": id})).await?;
    let fulfilment: Vec<_> = record.days.iter().map(|day| day.fulfilment).collect();
    let chart = (!record.days.is_empty()).then(|| {
        Chart::of_dates(t, record.days.iter().map(|day| day.market_date))
            .steps(
                t.pick("The unit's fulfilment", "所属单元完成率"),
                "line thin amber",
                &fulfilment,
            )
            .line(t.pick("Score before the day", "当日复盘前评分"), "line teal", &scores(&record))
            .draw(t.pick("Reliability", "可靠性"), t.pick("in the latest reviews", "最近的复盘"))
    });
    let resource = &record.resource;
    let mut connections = None;
    if let Some(id) = &resource.connection_id {
        let rows = at.ask("connections", json!({"connection_id": id})).await?.items;
        connections = Some(Connections { t, rows, has_more: false, pager: None });
    }
    let (chart, limits) = (chart.flatten(), limits::of(t, resource, &at.market().currency));
    at.show(name(resource), &One { t, at: &at, resource, chart, limits, connections })
}

fn name(resource: &Resource) -> &str {
    resource.name.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or(resource.id.as_str())
}

fn link(resource: &Resource) -> String {
    format!("resource?id={}", utf8_percent_encode(resource.id.as_str(), NON_ALPHANUMERIC))
}

/// Before each review, and now.
fn scores(record: &Reliability) -> Vec<Ratio> {
    let earlier = record.days.iter().map(|day| day.previous_score);
    earlier.chain(record.resource.reliability_score).collect()
}

/// The points of a line that is 100 high, and a unit wide for each day.
fn sparkline(record: &Reliability) -> String {
    let point = |(at, score)| format!("{at},{} ", 100 - filled(score, Ratio::ONE));
    scores(record).into_iter().enumerate().map(point).collect()
}

fn furthest(limit: &PowerLimit) -> Option<Mw> {
    match limit {
        PowerLimit::Constant(mw) => Some(*mw),
        PowerLimit::Daily(limits) => limits.iter().copied().max_by_key(|mw| mw.abs()),
    }
}

/// A limit that changes during the day shows its range.
fn range(limit: &Option<PowerLimit>) -> String {
    let Some(PowerLimit::Daily(all)) = limit else {
        return limit.as_ref().and_then(furthest).tidy();
    };
    format!("{} … {}", all.iter().min().copied().tidy(), all.iter().max().copied().tidy())
}

fn labels(labels: &Labels) -> Vec<String> {
    match labels {
        Labels::Named(named) => {
            named.iter().map(|(name, text)| format!("{name}: {text}")).collect()
        }
        Labels::Tags(tags) => tags.clone(),
    }
}
