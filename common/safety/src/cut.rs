//! Cutting the commands in force to what their resources can still do.
//!
//! A cut only moves set-points toward zero, so it goes out on the authority of the plan that it
//! cuts: it needs no envelope, and no person.

use std::collections::BTreeMap;

use vppflow_domain::event::{DispatchCommand, Setpoint};
use vppflow_domain::id::Id;
use vppflow_domain::reserve::Room;
use vppflow_domain::time::Timestamp;
use vppflow_plant::{FleetCapability, Scope};
use vppflow_state::Draft;

use crate::limits::{self, Commanded, reserves};
use crate::permit::{self, Orders};

/// A new command for each unit whose present one asks too much from `now` on, the running
/// interval included. Only the resources in `scope` are looked at, so it must hold their neighbours.
pub fn cut(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    scope: &Scope,
    now: Timestamp,
) -> Vec<DispatchCommand> {
    let now = now.max(capability.day().start());
    let from = capability.day().ended_by(now);
    let holding = capability.commands().filter(|it| !it.reserves.is_empty());
    let held: BTreeMap<_, _> =
        holding.map(|it| (&it.unit_id, reserves::cut(capability, it, scope, from))).collect();
    let rooms = reserves::rooms(capability, held.values().flatten());
    let possible = possible(capability, scope, (now, from), &rooms);
    let possible: BTreeMap<_, _> =
        possible.iter().map(|it| ((&it.resource.unit_id, &it.resource.id), &it.mw)).collect();
    let cut_one = |command: &DispatchCommand| {
        let row = |given: &Setpoint| {
            let (mut row, ahead) =
                (given.mw.values.clone(), possible.get(&(&command.unit_id, &given.resource_id)));
            if !scope.has(&given.resource_id) {
                return row;
            }
            // One that has left the pool, or this unit, is no longer this command's to set.
            for (step, mw) in row[from..].iter_mut().enumerate() {
                *mw = mw.and(ahead.map(|ahead| ahead[step]));
            }
            row
        };
        let rows: Vec<_> = command.setpoints.iter().map(row).collect();
        let reserves = held.get(&command.unit_id).cloned().unwrap_or_default();
        let is_cut = reserves != command.reserves
            || rows.iter().zip(&command.setpoints).any(|(row, it)| *row != it.mw.values);
        let ids = command.setpoints.iter().map(|it| it.resource_id.clone());
        let orders = Orders { rows: ids.zip(rows).collect(), reserves };
        is_cut.then(|| permit::reduced(pool, capability.day(), command, orders))
    };
    let is_in_scope =
        |it: &&DispatchCommand| it.setpoints.iter().any(|it| scope.has(&it.resource_id));
    capability.commands().filter(is_in_scope).filter_map(cut_one).collect()
}

fn possible<'a>(
    capability: &'a FleetCapability,
    scope: &Scope,
    (now, from): (Timestamp, usize),
    rooms: &BTreeMap<&Id, Vec<Room>>,
) -> Vec<Commanded<'a>> {
    let mut all = Vec::new();
    for command in capability.commands() {
        for given in command.setpoints.iter().filter(|it| scope.has(&it.resource_id)) {
            let resource =
                capability.resource(&given.resource_id).filter(|it| it.unit_id == command.unit_id);
            let mw = given.mw.values[from..].iter().map(|mw| mw.unwrap_or_default()).collect();
            let rooms =
                rooms.get(&given.resource_id).map_or(Vec::new(), |all| all[from..].to_vec());
            all.extend(resource.map(|resource| Commanded {
                capability,
                resource,
                now,
                from,
                mw,
                rooms,
            }));
        }
    }
    // Lowering a store or a run reaches into other intervals, so the others give way first.
    all.sort_by_key(|it| (it.resource.switches(), it.resource.energy.is_some()));
    let (grid, mut changed) = (capability.grid(from), Vec::from_iter(0..all.len()));
    while !changed.is_empty() {
        changed.into_iter().for_each(|place| limits::cut_resource(&mut all[place]));
        changed = limits::connections::cut(&grid, &mut all);
    }
    all
}
