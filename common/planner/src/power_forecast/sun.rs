//! What the sun gives under a clear sky.
//!
//! Its position is by the Astronomical Almanac's short formulas, and its strength by Haurwitz's
//! model. Only its height is needed, for millions of intervals, so each costs one cosine where a
//! library works out the whole position. `libm` gives the same bits on every platform.

use std::f64::consts::TAU;

use libm::{atan2, cos, exp, sin, sincos, sqrt};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;

use crate::float::float;

/// 2000-01-01T12:00:00Z, in Unix seconds.
const EPOCH: i64 = 946_728_000;
const MINUTES_BETWEEN_SAMPLES: u16 = 15;

/// Sunlight on level ground in each interval, where 1 is the kW/m² at which panels are rated.
/// `None` for a resource without a place.
pub fn clear_sky(resource: &Resource, day: &MarketDay) -> Option<Vec<f64>> {
    let (latitude, longitude) = resource.latitude.zip(resource.longitude)?;
    let path = SunPath::on(day, float(latitude.value()), float(longitude.value()));
    let samples = (day.interval_minutes() / MINUTES_BETWEEN_SAMPLES).max(1);
    let step = f64::from(day.interval_minutes() / samples) / (24.0 * 60.0);
    let start = days_since_epoch(day.start());
    let interval = |at: usize| {
        let first = start + (at as f64 * f64::from(samples) + 0.5) * step;
        let light = (0..samples).map(|it| irradiance(path.height(first + f64::from(it) * step)));
        light.sum::<f64>() / f64::from(samples)
    };
    Some((0..day.intervals()).map(interval).collect())
}

fn days_since_epoch(time: Timestamp) -> f64 {
    (time.instant().as_second() - EPOCH) as f64 / 86_400.0
}

/// `height` is the sine of the sun's elevation.
fn irradiance(height: f64) -> f64 {
    if height > 0.0 { 1.098 * height * exp(-0.059 / height) } else { 0.0 }
}

/// Over one day, the sine of the sun's elevation is a cosine of the time.
struct SunPath {
    mean: f64,
    swing: f64,
    phase: f64,
}

impl SunPath {
    fn on(day: &MarketDay, latitude: f64, longitude: f64) -> Self {
        let days = days_since_epoch(day.start()) + 0.5;
        let anomaly = (357.529 + 0.985_600_28 * days).to_radians();
        let mean_longitude = (280.459 + 0.985_647_36 * days).to_radians();
        let centre = (1.915 * sin(anomaly) + 0.020 * sin(2.0 * anomaly)).to_radians();
        let (sin_ecliptic, cos_ecliptic) = sincos(mean_longitude + centre);
        let (sin_tilt, cos_tilt) = sincos(23.439_f64.to_radians());
        let equation_of_time = mean_longitude - atan2(cos_tilt * sin_ecliptic, cos_ecliptic);
        let sin_declination = sin_tilt * sin_ecliptic;
        let (sin_latitude, cos_latitude) = sincos(latitude.to_radians());
        Self {
            mean: sin_latitude * sin_declination,
            swing: cos_latitude * sqrt(1.0 - sin_declination * sin_declination),
            phase: longitude.to_radians() + equation_of_time,
        }
    }

    fn height(&self, days: f64) -> f64 {
        self.mean + self.swing * cos(TAU * days.fract() + self.phase)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The clock at the sun's highest, and its elevation then in degrees.
    fn noon(date: &str, zone: &str, latitude: f64, longitude: f64) -> (String, f64) {
        let day = MarketDay::new(date.parse().unwrap(), &zone.parse().unwrap(), 1);
        let path = SunPath::on(&day, latitude, longitude);
        let height = |at: usize| path.height(days_since_epoch(day.start_of(at)));
        let highest =
            (0..day.intervals()).max_by(|&a, &b| height(a).total_cmp(&height(b))).unwrap();
        (
            day.clock(highest).to_string(),
            (libm::asin(height(highest)).to_degrees() * 10.0).round() / 10.0,
        )
    }

    #[test]
    fn noon_is_where_the_almanac_has_it() {
        // The elevation is 90° less the latitude, ±23.44° at a solstice. The sun is 2 minutes late
        // on 21 June and 2 early on 21 December, and each degree west adds 4.
        assert_eq!(noon("2025-06-21", "Europe/Berlin", 52.0, 13.5), ("13:08".into(), 61.4));
        assert_eq!(noon("2025-12-21", "Australia/Brisbane", -27.0, 153.0), ("11:46".into(), 86.4));
        // On 11 February it is at its latest, by 14 minutes.
        assert_eq!(noon("2025-02-11", "America/Chicago", 40.0, -90.0).0, "12:14");
    }
}
