//! A table's figures as curves over time, whichever way the table is laid out.

mod axis;
mod keys;
mod shape;
mod sides;

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::civil::Date;
use vppflow_domain::refusal::{quoted, shortened};

use crate::cell::is_unknown;
use crate::cell::number::unit_beside;
use crate::cell::when::Label;
use crate::sheet::{Place, Row, Sheet, letters};
use crate::stated::Stated;
use crate::unit::Unit;
use crate::wording::listed;
use crate::words::{Terms, Words};
use crate::{FileError, Options, Positive};

pub use axis::CLERICAL;
pub use keys::{Key, Role};
pub use sides::{CONSUMPTION, DELIVERY};

/// Headings that say nothing of what their figures are.
const BLANK: Terms = "|0|value|values|val|wert|werte|valeur|valor|数值|值|数据";

const MAX_NAME_CHARS: usize = 200;
/// In all sheets together. Each has a copy of its heading and keys, so long ones count as more.
const MAX_CURVES: usize = 1_000_000;

/// The figures of one column for one set of keys, or of the rows that have one set of keys.
#[derive(Clone, Debug)]
pub struct Curve<'a> {
    /// Empty where the columns are times or dates.
    pub heading: String,
    pub keys: Vec<Key>,
    pub context: Rc<SheetContext>,
    /// In the file's order.
    blocks: Vec<Block<'a>>,
}

/// The cells where these rows meet these columns. Curves share both, so a cell costs nothing here.
#[derive(Clone, Debug)]
struct Block<'a> {
    sheet: &'a Sheet,
    rows: Rc<Vec<TimedRow<'a>>>,
    columns: Rc<[TimedColumn]>,
}

#[derive(Debug)]
struct TimedRow<'a> {
    row: &'a Row,
    date: Option<Date>,
    label: Option<Label>,
    minutes: Option<u16>,
    side: Option<Positive>,
    empty_is_zero: bool,
}

/// A column, with as much of a time as its heading gives.
type TimedColumn = (usize, Option<Date>, Option<Label>);

/// What a sheet says of all of its curves.
#[derive(Debug, Default)]
pub struct SheetContext {
    pub sheet_name: String,
    /// Its titles, and the texts that are the same in every row.
    pub remarks: Vec<String>,
    /// Those texts alone.
    pub constants: Vec<String>,
    /// The columns of text that differ from row to row, and are not read.
    pub unread: Vec<String>,
    /// The heading of its times, which may give their zone and the end that they name.
    pub time_heading: String,
    pub stated: Stated,
}

/// One cell's place in time.
#[derive(Clone, Copy, Debug)]
pub struct Point<'a> {
    pub date: Date,
    pub label: Label,
    /// The length of its interval, if its row states one.
    pub minutes: Option<u16>,
    /// Which way its row is marked, as by "buy" or 放电.
    pub side: Option<Positive>,
    /// Its cell is empty, in a row where the layout says that this means zero.
    pub is_unwritten_zero: bool,
    pub place: Place<'a>,
}

/// The curves that have any value. A sheet with no table of times is passed over, with a note.
pub fn find<'a>(
    sheets: &'a [Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Curve<'a>>, FileError> {
    find_with(sheets, None, options, notes)
}

/// As [`find`], for tables that have a row for each day and no times.
pub fn find_by_day<'a>(
    sheets: &'a [Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Curve<'a>>, FileError> {
    find_with(sheets, Some(Label::Period(1)), options, notes)
}

pub fn has_times(sheets: &[Sheet]) -> bool {
    sheets.iter().any(shape::has_times)
}

fn find_with<'a>(
    sheets: &'a [Sheet],
    sole_label: Option<Label>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Curve<'a>>, FileError> {
    let (mut curves, mut passed_over, mut room) = (Vec::new(), Vec::new(), MAX_CURVES);
    for sheet in sheets {
        match shape::read(sheet, sole_label, &mut room, options, notes)? {
            Ok(found) => curves.extend(found),
            Err(lack) => passed_over.push((sheet, lack)),
        }
    }
    curves.retain(|curve| curve.points().any(|point| point.is_known()));
    if curves.is_empty() {
        let largest = passed_over.iter().max_by_key(|(sheet, _)| sheet.rows.len());
        return Err(FileError::new(largest.map_or(shape::NO_FIGURES, |(_, lack)| lack)));
    }
    if !passed_over.is_empty() {
        let names = listed(passed_over.iter().map(|(sheet, _)| quoted(&sheet.name)));
        notes.push(format!("Sheets with no table of dates and times are left out: {names}."));
    }
    Ok(curves)
}

