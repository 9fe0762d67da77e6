//! Tables with a row for each record, and the fields of its JSON as headings. Every fault of one
//! is reported at once.

use std::collections::HashMap;
use std::str::FromStr;

use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::Malformed;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::refusal::quoted;

use super::fields::{Field, Holds, Schema};
use crate::cell::date::order_of;
use crate::cell::is_unknown;
use crate::cell::number::{Notation, is_number, unit_beside};
use crate::cell::when::{Clock, Label, When};
use crate::days::{instants, wall_time};
use crate::error::Faults;
use crate::prices::column::check_currency;
use crate::sheet::{Place, Row, Sheet};
use crate::table::{MAX_TITLE_ROWS, Table, mostly, says_total};
use crate::unit::{Unit, shifted};
use crate::wording::{add_note, listed};
use crate::words::{Terms, Words};
use crate::{DateOrder, FileError, Options};

/// A row that names fewer fields than this is not the headings.
const MIN_FIELDS: usize = 3;

pub struct Record<'a> {
    /// Just past the row's last cell, where a column that it lacks would be.
    end: Place<'a>,
    /// A value is `None` if its cell is empty or at fault.
    cells: Vec<(&'static Field, Place<'a>, Option<Value>)>,
}

struct Column {
    at: usize,
    field: &'static Field,
    unit: Unit,
    notation: Notation,
    /// `None` if it is in doubt, which is a fault of the whole column.
    date_order: Option<DateOrder>,
}

/// What `build` makes of the records, if neither it nor their reading finds a fault.
pub fn read<T>(
    sheets: &[Sheet],
    schema: &Schema,
    options: &Options,
    notes: &mut Vec<String>,
    build: impl FnOnce(&[Record<'_>], &mut Faults) -> T,
) -> Result<T, FileError> {
    let (mut records, mut faults) = (Vec::new(), Faults::default());
    for sheet in sheets {
        let Some(table) = table_of(sheet, schema) else {
            let name = quoted(&sheet.name);
            notes.push(format!("The sheet {name} has no such table, and is left out."));
            continue;
        };
        let columns = columns_of(&table, schema, options, notes, &mut faults);
        for row in table.body.iter().filter(|row| !table.repeats_names(row)) {
            if is_a_remark(row, &columns) {
                add_note(notes, format!("Left out row {}, as a total or a remark.", row.number));
            } else if faults.keep(table.check_width(row)).is_some() {
                let cell = |column: &Column| {
                    let place = sheet.place(row, column.at);
                    (
                        column.field,
                        place,
                        faults.keep(column.value(place, schema, options)).flatten(),
                    )
                };
                let cells = columns.iter().map(cell).collect();
                records.push(Record { end: sheet.place(row, row.width()), cells });
            }
        }
    }
    let built = build(&records, &mut faults);
    faults.check()?;
    if records.is_empty() {
        let required = schema.required.join(", ");
        return Err(FileError::new(format!(
            "The file has no rows under headings such as {required}."
        )));
    }
    Ok(built)
}

/// Finds fault with each record that has the same values in those fields as one before it.
pub fn check_distinct(records: &[Record<'_>], fields: &[&str], remedy: &str, faults: &mut Faults) {
    let mut seen = HashMap::new();
    for record in records.iter().filter(|record| record.get(fields[0]).is_some()) {
        let place = record.place(fields[0]);
        let key = Vec::from_iter(fields.iter().map(|name| record.get(name)));
        if let Some(earlier) = seen.insert(key, place) {
            faults.add(place.fault(format_args!("repeats {earlier}. {remedy}")));
        }
    }
}

impl<'a> Record<'a> {
    pub fn values(&self) -> impl Iterator<Item = (&'static Field, &Value)> {
        self.cells.iter().filter_map(|(field, _, value)| Some((*field, value.as_ref()?)))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values().find(|(field, _)| field.name == name).map(|(_, value)| value)
    }

    pub fn figure(&self, name: &str) -> Option<Decimal> {
        self.get(name)?.as_str()?.parse().ok()
    }

    pub fn place(&self, name: &str) -> Place<'a> {
        self.cells.iter().find(|(field, ..)| field.name == name).map_or(self.end, |cell| cell.1)
    }

    /// Whether it says nothing of the field, as opposed to something wrong.
    pub fn lacks(&self, name: &str) -> bool {
        is_unknown(self.place(name).text())
    }

    /// Those of its fields that pass, as an object.
    pub fn json(&self, passes: impl Fn(&Field) -> bool) -> Value {
        self.values()
            .filter(|(it, _)| passes(it))
            .map(|(it, value)| (it.name, value.clone()))
            .collect()
    }
}

fn table_of<'a>(sheet: &'a Sheet, schema: &Schema) -> Option<Table<'a>> {
    let fields = |row: &Row| {
        row.filled().filter_map(|(_, text)| schema.field_named(text, Unit::default())).count()
    };
    let rows = sheet.rows.iter().map(fields).enumerate().take(MAX_TITLE_ROWS);
    let (at, count) = rows.rev().max_by_key(|&(_, count)| count)?;
    (count >= MIN_FIELDS).then(|| Table::named_by(sheet, at))
}

