//! A PV resource's output: the median of what it lately gave at that time of the sun's day.
//!
//! A plant gives no more than its set-point. A reading at the set-point therefore says only that
//! there was at least so much sun. Taken as exact, such readings would lower the forecast for ever.

use rayon::prelude::*;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::power_forecast::PowerBasis;
use vppflow_domain::resource::{PowerLimit, Resource};
use vppflow_domain::units::Mw;

use super::median::{Sample, median};
use super::{MeteredDay, clear_sky};
use crate::float::{float, thousandths};

/// The share of a clear sky that is expected where there are no readings.
const USUAL_CLEARNESS: f64 = 0.6;
/// The share of the rating that is added to a clear sky, so that dawn gives no huge ratios.
const TWILIGHT: f64 = 0.02;
/// Readings up to this far from an interval count for it too, the nearer ones for more.
const NEIGHBOURING_MINUTES: u16 = 30;
/// The weight of a week of readings, 1 + 1/2 + … + 1/7. What is lacking of it goes to the prior.
const A_WEEKS_WEIGHT: f64 = 2.59;
/// An interval is dark if the meter has read nothing but zero in it for so many days.
const DARK_DAYS: i32 = 7;
/// A reading is at its set-point if it is within this share of that.
const TRACKING_ERROR: f64 = 0.03;
/// The share of the rating that a meter may read beyond the set-point, for noise.
const METER_NOISE: f64 = 0.01;
const KILOWATT: f64 = 0.001;

