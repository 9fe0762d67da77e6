//! The plant's limits, one in each file: how a plan is checked against it, and how commands are cut
//! to it. A cut only moves set-points toward zero.

pub mod connections;
mod cycles;
pub mod own_use;
mod power;
mod ramp;
pub mod reserves;
mod runs;
pub mod stored_energy;

use vppflow_domain::proposal::Plan;
use vppflow_domain::reserve::Room;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, FleetCapability};

use crate::Objection;

/// One resource's part in a plan, from the interval `from` on.
pub struct Schedule<'a> {
    pub capability: &'a FleetCapability,
    pub plan: &'a Plan,
    pub asset: &'a Asset,
    pub from: usize,
    pub mw: &'a [Mw],
}

/// One resource's set-points in force, from the interval that is running at `now`.
pub struct Commanded<'a> {
    pub capability: &'a FleetCapability,
    pub resource: &'a Resource,
    pub now: Timestamp,
    pub from: usize,
    pub mw: Vec<Mw>,
    /// What it keeps free for reserve in each of those intervals. It is empty if that is nothing.
    pub rooms: Vec<Room>,
}

pub enum Violation {
    Breach(Objection),
    /// It may have had to give way to another limit.
    Concern(Objection),
}

pub fn check_resource(schedule: &Schedule<'_>) -> Vec<Violation> {
    let checks = [power::check, stored_energy::check, cycles::check, ramp::check, runs::check];
    checks.into_iter().filter_map(|check| check(schedule)).collect()
}

/// Keeping to one limit can break another, so it goes round until none has anything to cut.
pub fn cut_resource(commanded: &mut Commanded<'_>) {
    while commanded.mw.iter().any(|mw| !mw.is_zero()) {
        let before = commanded.mw.clone();
        for cut in [power::cut, runs::cut, ramp::cut, stored_energy::cut, cycles::cut] {
            cut(commanded);
        }
        if commanded.mw == before {
            break;
        }
    }
}

impl Schedule<'_> {
    /// The clock and the day's interval at a step.
    fn when(&self, step: usize) -> (String, usize) {
        (self.capability.day().label(self.from + step), self.from + step)
    }

    /// A run or a ramp that the past began may be impossible to finish. A plan that was made for an
    /// earlier time knew nothing of it, and has no such excuse.
    fn breaking_off(&self, objection: Objection) -> Violation {
        let first_whole =
            self.plan.first_open_interval + usize::from(self.plan.starts_at.is_some());
        match self.from == first_whole {
            true => Violation::Concern(objection),
            false => Violation::Breach(objection),
        }
    }
}
