//! Lays a curve's values on the intervals of each day.

mod clocks;
mod fit;
mod labels;
mod lengths;
mod summary;
mod timeline;
mod zone;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use vppflow_domain::market::Market;
use vppflow_domain::series::Series;

use crate::cell::when::Label;
use crate::curves::Curve;
use crate::error::Faults;
use crate::notation::Notation;
use crate::sheet::Place;
use crate::unit::Unit;
use crate::words::Words;
use crate::{FileError, Labels, Options};

pub use clocks::{instants, wall_time, zone_name};
pub use fit::{Fitter, check_zone};
pub use summary::{coverage, is_about_gaps, spans};

/// About 55 years: bounds the memory that a few rows on many dates can claim.
const MAX_DAYS: usize = 20_000;

/// One day of a curve. `None` is unknown.
pub type DaySeries = Series<Option<Decimal>>;

/// A value, and the interval that its label names.
#[derive(Clone, Copy, Debug)]
struct Reading<'a> {
    date: Date,
    label: Label,
    minutes: Option<u16>,
    value: Option<Decimal>,
    place: Place<'a>,
}

#[derive(Debug)]
pub struct Days {
    /// In date order, with those that have rows and no value.
    pub days: Vec<DaySeries>,
    /// The zone that the days were cut in, if the file fixes its times as instants.
    pub zone: Option<TimeZone>,
    /// The zone whose clock changes its times show, if they name none.
    pub clocks: Option<TimeZone>,
    pub labels: Labels,
    /// How the times were understood.
    pub notes: Vec<String>,
}

impl Days {
    pub fn reverse_signs(&mut self) {
        let values = self.days.iter_mut().flat_map(|day| &mut day.values).flatten();
        values.filter(|value| !value.is_zero()).for_each(|value| *value = -*value);
    }
}

/// `convert` gets each value with the minutes that it covers. It must give a rate, such as a price
/// or a power, which holds for any part of that interval. `market` is the likeliest one.
pub fn lay(
    curve: &Curve<'_>,
    unit: Unit,
    convert: impl Fn(Decimal, u16) -> Decimal,
    market: Option<&Market>,
    options: &Options,
) -> Result<Days, FileError> {
    let notation = Notation::of(curve.places(), options.decimal, unit);
    let readings = curve.points().map(|point| {
        let (date, label, place) = (point.date, point.label, point.place);
        let minutes = options.interval_minutes.or(point.minutes);
        let value = notation.read(place)?.or(point.is_unwritten_zero.then_some(Decimal::ZERO));
        Ok(Reading { date, label, minutes, value, place })
    });
    let mut readings = Faults::gather(readings)?;
    let context = &curve.context;
    let mut notes = Vec::new();

    labels::tidy(&mut readings);
    let as_written = labels::shown(&readings);
    let home = market.map(|market| market.time_zone.rules());
    let zone = zone::fix_instants(&mut readings, context, home, options, &mut notes)?;
    let heading = &Words::of(&context.time_heading);
    let shown = as_written.or(labels::shown(&readings));
    let labels =
        labels::settle(&readings, shown, heading, context.stated.labels, options, &mut notes)?;
    lengths::fill_in(&mut readings, labels, heading)?;
    for reading in &mut readings {
        reading.value =
            reading.value.zip(reading.minutes).map(|(value, minutes)| convert(value, minutes));
    }
    let (timeline, clocks) = match &zone {
        Some(zone) => (timeline::Timeline::lay(&readings, labels, zone)?, None),
        None => zone::lay_by_wall_clock(&readings, labels, home, &mut notes)?,
    };
    let days = timeline.into_days(&mut notes);
    // Numbered periods are not converted, so their days have to be the market's.
    if let Some((zone, market)) = zone.as_ref().zip(options.market.as_ref()) {
        check_zone(zone, days.iter().map(|day| day.date), market)?;
    }
    Ok(Days { days, zone, clocks, labels, notes })
}

pub fn has_values(day: &DaySeries) -> bool {
    day.values.iter().any(Option::is_some)
}
