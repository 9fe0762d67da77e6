//! The resources and their connections, and how reliable each resource has been.

mod limits;

use askama::Template;
use serde_json::json;
use vppflow_domain::connection::GridConnection;
use vppflow_domain::kind::Kind;
use vppflow_domain::resource::{Labels, PowerLimit, Resource};
use vppflow_domain::units::{Mw, Ratio};
use vppflow_views::{NowItem, Reliability, ResourceDay, ResourceState};

use super::units::UnitControl;
use super::{ROWS, tone};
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
struct Connections<'a> {
    t: Language,
    at: &'a PoolVisit,
    rows: Vec<GridConnection>,
    /// Whether it links to the whole list.
    has_more: bool,
    pager: Option<Pager>,
}

impl askama::filters::HtmlSafe for Connections<'_> {}

#[derive(Template)]
#[template(path = "resources.html")]
struct Resources<'a> {
    t: Language,
    at: &'a PoolVisit,
    records: Vec<Reliability>,
    /// Those of them that are not available.
    troubled: Vec<NowItem>,
    pager: Pager,
    connections: Option<Connections<'a>>,
}

pub async fn list(at: PoolVisit) -> Shown {
    if at.given("connections").is_some() {
        let page = at.page("connections", ROWS, json!({})).await?;
        let (t, pager) = (at.t, Some(at.pager(&page.next)));
        let all = Connections { t, at: &at, rows: page.items, has_more: false, pager };
        return at.show(t.pick("Connections", "并网点"), &all);
    }
    let (page, now) = tokio::try_join!(
        at.page("reliability", ROWS, json!({})),
        at.page::<NowItem>("now", ROWS, json!({"at": at.clock()})),
    )?;
    let troubled =
        now.items.into_iter().filter(|it| it.state != ResourceState::Available).collect();
    let (t, pager) = (at.t, at.pager(&page.next));
    let mut connections = None;
    if at.given("after").is_none() {
        let first = at.ask("connections", json!({"limit": CONNECTIONS_SHOWN})).await?;
        let (has_more, rows) = (first.next.is_some(), first.items);
        connections =
            (!rows.is_empty()).then_some(Connections { t, at: &at, rows, has_more, pager: None });
    }
    let resources = Resources { t, at: &at, records: page.items, troubled, pager, connections };
    at.show(t.pick("Resources", "资源"), &resources)
}

#[derive(Template)]
#[template(path = "resource.html")]
struct One<'a> {
    t: Language,
    at: &'a PoolVisit,
    resource: &'a Resource,
    score: Option<Ratio>,
    day: ResourceDay,
    /// Its power, its unit's, and its level.
    day_charts: Vec<Drawing>,
    control: UnitControl<'a>,
    chart: Option<Drawing>,
    /// Each with its name.
    limits: Vec<(&'static str, String)>,
    /// Its own, and those above it.
    connections: Option<Connections<'a>>,
}

/// The id is not in the path, where `..` or a slash would mean something else.
pub async fn one(at: PoolVisit) -> Shown {
    let (t, id) = (at.t, at.given("id").ok_or(PageError::NotFound)?);
    let (record, day) = tokio::try_join!(
        at.one::<Reliability>("reliability", json!({"resource_id": id})),
        at.one::<ResourceDay>(
            "resource_day",
            json!({"resource_id": id, "at": at.clock(), "market_date": at.given("date")})
        ),
    )?;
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
    let (resource, score) = (&record.resource, earned_score(&record));
    let mut connections = None;
    if let Some(id) = &resource.connection_id {
        let rows = at.ask("connections", json!({"connection_id": id})).await?.items;
        connections = Some(Connections { t, at: &at, rows, has_more: false, pager: None });
    }
    let (chart, limits) = (chart.flatten(), limits::of(t, resource, &at.market().currency));
    let control =
        UnitControl::new(&at, &resource.unit_id, day.now.unanswered, at.link("resource", "id", id));
    let day_charts = day_charts(&at, &day).into_iter().flatten().collect();
    at.show(
        name(resource),
        &One { t, at: &at, resource, score, day, day_charts, control, chart, limits, connections },
    )
}

impl One<'_> {
    fn other_day(&self, days: i16) -> String {
        self.at.link_with("date", Some(&self.day.market_date.plus_days(days).to_string()))
    }
}

fn day_charts(at: &PoolVisit, it: &ResourceDay) -> [Option<Drawing>; 3] {
    let (t, day) = (at.t, at.market().day(it.market_date));
    let chart = || Chart::of_day(t, &day).at(&day, at.clock());
    let (asked, measured, is_alone) =
        (t.pick("Set-point", "设定值"), t.pick("Measured", "实测"), it.unit_resources == 1);
    let own = chart()
        .band(t.pick("What it can do", "可用范围"), "area grey", &it.min_mw, &it.max_mw)
        .steps(asked, "line teal", &it.setpoints_mw)
        .steps(measured, "line amber", if is_alone { &it.unit_reported_mw[..] } else { &[] });
    let unit = chart().steps(asked, "line teal", &it.unit_commanded_mw).steps(
        measured,
        "line amber",
        &it.unit_reported_mw,
    );
    let level = chart().line(
        t.pick("As read and commanded", "按读数与指令推算"),
        "line teal",
        &it.levels_mwh,
    );
    [
        own.draw(t.pick("Power", "功率"), "MW"),
        unit.draw(t.pick("Its whole unit", "所属单元合计"), "MW").filter(|_| !is_alone),
        level.draw(t.pick("Level", "电量"), "MWh"),
    ]
}

fn name(resource: &Resource) -> &str {
    resource.name.as_deref().filter(|it| !it.trim().is_empty()).unwrap_or(resource.id.as_str())
}

/// Every resource starts with a perfect score, which says nothing until a day has been reviewed.
fn earned_score(record: &Reliability) -> Option<Ratio> {
    record.resource.reliability_score.filter(|&it| it != Ratio::ONE || !record.days.is_empty())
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
