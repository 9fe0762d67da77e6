//! Reading a stream in order, with no gap and no acks, through any fault.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::sleep;

use super::pull::{Delivery, Puller};
use super::{Link, Lookup, Stored, code};
use crate::Error;

/// A reader's consumer is named by this and a unique token of that length.
const PREFIX: &str = "vppflow-";
const UNIQUE_LENGTH: usize = 22;

pub(super) fn is_readers_name(consumer: &str) -> bool {
    consumer.strip_prefix(PREFIX).is_some_and(|rest| {
        rest.len() == UNIQUE_LENGTH && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Messages in one pull, and so in one read.
const BATCH: u64 = 256;
/// The server forgets a consumer that has not been pulled from for this long.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(10);
/// Passing over more sequences than this costs more than a new consumer does.
const SKIPPED_MOST: u64 = 10_000;
/// How often a reader that may have no consumer asks whether there is more.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// A position in a stream. The consumer behind it is replaced whenever it is in doubt.
#[derive(Debug)]
pub struct Reader {
    link: Link,
    stream: &'static str,
    subjects: Vec<String>,
    after: u64,
    pending: u64,
    consumer: Option<Consumer>,
    /// A message whose subject or headers the library cannot parse breaks the connection each time
    /// that it is delivered. So after a break the next message is fetched in a wrapping.
    is_wary: bool,
    /// A pool's user may make no passing consumer, so it fetches every message in that way.
    is_confined: bool,
}

#[derive(Debug)]
struct Consumer {
    name: String,
    puller: Puller,
    deliveries: u64,
}

impl Reader {
    /// Reads what follows the sequence `after` on any of `subjects`.
    pub fn new(link: &Link, stream: &'static str, subjects: Vec<String>, after: u64) -> Self {
        let link = link.clone();
        Self {
            link,
            stream,
            subjects,
            after,
            pending: 0,
            consumer: None,
            is_wary: false,
            is_confined: false,
        }
    }

    /// Goes on after that sequence.
    pub fn seek(&mut self, after: u64) {
        if !(self.after..=self.after + SKIPPED_MOST).contains(&after) {
            self.consumer = None;
        }
        self.after = after;
    }

    /// About how many messages were left after the last read.
    pub const fn pending(&self) -> u64 {
        self.pending
    }

    /// The next messages. It gives none after a second of waiting, or on first finding that there
    /// are none. After an error, or if the call is dropped, it can be called again.
    pub async fn read(&mut self) -> Result<Vec<Stored>, Error> {
        if self.is_wary || self.is_confined {
            let mut next = self.earliest().await?;
            // One subject may have gained a message while the next was being asked about.
            if next.is_some() && self.subjects.len() > 1 {
                next = self.earliest().await?;
            }
            self.is_wary = false;
            if let Some(message) = next {
                (self.after, self.pending) = (message.seq, self.pending.max(1));
                return Ok(vec![message]);
            }
        }
        if self.is_confined {
            self.pending = 0;
            sleep(POLL_INTERVAL).await;
            return Ok(Vec::new());
        }
        if self.consumer.is_none() {
            let count = self.count().await;
            self.is_confined = matches!(count, Err(Error::Forbidden(_)));
            if self.is_confined || count? == 0 {
                return Ok(Vec::new());
            }
        }
        let mut messages = Vec::new();
        if let Err(error) = self.receive(&mut messages).await {
            tracing::debug!(stream = self.stream, %error, "replacing a consumer");
            (self.consumer, self.is_wary, self.pending) = (None, true, self.pending.max(1));
        }
        Ok(messages)
    }

    /// How many messages the stream has from here on.
    pub async fn count(&mut self) -> Result<u64, Error> {
        #[derive(Deserialize)]
        struct Created {
            num_pending: u64,
        }
        let name = format!("{PREFIX}{}", self.link.unique());
        let config = json!({
            "name": name,
            "filter_subjects": self.subjects,
            "deliver_policy": "by_start_sequence",
            "opt_start_seq": self.after + 1,
            "ack_policy": "none",
            "mem_storage": true,
            "num_replicas": 1,
            "inactive_threshold": FORGOTTEN_AFTER.as_nanos() as u64,
        });
        let puller = Puller::new(&self.link, self.stream, &name, BATCH).await?;
        let call = format!("CONSUMER.CREATE.{}.{name}", self.stream);
        let request = json!({ "stream_name": self.stream, "config": config });
        self.pending = match self.link.api::<Created>(&call, &request).await {
            Err(Error::Refused { code, description }) if code::UNPLACED.contains(&code) => {
                return Err(Error::Unavailable(description));
            }
            created => created?.num_pending,
        };
        self.consumer = Some(Consumer { name, puller, deliveries: 0 });
        Ok(self.pending)
    }

    /// Frees the server's consumer now, instead of leaving it to expire.
    pub async fn close(self) {
        if let Some(Consumer { name, .. }) = self.consumer {
            let subject = self.link.api_subject(&format!("CONSUMER.DELETE.{}.{name}", self.stream));
            let nats = self.link.nats();
            let _ = nats.publish_with_reply(subject, nats.new_inbox(), "".into()).await;
        }
    }

    async fn earliest(&self) -> Result<Option<Stored>, Error> {
        let mut firsts = Vec::new();
        for subject in &self.subjects {
            firsts
                .extend(self.link.get(self.stream, Lookup::First(subject, self.after + 1)).await?);
        }
        Ok(firsts.into_iter().min_by_key(|message| message.seq))
    }

    async fn receive(&mut self, messages: &mut Vec<Stored>) -> Result<(), Error> {
        let Some(consumer) = &mut self.consumer else { return Ok(()) };
        let mut next = consumer.puller.next().await?;
        self.pending = 0;
        while let Some(Delivery { message, number, pending, .. }) = next {
            consumer.deliveries += 1;
            if number != consumer.deliveries {
                return Err(Error::unavailable("a delivery was lost"));
            }
            self.pending = pending;
            if message.seq > self.after {
                self.after = message.seq;
                messages.push(message);
            }
            next = consumer.puller.arrived()?;
        }
        Ok(())
    }
}
