//! A command as a unit gets it, and the checks that it must pass first.

use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use vppflow_client::Received;
use vppflow_domain::event::{DispatchCommand, Permit};
use vppflow_domain::id::Token;
use vppflow_domain::input::{Failure, Receipt};
use vppflow_domain::output::CloudEvent;
use vppflow_domain::settings::Mode;
use vppflow_domain::time::{Date, Timestamp};

use crate::now;

/// A gateway is not told its market's zone. This is the first to see a date.
const FIRST_ZONE: Offset = Offset::constant(14);

/// A `DispatchCommand` event that is known to be readable. It is stored as that event.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "CloudEvent", into = "CloudEvent")]
pub(crate) struct Order {
    pub(crate) unit: Token,
    pub(crate) date: Date,
    pub(crate) permit: Permit,
    pub(crate) interval_minutes: u16,
    pub(crate) event: CloudEvent,
}

pub(crate) enum Checked {
    Fit(Order),
    Unfit(Order, Failure),
    /// It cannot be read, or its date is over.
    Ignored,
}

impl Order {
    pub(crate) fn check(pool: &Token, Received { subject, event, .. }: Received) -> Checked {
        let command = match command_in(&event) {
            Ok(command) => command,
            Err(error) => {
                tracing::error!(event = event.id, subject, %error, "cannot read a command");
                return Checked::Ignored;
            }
        };
        if command.market_date.ends_everywhere() <= now() {
            return Checked::Ignored;
        }
        let order = Self::new(&command, event);
        let Some(message) = fault(&command, pool, &subject) else { return Checked::Fit(order) };
        let Self { unit, date, .. } = &order;
        tracing::error!(%unit, %date, revision = order.revision(), "refusing a command: {message}");
        Checked::Unfit(order, Failure::new("invalid_command", message))
    }

    fn new(command: &DispatchCommand, event: CloudEvent) -> Self {
        let (unit, date) = (command.unit_id.clone(), command.market_date);
        Self {
            unit,
            date,
            permit: command.permit,
            interval_minutes: command.mw.interval_minutes,
            event,
        }
    }

    pub(crate) fn command(&self) -> DispatchCommand {
        command_in(&self.event).expect("it has been read")
    }

    pub(crate) const fn revision(&self) -> u32 {
        self.permit.revision()
    }

    /// Whether its permit had ended when it was issued.
    pub(crate) fn is_halt(&self) -> bool {
        self.event.time.is_some_and(|issued| self.permit.not_after() <= issued)
    }

    /// Whether a unit that holds it has anything left to follow. That can be so of a halt too, if
    /// the clock that issued it is ahead.
    pub(crate) fn runs(&self, now: Timestamp) -> bool {
        self.permit.not_before().max(now) < self.permit.not_after()
    }

    /// A halt does not say when its day ends.
    pub(crate) fn day_ends(&self) -> Timestamp {
        if self.is_halt() { self.date.ends_everywhere() } else { self.permit.not_after() }
    }

    /// An event's `id` alone does not tell, since a restored pool uses it again.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let [one, other] = [self, other].map(|it| (it.permit, &it.event.id, it.event.time));
        one == other
    }

    /// The gateway's own command, which ends this one.
    pub(crate) fn ended(&self, at: Timestamp, revision: u32, cause: &str) -> Self {
        let command = self.command().ended(at, revision);
        let event = CloudEvent {
            id: format!("{}-ended-{revision}", self.event.id),
            time: Some(at),
            cause: cause.to_owned(),
            data: Some(serde_json::value::to_raw_value(&command).expect("it has text keys")),
            ..self.event.clone()
        };
        Self::new(&command, event)
    }

    pub(crate) fn receipt(&self, error: Option<Failure>) -> Receipt {
        Receipt {
            proposal_digest: self.permit.digest(),
            unit_id: self.unit.clone(),
            revision: Some(self.revision()),
            accepted: error.is_none(),
            error,
            holds_revision: None,
        }
    }
}

impl TryFrom<CloudEvent> for Order {
    type Error = serde_json::Error;

    fn try_from(event: CloudEvent) -> serde_json::Result<Self> {
        Ok(Self::new(&command_in(&event)?, event))
    }
}

impl From<Order> for CloudEvent {
    fn from(order: Order) -> Self {
        order.event
    }
}

fn command_in(event: &CloudEvent) -> serde_json::Result<DispatchCommand> {
    serde_json::from_str(event.data.as_deref().map_or("null", |data| data.get()))
}

/// Why no device may be given this command, if none may.
fn fault(command: &DispatchCommand, pool: &Token, subject: &str) -> Option<String> {
    let DispatchCommand { unit_id, market_date: date, mode, mw, setpoints, reserves, permit } =
        command;
    let (from, until) = (permit.not_before(), permit.not_after());
    let mut series = setpoints.iter().map(|setpoint| &setpoint.mw).chain([mw]);
    // A halt before its day begins has an empty permit, at the time of the halt.
    let is_of_the_day = begins_anywhere(*date) <= from && until <= date.ends_everywhere();
    Some(if *mode != Mode::Live {
        "it is a simulation's".into()
    } else if subject != format!("vpp.out.{pool}.dispatch.{unit_id}") {
        format!("it is for {unit_id}, but came on {subject}")
    } else if let Some(other) = series.find(|series| series.date != *date) {
        format!("it is for {date}, but has set-points for {}", other.date)
    } else if let Some(other) = reserves.iter().find(|held| held.mw.date != *date) {
        format!("it is for {date}, but has reserve for {}", other.mw.date)
    } else if from > until || (from < until && !is_of_the_day) {
        format!("it is for {date}, but its permit runs from {from} to {until}")
    } else {
        return None;
    })
}

fn begins_anywhere(date: Date) -> Timestamp {
    let instant = FIRST_ZONE.to_timestamp(date.civil().into());
    Timestamp::new(instant.expect("a date is far from the ends of the calendar"))
}
