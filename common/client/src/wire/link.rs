//! A connection, and JetStream's API over it.

pub(super) mod replies;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::{Event, HeaderMap, HeaderName, HeaderValue, jetstream};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;
use vppflow_domain::time::Timestamp;

use self::replies::{LONGEST_TRANSFER, REPLY_TIME};
use super::liveness::{Upload, Uploads, keep_alive};
use super::{Stored, code};
use crate::{Connection, Error};

/// The library gives a server up at its third ping with no whole message in between.
const LIBRARY_PINGS: u32 = 3;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const RECONNECT_STEP: Duration = Duration::from_millis(50);
const RECONNECT_STEPS: usize = 10;

/// One socket to the servers, which reconnects without end.
#[derive(Clone)]
pub struct Link {
    nats: async_nats::Client,
    api_prefix: Arc<str>,
    breaks: watch::Receiver<()>,
    /// The last error that the server has reported.
    complaints: watch::Receiver<String>,
    uploads: Uploads,
    _keep_alive: Arc<JoinSet<()>>,
}

/// Which stored message to get.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    At(u64),
    /// The first on that subject, which may have wildcards, from that sequence on.
    First(&'a str, u64),
    Last(&'a str),
}

#[derive(Clone, Debug, Deserialize)]
pub struct StreamInfo {
    pub config: Value,
    pub state: StreamState,
    /// The time by the clock of the stream's leader, which also stamps its messages.
    pub ts: Option<Timestamp>,
    cluster: Option<Cluster>,
}

#[derive(Clone, Debug, Deserialize)]
struct Cluster {
    leader: Option<String>,
    #[serde(default)]
    replicas: Vec<Replica>,
}

#[derive(Clone, Debug, Deserialize)]
struct Replica {
    name: String,
}

impl StreamInfo {
    pub fn name(&self) -> &str {
        self.config["name"].as_str().unwrap_or_default()
    }

    /// A server lists only the other replicas. Outside a cluster there are none.
    fn is_from_leader(&self) -> bool {
        self.cluster.as_ref().is_none_or(|Cluster { leader, replicas }| {
            leader.as_ref().is_some_and(|leader| replicas.iter().all(|it| it.name != *leader))
        })
    }

    /// `None` if it has no limit.
    pub fn max_bytes(&self) -> Option<u64> {
        self.config["max_bytes"].as_u64()
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct StreamState {
    pub messages: u64,
    pub bytes: u64,
    pub last_seq: u64,
    /// The count of messages on each subject that was asked about.
    #[serde(default)]
    pub subjects: BTreeMap<String, u64>,
}

impl Link {
    /// Connects under `name`, which the server's monitoring shows.
    pub async fn open(connection: &Connection, name: &str) -> Result<Self, Error> {
        let api_prefix = connection.api_prefix()?.into();
        let (broke, breaks) = watch::channel(());
        let (complained, complaints) = watch::channel(String::new());
        let options = connection
            .options()?
            .name(name)
            .ping_interval(LONGEST_TRANSFER / LIBRARY_PINGS)
            .connection_timeout(CONNECT_TIMEOUT)
            .request_timeout(Some(REPLY_TIME))
            .max_reconnects(None)
            .reconnect_delay_callback(|attempt| {
                RECONNECT_STEP * attempt.saturating_sub(1).min(RECONNECT_STEPS) as u32
            })
            .event_callback(move |event| {
                match event {
                    Event::Disconnected => {
                        broke.send_replace(());
                        tracing::warn!("lost the connection to NATS; reconnecting");
                    }
                    Event::ServerError(error) => {
                        complained.send_replace(error.to_string());
                        tracing::warn!(%error, "NATS reports an error");
                    }
                    event => tracing::debug!(%event, "NATS connection"),
                }
                std::future::ready(())
            });
        let nats = options.connect(connection.addresses()?).await;
        let nats = nats.map_err(|error| connection.explain(&error))?;
        let (uploads, mut task) = (Uploads::default(), JoinSet::new());
        task.spawn(keep_alive(nats.clone(), uploads.clone()));
        Ok(Self { nats, api_prefix, breaks, complaints, uploads, _keep_alive: task.into() })
    }

    pub const fn nats(&self) -> &async_nats::Client {
        &self.nats
    }

    /// The library's own way to JetStream, in the same domain.
    pub fn jetstream(&self) -> jetstream::Context {
        jetstream::with_prefix(self.nats.clone(), &self.api_prefix)
    }

    /// False while it is reconnecting.
    pub fn is_connected(&self) -> bool {
        self.nats.connection_state() == State::Connected
    }

    /// Notes that so many bytes are being sent, behind which the server's silence means nothing.
    pub fn upload(&self, bytes: usize) -> Upload {
        self.uploads.add(bytes)
    }

    /// A token that no other call, on any machine, gives.
    pub fn unique(&self) -> String {
        self.nats.new_inbox().rsplit('.').next().unwrap_or_default().to_owned()
    }

    /// Changes each time that the connection is lost from now on.
    pub(super) fn breaks(&self) -> watch::Receiver<()> {
        let mut breaks = self.breaks.clone();
        breaks.mark_unchanged();
        breaks
    }

    /// Ready when the user's permissions keep a message on that subject back, from now on.
    pub(crate) fn denial(&self, subject: &str) -> impl Future<Output = Error> {
        let mut complaints = self.complaints.clone();
        complaints.mark_unchanged();
        async move {
            while complaints.changed().await.is_ok() {
                let denial = format!("Permissions Violation for Publish to {subject:?}");
                if complaints.borrow().contains(&denial) {
                    return Error::Forbidden(format!("this user may not publish to {subject}"));
                }
            }
            std::future::pending().await
        }
    }

    /// The subject of a call of JetStream's API, such as `STREAM.INFO.VPP_IN`.
    pub fn api_subject(&self, call: &str) -> String {
        format!("{}.{call}", self.api_prefix)
    }

    /// One call of JetStream's API. `null` stands for no body.
    pub async fn api<T: DeserializeOwned>(&self, call: &str, body: &Value) -> Result<T, Error> {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        decode(&self.request(&self.api_subject(call), body.into()).await?.payload, call)
    }

    /// A stream's settings and state, from its leader, with a count for each of `subjects`.
    pub async fn stream(&self, name: &str, subjects: Option<&str>) -> Result<StreamInfo, Error> {
        let body = json!({ "subjects_filter": subjects.unwrap_or_default() });
        let stream: StreamInfo = self.api(&format!("STREAM.INFO.{name}"), &body).await?;
        // During an election any replica answers, however far behind it is.
        if !stream.is_from_leader() {
            return Err(Error::unavailable(format!("{name} has no leader")));
        }
        Ok(stream)
    }

    /// One message, from the stream's leader. It comes wrapped in JSON, so it can be read whatever
    /// bytes its subject and headers hold.
    pub async fn get(&self, stream: &str, lookup: Lookup<'_>) -> Result<Option<Stored>, Error> {
        #[derive(Deserialize)]
        struct Reply {
            message: Wrapped,
        }
        let body = match lookup {
            Lookup::At(seq) => json!({ "seq": seq }),
            Lookup::First(subject, seq) => json!({ "seq": seq, "next_by_subj": subject }),
            Lookup::Last(subject) => json!({ "last_by_subj": subject }),
        };
        match self.api::<Reply>(&format!("STREAM.MSG.GET.{stream}"), &body).await {
            Ok(reply) => reply.message.unwrapped().map(Some),
            Err(Error::Refused { code: code::NO_MESSAGE, .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The sequence of the last message on `subject` that `is_early`, or 0. Those must all come
    /// before the others, of which the message at `late` is one.
    pub async fn bisect(
        &self,
        stream: &str,
        subject: &str,
        mut late: u64,
        is_early: impl Fn(&Stored) -> bool,
    ) -> Result<u64, Error> {
        let mut early = 0_u64;
        while early + 1 < late {
            let middle = early.midpoint(late);
            match self.get(stream, Lookup::First(subject, middle)).await? {
                Some(message) if is_early(&message) => early = message.seq,
                _ => late = middle,
            }
        }
        Ok(early)
    }

    pub(super) fn explain_no_responders(&self) -> Error {
        let server = self.nats.server_info();
        match self.api_prefix.split('.').collect::<Vec<_>>()[..] {
            [_, domain, _] => Error::unavailable(format!("no responders in the domain {domain}")),
            // In a cluster, other servers may have JetStream though this one has not.
            _ if !server.jetstream && server.cluster.is_none() => Error::NoJetStream,
            _ => Error::unavailable("no responders"),
        }
    }
}

impl std::fmt::Debug for Link {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Link").field(&self.nats.connection_state()).finish()
    }
}

/// Reads JetStream's reply about `topic`: an error, or a `T`.
pub fn decode<T: DeserializeOwned>(reply: &[u8], topic: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Reply {
        error: Option<Failure>,
    }
    #[derive(Deserialize)]
    struct Failure {
        #[serde(default, rename = "code")]
        status: u64,
        #[serde(default)]
        err_code: u64,
        #[serde(default)]
        description: String,
    }
    let malformed = |cause| Error::malformed(format!("the reply about {topic}"), cause);
    let Some(Failure { status, err_code: code, description }) =
        serde_json::from_slice::<Reply>(reply).map_err(malformed)?.error
    else {
        return serde_json::from_slice(reply).map_err(malformed);
    };
    Err(match code {
        _ if status == code::FORBIDDEN => Error::Forbidden(description),
        code::NO_STREAM => Error::NoStreams,
        code::TOO_MANY_CONSUMERS => Error::TooManyConsumers,
        code::STORE_FAILED if description.contains("maximum") => {
            Error::Full { stream: topic.to_owned() }
        }
        _ if code::NOT_ENABLED.contains(&code) => Error::NoJetStream,
        _ if code::PASSING.contains(&code) => Error::Unavailable(description),
        _ => Error::Refused { code, description },
    })
}

#[derive(Deserialize)]
struct Wrapped {
    subject: String,
    seq: u64,
    time: Timestamp,
    #[serde(default)]
    hdrs: String,
    #[serde(default)]
    data: String,
}

impl Wrapped {
    fn unwrapped(self) -> Result<Stored, Error> {
        let bytes = |text: &str| {
            BASE64_STANDARD.decode(text).map_err(|cause| Error::malformed("a message", cause))
        };
        let mut headers = HeaderMap::new();
        for line in String::from_utf8_lossy(&bytes(&self.hdrs)?).lines().skip(1) {
            if let Some((name, value)) = line.split_once(':')
                && let Ok(name) = name.parse::<HeaderName>()
            {
                headers.append(name, HeaderValue::from_lossy(value.trim()));
            }
        }
        let body = bytes(&self.data)?.into();
        Ok(Stored {
            seq: self.seq,
            subject: self.subject,
            time: self.time,
            headers: Some(headers),
            body,
        })
    }
}