fn columns_of(
    table: &Table<'_>,
    schema: &Schema,
    options: &Options,
    notes: &mut Vec<String>,
    faults: &mut Faults,
) -> Vec<Column> {
    let (sheet, names) = (table.sheet, table.names.unwrap_or(&table.sheet.rows[0]));
    let (mut columns, mut left_out, noun) = (Vec::<Column>::new(), Vec::new(), schema.noun);
    for at in 0..table.headings.len() {
        let (name, heading) = (table.name(at), sheet.place(names, at));
        let places = || table.body.iter().map(|row| sheet.place(row, at));
        let first = places().find(|place| is_number(place.text()));
        let unit = Unit::named_in(name).or(Unit::named_in(&table.headings[at]));
        let mut unit = unit.or(first.map(|place| unit_beside(place.text())).unwrap_or_default());
        let misspelt = || {
            let field = schema.field_resembling(name)?;
            let cause =
                format!("is no field of {noun}. Write {}, or remove the column.", field.name);
            faults.add(heading.fault(cause));
            Some(field)
        };
        let Some(field) = schema.field_named(name, unit).or_else(misspelt) else {
            if is_a_limit(table, at, unit, schema) {
                let figures = schema
                    .fields
                    .iter()
                    .filter(|it| it.is_a_figure() || it.holds == Holds::Instant)
                    .map(|it| it.name);
                faults.add(heading.fault(format_args!(
                    "is no field of {noun}. Remove the column, or name it as one of {}.",
                    listed(figures)
                )));
            }
            left_out.extend(places().any(|it| !it.text().is_empty()).then(|| table.describe(at)));
            continue;
        };
        if columns.iter().any(|column| column.field == field) {
            let cause = format!("gives {} a second time. Remove one of the columns.", field.name);
            faults.add(heading.fault(cause));
            continue;
        }
        if first.is_some() {
            faults.keep(check_unit(field, unit, heading, options));
        }
        if name != field.name {
            add_note(notes, format!("{} is read as {}.", table.describe(at), field.name));
        }
        unit.percent = matches!(field.holds, Holds::Score | Holds::Efficiency);
        let notation = Notation::of(places(), options.decimal, unit);
        unit.percent = Unit::named_in(&table.headings[at]).percent;
        columns.push(Column { at, field, unit, notation, date_order: None });
    }
    for name in
        schema.required.iter().filter(|&&name| columns.iter().all(|it| it.field.name != name))
    {
        let place = sheet.place(names, table.headings.len());
        faults.add(FileError::at(place, format_args!("No column is named {name}. Add one.")));
    }
    if !left_out.is_empty() {
        add_note(
            notes,
            format!("Columns that are no field of {noun} are left out: {}.", listed(left_out)),
        );
    }
    let order = options.date_order.or_else(|| faults.keep(date_order(table, &columns)));
    columns.into_iter().map(|column| Column { date_order: order, ..column }).collect()
}

/// Whether passing over a column would lift a limit, or leave one with no end.
fn is_a_limit(table: &Table<'_>, at: usize, unit: Unit, schema: &Schema) -> bool {
    let has = |holds| schema.fields.iter().any(|field| field.holds == holds);
    let is_a_rating =
        unit.measure.is_some() || Words::of(table.name(at)).has("efficiency|wirkungsgrad|效率");
    has(Holds::Delivery) && is_a_rating && mostly(table.body, at, is_number)
        || has(Holds::Instant) && mostly(table.body, at, |text| When::parse(text).is_some())
}

fn date_order(table: &Table<'_>, columns: &[Column]) -> Result<DateOrder, FileError> {
    let dated = columns.iter().filter(|it| matches!(it.field.holds, Holds::Date | Holds::Instant));
    let places = dated.flat_map(|it| table.body.iter().map(|row| table.sheet.place(row, it.at)));
    let dates = places.filter_map(|place| Some((When::parse(place.text())?.date?, place)));
    Ok(order_of(dates)?.unwrap_or(DateOrder::YearFirst))
}

