//! The units and the connections as they are now, and halting one unit.

use askama::Template;
use serde_json::json;
use vppflow_domain::id::Token;
use vppflow_domain::time::{ClockTime, Timestamp};
use vppflow_domain::units::{Mw, Percent};
use vppflow_views::{HaltedUnit, Loading, NowItem, Overview, ResourceState, UnitNow};

use super::{ROWS, tone};
use crate::error::PageError;
use crate::figure::{Figure, filled};
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::pager::Pager;
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "unit_table.html")]
pub struct UnitTable<'a> {
    t: Language,
    at: &'a PoolVisit,
    now: Timestamp,
    rows: &'a [UnitNow],
}

impl askama::filters::HtmlSafe for UnitTable<'_> {}

impl<'a> UnitTable<'a> {
    pub fn new(at: &'a PoolVisit, now: Timestamp, rows: &'a [UnitNow]) -> Self {
        Self { t: at.t, at, now, rows }
    }

    fn link(&self, unit: &UnitNow) -> String {
        match unit.resources {
            1 => self.at.link("resource", "id", &unit.resource_id),
            _ => format!("{}/units/{}", self.at.home(), unit.unit_id),
        }
    }

    fn charge(&self, unit: &UnitNow) -> Option<Percent> {
        Some(unit.stored_mwh?.share_of(unit.capacity_mwh?)?.in_percent())
    }

    /// What was asked, if it shows as another figure than what was delivered.
    fn missed(&self, unit: &UnitNow) -> Option<Mw> {
        unit.asked_mw.filter(|it| it.places(2) != unit.delivered_mw.places(2))
    }

    /// When its mean ends, if that is of a time with another set-point than the present one.
    fn measured_earlier(&self, unit: &UnitNow) -> Option<ClockTime> {
        let until = unit.measured_until.filter(|_| unit.asked_mw != unit.setpoint_mw)?;
        Some(self.at.market().time_zone.clock_at(until))
    }

    /// What its state alone does not say.
    fn remark(&self, unit: &UnitNow) -> Option<&'static str> {
        match unit.state {
            ResourceState::Halted if unit.unanswered => {
                Some(self.t.pick("Not confirmed", "未确认"))
            }
            _ if unit.unanswered => Some(self.t.pick("No answer yet", "尚未应答")),
            ResourceState::Faulted if unit.fault.is_none() => {
                Some(self.t.pick("Well again, and soon back", "已恢复，即将重新参与"))
            }
            _ => None,
        }
    }

    fn contact(&self, unit: &UnitNow) -> String {
        unit.heard_at.map_or("–".into(), |it| ago(self.t, self.now, it))
    }
}

/// In minutes, since a page is not drawn again each second.
pub fn ago(t: Language, now: Timestamp, then: Timestamp) -> String {
    match now.seconds_since(then) {
        ..60 => say!(t, "just now", "刚刚"),
        seconds => t.span(seconds) + t.pick(" ago", "前"),
    }
}

#[derive(Template)]
#[template(path = "loading_table.html")]
pub struct LoadingTable<'a> {
    pub t: Language,
    pub at: &'a PoolVisit,
    pub rows: &'a [Loading],
}

impl askama::filters::HtmlSafe for LoadingTable<'_> {}

fn bar(loading: &Loading) -> (u32, bool) {
    let full = Percent::whole(100);
    (filled(loading.loading_pct, full), loading.loading_pct > Some(full))
}

#[derive(Template)]
#[template(path = "units.html")]
struct Units<'a> {
    t: Language,
    matching: &'a str,
    table: UnitTable<'a>,
    pager: Pager,
}

pub async fn list(at: PoolVisit) -> Shown {
    let (t, matching) = (at.t, at.given("matching").unwrap_or_default());
    let now = match at.clock() {
        Some(now) => now,
        None => at.one::<Overview>("overview", json!({})).await?.at,
    };
    let page = at.page("units", ROWS, json!({"at": now, "matching": matching})).await?;
    let (table, pager) = (UnitTable::new(&at, now, &page.items), at.pager(&page.next));
    at.show(t.pick("Units", "单元"), &Units { t, matching, table, pager })
}

#[derive(Template)]
#[template(ext = "html", source = r#"<section class="card">{{ table }}</section>{{ pager }}"#)]
struct Loadings<'a> {
    table: LoadingTable<'a>,
    pager: Pager,
}

pub async fn loadings(at: PoolVisit) -> Shown {
    let (t, page) = (at.t, at.page("loadings", ROWS, json!({"at": at.clock()})).await?);
    let (table, pager) = (LoadingTable { t, at: &at, rows: &page.items }, at.pager(&page.next));
    at.show(t.pick("Connections", "并网点"), &Loadings { table, pager })
}

#[derive(Template)]
#[template(path = "unit.html")]
struct One<'a> {
    t: Language,
    at: &'a PoolVisit,
    resources: Vec<NowItem>,
    pager: Pager,
    control: UnitControl<'a>,
}

pub async fn one(at: PoolVisit) -> Shown {
    let (t, unit) = (at.t, at.segment::<Token>("unit")?);
    let page = at.page::<NowItem>("now", ROWS, json!({"at": at.clock(), "unit_id": unit})).await?;
    let control =
        UnitControl::new(&at, &unit, page.items.iter().any(|it| it.unanswered), at.path.clone());
    if page.items.is_empty() && control.halt.is_none() {
        return Err(PageError::NotFound);
    }
    let pager = at.pager(&page.next);
    at.show(
        say!(t, "Unit {unit}", "单元 {unit}"),
        &One { t, at: &at, resources: page.items, pager, control },
    )
}

/// The form that halts one unit, or resumes it.
#[derive(Template)]
#[template(path = "unit_control.html")]
pub struct UnitControl<'a> {
    t: Language,
    at: &'a PoolVisit,
    unit: &'a Token,
    halt: Option<&'a HaltedUnit>,
    is_unanswered: bool,
    /// The page that it is on.
    then: String,
}

impl askama::filters::HtmlSafe for UnitControl<'_> {}

impl<'a> UnitControl<'a> {
    pub fn new(at: &'a PoolVisit, unit: &'a Token, is_unanswered: bool, then: String) -> Self {
        let halt = at.status.halted_units.iter().find(|it| it.unit_id == *unit);
        Self { t: at.t, at, unit, halt, is_unanswered, then }
    }

    fn body(&self, action: &str) -> String {
        json!({"action": action, "by": self.at.person.id, "unit_ids": [self.unit]}).to_string()
    }
}
