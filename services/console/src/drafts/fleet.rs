//! Adding, changing and retiring a resource or a connection.

use axum::extract::Multipart;
use serde_json::{Value, json};
use vppflow_domain::input::FleetChange;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::Refusal;
use vppflow_pipeline::body::Body;

use super::preview::{Drafted, Preview};
use super::record::Shape::{Choice, Limit, Number, Text, Whole};
use super::record::{Entry, amended, differences, entry, table_of_changes};
use crate::error::PageError;
use crate::filled::Filled;
use crate::form::Form;
use crate::frame::Shown;
use crate::language::say;
use crate::visit::PoolVisit;

const KINDS: &[&str] = &["STORAGE", "PV", "FLEXIBLE_LOAD", "GENERATOR", "EV_FLEET"];

/// What tells a resource from a connection.
pub struct Part {
    /// Its view, and its list in the input.
    pub list: &'static str,
    retired_in: &'static str,
    picked_by: &'static str,
    pub usual: &'static [Entry],
    rare: &'static [Entry],
    /// The title of the form for a new one, in English and in Chinese.
    adding: (&'static str, &'static str),
}

pub const RESOURCE: Part = Part {
    list: "resources",
    retired_in: "retire",
    picked_by: "resource_id",
    adding: ("Add a resource", "添加资源"),
    usual: &[
        entry("id", "Id", "编号", "", Text).required(),
        entry("kind", "Kind", "类型", "", Choice(KINDS)).required(),
        entry("unit_id", "Unit", "单元", "", Text).required(),
        entry("max_mw", "Delivers up to", "最大出力", "MW", Limit).required(),
        entry("min_mw", "Absorbs down to (negative)", "最大吸收（负值）", "MW", Limit),
        entry("cost_per_mwh", "Cost", "成本", "¤/MWh", Number).required(),
        entry("energy/capacity_mwh", "Capacity", "容量", "MWh", Number),
        entry("energy/initial_mwh", "Level at first", "初始电量", "MWh", Number),
        entry("energy/round_trip_efficiency", "Round trip", "往返效率", "0 … 1", Number),
        entry("connection_id", "Connection", "并网点", "", Text),
        entry("name", "Name", "名称", "", Text),
        entry("owner", "Owner", "业主", "", Text),
    ],
    rare: &[
        entry("energy/min_mwh", "Lowest level", "最低电量", "MWh", Number),
        entry("energy/final_mwh", "Level at the day's end", "日末电量", "MWh", Number),
        entry("energy/charge_efficiency", "Efficiency of charging", "充电效率", "0 … 1", Number),
        entry(
            "energy/discharge_efficiency",
            "Efficiency of discharging",
            "放电效率",
            "0 … 1",
            Number,
        ),
        entry("energy/max_cycles_per_day", "Cycles a day, at most", "每日最多循环次数", "", Number),
        entry("charge_cost_per_mwh", "Cost of charging", "充电成本", "¤/MWh", Number),
        entry("ramp_mw_per_minute", "Ramp", "爬坡速率", "MW/min", Number),
        entry("min_run_mw", "Least power when running", "最小技术出力", "MW", Number),
        entry("min_run_minutes", "Shortest run", "最短运行时间", "min", Whole),
        entry("max_call_minutes", "Longest call", "最长持续时间", "min", Whole),
        entry("min_rest_minutes", "Shortest rest", "最短间隔时间", "min", Whole),
        entry("start_cost", "Cost of a start", "启动成本", "¤", Number),
        entry("reserves/FCR", "Qualified for FCR", "FCR 准入容量", "MW", Number),
        entry("reserves/AFRR_UP", "Qualified for aFRR up", "aFRR 上调准入容量", "MW", Number),
        entry("reserves/AFRR_DOWN", "Qualified for aFRR down", "aFRR 下调准入容量", "MW", Number),
        entry("latitude", "Latitude", "纬度", "°N", Number),
        entry("longitude", "Longitude", "经度", "°E", Number),
    ],
};

pub const CONNECTION: Part = Part {
    list: "connections",
    retired_in: "retire_connections",
    picked_by: "connection_id",
    adding: ("Add a connection", "添加并网点"),
    usual: &[
        entry("id", "Id", "编号", "", Text).required(),
        entry("parent", "Hangs on", "上级", "", Text),
        entry("export_mw", "Export limit", "上网限值", "MW", Limit),
        entry("import_mw", "Import limit", "下网限值", "MW", Limit),
        entry("load_mw", "Load", "负荷", "MW", Limit),
        entry("retail_price_per_mwh", "Tariff", "用电电价", "¤/MWh", Number),
    ],
    rare: &[],
};

pub async fn resource_form(at: PoolVisit) -> Shown {
    RESOURCE.form(&at).await
}

pub async fn connection_form(at: PoolVisit) -> Shown {
    CONNECTION.form(&at).await
}

pub async fn resource(at: PoolVisit, form: Multipart) -> Drafted {
    RESOURCE.draft(&at, form).await
}

pub async fn connection(at: PoolVisit, form: Multipart) -> Drafted {
    CONNECTION.draft(&at, form).await
}

