//! One resource's day, and its faults.

use vppflow_domain::id::Id;
use vppflow_domain::time::Date;
use vppflow_plant::Restrictions;
use vppflow_state::{FaultSpell, Faults};
use vppflow_views::{FaultItem, ResourceDay, RestrictionItem};

use super::moment::Moment;

const RESTRICTIONS_SHOWN: usize = 20;

/// `None` for a resource that the pool does not have.
pub fn resource_day(moment: &Moment<'_, '_>, id: &Id, date: Option<Date>) -> Option<ResourceDay> {
    let (pool, resource) = (moment.pool, moment.fleet.0.get(id)?);
    let other =
        date.filter(|&it| it != moment.capability.day().date()).map(|it| pool.capability(it));
    let capability = other.as_ref().unwrap_or(&moment.capability);
    let (day, unit) = (capability.day(), &resource.unit_id);
    let (min_mw, max_mw) = capability.power_limits(resource, 0);
    let whole = |known: Option<&[_]>| known.map_or(vec![None; day.intervals()], <[_]>::to_vec);
    let (command, report) = (pool.command(day.date(), unit), pool.report(day.date(), unit));
    let levels = resource.energy.iter().flat_map(|energy| {
        (0..=day.intervals())
            .map(move |at| capability.level(id, energy, day.start_of(at)).mwh.rounded())
    });
    let restrictions = pool.read::<Restrictions>(&());
    let ahead = restrictions
        .0
        .get(id)
        .into_iter()
        .flatten()
        .filter(|it| it.until.is_none_or(|end| moment.at < end));
    let restrictions = ahead.take(RESTRICTIONS_SHOWN).map(|it| RestrictionItem {
        from: it.from,
        until: it.until,
        max_mw: it.max_mw.clone(),
        min_mw: it.min_mw.clone(),
    });
    let fault = |FaultSpell { fault, from, until }| FaultItem { fault, from, until };
    Some(ResourceDay {
        now: moment.item(resource),
        market_date: day.date(),
        max_mw,
        min_mw,
        setpoints_mw: whole(capability.setpoints(id)),
        unit_resources: moment.fleet.0.values().filter(|it| it.unit_id == *unit).count(),
        unit_commanded_mw: whole(command.as_ref().map(|it| &it.mw.values[..])),
        unit_reported_mw: (0..day.intervals()).map(|at| Some(report.at(at)?.rounded())).collect(),
        levels_mwh: levels.collect(),
        restrictions: restrictions.collect(),
        faults: pool.read::<Faults>(id).0.iter().cloned().map(fault).collect(),
    })
}
