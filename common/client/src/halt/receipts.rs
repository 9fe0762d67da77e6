//! What a pool's own events say of its halt: the commands since, and their receipts.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::json;
use vppflow_domain::event::{Event, Permit};
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::settings::Mode;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_views::{Page, Reply};

use super::UnitState;
use crate::{Client, Error};

const EVENTS_IN_A_PAGE: usize = 200;
/// The last zone in which a date ends.
const LAST_ZONE: jiff::tz::Offset = jiff::tz::Offset::constant(-12);

#[derive(Debug, Default)]
pub(super) struct Receipts {
    /// The `seq` of the latest event that was read.
    seq: u64,
    /// The units that the halt names, unless it is for the whole pool.
    named: Option<BTreeSet<Token>>,
    commands: BTreeMap<Token, BTreeMap<Date, Command>>,
}

#[derive(Debug)]
struct Command {
    permit: Permit,
    /// False if the pool has been resumed meanwhile.
    is_halt: bool,
    state: UnitState,
}

impl Receipts {
    pub(super) fn of(named: Option<BTreeSet<Token>>) -> Self {
        Self { named, ..Self::default() }
    }

    /// Reads back from the newest event to the halt, or to where the last call ended.
    pub(super) async fn catch_up(
        &mut self,
        client: &Client,
        pool: &Token,
        patience: Duration,
    ) -> Result<(), Error> {
        let (mut news, mut newest, mut after) = (Vec::new(), self.seq, None);
        let mut sought = self.named.clone();
        'pages: loop {
            let request = json!({"reversed": true, "limit": EVENTS_IN_A_PAGE, "after": after});
            let reply = client.query(pool, "events", request.to_string().into(), patience).await?;
            let Page { items, next } = page(&reply)?;
            for event in items {
                if event.seq <= self.seq {
                    break 'pages;
                }
                newest = newest.max(event.seq);
                match (event.event_type.as_str(), &mut sought) {
                    ("PoolHalted", None) => break 'pages,
                    // Each may have been halted at another time.
                    ("UnitsHalted", Some(sought)) => {
                        if let Event::UnitsHalted(halt) = read(&event)? {
                            sought.retain(|unit| !halt.unit_ids.contains(unit));
                        }
                        if sought.is_empty() {
                            break 'pages;
                        }
                    }
                    ("DispatchCommand" | "GatewayReceipt", sought) => {
                        let event = (event.time, read(&event)?);
                        let is_sought = |unit| sought.as_ref().is_none_or(|it| it.contains(unit));
                        if unit_of(&event.1).is_some_and(is_sought) {
                            news.push(event);
                        }
                    }
                    _ => {}
                }
            }
            let Some(next) = next else { break };
            after = Some(next);
        }
        news.into_iter().rev().for_each(|(time, event)| self.take(time, event));
        self.seq = newest;
        Ok(())
    }

    pub(super) fn units(&self) -> BTreeMap<Token, UnitState> {
        let earliest = LAST_ZONE.to_datetime(jiff::Timestamp::now()).date();
        let state = |(unit, days): (&Token, &BTreeMap<Date, Command>)| {
            let open = days.iter().filter(|(date, _)| date.civil() >= earliest);
            let state = open.map(|(_, command)| command.state.clone()).reduce(UnitState::and);
            Some((unit.clone(), state?))
        };
        self.commands.iter().filter_map(state).collect()
    }

    fn take(&mut self, time: Option<Timestamp>, event: Event) {
        match event {
            Event::DispatchCommand(command) if command.mode == Mode::Live => {
                let permit = command.permit;
                let is_halt = time.is_some_and(|issued| permit.not_after() <= issued);
                let state = if is_halt {
                    UnitState::NoReceipt
                } else {
                    UnitState::Failing { message: "the pool has given it a new permit".into() }
                };
                let days = self.commands.entry(command.unit_id.clone()).or_default();
                days.insert(command.market_date, Command { permit, is_halt, state });
            }
            Event::GatewayReceipt(receipt) => {
                let mut days = self.commands.get_mut(&receipt.unit_id).into_iter().flatten();
                let is_named = |permit: Permit| {
                    permit.digest() == receipt.proposal_digest
                        && Some(permit.revision()) == receipt.revision
                };
                if let Some((_, command)) = days.find(|(_, it)| it.is_halt && is_named(it.permit)) {
                    command.state = match receipt.failure() {
                        Some(failure) => UnitState::Failing { message: failure.message },
                        None => UnitState::Ended,
                    };
                }
            }
            _ => {}
        }
    }
}

fn read(event: &CloudEvent) -> Result<Event, Error> {
    event.event().map_err(|cause| Error::malformed(&event.id, cause))
}

fn unit_of(event: &Event) -> Option<&Token> {
    match event {
        Event::DispatchCommand(command) => Some(&command.unit_id),
        Event::GatewayReceipt(receipt) => Some(&receipt.unit_id),
        _ => None,
    }
}

fn page(reply: &str) -> Result<Page<CloudEvent>, Error> {
    const WHAT: &str = "the view of events";
    let reply = Reply::read(reply).map_err(|cause| Error::malformed(WHAT, cause))?;
    reply.page().map_err(|refusal| Error::malformed(WHAT, refusal))
}
