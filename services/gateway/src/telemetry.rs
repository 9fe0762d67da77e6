//! Telling the pool what the devices have done: when a `telemetry` is made, and sending it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;
use vppflow_client::{Client, Error as NatsError};
use vppflow_connector::Error;
use vppflow_connector::backoff::pause_after;
use vppflow_connector::feed::nonce;
use vppflow_domain::id::Token;
use vppflow_domain::time::Timestamp;

use crate::intervals::Intervals;
use crate::metrics::Metrics;
use crate::now;
use crate::outbox::Outbox;
use crate::readings::{Readings, Trigger};

const RESOURCES_IN_A_PART: usize = 1_000;
/// The devices that answer within this time are in the first message. Others follow as they do.
const FIRST_AFTER: Duration = Duration::from_secs(1);
/// Changes that come within this time of a message share the next one.
const LEAST_PAUSE: Duration = Duration::from_millis(100);
/// The wall clock is read at least this often, in case it has been set.
const LONGEST_SLEEP: Duration = Duration::from_secs(10);
const LONGEST_RETRY_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Telemetry {
    pub(crate) pool: Token,
    pub(crate) gateway: Token,
    pub(crate) readings: Arc<Readings>,
    pub(crate) period: Option<Duration>,
    pub(crate) outbox: Outbox,
    pub(crate) intervals: watch::Receiver<Intervals>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) stored: Notify,
}

impl Telemetry {
    /// Makes the messages, whether or not NATS is there.
    pub(crate) async fn collect(&self) -> Result<Infallible, Error> {
        sleep(FIRST_AFTER).await;
        let (mut intervals, mut looked) = (self.intervals.clone(), now());
        self.store(Trigger::Start, looked)?;
        let mut reported = Instant::now();
        loop {
            let to_report =
                self.period.map_or(Duration::MAX, |it| it.saturating_sub(reported.elapsed()));
            let end = intervals.borrow_and_update().end_after(looked);
            let left = end.instant().duration_since(now().instant()).try_into().unwrap_or_default();
            tokio::select! {
                () = sleep(LONGEST_SLEEP.min(left).min(to_report)) => {}
                () = self.readings.changed.notified() => {}
                Ok(()) = intervals.changed() => {}
            }
            looked = now();
            // After the clock has jumped ahead, what was measured is of now and not of then.
            let is_on_time = looked.seconds_since(end) <= LONGEST_SLEEP.as_secs().cast_signed();
            if looked >= end {
                self.store(Trigger::IntervalEnd, if is_on_time { end } else { looked })?;
                reported = Instant::now();
            } else if self.is_report_due(reported) {
                // While others wait for NATS, these would only crowd the intervals' out of the outbox.
                let trigger =
                    if self.outbox.len() == 0 { Trigger::Period } else { Trigger::Change };
                self.store(trigger, looked)?;
                reported = Instant::now();
            } else {
                self.store(Trigger::Change, looked)?;
            }
            sleep(LEAST_PAUSE).await;
        }
    }

    fn is_report_due(&self, reported: Instant) -> bool {
        self.period.is_some_and(|period| reported.elapsed() >= period)
    }

    fn store(&self, trigger: Trigger, at: Timestamp) -> Result<(), Error> {
        let readings = self.readings.take(trigger, Instant::now());
        let mut parts = Vec::from_iter(readings.chunks(RESOURCES_IN_A_PART));
        match trigger {
            _ if !parts.is_empty() => {}
            Trigger::Change | Trigger::Period => return Ok(()),
            // A sign of life.
            Trigger::Start | Trigger::IntervalEnd => parts.push(&[]),
        }
        let gateway = &self.gateway;
        let body = |resources| {
            let id = format!("{gateway}:{}", nonce());
            json!({"id": id, "at": at, "gateway": gateway, "resources": resources})
        };
        let dropped = self.outbox.push(&Vec::from_iter(parts.into_iter().map(body)))?;
        if dropped > 0 {
            tracing::warn!(dropped, "too much telemetry waits for NATS: dropping the oldest");
            self.metrics.telemetry_dropped.inc_by(dropped);
        }
        self.count();
        self.stored.notify_one();
        Ok(())
    }

    /// Sends them one by one, so that none overtakes another.
    pub(crate) async fn send(&self, client: &Client) -> Result<Infallible, Error> {
        let mut failures = 0_u32;
        loop {
            self.count();
            let Some((number, body)) = self.outbox.oldest()? else {
                self.stored.notified().await;
                continue;
            };
            match client.publish(&self.pool, "telemetry", body.to_string().into()).await {
                Ok(_) => {}
                Err(error @ NatsError::TooLarge { .. }) => {
                    tracing::error!(%error, "dropping telemetry");
                    self.metrics.telemetry_dropped.inc();
                }
                Err(error) => {
                    failures = failures.saturating_add(1);
                    if failures.is_power_of_two() {
                        let is_forbidden = matches!(error, NatsError::Forbidden(_));
                        let remedy = if is_forbidden { ": run `deploy/users update`" } else { "" };
                        tracing::warn!(%error, "keeping telemetry until it can be stored{remedy}");
                    }
                    sleep(pause_after(failures).min(LONGEST_RETRY_PAUSE)).await;
                    continue;
                }
            }
            failures = 0;
            self.outbox.remove(number)?;
        }
    }

    fn count(&self) {
        self.metrics.telemetry_waiting.set(self.outbox.len().cast_signed());
    }
}
