//! Raw readings of sites: rows that name their resource, or a column for each.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::id::Id;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;

use super::daily::{METERED, grouped, keep_resource, whole_days};
use super::quantity::{self, without_unit};
use super::{direction, in_parts, power};
use crate::curves::{self, Curve, Role};
use crate::error::Faults;
use crate::prices::choice;
use crate::sheet::Sheet;
use crate::table::is_total;
use crate::{FileError, Options, Positive};

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let all = curves::joined(curves::find(sheets, options, notes)?, choice::stage);
    let (mut days, mut faults) = (BTreeMap::<Date, Vec<Value>>::new(), Faults::default());
    let is_by_column = options.resource.is_none() && !is_keyed(&all);
    for (id, group) in by_site(all, options)? {
        // A column that is headed with a site's name needs no other sign of what it is.
        let id: Id = id.parse().map_err(|error| group[0].fault(format_args!("{error}.")))?;
        let options = &Options { resource: Some(id.clone()), ..options.clone() };
        let parts = quantity::choose(&group, METERED, options)?;
        let Some(mut read) = faults.keep(power::read(&parts, Positive::Consumption, options))
        else {
            continue;
        };
        if is_by_column {
            // Thousands of sites would each say the same under their own name.
            let name = format!("{:?}", parts[0].label());
            read.notes[0] = read.notes[0].replace(&name, "in the column of each site's name");
        }
        for mw in whole_days(&id, read, options, notes)? {
            days.entry(mw.date).or_default().push(site(&id, &mw, options));
        }
    }
    faults.check()?;
    if days.is_empty() {
        return Err(FileError::new(format!(
            "No site has a whole day of readings. Every interval needs a figure, and a register one \
             at each end of the day. {}",
            notes.last().map_or("", String::as_str)
        )));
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
    let is_named = || options.sites.iter().any(|id| id.as_str() == without_unit(&all[0].heading));
    let is_one_meter = || direction::are_parts(&Vec::from_iter(&all)) && !is_named();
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

fn site(id: &Id, mw: &Series<Decimal>, options: &Options) -> Value {
    let mut site = json!({"id": id, "readings": mw});
    if options.event {
        site["event"] = json!(true);
    }
    site
}
