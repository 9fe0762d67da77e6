//! The views of the plant at one moment, as tables.

use vppflow_pipeline::views::{Gate, Loading, Overview, ResourceDay, UnitNow};

use super::or_blank;
use crate::print::table;

pub fn units(all: Vec<UnitNow>) -> String {
    let header = ["Unit", "State", "Set MW", "Delivered MW", "Of", "MWh", "Last reading", "Fault"];
    let row = |it: UnitNow| {
        [
            it.unit_id.to_string(),
            it.state.to_string(),
            or_blank(it.setpoint_mw),
            or_blank(it.delivered_mw),
            or_blank(it.asked_mw),
            or_blank(it.stored_mwh),
            or_blank(it.heard_at),
            or_blank(it.fault),
        ]
    };
    table(header, all.into_iter().map(row))
}

pub fn loadings(all: Vec<Loading>) -> String {
    let header =
        ["Connection", "Commanded MW", "Measured MW", "Export MW", "Import MW", "Loading %"];
    let row = |it: Loading| {
        [
            it.connection_id.to_string(),
            it.commanded_mw.to_string(),
            or_blank(it.measured_mw),
            or_blank(it.export_mw),
            or_blank(it.import_mw),
            or_blank(it.loading_pct),
        ]
    };
    table(header, all.into_iter().map(row))
}

pub fn overview(it: Overview) -> String {
    let gate = |it: Gate| {
        let state = if it.done {
            "done".into()
        } else {
            or_blank(it.waiting_id.map(|id| format!("{id} waits")))
        };
        [it.kind.to_string(), it.market_date.to_string(), it.due_at.to_string(), state]
    };
    let mut parts = vec![format!("At {}", it.at), units(it.units)];
    parts.extend((it.connections > 0).then(|| loadings(it.loadings)));
    parts.push(table(["Next", "For", "Due", ""], it.gates.into_iter().map(gate)));
    parts.join("\n\n")
}

/// `--json` has the curves.
pub fn resource_day(ResourceDay { now, faults, .. }: ResourceDay) -> String {
    let rows = faults.into_iter().map(|it| [it.from.to_string(), or_blank(it.until), it.fault]);
    format!("{} is {}.\n\n{}", now.resource_id, now.state, table(["From", "Until", "Fault"], rows))
}
