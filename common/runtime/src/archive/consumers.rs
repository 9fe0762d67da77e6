//! Durable consumers that have yet to read what is due to leave their stream.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vppflow_client::wire::names::{INPUTS, OUTPUTS, pool_and_kind};
use vppflow_client::wire::{Link, Lookup, PATIENCE, Stored, code, consumers, persist};
use vppflow_client::{Client, Error as NatsError};
use vppflow_domain::id::Token;
use vppflow_domain::input::ArchiveNotice;
use vppflow_domain::kind::Kind;

use super::catalogue::Latest;
use crate::Error;
use crate::journal::shard_of;
use crate::nats::records::last_mark;

const SUBJECT: &str = "vpp.archive.behind";

/// By `<stream>.<consumer>`: the input that has a pool alert on it.
type Notices = BTreeMap<String, Notice>;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Notice {
    pool: Token,
    input: u64,
}

#[derive(Deserialize)]
struct Consumer {
    config: Config,
    num_pending: u64,
    num_ack_pending: u64,
    delivered: Place,
    ack_floor: Place,
}

#[derive(Deserialize)]
struct Config {
    durable_name: Option<String>,
    #[serde(default)]
    filter_subjects: Vec<String>,
    filter_subject: Option<String>,
    #[serde(default)]
    opt_start_seq: u64,
}

#[derive(Deserialize)]
struct Place {
    stream_seq: u64,
}

impl Consumer {
    const fn waiting(&self) -> u64 {
        self.num_pending + self.num_ack_pending
    }

    /// The first message that it is not done with.
    async fn next(&self, link: &Link, stream: &str) -> Result<Option<Stored>, NatsError> {
        let done = if self.num_ack_pending == 0 { &self.delivered } else { &self.ack_floor };
        let from = (done.stream_seq + 1).max(self.config.opt_start_seq);
        let mut subjects = Vec::from_iter(
            self.config
                .filter_subjects
                .iter()
                .chain(&self.config.filter_subject)
                .map(String::as_str),
        );
        subjects.retain(|subject| !subject.is_empty());
        subjects.extend(subjects.is_empty().then_some(">"));
        let mut firsts = Vec::new();
        for subject in subjects {
            firsts.extend(
                persist(PATIENCE, || link.get(stream, Lookup::First(subject, from))).await?,
            );
        }
        Ok(firsts.into_iter().min_by_key(|it| it.seq))
    }
}

/// The sequence up to which the stream may be trimmed now, at most `wanted`. A consumer that is in
/// the way gets an alert, and `may_force` passes it once that alert is out.
pub(super) async fn hold_back(
    link: &Link,
    stream: &str,
    wanted: u64,
    may_force: bool,
    shards: u16,
) -> Result<u64, Error> {
    let mut allowed = wanted;
    let all: Vec<Consumer> = persist(PATIENCE, || consumers(link, stream)).await?;
    for consumer in all.iter().filter(|it| it.waiting() > 0) {
        let Some(name) = &consumer.config.durable_name else { continue };
        let Some(next) = consumer.next(link, stream).await?.filter(|it| it.seq <= wanted) else {
            continue;
        };
        let (key, notices) =
            (format!("{stream}.{name}"), Latest::<Notices>::read(link, SUBJECT.into()).await?);
        let mut all = notices.value.clone().unwrap_or_default();
        if let Some(Notice { pool, input }) = all.get(&key) {
            let mark = last_mark(link, shard_of(pool.as_str(), shards)).await?;
            if may_force && mark.owed == 0 && mark.decided_through(pool.as_str()) >= *input {
                tracing::error!(
                    stream,
                    consumer = name,
                    "passing a consumer, which will miss messages"
                );
                continue;
            }
        } else if let Some(pool) = pool_to_alert(link, stream, &next).await? {
            tracing::warn!(
                stream,
                consumer = name,
                "a consumer is behind what is due to leave its stream"
            );
            match notify(link, &pool, stream, name, consumer.waiting()).await {
                Ok(input) => {
                    all.insert(key, Notice { pool, input });
                    notices.replace(link, &all).await?;
                }
                Err(error) => {
                    tracing::error!(%error, "cannot alert on that consumer, so it is not passed")
                }
            }
        }
        allowed = allowed.min(next.seq - 1);
    }
    Ok(allowed)
}

/// That of the message, or else the one that was last served.
async fn pool_to_alert(
    link: &Link,
    stream: &str,
    next: &Stored,
) -> Result<Option<Token>, NatsError> {
    let own = match stream {
        INPUTS => Some(pool_and_kind(&next.subject).0),
        _ => next.subject.strip_prefix("vpp.out.").and_then(|rest| rest.split('.').next()),
    };
    if let Some(pool) = own.and_then(|pool| pool.parse().ok()) {
        return Ok(Some(pool));
    }
    let result = persist(PATIENCE, || link.get(OUTPUTS, Lookup::Last("vpp.out.*.result"))).await?;
    Ok(result.and_then(|it| pool_and_kind(&it.subject).0.parse().ok()))
}

async fn notify(
    link: &Link,
    pool: &Token,
    stream: &str,
    consumer: &str,
    waiting: u64,
) -> Result<u64, NatsError> {
    let mut body =
        json!(ArchiveNotice { stream: stream.into(), consumer: consumer.into(), waiting });
    body["id"] = link.unique().into();
    Client::from(link.clone())
        .publish(pool, &Kind::ArchiveNotice.to_string(), body.to_string().into())
        .await
}

/// Resolves the alert on each consumer that has caught up, or is gone.
pub(super) async fn resolve(link: &Link) -> Result<(), Error> {
    let notices = Latest::<Notices>::read(link, SUBJECT.into()).await?;
    let mut left = notices.value.clone().unwrap_or_default();
    for (key, Notice { pool, .. }) in notices.value.iter().flatten() {
        let (call, (stream, name)) =
            (format!("CONSUMER.INFO.{key}"), key.split_once('.').unwrap_or_default());
        match persist(PATIENCE, || link.api::<Consumer>(&call, &Value::Null)).await {
            Ok(consumer) if consumer.waiting() > 0 => continue,
            Ok(_) | Err(NatsError::Refused { code: code::NO_CONSUMER, .. }) => {}
            Err(error) => return Err(error.into()),
        }
        notify(link, pool, stream, name, 0).await?;
        left.remove(key);
    }
    if notices.value.as_ref().is_some_and(|all| all.len() > left.len()) {
        notices.replace(link, &left).await?;
    }
    Ok(())
}

/// A sentence on each consumer that an alert is firing for.
pub(crate) async fn consumers_behind(link: &Link) -> Result<Vec<String>, Error> {
    let notices = Latest::<Notices>::read(link, SUBJECT.into()).await?.value.unwrap_or_default();
    let named = notices.keys().filter_map(|key| key.split_once('.'));
    Ok(Vec::from_iter(named.map(|(stream, name)| {
        format!("the consumer {name} is behind what is due to leave {stream}: start its reader, or delete it")
    })))
}
