//! A table's figures as curves over time, whichever way the table is laid out.

mod axis;
mod keys;
mod layout;

use std::rc::Rc;

use jiff::civil::Date;
use vppflow_domain::refusal::quoted;

use crate::cell::is_unknown;
use crate::cell::number::unit_beside;
use crate::cell::when::Label;
use crate::error::listed;
use crate::sheet::{Place, Sheet, letters};
use crate::unit::Unit;
use crate::words::Words;
use crate::{FileError, Options};

pub use axis::{END, START};
pub use keys::Key;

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
    pub place: Place<'a>,
}

/// The curves that have any value. A sheet with no table of times is passed over, with a note.
pub fn find<'a>(
    sheets: &'a [Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Curve<'a>>, FileError> {
    let (mut curves, mut passed_over) = (Vec::new(), Vec::new());
    for sheet in sheets {
        match layout::read(sheet, options, notes)? {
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
    let mut by_name = std::collections::BTreeMap::<String, Vec<usize>>::new();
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
    /// Its keys and its heading, or else the remark that says best what it is.
    pub fn name(&self) -> String {
        let parts = self.keys.iter().map(|key| key.value.as_str()).chain([self.heading.as_str()]);
        let name = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        let name = if name.is_empty() { "values" } else { &name };
        vppflow_domain::refusal::shortened(name, 200)
    }

    /// The unit that its name gives, or else its first figure.
    pub fn unit(&self) -> Unit {
        let first = self.points.iter().find(|point| point.is_known());
        let beside = first.map(|point| unit_beside(point.place.text())).unwrap_or_default();
        Unit::named_in(&self.name()).or(beside)
    }

    /// [`Self::unit`], completed by the sheet's remarks on money.
    pub fn price_unit(&self) -> Unit {
        let remarks = self.setting.remarks.iter().chain([&self.setting.sheet_name]);
        let units = remarks.map(|remark| Unit::named_in(remark)).filter(|unit| unit.is_money());
        let bare = self.setting.remarks.iter().filter_map(|remark| Unit::spelt_by(remark));
        let energy = bare.filter(|unit| unit.measure.is_some_and(|measure| measure.is_energy));
        units.chain(energy).fold(self.unit(), Unit::or)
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
