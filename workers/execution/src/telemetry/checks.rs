//! Which readings can be used. Each that cannot is dropped alone, so that it hides no other's fault.

use std::collections::{BTreeMap, BTreeSet};

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::input::{ResourceTelemetry, Sensed, Telemetry};
use vppflow_domain::limits::{
    FAULT_CHARS, IMPLAUSIBLE_UNIT_RATINGS, RESOURCES_IN_A_POOL, check_count,
};
use vppflow_domain::reason;
use vppflow_domain::refusal::{Code, Refusal, shortened};
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::Fleet;
use vppflow_state::{Draft, PlantFact, Timer, alerts};

use crate::senders;

/// What is left of one resource's reading.
pub struct Usable<'a> {
    pub resource: &'a Resource,
    pub mw: Option<Mw>,
    pub stored_mwh: Option<Mwh>,
    pub fault: Option<String>,
}

/// Alerts on the others, and refuses an input that has none.
pub fn usable<'a>(
    pool: &mut Draft<'_>,
    fleet: &'a Fleet,
    telemetry: &Telemetry,
    now: Timestamp,
) -> Result<Vec<Usable<'a>>, Refusal> {
    if telemetry.resources.is_empty() && telemetry.gateway.is_none() {
        return Err(Refusal::at(Code::MissingField, "resources", "is empty")
            .remedy("Give a reading or, for a sign of life, the `gateway`."));
    }
    check_count(telemetry.resources.len(), RESOURCES_IN_A_POOL, "resources")?;
    // Strangers share one alert for each sender, since there is no end to their names.
    let sender = pool.sender().or(telemetry.gateway.as_ref()).map_or("-", |it| it.as_str());
    let strangers = format!("from/{sender}");
    let (mut usable, mut dropped, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for (at, given) in telemetry.resources.iter().enumerate() {
        let path = format!("resources[{at}]");
        let own = fleet.find(&given.id, format_args!("{path}.id"));
        match own.and_then(|it| senders::check_own(pool, &it.unit_id, &path).map(|()| it)) {
            Err(refusal) => dropped.push((strangers.clone(), &given.id, refusal)),
            Ok(resource) => {
                let mut drop = |refusal| dropped.push((given.id.to_string(), &given.id, refusal));
                if seen.insert(&given.id) {
                    usable.extend(possible(resource, given, &path, drop));
                } else {
                    drop(
                        Refusal::at(Code::InvalidValue, path, format!("repeats {}", given.id))
                            .remedy("Give each one once."),
                    );
                }
            }
        }
    }
    if usable.is_empty() && !dropped.is_empty() {
        let first = dropped.iter().position(|it| it.2.code == Code::ImplausibleReading);
        return Err(dropped.swap_remove(first.unwrap_or(0)).2);
    }
    alert(pool, dropped, now);
    Ok(usable)
}

/// `None` if all that it gives is impossible.
fn possible<'a>(
    resource: &'a Resource,
    given: &ResourceTelemetry,
    path: &str,
    mut drop: impl FnMut(Refusal),
) -> Option<Usable<'a>> {
    let mut implausible = |field: &str, cause: String| {
        drop(
            Refusal::at(Code::ImplausibleReading, format!("{path}.{field}"), cause)
                .remedy("Check the sensor, its sign and its scale: readings are in MW and MWh."),
        );
    };
    let mw =
        given.mw.and_then(|mw| power(resource, mw).map_err(|cause| implausible("mw", cause)).ok());
    let stored_mwh = given.stored_mwh.and_then(|mwh| {
        level(resource, mwh).map_err(|cause| implausible("stored_mwh", cause)).ok()
    });
    // Some devices give an empty text for no fault.
    let fault = given.fault.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let fault = fault.map(|text| shortened(text, FAULT_CHARS).replace(char::is_control, " "));
    let has_figures = given.mw.is_some() || given.stored_mwh.is_some();
    (mw.is_some() || stored_mwh.is_some() || fault.is_some() || !has_figures).then_some(Usable {
        resource,
        mw,
        stored_mwh,
        fault,
    })
}

fn number<T>(sensed: Sensed<T>) -> Result<T, String> {
    if let Sensed::Number(value) = sensed { Ok(value) } else { Err("is no number in range".into()) }
}

fn power(resource: &Resource, mw: Sensed<Mw>) -> Result<Mw, String> {
    let (mw, rating) = (number(mw)?, resource.rating());
    match !rating.is_zero() && mw.abs() >= rating * Ratio::whole(IMPLAUSIBLE_UNIT_RATINGS) {
        true => Err(format!("is {mw} MW, and {} is rated at {rating} MW", resource.id)),
        false => Ok(mw),
    }
}

fn level(resource: &Resource, mwh: Sensed<Mwh>) -> Result<Mwh, String> {
    let (mwh, id) = (number(mwh)?, &resource.id);
    let energy = resource
        .energy
        .as_ref()
        .ok_or_else(|| format!("is given for {id}, which has no `energy`"))?;
    match (Mwh::ZERO..=energy.highest_reading()).contains(&mwh) {
        true => Ok(mwh),
        false => Err(format!("is {mwh} MWh, and {id} holds from 0 to {} MWh", energy.capacity_mwh)),
    }
}

/// A sensor that stays bad, or is bad on and off, pages once.
fn alert(pool: &mut Draft<'_>, dropped: Vec<(String, &Id, Refusal)>, now: Timestamp) {
    let (code, settings) = (AlertCode::ReadingDropped, pool.settings());
    let minutes =
        settings.policy.telemetry.steady_minutes + u32::from(settings.market.interval_minutes);
    let (due, mut timers) =
        (pool.time().unwrap_or(now).plus_minutes(minutes.into()), BTreeMap::new());
    for (subject, id, refusal) in dropped {
        if !alerts::is_firing(pool, code, &subject) {
            alerts::raise(
                pool,
                code,
                &subject,
                Severity::Warning,
                [reason::reading_dropped(id, refusal)],
            );
        }
        timers.insert(subject.clone(), (Timer::Dropped(subject), Some(due)));
    }
    if !timers.is_empty() {
        pool.record(PlantFact::TimersSet(timers.into_values().collect()));
    }
}