fn check_unit(
    field: &Field,
    unit: Unit,
    heading: Place<'_>,
    options: &Options,
) -> Result<(), FileError> {
    let (is_energy, example) = match field.holds {
        Holds::Delivery | Holds::Absorption => (Some(false), "MW or kW"),
        Holds::Energy => (Some(true), "MWh or kWh"),
        Holds::Cost => (Some(true), "per MWh or per kWh, in a currency or its cents"),
        Holds::Money => (None, "a currency alone, or nothing"),
        _ => return Ok(()),
    };
    let is_unclear = unit.is_compound || field.holds == Holds::Cost && unit.has_unknown_money;
    if is_unclear || unit.measure.map(|measure| measure.is_energy) != is_energy {
        return Err(heading.fault(format_args!(
            "is read as {}, and must say {example}. Put that in the heading.",
            field.name
        )));
    }
    let market =
        options.market.as_ref().filter(|_| matches!(field.holds, Holds::Cost | Holds::Money));
    market.map_or(Ok(()), |market| {
        check_currency(unit.currency(Some(market)), market).map_err(|it| FileError::at(heading, it))
    })
}

/// A row with no kind and no date, that has one cell or says that it is a total.
fn is_a_remark(row: &Row, columns: &[Column]) -> bool {
    let is_a_record = columns.iter().any(|column| match column.field.holds {
        Holds::Choice(choices) => chosen(choices, row.text(column.at)).is_some(),
        Holds::Date | Holds::Instant => When::parse_or_count(row.text(column.at)).is_some(),
        _ => false,
    });
    !is_a_record && (row.filled().count() == 1 || row.filled().any(|(_, text)| says_total(text)))
}

impl Column {
    fn value(
        &self,
        place: Place<'_>,
        schema: &Schema,
        options: &Options,
    ) -> Result<Option<Value>, FileError> {
        let (text, name) = (place.text(), self.field.name);
        let value = match self.field.holds {
            _ if self.field.is_a_figure() => self.figure(place)?.map(|figure| json!(figure)),
            _ if text.is_empty() => None,
            Holds::Id => Some(json!(parsed::<Id>(place)?)),
            Holds::UnitId => Some(json!(parsed::<Token>(place)?)),
            Holds::Choice(choices) => Some(json!(chosen(choices, text).ok_or_else(|| {
                let values = listed(choices.iter().map(|(value, _)| value));
                place.fault(format_args!("is no {name} of {}. Write one of {values}.", schema.noun))
            })?)),
            Holds::Date | Holds::Instant if is_unknown(text) => None,
            Holds::Date | Holds::Instant => return self.time(place, options),
            Holds::Tags => {
                let tags = text.split([';', ',', '；', '，', '、']).map(str::trim);
                Some(tags.filter(|tag| !is_unknown(tag)).collect())
            }
            _ => Some(json!(text)),
        };
        if value.is_none() && schema.required.contains(&name) {
            return Err(place.fault(format_args!("leaves {name} unknown. Every row needs it.")));
        }
        Ok(value)
    }

    /// A date, or an instant. A spreadsheet leaves out the time at midnight.
    fn time(&self, place: Place<'_>, options: &Options) -> Result<Option<Value>, FileError> {
        let is_date = self.field.holds == Holds::Date;
        let example =
            if is_date { "a date such as 2026-03-15" } else { "a time such as 2026-03-15 08:00" };
        let (date, clock) = match When::parse_or_count(place.text()) {
            Some(When { date: Some(date), label: None }) => (date, Clock::at(0)),
            Some(When { date: Some(date), label: Some(Label::Clock(clock)) }) => (date, clock),
            _ => return Err(place.fault(format_args!("is not {example}. Correct it."))),
        };
        let Some(order) = self.date_order else { return Ok(None) };
        let date = date.at(place, order)?;
        if is_date {
            return Ok(Some(json!(date)));
        }
        let zone = options.time_zone.as_ref().or(options.market.as_ref().map(|it| &it.time_zone));
        let zone = zone.map_or(TimeZone::UTC, |zone| zone.rules().clone());
        match instants(wall_time(date, clock.minute), clock.offset, &zone)[..] {
            [instant] => Ok(Some(json!(instant))),
            _ => Err(place
                .fault("is skipped or repeated as clocks change. Add its offset, as in +01:00.")),
        }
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
            Holds::Money => self.unit.coin_exponent(),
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

fn chosen(choices: &[(&'static str, Terms)], text: &str) -> Option<&'static str> {
    let words = Words::of(text);
    choices.iter().find(|(_, spellings)| words.is(spellings)).map(|&(value, _)| value)
}

fn parsed<T: FromStr<Err = Malformed>>(place: Place<'_>) -> Result<T, FileError> {
    place.text().parse().map_err(|error| FileError::at(place, format_args!("{error}.")))
}
