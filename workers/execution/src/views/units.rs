//! Each unit beside its set-point, the worst first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Add;

use vppflow_domain::id::Token;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mw;
use vppflow_plant::Reports;
use vppflow_views::UnitNow;

use super::moment::Moment;

pub fn units(moment: &Moment<'_, '_>, matching: Option<&str>) -> Vec<UnitNow> {
    with_reports(moment, &moment.pool.reports(moment.capability.day().date()), matching)
}

pub(super) fn with_reports(
    moment: &Moment<'_, '_>,
    reports: &Reports,
    matching: Option<&str>,
) -> Vec<UnitNow> {
    let mut members = BTreeMap::<&Token, Vec<&Resource>>::new();
    moment.fleet.0.values().for_each(|it| members.entry(&it.unit_id).or_default().push(it));
    if let Some(text) = matching.map(str::to_lowercase) {
        let has = |name: &str| name.to_lowercase().contains(&text);
        members.retain(|unit, all| has(unit.as_str()) || all.iter().any(|it| has(it.id.as_str())));
    }
    let mut units = Vec::from_iter(members.values().map(|all| unit(moment, reports, all)));
    units.sort_by_cached_key(|it| {
        let miss = it.delivered_mw.zip(it.asked_mw).map(|(done, asked)| (done - asked).abs());
        (it.state, Reverse((miss.unwrap_or_default(), it.setpoint_mw.map(Mw::abs))))
    });
    units
}

/// `None` if none is known.
pub(super) fn known_sum<T: Add<Output = T>>(values: impl Iterator<Item = Option<T>>) -> Option<T> {
    values.flatten().reduce(T::add)
}

fn unit(moment: &Moment<'_, '_>, reports: &Reports, resources: &[&Resource]) -> UnitNow {
    let items = Vec::from_iter(resources.iter().map(|it| moment.item(it)));
    let worst = items.iter().min_by_key(|it| it.state).expect("a unit has a resource");
    let read = resources.iter().zip(&items).filter(|(_, it)| it.stored_mwh.is_some());
    let delivery = by_readings(moment, resources).or_else(|| by_report(moment, reports, resources));
    UnitNow {
        unit_id: worst.unit_id.clone(),
        state: worst.state,
        resource_id: worst.resource_id.clone(),
        resources: items.len(),
        setpoint_mw: known_sum(items.iter().map(|it| it.setpoint_mw)),
        delivered_mw: delivery.map(|it| it.mw.rounded()),
        asked_mw: delivery.and_then(|it| it.asked_mw).map(Mw::rounded),
        measured_until: delivery.map(|it| it.until),
        stored_mwh: known_sum(items.iter().map(|it| it.stored_mwh)),
        capacity_mwh: known_sum(read.map(|(it, _)| Some(it.energy.as_ref()?.capacity_mwh))),
        fault: items.iter().find_map(|it| it.fault.clone()),
        unanswered: worst.unanswered,
        heard_at: items.iter().filter_map(|it| it.heard_at).max(),
    }
}

#[derive(Clone, Copy)]
struct Delivery {
    mw: Mw,
    asked_mw: Option<Mw>,
    until: Timestamp,
}

fn by_readings(moment: &Moment<'_, '_>, resources: &[&Resource]) -> Option<Delivery> {
    let (capability, day) = (&moment.capability, moment.capability.day());
    let read = resources.iter().filter_map(|it| Some((&it.id, moment.power(&it.id)?)));
    let asked = read.clone().map(|(id, power)| {
        let interval = day.begun_before(power.until).checked_sub(1)?;
        capability.setpoints(id)?[interval].filter(|_| power.until <= day.end())?;
        Some(capability.mean_setpoint(id, day.start_of(interval), power.until))
    });
    let until = read.clone().map(|(_, power)| power.until).min()?;
    let mw = read.map(|(_, power)| power.mw).sum();
    Some(Delivery { mw, asked_mw: known_sum(asked), until })
}

fn by_report(
    moment: &Moment<'_, '_>,
    reports: &Reports,
    resources: &[&Resource],
) -> Option<Delivery> {
    let (capability, report) = (&moment.capability, reports.0.get(&resources[0].unit_id)?);
    let (interval, mw) = (0..=moment.interval).rev().find_map(|at| Some((at, report.at(at)?)))?;
    let asked = resources.iter().map(|it| {
        capability.setpoints(&it.id)?[interval]?;
        Some(capability.mean_setpoint_in(&it.id, interval))
    });
    let until = capability.day().start_of(interval + 1);
    moment.is_fresh(until).then(|| Delivery { mw, asked_mw: known_sum(asked), until })
}
