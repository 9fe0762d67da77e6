//! A table of fees, penalties and credits: a row for each.

use serde_json::Value;

use super::records::fields::{CellKind, Field, NumberKind, Schema, field, figure};
use super::records::{self, Record};
use crate::error::Faults;
use crate::sheet::Sheet;
use crate::wording::counted;
use crate::words::Terms;
use crate::{FileError, Options};

const TYPES: &[(&str, Terms)] = &[
    ("FEE", "fee|gebühr|费用|手续费"),
    ("PENALTY", "penalty|strafe|pönale|罚款|考核"),
    ("CREDIT", "credit|gutschrift|补贴|返还"),
];

const FIELDS: &[Field] = &[
    field("id", CellKind::Id, "id|编号"),
    field("market_date", CellKind::Date, "marketdate|date|day|datum|日期"),
    field("type", CellKind::Choice(TYPES), "type|kind|typ|art|类型"),
    figure("amount", NumberKind::Money, "amount|betrag|金额"),
    field("reason", CellKind::Text, "reason|description|grund|原因|事由"),
    field("resource_id", CellKind::Id, "resourceid|resource|ressource|资源|资源编号"),
    field("by", CellKind::Id, "by"),
];

const SCHEMA: Schema = Schema {
    noun: "an adjustment",
    fields: &[FIELDS],
    required: &["market_date", "type", "amount", "reason"],
    has_limits: false,
};

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let bodies = records::read(sheets, &SCHEMA, options, notes, |records, faults| {
        // Rows that are alike would get one id, and be booked once.
        let all = ["amount", "id", "market_date", "type", "reason", "resource_id"];
        records::check_distinct(records, &all, "If both count, give each an id.", faults);
        records::check_distinct(records, &["id"], "Give each row its own id.", faults);
        records.iter().for_each(|record| check_sign(record, faults));
        Vec::from_iter(records.iter().map(|record| record.json(FIELDS)))
    })?;
    notes.push(format!("Read {}.", counted(bodies.len(), "adjustment")));
    Ok(bodies)
}

fn check_sign(record: &Record<'_>, faults: &mut Faults) {
    let Some((kind, amount)) = record.get("type").zip(record.figure("amount")) else { return };
    if amount.is_zero() || amount.is_sign_positive() != (kind == "CREDIT") {
        let cause = "has the wrong sign. A fee or a penalty is negative, and a credit positive.";
        faults.add(record.place("amount").fault(cause));
    }
}
