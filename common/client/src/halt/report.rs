//! What the pool and the gateways have said of a halt, put together.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use super::UnitState;
use crate::Error;

#[derive(Debug, Default)]
pub struct HaltReport {
    pub journal: Journal,
    /// Why a gateway would not take the halt, if one would not.
    pub refusal: Option<String>,
    /// The units that the halt names, unless it is for the whole pool.
    named: Option<BTreeSet<Token>>,
    by_gateways: BTreeMap<Token, UnitState>,
    /// The most units that any gateway knows of, once one has answered.
    total: Option<usize>,
    by_pool: Option<BTreeMap<Token, UnitState>>,
}

/// What became of the halt as an input.
#[derive(Debug, Default)]
pub enum Journal {
    #[default]
    Undecided,
    /// The events of its decision, with the result last.
    Decided(Vec<CloudEvent>),
    Failed(Error),
}

impl Journal {
    pub fn has_the_halt(&self) -> bool {
        matches!(self, Self::Decided(_)) && !self.is_rejection()
    }

    pub fn is_rejection(&self) -> bool {
        let Self::Decided(events) = self else { return false };
        let result = events.last().map(CloudEvent::event);
        !matches!(result, Some(Ok(Event::InputHandled(result))) if result.error.is_none())
    }
}

impl HaltReport {
    pub(super) fn of(named: Option<BTreeSet<Token>>) -> Self {
        Self { named, ..Self::default() }
    }

    /// Whether it is known which units there are, and each has confirmed.
    pub fn is_confirmed(&self) -> bool {
        self.knows_the_units() && self.units().values().all(UnitState::is_confirmed)
    }

    /// Whether the pool or a gateway has said which units there are.
    pub fn knows_the_units(&self) -> bool {
        self.by_pool.is_some() || self.total.is_some_and(|total| self.by_gateways.len() >= total)
    }

    /// Whether a gateway has the halt, and so will have the pool journal it.
    pub const fn is_at_a_gateway(&self) -> bool {
        self.total.is_some()
    }

    pub fn units(&self) -> BTreeMap<Token, UnitState> {
        self.units_with(self)
    }

    /// The same, with what the pool has said in a later report.
    pub fn units_with(&self, later: &Self) -> BTreeMap<Token, UnitState> {
        let mut units = self.by_gateways.clone();
        if let Some(by_pool) = &later.by_pool {
            // The pool knows better which of the permits that it ended were this halt's to end.
            units.retain(|_, state| *state != UnitState::NoReceipt);
            by_pool.iter().for_each(|(unit, state)| learn(&mut units, unit.clone(), state.clone()));
        }
        let Some(named) = self.named.as_ref().filter(|_| self.knows_the_units()) else {
            return units;
        };
        // The pool speaks of every unit that had a permit.
        let unheard =
            if self.by_pool.is_some() { UnitState::NoPermit } else { UnitState::NoGateway };
        named
            .iter()
            .map(|unit| (unit.clone(), units.get(unit).unwrap_or(&unheard).clone()))
            .collect()
    }

    pub(super) fn has_heard_pool(&self) -> bool {
        let is_over = !matches!(self.journal, Journal::Undecided) && !self.journal.has_the_halt();
        self.by_pool.is_some() || is_over
    }

    pub(super) fn hear_pool(&mut self, units: BTreeMap<Token, UnitState>) {
        self.by_pool = Some(units);
    }

    pub(super) fn hear_gateway(&mut self, units: BTreeMap<Token, UnitState>, total: usize) {
        self.total = self.total.max(Some(total));
        units.into_iter().for_each(|(unit, state)| learn(&mut self.by_gateways, unit, state));
    }
}

/// A confirmation stands, and hearsay does not replace what a unit's own gateway has said.
fn learn(units: &mut BTreeMap<Token, UnitState>, unit: Token, news: UnitState) {
    let stands =
        |known: &UnitState| known.is_confirmed() || known.is_first_hand() && !news.is_first_hand();
    if !units.get(&unit).is_some_and(stands) {
        units.insert(unit, news);
    }
}

#[cfg(test)]
mod tests {
    use super::UnitState::*;
    use super::*;

    fn units<const N: usize>(states: [(&str, UnitState); N]) -> BTreeMap<Token, UnitState> {
        states.into_iter().map(|(unit, state)| (unit.parse().unwrap(), state)).collect()
    }

    #[test]
    fn a_halt_is_confirmed_only_when_all_of_an_answer_has_come() {
        let mut report = HaltReport::default();
        assert!(!report.is_confirmed());
        report.hear_gateway(units([("a", Ended)]), 2);
        assert!(!report.is_confirmed());
        report.hear_gateway(units([("b", NoPermit)]), 2);
        assert!(report.is_confirmed());
    }

    #[test]
    fn a_halt_of_named_units_waits_for_each_of_them_and_no_other() {
        let mut report =
            HaltReport::of(Some(["a", "b", "idle"].map(|it| it.parse().unwrap()).into()));
        report.hear_gateway(units([("a", Ended)]), 1);
        assert_eq!(report.units(), units([("a", Ended), ("b", NoGateway), ("idle", NoGateway)]));
        report.hear_pool(units([("a", NoReceipt), ("b", NoReceipt), ("running", NoReceipt)]));
        assert_eq!(report.units(), units([("a", Ended), ("b", NoReceipt), ("idle", NoPermit)]));
        assert!(!report.is_confirmed());
        report.hear_gateway(units([("b", Ended)]), 1);
        assert!(report.is_confirmed());
    }

    #[test]
    fn each_unit_is_judged_by_whoever_knows_it_best() {
        let mut report = HaltReport::default();
        let others = [("b", NoGateway), ("c", NoGateway), ("forgotten", NoGateway)];
        report.hear_gateway(units([("a", Waiting), ("ended-before", NoReceipt)]), 5);
        report.hear_gateway(units(others), 5);
        report.hear_gateway(units([("a", NoGateway), ("b", Ended)]), 5);
        report.hear_pool(units([("a", NoReceipt), ("b", NoReceipt), ("c", Ended)]));
        let expected = [("a", Waiting), ("b", Ended), ("c", Ended), ("forgotten", NoGateway)];
        assert_eq!(report.units(), units(expected));
    }
}
