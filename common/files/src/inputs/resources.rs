//! A table with a row for each resource.

use std::collections::BTreeMap;
use std::str::FromStr;

use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::Malformed;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::refusal::quoted;
use vppflow_domain::resource::ResourceKind;

use super::fields::{Field, Holds, KINDS, REQUIRED, REQUIRED_TO_STORE};
use super::in_parts;
use crate::cell::is_unknown;
use crate::cell::number::{Notation, is_number, unit_beside};
use crate::prices::column::check_currency;
use crate::sheet::{Place, Row, Sheet};
use crate::table::{MAX_TITLE_ROWS, Table, mostly, says_total};
use crate::unit::{Unit, shifted};
use crate::wording::{add_note, counted, listed};
use crate::words::Words;
use crate::{FileError, Options};

/// A row that names fewer fields than this is not the headings.
const MIN_FIELDS: usize = 3;

struct Column {
    at: usize,
    field: &'static Field,
    unit: Unit,
    notation: Notation,
}

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let mut resources = Vec::new();
    let mut first_places = BTreeMap::new();
    for sheet in sheets {
        let Some(table) = table_of(sheet) else {
            notes.push(format!(
                "The sheet {} has no table of resources, and is left out.",
                quoted(&sheet.name)
            ));
            continue;
        };
        let columns = columns_of(&table, options, notes)?;
        for row in table.body.iter().filter(|row| !table.repeats_names(row)) {
            if is_a_remark(row, &columns) {
                notes.push(format!("Left out row {}, as a total or a remark.", row.number));
                continue;
            }
            table.check_width(row)?;
            resources.push(resource(sheet, row, &columns)?);
            for id in columns.iter().filter(|column| column.field.holds == Holds::Id) {
                let place = sheet.place(row, id.at);
                if let Some(first) = first_places.insert(place.text(), place) {
                    return Err(place.fault(format_args!(
                        "is also the id in {first}. Give each resource once."
                    )));
                }
            }
        }
    }
    if resources.is_empty() {
        let required = REQUIRED.join(", ");
        return Err(FileError::new(format!(
            "The file has no rows of resources under headings such as {required}."
        )));
    }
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

fn table_of(sheet: &Sheet) -> Option<Table<'_>> {
    let fields = |row: &Row| {
        row.filled().filter_map(|(_, text)| Field::named(text, Unit::default())).count()
    };
    let rows = sheet.rows.iter().map(fields).enumerate().take(MAX_TITLE_ROWS);
    let (at, count) = rows.rev().max_by_key(|&(_, count)| count)?;
    (count >= MIN_FIELDS).then(|| Table::named_by(sheet, at))
}

fn columns_of(
    table: &Table<'_>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Column>, FileError> {
    let (sheet, names) = (table.sheet, table.names.unwrap_or(&table.sheet.rows[0]));
    let (mut columns, mut left_out) = (Vec::<Column>::new(), Vec::new());
    for at in 0..table.headings.len() {
        let (name, heading) = (table.name(at), sheet.place(names, at));
        let places = || table.body.iter().map(|row| sheet.place(row, at));
        let first = places().find(|place| is_number(place.text()));
        let unit = Unit::named_in(name).or(Unit::named_in(&table.headings[at]));
        let mut unit = unit.or(first.map(|place| unit_beside(place.text())).unwrap_or_default());
        let Some(field) = Field::named(name, unit) else {
            if let Some(field) = Field::resembling(name) {
                return Err(heading.fault(format_args!(
                    "is no field of a resource. Write {}, or remove the column.",
                    field.name
                )));
            }
            // A limit that is passed over would mean no limit.
            let is_a_limit = unit.measure.is_some()
                || Words::of(name).has(&["efficiency", "wirkungsgrad", "效率"]);
            if is_a_limit && mostly(table.body, at, is_number) {
                let fields = Field::names_of_figures().join(", ");
                return Err(heading.fault(format_args!(
                    "is no field of a resource. Remove the column, or name it as one of {fields}."
                )));
            }
            left_out
                .extend(places().any(|place| !place.text().is_empty()).then(|| table.describe(at)));
            continue;
        };
        if columns.iter().any(|column| column.field == field) {
            return Err(heading.fault(format_args!(
                "gives {} a second time. Remove one of the columns.",
                field.name
            )));
        }
        if first.is_some() {
            check_unit(field, unit, heading, options)?;
        }
        unit.percent = matches!(field.holds, Holds::Score | Holds::Efficiency);
        let notation = Notation::of(places(), options.decimal, unit);
        unit.percent = Unit::named_in(&table.headings[at]).percent;
        columns.push(Column { at, field, unit, notation });
    }
    if let Some(name) =
        REQUIRED.iter().find(|&&name| columns.iter().all(|column| column.field.name != name))
    {
        return Err(FileError::at(
            sheet.place(names, table.headings.len()),
            format_args!("No column is named {name}. Add one."),
        ));
    }
    let renamed = columns.iter().filter(|column| table.name(column.at) != column.field.name);
    for column in renamed {
        add_note(notes, format!("{} is read as {}.", table.describe(column.at), column.field.name));
    }
    if !left_out.is_empty() {
        add_note(
            notes,
            format!("Columns that are no field of a resource are left out: {}.", listed(left_out)),
        );
    }
    Ok(columns)
}

