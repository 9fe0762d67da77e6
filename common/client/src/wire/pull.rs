//! Pulling from one consumer, and noticing within seconds when that stops working.

use std::time::Duration;

use async_nats::{Message, StatusCode, Subject, Subscriber};
use futures_util::{FutureExt, StreamExt};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::Instant;
use vppflow_domain::time::Timestamp;

use super::{Link, Silence, Stored, header_number};
use crate::Error;

/// A server answers every pull by this time, so after a longer silence the pull is overdue.
const EXPIRY: Duration = Duration::from_secs(1);
const SILENCE: Duration = Duration::from_millis(1_500);
/// The bytes in one pull, until a message needs more.
const PULL_BYTES: usize = 2 << 20;

#[derive(Debug)]
pub(crate) struct Puller {
    link: Link,
    next_subject: String,
    /// The call that shows whether a silence is the line's.
    probe: String,
    inbox: String,
    replies: Subscriber,
    breaks: watch::Receiver<()>,
    batch: u64,
    bytes: usize,
    pulls: u64,
    /// Messages that the open pull may yet bring; 0 when none is open.
    remaining: u64,
    silent_at: Instant,
}

#[derive(Debug)]
pub(crate) struct Delivery {
    pub(crate) message: Stored,
    /// Its number among the consumer's deliveries.
    pub(crate) number: u64,
    /// How many more the stream held when it was sent.
    pub(crate) pending: u64,
    pub(crate) ack: Subject,
}

impl Puller {
    pub(crate) async fn new(
        link: &Link,
        stream: &str,
        consumer: &str,
        batch: u64,
    ) -> Result<Self, Error> {
        let (inbox, breaks) = (link.nats().new_inbox(), link.breaks());
        let replies = link.nats().subscribe(format!("{inbox}.*")).await;
        Ok(Self {
            link: link.clone(),
            next_subject: link.api_subject(&format!("CONSUMER.MSG.NEXT.{stream}.{consumer}")),
            probe: format!("STREAM.INFO.{stream}"),
            inbox,
            replies: replies.map_err(Error::unavailable)?,
            breaks,
            batch,
            bytes: PULL_BYTES,
            pulls: 0,
            remaining: 0,
            silent_at: Instant::now(),
        })
    }

    /// The same, for a user who may make that call and no other without a worker.
    pub(crate) fn probing_with(self, probe: String) -> Self {
        Self { probe, ..self }
    }

    /// The next message, or `None` when a pull has expired. After an error, one may have been lost.
    pub(crate) async fn next(&mut self) -> Result<Option<Delivery>, Error> {
        loop {
            if self.remaining == 0 {
                self.pull().await?;
            }
            let due_in = self.silent_at.saturating_duration_since(Instant::now());
            let reply = tokio::select! {
                biased;
                Some(reply) = self.replies.next() => reply,
                _ = self.breaks.changed() => return Err(Silence::Disconnected.into()),
                silence = self.link.overdue(due_in, &self.probe, SILENCE) => return Err(silence.into()),
            };
            let has_expired = reply.status == Some(StatusCode::TIMEOUT);
            let delivery = self.take(reply)?;
            if delivery.is_some() || (has_expired && self.remaining == 0) {
                return Ok(delivery);
            }
        }
    }

    /// The next message, if it has already arrived.
    pub(crate) fn arrived(&mut self) -> Result<Option<Delivery>, Error> {
        let reply = self.replies.next().now_or_never().flatten();
        reply.map_or(Ok(None), |reply| self.take(reply))
    }

    async fn pull(&mut self) -> Result<(), Error> {
        self.pulls += 1;
        let expires = EXPIRY.as_nanos() as u64;
        let request = json!({ "batch": self.batch, "max_bytes": self.bytes, "expires": expires });
        let (subject, reply) = (self.next_subject.clone(), self.reply_subject());
        let sent = self.link.nats().publish_with_reply(subject, reply, request.to_string().into());
        sent.await.map_err(Error::unavailable)?;
        (self.remaining, self.silent_at) = (self.batch, Instant::now() + SILENCE);
        Ok(())
    }

    fn reply_subject(&self) -> String {
        format!("{}.{}", self.inbox, self.pulls)
    }

    fn take(&mut self, reply: Message) -> Result<Option<Delivery>, Error> {
        // A publisher can give a message a status line, but only a delivery asks for an ack.
        if let Some(ack) = reply.reply.clone() {
            self.remaining = self.remaining.saturating_sub(1);
            self.silent_at = Instant::now() + SILENCE;
            let delivery = delivery(reply, ack);
            return delivery.map(Some).ok_or_else(|| Error::unavailable("an unreadable delivery"));
        }
        if self.remaining == 0 || reply.subject.as_str() != self.reply_subject() {
            return Ok(None);
        }
        let description = reply.description.unwrap_or_default();
        // A replicated consumer holds a delivery back until a quorum knows of it, and this notice
        // can overtake it.
        if description == "Batch Completed" {
            return Ok(None);
        }
        let is_too_large = description.contains("Exceeds MaxBytes");
        let unsent = header_number(reply.headers.as_ref(), "Nats-Pending-Messages");
        let has_ended = reply.status == Some(StatusCode::TIMEOUT) || is_too_large;
        if !has_ended || unsent.is_some_and(|unsent| unsent != self.remaining) {
            return Err(Error::unavailable(format!("a pull was cut short: {description}")));
        }
        if is_too_large && self.remaining == self.batch {
            self.bytes *= 2;
        }
        self.remaining = 0;
        Ok(None)
    }
}

fn delivery(message: Message, ack: Subject) -> Option<Delivery> {
    // $JS.ACK.[<domain>.<account>.]<stream>.<consumer>.<times>.<seq>.<number>.<time>.<pending>
    let tokens: Vec<&str> = ack.split('.').collect();
    let first = if tokens.len() == 9 { 5 } else { 7 };
    let field = |at: usize| tokens.get(first + at)?.parse::<u64>().ok();
    let time = Timestamp::new(jiff::Timestamp::from_nanosecond(field(2)?.into()).ok()?);
    let (seq, number, pending) = (field(0)?, field(1)?, field(3)?);
    let subject = message.subject.to_string();
    let message = Stored { seq, subject, time, headers: message.headers, body: message.payload };
    Some(Delivery { message, number, pending, ack })
}
