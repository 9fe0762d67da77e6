//! The task of one Modbus device. It polls, writes what is due, and keeps the watchdog fed.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};
use vppflow_domain::limits::IMPLAUSIBLE_UNIT_RATINGS;

use super::group::{Health, Seat, Target};
use super::schedule::millisecond;
use super::session::Session;
use super::settings::{Fallback, Settings};
use crate::Undelivered::{self, Refused, Unreachable};
use crate::metrics::Metrics;
use crate::now;
use crate::readings::{Readings, Sample};

/// After so many polls in a row with no answer, a device is left out of the telemetry.
const SILENT_AFTER: u32 = 3;
/// A set-point that is undone this often is a fault, until it stays for so many polls in a row.
const UNDONE_MOST: u32 = 3;
const KEPT_LEAST: u32 = 5;
/// A timer is given whole seconds, and for many devices 0 means for ever.
const SHORTEST_TIMER: Duration = Duration::from_secs(1);

pub(crate) type Outcome = Result<(), Undelivered>;
/// Asks for the device to be brought up to date now, and takes the outcome.
pub(crate) type Ask = oneshot::Sender<Outcome>;

pub(crate) struct Driver {
    settings: Arc<Settings>,
    seat: Seat,
    asks: mpsc::Receiver<Ask>,
    readings: Arc<Readings>,
    metrics: Arc<Metrics>,
    session: Option<Session>,
    /// What the device has taken, on this connection.
    written: Option<Target>,
    feed_at: Option<Instant>,
    silent_polls: u32,
    undone_polls: u32,
    kept_polls: u32,
    /// Why the device does not do as it is told.
    refusal: Option<String>,
    /// What was last logged.
    complaint: Option<String>,
}

impl Driver {
    pub(crate) const fn new(
        settings: Arc<Settings>,
        seat: Seat,
        asks: mpsc::Receiver<Ask>,
        readings: Arc<Readings>,
        metrics: Arc<Metrics>,
    ) -> Self {
        Self {
            settings,
            seat,
            asks,
            readings,
            metrics,
            session: None,
            written: None,
            feed_at: None,
            silent_polls: 0,
            undone_polls: 0,
            kept_polls: 0,
            refusal: None,
            complaint: None,
        }
    }

    /// The first poll is at once. The second comes after `stagger`, a share of the usual time, so
    /// that a gateway's devices are not all polled together.
    pub(crate) async fn run(mut self, stagger: f64) {
        let (mut changes, mut asks, mut tried) = (self.seat.changes(), Vec::new(), None);
        let (mut poll_at, mut pause) = (Instant::now(), self.settings.poll.mul_f64(stagger));
        loop {
            changes.mark_unchanged();
            asks.extend(std::iter::from_fn(|| self.asks.try_recv().ok()));
            let (target, changes_at) = self.seat.target(millisecond(now()));
            let is_poll_due = poll_at <= Instant::now();
            if is_poll_due {
                poll_at = (poll_at + pause).max(Instant::now() + pause / 2);
                pause = self.settings.poll;
            }
            let is_new = tried.replace(target) != Some(target);
            if is_poll_due || is_new || self.is_feed_due() || !asks.is_empty() {
                let outcome = self.visit(target, is_poll_due, !asks.is_empty()).await;
                asks.drain(..).for_each(|ask: Ask| drop(ask.send(outcome.clone())));
            }
            let left = changes_at.saturating_sub(millisecond(now())).max(0).cast_unsigned();
            let change_at = Instant::now() + Duration::from_millis(left).min(self.settings.poll);
            tokio::select! {
                () = sleep_until(poll_at.min(change_at).min(self.feed_at.unwrap_or(poll_at))) => {}
                Ok(()) = changes.changed() => {}
                Some(ask) = self.asks.recv() => asks.push(ask),
            }
        }
    }

    fn is_feed_due(&self) -> bool {
        self.feed_at.is_some_and(|at| at <= Instant::now())
    }

    async fn visit(&mut self, target: Target, is_poll_due: bool, is_asked: bool) -> Outcome {
        let (was_connected, began) = (self.session.is_some(), Instant::now());
        let mut visited = self.exchange(target, is_poll_due, is_asked).await;
        // Many devices close a connection that they find idle, which is no silence.
        let has_closed = was_connected && began.elapsed() < self.settings.patience;
        if has_closed && matches!(visited, Err(Unreachable(_))) {
            self.disconnect();
            visited = self.exchange(target, is_poll_due, is_asked).await;
        }
        self.metrics.polls.inc_by(is_poll_due.into());
        self.metrics.polls_failed.inc_by((is_poll_due && visited.is_err()).into());
        let resource = self.settings.resource.clone();
        let (sample, health) = match &visited {
            Ok(None) if self.refusal.is_none() => return Ok(()),
            Ok(sample) => {
                let mut sample = sample.clone().unwrap_or_default();
                sample.mw = sample.mw.map(|mw| self.possible(mw));
                let health = match (&self.refusal, &sample.fault) {
                    (Some(_), _) => Health::Refusing,
                    (None, Some(_)) => Health::Faulted,
                    (None, None) => Health::Well,
                };
                sample.fault = sample.fault.or_else(|| self.refusal.clone());
                (sample, health)
            }
            Err(Refused(why)) => {
                (Sample { fault: Some(why.clone()), ..Sample::default() }, Health::Unknown)
            }
            Err(Unreachable(why)) => {
                self.disconnect();
                self.complain(Some(why));
                self.seat.set_health(Health::Unknown);
                self.silent_polls = self.silent_polls.saturating_add(is_poll_due.into());
                if self.silent_polls == SILENT_AFTER {
                    self.readings.record_silence(&resource);
                }
                return visited.map(drop);
            }
        };
        self.silent_polls = 0;
        self.complain(sample.fault.as_ref());
        // Health changes the target, so a device could otherwise flap as fast as it answers.
        if is_poll_due || health != Health::Well {
            self.seat.set_health(health);
        }
        self.readings.record(&resource, sample, Instant::now().into_std());
        match &self.refusal {
            Some(why) => Err(Refused(why.clone())),
            // A device that cannot be read has still been told, as a halt must know.
            None if self.written == Some(target) => Ok(()),
            None => visited.map(drop),
        }
    }

