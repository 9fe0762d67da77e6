//! What resources can do has changed, or what they hold has been read.

use std::collections::BTreeMap;

use vppflow_domain::input::{Availability, ResourceAvailability};
use vppflow_domain::limits::{
    IMPLAUSIBLE_UNIT_RATINGS, READINGS_AHEAD, check_count, check_distinct, check_range,
};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::{PowerLimit, Resource};
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::{Fleet, Reading, Readings};
use vppflow_state::{Draft, Fact, Pool};

pub fn decide(pool: &mut Draft<'_>, mut notice: Availability) -> Result<(), Refusal> {
    check(pool, &notice)?;
    let date = pool.settings().market.time_zone.date_at(notice.from);
    let reading = |resource: &ResourceAvailability| {
        Some((resource.id.clone(), Reading { at: notice.from, stored_mwh: resource.stored_mwh? }))
    };
    let readings: BTreeMap<_, _> = notice.resources.iter().filter_map(reading).collect();
    if !readings.is_empty() {
        pool.record(Fact::LevelsRead { date, readings });
        let known = pool.read::<Readings>(&date);
        let counts = notice.resources.iter().filter_map(|it| known.0.get(&it.id)).map(Vec::len);
        let most = counts.max().unwrap_or(1);
        check_count(most - 1, READINGS_AHEAD, "from")?;
    }
    notice.resources.retain(|resource| resource.max_mw.is_some() || resource.min_mw.is_some());
    if !notice.resources.is_empty() {
        pool.record(Fact::Restricted(notice));
    }
    Ok(())
}

fn check(pool: &Pool<'_>, notice: &Availability) -> Result<(), Refusal> {
    if notice.until.is_some_and(|until| until <= notice.from) {
        return Err(Refusal::at(Code::InvalidValue, "until", "is not after `from`")
            .remedy("Leave it out for limits that hold until further notice."));
    }
    check_distinct(notice.resources.iter().map(|resource| &resource.id), "resources")?;
    let (fleet, minutes) = (pool.read::<Fleet>(&()), pool.settings().market.interval_minutes);
    for (at, given) in notice.resources.iter().enumerate() {
        let path = format!("resources[{at}]");
        let resource = fleet.find(&given.id, format_args!("{path}.id"))?;
        if given.max_mw.is_none() && given.min_mw.is_none() && given.stored_mwh.is_none() {
            return Err(Refusal::at(Code::MissingField, path, "says nothing of the resource")
                .remedy("Give max_mw, min_mw or stored_mwh."));
        }
        given.max_mw.iter().try_for_each(|limit| limit.check_as_max(minutes, &path))?;
        given.min_mw.iter().try_for_each(|limit| limit.check_as_min(minutes, &path))?;
        check_unit(resource, given, &path)?;
        given.stored_mwh.into_iter().try_for_each(|mwh| check_reading(resource, mwh, &path))?;
    }
    Ok(())
}

/// A limit in kW would pass for "no limit", and bring a derated resource back in full.
fn check_unit(
    resource: &Resource,
    given: &ResourceAvailability,
    path: &str,
) -> Result<(), Refusal> {
    let (id, rating) = (&resource.id, resource.rating());
    for (name, limit) in [("max_mw", &given.max_mw), ("min_mw", &given.min_mw)] {
        let mw = limit.as_ref().map_or(Mw::ZERO, PowerLimit::furthest);
        if !rating.is_zero() && mw.abs() >= rating * Ratio::whole(IMPLAUSIBLE_UNIT_RATINGS) {
            let cause = format!("is {mw}, and {id} is rated at {rating} MW");
            return Err(Refusal::at(Code::OutOfRange, format!("{path}.{name}"), cause)
                .remedy("Give it in MW. To lift a limit, give the rating."));
        }
    }
    Ok(())
}

fn check_reading(resource: &Resource, stored: Mwh, path: &str) -> Result<(), Refusal> {
    let path = format!("{path}.stored_mwh");
    let Some(energy) = &resource.energy else {
        let cause = format!("is given for {}, which has no `energy`", resource.id);
        return Err(Refusal::at(Code::InvalidValue, path, cause)
            .remedy("Describe its store with a `resources` input first."));
    };
    check_range(stored, Mwh::ZERO..=energy.highest_reading(), path)
}