/// Joins the curves that go on from sheet to sheet: those alike in name, unit and `kind`.
pub fn joined<'a, K: PartialEq>(
    curves: Vec<Curve<'a>>,
    kind: impl Fn(&Curve<'a>) -> K,
) -> Vec<Curve<'a>> {
    let mut whole: Vec<Curve<'a>> = Vec::new();
    let mut by_name = BTreeMap::<String, Vec<usize>>::new();
    for curve in curves {
        let namesakes = by_name.entry(Words::of(&curve.name()).joined().to_owned()).or_default();
        let goes_on = |earlier: &Curve<'a>| {
            let last_sheet = earlier.blocks.last().map(|block| &block.sheet.name);
            last_sheet != Some(&curve.context.sheet_name)
                && Words::alike(&earlier.context.time_heading, &curve.context.time_heading)
                && (kind(earlier), earlier.price_unit()) == (kind(&curve), curve.price_unit())
        };
        match namesakes.iter().find(|&&at| goes_on(&whole[at])) {
            Some(&at) => whole[at].blocks.extend(curve.blocks),
            None => {
                namesakes.push(whole.len());
                whole.push(curve);
            }
        }
    }
    whole
}

/// The curves that a flag names: by their whole name or letter, or else by a part of their name,
/// or else with the help of a text that all their rows have, such as the one area of a file.
pub fn named<'c, 'a>(
    curves: &'c [Curve<'a>],
    flag: &str,
    wanted: &str,
) -> Result<Vec<&'c Curve<'a>>, FileError> {
    let words = Words::of(wanted);
    let is = |text: &str| Words::of(text).joined() == words.joined();
    let tests: [&dyn Fn(&Curve<'_>) -> bool; 5] = [
        &|curve| is(&curve.name()),
        &|curve| is(&curve.heading) || curve.keys.iter().any(|key| is(&key.value)),
        &|curve| !curve.heading.is_empty() && letters(curve.place().column) == wanted,
        &|curve| Words::of(&curve.name()).includes(&words),
        &|curve| {
            let named = |text| Words::of(&format!("{text} {}", curve.name())).includes(&words);
            curve.context.constants.iter().any(named)
        },
    ];
    let mut matches =
        tests.iter().map(|test| curves.iter().filter(|curve| test(curve)).collect::<Vec<_>>());
    matches.find(|found| !found.is_empty()).ok_or_else(|| {
        let (wanted, names) = (quoted(wanted), names(curves));
        FileError::new(format!(
            "No column with figures is named {wanted}. Give {flag} one of {names}."
        ))
    })
}

/// Keeps the curves that pass, if any do.
pub fn prefer(found: &mut Vec<&Curve<'_>>, passes: impl Fn(&Curve<'_>) -> bool) {
    if found.iter().any(|curve| passes(curve)) {
        found.retain(|curve| passes(curve));
    }
}

/// The one curve, if there are not several.
pub fn sole<'c, 'a>(
    found: &[&'c Curve<'a>],
    flag: &str,
) -> Result<Option<&'c Curve<'a>>, FileError> {
    if found.len() > 1 {
        let names = names(found.iter().copied());
        let is_spread =
            found.iter().any(|curve| curve.context.sheet_name != found[0].context.sheet_name);
        let or_sheet = if is_spread { " or --sheet" } else { "" };
        return Err(FileError::new(format!(
            "Several columns could be meant: {names}. Pick one with {flag}{or_sheet}."
        )));
    }
    Ok(found.first().copied())
}

/// The curves, with those that differ only in their key of that role made one.
pub fn merged_over<'a>(curves: &[Curve<'a>], role: Role) -> Vec<Curve<'a>> {
    let mut merged = BTreeMap::<String, Curve<'a>>::new();
    for mut curve in curves.iter().cloned() {
        curve.keys.retain(|key| key.role != Some(role));
        let whole = merged
            .entry(curve.name())
            .or_insert_with(|| Curve { blocks: Vec::new(), ..curve.clone() });
        whole.blocks.extend(curve.blocks);
    }
    merged.into_values().collect()
}

