//! One curve as prices for a MWh.

use rust_decimal::Decimal;
use vppflow_domain::market::Market;
use vppflow_domain::number::LARGEST;
use vppflow_domain::refusal::quoted;
use vppflow_domain::time::Date;

use super::choice;
use crate::curves::Curve;
use crate::days::{self, DaySeries, Days};
use crate::unit::{Unit, check_currency, shifted};
use crate::{FileError, Options};

/// Prices for a MWh that all stay below this are far likelier to be prices for a kWh.
const LEAST_PEAK_PER_MWH: Decimal = Decimal::from_parts(3, 0, 0, false, 0);

const REMEDY: &str =
    "Give --unit one such as EUR/MWh or ct/kWh, or kWh for whole units of any currency.";

/// The unit that the user gives, completed by what the file says.
pub fn unit(curve: &Curve<'_>, options: &Options) -> Result<Unit, FileError> {
    let (name, own, in_file) = (curve.name(), curve.unit(), curve.price_unit());
    let is_clear = |unit: &Unit| !unit.is_compound && !unit.has_unknown_money;
    let Some(text) = &options.unit else {
        let cause = format!("The unit of {name:?} is not understood whole. {REMEDY}");
        return is_clear(&in_file)
            .then(|| in_file.in_market(options.market.as_ref()))
            .ok_or_else(|| curve.fault(cause));
    };
    let is_for_energy = |unit: &Unit| unit.measure.is_some_and(|measure| measure.is_energy);
    let given = Unit::spelt_by(text).filter(is_clear).filter(is_for_energy);
    let given = given
        .ok_or_else(|| FileError::new(format!("{} is no unit of price. {REMEDY}", quoted(text))))?;
    // Some exchanges head a price for a MWh with MW.
    let stated = if is_for_energy(&own) { own } else { own.without_measure() };
    if given.is_foreign_to(in_file) || !own.is_compound && given.contradicts(stated) {
        return Err(curve.fault(format_args!(
            "--unit says {given}, and the file says {in_file}. Leave the flag out, or correct the file."
        )));
    }
    Ok(given.or(in_file).in_market(options.market.as_ref()))
}

/// Its notes start with one on the column and its unit. `market` is the likeliest one.
pub fn read(
    what: &str,
    curve: &Curve<'_>,
    market: Option<&Market>,
    options: &Options,
) -> Result<Days, FileError> {
    let unit = unit(curve, options)?;
    if let Some(market) = &options.market {
        check_currency(unit.currency(Some(market)), market)?;
        curve.context.stated.check_currency(market)?;
    }
    let (name, exponent) = (curve.name(), unit.price_exponent());
    if let Some(measure) = unit.measure.filter(|measure| !measure.is_energy) {
        let cause = format!(
            "{name:?} is in {}, which is no unit of price. Set --column or --unit.",
            measure.name
        );
        return Err(FileError::new(cause));
    }
    let mut read = days::lay(curve, unit, |value, _| shifted(value, exponent), market, options)?;
    let hourly = days::spans(read.days.iter_mut().filter_map(by_the_hour));
    if !hourly.is_empty() {
        read.notes.push(format!("Each hour's one price holds for all of it on {hourly}."));
    }
    let peak = read
        .days
        .iter()
        .flat_map(|day| day.values.iter().flatten())
        .map(Decimal::abs)
        .max()
        .unwrap_or_default();
    if unit.measure.is_none() && !peak.is_zero() && peak < LEAST_PEAK_PER_MWH {
        return Err(FileError::new(format!(
            "{name:?} names no unit, and its prices, up to {peak}, may be for a kWh. Pass --unit kWh or --unit MWh."
        )));
    }
    if peak > LARGEST {
        return Err(FileError::new(format!(
            "{name:?} has a price beyond 1,000,000,000 either way for a MWh. Check --unit."
        )));
    }
    let reading = match (unit.measure, exponent) {
        (None, _) => {
            "It names no unit of energy, so they are taken as for a MWh; if not, pass --unit."
                .into()
        }
        (_, 0) => format!("They are in {unit}."),
        _ => format!(
            "They are in {unit}, and are multiplied by {}.",
            shifted(Decimal::ONE, exponent).normalize()
        ),
    };
    read.notes.insert(0, format!("{what} come from {:?}. {reading}", choice::subject(curve)));
    read.notes.extend(days::coverage(what, &read.days));
    Ok(read)
}

/// Makes an hourly day of one that has a price in the first row of each hour, and in no other.
fn by_the_hour(day: &mut DaySeries) -> Option<Date> {
    let hours = day.values.chunks(usize::from(60 / day.interval_minutes));
    let firsts: Vec<_> = hours.clone().map(|hour| hour[0]).collect();
    let is_hourly = day.interval_minutes < 60
        && firsts.iter().flatten().count() * 2 > firsts.len()
        && hours.flat_map(|hour| &hour[1..]).all(Option::is_none);
    is_hourly.then(|| {
        (day.interval_minutes, day.values) = (60, firsts);
        day.date
    })
}
