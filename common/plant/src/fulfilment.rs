//! The share of its set-points that a unit or a resource delivered, and what is counted on from then.

use std::collections::BTreeMap;

use vppflow_domain::id::{Id, Token};
use vppflow_domain::units::{Mw, Ratio};

/// Fulfilments are carried with this many places, and printed with three.
const PLACES: u32 = 12;

/// The units that were judged resource by resource, with the fulfilment of each that had work.
pub type ByResource = BTreeMap<Token, BTreeMap<Id, Ratio>>;

/// Delivery in the commanded direction, capped at the command, against the command.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    asked: Mw,
    met: Mw,
}

impl Tally {
    pub(crate) fn add(&mut self, asked: Mw, delivered: Mw) {
        self.asked += asked.abs();
        self.met += delivered.clamp(asked.min(Mw::ZERO), asked.max(Mw::ZERO)).abs();
    }

    /// `None` if nothing was asked.
    pub(crate) fn fulfilment(self) -> Option<Ratio> {
        self.met.share_of(self.asked).map(|share| share.rounded_to(PLACES))
    }
}

/// The fulfilments of the latest reviews.
#[derive(Clone, Debug, Default)]
pub struct Fulfilments {
    of_units: BTreeMap<Token, Vec<Ratio>>,
    /// Those of a unit that stand for each of its resources.
    shared: BTreeMap<Token, Vec<Ratio>>,
    own: BTreeMap<Id, Vec<Ratio>>,
}

impl Fulfilments {
    pub fn add_day(&mut self, of_units: &BTreeMap<Token, Ratio>, by_resource: &ByResource) {
        for (unit, &fulfilment) in of_units {
            self.of_units.entry(unit.clone()).or_default().push(fulfilment);
            if !by_resource.contains_key(unit) {
                self.shared.entry(unit.clone()).or_default().push(fulfilment);
            }
        }
        for (id, &fulfilment) in by_resource.values().flatten() {
            self.own.entry(id.clone()).or_default().push(fulfilment);
        }
    }

    pub fn of_unit(&self, unit: &Token) -> Ratio {
        mean(self.of_units.get(unit).into_iter().flatten())
    }

    pub fn of_resource(&self, id: &Id, unit: &Token) -> Ratio {
        mean([self.shared.get(unit), self.own.get(id)].into_iter().flatten().flatten())
    }
}

/// What has never been judged is counted on in full.
fn mean<'a>(all: impl Iterator<Item = &'a Ratio>) -> Ratio {
    Ratio::mean(all.copied()).map_or(Ratio::ONE, |mean| mean.rounded_to(PLACES))
}
