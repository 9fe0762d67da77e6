//! Which command is in force for each unit and date.
//!
//! The commands of other gateways' units are kept too, so that a unit which is added to the file
//! gets the command that it is already under.

use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use vppflow_client::Received;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::Token;
use vppflow_domain::input::Failure;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::settings::Mode;
use vppflow_domain::time::{Date, Timestamp};

use crate::Error;
use crate::store::{Change, Store};

const PREFIX: &str = "command/";
/// A gateway is not told its market's zone. These are the first and the last to see a date.
const FIRST_ZONE: Offset = Offset::constant(14);
const LAST_ZONE: Offset = Offset::constant(-12);

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Held {
    pub(super) unit: Token,
    pub(super) date: Date,
    pub(super) revision: u32,
    pub(super) digest: Digest,
    /// When its day is over, which for a halt is later than its permit's end.
    pub(super) day_ends: Timestamp,
    pub(super) event: CloudEvent,
    delivered: bool,
}

impl Held {
    pub(super) fn key(&self) -> String {
        format!("{PREFIX}{}/{}", self.date, self.unit)
    }

    pub(super) fn is_over(&self) -> bool {
        self.day_ends <= now()
    }
}

pub(super) enum Taken {
    /// It is stored, and is to be delivered.
    InForce(Held),
    Unfit(Held, Failure),
    Ignored,
}

/// Checks a command, and stores it if it is the highest revision for its unit and date.
pub(super) fn take(store: &Store, pool: &Token, received: Received) -> Result<Taken, Error> {
    let Received { subject, event, .. } = received;
    if event.event_type != "DispatchCommand" {
        return Ok(Taken::Ignored);
    }
    let data = event.data.as_deref().map_or("null", |data| data.get());
    let command = match serde_json::from_str::<DispatchCommand>(data) {
        Ok(command) => command,
        Err(error) => {
            tracing::error!(event = event.id, subject, %error, "cannot read a command");
            return Ok(Taken::Ignored);
        }
    };
    let (permit, date) = (command.permit, command.market_date);
    if ends_everywhere(date) <= now() {
        return Ok(Taken::Ignored);
    }
    let is_halt = event.time.is_some_and(|issued| permit.not_after() <= issued);
    let mut held = Held {
        unit: command.unit_id.clone(),
        date,
        revision: permit.revision(),
        digest: permit.digest(),
        day_ends: if is_halt { ends_everywhere(date) } else { permit.not_after() },
        event,
        delivered: false,
    };
    let (unit, revision) = (held.unit.as_str(), held.revision);
    if let Some(message) = fault(&command, pool, &subject) {
        tracing::error!(unit, %date, revision, "refusing a command: {message}");
        return Ok(Taken::Unfit(held, Failure::new("invalid_command", message)));
    }
    if let Some(before) = store.get::<Held>(&held.key())? {
        if before.revision >= revision {
            if before.event.id != held.event.id {
                let holds = before.revision;
                tracing::warn!(unit, %date, revision, holds, "ignoring a command that is no newer");
            }
            return Ok(Taken::Ignored);
        }
        held.day_ends = before.day_ends.max(permit.not_after());
    }
    store.write([Change::put(held.key(), &held)])?;
    Ok(Taken::InForce(held))
}

/// Why no device may be given this command, if none may.
fn fault(command: &DispatchCommand, pool: &Token, subject: &str) -> Option<String> {
    let DispatchCommand { unit_id, market_date: date, mode, mw, setpoints, permit } = command;
    let (from, until) = (permit.not_before(), permit.not_after());
    let mut series = setpoints.iter().map(|setpoint| &setpoint.mw).chain([mw]);
    // A halt before its day begins has an empty permit, at the time of the halt.
    let is_of_the_day = midnight(*date, FIRST_ZONE) <= from && until <= ends_everywhere(*date);
    Some(if *mode != Mode::Live {
        "it is a simulation's".into()
    } else if subject != format!("vpp.out.{pool}.dispatch.{unit_id}") {
        format!("it is for {unit_id}, but came on {subject}")
    } else if let Some(other) = series.find(|series| series.date != *date) {
        format!("it is for {date}, but has set-points for {}", other.date)
    } else if from > until || (from < until && !is_of_the_day) {
        format!("it is for {date}, but its permit runs from {from} to {until}")
    } else {
        return None;
    })
}

pub(super) fn undelivered(store: &Store) -> Result<Vec<Held>, Error> {
    let all = store.scan::<Held>(PREFIX, "", usize::MAX)?.into_iter().map(|(_, held)| held);
    Ok(all.filter(|held| !held.delivered).collect())
}

/// Notes a delivery, unless a newer revision has come meanwhile.
pub(super) fn mark_delivered(store: &Store, held: Held) -> Result<(), Error> {
    if store.get::<Held>(&held.key())?.is_some_and(|stored| stored.revision == held.revision) {
        store.write([Change::put(held.key(), &Held { delivered: true, ..held })])?;
    }
    Ok(())
}

/// Removes the dates for which [`take`] takes nothing any more.
pub(super) fn forget_past_days(store: &Store) -> Result<(), Error> {
    let all = store.scan::<Held>(PREFIX, "", usize::MAX)?.into_iter();
    let past = all.filter(|(_, held)| ends_everywhere(held.date) <= now());
    store.write(past.map(|(key, _)| Change::remove(key)))
}

fn ends_everywhere(date: Date) -> Timestamp {
    midnight(date.plus_days(1), LAST_ZONE)
}

fn midnight(date: Date, zone: Offset) -> Timestamp {
    let instant = zone.to_timestamp(date.civil().into());
    Timestamp::new(instant.expect("a date is far from the ends of the calendar"))
}

fn now() -> Timestamp {
    Timestamp::new(jiff::Timestamp::now())
}
