//! Raw readings of sites: rows that name their resource, or a column for each.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::id::Id;
use vppflow_domain::series::{Series, complete};
use vppflow_domain::time::Date;

use super::daily::{METERED, fitted, grouped, keep_resource, printed};
use super::{direction, in_parts, quantity};
use crate::curves::{self, Curve, Role};
use crate::days::{self, Day, Days, spans};
use crate::prices::choice;
use crate::sheet::Sheet;
use crate::table::is_total;
use crate::unit::Unit;
use crate::wording::add_note;
use crate::{FileError, Options, Positive};

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let all = curves::joined(curves::find(sheets, options, notes)?, choice::stage);
    all.iter().try_for_each(quantity::check_is_unscaled)?;
    let mut days = BTreeMap::<Date, Vec<Value>>::new();
    for (id, group) in by_site(all, options)? {
        let curve = quantity::choose(&group, METERED, options)?;
        let id: Id = id
            .parse()
            .map_err(|error| FileError::at(curve.points[0].place, format_args!("{error}.")))?;
        let mut read = drawn(curve, options)?;
        // Thousands of sites would each say the same under their own name.
        read.notes[0] = read.notes[0].replace(&format!("{:?}", curve.label()), "each site's own");
        read.notes.into_iter().for_each(|note| add_note(notes, note));
        let mut partial = Vec::new();
        for day in read.days.iter().filter(|day| days::has_values(day)) {
            match whole(day, options, notes)? {
                Some(mw) => days.entry(day.date).or_default().push(site(&id, &mw, options)),
                None => partial.push(day.date),
            }
        }
        if !partial.is_empty() {
            add_note(
                notes,
                format!("Left out, since {id} lacks some of their readings: {}.", spans(partial)),
            );
        }
    }
    if days.is_empty() {
        return Err(FileError::new(
            "No site has a whole day of readings. A register needs one at each end of the day.",
        ));
    }
    let bodies = days.iter().flat_map(|(date, sites)| {
        let body = move |part| json!({"market_date": date, "unit": "MW", "sites": part});
        in_parts(sites).into_iter().map(body)
    });
    Ok(bodies.collect())
}

fn by_site<'a>(
    mut all: Vec<Curve<'a>>,
    options: &Options,
) -> Result<BTreeMap<String, Vec<Curve<'a>>>, FileError> {
    if let Some(id) = &options.resource {
        keep_resource(&mut all, id)?;
        return Ok([(id.to_string(), all)].into());
    }
    let is_keyed = all.iter().any(|curve| curve.key(Role::Resource).is_some());
    if !is_keyed && all.len() == 1 {
        return Err(FileError::new(
            "The table does not say whose readings these are. Add a column \"resource\", or pass --resource.",
        ));
    }
    let id = |curve: &Curve<'_>| match is_keyed {
        true => curve.key(Role::Resource).unwrap_or_default().to_owned(),
        false => without_unit(&curve.heading).to_owned(),
    };
    let mut sites = grouped(all, id);
    sites.retain(|id, _| !is_total(id));
    Ok(sites)
}

/// `site-7` of `site-7 (kWh)`.
fn without_unit(heading: &str) -> &str {
    let split = heading.rfind(['(', '[', '（', ' ']).map(|at| heading.split_at(at));
    split
        .filter(|(_, unit)| Unit::spelt_by(unit).is_some())
        .map_or(heading, |(id, _)| id.trim_end())
}

/// In MW, positive for consumption.
fn drawn(curve: &Curve<'_>, options: &Options) -> Result<Days, FileError> {
    let measure = quantity::measure(curve, options)?;
    let positive = direction::positive(curve, Positive::Consumption, options)?;
    let is_register = options.cumulative || quantity::is_counter(curve);
    let mut read = match is_register {
        true => quantity::of_register(curve, measure, options)?,
        false => quantity::as_power(curve, measure, options)?,
    };
    if !is_register && measure.is_energy && only_rises(&read.days) {
        let cause = format!(
            "{:?} only rises, as a register does. If it is one, pass --cumulative; if not, give it as power.",
            curve.label()
        );
        return Err(FileError::at(curve.points[0].place, cause));
    }
    if !is_register {
        direction::check_marks(curve, positive, options)?;
    }
    let sign = if positive == Positive::Delivery {
        read.reverse_signs();
        "its signs are reversed, so that positive is consumption"
    } else {
        "positive is consumption"
    };
    let form = if is_register { "a register" } else { "for each interval" };
    let note = format!("The reading is {:?}, {form}, in {}; {sign}.", curve.label(), measure.name);
    read.notes.insert(0, note);
    Ok(read)
}

/// A site that starts up once and then runs flat is not taken for a register.
fn only_rises(days: &[Day]) -> bool {
    let known: Vec<&Decimal> = days.iter().flat_map(|day| &day.values).flatten().collect();
    known.is_sorted() && known.windows(2).filter(|pair| pair[0] < pair[1]).count() > 2
}

fn whole(
    day: &Day,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Option<Series<Decimal>>, FileError> {
    let day = fitted(day, options, notes)?;
    let (interval_minutes, date) = (day.interval_minutes, day.date);
    Ok(complete(&day.values).map(|values| Series { interval_minutes, date, values }))
}

fn site(id: &Id, mw: &Series<Decimal>, options: &Options) -> Value {
    let mut site = json!({"id": id, "readings": printed(mw, |mw| mw)});
    if options.event {
        site["event"] = json!(true);
    }
    site
}
