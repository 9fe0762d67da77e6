//! The lookups of what the plant has said.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use vppflow_domain::event::HaltedUnit;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::Mw;
use vppflow_plant::{Condition, Derating, FleetCapability, FleetRecords, Trim};

use crate::{Accepted, Failing, Order, Outage, Pool, Silence, Stored, Timer, TimerDue};

impl Pool<'_> {
    pub fn outage(&self, of: &Failing) -> Option<Arc<Outage>> {
        self.get(&of.to_string())
    }

    /// Whether a person has halted it by name. A halt of the whole pool does not count.
    pub fn is_unit_halted(&self, unit: &Token) -> bool {
        self.get::<HaltedUnit>(&unit.to_string()).is_some()
    }

    /// Those that are halted by name, in the order of their names.
    pub fn halted_units(&self) -> impl Iterator<Item = Arc<HaltedUnit>> + use<> {
        self.scan::<HaltedUnit>(.., Order::Ascending, usize::MAX).into_iter().map(|(_, it)| it)
    }

    pub fn is_silent(&self, of: &Silence) -> bool {
        self.get::<Silence>(&of.to_string()).is_some()
    }

    pub fn timer(&self, timer: &Timer) -> Option<Timestamp> {
        self.head.next_timer?;
        self.get::<TimerDue>(&timer.to_string()).map(|due| due.0)
    }

    pub fn accepted(&self, date: Date, unit: &Token) -> Option<Accepted> {
        self.get(&format!("{date}/{unit}")).as_deref().copied()
    }

    /// Whether any gateway has answered for the day.
    pub fn has_answers(&self, date: Date) -> bool {
        !self.of_day::<Accepted>(date, 1).is_empty()
    }

    /// The limits, levels and set-points of some units' resources, as they were described and
    /// commanded. It costs what those units do, and is no ground for a plan.
    pub fn capability_of<'u>(
        &self,
        date: Date,
        units: impl IntoIterator<Item = &'u Token>,
    ) -> FleetCapability {
        let known = FleetRecords {
            fleet: self.read(&()),
            restrictions: self.read(&()),
            forecasts: self.read(&date),
            readings: self.read(&date),
            responses: self.read(&date),
            interruptions: self.read(&date),
            opening: self.opening_levels(date),
            commands: units.into_iter().filter_map(|unit| self.command(date, unit)).collect(),
            sold: self.sold_reserves(date),
            ..FleetRecords::default()
        };
        FleetCapability::new(self.market_day(date), known)
    }

    /// What a day's set-points are to add up to: its position, and what its stores will miss.
    pub fn target_mw(&self, date: Date) -> Vec<Mw> {
        let mut target = self.commitments(date).scheduled_mw();
        target.iter_mut().zip(&self.read::<Trim>(&date).0).for_each(|(mw, &more)| *mw += more);
        target
    }

    /// Which resources are not well on that day.
    pub fn condition(&self, date: Date) -> Condition {
        let mut condition = Condition::default();
        for outage in self.holding_on::<Outage>(date).filter(|it| it.is_out()) {
            match &outage.of {
                Failing::Resource(id) => condition.faulted.insert(id.clone(), outage.since),
                Failing::Unit(_, unit) => condition.refusing.insert(unit.clone(), outage.since),
            };
        }
        let derated = self.scan::<Derating>(.., Order::Ascending, usize::MAX);
        condition.derated = derated.into_iter().map(|(id, it)| (id, *it)).collect();
        let accepted =
            |it: Arc<Silence>| (it.unit.clone(), self.accepted_setpoints(date, &it.unit));
        condition.halted = self.halted_units().map(|it| it.unit_id.clone()).collect();
        let is_counted_on = |it: &Arc<Silence>| !condition.halted.contains(&it.unit);
        condition.silent = self.holding_on(date).filter(is_counted_on).map(accepted).collect();
        condition
    }

    /// Where no gateway answers, as in a simulation, a command counts as accepted.
    fn accepted_setpoints(&self, date: Date, unit: &Token) -> BTreeMap<Id, Vec<Mw>> {
        let command = match self.accepted(date, unit) {
            Some(Accepted::Command { seq, .. }) => self.command_in(seq),
            Some(Accepted::Plan { seq, .. }) => {
                let proposal = self.proposal(seq);
                let all = proposal.plan().into_iter().flat_map(|plan| &plan.allocations);
                let own = all.filter(|it| it.unit_id == *unit);
                return own.map(|it| (it.resource_id.clone(), it.mw.values.clone())).collect();
            }
            None if !self.has_answers(date) => self.command(date, unit),
            None | Some(Accepted::Nothing) => None,
        };
        let rows = command.iter().flat_map(|command| &command.setpoints).map(|row| {
            (
                row.resource_id.clone(),
                row.mw.values.iter().map(|mw| mw.unwrap_or_default()).collect(),
            )
        });
        rows.collect()
    }

    /// The records of that day, and those of every day.
    fn holding_on<T: Stored<Index = String>>(
        &self,
        date: Date,
    ) -> impl Iterator<Item = Arc<T>> + use<T> {
        let all = self.of_day("-", usize::MAX).into_iter().chain(self.of_day(date, usize::MAX));
        all.map(|(_, record)| record)
    }

    fn of_day<T: Stored<Index = String>>(
        &self,
        day: impl Display,
        limit: usize,
    ) -> Vec<(String, Arc<T>)> {
        // '0' is the character after '/'.
        self.scan(format!("{day}/")..format!("{day}0"), Order::Ascending, limit)
    }
}
