//! The columns that a table with a row for each record can have.

use crate::unit::{Unit, without_units};
use crate::words::{Terms, Words};

/// How many slips of the keyboard a heading may be from a field's name and still be meant as it.
const MAX_SLIPS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Id,
    UnitId,
    /// One of these values, each with its spellings.
    Choice(&'static [(&'static str, Terms)]),
    Date,
    /// A date with a time.
    Instant,
    Text,
    Tags,
    /// Power of zero or more.
    Delivery,
    /// Power of zero or less.
    Absorption,
    Cost,
    Money,
    Score,
    Energy,
    Efficiency,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub holds: Holds,
    /// Its headings, without their units, spaces and punctuation.
    headings: Terms,
}

pub const fn field(name: &'static str, holds: Holds, headings: Terms) -> Field {
    Field { name, holds, headings }
}

/// What one kind of table holds.
pub struct Schema {
    /// One row, as in "a resource".
    pub noun: &'static str,
    pub fields: &'static [Field],
    pub required: &'static [&'static str],
}

impl Schema {
    /// The field that a column's name stands for. `unit` tells `min_mw` from `min_mwh`.
    pub fn field_named(&self, name: &str, unit: Unit) -> Option<&'static Field> {
        let stem = without_units(name);
        // A resource's JSON has its figures of energy under that name.
        let stem = stem.strip_prefix("energy").unwrap_or(&stem);
        let is_energy = unit.measure.is_some_and(|measure| measure.is_energy);
        let named =
            self.fields.iter().filter(|field| field.headings.split('|').any(|it| it == stem));
        named.min_by_key(|field| (field.holds == Holds::Energy) != is_energy)
    }

    /// The field that a name is a misspelling of, of those that it would be costly to pass over.
    pub fn field_resembling(&self, name: &str) -> Option<&'static Field> {
        let words = Words::of(name);
        let slips =
            |field: &Field| strsim::osa_distance(words.joined(), &field.name.replace('_', ""));
        let costly = self
            .fields
            .iter()
            .filter(|it| it.is_a_figure() || ["resource_id", "until"].contains(&it.name));
        costly
            .min_by_key(|field| slips(field))
            .filter(|field| slips(field) <= MAX_SLIPS.min(field.name.len() / 3))
    }
}

impl Field {
    pub fn is_a_figure(&self) -> bool {
        use Holds::{Absorption, Cost, Delivery, Efficiency, Energy, Money, Score};
        matches!(self.holds, Delivery | Absorption | Cost | Money | Score | Energy | Efficiency)
    }
}
