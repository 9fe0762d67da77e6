//! The alert forwarder: it stores each alert, and tells one receiver at a pace that it can take.

mod alertmanager;
mod digest;
mod links;
mod metrics;
mod template;
mod webhook;

use std::fmt;
use std::num::NonZeroU32;
use std::pin::pin;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::{Instant, sleep_until};
use vppflow_client::{Received, Start};
use vppflow_domain::event::AlertState;
use vppflow_domain::id::Token;
use vppflow_domain::reason::Reason;

pub use self::links::PublicUrl;
pub use self::metrics::Metrics;
pub use self::template::Template;
use vppflow_connector::backoff::pause_as_asked;
use vppflow_connector::db::ServiceDb;
use vppflow_connector::feed::Feed;
use vppflow_connector::http::{Endpoint, Http, Reply};
use vppflow_connector::{Error, Place};

/// A request under way is finished before a stop, so this is well within a supervisor's grace.
const TIMEOUT: Duration = Duration::from_secs(5);
const ALERTMANAGER_PER_MINUTE: NonZeroU32 = NonZeroU32::new(300).unwrap();
const WEBHOOK_PER_MINUTE: NonZeroU32 = NonZeroU32::new(15).unwrap();

/// Who is told. It prints without the secrets of its URL.
#[derive(Debug)]
pub struct Receiver {
    /// The most requests in a minute, failed ones included.
    pub per_minute: NonZeroU32,
    /// With it, each alert links to its page.
    pub console: Option<PublicUrl>,
    endpoint: Endpoint,
    /// A webhook's. Alertmanager has none.
    template: Option<Template>,
}

impl Receiver {
    /// `url` is the address of its web page.
    pub fn alertmanager(url: &str) -> Result<Self, Error> {
        let endpoint = Endpoint::new(url, &["api", "v2", "alerts"], "the setting `alertmanager`")?;
        Ok(Self { per_minute: ALERTMANAGER_PER_MINUTE, console: None, endpoint, template: None })
    }

    pub fn webhook(url: &str, template: Template) -> Result<Self, Error> {
        let endpoint = Endpoint::new(url, &[], "the setting `webhook`")?;
        Ok(Self {
            per_minute: WEBHOOK_PER_MINUTE,
            console: None,
            endpoint,
            template: Some(template),
        })
    }
}

impl fmt::Display for Receiver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.template.is_some() { "the webhook" } else { "Alertmanager" };
        write!(formatter, "{kind} at {}", self.endpoint)
    }
}

/// An alert as it is stored. Codes and severities are text, so that a newer worker's get through.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Notice {
    code: String,
    key: String,
    severity: String,
    state: AlertState,
    summary: String,
    #[serde(default)]
    reason_codes: Vec<Reason>,
    reminder: Option<u8>,
    /// Who has acknowledged it, and with which note.
    by: Option<String>,
    note: Option<String>,
    #[serde(default)]
    pool: String,
    #[serde(default)]
    event_id: String,
    #[serde(default)]
    time: jiff::Timestamp,
}

impl Notice {
    fn of(Received { subject, event, .. }: Received) -> Option<Self> {
        let data =
            event.data.filter(|_| matches!(&*event.event_type, "Alert" | "AlertAcknowledged"))?;
        let notice = serde_json::from_str(data.get())
            .inspect_err(|error| tracing::error!(event = event.id, %error, "cannot read an alert"));
        // A simulation's events may have no time, or one that is yet to come.
        let now = jiff::Timestamp::now();
        let time = event.time.map_or(now, |time| time.instant().min(now));
        let pool = subject.split('.').nth(2)?.to_owned();
        Some(Self { pool, event_id: event.id, time, ..notice.ok()? })
    }

    const fn phase(&self) -> Phase {
        match (self.state, &self.by) {
            (AlertState::Firing, None) => Phase::Firing,
            (AlertState::Firing, Some(_)) => Phase::Acknowledged,
            (AlertState::Resolved, _) => Phase::Resolved,
        }
    }

    /// The gravest is 0. A severity that this release does not know counts as a grave one.
    fn rank(&self) -> u8 {
        match self.severity.as_str() {
            "info" => 2,
            "warning" => 1,
            _ => 0,
        }
    }
}

/// How an alert stands, with the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Firing,
    Acknowledged,
    Resolved,
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Firing => "FIRING",
            Self::Acknowledged => "ACKNOWLEDGED",
            Self::Resolved => "RESOLVED",
        })
    }
}

/// What a receiver has yet to be told. It is in the store, and so outlasts the process.
trait Outbox: Send + fmt::Debug {
    fn take(&mut self, store: &ServiceDb, notice: Notice) -> Result<(), Error>;

