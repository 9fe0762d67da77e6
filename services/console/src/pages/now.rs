//! The page that a control room keeps open: what the plant is doing, what is wrong, and what is due.

use askama::Template;
use serde_json::json;
use vppflow_client::{Service, ServiceStatus};
use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::kind::Kind;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Percent};
use vppflow_pipeline::views::InboxItem;
use vppflow_views::{AlertItem, Gate, GateKind, Overview, ResourceState};

use super::units::{LoadingTable, UnitTable, ago};
use super::{alerts, tone};
use crate::chart::{Chart, Drawing};
use crate::figure::Figure;
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::visit::PoolVisit;

const PROPOSALS_SHOWN: usize = 3;
const ALERTS_SHOWN: usize = 3;
const SERVICES_SHOWN: usize = 20;

#[derive(Template)]
#[template(path = "now.html")]
struct Now<'a> {
    t: Language,
    at: &'a PoolVisit,
    it: &'a Overview,
    waiting: Vec<InboxItem>,
    /// The most severe that nobody has acknowledged.
    alerts: Vec<AlertItem>,
    chart: Option<Drawing>,
    units: UnitTable<'a>,
    loadings: LoadingTable<'a>,
    /// `None` until they have been looked for.
    services: Option<Vec<ServiceStatus>>,
}

pub async fn page(at: PoolVisit) -> Shown {
    let (t, moment) = (at.t, json!({"at": at.clock()}));
    let (it, inbox, mut alerts) = tokio::try_join!(
        at.one::<Overview>("overview", moment),
        at.ask("inbox", json!({"limit": PROPOSALS_SHOWN})),
        alerts::worst_first(&at),
    )?;
    // What waits and what is halted have places of their own.
    let has_its_place =
        |code| [AlertCode::ProposalSuspended, AlertCode::PoolHalted].contains(&code);
    alerts.retain(|it| {
        it.acknowledged.is_none()
            && it.alert.severity != Severity::Info
            && !has_its_place(it.alert.code)
    });
    alerts.truncate(ALERTS_SHOWN);
    let services = at.app.services.of(&at.pool);
    let page = Now {
        t,
        at: &at,
        it: &it,
        waiting: inbox.items,
        alerts,
        chart: chart(&at, &it),
        units: UnitTable::new(&at, it.at, &it.units),
        loadings: LoadingTable { t, at: &at, rows: &it.loadings },
        services,
    };
    at.show(t.pick("Now", "实时"), &page)
}

fn chart(at: &PoolVisit, it: &Overview) -> Option<Drawing> {
    let (t, day) = (at.t, at.market().day(it.market_date));
    Chart::of_day(t, &day)
        .at(&day, Some(it.at))
        .band(
            t.pick("Plan off the position", "计划偏离持仓"),
            "area red",
            &it.position_mw,
            &it.commanded_mw,
        )
        .steps(t.pick("Plan", "计划"), "line teal", &it.commanded_mw)
        .steps(t.pick("Position", "持仓"), "line dotted ink", &it.position_mw)
        .steps(t.pick("Measured", "实测"), "line amber", &it.reported_mw)
        .draw(t.date(&it.market_date), "MW")
}

