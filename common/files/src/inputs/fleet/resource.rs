//! One row of a fleet as a resource.

use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::resource::Resource;
use vppflow_domain::units::WATT_PLACES;

use super::columns::{RESOURCE, STORE, TRIP};
use super::{qualified, trips};
use crate::error::Faults;
use crate::inputs::records::Record;
use crate::unit::padded;
use crate::wording::add_note;
use crate::{FileError, Options};

/// `trip_rows` are those of its trips that are on a sheet of their own.
pub fn of(
    row: &Record<'_>,
    trip_rows: &[&Record<'_>],
    options: &Options,
    notes: &mut Vec<String>,
    faults: &mut Faults,
) -> Value {
    let (mut resource, faults_before) = (row.json(RESOURCE), faults.count());
    if let Some(least) = row.part_of("min_run_mw", row.figure("max_mw")) {
        resource["min_run_mw"] = json!(least);
    }
    if let Some(power) = row.figure("charge_mw") {
        set(&mut resource, "min_mw", json!(Decimal::ZERO - power), (row, "charge_mw"), faults);
    }
    if !trip_rows.is_empty() || STORE.iter().chain(TRIP).any(|field| !row.lacks(field.name)) {
        resource["energy"] = energy(row, faults);
        let trips = trips::of(row, trip_rows, notes, faults);
        if !trips.is_empty() {
            resource["energy"]["trips"] = json!(trips);
        }
    }
    let reserves = qualified::of(row, options, faults);
    if !reserves.is_empty() {
        resource["reserves"] = json!(reserves);
    }
    recover(row, &mut resource, notes, faults);
    lone_efficiency(row, &mut resource, notes, faults);

    // The pool would refuse these too, but one at a time, and without their rows.
    if let Some(market) = options.market.as_ref().filter(|_| faults.count() == faults_before)
        && let Ok(whole) = Resource::deserialize(&resource)
        && let Err(refusal) = whole.check(market.interval_minutes, whole.id.as_str())
    {
        faults.add(FileError::at(row.place("id"), refusal.message));
    }
    resource
}

/// Gives the resource a field that its row says in another way.
fn set(
    resource: &mut Value,
    field: &str,
    value: Value,
    (row, from): (&Record<'_>, &str),
    faults: &mut Faults,
) {
    if !row.lacks(field) {
        faults.add(
            row.place(from)
                .fault(format_args!("gives {field} a second time. Empty one of the cells.")),
        );
    }
    resource[field] = value;
}

fn energy(row: &Record<'_>, faults: &mut Faults) -> Value {
    for name in ["capacity_mwh", "initial_mwh"].into_iter().filter(|name| row.lacks(name)) {
        faults.add(FileError::at(row.place(name), format_args!(
            "A resource that stores energy needs {name}. Give it in a column of that name, or empty the row's other figures of energy."
        )));
    }
    let mut energy = row.json(STORE);
    let Some(capacity) = row.figure("capacity_mwh") else { return energy };
    for name in ["min_mwh", "initial_mwh", "final_mwh"] {
        let Some(level) = row.part_of(name, Some(capacity)) else { continue };
        if level > capacity {
            faults.add(row.place(name).fault(format_args!(
                "puts {name} above the capacity of {capacity} MWh. Correct one of them."
            )));
        }
        energy[name] = json!(level);
    }
    energy
}

/// A store that never delivers loses energy only as it charges.
fn lone_efficiency(
    row: &Record<'_>,
    resource: &mut Value,
    notes: &mut Vec<String>,
    faults: &mut Faults,
) {
    let only_charges =
        resource["energy"].is_object() && row.figure("max_mw") == Some(Decimal::ZERO);
    let id = row.text("id").unwrap_or_default();
    match row.get("efficiency") {
        Some(figure) if only_charges => {
            set(
                &mut resource["energy"],
                "charge_efficiency",
                figure.clone(),
                (row, "efficiency"),
                faults,
            );
            add_note(
                notes,
                format!("{id:?} never delivers, so its efficiency is that of charging."),
            );
        }
        Some(_) => faults.add(row.place("efficiency").fault(
            "may be for one way or for both. Give a store's as round_trip_efficiency or \
             charge_efficiency, and empty any other.",
        )),
        None if only_charges && !row.lacks("round_trip_efficiency") => add_note(
            notes,
            format!(
                "{id:?} never delivers, and charges at the square root of its round-trip efficiency. \
             If that figure is for charging alone, give it as charge_efficiency."
            ),
        ),
        None => {}
    }
}

/// A load with a capacity takes that time to draw back what it has shed. Anything else rests.
fn recover(row: &Record<'_>, resource: &mut Value, notes: &mut Vec<String>, faults: &mut Faults) {
    let Some(minutes) = row.get("recovery_minutes").and_then(Value::as_u64).filter(|&it| it > 0)
    else {
        return;
    };
    let id = row.text("id").unwrap_or_default();
    let Some(capacity) = row.figure("capacity_mwh").filter(|_| resource["kind"] == "FLEXIBLE_LOAD")
    else {
        set(resource, "min_rest_minutes", json!(minutes), (row, "recovery_minutes"), faults);
        return add_note(notes, format!("{id:?} rests for {minutes} minutes between two calls."));
    };
    let shed = capacity - row.part_of("min_mwh", Some(capacity)).unwrap_or_default();
    let power = (shed * Decimal::from(60) / Decimal::from(minutes)).trunc_with_scale(WATT_PLACES);
    let stated = row.figure("min_mw").or(row.figure("charge_mw")).map(|it| it.abs());
    let power = padded(stated.map_or(power, |stated| stated.min(power)));
    resource["min_mw"] = json!(Decimal::ZERO - power);
    add_note(
        notes,
        format!("{id:?} draws back the {shed} MWh that it can shed at up to {power} MW."),
    );
}
