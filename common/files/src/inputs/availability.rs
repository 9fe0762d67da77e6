//! A table of what resources can do: a row for each resource and stretch of time.

use std::collections::HashSet;

use serde_json::{Value, json};
use vppflow_domain::id::Id;

use super::in_parts;
use super::records::fields::{CellKind, Field, NumberKind, Schema, field, figure};
use super::records::{self, Record};
use crate::error::Faults;
use crate::sheet::Sheet;
use crate::wording::counted;
use crate::{FileError, Options};

const TIMES: &[Field] = &[
    field("from", CellKind::Instant, "from|start|starttime|von|beginn|开始|开始时间"),
    field("until", CellKind::Instant, "until|to|end|endtime|bis|ende|结束|结束时间"),
];

const RESOURCE: &[Field] = &[
    field("id", CellKind::Id, "id|resource|resourceid|ressource|资源|编号|资源编号"),
    figure("max_mw", NumberKind::Power, "max|maxpower|maxleistung|最大功率|最大出力"),
    figure("min_mw", NumberKind::Absorption, "min|minpower|minleistung|最小功率"),
    figure("stored_mwh", NumberKind::Energy, "stored|storedenergy|füllstand|当前电量|储存电量"),
];

const SCHEMA: Schema = Schema {
    noun: "a notice of availability",
    fields: &[RESOURCE, TIMES],
    required: &["id", "from"],
    has_limits: true,
};

/// Neighbouring rows with the same times make one input. They keep their order, since a later
/// notice replaces an earlier one.
pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let known = HashSet::from_iter(options.sites.iter().map(Id::as_str));
    let bodies = records::read(sheets, &SCHEMA, options, notes, |records, faults| {
        let remedy = "Give a resource one row for each stretch of time.";
        records::check_distinct(records, &["id", "from", "until"], remedy, faults);
        records.iter().for_each(|record| check(record, &known, faults));
        let mut bodies = Vec::new();
        for notice in records.chunk_by(|one, next| one.json(TIMES) == next.json(TIMES)) {
            let resources = Vec::from_iter(notice.iter().map(|it| it.json(RESOURCE)));
            for part in in_parts(&resources) {
                let mut body = notice[0].json(TIMES);
                body["resources"] = json!(part);
                bodies.push(body);
            }
        }
        bodies
    })?;
    notes.push(format!("Read {}.", counted(bodies.len(), "notice")));
    Ok(bodies)
}

fn check(record: &Record<'_>, known: &HashSet<&str>, faults: &mut Faults) {
    if !known.is_empty() && record.text("id").is_some_and(|id| !known.contains(id)) {
        faults.add(
            record.place("id").fault("is not in the pool. Check it against the `resources` view."),
        );
    }
    if ["max_mw", "min_mw", "stored_mwh"].iter().all(|name| record.lacks(name)) {
        faults.add(record.place("id").fault("has no figure. Give max_mw, min_mw or stored_mwh."));
    }
    // Both are in UTC and of one length, so they sort as text.
    let [from, until] = ["from", "until"].map(|name| record.text(name));
    if until.is_some() && until <= from {
        faults.add(record.place("until").fault("is not after its from. Correct it, or empty it."));
    }
}
