//! What counts as noise, in a power and in a level.

use vppflow_domain::resource::{Energy, Resource};
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::Reading;
use vppflow_state::Pool;

/// Less than this share of a rating, in thousandths, is noise or a device's own consumption.
const OF_A_RATING: i64 = 50;

pub fn of_power(rating: Mw) -> Mw {
    rating * Ratio::thousandths(OF_A_RATING)
}

/// Whether that misses a set-point by more than the dead band.
pub fn is_off(pool: &Pool<'_>, asked: Mw, delivered: Mw, rating: Mw) -> bool {
    let missed = (delivered - asked).abs();
    missed > of_power(rating)
        && missed > asked.abs() * pool.settings().policy.telemetry.power_band_pct.as_ratio()
}

/// How far a store's level may be off before it is corrected.
pub fn of_level(pool: &Pool<'_>, energy: &Energy) -> Mwh {
    energy.capacity_mwh * pool.settings().policy.telemetry.level_band_pct.as_ratio()
}

/// A store that has been read as empty or full since then lacks energy for its set-point, not power.
pub fn has_run_out(
    pool: &Pool<'_>,
    resource: &Resource,
    level: Option<Reading>,
    asked: Mw,
    since: Timestamp,
) -> bool {
    resource.energy.as_ref().zip(level.filter(|it| it.at > since)).is_some_and(|(energy, level)| {
        let room = match asked < Mw::ZERO {
            true => energy.capacity_mwh - level.stored_mwh,
            false => level.stored_mwh - energy.min_mwh,
        };
        room <= of_level(pool, energy)
    })
}