    /// While it has none, alerts wait in the stream.
    fn has_room(&self) -> bool;

    /// When it next has something to say.
    fn due(&self) -> Option<Instant>;

    fn compose(&mut self, store: &ServiceDb) -> Result<Option<Value>, Error>;

    /// The receiver has what was last composed.
    fn sent(&mut self, store: &ServiceDb) -> Result<(), Error>;

    /// What the receiver's clock said in answer to that, if anything.
    fn note_clock(&mut self, _time: Option<jiff::Timestamp>) {}
}

#[derive(Debug)]
pub struct Forwarder {
    feed: Feed,
    outbox: Box<dyn Outbox>,
    http: Http,
    endpoint: Endpoint,
    /// The least time between two requests.
    spacing: Duration,
}

impl Forwarder {
    /// Forwards the alerts of that pool, or of every pool.
    pub async fn start(
        place: &Place,
        pool: Option<Token>,
        Receiver { per_minute, console, endpoint, template }: Receiver,
    ) -> Result<Self, Error> {
        // What is firing now may have begun at any time.
        let (feed, outbox): (_, Box<dyn Outbox>) = if let Some(template) = template {
            let mut feed = Feed::open(place, "webhook", pool, &["alert"], Start::Beginning).await?;
            if feed.is_new()? {
                let recall = |store: &ServiceDb, received| {
                    Notice::of(received).map_or(Ok(()), |notice| webhook::recall(store, &notice))
                };
                feed.catch_up(recall).await?;
            }
            let queue = webhook::Queue::open(&feed.store, template, console)?;
            (feed, Box::new(queue))
        } else {
            let mut feed =
                Feed::open(place, "alertmanager", pool, &["alert"], Start::Beginning).await?;
            let mut mirror = alertmanager::Mirror::new(console);
            feed.catch_up(|store, received| take(&mut mirror, store, received)).await?;
            (feed, Box::new(mirror))
        };
        let spacing = Duration::from_secs(60) / per_minute.get();
        Ok(Self { feed, outbox, http: Http::new(TIMEOUT), endpoint, spacing })
    }

    /// Serves until `stop`. What the receiver does not have by then is sent after the next start.
    pub async fn run_until(
        mut self,
        stop: impl Future<Output = ()>,
        metrics: &Metrics,
    ) -> Result<(), Error> {
        metrics.client.get_or_init(|| self.feed.client.clone());
        let (mut stop, mut not_before, mut failures) = (pin!(stop), Instant::now(), 0_u32);
        loop {
            let due = self.outbox.due().map(|due| due.max(not_before));
            tokio::select! {
                biased;
                () = &mut stop => break,
                () = sleep_until(due.unwrap_or(not_before)), if due.is_some() => {
                    let Some(body) = self.outbox.compose(&self.feed.store)? else { continue };
                    let reply = self.http.post(&self.endpoint, &[], body.to_string().into()).await;
                    let retry_after = reply.as_ref().ok().and_then(|reply| reply.retry_after);
                    self.outbox.note_clock(reply.as_ref().ok().and_then(|reply| reply.date));
                    let pause = if let Err(cause) = reply.and_then(|reply| judge(&reply)) {
                        failures = failures.saturating_add(1);
                        tracing::warn!(to = %self.endpoint, failures, "alerts wait: {cause}");
                        self.spacing.max(pause_as_asked(failures, retry_after))
                    } else {
                        failures = 0;
                        self.outbox.sent(&self.feed.store)?;
                        self.spacing
                    };
                    metrics.count_request(failures > 0);
                    not_before = Instant::now() + pause;
                }
                received = self.feed.next(), if self.outbox.has_room() => {
                    take(&mut *self.outbox, &self.feed.store, received?)?;
                }
            }
        }
        self.feed.close().await;
        Ok(())
    }
}

fn take(outbox: &mut dyn Outbox, store: &ServiceDb, received: Received) -> Result<(), Error> {
    Notice::of(received).map_or(Ok(()), |notice| outbox.take(store, notice))
}

/// Some chat robots answer 200 whatever happens, and put the failure in the body.
fn judge(Reply { status, body, .. }: &Reply) -> Result<(), String> {
    if !status.is_success() {
        return Err(format!("it answered {status}"));
    }
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    match body["errcode"].as_i64().or_else(|| body["code"].as_i64()) {
        Some(code) if !matches!(code, 0 | 200..=299) => Err(format!("it answered error {code}")),
        _ if body["ok"] == false => Err("it answered that it is not ok".into()),
        _ => Ok(()),
    }
}
