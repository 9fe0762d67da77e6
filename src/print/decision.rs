//! What an input led to: a few lines, however large the fleet.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::process::ExitCode;

use vppflow_domain::event::{AlertState, Event, InputHandled, Outcome};
use vppflow_domain::kind::Kind;
use vppflow_domain::output::CloudEvent;

use super::events::{aligned, line};
use super::{Printer, grouped, listed, plain};

/// A summary lists this many events of one type. Beyond that it counts them.
const ALIKE_LISTED: usize = 5;

/// Prints what an input led to, and gives the exit status for its result.
pub fn print(out: Printer, events: &[CloudEvent]) -> io::Result<ExitCode> {
    let result = events.last().and_then(|last| match last.event() {
        Ok(Event::InputHandled(result)) => Some(result),
        _ => None,
    });
    let Some(InputHandled { kind, id, outcome, error, ignored_fields, .. }) = result else {
        return Err(io::Error::other("the worker's answer has no result"));
    };
    if out.json {
        events.iter().try_for_each(|event| out.as_json(event))?;
    } else {
        let name = id.map_or_else(|| kind.clone(), |id| id.to_string());
        let word = outcome.to_string().to_lowercase();
        match &error {
            Some(error) => {
                eprintln!("{word}: {} ({})\n  {}", plain(&name), error.code, plain(&error.message))
            }
            None => {
                out.note(format!("{word}: {name}"))?;
                let caused = &events[..events.len() - 1];
                let lines =
                    if out.long { caused.iter().map(line).collect() } else { summary(caused) };
                lines.iter().try_for_each(|line| out.note(format!("  {line}")))?;
            }
        }
        if outcome == Outcome::Duplicate {
            let remedy = match kind.parse() {
                Ok(Kind::Pool | Kind::Envelope) => "To change it, send its next `revision`.",
                _ => "To apply it again, give it a new id.",
            };
            out.note(format!("  It was accepted before, so nothing changed. {remedy}"))?;
        }
        if !ignored_fields.is_empty() {
            out.note(format!("  Not known, and not read: {}.", ignored_fields.join(", ")))?;
        }
    }
    Ok(if error.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The events in their order, with each type that has too many in the place of its first.
fn summary(events: &[CloudEvent]) -> Vec<String> {
    let mut by_type = BTreeMap::<&str, Vec<&CloudEvent>>::new();
    events.iter().for_each(|it| by_type.entry(&it.event_type).or_default().push(it));
    let mut lines = Vec::new();
    for event in events {
        let alike = &by_type[event.event_type.as_str()];
        if alike.len() <= ALIKE_LISTED {
            lines.push(line(event));
        } else if alike[0].seq == event.seq {
            lines.extend(summed_up(alike));
        }
    }
    if by_type.values().any(|alike| alike.len() > ALIKE_LISTED) {
        let count = grouped(events.len());
        lines.push(format!("That sums up {count} events. With --long, each has a line."));
    }
    lines
}

/// Their count, after the first few that are not routine.
fn summed_up(alike: &[&CloudEvent]) -> Vec<String> {
    let (mut units, mut dates, mut accepted) = (BTreeSet::new(), BTreeSet::new(), 0);
    let (mut notable, mut resolved) = (Vec::new(), 0);
    for &event in alike {
        match event.event() {
            Ok(Event::DispatchCommand(it)) => {
                units.insert(it.unit_id.clone());
                dates.insert(it.market_date);
            }
            Ok(Event::GatewayReceipt(it)) if it.accepted => accepted += 1,
            Ok(Event::Alert(it)) if it.state == AlertState::Resolved => resolved += 1,
            _ => notable.push(event),
        }
    }
    let noun = if units.len() == 1 { "unit" } else { "units" };
    let counts = [
        (notable.len().saturating_sub(ALIKE_LISTED), "more".to_owned()),
        (units.len(), format!("{noun} on {}", listed(dates))),
        (accepted, "accepted".into()),
        (resolved, "resolved".into()),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let counts = counts
        .map(|(count, what)| aligned(&alike[0].event_type, &format!("{} {what}", grouped(count))));
    notable.into_iter().take(ALIKE_LISTED).map(line).chain(counts).collect()
}
