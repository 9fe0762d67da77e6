//! Keeping Alertmanager's alerts like ours. It forgets them when it restarts, so they are repeated.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tokio::time::Instant;
use vppflow_domain::event::AlertState;

use crate::{Notice, Outbox, PublicUrl};
use vppflow_connector::Error;
use vppflow_connector::db::{Change, ServiceDb};

const PREFIX: &str = "alert/";
const ALERTS_IN_A_REQUEST: usize = 500;
/// Changes that go ahead of the round. More than these wait for it.
const CHANGES_MOST: usize = 10_000;
const ROUND_INTERVAL: Duration = Duration::from_secs(60);
/// Alertmanager ends an alert that is not repeated within this time. It is long, so that a
/// forwarder that is down does not pass for a fault that was mended.
const LIFETIME: SignedDuration = SignedDuration::from_hours(24);
/// Alertmanager takes an end that is at all in its future as none, so its clock is read this early.
const CLOCK_MARGIN: Duration = Duration::from_secs(1);

/// The store holds each alert that is firing, and each that has ended until Alertmanager knows.
#[derive(Debug)]
pub(crate) struct Mirror {
    console: Option<PublicUrl>,
    opened: Instant,
    changed: BTreeSet<String>,
    /// When the next round through every alert begins, and the key that it has got to.
    round_at: Instant,
    round_after: String,
    composed: Vec<(String, Notice)>,
    is_of_round: bool,
    /// What Alertmanager's clock said in its last answer, and when that was.
    clock: Option<(Timestamp, Instant)>,
    /// The time that was given as the present in what was last composed.
    composed_at: Timestamp,
}

impl Mirror {
    pub(crate) fn new(console: Option<PublicUrl>) -> Self {
        Self {
            console,
            opened: Instant::now(),
            changed: BTreeSet::new(),
            round_at: Instant::now(),
            round_after: String::new(),
            composed: Vec::new(),
            is_of_round: false,
            clock: None,
            composed_at: Timestamp::MIN,
        }
    }

    /// The time by Alertmanager's clock, or a little before. Until it has answered, by our own.
    fn now(&self) -> Timestamp {
        self.clock.map_or_else(Timestamp::now, |(said, at)| said + at.elapsed()) - CLOCK_MARGIN
    }
}

impl Outbox for Mirror {
    fn take(&mut self, store: &ServiceDb, mut notice: Notice) -> Result<(), Error> {
        // To Alertmanager another severity or reminder is another alert, which is why it pages again.
        // The one before must be ended.
        let family = format!("{PREFIX}{}\0", notice.key);
        let reminder = notice.reminder.map(|number| format!("/{number}")).unwrap_or_default();
        let key = format!("{family}{}{reminder}", notice.severity);
        let mut records = store.scan::<Notice>(&family, "", usize::MAX)?;
        for (its_key, before) in records.iter_mut().filter(|(_, it)| it.state == AlertState::Firing)
        {
            if *its_key == key {
                notice.time = before.time;
            }
            if notice.by.is_none() && notice.rank() >= before.rank() {
                (notice.by, notice.note) = (before.by.clone(), before.note.clone());
            }
            before.state = AlertState::Resolved;
        }
        records.push((key, notice));
        store.write(records.iter().map(|(key, notice)| Change::put(key, notice)))?;
        if self.changed.len() < CHANGES_MOST {
            self.changed.extend(records.into_iter().map(|(key, _)| key));
        }
        Ok(())
    }

    fn has_room(&self) -> bool {
        true
    }

    fn due(&self) -> Option<Instant> {
        Some(if self.changed.is_empty() { self.round_at } else { self.opened })
    }

    fn compose(&mut self, store: &ServiceDb) -> Result<Option<Value>, Error> {
        // The two take turns, so that neither a flood nor a long round holds up the other.
        let is_rounds_turn = self.round_at <= Instant::now() && !self.is_of_round;
        self.is_of_round = self.changed.is_empty() || is_rounds_turn;
        self.composed.clear();
        if self.is_of_round {
            self.composed = store.scan(PREFIX, &self.round_after, ALERTS_IN_A_REQUEST)?;
        } else {
            for key in self.changed.iter().take(ALERTS_IN_A_REQUEST) {
                self.composed.extend(store.get(key)?.map(|notice| (key.clone(), notice)));
            }
        }
        if self.composed.is_empty() {
            return self.sent(store).map(|()| None);
        }
        self.composed_at = self.now();
        let post =
            |(_, it): &(String, Notice)| postable(it, self.composed_at, self.console.as_ref());
        Ok(Some(self.composed.iter().map(post).collect()))
    }

    fn note_clock(&mut self, time: Option<Timestamp>) {
        self.clock = time.map(|time| (time, Instant::now()));
    }

    fn sent(&mut self, store: &ServiceDb) -> Result<(), Error> {
        // Its answer has shown that those times were not its own, so all of it goes again.
        let is_off = |(said, _)| !(said - ROUND_INTERVAL..=said).contains(&self.composed_at);
        if !self.composed.is_empty() && self.clock.is_some_and(is_off) {
            return Ok(());
        }
        match self.composed.get(ALERTS_IN_A_REQUEST - 1) {
            _ if !self.is_of_round => {}
            Some((last, _)) => self.round_after.clone_from(last),
            None => {
                self.round_after.clear();
                self.round_at = Instant::now() + ROUND_INTERVAL;
            }
        }
        let mut ended = Vec::new();
        for (key, notice) in self.composed.drain(..) {
            self.changed.remove(&key);
            ended.extend((notice.state == AlertState::Resolved).then(|| Change::remove(key)));
        }
        if ended.is_empty() { Ok(()) } else { store.write(ended) }
    }
}

fn postable(notice: &Notice, now: Timestamp, console: Option<&PublicUrl>) -> Value {
    let Notice { code, key, severity, state, summary, pool, time, .. } = notice;
    let mut alert = json!({
        "labels": { "alertname": code, "severity": severity, "pool": pool, "key": key },
        "annotations": { "summary": summary },
        "startsAt": now.min(*time),
        "endsAt": if *state == AlertState::Firing { now + LIFETIME } else { now },
    });
    for (group, name, value) in [
        ("labels", "reminder", notice.reminder.map(|number| number.to_string())),
        ("annotations", "acknowledged_by", notice.by.clone()),
        ("annotations", "note", notice.note.clone()),
    ] {
        value.into_iter().for_each(|value| alert[group][name] = value.into());
    }
    if let Some(console) = console {
        alert["generatorURL"] = console.link_to(notice).into();
    }
    alert
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::digest::tests::notice;

    #[test]
    fn a_round_repeats_everything_that_fires_in_pages_and_nothing_that_ended() {
        let dir = tempfile::tempdir().unwrap();
        let store = ServiceDb::open(dir.path(), "s").unwrap();
        let stored = |n: usize| {
            let state = if n == 0 { AlertState::Resolved } else { AlertState::Firing };
            Change::put(format!("{PREFIX}{n:03}"), &Notice { state, ..notice("info", "") })
        };
        store.write((0..503).map(stored)).unwrap();
        let mut mirror = Mirror::new(None);
        for expected in [[500, 3], [500, 2]] {
            for count in expected {
                assert!(mirror.due().unwrap() <= Instant::now());
                let body = mirror.compose(&store).unwrap().unwrap();
                assert_eq!(body.as_array().unwrap().len(), count);
                mirror.sent(&store).unwrap();
            }
            assert!(mirror.due().unwrap() > Instant::now());
            mirror.round_at = Instant::now();
        }
    }
}
