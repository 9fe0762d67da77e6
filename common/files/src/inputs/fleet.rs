//! A fleet: a table with a row for each resource, and any for its connections and its trips.

mod columns;
mod connections;
mod qualified;
mod resource;
mod trips;

use std::collections::HashMap;

use serde_json::Value;
use vppflow_domain::refusal::quoted;

use self::columns::{CONNECTIONS, RESOURCES, TRIPS};
use super::in_lists;
use super::records::fields::Schema;
use super::records::{self, MIN_FIELDS, Record};
use crate::error::Faults;
use crate::sheet::Sheet;
use crate::wording::{counted, listed};
use crate::words::Words;
use crate::{FileError, Options};

#[derive(Clone, Copy)]
enum Subject {
    Resources,
    Connections,
    Trips,
}

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let (mut tables, mut faults) = (<[Vec<Record<'_>>; 3]>::default(), Faults::default());
    for sheet in sheets {
        let Some(at) = subject(sheet).map(|subject| subject as usize) else {
            notes.push(records::left_out(sheet));
            continue;
        };
        let schema = [&RESOURCES, &CONNECTIONS, &TRIPS][at];
        tables[at].extend(records::of_sheet(sheet, schema, options, notes, &mut faults));
    }
    let [rows, connection_rows, trip_rows] = &tables;
    records::check_distinct(rows, &["id"], "Give each resource once.", &mut faults);
    records::check_distinct(connection_rows, &["id"], "Give each connection once.", &mut faults);

    let mut trips = HashMap::<_, Vec<_>>::new();
    trip_rows.iter().for_each(|row| trips.entry(row.text("resource_id")).or_default().push(row));
    let mut resources = Vec::new();
    for row in rows {
        let own = trips.remove(&row.text("id")).unwrap_or_default();
        resources.push(resource::of(row, &own, options, notes, &mut faults));
    }
    for row in trip_rows.iter().filter(|row| trips.contains_key(&row.text("resource_id"))) {
        let cause =
            "is no resource of this file. Trips are sent together with their resource's row.";
        faults.add(row.place("resource_id").fault(cause));
    }
    let connections = connections::of(connection_rows, rows, &mut resources, notes, &mut faults);
    faults.check()?;
    if resources.is_empty() && connections.is_empty() {
        return Err(records::no_rows(&RESOURCES));
    }
    note_defaults(&resources, notes);
    Ok(bodies(&connections, &resources, notes))
}

/// A sheet that is about limits is read as something, so that what it lacks is reported.
fn subject(sheet: &Sheet) -> Option<Subject> {
    let has = |schema: &Schema, names: &[&str]| {
        let (_, fields) = records::find_headings(sheet, schema);
        fields.iter().filter(|field| names.contains(&field.name)).count()
    };
    let (name, (_, fields)) = (Words::of(&sheet.name), records::find_headings(sheet, &RESOURCES));
    // A bare "Max power" or "Capacity" may as well be a resource's.
    let is_of_connections = has(&CONNECTIONS, &["parent", "export_mw", "import_mw", "load_mw"]) > 0
        || has(&RESOURCES, &["connection_id", "connection_mw"]) > 0
            && has(&CONNECTIONS, &["connection_mw"]) > 0;
    if has(&RESOURCES, &["unit_id", "kind", "max_mw", "cost_per_mwh"]) >= 3 {
        Some(Subject::Resources)
    } else if has(&TRIPS, &["from", "until", "departure", "arrival"]) >= 2
        || name.is("trips|fahrten|行程")
    {
        Some(Subject::Trips)
    } else if is_of_connections && has(&CONNECTIONS, &["id"]) > 0
        || name.has("connections|netzanschlüsse|并网点")
    {
        Some(Subject::Connections)
    } else {
        let has_a_figure = fields.iter().any(|field| field.figure().is_some());
        (fields.len() >= MIN_FIELDS || has_a_figure && has(&RESOURCES, &["id"]) > 0)
            .then_some(Subject::Resources)
    }
}

/// Defaults that flatter a store or idle it. Its one rating is easily taken to hold both ways.
fn note_defaults(resources: &[Value], notes: &mut Vec<String>) {
    let stores = |passes: &dyn Fn(&Value) -> bool| {
        let stores = resources.iter().filter(|it| it["energy"].is_object() && passes(it));
        listed(stores.filter_map(|it| it["id"].as_str().map(quoted)))
    };
    let idle = stores(&|it| it["min_mw"].is_null());
    if !idle.is_empty() {
        notes.push(format!(
            "A store without min_mw never charges: {idle}. Give its charging power there, as a \
             negative figure."
        ));
    }
    let [charge, discharge] = ["charge_efficiency", "discharge_efficiency"];
    for (field, other) in [(charge, discharge), (discharge, charge)] {
        let ids = stores(&|it| it["energy"][field].is_null() && !it["energy"][other].is_null());
        if !ids.is_empty() {
            notes.push(format!("Without a figure, {field} is taken as 100%: {ids}."));
        }
    }
}

/// Connections come first, so that each part names only those that the pool knows by then.
fn bodies(connections: &[Value], resources: &[Value], notes: &mut Vec<String>) -> Vec<Value> {
    let all = connections.iter().map(|it| ("connections", it.clone()));
    let bodies =
        in_lists(&Vec::from_iter(all.chain(resources.iter().map(|it| ("resources", it.clone())))));
    let counts = [(resources.len(), "resource"), (connections.len(), "connection")];
    let counts = counts.iter().filter(|it| it.0 > 0).map(|&(count, noun)| counted(count, noun));
    let (counts, inputs) = (Vec::from_iter(counts).join(" and "), counted(bodies.len(), "input"));
    notes.push(format!("Read {counts}, for {inputs}."));
    bodies
}
