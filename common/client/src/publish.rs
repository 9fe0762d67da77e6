//! Storing an input.

use std::time::Duration;

use async_nats::{HeaderMap, StatusCode, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio::time::{Instant, sleep};
use vppflow_domain::id::Token;
use vppflow_domain::kind::{CONSOLE, Kind};

use crate::wire::names::{self, INPUTS};
use crate::wire::{Link, PATIENCE, REPLY_TIME, RETRY_PAUSE, Silence, decode};
use crate::{Client, Error};

/// What the header with a publish's id takes of the server's `max_payload`.
const HEADER_BYTES: usize = 64;
/// An ack waits for the server's disk, and so is given longer than other replies.
const ACK_TIME: Duration = Duration::from_secs(4);
/// How often nothing must take an input, while its stream is up, for that to be the user's role.
/// A new leader is known a moment before its subjects are.
const REFUSALS: u32 = 10;

/// Where an input is stored.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Acked {
    pub(crate) seq: u64,
    /// An ack was lost, so the stream may hold an earlier copy too.
    pub(crate) is_repeat: bool,
}

impl Client {
    /// Stores an input, and gives its sequence. After a lost ack it is sent again. Should both
    /// copies be stored, the pool takes the second as a `DUPLICATE`.
    pub async fn publish(&self, pool: &Token, kind: &str, body: Vec<u8>) -> Result<u64, Error> {
        Ok(self.store(pool, kind, body.into(), PATIENCE).await?.seq)
    }

    pub(crate) async fn store(
        &self,
        pool: &Token,
        kind: &str,
        body: Bytes,
        patience: Duration,
    ) -> Result<Acked, Error> {
        let mut subject = format!("vpp.in.{pool}.{}", names::token(kind)?);
        if self.is_a_console && kind.parse().is_ok_and(Kind::may_be_signed) {
            subject = format!("{subject}@{CONSOLE}");
        }
        let most = self.link.nats().max_payload().saturating_sub(HEADER_BYTES);
        if body.len() > most {
            return Err(Error::TooLarge { bytes: body.len(), most });
        }
        let mut input = Publish::new(&self.link, subject, body, Instant::now() + patience).await?;
        let mut refusals = 0;
        loop {
            let error = match input.attempt().await {
                Ok(seq) => return Ok(Acked { seq, is_repeat: input.is_in_doubt }),
                Err(error) => error,
            };
            let is_refusal = matches!(error, Error::NotTaken { .. }) && self.takes_inputs().await?;
            refusals = if is_refusal { refusals + 1 } else { 0 };
            if refusals == REFUSALS {
                return Err(Error::Forbidden(format!("this user may not send {kind} to {pool}")));
            }
            if !error.is_passing() || Instant::now() >= input.deadline {
                return Err(error);
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    /// Whether the stream is known to be up. One that was never made is an error.
    async fn takes_inputs(&self) -> Result<bool, Error> {
        match self.link.stream(INPUTS, None).await {
            Ok(_) => Ok(true),
            Err(error) if error.is_passing() => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// The attempts at one input. They share an inbox, so that an ack counts however late it is.
struct Publish<'a> {
    link: &'a Link,
    subject: String,
    headers: HeaderMap,
    body: Bytes,
    inbox: String,
    acks: Subscriber,
    deadline: Instant,
    is_in_doubt: bool,
}

impl<'a> Publish<'a> {
    async fn new(
        link: &'a Link,
        subject: String,
        body: Bytes,
        deadline: Instant,
    ) -> Result<Self, Error> {
        // A server that has stalled finds the copies back to back, and by this keeps only one.
        let mut headers = HeaderMap::new();
        headers.insert("Nats-Msg-Id", link.unique());
        let inbox = link.nats().new_inbox();
        let acks = link.nats().subscribe(inbox.clone()).await.map_err(Error::unavailable)?;
        Ok(Self { link, subject, headers, body, inbox, acks, deadline, is_in_doubt: false })
    }

    async fn attempt(&mut self) -> Result<u64, Error> {
        #[derive(Deserialize)]
        struct Ack {
            seq: u64,
        }
        // The library would queue every attempt, and send them all once it has reconnected.
        if !self.link.is_connected() {
            return Err(Silence::Disconnected.into());
        }
        let (link, subject) = (self.link, self.subject.clone());
        let (denial, _upload) = (link.denial(&subject), link.upload(self.body.len()));
        let (inbox, headers, body) = (self.inbox.clone(), self.headers.clone(), self.body.clone());
        let sent =
            link.nats().publish_with_reply_and_headers(subject.clone(), inbox, headers, body);
        sent.await.map_err(Error::unavailable)?;
        let ack = tokio::select! {
            denial = denial => return Err(denial),
            ack = self.ack() => ack,
        };
        match ack {
            Some(ack) if ack.status == Some(StatusCode::NO_RESPONDERS) => {
                Err(Error::NotTaken { subject })
            }
            Some(ack) => Ok(decode::<Ack>(&ack.payload, INPUTS)?.seq),
            None => {
                self.is_in_doubt = true;
                Err(Error::unavailable(
                    "no ack: the input may be stored, and is safe to send again",
                ))
            }
        }
    }

    /// It outwaits a reconnection, before which the input may not have left.
    async fn ack(&mut self) -> Option<async_nats::Message> {
        let mut time = ACK_TIME;
        loop {
            match self.link.within(time, self.acks.next()).await {
                Err(Silence::Disconnected) if Instant::now() < self.deadline => time = REPLY_TIME,
                ack => return ack.ok().flatten(),
            }
        }
    }
}
