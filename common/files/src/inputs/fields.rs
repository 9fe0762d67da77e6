//! The columns that a table of resources can have.

use vppflow_domain::resource::ResourceKind;

use crate::unit::{Unit, VOCABULARY};
use crate::words::{Terms, Words};

/// How many slips of the keyboard a heading may be from a field's name and still be meant as it.
const MAX_SLIPS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Id,
    UnitId,
    Kind,
    Text,
    Tags,
    /// Power of zero or more.
    Delivery,
    /// Power of zero or less.
    Absorption,
    Cost,
    Score,
    Energy,
    Efficiency,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub holds: Holds,
    /// Its headings, without their units, spaces and punctuation.
    headings: Terms,
}

const fn field(name: &'static str, holds: Holds, headings: Terms) -> Field {
    Field { name, holds, headings }
}

pub const REQUIRED: [&str; 5] = ["id", "unit_id", "kind", "max_mw", "cost_per_mwh"];
pub const REQUIRED_TO_STORE: [&str; 2] = ["capacity_mwh", "initial_mwh"];

const FIELDS: &[Field] = &[
    field(
        "id",
        Holds::Id,
        &["id", "resource", "resourceid", "ressource", "编号", "资源编号", "资源id"],
    ),
    field(
        "unit_id",
        Holds::UnitId,
        &["unitid", "unit", "einheit", "单元", "单元编号", "单元id", "聚合单元"],
    ),
    field("kind", Holds::Kind, &["kind", "type", "typ", "art", "类型", "资源类型"]),
    field("name", Holds::Text, &["name", "bezeichnung", "名称", "资源名称"]),
    field("owner", Holds::Text, &["owner", "eigentümer", "betreiber", "业主", "所有者"]),
    field("owner_since", Holds::Text, &["ownersince", "业主起始日期"]),
    field("labels", Holds::Tags, &["labels", "tags", "标签"]),
    field(
        "max_mw",
        Holds::Delivery,
        &["max", "maxpower", "maximumpower", "maxleistung", "最大功率", "最大出力"],
    ),
    field(
        "min_mw",
        Holds::Absorption,
        &["min", "minpower", "minimumpower", "minleistung", "最小功率"],
    ),
    field("cost_per_mwh", Holds::Cost, &["cost", "kosten", "成本", "度电成本"]),
    field(
        "reliability_score",
        Holds::Score,
        &["reliabilityscore", "reliability", "zuverlässigkeit", "可靠性", "可靠度"],
    ),
    field(
        "capacity_mwh",
        Holds::Energy,
        &["capacity", "kapazität", "容量", "额定容量", "储能容量"],
    ),
    field("min_mwh", Holds::Energy, &["min", "mindeststand", "最低电量", "最小电量"]),
    field("initial_mwh", Holds::Energy, &["initial", "anfangsstand", "初始电量"]),
    field("final_mwh", Holds::Energy, &["final", "endstand", "期末电量"]),
    field(
        "charge_efficiency",
        Holds::Efficiency,
        &["chargeefficiency", "ladewirkungsgrad", "充电效率"],
    ),
    field(
        "discharge_efficiency",
        Holds::Efficiency,
        &["dischargeefficiency", "entladewirkungsgrad", "放电效率"],
    ),
];

pub const KINDS: &[(ResourceKind, Terms)] = &[
    (ResourceKind::Storage, &["storage", "battery", "bess", "speicher", "batterie", "储能"]),
    (ResourceKind::EvFleet, &["evfleet", "ev", "电动汽车", "充电桩"]),
    (ResourceKind::FlexibleLoad, &["flexibleload", "flexiblelast", "可调负荷", "柔性负荷"]),
    (ResourceKind::Pv, &["pv", "solar", "photovoltaik", "光伏"]),
    (ResourceKind::Generator, &["generator", "发电机", "发电机组"]),
];

impl Field {
    /// The field that a column's name stands for. `unit` tells `min_mw` from `min_mwh`.
    pub fn named(name: &str, unit: Unit) -> Option<&'static Self> {
        let stem = Words::of(name).without(&VOCABULARY);
        // A resource's JSON has its figures of energy under that name.
        let stem = stem.strip_prefix("energy").unwrap_or(&stem);
        let is_energy = unit.measure.is_some_and(|measure| measure.is_energy);
        let named = FIELDS.iter().filter(|field| field.headings.contains(&stem));
        named.min_by_key(|field| (field.holds == Holds::Energy) != is_energy)
    }

    /// The field of figures that a name is a misspelling of.
    pub fn resembling(name: &str) -> Option<&'static Self> {
        let words = Words::of(name);
        let slips =
            |field: &Self| strsim::osa_distance(words.joined(), &field.name.replace('_', ""));
        let figures = FIELDS.iter().filter(|field| field.is_a_figure());
        figures.min_by_key(|field| slips(field)).filter(|field| slips(field) <= MAX_SLIPS)
    }

    pub fn names_of_figures() -> Vec<&'static str> {
        FIELDS.iter().filter(|field| field.is_a_figure()).map(|field| field.name).collect()
    }

    pub fn is_a_figure(&self) -> bool {
        !matches!(self.holds, Holds::Id | Holds::UnitId | Holds::Kind | Holds::Text | Holds::Tags)
    }

    /// Whether it belongs to a resource's `energy`.
    pub fn is_of_the_store(&self) -> bool {
        matches!(self.holds, Holds::Energy | Holds::Efficiency)
    }
}
