//! Raw readings of sites: rows that name their resource, or a column for each.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::id::Id;
use vppflow_domain::series::{Series, complete};
use vppflow_domain::time::Date;

use super::daily::{METERED, fitted, grouped, keep_resource, printed};
use super::quantity::{self, without_unit};
use super::{direction, in_parts, power};
use crate::curves::{self, Curve, Role};
use crate::days::{self, Day, spans};
use crate::prices::choice;
use crate::sheet::Sheet;
use crate::table::is_total;
use crate::wording::add_note;
use crate::{FileError, Options, Positive};

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let all = curves::joined(curves::find(sheets, options, notes)?, choice::stage);
    all.iter().try_for_each(power::check_is_unscaled)?;
    let mut days = BTreeMap::<Date, Vec<Value>>::new();
    let is_by_column = options.resource.is_none() && !is_keyed(&all);
    for (id, group) in by_site(all, options)? {
        // A column that is headed with a site's name needs no other sign of what it is.
        let id: Id = id.parse().map_err(|error| group[0].fault(format_args!("{error}.")))?;
        let options = &Options { resource: Some(id.clone()), ..options.clone() };
        let parts = quantity::choose(&group, METERED, options)?;
        let mut read = power::read(&parts, Positive::Consumption, options)?;
        if is_by_column {
            // Thousands of sites would each say the same under their own name.
            let name = format!("{:?}", parts[0].label());
            read.notes[0] = read.notes[0].replace(&name, "in the column of each site's name");
        }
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
    let mut bodies = Vec::new();
    for (date, sites) in days {
        let body = |part| json!({"market_date": date, "unit": "MW", "sites": part});
        bodies.extend(in_parts(&sites).into_iter().map(body));
    }
    Ok(bodies)
}

fn is_keyed(all: &[Curve<'_>]) -> bool {
    all.iter().any(|curve| curve.key(Role::Resource).is_some())
}

fn by_site<'a>(
    mut all: Vec<Curve<'a>>,
    options: &Options,
) -> Result<BTreeMap<String, Vec<Curve<'a>>>, FileError> {
    if let Some(id) = &options.resource {
        keep_resource(&mut all, id)?;
        return Ok([(id.to_string(), all)].into());
    }
    let is_keyed = is_keyed(&all);
    let is_one_meter = || direction::are_parts(&Vec::from_iter(&all));
    if !is_keyed && (is_one_meter() || all[0].heading.is_empty()) {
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
