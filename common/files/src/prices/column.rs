//! One curve as prices for a MWh.

use rust_decimal::Decimal;
use vppflow_domain::market::Market;
use vppflow_domain::number::LARGEST;
use vppflow_domain::refusal::quoted;

use super::choice;
use crate::curves::Curve;
use crate::days::{self, Days};
use crate::unit::{Unit, shifted};
use crate::{FileError, Options};

/// Prices for a MWh that all stay below this are far likelier to be prices for a kWh.
const LEAST_PEAK_PER_MWH: Decimal = Decimal::from_parts(3, 0, 0, false, 0);

/// The unit that the user gives, completed by what the file says.
pub fn unit(curve: &Curve<'_>, options: &Options) -> Result<Unit, FileError> {
    let Some(text) = &options.unit else { return Ok(curve.price_unit()) };
    let given = Unit::named_in(text);
    if !given.measure.is_some_and(|measure| measure.is_energy) {
        let text = quoted(text);
        return Err(FileError::new(format!(
            "{text} is no unit of price. Give --unit one such as CNY/MWh or ct/kWh."
        )));
    }
    if let Some((given, named)) =
        given.currency.zip(curve.price_unit().currency).filter(|(a, b)| a != b)
    {
        let cause = format!(
            "--unit says {given}, and the file says {named}. Convert the prices, or correct the file."
        );
        return Err(FileError::new(cause));
    }
    Ok(given.or(curve.price_unit()))
}

pub fn check_currency(currency: Option<&str>, market: &Market) -> Result<(), FileError> {
    match currency {
        Some(currency) if currency != market.currency => Err(FileError::new(format!(
            "The figures are in {currency}, but the market {} trades in {}. Name theirs with --market, or send them to a pool that trades in {currency}.",
            market.profile, market.currency
        ))),
        _ => Ok(()),
    }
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
        check_currency(unit.currency, market)?;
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
            "{name:?} has a price beyond ±1,000,000,000 for a MWh. Check --unit."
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