/// The curves' names, with the place of each whose name is not its own.
pub fn names<'c, 'a: 'c>(curves: impl IntoIterator<Item = &'c Curve<'a>>) -> String {
    let curves: Vec<_> = curves.into_iter().map(|curve| (curve.name(), curve)).collect();
    listed(curves.iter().enumerate().map(|(at, (name, curve))| {
        let neighbours = curves.iter().skip(at.saturating_sub(8)).take(16);
        let is_shared = neighbours.filter(|(other, _)| other == name).count() > 1;
        if is_shared { format!("{name:?} ({})", curve.place()) } else { format!("{name:?}") }
    }))
}

impl<'a> Curve<'a> {
    pub fn points(&self) -> impl Iterator<Item = Point<'a>> {
        self.blocks.iter().flat_map(|Block { sheet, rows, columns }| {
            rows.iter().flat_map(
                move |&TimedRow { row, date, label, minutes, side, empty_is_zero }| {
                    columns.iter().filter_map(move |&(column, own_date, own_label)| {
                        let (date, label) = (own_date.or(date)?, own_label.or(label)?);
                        let is_unwritten_zero = empty_is_zero && row.text(column).is_empty();
                        Some(Point {
                            date,
                            label,
                            minutes,
                            side,
                            is_unwritten_zero,
                            place: sheet.place(row, column),
                        })
                    })
                },
            )
        })
    }

    /// Its first cell.
    pub fn place(&self) -> Place<'a> {
        let Block { sheet, rows, columns } = &self.blocks[0];
        sheet.place(rows[0].row, columns[0].0)
    }

    /// An error about the whole curve.
    pub fn fault(&self, cause: impl std::fmt::Display) -> FileError {
        FileError::at(self.place(), cause)
    }

    /// Whether its heading leaves it to the rest of the file to say what it is.
    pub fn has_blank_heading(&self) -> bool {
        let unnamed = format!("column {}", letters(self.place().column));
        self.heading == unnamed || Words::of(&self.heading).is(BLANK)
    }

    /// Its keys and its heading.
    pub fn name(&self) -> String {
        self.name_with(|_| true)
    }

    /// Its name without the keys that are ids, whose words mean nothing.
    pub fn label(&self) -> String {
        self.name_with(|key| matches!(key.role, None | Some(Role::Side)))
    }

    fn name_with(&self, counts: fn(&&Key) -> bool) -> String {
        let keys = self.keys.iter().filter(counts).map(|key| key.value.as_str());
        let parts: Vec<_> =
            keys.chain([self.heading.as_str()]).filter(|part| !part.is_empty()).collect();
        if parts.is_empty() { "values".into() } else { shortened(&parts.join(" "), MAX_NAME_CHARS) }
    }

    /// The value of its key with that role, unless that is empty.
    pub fn key(&self, role: Role) -> Option<&str> {
        let key = self.keys.iter().find(|key| key.role == Some(role))?;
        Some(key.value.as_str()).filter(|value| !value.is_empty())
    }

    /// The unit that its name gives, or else its first figure.
    pub fn unit(&self) -> Unit {
        let first = self.points().find(Point::is_known);
        let beside = first.map(|point| unit_beside(point.place.text())).unwrap_or_default();
        Unit::named_in(&self.label()).or(beside)
    }

    /// [`Self::unit`], completed by the sheet's remarks on money.
    pub fn price_unit(&self) -> Unit {
        let remarks = self.context.remarks.iter().chain([&self.context.sheet_name]);
        let units = remarks.filter_map(|remark| {
            let unit = Unit::named_in(remark);
            let is_unknown =
                unit.has_unknown_money && unit.measure.is_some() && remark.contains('/');
            Unit::spelt_by(remark).or((unit.is_money() || is_unknown).then_some(unit))
        });
        units.map(Unit::of_a_price).fold(self.unit(), Unit::or)
    }

    pub fn places(&self) -> impl Iterator<Item = Place<'a>> {
        self.points().map(|point| point.place)
    }
}

impl Point<'_> {
    pub fn is_known(&self) -> bool {
        self.is_unwritten_zero || !is_unknown(self.place.text())
    }
}