/// The forecast of each.
pub fn outputs(
    day: &MarketDay,
    all: &[(&Resource, Vec<MeteredDay<'_>>)],
) -> Vec<Option<(PowerBasis, Vec<Mw>)>> {
    all.par_iter().map(|(resource, history)| output(resource, day, history)).collect()
}

/// In whole kW, up to `max_mw`. `None` for a resource with no place, whose readings say nothing of the sun.
pub fn output(
    resource: &Resource,
    day: &MarketDay,
    history: &[MeteredDay<'_>],
) -> Option<(PowerBasis, Vec<Mw>)> {
    let samples = samples(resource, day, history);
    let is_read = samples.iter().any(|it| !it.is_empty());
    let shows_sun = || samples.iter().flatten().any(|(_, sample)| sample.value > 0.0);
    let (basis, prior) = match (resource.latitude, &resource.max_mw) {
        (Some(_), _) if is_read => (PowerBasis::Readings, Some(USUAL_CLEARNESS)),
        (Some(_), _) => (PowerBasis::Place, Some(USUAL_CLEARNESS)),
        (None, PowerLimit::Daily(_)) if is_read => (PowerBasis::Readings, Some(1.0)),
        (None, PowerLimit::Constant(_)) if shows_sun() => (PowerBasis::Readings, None),
        (None, _) => return None,
    };
    let reach = usize::from((NEIGHBOURING_MINUTES / day.interval_minutes()).max(1));
    // Only a resource with neither a place nor a shape has to learn when it is night.
    let is_night = |at: usize| prior.is_none() && is_dark(&samples[at]);
    let expected = |(at, full): (usize, f64)| match full > 0.0 && !is_night(at) {
        true => Some(full * around(&samples, at, reach, prior)?),
        false => Some(0.0),
    };
    let expected = Vec::from_iter(reference(resource, day).into_iter().enumerate().map(expected));
    let limited =
        |(mw, slot)| Mw::thousandths(thousandths(mw)).min(resource.max_mw.at(slot).truncated());
    Some((basis, bridged(&expected).zip(day.wall_clock_slots()).map(limited).collect()))
}

/// What readings are taken as a share of: a clear sky, or else the daily shape, or else 1 MW.
fn reference(resource: &Resource, day: &MarketDay) -> Vec<f64> {
    let rating = float(resource.max_mw.furthest().value());
    let of_the_rating = |light: f64| if light > 0.0 { (light + TWILIGHT) * rating } else { 0.0 };
    match (clear_sky(resource, day), &resource.max_mw) {
        (Some(light), _) => light.into_iter().map(of_the_rating).collect(),
        (None, PowerLimit::Daily(shape)) => {
            day.wall_clock_slots().into_iter().map(|slot| float(shape[slot].value())).collect()
        }
        (None, PowerLimit::Constant(_)) => vec![1.0; day.intervals()],
    }
}

/// For each interval, the readings a whole number of 24 hours before it. Each has its age, which
/// is 1 for the history's latest day, and the inverse of that as its weight.
fn samples(
    resource: &Resource,
    day: &MarketDay,
    history: &[MeteredDay<'_>],
) -> Vec<Vec<(i32, Sample)>> {
    let noise = METER_NOISE * float(resource.max_mw.furthest().value());
    let days_back = |to: &MarketDay| (day.date().civil() - to.date().civil()).get_days();
    let mut samples = vec![Vec::new(); day.intervals()];
    for earlier in history {
        let (back, full) = (days_back(earlier.day), reference(resource, earlier.day));
        let age = 1 + back - days_back(history[0].day);
        let seconds = earlier.day.start().seconds_since(day.start()) + i64::from(back) * 86_400;
        let shift = (seconds / (60 * i64::from(day.interval_minutes()))) as isize;
        for (at, full) in full.into_iter().enumerate().filter(|&(_, full)| full > 0.0) {
            let slot = at.checked_add_signed(shift).and_then(|at| samples.get_mut(at));
            if let Some((slot, (mw, is_lower_bound))) = slot.zip(sun_seen(earlier, at, noise)) {
                let weight = 1.0 / f64::from(age);
                slot.push((age, Sample { value: mw / full, weight, is_lower_bound }));
            }
        }
    }
    samples
}

/// What a reading says of the sun, and whether it is only a lower bound. One of a plant that was
/// held at zero says nothing.
fn sun_seen(earlier: &MeteredDay<'_>, at: usize, noise: f64) -> Option<(f64, bool)> {
    let mw = float(earlier.mw[at].value()).max(0.0);
    let Some(setpoints) = earlier.setpoints else { return Some((mw, false)) };
    // Without a set-point, as in a halt, the plant may have been stopped.
    let limit = setpoints[at].map_or(mw, |it| float(it.value()).max(0.0));
    let held = limit * (1.0 - TRACKING_ERROR)..=limit * (1.0 + TRACKING_ERROR) + noise;
    match held.contains(&mw) {
        // The kW lets a small roof's forecast grow in spite of rounding.
        true => (limit > 0.0).then_some((mw.max(limit) + KILOWATT, true)),
        false => Some((mw, false)),
    }
}

fn is_dark(samples: &[(i32, Sample)]) -> bool {
    let mut lately = samples.iter().filter(|(age, _)| *age <= DARK_DAYS).peekable();
    lately.peek().is_some() && lately.all(|(_, sample)| sample.value == 0.0)
}

/// The median at an interval. Its neighbours steady it, and let it find a dawn that comes earlier.
fn around(
    samples: &[Vec<(i32, Sample)>],
    at: usize,
    reach: usize,
    prior: Option<f64>,
) -> Option<f64> {
    let mut near = Vec::new();
    let first = at.saturating_sub(reach);
    for (other, samples) in samples.iter().enumerate().take(at + reach + 1).skip(first) {
        // These add up to 1.
        let nearness = (reach + 1 - other.abs_diff(at)) as f64 / (reach + 1).pow(2) as f64;
        near.extend(samples.iter().map(|(_, it)| Sample { weight: it.weight * nearness, ..*it }));
    }
    let lacking = A_WEEKS_WEIGHT - near.iter().map(|it| it.weight).sum::<f64>();
    if let Some(value) = prior.filter(|_| lacking > 0.0) {
        near.push(Sample { value, weight: lacking, is_lower_bound: false });
    }
    median(&mut near)
}

/// Draws a line across hours of which nothing is known, such as a noon that is curtailed every day.
fn bridged(expected: &[Option<f64>]) -> impl Iterator<Item = f64> {
    let known = |at: usize| Some((at as f64, expected[at]?));
    (0..expected.len()).map(move |at| {
        match (expected[at], (0..at).rev().find_map(known), (at..expected.len()).find_map(known)) {
            (Some(mw), ..) => mw,
            (None, Some((from, before)), Some((until, after))) if before.min(after) > 0.0 => {
                before + (after - before) * (at as f64 - from) / (until - from)
            }
            _ => 0.0,
        }
    })
}
