//! What resources are expected to deliver, and connections to consume.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use vppflow_domain::id::Id;
use vppflow_domain::time::Date;

use super::daily::{grouped, keep_resource, whole_days};
use super::quantity::{FLAG, without_unit};
use super::{direction, in_lists, power};
use crate::curves::{self, Curve, Role};
use crate::error::Faults;
use crate::prices::choice::{self, ACTUAL, FORECAST};
use crate::sheet::Sheet;
use crate::table::is_total;
use crate::unit::without_units;
use crate::words::{Terms, Words};
use crate::{FileError, Options, Positive};

const MEDIAN: Terms = "expected|median| p 50 ";
/// Words that say what a figure is, and not whose.
const NO_ID: Terms =
    "value|power|output|generation|estimate|load|consumption|leistung|功率|出力|负荷";

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let mut all = curves::joined(curves::find(sheets, options, notes)?, |_| ());
    if let Some(wanted) = &options.quantity_column {
        all = curves::named(&all, FLAG, wanted)?.into_iter().cloned().collect();
    }
    all.retain(|curve| !choice::is_price(curve) && !curve.unit().percent);
    options.resource.iter().try_for_each(|id| keep_resource(&mut all, id))?;
    let (mut days, mut faults) = (BTreeMap::<Date, Vec<_>>::new(), Faults::default());
    for ((is_load, id), group) in grouped(all, |curve| whose(curve, options)) {
        let remedy = "Add a column \"resource\" or \"connection\", or pass --resource.";
        let cause =
            format!("The table does not say whose forecast {:?} is. {remedy}", group[0].name());
        let id = id.ok_or_else(|| group[0].fault(cause))?;
        if is_total(&id) {
            continue;
        }
        let id: Id = id.parse().map_err(|error| group[0].fault(format_args!("{error}.")))?;
        let mut found = Vec::from_iter(&group);
        curves::prefer(&mut found, |curve| !Words::of(&curve.heading).has(ACTUAL));
        curves::prefer(&mut found, |curve| curve.unit().measure.is_some());
        curves::prefer(&mut found, |curve| Words::of(&curve.heading).has(MEDIAN));
        curves::sole(&found, FLAG)?;
        let (list, field, positive) = match is_load {
            true => ("connections", "load_mw", Positive::Consumption),
            false => ("resources", "expected_mw", Positive::Delivery),
        };
        let Some(read) = faults.keep(power::read(&found, positive, options)) else { continue };
        for mw in whole_days(&id, read, options, notes)? {
            days.entry(mw.date).or_default().push((list, json!({"id": id, field: mw})));
        }
    }
    faults.check()?;
    if days.is_empty() {
        return Err(FileError::new(
            "No forecast covers a whole day. Give every interval a power, with 0 at night.",
        ));
    }
    let bodies = days.into_iter().flat_map(|(date, items)| {
        in_lists(&items).into_iter().map(move |mut body| {
            body["market_date"] = json!(date);
            body
        })
    });
    Ok(bodies.collect())
}

/// Whether it is the load of a connection, and the id that its rows, a flag or its heading give.
fn whose(curve: &Curve<'_>, options: &Options) -> (bool, Option<String>) {
    let is_load = direction::of(curve) == Some(Positive::Consumption);
    let (is_load, id) = match (curve.key(Role::Resource), curve.key(Role::Connection)) {
        (None, Some(connection)) => (true, Some(connection)),
        (Some(_), connection) if is_load => (true, connection),
        (Some(resource), _) => (false, Some(resource)),
        (None, None) if let Some(id) = &options.resource => (false, Some(id.as_str())),
        (None, None) => {
            let name = without_unit(&curve.heading);
            let is_named =
                !without_units(&Words::of(name).stem(&[FORECAST, MEDIAN, NO_ID])).is_empty();
            let connection = name.strip_suffix(" load");
            (connection.is_some(), is_named.then(|| connection.unwrap_or(name)))
        }
    };
    (is_load, id.map(str::to_owned))
}
