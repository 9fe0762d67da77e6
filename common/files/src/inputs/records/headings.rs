//! Which field each column of a table of records is, and which others may be passed over.

use jiff::tz::TimeZone;

use super::column::Column;
use super::fields::{CellKind, Field, Schema, split_time_unit};
use crate::cell::is_unknown;
use crate::cell::number::{is_number, unit_beside};
use crate::cell::when::When;
use crate::days::zone_name;
use crate::error::Faults;
use crate::named_zone::zone_spelt_by;
use crate::notation::order_of;
use crate::sheet::{Row, Sheet};
use crate::stated::Stated;
use crate::table::{MAX_TITLE_ROWS, Table, mostly};
use crate::unit::Unit;
use crate::wording::{add_note, listed};
use crate::words::{Terms, Words};
use crate::{DateOrder, FileError, Options};

/// Words of a heading over figures that limit a plant.
const LIMIT: Terms = " max | min |maxim|minim|limit|cycle|zykl| ramp|gradient|duration|dauer| rest \
    |recover|pause| soc | so c | dod | do d |depth| rate |rating|power|leistung|capacit|kapazit|efficien\
    |wirkungsgrad| loss|verlust|degrad|discharg|charging|curtail|mustrun|availab|verfügbar| start\
    | calls |activation|runtime|uptime|downtime|laufzeit|connection|anschluss|transformer|trafo\
    | kva | mva | kwp | mwp |reserve| v 2 g |depart|arriv|abfahrt|ankunft|throughput|temperatur\
    |最大|最小|最高|最低|最长|最短|上限|下限|循环|爬坡|时长|功率|容量|效率|次数|变压器";
/// These describe a resource, whatever else their heading says.
const DESCRIPTION: Terms = " note| remark| comment|description|bemerkung|kommentar| share |anteil\
    | owner |contact| phone |serial|备注|说明|分成";
const YES_OR_NO: Terms = "yes|no|y|n|true|false|ja|nein|是|否";

/// The index of the row that names the most fields, and those fields.
pub fn find(sheet: &Sheet, schema: &Schema) -> (usize, Vec<&'static Field>) {
    let fields = |row: &Row| {
        let named = |(_, text)| schema.field_named(&tidied(text), Unit::named_in(text));
        Vec::from_iter(row.filled().filter_map(named))
    };
    let rows = sheet.rows.iter().map(fields).enumerate().take(MAX_TITLE_ROWS);
    rows.rev().max_by_key(|(_, fields)| fields.len()).unwrap_or_default()
}

/// `from (UTC)` as its name and its zone.
fn split_zone(heading: &str) -> Option<(&str, &str)> {
    let mut splits =
        heading.match_indices([' ', '_', '(', '[']).map(|(at, _)| heading.split_at(at));
    splits.find(|(_, zone)| zone_spelt_by(zone, &[]).is_some())
}

/// A cost for each start is plain money, SoC is one word, and a zone is no part of a name.
fn tidied(heading: &str) -> String {
    let heading = split_zone(heading).map_or(heading, |(name, _)| name).replace("SoC", "SOC");
    ["/start", "/Start", "/次"].iter().fold(heading, |text, each| text.replace(each, ""))
}