    /// Writes first, since doing less never waits. It gives a sample if it has polled.
    async fn exchange(
        &mut self,
        target: Target,
        is_poll_due: bool,
        is_asked: bool,
    ) -> Result<Option<Sample>, Undelivered> {
        let is_new = self.session.is_none();
        if is_new {
            self.session = Some(Session::open(&self.settings).await?);
        }
        let is_write_due = self.written != Some(target) || self.is_feed_due();
        if is_write_due {
            self.write(target).await?;
        }
        // Whoever asks must learn whether the device is still there.
        let must_answer = is_asked && !is_write_due;
        if !(is_poll_due || is_new || must_answer) {
            return Ok(None);
        }
        let polled = self.session().poll().await?;
        match polled.undone {
            Some(undone) => {
                (self.undone_polls, self.kept_polls) = (self.undone_polls.saturating_add(1), 0);
                self.write(target).await?;
                if self.undone_polls >= UNDONE_MOST {
                    self.refusal = Some(format!("something else controls it: {undone}"));
                }
            }
            None if self.written.is_some() && self.undone_polls > 0 => {
                self.kept_polls += 1;
                if self.kept_polls == KEPT_LEAST {
                    (self.undone_polls, self.refusal) = (0, None);
                }
            }
            None => {}
        }
        Ok(Some(polled.sample))
    }

    /// A refusal is kept and not returned, so that the device is still polled.
    async fn write(&mut self, target: Target) -> Outcome {
        if target == Target::Untouched {
            return Ok(());
        }
        self.metrics.writes.inc();
        let outcome = self.try_write(target).await;
        self.written = Some(target).filter(|_| outcome.is_ok());
        self.metrics.writes_failed.inc_by(outcome.is_err().into());
        match outcome {
            // Only a poll shows that a set-point stays.
            Ok(()) if self.undone_polls >= UNDONE_MOST && !self.is_released(target) => {}
            Ok(()) => self.refusal = None,
            Err(Refused(why)) => {
                // It must not stay on an earlier set-point. The first refusal is the one to tell.
                if target != Target::Fallback
                    && let Err(silence @ Unreachable(_)) = self.try_write(Target::Fallback).await
                {
                    return Err(silence);
                }
                (self.refusal, self.feed_at) = (Some(why), None);
            }
            Err(silence) => return Err(silence),
        }
        Ok(())
    }

    async fn try_write(&mut self, target: Target) -> Outcome {
        let (watchdog, began) = (self.settings.watchdog, Instant::now());
        let (mw, time) = match (target, self.settings.fallback) {
            (Target::Setpoint { mw, permitted_until }, _) => {
                let left = (permitted_until - millisecond(now())).max(0).cast_unsigned() / 1_000;
                (mw, watchdog.map(|it| it.min(Duration::from_secs(left)).max(SHORTEST_TIMER)))
            }
            (_, Fallback::Mw(mw)) => (mw, watchdog),
            (_, Fallback::OwnControl) => {
                self.feed_at = None;
                return self.session().release().await;
            }
        };
        self.feed_at = time.map(|time| began + time / 2);
        self.session().command(mw, time).await
    }

    /// One wild sample would pass for a likely figure once it is in an interval's mean.
    fn possible(&self, mw: f64) -> f64 {
        let rating = self.settings.rating_mw.end().max(-self.settings.rating_mw.start());
        if mw.abs() < rating * IMPLAUSIBLE_UNIT_RATINGS as f64 { mw } else { f64::NAN }
    }

    fn is_released(&self, target: Target) -> bool {
        target == Target::Fallback && self.settings.fallback == Fallback::OwnControl
    }

    const fn session(&mut self) -> &mut Session {
        self.session.as_mut().expect("it has connected")
    }

    fn disconnect(&mut self) {
        (self.session, self.written, self.feed_at) = (None, None, None);
    }

    fn complain(&mut self, complaint: Option<&String>) {
        if self.complaint.as_ref() != complaint {
            let resource = self.settings.resource.as_str();
            match complaint {
                Some(complaint) => tracing::warn!(resource, "{complaint}"),
                None => tracing::info!(resource, "it works again"),
            }
            self.complaint = complaint.cloned();
        }
    }
}
