//! Paths into events. Each starts with a type: `ProposalCreated.payload.cost`.

use serde_json::Value;
use vppflow_domain::event::Event;

use crate::matching::{Matcher, Spot, is_for_a_list};
use crate::node::{Entry, Fault, Place, Shape};

/// Leads to the type of every event, in order.
const TYPES: &str = "types";

/// Refuses a type that does not exist, of which `none` would always be true.
pub fn check_path(path: &str, place: &Place) -> Result<(), Fault> {
    let (name, _) = split(path);
    let known = || Event::catalogue().into_iter().map(|event| event.name).chain([TYPES]);
    match known().any(|known| known == name) {
        true => Ok(()),
        false => Err(place.unknown(name, "a type of event", known())),
    }
}

pub fn check(matcher: &mut Matcher<'_>, entry: &Entry, events: &[Value]) -> Result<(), Fault> {
    let ((name, path), pattern) = (split(&entry.key), &entry.value);
    let all = all(name, events);
    let takes_all = match &pattern.shape {
        _ if name == TYPES || !path.is_empty() => name == TYPES || is_for_a_list(path),
        Shape::List(_) => true,
        Shape::Map(entries) => entries.first().is_some_and(|first| is_for_a_list(&first.key)),
        Shape::Bare(count) | Shape::Quoted(count) => {
            let count = if count == "none" { Ok(0) } else { count.parse::<usize>() };
            let count = count.map_err(|_| {
                pattern.fault("Give `none`, a count, the event's fields, or a list of events.")
            })?;
            if all.len() != count {
                matcher.differs(name, pattern, tally(&all, events));
            }
            return Ok(());
        }
    };
    match pick(name, all, takes_all, events) {
        Ok(spot) => matcher.check_at(path, pattern, &spot)?,
        Err(tally) => matcher.differs(&format!("one {}", entry.key), pattern, tally),
    }
    Ok(())
}

/// The value that a path leads to.
pub fn find(path: &str, events: &[Value]) -> Result<Value, String> {
    let (name, path) = split(path);
    let spot = pick(name, all(name, events), name == TYPES || is_for_a_list(path), events);
    Ok(spot.map_err(|tally| format!("This needs one {name}, and found {tally}."))?.at(path)?.value)
}

fn split(path: &str) -> (&str, &str) {
    path.split_once('.').unwrap_or((path, ""))
}

fn all(name: &str, events: &[Value]) -> Vec<Value> {
    let field = if name == TYPES { "type" } else { "data" };
    let named = events.iter().filter(|event| name == TYPES || event["type"] == name);
    named.map(|event| event[field].clone()).collect()
}

fn pick(
    name: &str,
    mut all: Vec<Value>,
    takes_all: bool,
    events: &[Value],
) -> Result<Spot, String> {
    match (takes_all, all.len()) {
        (true, _) => Ok(Spot::new(name, all.into())),
        (false, 1) => Ok(Spot::new(name, all.remove(0))),
        (false, _) => Err(tally(&all, events)),
    }
}

/// How many there were, and what happened in their place.
fn tally(found: &[Value], events: &[Value]) -> String {
    let told = |event: &Value| {
        let name = event["type"].as_str().unwrap_or_default();
        let reason = event["data"]["reasons"][0].as_str();
        reason.map_or_else(|| name.to_owned(), |reason| format!("{name} ({reason})"))
    };
    format!("{}, among [{}]", found.len(), Vec::from_iter(events.iter().map(told)).join(", "))
}
