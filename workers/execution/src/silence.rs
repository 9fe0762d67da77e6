//! Units and gateways that have stopped speaking. Only one that has spoken can be missed.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Token;
use vppflow_domain::reason;
use vppflow_domain::settings::Settings;
use vppflow_domain::time::Timestamp;
use vppflow_plant::Fleet;
use vppflow_state::{Draft, GatewayHeard, PlantFact, Silence, Timer, UnitStatus, alerts};

use crate::corrections;

/// How late a unit's reading may be. A gateway is missed sooner, so that it pages for its units.
const UNIT_GRACE_MINUTES: i64 = 5;
const GATEWAY_GRACE_MINUTES: i64 = 4;
/// After this, one that is still silent is taken to be gone for good, and its alert resolves.
const GONE_MINUTES: i64 = 7 * 24 * 60;

/// After how many minutes without a reading a unit is silent.
pub fn unit_minutes(settings: &Settings) -> i64 {
    let intervals = i64::from(settings.policy.telemetry.silent_after_intervals);
    intervals * i64::from(settings.market.interval_minutes) + UNIT_GRACE_MINUTES
}

/// Expects more from those who have just spoken. The units' readings are of `at`.
pub fn hear<'a>(
    pool: &mut Draft<'_>,
    gateway: Option<&Token>,
    units: impl Iterator<Item = &'a Token>,
    at: Timestamp,
    now: Timestamp,
) {
    let (settings, mut timers) = (pool.settings(), Vec::new());
    // Timers go by the pool's time, which a clock that jumped may have left ahead of the input's.
    let time = pool.time().unwrap_or(now);
    if let Some(name) = gateway {
        let intervals = i64::from(settings.policy.telemetry.silent_after_intervals - 1).max(1);
        let minutes =
            intervals * i64::from(settings.market.interval_minutes) + GATEWAY_GRACE_MINUTES;
        timers.push((Timer::Gateway(name.clone()), Some(time.plus_minutes(minutes))));
        alerts::resolve(pool, AlertCode::GatewaySilent, name);
    }
    let due = at.plus_seconds(time.seconds_since(now)).plus_minutes(unit_minutes(&settings));
    // Readings that a gateway has kept for longer than that say nothing of the present.
    for unit in units.filter(|_| due > time) {
        timers.push((Timer::Unit(unit.clone()), Some(due)));
        alerts::resolve(pool, AlertCode::UnitSilent, unit);
        end(pool, Silence { date: None, unit: unit.clone() }, time);
    }
    if !timers.is_empty() {
        pool.record(PlantFact::TimersSet(timers));
    }
}

pub fn begin(pool: &mut Draft<'_>, of: Silence) {
    corrections::set_timer(pool, Timer::SilenceOver(of.clone()), None);
    if !pool.is_silent(&of) {
        pool.record(PlantFact::Silenced { of, is_silent: true });
    }
}

/// The unit has spoken, and can have new work from the next re-plan on.
pub fn end(pool: &mut Draft<'_>, of: Silence, now: Timestamp) {
    if pool.is_silent(&of) {
        match corrections::next_chance(pool, now) {
            due if due > now => corrections::set_timer(pool, Timer::SilenceOver(of), Some(due)),
            _ => lift(pool, of),
        }
    }
}

pub fn lift(pool: &mut Draft<'_>, of: Silence) {
    if pool.is_silent(&of) {
        pool.record(PlantFact::Silenced { of, is_silent: false });
    }
}

/// Gives the time at which to look again.
pub fn miss_gateway(pool: &mut Draft<'_>, name: &Token, now: Timestamp) -> Option<Timestamp> {
    let heard = pool.get::<GatewayHeard>(&name.to_string())?.0;
    let gone = heard.plus_minutes(GONE_MINUTES);
    if now >= gone {
        alerts::resolve(pool, AlertCode::GatewaySilent, name);
        return None;
    }
    let reasons = [reason::gateway_sends_nothing(name, heard)];
    alerts::raise_if_news(pool, AlertCode::GatewaySilent, name, Severity::Critical, reasons);
    Some(gone)
}

/// Gives the time at which to look again.
pub fn miss_unit(pool: &mut Draft<'_>, unit: &Token, now: Timestamp) -> Option<Timestamp> {
    let status = pool.get::<UnitStatus>(&unit.to_string())?;
    let is_in_the_fleet =
        pool.read::<Fleet>(&()).0.get(&status.resource).is_some_and(|it| it.unit_id == *unit);
    let (gone, of) =
        (status.at.plus_minutes(GONE_MINUTES), Silence { date: None, unit: unit.clone() });
    if now >= gone || !is_in_the_fleet {
        alerts::resolve(pool, AlertCode::UnitSilent, unit);
        lift(pool, of);
        return None;
    }
    begin(pool, of);
    if status
        .gateway
        .as_ref()
        .is_some_and(|it| alerts::is_firing(pool, AlertCode::GatewaySilent, it))
    {
        return Some(now.plus_minutes(unit_minutes(&pool.settings())));
    }
    let reasons = [reason::unit_sends_nothing(unit, status.at)];
    alerts::raise_if_news(pool, AlertCode::UnitSilent, unit, Severity::Critical, reasons);
    Some(gone)
}
