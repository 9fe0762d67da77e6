//! Made-up weather. It depends on the date alone, so it is the same on every run and for every site.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::digest::Digest;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::power_forecast::clear_sky;

/// The share of a clear sky's light that clouds take on average.
#[derive(Clone, Copy, Debug)]
pub struct Climate(f64);

impl Climate {
    /// About 1,000 full-load hours a year in Germany.
    pub const TEMPERATE: Self = Self(0.37);
    pub const SUNNY: Self = Self(0.2);

    /// What a resource could deliver in each interval. `None` if it has no place.
    pub fn sun(self, resource: &Resource, day: &MarketDay) -> Option<Vec<Mw>> {
        let (today, yesterday) = (dice(day.date()), dice(day.date().plus_days(-1)));
        // A third of a day's weather is left over from the day before.
        let cover = self.0 * (1.0 + 1.6 * (2.0 * today[0] + yesterday[0]) / 3.0);
        let rating = f64::try_from(resource.max_mw.furthest().value()).unwrap_or_default();
        let output = |(at, (light, slot)): (usize, (f64, usize))| {
            let hours = at as f64 * f64::from(day.interval_minutes()) / 60.0;
            let (before, after) = (today[1 + hours as usize], today[2 + hours as usize]);
            let passing = 0.4 * (before + (after - before) * hours.fract());
            let clearness = (1.0 - cover * (1.0 + passing)).clamp(0.05, 1.0);
            Mw::thousandths((1_000.0 * rating * light * clearness).round() as i64)
                .min(resource.max_mw.at(slot))
        };
        let light = clear_sky(resource, day)?.into_iter().zip(day.wall_clock_slots());
        Some(light.enumerate().map(output).collect())
    }
}

/// 32 numbers from −1 to 1: one for the day, and then one for each hour.
fn dice(date: Date) -> Vec<f64> {
    let digest = Digest::of_bytes(date.to_string().as_bytes()).to_string();
    let bytes = hex::decode(digest).expect("a digest prints as hex");
    bytes.into_iter().map(|byte| f64::from(byte) / 127.5 - 1.0).collect()
}
