//! The forecast of a measured roof, from its history alone, against the last week's mean.

use anyhow::{Context, Result};
use serde_json::json;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::limits::POWER_HISTORY_DAYS;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_planner::power_forecast::{MeteredDay, clear_sky, output};
use vppflow_test_support::checkout;

use crate::figures::{Table, Target};

pub const FILE: &str = "shared/data/sites/pv-and-load-2019.csv";
/// A bid is made on the day before, so the latest readings are of the day before that.
const DAYS_UNKNOWN: usize = 1;
/// Intervals are night if the sun is below the horizon in them, and in so many on each side.
const TWILIGHT_INTERVALS: usize = 2;

pub fn measure(table: &mut Table) -> Result<()> {
    let Some(text) = text() else {
        table.leave_out("roof", format_args!("../{FILE} is absent"));
        return Ok(());
    };
    let days = read(&text)?;
    let roof =
        json!({"id": "roof", "unit_id": "u", "kind": "PV", "max_mw": "0.052", "cost_per_mwh": 0});
    let roof: Resource = serde_json::from_value(roof)?;
    // The canton's capital. Only the judge of what is night knows it.
    let placed =
        Resource { latitude: "47.4".parse().ok(), longitude: "8.05".parse().ok(), ..roof.clone() };
    let (mut own, mut naive, mut at_night) = (Vec::new(), Vec::new(), 0.0);
    for (number, (day, actual)) in days.iter().enumerate().skip(7 + DAYS_UNKNOWN) {
        let known = days[..number - DAYS_UNKNOWN].iter().rev();
        let known = known.take(POWER_HISTORY_DAYS as usize - DAYS_UNKNOWN);
        let history =
            Vec::from_iter(known.map(|(day, mw)| MeteredDay { day, mw, setpoints: None }));
        let (_, expected) = output(&roof, day, &history).context("it has readings")?;
        let light = clear_sky(&placed, day).context("it has a place")?;
        for (at, (&expected, &actual)) in expected.iter().zip(actual).enumerate() {
            // By the sun's time, so that a change of the clocks does not weaken the mean.
            let then = |(back, it): (i64, &MeteredDay<'_>)| {
                let time = day.start_of(at).plus_minutes(-back * 24 * 60);
                it.mw.get(it.day.ended_by(time)).copied().unwrap_or_default()
            };
            let week = (1 + DAYS_UNKNOWN as i64..).zip(&history[..7]).map(then);
            own.push(kilowatts(expected - actual));
            naive.push(kilowatts(Mw::mean(week).unwrap_or_default() - actual));
            let around =
                at.saturating_sub(TWILIGHT_INTERVALS)..light.len().min(at + TWILIGHT_INTERVALS + 1);
            if light[around].iter().all(|&it| it == 0.0) {
                at_night += kilowatts(expected) / 4.0;
            }
        }
    }
    table.add("Roof: forecast for the night", (at_night, " kWh"), Target::AtMost(0.0), "a year");
    for (name, power) in [("mean absolute", 1.0), ("root mean square", 2.0)] {
        let error = |all: &[f64]| {
            (all.iter().map(|it| it.abs().powf(power)).sum::<f64>() / all.len() as f64)
                .powf(1.0 / power)
        };
        table.add(
            format_args!("Roof: {name} error ÷ that of the last week's mean"),
            (error(&own) / error(&naive), "×"),
            Target::AtMost(1.0),
            format_args!("{:.3} kW; the mean {:.3} kW", error(&own), error(&naive)),
        );
    }
    Ok(())
}

pub fn text() -> Option<String> {
    std::fs::read_to_string(checkout().with_file_name("").join(FILE)).ok()
}

/// Each row ends a quarter of an hour, so the first belongs to the year before.
pub fn readings(text: &str) -> Result<Vec<Mw>> {
    let reading =
        |row: &str| Some(row.split(',').nth(1)?.parse::<Mw>().ok()? * Ratio::thousandths(1));
    text.lines().skip(2).map(reading).collect::<Option<_>>().context("a row is not a reading")
}

fn read(text: &str) -> Result<Vec<(MarketDay, Vec<Mw>)>> {
    let all = readings(text)?;
    let (zone, mut date) = ("Europe/Zurich".parse()?, "2019-01-01".parse::<Date>()?);
    let (mut days, mut rest) = (Vec::new(), &all[..]);
    loop {
        let day = MarketDay::new(date, &zone, 15);
        let Some(mw) = rest.split_off(..day.intervals()) else { return Ok(days) };
        days.push((day, mw.to_vec()));
        date = date.plus_days(1);
    }
}

fn kilowatts(mw: Mw) -> f64 {
    1_000.0 * f64::try_from(mw.value()).unwrap_or_default()
}
