//! The quantity of an award, a contract or a meter: which curve it is, and its mean power.

use rust_decimal::Decimal;
use vppflow_domain::refusal::quoted;

use super::direction;
use crate::curves::{self, Curve};
use crate::days::{self, Days};
use crate::prices::choice;
use crate::unit::{Measure, Unit, shifted};
use crate::words::{Terms, Words};
use crate::{FileError, Labels, Options, Positive};

/// Words that only an award's, a contract's or a meter's quantity is headed with.
const OF_ONE_KIND: Terms =
    &["award", "zuschlag", "中标", "contract", "vertrag", "合同", "合约", "meter", "计量"];
const COUNTER: Terms = &["cumulative", "register", "zählerstand", "累计", "表码", "示数", "底码"];

const MULTIPLIER: Terms =
    &["multiplier", "ctratio", "wandlerfaktor", "倍率", "变比", " ct ", " pt "];
/// Intervals as ISO 8601 writes them, in which PT is no transformer.
const DURATIONS: Terms = &["pt5m", "pt15m", "pt30m", "pt60m", "pt1h"];

/// The one curve that is the quantity. `terms` are the words that say so.
pub fn choose<'c, 'a>(
    all: &'c [Curve<'a>],
    terms: Terms,
    options: &Options,
) -> Result<&'c Curve<'a>, FileError> {
    const FLAG: &str = "--quantity-column";
    let mut found = match &options.quantity_column {
        Some(wanted) => curves::named(all, FLAG, wanted)?,
        None => all.iter().filter(|curve| choice::may_be_quantity(curve)).collect(),
    };
    let all_found = found.clone();
    curves::prefer(&mut found, |curve| Words::of(&curve.label()).has(terms));
    curves::prefer(&mut found, |curve| curve.unit().measure.is_some());
    if options.quantity_column.is_none() {
        direction::check_is_net(&found, &all_found)?;
    }
    let curve = curves::sole(&found, FLAG)?.ok_or_else(|| {
        let names = curves::names(all);
        FileError::new(format!("No column holds a power or an energy. Give {FLAG} one of {names}."))
    })?;
    let words = Words::of(&curve.label());
    if options.quantity_column.is_none() && words.has(OF_ONE_KIND) && !words.has(terms) {
        let cause = format!(
            "{:?} looks like another kind of input. Check the kind, or insist with {FLAG}.",
            curve.label()
        );
        return Err(FileError::at(curve.points[0].place, cause));
    }
    Ok(curve)
}

/// In MW, positive for delivery. Its notes start with one on the column and its unit.
pub fn read(curve: &Curve<'_>, options: &Options) -> Result<Days, FileError> {
    let name = curve.label();
    if is_counter(curve) {
        let cause =
            format!("{name:?} is a running total. Give each interval's own power or energy.");
        return Err(FileError::at(curve.points[0].place, cause));
    }
    let measure = measure(curve, options)?;
    let positive = direction::positive(curve, Positive::Delivery, options)?;
    let mut read = as_power(curve, measure, options)?;
    direction::check_marks(curve, positive, options)?;
    if positive == Positive::Consumption {
        read.reverse_signs();
    }
    let sign = match positive {
        Positive::Delivery => "positive is delivery to the grid",
        Positive::Consumption => "its signs are reversed, so that positive is delivery to the grid",
    };
    read.notes.insert(0, format!("The quantity is {name:?}, in {}; {sign}.", measure.name));
    Ok(read)
}

/// Refuses a meter's table that names a multiplier, since its readings may or may not include it.
pub fn check_is_unscaled(curve: &Curve<'_>) -> Result<(), FileError> {
    let is_a_multiplier = |text: &&String| {
        let words = Words::of(text);
        words.has(MULTIPLIER) && !words.has(DURATIONS) && !Unit::named_in(text).is_money()
    };
    match [&curve.heading].into_iter().chain(&curve.setting.remarks).find(is_a_multiplier) {
        None => Ok(()),
        Some(text) => Err(FileError::at(
            curve.points[0].place,
            format_args!(
                "{} is not applied. Multiply the readings by it unless they include it, and remove it.",
                quoted(text)
            ),
        )),
    }
}

pub fn is_counter(curve: &Curve<'_>) -> bool {
    Words::of(&curve.label()).has(COUNTER)
}

/// Values that are each an interval's own, in MW.
pub fn as_power(curve: &Curve<'_>, measure: Measure, options: &Options) -> Result<Days, FileError> {
    let to_mw = |value, minutes: u16| {
        let value = shifted(value, measure.exponent);
        if measure.is_energy { value * Decimal::from(60 / minutes) } else { value }
    };
    days::lay(curve, measure.into(), to_mw, options.market.as_ref(), options)
}

/// The steps of a register, in MW. An interval is known if the register is at both of its ends.
pub fn of_register(
    curve: &Curve<'_>,
    measure: Measure,
    options: &Options,
) -> Result<Days, FileError> {
    let fault = |cause| FileError::at(curve.points[0].place, cause);
    if !measure.is_energy {
        let (name, unit) = (curve.name(), measure.name);
        return Err(fault(format!(
            "{name:?} is in {unit}, and a register counts energy. Set --quantity-unit."
        )));
    }
    // A register is read at an instant, which is the end of the interval before.
    let options = Options { labels: Some(Labels::End), ..options.clone() };
    let mut read =
        days::lay(curve, measure.into(), |value, _| value, options.market.as_ref(), &options)?;
    read.notes.retain(|note| !note.contains("--labels"));
    let mut last = None;
    for day in &mut read.days {
        let mut before = last.filter(|&(date, _)| date == day.date).map(|(_, value)| value);
        for value in &mut day.values {
            let ends = std::mem::replace(&mut before, *value).zip(*value);
            if let Some((from, to)) = ends.filter(|(from, to)| to < from) {
                return Err(fault(format!(
                    "{:?} falls from {from} to {to} on {}. If the meter rolled over or was changed, \
                     give that day as interval values.",
                    curve.name(),
                    day.date
                )));
            }
            let per_hour = Decimal::from(60 / day.interval_minutes);
            *value = ends.map(|(from, to)| shifted(to - from, measure.exponent) * per_hour);
        }
        last = before.map(|value| (day.date.plus_days(1), value));
    }
    Ok(read)
}

pub fn measure(curve: &Curve<'_>, options: &Options) -> Result<Measure, FileError> {
    const REMEDY: &str = "Give --quantity-unit MW, kW, MWh or kWh.";
    if let Some(text) = &options.quantity_unit {
        let no_unit =
            || FileError::new(format!("{} is no unit of power or energy. {REMEDY}", quoted(text)));
        return Unit::named_in(text).measure.ok_or_else(no_unit);
    }
    let remarks = curve.setting.remarks.iter().map(|remark| Unit::named_in(remark));
    // A title such as "10 MW battery" has a unit too, but not the table's.
    let remarks = remarks.zip(&curve.setting.remarks).filter(|(unit, remark)| {
        !unit.is_money() && !remark.contains(|character: char| character.is_ascii_digit())
    });
    let mut units = [curve.unit()].into_iter().chain(remarks.map(|(unit, _)| unit));
    units.find_map(|unit| unit.measure).ok_or_else(|| {
        FileError::at(
            curve.points[0].place,
            format_args!("{:?} names no unit. {REMEDY}", curve.label()),
        )
    })
}
