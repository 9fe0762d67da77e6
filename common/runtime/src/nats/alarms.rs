//! Waking the pools whose deadlines have passed.
//!
//! A pool goes by the stream's timestamps, so this goes by the stream's clock too, and the
//! worker's own may be wrong by any amount.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};
use vppflow_client::wire::Link;
use vppflow_client::wire::names::INPUTS;
use vppflow_domain::kind::Kind;
use vppflow_domain::time::Timestamp;
use vppflow_state::Alarm;

const RING_INTERVAL: Duration = Duration::from_secs(1);
/// The stream's clock is read this often, and counted on from there in between.
const READING_INTERVAL: Duration = Duration::from_secs(10);

/// Every live pool has a deadline each day. With none for this long, its time is ahead.
const LONGEST_SLEEP_MINUTES: i64 = 2 * 24 * 60;
const TICK: &str = r#"{"id":"clock-check"}"#;

/// The alarms that this worker is to ring, each with its pool.
pub(crate) type Alarms = Vec<(String, Arc<Alarm>)>;

/// Publishes each alarm's input once a second while it is past. It never ends.
///
/// A pool whose time jumped ahead would sleep until then, so it gets one tick, on which it alerts.
pub(crate) async fn ring(link: Link, alarms: watch::Receiver<Alarms>) {
    let mut reading: Option<(Timestamp, Instant)> = None;
    let mut ahead = BTreeSet::new();
    let mut seconds = interval(RING_INTERVAL);
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        seconds.tick().await;
        let alarms = alarms.borrow().clone();
        if alarms.is_empty() {
            continue;
        }
        if reading.is_none_or(|(_, taken)| taken.elapsed() >= READING_INTERVAL) {
            // While the stream does not answer, nothing is published to pile up for later.
            let info = timeout(RING_INTERVAL, link.stream(INPUTS, None)).await;
            reading = info.ok().and_then(|info| Some((info.ok()?.ts?, Instant::now())));
        }
        let Some((read, taken)) = reading else { continue };
        let now = read.plus_seconds(taken.elapsed().as_secs().cast_signed());
        let too_late =
            alarms.iter().filter(|(_, alarm)| alarm.at > now.plus_minutes(LONGEST_SLEEP_MINUTES));
        let known = std::mem::replace(&mut ahead, too_late.map(|(pool, _)| pool.clone()).collect());
        let due = alarms.iter().filter(|(_, alarm)| alarm.at <= now);
        let due = due.map(|(pool, alarm)| (pool, alarm.kind, alarm.body.clone()));
        let checks = ahead.difference(&known).map(|pool| (pool, Kind::Tick, TICK.to_owned()));
        for (pool, kind, body) in Vec::from_iter(due.chain(checks)) {
            if let Err(error) =
                link.nats().publish(format!("vpp.in.{pool}.{kind}"), body.into()).await
            {
                tracing::warn!(pool, %error, "cannot wake the pool; trying again");
            }
        }
    }
}
