//! A table with a row for each resource.

use serde_json::{Value, json};
use vppflow_domain::refusal::quoted;
use vppflow_domain::resource::ResourceKind;

use super::fields::{Field, Holds, Schema, field};
use super::in_parts;
use super::records::{self, Record};
use crate::error::Faults;
use crate::sheet::Sheet;
use crate::wording::{counted, listed};
use crate::words::Terms;
use crate::{FileError, Options};

const SCHEMA: Schema = Schema {
    noun: "a resource",
    fields: FIELDS,
    required: &["id", "unit_id", "kind", "max_mw", "cost_per_mwh"],
};
const REQUIRED_TO_STORE: [&str; 2] = ["capacity_mwh", "initial_mwh"];

const FIELDS: &[Field] = &[
    field("id", Holds::Id, "id|resource|resourceid|ressource|编号|资源编号|资源id"),
    field("unit_id", Holds::UnitId, "unitid|unit|einheit|单元|单元编号|单元id|聚合单元"),
    field("kind", Holds::Choice(KINDS), "kind|type|typ|art|类型|资源类型"),
    field("name", Holds::Text, "name|bezeichnung|名称|资源名称"),
    field("owner", Holds::Text, "owner|eigentümer|betreiber|业主|所有者"),
    field("owner_since", Holds::Text, "ownersince|业主起始日期"),
    field("labels", Holds::Tags, "labels|tags|标签"),
    field("max_mw", Holds::Delivery, "max|maxpower|maximumpower|maxleistung|最大功率|最大出力"),
    field("min_mw", Holds::Absorption, "min|minpower|minimumpower|minleistung|最小功率"),
    field("cost_per_mwh", Holds::Cost, "cost|kosten|成本|度电成本"),
    field(
        "reliability_score",
        Holds::Score,
        "reliabilityscore|reliability|zuverlässigkeit|可靠性|可靠度",
    ),
    field("capacity_mwh", Holds::Energy, "capacity|kapazität|容量|额定容量|储能容量"),
    field("min_mwh", Holds::Energy, "min|mindeststand|最低电量|最小电量"),
    field("initial_mwh", Holds::Energy, "initial|anfangsstand|初始电量"),
    field("final_mwh", Holds::Energy, "final|endstand|期末电量"),
    field("charge_efficiency", Holds::Efficiency, "chargeefficiency|ladewirkungsgrad|充电效率"),
    field(
        "discharge_efficiency",
        Holds::Efficiency,
        "dischargeefficiency|entladewirkungsgrad|放电效率",
    ),
];

const KINDS: &[(&str, Terms)] = &[
    ("STORAGE", "storage|battery|bess|speicher|batterie|储能"),
    ("EV_FLEET", "evfleet|ev|电动汽车|充电桩"),
    ("FLEXIBLE_LOAD", "flexibleload|flexiblelast|可调负荷|柔性负荷"),
    ("PV", "pv|solar|photovoltaik|光伏"),
    ("GENERATOR", "generator|发电机|发电机组"),
];

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let resources = records::read(sheets, &SCHEMA, options, notes, |records, faults| {
        records::check_distinct(records, &["id"], "Give each resource once.", faults);
        records.iter().map(|record| resource(record, faults)).collect::<Vec<_>>()
    })?;
    note_defaults(&resources, notes);
    let parts = in_parts(&resources);
    let (count, inputs) = (counted(resources.len(), "resource"), counted(parts.len(), "input"));
    notes.push(format!("Read {count}, for {inputs}."));
    Ok(parts.into_iter().map(|part| json!({"resources": part})).collect())
}

/// Defaults that flatter a store or idle it. Its one rating is easily taken to hold both ways.
fn note_defaults(resources: &[Value], notes: &mut Vec<String>) {
    let stores_without = |field: &str| {
        let stores = resources.iter().filter(|it| it["kind"] == json!(ResourceKind::Storage));
        let unstated = stores.filter(|it| it.get(field).or(it["energy"].get(field)).is_none());
        let ids: Vec<_> = unstated.filter_map(|it| it["id"].as_str().map(quoted)).collect();
        (!ids.is_empty()).then(|| listed(ids))
    };
    if let Some(ids) = stores_without("min_mw") {
        notes.push(format!(
            "A store without min_mw never charges: {ids}. Give its charging power there, as a \
             negative figure."
        ));
    }
    for field in ["charge_efficiency", "discharge_efficiency"] {
        if let Some(ids) = stores_without(field) {
            notes.push(format!("Without a figure, {field} is taken as 100%: {ids}."));
        }
    }
}

fn resource(record: &Record<'_>, faults: &mut Faults) -> Value {
    let mut resource = json!({});
    for (field, value) in record.values() {
        match field.holds {
            Holds::Energy | Holds::Efficiency => resource["energy"][field.name] = value.clone(),
            _ => resource[field.name] = value.clone(),
        }
    }
    let stores = resource.get("energy").is_some();
    for name in REQUIRED_TO_STORE.into_iter().filter(|name| stores && record.lacks(name)) {
        faults.add(FileError::at(record.place(name), format_args!(
            "A resource that stores energy needs {name}. Give it in a column of that name, or empty the row's other figures of energy."
        )));
    }
    let Some(capacity) = record.figure("capacity_mwh") else { return resource };
    for name in FIELDS.iter().filter(|field| field.holds == Holds::Energy).map(|field| field.name) {
        if record.figure(name) > Some(capacity) {
            faults.add(record.place(name).fault(format_args!(
                "puts {name} above the capacity of {capacity} MWh. Correct one of them."
            )));
        }
    }
    resource
}
