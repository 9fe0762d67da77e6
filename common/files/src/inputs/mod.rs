//! Tables as the bodies of inputs.

mod adjustments;
mod availability;
mod awarded_bids;
mod daily;
mod deals;
pub(crate) mod direction;
mod fleet;
mod forecast;
pub(crate) mod power;
mod quantity;
mod records;
mod reserves;
mod sites;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use daily::METERED;
pub(crate) use deals::{AWARDED, CONTRACTED};
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::SERIES_IN_A_LIST;
use vppflow_domain::time::Date;

use crate::wording::listed;
use crate::{FileError, Options, prices, source};

/// How much of a list one body takes. It leaves room in the 1 MiB that NATS allows by default.
const PART_BYTES: usize = 768 << 10;

/// What a table says, ready to send in this order once each body has an `id`.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// One for each day of an award, a contract or meter readings. A long list comes in parts.
    pub bodies: Vec<Value>,
    /// What was understood.
    pub notes: Vec<String>,
}

/// Reads a table of `resources`, `prices`, an `award`, a `contract`, `metering`, `site_readings`,
/// a `power_forecast`, `availability`, `adjustment`s, a `trade`, a `reserve_award`, an
/// `activation`, or a `bid` for reserve.
///
/// Series get the interval of `options.market`, which should be
/// the pool's, and without one keep the file's.
pub fn read(path: &Path, kind: Kind, options: &Options) -> Result<Inputs, FileError> {
    check_flags(kind, options).map_err(|error| error.in_file(path))?;
    let read_sheets = match kind {
        Kind::Prices => return read_prices(path, options),
        Kind::Resources => fleet::read,
        Kind::Award => daily::awards,
        Kind::Contract => daily::contracts,
        Kind::Trade => daily::trades,
        Kind::Activation => daily::activations,
        Kind::Bid => reserves::read,
        Kind::ReserveAward => match awarded_bids::read(path, options) {
            Ok(None) => reserves::read,
            Ok(Some(listed)) => return Ok(listed),
            Err(error) => return Err(error.in_file(path)),
        },
        Kind::Metering => daily::metering,
        Kind::SiteReadings => sites::read,
        Kind::PowerForecast => forecast::read,
        Kind::Availability => availability::read,
        Kind::Adjustment => adjustments::read,
        _ => {
            let cause =
                format!("No table holds an input of the kind {kind}. Write it as JSON or TOML.");
            return Err(FileError::new(cause).in_file(path));
        }
    };
    source::read(path, options, read_sheets).map(|(bodies, notes)| Inputs { bodies, notes })
}

/// A flag that is passed over would leave the table read otherwise than the user said.
fn check_flags(kind: Kind, options: &Options) -> Result<(), FileError> {
    use Kind::{
        Activation, Award, Bid, Contract, Metering, PowerForecast, Prices, ReserveAward,
        SiteReadings, Trade,
    };
    let with_prices = &[Prices, Award, Contract, Metering, Trade, Activation][..];
    let with_quantities =
        &[Award, Contract, Metering, SiteReadings, PowerForecast, Trade, Activation][..];
    let with_units = &[with_prices, &[ReserveAward, Bid]].concat();
    let flags = [
        ("--column", options.column.is_some(), with_prices),
        ("--unit", options.unit.is_some(), with_units),
        ("--product", options.product.is_some(), &[Prices, Award, ReserveAward, Activation, Bid]),
        ("--long-column", options.long_column.is_some(), &[Prices]),
        ("--short-column", options.short_column.is_some(), &[Prices]),
        ("--real-time-column", options.real_time_column.is_some(), &[Prices, Metering]),
        ("--quantity-column", options.quantity_column.is_some(), with_quantities),
        ("--quantity-unit", options.quantity_unit.is_some(), with_quantities),
        ("--positive", options.positive.is_some(), with_quantities),
        ("--resource", options.resource.is_some(), &[Metering, SiteReadings, PowerForecast]),
        ("--cumulative", options.cumulative, &[SiteReadings]),
        ("--event", options.event, &[SiteReadings]),
    ];
    match flags.iter().find(|(_, is_given, kinds)| *is_given && !kinds.contains(&kind)) {
        None => Ok(()),
        Some((flag, _, kinds)) => Err(FileError::new(format!(
            "{flag} does not apply to {kind}, only to {}. Leave it out, or check the kind.",
            listed(kinds.iter())
        ))),
    }
}

fn read_prices(path: &Path, options: &Options) -> Result<Inputs, FileError> {
    let mut file = prices::read_all(path, options)?;
    if let Some(market) = &options.market {
        file = file.fitted_to(market).map_err(|error| error.in_file(path))?;
    }
    // For each date, its series and where in the body each belongs.
    let mut days = BTreeMap::<Date, Vec<(&str, Option<&str>, Value)>>::new();
    for (list, series) in [
        ("day_ahead", &file.day_ahead),
        ("real_time", &file.real_time),
        ("real_time_long", &file.real_time_long),
        ("real_time_short", &file.real_time_short),
    ] {
        for day in series {
            days.entry(day.date).or_default().push((list, None, json!(day)));
        }
    }
    for (product, series) in &file.intraday {
        for day in series {
            days.entry(day.date).or_default().push((
                "intraday",
                Some(product.as_str()),
                json!(day),
            ));
        }
    }
    for (product, results) in &file.reserves {
        for day in results {
            days.entry(day.date).or_default().push((
                "reserves",
                Some(product.as_str()),
                json!(day),
            ));
        }
    }
    for (name, series) in &file.drivers {
        for day in series {
            days.entry(day.date).or_default().push(("drivers", Some(name.as_str()), json!(day)));
        }
    }
    let days: Vec<_> = days.into_values().collect();
    let parts = days.chunks(SERIES_IN_A_LIST).flat_map(in_parts);
    let bodies = parts.map(|days| {
        let mut body = json!({});
        for (list, name, series) in days.iter().flatten() {
            let slot = &mut body[list];
            match name.iter().fold(slot, |drivers, name| &mut drivers[name]) {
                Value::Array(list) => list.push(series.clone()),
                absent => *absent = json!([series]),
            }
        }
        body
    });
    Ok(Inputs { bodies: bodies.collect(), notes: file.notes })
}

/// The items in runs that each fit one body. No items make one empty run.
fn in_parts<T: serde::Serialize>(items: &[T]) -> Vec<&[T]> {
    let (mut parts, mut from, mut bytes) = (Vec::new(), 0, 0);
    for (at, item) in items.iter().enumerate() {
        let size = json!(item).to_string().len() + 1;
        if bytes + size > PART_BYTES && at > from {
            parts.push(&items[from..at]);
            (from, bytes) = (at, 0);
        }
        bytes += size;
    }
    parts.push(&items[from..]);
    parts
}

/// Bodies in which each item is in the list that it names. The items of a list are neighbours.
fn in_lists(items: &[(&str, Value)]) -> Vec<Value> {
    let body = |part: &[(&str, Value)]| {
        let lists = part.chunk_by(|one, next| one.0 == next.0);
        Value::from_iter(
            lists.map(|list| (list[0].0, Value::from_iter(list.iter().map(|it| it.1.clone())))),
        )
    };
    in_parts(items).into_iter().map(body).collect()
}
