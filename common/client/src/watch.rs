//! Following events from the stream, in order and with no gap.

pub(crate) mod durable;

use std::collections::{BTreeSet, VecDeque};

use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::time::sleep;
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use self::durable::Durable;
use crate::wire::names::{self, INPUT_SEQ, OUTPUTS};
use crate::wire::objects::{parse_event, resolve};
use crate::wire::{Link, PATIENCE, RETRY_PAUSE, Reader, Stored, code, header_number, persist};
use crate::{Client, Error};

/// Which events to watch.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// None means every pool.
    pub pool: Option<Token>,
    /// Such as `alert`, `dispatch` or `dispatch.<unit>`. None means every topic.
    pub topics: Vec<String>,
    /// For a durable watch this counts only the first time.
    pub from: Start,
    /// The name under which the server remembers how far the watch has got. A pool's user
    /// gives its own.
    pub durable: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    Beginning,
    #[default]
    Now,
}

/// An event, with its data in it however large that is.
#[derive(Clone, Debug)]
pub struct Received {
    pub subject: String,
    pub event: CloudEvent,
    /// Its sequence in the stream, which all pools share.
    pub stream_seq: u64,
    /// On a result, the sequence that [`Client::publish`] gave for its input.
    pub input_seq: Option<u64>,
}

/// How far a durable watch has got, by the server's count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Whether any event was ever handed out under its name.
    pub has_begun: bool,
    /// The stored events that it is not done with.
    pub waiting: u64,
    /// The stream's sequence up to which events were handed out.
    pub stream_seq: u64,
}

/// A watch under way. It outlasts any fault of the servers.
#[derive(Debug)]
pub struct Watcher {
    link: Link,
    source: Source,
    ready: VecDeque<Stored>,
}

#[derive(Debug)]
enum Source {
    Passing(Reader),
    Durable(Durable),
}

impl Client {
    pub async fn watch(&self, watch: Watch) -> Result<Watcher, Error> {
        self.open_watch(watch, None).await
    }

    /// The same, but a durable consumer that this makes is marked as that reader's. Two readers of
    /// one consumer would each get a part of its events: see [`Watcher::is_anothers`].
    pub async fn watch_as(&self, watch: Watch, reader: &str) -> Result<Watcher, Error> {
        self.open_watch(watch, Some(reader)).await
    }

    /// Makes the server forget a durable watch, so that the next of that name starts afresh.
    pub async fn delete_durable(&self, name: &str) -> Result<(), Error> {
        let call = format!("CONSUMER.DELETE.{OUTPUTS}.{}", names::token(name)?);
        match persist(PATIENCE, || self.link.api(&call, &Value::Null)).await {
            Ok(IgnoredAny) | Err(Error::Refused { code: code::NO_CONSUMER, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    async fn open_watch(&self, watch: Watch, reader: Option<&str>) -> Result<Watcher, Error> {
        let subjects = watch.subjects()?;
        let source = match &watch.durable {
            None => {
                let after = persist(PATIENCE, || watch.from.after(&self.link)).await?;
                Source::Passing(Reader::new(&self.link, OUTPUTS, subjects, after))
            }
            Some(name) => {
                let name = names::token(name)?;
                let open = || Durable::open(&self.link, name, &subjects, watch.from, reader);
                Source::Durable(persist(PATIENCE, open).await?)
            }
        };
        Ok(Watcher { link: self.link.clone(), source, ready: VecDeque::new() })
    }
}

impl Start {
    /// The sequence after which a new watch begins.
    async fn after(self, link: &Link) -> Result<u64, Error> {
        let last_seq = link.stream(OUTPUTS, None).await?.state.last_seq;
        Ok(if self == Self::Now { last_seq } else { 0 })
    }
}

impl Watch {
    /// Filters of which none overlaps another, as the server demands.
    fn subjects(&self) -> Result<Vec<String>, Error> {
        let prefix = format!("vpp.out.{}", self.pool.as_ref().map_or("*", Token::as_str));
        let mut subjects = BTreeSet::new();
        for topic in &self.topics {
            topic.split('.').try_for_each(|token| names::token(token).map(drop))?;
            if !self.topics.iter().any(|wider| topic.starts_with(&format!("{wider}."))) {
                subjects.extend([format!("{prefix}.{topic}"), format!("{prefix}.{topic}.>")]);
            }
        }
        if subjects.is_empty() {
            subjects.insert(format!("{prefix}.>"));
        }
        Ok(subjects.into_iter().collect())
    }
}

impl Watcher {
    /// Waits for the next event. On a durable watch it first calls [`done`](Self::done).
    /// Dropping the call loses nothing. After [`Error::BadEvent`], the next call goes on past it.
    pub async fn next(&mut self) -> Result<Received, Error> {
        loop {
            match self.try_next().await {
                Ok(Some(received)) => return Ok(received),
                Ok(None) => {}
                Err(error) if error.is_passing() => sleep(RETRY_PAUSE).await,
                Err(error) => return Err(error),
            }
        }
    }

    /// Says that the last event has been dealt with, so that a durable watch does not get it again.
    pub async fn done(&mut self) -> Result<(), Error> {
        match &mut self.source {
            Source::Durable(durable) if self.ready.is_empty() => durable.acknowledge().await,
            _ => Ok(()),
        }
    }

    /// Whether its durable consumer is marked as another reader's.
    pub const fn is_anothers(&self) -> bool {
        matches!(&self.source, Source::Durable(durable) if durable.is_anothers)
    }

    /// The server keeps no count for a watch that is not durable, which gives the default.
    pub async fn progress(&self) -> Result<Progress, Error> {
        match &self.source {
            Source::Durable(durable) => durable.progress().await,
            Source::Passing(_) => Ok(Progress::default()),
        }
    }

    async fn try_next(&mut self) -> Result<Option<Received>, Error> {
        let Some(message) = self.ready.front() else {
            match &mut self.source {
                Source::Passing(reader) => self.ready.extend(reader.read().await?),
                Source::Durable(durable) => self.ready.extend(durable.read().await?),
            }
            return Ok(None);
        };
        let event = async { resolve(&self.link, parse_event(message)?).await };
        let (seq, subject) = (message.seq, message.subject.clone());
        let received = match event.await {
            Ok(event) => {
                let input_seq = header_number(message.headers.as_ref(), INPUT_SEQ);
                Ok(Some(Received { subject, event, stream_seq: seq, input_seq }))
            }
            Err(cause @ (Error::Malformed { .. } | Error::LostData { .. })) => {
                Err(Error::BadEvent { seq, subject, cause: cause.into() })
            }
            Err(error) => return Err(error),
        };
        self.ready.pop_front();
        received
    }
}
