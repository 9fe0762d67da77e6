//! Which unit a resource belongs to in the course of a day.
//!
//! One that changes units stays in the former unit's command, with `null` from then on. So being
//! named in a command does not show that it belongs there.

use std::collections::BTreeMap;

use vppflow_domain::id::{Id, Token};
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;

/// For each resource that several commands name, its unit in every interval.
pub struct Membership<'o>(BTreeMap<&'o Id, Vec<&'o Token>>);

impl<'o> Membership<'o> {
    pub fn of(capability: &'o FleetCapability) -> Self {
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for command in capability.commands() {
            for setpoint in &command.setpoints {
                let row = (&command.unit_id, &setpoint.mw.values[..]);
                rows.entry(&setpoint.resource_id).or_default().push(row);
            }
        }
        let moved = rows.into_iter().filter(|(_, rows)| rows.len() > 1);
        Self(moved.map(|(id, rows)| (id, units(&rows, capability.day().intervals()))).collect())
    }

    /// Whether a resource that the unit's command names belongs to it in an interval.
    pub fn holds(&self, unit: &Token, resource: &Id, interval: usize) -> bool {
        self.0.get(resource).is_none_or(|units| units[interval] == unit)
    }
}

/// It is where its latest set-point went, and before its first, where that one went.
fn units<'o>(rows: &[(&'o Token, &[Option<Mw>])], intervals: usize) -> Vec<&'o Token> {
    let commanding = |at: usize| rows.iter().find(|(_, mw)| mw[at].is_some()).map(|row| row.0);
    let mut unit = (0..intervals).find_map(commanding).unwrap_or(rows[0].0);
    let follow = |at| {
        unit = commanding(at).unwrap_or(unit);
        unit
    };
    (0..intervals).map(follow).collect()
}
