//! How far a halt has come: each unit's answer, and the pool's.

use std::collections::BTreeMap;
use std::io;
use std::process::ExitCode;

use serde_json::json;
use vppflow_client::{Error, HaltReport, Journal, UnitState};
use vppflow_domain::id::Token;

use super::{Printer, decision, plain, table};

type States = BTreeMap<Token, UnitState>;

const REMEDY: &str =
    "Run this again to ask anew, or `vppflow local-stop` at the gateway's machine.";

pub fn report(out: Printer, report: &HaltReport) -> io::Result<ExitCode> {
    // A program finds the result on the last line, and a person the units.
    let states = report.units();
    if out.json {
        units(out, &states)?;
    }
    journal(out, report)?;
    if !out.json {
        units(out, &states)?;
    }
    if report.journal.is_rejection() {
        if report.is_at_a_gateway() {
            eprintln!("A gateway took the halt, and keeps its units halted until a resume.");
        }
        return Ok(ExitCode::FAILURE);
    }
    if let Some(reason) = report.refusal.as_ref().filter(|_| !report.is_confirmed()) {
        eprintln!("A gateway refused the halt: {}.", plain(reason));
    }
    if !report.knows_the_units() {
        eprintln!("error: no unit is known to have stopped. {REMEDY}");
        return Ok(ExitCode::FAILURE);
    }
    verdict(out, &states, REMEDY)
}

fn journal(out: Printer, report: &HaltReport) -> io::Result<()> {
    let state = match &report.journal {
        Journal::Decided(events) => return decision::print(out, events).map(drop),
        Journal::Undecided | Journal::Failed(Error::NoResult { .. }) => {
            "no worker has decided it yet. See `vppflow status`.".into()
        }
        Journal::Failed(error) => error.to_string(),
    };
    out.note(format!("The pool has not journalled the halt: {state}"))?;
    if report.is_at_a_gateway() {
        out.note("A gateway holds it, and has it journalled as soon as it can be.")?;
    }
    Ok(())
}

/// A table, or under `--json` a line for each unit, shaped like the events beside it.
pub fn units(out: Printer, states: &States) -> io::Result<()> {
    if out.json {
        return states.iter().try_for_each(|(unit, state)| {
            let mut data = json!(state);
            (data["unit_id"], data["confirmed"]) = (json!(unit), json!(state.is_confirmed()));
            out.as_json(&json!({"type": "UnitAnswer", "data": data}))
        });
    }
    let row = |(unit, state): (&Token, &UnitState)| {
        let confirmed = if state.is_confirmed() { "yes" } else { "NO" };
        [unit.to_string(), confirmed.into(), state.to_string()]
    };
    if !states.is_empty() {
        out.line(table(["unit", "confirmed", "answer"], states.iter().map(row)))?;
    }
    Ok(())
}

/// Says whether all have confirmed, and gives the exit status for that.
pub fn verdict(out: Printer, states: &States, remedy: &str) -> io::Result<ExitCode> {
    let (all, missing) = (states.len(), states.values().filter(|it| !it.is_confirmed()).count());
    if missing > 0 {
        eprintln!("error: {missing} of {all} units did not confirm, and may still run. {remedy}");
        return Ok(ExitCode::FAILURE);
    }
    if all > 0 {
        out.aside("Each of these units is under its own control, or at its fallback.")?;
    }
    Ok(ExitCode::SUCCESS)
}