/// A reserve has a field only in a market that trades it.
fn is_in_market(at: &PoolVisit, entry: &Entry) -> bool {
    let is_traded = |name| at.market().products.keys().any(|it| it.as_str() == name);
    entry.path.strip_prefix("reserves/").is_none_or(is_traded)
}

impl Part {
    async fn find(&self, at: &PoolVisit, id: &str) -> Result<Option<Value>, PageError> {
        match at.one::<Value>(self.list, json!({self.picked_by: id, "limit": 1})).await {
            Err(PageError::NotFound) => Ok(None),
            found => found.map(Some),
        }
    }

    /// The one that the address names, or null for a new one.
    async fn edited(&self, at: &PoolVisit) -> Result<Value, PageError> {
        at.require(Kind::Resources)?;
        let Some(id) = at.given("id") else { return Ok(Value::Null) };
        self.find(at, id).await?.ok_or(PageError::NotFound)
    }

    async fn form(&self, at: &PoolVisit) -> Shown {
        let (t, record) = (at.t, self.edited(at).await?);
        let fields = |all: &[Entry]| {
            all.iter()
                .filter(|it| is_in_market(at, it))
                .map(|it| it.field(t, &at.market().currency, &record))
                .collect()
        };
        let lead = t.pick(
            "A power is one number, or one for each interval of the day with spaces between them.",
            "功率可填一个数值，也可按当日各时段填写，以空格分隔。",
        );
        let mut form = Form::new(t, lead, fields(self.usual));
        form.folded = (!self.rare.is_empty())
            .then(|| (t.pick("More limits and costs", "更多限值与成本"), fields(self.rare)));
        let Some(id) = at.given("id") else {
            return form.show(at, t.pick(self.adding.0, self.adding.1));
        };
        form.buttons.push((t.pick("Retire…", "退出资源池…"), "retire"));
        form.show(at, say!(t, "Change {id}", "修改 {id}"))
    }

    async fn draft(&self, at: &PoolVisit, form: Multipart) -> Drafted {
        let (t, before) = (at.t, self.edited(at).await?);
        let form = Filled::read(t, form).await?;
        let id = at.given("id").or(form.text("id")).unwrap_or_default();
        let preview = |heading| {
            Preview::new(at, Kind::Resources, heading, format!("{}/resources", at.home()))
        };
        if form.text("action") == Some("retire") {
            let mut preview = preview(say!(t, "Retire {id}", "{id} 退出资源池"));
            preview.warnings.push(say!(
                t,
                "It leaves the pool, and the open days are planned without it. Its books stay.",
                "它将退出资源池，未结束的运行日会重新制定计划。已有账目保留。"
            ));
            return preview.of(vec![json!({self.retired_in: [id]})]);
        }
        let entries = || self.usual.iter().chain(self.rare).filter(|it| is_in_market(at, it));
        let mut after = amended(t, entries(), &form, &before)?;
        after["id"] = json!(id);
        if before.is_null() && self.find(at, id).await?.is_some() {
            return Err(PageError::Invalid(say!(
                t,
                "There is a {id} already. Choose another id, or change that one on its own page.",
                "{id} 已存在。请换一个编号，或到它的页面中修改。"
            )));
        }
        if form.text("energy/round_trip_efficiency").is_some()
            && let Some(energy) = after["energy"].as_object_mut()
        {
            // The pool keeps it as these two, so the form opened with them filled in.
            let each_way = ["charge_efficiency", "discharge_efficiency"];
            energy.retain(|name, it| !each_way.contains(&&**name) || before["energy"][name] != *it);
        }
        if let Some(fields) = after.as_object_mut() {
            // Sent again, these would undo a review or backdate a sale.
            fields.retain(|name, _| !["reliability_score", "owner_since"].contains(&name.as_str()));
            // The pool keeps an owner that is left out, so the preview must too.
            fields.extend(
                before
                    .get("owner")
                    .filter(|_| form.text("owner").is_none())
                    .map(|it| ("owner".into(), it.clone())),
            );
        }
        let mut preview = preview(match before {
            Value::Null => say!(t, "Add {id}", "添加 {id}"),
            _ => say!(t, "Change {id}", "修改 {id}"),
        });
        let rows = differences((t, &at.market().currency), entries(), [&before, &after]);
        preview.tables.push(table_of_changes(t, rows));
        let change = json!({self.list: [after]});
        check(at, &change).map_err(|refusal| {
            let field = refusal.field_errors.keys().next().and_then(|path| {
                entries().find(|it| path.ends_with(&format!("].{}", it.path.replace('/', "."))))
            });
            let label = field.map(|it| it.field(t, &at.market().currency, &after).label);
            PageError::Invalid(
                label.map_or(String::new(), |it| format!("{it}: ")) + &refusal.message,
            )
        })?;
        preview.of(vec![change])
    }
}

/// What needs no other part of the fleet, so that a slip is mended before anything is signed.
fn check(at: &PoolVisit, change: &Value) -> Result<(), Refusal> {
    let text = change.to_string();
    let (change, _) = Body::read(text.as_bytes())?.parse::<FleetChange>()?;
    change
        .resources
        .iter()
        .try_for_each(|it| it.check(at.market().interval_minutes, "resources[0]"))
}