impl Now<'_> {
    fn position(&self) -> Option<Mw> {
        self.it
            .position_mw
            .get(self.at.market().day(self.it.market_date).ended_by(self.it.at))
            .copied()
    }

    fn charge(&self) -> Option<Percent> {
        Some(self.it.stored_mwh?.share_of(self.it.capacity_mwh?)?.in_percent())
    }

    fn unit_count(&self) -> usize {
        self.it.states.iter().map(|it| it.units).sum()
    }

    fn is_quiet(&self) -> bool {
        let are_available = self.it.states.iter().all(|it| it.state == ResourceState::Available);
        let are_running = self.services.iter().flatten().all(|it| it.running);
        are_available
            && are_running
            && !self.at.status.halted
            && self.waiting.is_empty()
            && self.at.status.firing_alerts == 0
    }

    fn stopped(&self) -> Vec<&'static str> {
        let is_down =
            |service| self.services.iter().flatten().any(|it| it.service == service && !it.running);
        let all = [
            (
                Service::Gateway,
                self.t.pick(
                    "A gateway is not running. Its units get no new commands.",
                    "有网关未在运行，其下的单元收不到新指令。",
                ),
            ),
            (
                Service::Forwarder,
                self.t.pick(
                    "An alert forwarder is not running. Nobody is paged through it.",
                    "有告警转发器未在运行，告警无法经它送达。",
                ),
            ),
        ];
        all.into_iter().filter(|it| is_down(it.0)).map(|it| it.1).collect()
    }

    fn shown_services(&self) -> impl Iterator<Item = (&'static str, &ServiceStatus)> {
        let name = |it: &ServiceStatus| match it.service {
            Service::Gateway => self.t.pick("Gateway", "网关"),
            Service::Forwarder => self.t.pick("Forwarder", "告警转发器"),
        };
        self.services.iter().flatten().take(SERVICES_SHOWN).map(move |it| (name(it), it))
    }

    fn lacks_a_forwarder(&self) -> bool {
        let has_none =
            |all: &Vec<ServiceStatus>| all.iter().all(|it| it.service != Service::Forwarder);
        self.at.status.settings.is_live() && self.services.as_ref().is_some_and(has_none)
    }

    fn ago(&self, time: &Timestamp) -> String {
        ago(self.t, self.it.at, *time)
    }

    fn gate_name(&self, gate: &Gate) -> String {
        let (t, day) = (self.t, self.t.short_date(&gate.market_date));
        let product = &gate.product;
        match gate.kind {
            GateKind::Bid if !product.is_day_ahead() => {
                say!(t, "{product} bid for {day}", "{day} {product} 申报")
            }
            GateKind::Award if !product.is_day_ahead() => {
                say!(t, "{product} result for {day}", "{day} {product} 中标结果")
            }
            GateKind::Bid => say!(t, "Bid for {day}", "{day} 申报"),
            GateKind::Award => say!(t, "Award for {day}", "{day} 中标结果"),
            GateKind::Plan => say!(t, "Plan for {day}", "{day} 调度计划"),
            GateKind::Metering => say!(t, "Meter readings of {day}", "{day} 计量数据"),
        }
    }

    fn seconds_left(&self, gate: &Gate) -> i64 {
        gate.due_at.seconds_since(self.it.at)
    }

    fn due(&self, gate: &Gate) -> String {
        let zone = &self.at.market().time_zone;
        format!("{} {}", self.t.short_date(&zone.date_at(gate.due_at)), zone.clock_at(gate.due_at))
    }

    /// What this person can do about it, and where.
    fn next_step(&self, gate: &Gate) -> Option<(&'static str, String)> {
        let (t, at) = (self.t, self.at);
        let upload = |kind| {
            at.may(kind).then(|| (t.pick("Upload", "上传"), at.link("forms/upload", "kind", kind)))
        };
        match (gate.kind, gate.done, &gate.waiting_id) {
            (.., Some(id)) => {
                Some((t.pick("Decide", "审批"), format!("{}/proposals/{id}", at.home())))
            }
            (GateKind::Bid, true, _) => Some((
                t.pick("Download", "下载"),
                format!(
                    "{}/days/{}/bid/xlsx?product={}",
                    at.home(),
                    gate.market_date,
                    gate.product
                ),
            )),
            (GateKind::Award, false, _) => {
                let is_reserve = at.market().find_reserve(&gate.product, "").is_ok();
                let upload = upload(if is_reserve { Kind::ReserveAward } else { Kind::Award });
                upload.map(|(label, path)| (label, format!("{path}&product={}", gate.product)))
            }
            (GateKind::Metering, false, _) => upload(Kind::Metering),
            _ => None,
        }
    }

    fn offers_a_bid(&self, gate: &Gate) -> bool {
        gate.kind == GateKind::Bid
            && !gate.done
            && gate.waiting_id.is_none()
            && self.at.may(Kind::BidRequest)
    }
}
