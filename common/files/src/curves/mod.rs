//! A table's figures as curves over time, whichever way the table is laid out.

mod axis;
mod keys;
mod layout;
mod sides;

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::civil::Date;
use vppflow_domain::refusal::{quoted, shortened};

use crate::cell::is_unknown;
use crate::cell::number::unit_beside;
use crate::cell::when::Label;
use crate::sheet::{Place, Sheet, letters};
use crate::unit::Unit;
use crate::wording::listed;
use crate::words::Words;
use crate::{FileError, Options, Positive};

pub use axis::{CLERICAL, END, START};
pub use keys::{Key, Role};

const MAX_NAME_CHARS: usize = 200;
/// In all sheets together. Each has a copy of its heading and keys, so long ones count as more.
const MAX_CURVES: usize = 1_000_000;

/// The figures of one column for one set of keys, or of the rows that have one set of keys.
#[derive(Clone, Debug)]
pub struct Curve<'a> {
    /// Empty where the columns are times or dates.
    pub heading: String,
    pub keys: Vec<Key>,
    pub setting: Rc<Setting>,
    /// In the file's order.
    pub points: Vec<Point<'a>>,
}

/// What a sheet says of all of its curves.
#[derive(Debug, Default)]
pub struct Setting {
    pub sheet_name: String,
    /// Its titles, and the texts that are the same in every row.
    pub remarks: Vec<String>,
    /// The columns of text that differ from row to row, and are not read.
    pub unread: Vec<String>,
    /// The heading of its times, which may give their zone and the end that they name.
    pub time_heading: Words,
    /// The column to read when the user names none, in a format that has a usual one.
    pub usual: Option<&'static str>,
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
    sheets.iter().any(layout::has_times)
}

fn find_with<'a>(
    sheets: &'a [Sheet],
    sole_label: Option<Label>,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Curve<'a>>, FileError> {
    let (mut curves, mut passed_over, mut room) = (Vec::new(), Vec::new(), MAX_CURVES);
    for sheet in sheets {
        match layout::read(sheet, sole_label, &mut room, options, notes)? {
            Ok(found) => curves.extend(found),
            Err(lack) => passed_over.push((sheet, lack)),
        }
    }
    curves.retain(|curve| curve.points.iter().any(Point::is_known));
    if curves.is_empty() {
        let largest = passed_over.iter().max_by_key(|(sheet, _)| sheet.rows.len());
        return Err(FileError::new(largest.map_or(layout::NO_FIGURES, |(_, lack)| lack)));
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
            let last_sheet = earlier.points.last().map(|point| &point.place.sheet.name);
            last_sheet != Some(&curve.setting.sheet_name)
                && earlier.setting.time_heading == curve.setting.time_heading
                && (kind(earlier), earlier.price_unit()) == (kind(&curve), curve.price_unit())
        };
        match namesakes.iter().find(|&&at| goes_on(&whole[at])) {
            Some(&at) => whole[at].points.extend(curve.points),
            None => {
                namesakes.push(whole.len());
                whole.push(curve);
            }
        }
    }
    whole
}

/// The curves that a flag names: by their whole name or letter, or else by a part of their name.
pub fn named<'c, 'a>(
    curves: &'c [Curve<'a>],
    flag: &str,
    wanted: &str,
) -> Result<Vec<&'c Curve<'a>>, FileError> {
    let words = Words::of(wanted);
    let is = |text: &str| Words::of(text).joined() == words.joined();
    let tests: [&dyn Fn(&Curve<'_>) -> bool; 4] = [
        &|curve| is(&curve.name()),
        &|curve| is(&curve.heading) || curve.keys.iter().any(|key| is(&key.value)),
        &|curve| !curve.heading.is_empty() && letters(curve.points[0].place.column) == wanted,
        &|curve| Words::of(&curve.name()).includes(&words),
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
            found.iter().any(|curve| curve.setting.sheet_name != found[0].setting.sheet_name);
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
            .or_insert_with(|| Curve { points: Vec::new(), ..curve.clone() });
        whole.points.extend(curve.points);
    }
    merged.into_values().collect()
}

/// The curves' names, with the place of each whose name is not its own.
pub fn names<'c, 'a: 'c>(curves: impl IntoIterator<Item = &'c Curve<'a>>) -> String {
    let curves: Vec<_> = curves.into_iter().map(|curve| (curve.name(), curve)).collect();
    listed(curves.iter().enumerate().map(|(at, (name, curve))| {
        let neighbours = curves.iter().skip(at.saturating_sub(8)).take(16);
        let is_shared = neighbours.filter(|(other, _)| other == name).count() > 1;
        if is_shared {
            format!("{name:?} ({})", curve.points[0].place)
        } else {
            format!("{name:?}")
        }
    }))
}

impl<'a> Curve<'a> {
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
        let first = self.points.iter().find(|point| point.is_known());
        let beside = first.map(|point| unit_beside(point.place.text())).unwrap_or_default();
        Unit::named_in(&self.label()).or(beside)
    }

    /// [`Self::unit`], completed by the sheet's remarks on money.
    pub fn price_unit(&self) -> Unit {
        let remarks = self.setting.remarks.iter().chain([&self.setting.sheet_name]);
        let units = remarks.filter_map(|remark| {
            Unit::spelt_by(remark).or(Some(Unit::named_in(remark)).filter(|unit| unit.is_money()))
        });
        units.map(Unit::of_a_price).fold(self.unit(), Unit::or)
    }

    pub fn places(&self) -> impl Iterator<Item = Place<'a>> {
        self.points.iter().map(|point| point.place)
    }
}

impl Point<'_> {
    pub fn is_known(&self) -> bool {
        !is_unknown(self.place.text())
    }
}
