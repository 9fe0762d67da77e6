//! The times when a store is away: in its own row, or in rows of their own.

use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::columns::TRIP;
use crate::FileError;
use crate::error::Faults;
use crate::inputs::records::Record;
use crate::wording::add_note;

pub fn of(
    store: &Record<'_>,
    rows: &[&Record<'_>],
    notes: &mut Vec<String>,
    faults: &mut Faults,
) -> Vec<Value> {
    let has = |name| !store.lacks(name);
    if (has("from") || has("until")) && !has("ready_mwh") && !has("uses_mwh") {
        let cause = "may be a time when it is away, or when it is there. Head the columns \
            Departure and Arrival.";
        faults.add(store.place(if has("from") { "from" } else { "until" }).fault(cause));
    }
    let own = TRIP.iter().any(|field| has(field.name)).then_some(store);
    let rows = own.into_iter().chain(rows.iter().copied());
    rows.filter_map(|row| faults.keep(trip(store, row, notes)).flatten()).collect()
}

/// `None` where a cell that it needs is at fault, which is reported already.
fn trip(
    store: &Record<'_>,
    row: &Record<'_>,
    notes: &mut Vec<String>,
) -> Result<Option<Value>, FileError> {
    let time = |names: [&str; 2]| match names.map(|name| row.lacks(name)) {
        [true, false] | [false, true] => Ok(row.text(names[0]).or(row.text(names[1]))),
        _ => Err(FileError::at(
            row.place(names[0]),
            format_args!("A trip needs one time of {}. Give it under that heading.", names[0]),
        )),
    };
    let times = FileError::both(time(["departure", "from"]), time(["arrival", "until"]))?;
    let ((Some(from), Some(until)), Some(capacity)) = (times, store.figure("capacity_mwh")) else {
        return Ok(None);
    };
    let level = |row: &Record<'_>, name| row.part_of(name, Some(capacity));
    let ready = level(row, "ready_mwh").unwrap_or(capacity);
    let back = level(row, "arrival_mwh");
    let left = back.or(level(store, "initial_mwh")).map(|left| ready - left);
    let Some(uses) = level(row, "uses_mwh").or(left) else { return Ok(None) };
    if uses < Decimal::ZERO || back.is_some_and(|back| back + uses != ready) {
        return Err(FileError::at(
            row.place("uses_mwh"),
            format_args!(
                "A trip that leaves with {ready} MWh cannot come back with {}. Give uses_mwh alone.",
                ready - left.unwrap_or_default()
            ),
        ));
    }
    let assumed = [
        row.lacks("ready_mwh").then(|| format!("leave full, with {ready} MWh")),
        (row.lacks("uses_mwh") && back.is_none())
            .then(|| format!("come back at its initial level, having used {uses} MWh")),
    ];
    let assumed = Vec::from_iter(assumed.into_iter().flatten()).join(", and to ");
    if !assumed.is_empty() {
        let id = store.text("id").unwrap_or_default();
        add_note(
            notes,
            format!(
                "{id:?} is away from {from} to {until}. It is taken to {assumed}; if not, give ready_mwh and uses_mwh."
            ),
        );
    }
    let mut trip = json!({"from": from, "until": until, "ready_mwh": ready, "uses_mwh": uses});
    if let Some(days) = row.get("weekdays") {
        trip["weekdays"] = days.clone();
    }
    Ok(Some(trip))
}
