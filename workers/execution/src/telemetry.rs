//! Resources say what they did, what they hold, and whether they have a fault.

mod checks;
mod power;

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::input::Telemetry;
use vppflow_domain::reason;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Timestamp;
use vppflow_plant::{Fleet, Reading};
use vppflow_state::{Draft, Failing, PlantFact, ResourceStatus, UnitStatus, alerts};

use self::checks::Usable;
use self::power::Meter;
use crate::{levels, outages, senders, silence, timers};

/// A record from further ahead than this was made by a clock that has gone back since.
const SKEW_MINUTES: i64 = 5;

pub fn decide(pool: &mut Draft<'_>, telemetry: Telemetry) -> Result<(), Refusal> {
    let now = pool.clock().or(telemetry.at).ok_or_else(|| {
        Refusal::at(Code::MissingField, "at", "is missing, and so is `received_at`")
            .remedy("Say when it was measured.")
    })?;
    let at = telemetry.at.map_or(now, |at| at.min(now));
    let (fleet, gateway) = (pool.read::<Fleet>(&()), telemetry.gateway.clone());
    let readings = checks::usable(pool, &fleet, &telemetry, now)?;
    senders::claim(pool, readings.iter().map(|it| &it.resource.unit_id));

    let mut meter = Meter::new(pool, readings.iter().map(|it| &it.resource.unit_id), at);
    let (mut resources, mut units) = (BTreeMap::new(), BTreeMap::new());
    let (mut levels, time) = (Vec::new(), pool.time().unwrap_or(now));
    for Usable { resource, mw, stored_mwh, fault } in readings {
        let known = pool.get::<ResourceStatus>(&resource.id);
        let known = known.filter(|it| !pool.is_live() || it.at <= now.plus_minutes(SKEW_MINUTES));
        let unheard = ResourceStatus { at, level: None, power: None, fault: None, work: None };
        let mut status = known.map_or(unheard, Arc::unwrap_or_clone);
        if let Some(stored_mwh) = stored_mwh.filter(|_| status.level.is_none_or(|it| it.at <= at)) {
            status.level = Some(Reading { at, stored_mwh });
            levels.push((resource, Reading { at, stored_mwh }));
        }
        if let Some(mw) = mw.filter(|_| status.power.is_none_or(|it| it.until < at)) {
            status.power = Some(meter.add(resource, status.power, mw));
        }
        if status.at <= at {
            (status.at, status.fault) = (at, fault.clone());
            watch_fault(pool, &resource.id, fault, [now, time]);
            let new = || UnitStatus {
                at,
                gateway: gateway.clone(),
                resource: resource.id.clone(),
                sums: Vec::new(),
            };
            let known = pool.get::<UnitStatus>(&resource.unit_id.to_string());
            let is_newest = known.as_ref().is_none_or(|it| it.at <= at || it.at > now);
            let sums = known.map(|it| it.sums.clone()).unwrap_or_default();
            if is_newest {
                units
                    .entry(resource.unit_id.clone())
                    .or_insert_with(|| UnitStatus { sums, ..new() });
            }
        }
        resources.insert(resource.id.clone(), Arc::new(status));
    }
    meter.count_work(pool, &mut resources);
    silence::hear(pool, gateway.as_ref(), units.keys(), at, now);
    let reports = meter.sum_up(pool, &mut units);
    let units = units.into_iter().map(|(unit, status)| (unit, status.into())).collect();
    pool.record(PlantFact::Heard { at: now, gateway, resources, units });

    for (resource, reading) in levels {
        levels::read(pool, meter.capability(), resource, reading, time);
    }
    meter.file(pool, reports, time);
    // In a simulation nothing else may bring the time for a long while.
    timers::pass(pool);
    Ok(())
}

/// `now` is the input's own time, and `time` the pool's.
fn watch_fault(pool: &mut Draft<'_>, id: &Id, fault: Option<String>, [now, time]: [Timestamp; 2]) {
    let of = Failing::Resource(id.clone());
    let Some(text) = fault else { return outages::clear(pool, of, time) };
    if outages::fail(pool, of, now) {
        let reasons = [reason::resource_fault(id, text)];
        alerts::raise(pool, AlertCode::ResourceFault, id, Severity::Critical, reasons);
    }
}
