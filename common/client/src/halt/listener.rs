//! A gateway's end: hearing halts as they are published, and answering for the units.

use std::collections::BTreeMap;
use std::time::Duration;

use async_nats::Subscriber;
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use tokio::time::timeout;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::settings::PersonKey;

use super::messages::{Answer, UnitState, answers, requests};
use crate::wire::Link;
use crate::{Client, Error};

/// So many fit the smallest `max_payload` that a worker takes, each with a unit's longest reason.
const UNITS_IN_AN_ANSWER: usize = 200;
/// The most that one call takes of what is waiting.
const ARRIVED_MOST: usize = 1_000;
/// While NATS is away, an answer is dropped after this long. Whoever wants it asks again.
const ANSWER_TIME: Duration = Duration::from_millis(100);

/// Plain subscriptions, which hear an input whether or not the stream has room for it.
#[derive(Debug)]
pub struct HaltListener {
    link: Link,
    answers: String,
    inputs: Subscriber,
    requests: Subscriber,
}

/// Nothing in it has been checked.
#[derive(Debug)]
pub enum Heard {
    /// A `control` on its way to the stream. Its publisher's ack is the stream's to give.
    Input(Bytes),
    /// A `control` whose sender waits for the units' answers.
    Request(Bytes),
    /// Someone asks who may halt the pool.
    KeysWanted,
}

impl Client {
    pub async fn listen_for_halts(&self, pool: &Token) -> Result<HaltListener, Error> {
        let (link, nats) = (self.link.clone(), self.link.nats());
        let inputs = nats.subscribe(format!("vpp.in.{pool}.control")).await;
        let inputs = inputs.map_err(Error::unavailable)?;
        let requests = nats.subscribe(requests(pool)).await.map_err(Error::unavailable)?;
        Ok(HaltListener { link, answers: answers(pool), inputs, requests })
    }
}

impl HaltListener {
    /// Dropping the call loses nothing.
    pub async fn next(&mut self) -> Result<Heard, Error> {
        tokio::select! {
            Some(input) = self.inputs.next() => Ok(Heard::Input(input.payload)),
            Some(request) = self.requests.next() => Ok(match request.payload {
                body if body.is_empty() => Heard::KeysWanted,
                body => Heard::Request(body),
            }),
            else => Err(Error::unavailable("the connection was closed")),
        }
    }

    /// What has been heard already.
    pub fn arrived(&mut self) -> Vec<Heard> {
        std::iter::from_fn(|| self.next().now_or_never()?.ok()).take(ARRIVED_MOST).collect()
    }

    pub async fn tell_keys(&self, keys: Vec<PersonKey>) {
        self.tell(&Answer::Keys { keys }).await;
    }

    pub async fn refuse(&self, control_id: Id, reason: String) {
        self.tell(&Answer::Refused { control_id, reason }).await;
    }

    pub async fn tell_units(&self, control_id: &Id, units: BTreeMap<Token, UnitState>) {
        let (total, mut rest) = (units.len(), units.into_iter());
        for _ in 0..total.div_ceil(UNITS_IN_AN_ANSWER) {
            let units = rest.by_ref().take(UNITS_IN_AN_ANSWER).collect();
            self.tell(&Answer::Units { control_id: control_id.clone(), units, total }).await;
        }
    }

    async fn tell(&self, answer: &Answer) {
        let body = serde_json::to_vec(answer).expect("an answer has text keys");
        let sent = self.link.nats().publish(self.answers.clone(), body.into());
        if !matches!(timeout(ANSWER_TIME, sent).await, Ok(Ok(()))) {
            tracing::warn!("cannot answer a halt");
        }
    }
}
