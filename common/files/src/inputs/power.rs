//! The mean power in each interval, from the curves that make up a quantity.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use vppflow_domain::refusal::quoted;

use super::direction;
use super::quantity::{FLAG, is_counter};
use crate::curves::Curve;
use crate::days::{self, DaySeries, Days};
use crate::unit::{Measure, Unit, shifted};
use crate::{FileError, Labels, Options, Positive};

/// A series that falls more often than this is no register.
const RISES_FOR_A_FALL: usize = 10;

/// The sum of the parts in MW, positive for what is `wanted`: consumption for a site's readings,
/// and delivery for all else. Its notes start with one on each column and its unit.
pub fn read(parts: &[&Curve<'_>], wanted: Positive, options: &Options) -> Result<Days, FileError> {
    let (mut sums, mut notes) = ([None, None], Vec::new());
    for &curve in parts {
        curve.context.stated.check_is_unscaled()?;
        let measure = measure(curve, options)?;
        let (mut read, form) = of_one(curve, measure, wanted, options)?;
        let own = direction::among(curve, parts, options)?;
        let way = match own {
            // Some exports write one of the two directions as negative figures.
            Some(way) if known(&read.days).sum::<Decimal>() < Decimal::ZERO => {
                read.reverse_signs();
                way
            }
            Some(way) => way,
            None => {
                let way = direction::positive(curve, wanted, options)?;
                direction::check_marks(curve, way, options).map(|()| way)?
            }
        };
        let sign = match (way == wanted, own.is_some()) {
            (true, _) => "",
            (false, true) => "it is subtracted, so that ",
            (false, false) => "its signs are reversed, so that ",
        };
        if way != wanted {
            read.reverse_signs();
        }
        let what = if parts.len() > 1 { "A part of the quantity" } else { "The quantity" };
        let meaning =
            if wanted == Positive::Delivery { "delivery to the grid" } else { "consumption" };
        let (name, unit) = (curve.label(), measure.name);
        notes.push(format!("{what} is {name:?}, {form}in {unit}; {sign}positive is {meaning}."));
        let sum = &mut sums[usize::from(way == wanted)];
        *sum = Some(add(sum.take(), read, curve)?);
    }
    let mut sums = sums.into_iter().flatten();
    let first = sums.next().expect("a quantity has a part");
    let mut whole = sums.try_fold(first, |sum, part| add(Some(sum), part, parts[0]))?;
    whole.notes.splice(..0, notes);
    Ok(whole)
}

/// In MW, with the words for a register if it is one. Only a site's readings may be.
fn of_one(
    curve: &Curve<'_>,
    measure: Measure,
    wanted: Positive,
    options: &Options,
) -> Result<(Days, &'static str), FileError> {
    let (name, is_of_a_site) = (curve.label(), wanted == Positive::Consumption);
    if is_of_a_site && (options.cumulative || is_counter(curve)) {
        return Ok((of_register(curve, measure, options)?, "a register, "));
    }
    if is_counter(curve) {
        let cause = "is a running total. Give each interval's own power or energy.";
        return Err(curve.fault(format_args!("{name:?} {cause}")));
    }
    let to_mw = |value, minutes: u16| {
        let value = shifted(value, measure.exponent);
        if measure.is_energy { value * Decimal::from(60 / minutes) } else { value }
    };
    let read = days::lay(curve, measure.into(), to_mw, options.market.as_ref(), options)?;
    if is_of_a_site && measure.is_energy && only_rises(&read.days) {
        return Err(curve.fault(format_args!(
            "{name:?} only rises, or nearly so, as a register does. If it is one, pass --cumulative; if not, give it as power."
        )));
    }
    Ok((read, ""))
}

fn known(days: &[DaySeries]) -> impl Iterator<Item = &Decimal> {
    days.iter().flat_map(|day| &day.values).flatten()
}

/// A site that starts up once and then runs flat is not taken for a register, nor is the rise
/// of a few hours that one tariff covers. A register may fall now and then: to below its start with
/// a new meter, or for one bad reading.
fn only_rises(days: &[DaySeries]) -> bool {
    let all = Vec::from_iter(known(days));
    let spans_a_day = days.first().is_some_and(|day| all.len() * 4 > day.values.len() * 3);
    let rises = all.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let mut falls = (1..all.len()).filter(|&at| all[at] < all[at - 1]);
    spans_a_day
        && rises > 2
        && falls.clone().count() * RISES_FOR_A_FALL <= rises
        && falls
            .all(|at| all[at] < all[0] || all.get(at + 1).is_none_or(|&next| next >= all[at - 1]))
}

/// Parts that never have a figure at the same time take turns, as a day and a night register do.
/// Of any others, the sum is unknown where one is.
fn add(sum: Option<Days>, mut part: Days, curve: &Curve<'_>) -> Result<Days, FileError> {
    let Some(mut sum) = sum else { return Ok(part) };
    let mut pairs = BTreeMap::<_, [Option<DaySeries>; 2]>::new();
    for (side, days) in [&mut sum.days, &mut part.days].into_iter().enumerate() {
        for day in days.drain(..) {
            let date = day.date;
            pairs.entry(date).or_default()[side] = Some(day);
        }
    }
    let both = || pairs.values().filter_map(|[one, other]| one.as_ref().zip(other.as_ref()));
    if sum.labels != part.labels
        || both().any(|(one, other)| one.values.len() != other.values.len())
    {
        return Err(curve.fault(format_args!(
            "The times of {:?} differ from those of the meter's other parts. Pass --labels or --interval, or pick one with {FLAG}.",
            curve.name()
        )));
    }
    let take_turns = both()
        .flat_map(|(one, other)| one.values.iter().zip(&other.values))
        .all(|(one, other)| one.is_none() || other.is_none());
    for pair in pairs.into_values() {
        let mut days = pair.into_iter().flatten();
        let (Some(mut day), other) = (days.next(), days.next()) else { continue };
        for (at, value) in day.values.iter_mut().enumerate() {
            let other = other.as_ref().and_then(|other| other.values[at]);
            *value =
                if take_turns { value.or(other) } else { value.zip(other).map(|(a, b)| a + b) };
        }
        sum.days.push(day);
    }
    Ok(sum)
}

/// The steps of a register, in MW. An interval is known if the register is at both of its ends.
fn of_register(curve: &Curve<'_>, measure: Measure, options: &Options) -> Result<Days, FileError> {
    if !measure.is_energy {
        let (name, unit) = (curve.name(), measure.name);
        return Err(curve.fault(format_args!(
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
                return Err(curve.fault(format_args!(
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
    // A first reading at midnight ends a day that the file is not about.
    if read.days.first().is_some_and(|day| !days::has_values(day)) {
        read.days.remove(0);
    }
    Ok(read)
}

fn measure(curve: &Curve<'_>, options: &Options) -> Result<Measure, FileError> {
    const REMEDY: &str = "Give --quantity-unit W, kW, MW, Wh, kWh or MWh.";
    // A title such as "10 MW battery" has a unit too, but not the table's.
    let remarks = curve
        .context
        .remarks
        .iter()
        .filter(|remark| !remark.contains(|character: char| character.is_ascii_digit()));
    let remarks = remarks.map(|remark| Unit::named_in(remark)).filter(|unit| !unit.is_money());
    let own = Some(curve.unit()).filter(|unit| unit.measure.is_some());
    let name = curve.label();
    let Some(text) = &options.quantity_unit else {
        return match own.into_iter().chain(remarks).find(|unit| unit.measure.is_some()) {
            Some(Unit { measure: Some(measure), is_compound: false, .. }) => Ok(measure),
            Some(_) => {
                Err(curve
                    .fault(format_args!("The unit of {name:?} is not understood whole. {REMEDY}")))
            }
            None => Err(curve.fault(format_args!("{name:?} names no unit. {REMEDY}"))),
        };
    };
    let given = Unit::spelt_by(text).filter(|unit| !unit.is_money() && !unit.is_compound);
    let given = given.and_then(|unit| unit.measure).ok_or_else(|| {
        FileError::new(format!("{} is no unit of power or energy. {REMEDY}", quoted(text)))
    })?;
    // A column of units is as good as a heading.
    let in_rows = curve.context.constants.iter().filter_map(|text| Unit::spelt_by(text));
    let mut stated = own.into_iter().chain(in_rows.filter(|unit| !unit.is_money()));
    match stated.next().filter(|unit| !unit.is_compound).and_then(|unit| unit.measure) {
        Some(stated) if stated != given => Err(curve.fault(format_args!(
            "--quantity-unit says {}, and {name:?} is in {}. Leave the flag out, or correct the file.",
            given.name, stated.name
        ))),
        _ => Ok(given),
    }
}
