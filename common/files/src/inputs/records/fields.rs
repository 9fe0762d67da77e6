//! The columns that a table with a row for each record can have.

use crate::unit::{Unit, without_units};
use crate::words::{Terms, Words};

/// How many slips of the keyboard a heading may be from a field's name and still be meant as it.
const MAX_SLIPS: usize = 2;

/// Units of time, in seconds.
const TIME_UNITS: &[(u32, Terms)] = &[
    (3600, "h|hr|hrs|hour|hours|std|stunde|stunden|小时"),
    (60, "min|mins|minute|minutes|minuten|分钟"),
    (1, "s|sec|second|seconds|sekunde|sekunden|秒"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    Id,
    UnitId,
    /// One of these values, each with its spellings.
    Choice(&'static [(&'static str, Terms)]),
    Date,
    /// A date with a time.
    Instant,
    TimeOfDay,
    Weekdays,
    Text,
    Tags,
    Number(NumberKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    /// Zero or more.
    Power,
    /// Power of zero or less.
    Absorption,
    /// A power, or a percentage of the resource's highest.
    Output,
    Ramp,
    Energy,
    /// An energy, or a percentage of the store's capacity.
    Level,
    /// Money for an energy.
    Cost,
    Money,
    /// From 0 to 1, or a percentage.
    Ratio,
    Duration,
    Count,
    Degrees,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub holds: CellKind,
    /// Its headings, without their units, spaces and punctuation.
    headings: Terms,
}

pub const fn field(name: &'static str, holds: CellKind, headings: Terms) -> Field {
    Field { name, holds, headings }
}

pub const fn figure(name: &'static str, figure: NumberKind, headings: Terms) -> Field {
    field(name, CellKind::Number(figure), headings)
}

/// What one kind of table holds.
pub struct Schema {
    /// One row, as in "a resource".
    pub noun: &'static str,
    /// In groups, which tables share.
    pub fields: &'static [&'static [Field]],
    pub required: &'static [&'static str],
    /// Whether its rows limit a plant, so that a column which is passed over could lift a limit.
    pub has_limits: bool,
}

impl Schema {
    pub fn fields(&self) -> impl Iterator<Item = &'static Field> {
        self.fields.iter().copied().flatten()
    }

    /// The field that a column's name stands for. `unit` tells `min_mw` from `min_mwh`.
    pub fn field_named(&self, name: &str, unit: Unit) -> Option<&'static Field> {
        let with_stem = |name: &str| {
            let stem = without_units(name);
            // A resource's JSON has its figures of energy under that name.
            let stem = stem.strip_prefix("energy").unwrap_or(&stem).to_owned();
            self.fields().filter(move |field| field.headings.split('|').any(|it| it == stem))
        };
        let is_energy = unit.measure.map(|measure| measure.is_energy);
        with_stem(name).min_by_key(|field| field.is_energy() != is_energy).or_else(|| {
            let is_timed =
                |it: &&Field| matches!(it.figure(), Some(NumberKind::Duration | NumberKind::Ramp));
            with_stem(split_time_unit(name)?.0).find(is_timed)
        })
    }

    /// The field that a name is a misspelling of, of those that it would be costly to pass over.
    pub fn field_resembling(&self, name: &str) -> Option<&'static Field> {
        let words = Words::of(name);
        let slips =
            |field: &Field| strsim::osa_distance(words.joined(), &field.name.replace('_', ""));
        // An altitude is no misspelt latitude.
        let costly = self.fields().filter(|it| {
            it.figure().is_some_and(|figure| figure != NumberKind::Degrees)
                || ["resource_id", "connection_id", "parent", "until", "weekdays"]
                    .contains(&it.name)
        });
        costly
            .min_by_key(|field| slips(field))
            .filter(|field| slips(field) <= MAX_SLIPS.min(field.name.len() / 4))
    }
}

impl Field {
    pub fn figure(&self) -> Option<NumberKind> {
        if let CellKind::Number(figure) = self.holds { Some(figure) } else { None }
    }

    pub fn is_money(&self) -> bool {
        matches!(self.figure(), Some(NumberKind::Cost | NumberKind::Money))
    }

    /// Whether its unit has an energy or a power, if it has either.
    pub fn is_energy(&self) -> Option<bool> {
        match self.figure()? {
            NumberKind::Power | NumberKind::Absorption | NumberKind::Output | NumberKind::Ramp => {
                Some(false)
            }
            NumberKind::Energy | NumberKind::Level | NumberKind::Cost => Some(true),
            _ => None,
        }
    }
}

/// What stands before the unit of time that a text ends with, and that unit in seconds.
pub fn split_time_unit(text: &str) -> Option<(&str, u32)> {
    let text = text.trim_end_matches(|it: char| !it.is_alphanumeric());
    let before = text.trim_end_matches(char::is_alphabetic);
    let word = Words::of(&text[before.len()..]);
    let &(seconds, _) = TIME_UNITS.iter().find(|(_, names)| word.is(names))?;
    Some((before.trim_end_matches([' ', '_', '/', '(', '[', '（']), seconds))
}
