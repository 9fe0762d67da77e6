//! What surrounds every page: its title, the menu, and how it keeps up to date.

use std::sync::Arc;

use askama::Template;
use axum::response::Html;
use vppflow_domain::settings::Person;
use vppflow_views::Status;

use crate::error::PageError;
use crate::language::Language;
use crate::live;
use crate::visit::{Caller, PoolVisit, UPLOADS, may_send};

/// Times that are left run down, and a worker may go without any event saying so.
const RELOAD_SECONDS: u32 = 30;
const OFTEN_RELOAD_SECONDS: u32 = 3;

pub type Shown = Result<Html<String>, PageError>;

#[derive(Template)]
#[template(path = "frame.html")]
pub struct Frame<'a> {
    t: Language,
    caller: &'a Caller,
    title: String,
    pool: Option<(&'a Status, &'a Person)>,
    /// Where news of a change comes from, and the version that is shown.
    live: Option<(String, u64)>,
    /// Zero for never.
    reload_seconds: u32,
    /// Whether only its menu is kept up to date, since a person is filling it in.
    is_form: bool,
    body: String,
}

struct Link {
    label: &'static str,
    path: String,
    count: u64,
    is_current: bool,
}

impl<'a> Frame<'a> {
    pub fn new(caller: &'a Caller, title: impl Into<String>) -> Self {
        let (t, title, body) = (caller.t, title.into(), String::new());
        Self { t, caller, title, pool: None, live: None, reload_seconds: 0, is_form: false, body }
    }

    /// With that pool's menu.
    pub fn within(self, status: &'a Status, person: &'a Person) -> Self {
        Self { pool: Some((status, person)), ..self }
    }

    /// For a page that shows those pools, and hears of their changes at `path`.
    pub fn following(self, path: String, pools: &[Arc<Status>]) -> Self {
        Self { live: Some((path, live::version(pools))), reload_seconds: RELOAD_SECONDS, ..self }
    }

    /// For a page that changes with no event.
    pub fn reloading_often(self) -> Self {
        Self { reload_seconds: OFTEN_RELOAD_SECONDS, ..self }
    }

    pub fn for_a_form(self) -> Self {
        Self { is_form: true, ..self }
    }

    pub fn around(self, body: &impl Template) -> Html<String> {
        let page = body.render().and_then(|body| Self { body, ..self }.render());
        Html(page.expect("what the templates show cannot fail to print"))
    }

    fn other_language(&self) -> String {
        self.caller.link_with("language", Some(self.t.pick("zh-Hans", "en")))
    }

    fn menu(&self, status: &Status, person: &Person) -> [(&'static str, Vec<Link>); 5] {
        let (t, home) = (self.t, format!("/pools/{}", status.pool));
        let here = self.caller.path.strip_prefix(&home).unwrap_or(&self.caller.path);
        let section = match here.split('/').nth(1).unwrap_or_default() {
            "proposals" => "inbox",
            "resource" => "resources",
            "forms" if here == "/forms/upload" => "forms/upload",
            "units" | "loadings" => "",
            section => section,
        };
        let link = |name: &str, english, chinese| Link {
            label: t.pick(english, chinese),
            path: match name {
                "" => home.clone(),
                // It must open when no worker can answer for the pool.
                "workers" => format!("/workers?pool={}", status.pool),
                _ => format!("{home}/{name}"),
            },
            count: match name {
                "inbox" => status.inbox as u64,
                "alerts" => status.firing_alerts,
                _ => 0,
            },
            is_current: name == section,
        };
        let mut urgent = vec![
            link("", "Now", "实时"),
            link("inbox", "Inbox", "待办"),
            link("alerts", "Alerts", "告警"),
        ];
        if UPLOADS.iter().any(|&kind| may_send(person, kind)) {
            urgent.push(link("forms/upload", "Upload", "上传"));
        }
        let insights = vec![
            link("trading-desk", "Trading desk", "交易台"),
            link("resource-pool", "Resource pool", "资源池概览"),
            link("operations", "Operations", "运营看板"),
            link("backtests", "Backtests", "回测"),
        ];
        let books = vec![
            link("days", "Days", "运行日"),
            link("ledger", "Ledger", "台账"),
            link("statements", "Statements", "结算单"),
        ];
        let plant = vec![
            link("resources", "Resources", "资源"),
            link("envelopes", "Envelopes", "授权范围"),
        ];
        let system = vec![
            link("rejected", "Rejected inputs", "被拒输入"),
            link("workers", "Workers", "工作进程"),
        ];
        [
            ("", urgent),
            (t.pick("Insights", "洞察"), insights),
            (t.pick("Books", "账务"), books),
            (t.pick("Plant", "电厂"), plant),
            (t.pick("System", "系统"), system),
        ]
    }
}

impl PoolVisit {
    /// One of the pool's pages.
    pub fn show(&self, title: impl Into<String>, body: &impl Template) -> Shown {
        Ok(self.frame(title).around(body))
    }

    pub fn frame(&self, title: impl Into<String>) -> Frame<'_> {
        let frame = Frame::new(self, title).within(&self.status, &self.person);
        frame.following(format!("{}/live", self.home()), std::slice::from_ref(&self.status))
    }
}