fn check_unit(
    field: &Field,
    unit: Unit,
    heading: Place<'_>,
    options: &Options,
) -> Result<(), FileError> {
    let (is_energy, example) = match field.holds {
        Holds::Delivery | Holds::Absorption => (false, "MW or kW"),
        Holds::Energy => (true, "MWh or kWh"),
        Holds::Cost => (true, "per MWh or per kWh"),
        _ => return Ok(()),
    };
    if unit.measure.is_none_or(|measure| measure.is_energy != is_energy) {
        return Err(heading.fault(format_args!(
            "is read as {}, and must say {example}. Put that in the heading.",
            field.name
        )));
    }
    let market = options.market.as_ref().filter(|_| field.holds == Holds::Cost);
    market.map_or(Ok(()), |market| {
        check_currency(unit.currency, market).map_err(|error| FileError::at(heading, error))
    })
}

/// A row with no kind, that has one cell or says that it is a total.
fn is_a_remark(row: &Row, columns: &[Column]) -> bool {
    let has_a_kind = columns
        .iter()
        .any(|column| column.field.holds == Holds::Kind && kind_of(row.text(column.at)).is_some());
    !has_a_kind && (row.filled().count() == 1 || row.filled().any(|(_, text)| says_total(text)))
}

fn resource(sheet: &Sheet, row: &Row, columns: &[Column]) -> Result<Value, FileError> {
    let mut resource = json!({});
    let mut levels = Vec::new();
    for column in columns {
        let (place, field) = (sheet.place(row, column.at), column.field);
        let value = if field.is_a_figure() {
            let figure = column.figure(place)?;
            levels.extend(
                figure
                    .filter(|_| field.holds == Holds::Energy)
                    .map(|level| (field.name, level, place)),
            );
            figure.map(|figure| json!(figure))
        } else {
            column.text(place)?
        };
        match value {
            Some(value) if field.is_of_the_store() => resource["energy"][field.name] = value,
            Some(value) => resource[field.name] = value,
            None if REQUIRED.contains(&field.name) => {
                return Err(place.fault(format_args!(
                    "leaves {} unknown. Every resource needs it.",
                    field.name
                )));
            }
            None => {}
        }
    }
    if let Some(energy) = resource.get("energy")
        && let Some(name) = REQUIRED_TO_STORE.iter().find(|&&name| energy.get(name).is_none())
    {
        let column = columns
            .iter()
            .find(|column| column.field.name == *name)
            .map_or(row.cells.len(), |column| column.at);
        return Err(FileError::at(
            sheet.place(row, column),
            format_args!(
                "A resource that stores energy needs {name}. Give it in a column of that name, or empty the row's other figures of energy."
            ),
        ));
    }
    if let Some(&(_, capacity, _)) = levels.iter().find(|(name, ..)| *name == "capacity_mwh")
        && let Some((name, _, place)) = levels.iter().find(|&&(_, level, _)| level > capacity)
    {
        return Err(place.fault(format_args!(
            "puts {name} above the capacity of {capacity} MWh. Correct one of them."
        )));
    }
    Ok(resource)
}

impl Column {
    fn text(&self, place: Place<'_>) -> Result<Option<Value>, FileError> {
        let text = place.text();
        if text.is_empty() {
            return Ok(None);
        }
        Ok(match self.field.holds {
            Holds::Id => Some(json!(parsed::<Id>(place)?)),
            Holds::UnitId => Some(json!(parsed::<Token>(place)?)),
            Holds::Kind => {
                let kinds = listed(KINDS.iter().map(|(kind, _)| json!(kind)));
                Some(kind_of(text).ok_or_else(|| {
                    place.fault(format_args!("is no kind of resource. Write one of {kinds}."))
                })?)
            }
            Holds::Tags => {
                let tags = text
                    .split([';', ',', '；', '，', '、'])
                    .map(str::trim)
                    .filter(|tag| !is_unknown(tag));
                Some(Value::from_iter(tags))
            }
            _ => Some(json!(text)),
        })
    }

    fn figure(&self, place: Place<'_>) -> Result<Option<Decimal>, FileError> {
        let Some(value) = self.notation.read(place)? else { return Ok(None) };
        let in_percent = unit_beside(place.text()).percent;
        let exponent = match self.field.holds {
            Holds::Cost => self.unit.price_exponent(),
            // A spreadsheet stores 95% as 0.95, whatever the heading says.
            Holds::Score | Holds::Efficiency
                if in_percent || self.unit.percent && value > Decimal::ONE =>
            {
                -2
            }
            Holds::Score | Holds::Efficiency => 0,
            _ => self.unit.measure.map_or(0, |measure| measure.exponent),
        };
        let value = shifted(value, exponent);
        let name = self.field.name;
        let fault = match self.field.holds {
            Holds::Delivery | Holds::Energy if value < Decimal::ZERO => "cannot be negative",
            Holds::Absorption if value > Decimal::ZERO => {
                "is the most that is absorbed, so it is zero or negative"
            }
            Holds::Score | Holds::Efficiency if value < Decimal::ZERO || value > Decimal::ONE => {
                "runs from 0 to 1, or from 0% to 100%"
            }
            _ => return Ok(Some(value)),
        };
        Err(place.fault(format_args!("is out of range: {name} {fault}.")))
    }
}

fn kind_of(text: &str) -> Option<Value> {
    let words = Words::of(text);
    KINDS.iter().find(|(_, names)| words.is(names)).map(|(kind, _)| json!(kind))
}

fn parsed<T: FromStr<Err = Malformed>>(place: Place<'_>) -> Result<T, FileError> {
    place.text().parse().map_err(|error| FileError::at(place, format_args!("{error}.")))
}