pub fn columns_of(
    table: &Table<'_>,
    rows: &[&Row],
    schema: &Schema,
    options: &Options,
    notes: &mut Vec<String>,
    faults: &mut Faults,
) -> Vec<Column> {
    let (sheet, names) = (table.sheet, table.names.unwrap_or(&table.sheet.rows[0]));
    let (mut columns, mut left_out, noun) = (Vec::<Column>::new(), Vec::new(), schema.noun);
    let is_no_field =
        |&at: &usize| schema.field_named(&tidied(table.name(at)), Unit::default()).is_none();
    let mut stated = Stated::of(table, rows, (0..table.headings.len()).filter(is_no_field));
    for at in 0..table.headings.len() {
        let (name, heading) = (&tidied(table.name(at)), sheet.place(names, at));
        let texts = || rows.iter().map(|row| row.text(at));
        let first = texts().find(|text| is_number(text));
        let unit = Unit::named_in(name).or(Unit::named_in(&tidied(&table.headings[at])));
        let unit = unit.or(first.map(unit_beside).unwrap_or_default());
        let unit = unit.in_percent(Unit::named_in(&table.headings[at]).percent);
        let misspelt = || {
            let field = schema.field_resembling(name)?;
            let cause =
                format!("is no field of {noun}. Write {}, or remove the column.", field.name);
            faults.add(heading.fault(cause));
            Some(field)
        };
        let Some(field) = schema.field_named(name, unit).or_else(misspelt) else {
            if schema.has_limits && is_a_limit(table, at, unit, schema) {
                faults.add(heading.fault(format_args!(
                    "looks like a limit, and is no field of {noun}. Remove the column, or name it \
                     as a field in docs/files.md."
                )));
            }
            let is_unread = !stated.columns.contains(&at) && texts().any(|text| !text.is_empty());
            left_out.extend(is_unread.then(|| table.describe(at)));
            continue;
        };
        if columns.iter().any(|column| column.field.name == field.name) {
            let cause = format!("gives {} a second time. Remove one of the columns.", field.name);
            faults.add(heading.fault(cause));
            continue;
        }
        if let Some((_, zone)) = split_zone(table.name(at)) {
            if field.holds != CellKind::Instant {
                faults.add(
                    heading.fault("names a zone. Give it in the pool's local time, with none."),
                );
            }
            stated.take(&format!("Time zone: {}", zone.trim_start_matches([' ', '_'])));
        }
        let column = Column::new(table, at, field, unit, options);
        if texts().any(|text| is_number(text) && !unit_beside(text).percent) {
            faults.keep(column.check_unit(heading, options));
        }
        if !Words::alike(name, field.name) {
            add_note(notes, format!("{} is read as {}.", table.describe(at), field.name));
        }
        columns.push(column);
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
    let has = |is: fn(&Field) -> bool| columns.iter().any(|column| is(column.field));
    if let Some(market) = options.market.as_ref().filter(|_| has(Field::is_money)) {
        faults.keep(stated.check_currency(market));
    }
    faults.keep(stated.check_is_unscaled());
    let home = options.time_zone.as_ref().or(options.market.as_ref().map(|it| &it.time_zone));
    let mut zone = home.map_or(TimeZone::UTC, |zone| zone.rules().clone());
    if has(|field| field.holds == CellKind::Instant) {
        zone = faults.keep(stated.zone(options)).flatten().unwrap_or(zone);
        add_note(notes, format!("Times without an offset are those of {}.", zone_name(&zone)));
    }
    let order = options.date_order.or_else(|| faults.keep(date_order(table, &columns)));
    columns.iter_mut().for_each(|column| (column.date_order, column.zone) = (order, zone.clone()));
    columns
}

/// Whether passing over a column would lift a limit, or leave one with no end.
fn is_a_limit(table: &Table<'_>, at: usize, unit: Unit, schema: &Schema) -> bool {
    let (name, holds) =
        (Words::of(table.name(at)), |is: &dyn Fn(&str) -> bool| mostly(table.body, at, is));
    if holds(&|text| When::parse(text).is_some_and(|when| when.date.is_some())) {
        return schema.fields().any(|field| field.holds == CellKind::Instant);
    }
    let has_a_digit = |text: &str| text.contains(|it: char| it.is_ascii_digit());
    let is_timed = |text: &str| split_time_unit(text).is_some_and(|(before, _)| !before.is_empty());
    let is_headed_as_one =
        name.has(LIMIT) || unit.measure.is_some() || unit.percent || is_timed(&table.headings[at]);
    let shows_its_unit = |text: &str| {
        unit_beside(text).percent
            || split_time_unit(text).is_some_and(|(number, _)| is_number(number))
            || text.contains(':') && When::parse(text).is_some()
    };
    let states_one = |text: &str| has_a_digit(text) || Words::of(text).is(YES_OR_NO);
    let mut texts = table.body.iter().map(|row| row.text(at)).filter(|text| !is_unknown(text));
    !name.has(DESCRIPTION)
        && !name.ends_with(" id | no | nr | number |nummer|编号")
        && (is_headed_as_one && texts.any(states_one) || holds(&shows_its_unit))
}

fn date_order(table: &Table<'_>, columns: &[Column]) -> Result<DateOrder, FileError> {
    let dated =
        columns.iter().filter(|it| matches!(it.field.holds, CellKind::Date | CellKind::Instant));
    let places = dated.flat_map(|it| table.body.iter().map(|row| table.sheet.place(row, it.at)));
    let dates = places.filter_map(|place| Some((When::parse(place.text())?.date?, place)));
    Ok(order_of(dates)?.unwrap_or(DateOrder::YearFirst))
}
