//! Cutting the commands in force to what their resources can still do.
//!
//! A cut only moves set-points toward zero, so it goes out on the authority of the plan that it
//! cuts: it needs no envelope, and no person.

use vppflow_domain::event::{DispatchCommand, Setpoint};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::Energy;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Hours, Mw};
use vppflow_plant::{EnergyStore, FleetCapability};
use vppflow_state::Draft;

use crate::permit;
use crate::plan_rules::slack;

/// A new command for each unit whose present one asks too much from `now` on, the running
/// interval included.
pub fn cut(pool: &Draft<'_>, capability: &FleetCapability, now: Timestamp) -> Vec<DispatchCommand> {
    let now = now.max(capability.day().start());
    let cut_one = |command: &DispatchCommand| {
        let row = |it: &Setpoint| possible(capability, &command.unit_id, it, now);
        let rows: Vec<_> = command.setpoints.iter().map(row).collect();
        let is_cut = rows.iter().zip(&command.setpoints).any(|(row, it)| *row != it.mw.values);
        let ids = command.setpoints.iter().map(|it| it.resource_id.clone());
        is_cut.then(|| permit::reduced(pool, capability.day(), command, ids.zip(rows).collect()))
    };
    capability.commands().filter_map(cut_one).collect()
}

fn possible(
    capability: &FleetCapability,
    unit: &Token,
    given: &Setpoint,
    now: Timestamp,
) -> Vec<Option<Mw>> {
    let (from, mut row) = (capability.day().ended_by(now), given.mw.values.clone());
    let ahead = &mut row[from..];
    match capability.resource(&given.resource_id).filter(|resource| resource.unit_id == *unit) {
        // It has left the pool, or this unit, and is no longer this command's to set.
        None => ahead.fill(None),
        Some(_) if ahead.iter().flatten().all(|mw| mw.is_zero()) => {}
        Some(resource) => {
            let (least, most) = capability.power_limits(resource, from);
            for ((mw, least), most) in ahead.iter_mut().zip(least).zip(most) {
                *mw = mw.map(|mw| mw.clamp(least, most).truncated());
            }
            if let Some(energy) = &resource.energy {
                keep_to_the_store(capability, &resource.id, energy, now, ahead);
            }
        }
    }
    row
}

/// Lowers each set-point to what the store can keep up, from its level now and from each reading
/// that is still ahead.
fn keep_to_the_store(
    capability: &FleetCapability,
    id: &Id,
    energy: &Energy,
    now: Timestamp,
    ahead: &mut [Option<Mw>],
) {
    let (day, mut store) = (capability.day(), capability.store_at(id, energy, now));
    let mut readings = capability.readings_of(id).iter().filter(|it| it.at > now).peekable();
    for (at, setpoint) in (day.ended_by(now)..).zip(ahead) {
        let (mut since, end) = (now.max(day.start_of(at)), day.start_of(at + 1));
        let mut mw = setpoint.unwrap_or_default();
        while let Some(reading) = readings.next_if(|reading| reading.at < end) {
            mw = sustainable(&store, mw, day.hours_between(since, reading.at));
            (store, since) = (EnergyStore::of(energy, reading.stored_mwh), reading.at);
        }
        let hours = day.hours_between(since, end);
        mw = sustainable(&store, mw, hours);
        store.level = store.after(store.level, mw, hours).clamp(store.floor, store.capacity);
        *setpoint = setpoint.map(|_| mw);
    }
}

fn sustainable(store: &EnergyStore, mw: Mw, hours: Hours) -> Mw {
    let level = store.after(store.level, mw, hours);
    if (level - level.clamp(store.floor, store.capacity)).abs() <= slack() {
        return mw;
    }
    store.sustainable(store.level, mw, hours).truncated()
}
