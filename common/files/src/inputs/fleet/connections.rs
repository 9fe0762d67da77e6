//! Grid connections: in rows of their own, or as limits in the rows of their resources.

use std::collections::BTreeMap;
use std::iter::successors;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::error::Faults;
use crate::inputs::records::Record;
use crate::sheet::Place;
use crate::wording::{add_note, listed};

/// Ends the walk up a tree whose parents form a circle, which the pool refuses.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
struct Connection<'r> {
    parent: Option<&'r str>,
    figures: BTreeMap<&'static str, (Decimal, Place<'r>)>,
    /// The resources that hang on it for being in its unit.
    members: Vec<&'r str>,
}

/// The connections, each after its parent. A figure in a resource's row is that of the connection
/// that the row names. If it names none, its whole unit shares one that has the unit's id.
pub fn of<'r>(
    own_rows: &'r [Record<'r>],
    resource_rows: &'r [Record<'r>],
    resources: &mut [Value],
    notes: &mut Vec<String>,
    faults: &mut Faults,
) -> Vec<Value> {
    let mut all = BTreeMap::<&str, Connection<'_>>::new();
    for (row, id) in own_rows.iter().filter_map(|row| Some((row, row.text("id")?))) {
        let connection = all.entry(id).or_default();
        connection.parent = row.text("parent");
        connection.take(id, row, faults);
    }
    let mut units = Vec::new();
    for row in resource_rows.iter().filter(|row| figures(row).next().is_some()) {
        let Some(id) = row.text("connection_id").or(row.text("unit_id")) else { continue };
        all.entry(id).or_default().take(id, row, faults);
        units.extend(row.lacks("connection_id").then_some(id));
    }
    // Read as another unit, a slip of the shift key would lift the shared limit.
    let units = BTreeMap::from_iter(units.into_iter().map(|unit| (unit.to_lowercase(), unit)));
    for (row, resource) in resource_rows.iter().zip(resources) {
        // A cell that is merged over a unit's rows has its figure in the first only.
        let own = row.text("unit_id").unwrap_or_default();
        if let Some(&unit) = units.get(&own.to_lowercase()).filter(|_| row.lacks("connection_id")) {
            if own != unit {
                faults.add(row.place("unit_id").fault(format_args!(
                    "differs from {unit:?} only in case. Write both alike, or give each row a connection_id."
                )));
            }
            resource["connection_id"] = json!(unit);
            all.entry(unit).or_default().members.extend(row.text("id"));
        }
    }
    let mut ids = Vec::from_iter(all.keys().copied());
    ids.sort_by_cached_key(|&id| {
        successors(Some(id), |id| all.get(id)?.parent).take(MAX_DEPTH).count()
    });
    ids.into_iter().map(|id| all[id].json(id, notes)).collect()
}

/// Each with the column that it is in. One limit for both ways gives way to a direction's own.
fn figures<'r>(row: &Record<'r>) -> impl Iterator<Item = (&'static str, Decimal, Place<'r>)> {
    let both = "connection_mw";
    let all =
        [["export_mw", both], ["import_mw", both], ["load_mw"; 2], ["retail_price_per_mwh"; 2]];
    all.into_iter().filter_map(|names| {
        names.iter().find_map(|name| Some((names[0], row.figure(name)?, row.place(name))))
    })
}

impl<'r> Connection<'r> {
    fn take(&mut self, id: &str, row: &Record<'r>, faults: &mut Faults) {
        for (name, mw, place) in figures(row) {
            let &mut (known, earlier) = self.figures.entry(name).or_insert((mw, place));
            if known != mw {
                return faults.add(place.fault(format_args!(
                    "differs from {earlier}, and both are figures of the connection {id:?}. Give \
                     them one figure, or each row its own connection_id."
                )));
            }
        }
    }

    fn json(&self, id: &str, notes: &mut Vec<String>) -> Value {
        if !self.members.is_empty() {
            let limits = listed(self.figures.iter().map(|(name, (mw, _))| format!("{name} {mw}")));
            let members = listed(self.members.iter().map(|id| format!("{id:?}")));
            add_note(
                notes,
                format!("The unit {id:?} is behind one connection ({limits}): {members}."),
            );
        }
        let figures = self.figures.iter().map(|(&name, (mw, _))| (name, json!(mw)));
        let ids = [("id", id)].into_iter().chain(self.parent.map(|parent| ("parent", parent)));
        ids.map(|(name, id)| (name, json!(id))).chain(figures).collect()
    }
}
