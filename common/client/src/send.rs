//! Publishing an input, and gathering the events of its decision.

use std::collections::VecDeque;
use std::time::Duration;

use async_nats::{HeaderMap, Request, RequestErrorKind, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio::time::{Instant, timeout};
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use crate::wire::names::{self, EVENTS, INPUT_SEQ, INPUTS, OUTPUTS};
use crate::wire::objects::{parse_event, resolve};
use crate::wire::{Lookup, PATIENCE, Reader, decode, header_number, persist};
use crate::{Client, Error};

/// What the header with a publish's id takes of the server's `max_payload`.
const HEADER_BYTES: usize = 64;
/// How long to listen before looking in the stream for a result that was missed.
const LISTENING: Duration = Duration::from_secs(1);

impl Client {
    /// Stores an input, and gives its sequence. A lost ack is retried without storing it twice.
    pub async fn publish(&self, pool: &Token, kind: &str, body: Vec<u8>) -> Result<u64, Error> {
        self.store(pool, kind, body.into(), PATIENCE).await
    }

    /// Publishes an input, and gives every event of its decision, with the result last.
    /// A user who may read only results gets only that.
    pub async fn send(
        &self,
        pool: &Token,
        kind: &str,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<Vec<CloudEvent>, Error> {
        let started = Instant::now();
        let live = self.link.nats().subscribe(format!("vpp.out.{pool}.>")).await;
        let live = live.map_err(Error::unavailable)?;
        let seq = self.store(pool, kind, body.into(), patience).await?;
        let left = patience.saturating_sub(started.elapsed());
        let decided = timeout(left, self.decision(pool, seq, live)).await;
        let mut events = Vec::new();
        for event in decided.map_err(|_| Error::NoResult { seq, waited: patience })?? {
            events.push(resolve(&self.link, event).await?);
        }
        Ok(events)
    }

    async fn store(
        &self,
        pool: &Token,
        kind: &str,
        body: Bytes,
        patience: Duration,
    ) -> Result<u64, Error> {
        #[derive(Deserialize)]
        struct Ack {
            seq: u64,
        }
        let subject = format!("vpp.in.{pool}.{}", names::token(kind)?);
        let most = self.link.nats().max_payload().saturating_sub(HEADER_BYTES);
        if body.len() > most {
            return Err(Error::TooLarge { bytes: body.len(), most });
        }
        let mut headers = HeaderMap::new();
        headers.insert("Nats-Msg-Id", self.link.unique());
        let attempt = || async {
            let request = Request::new().headers(headers.clone()).payload(body.clone());
            match self.link.nats().send_request(subject.clone(), request).await {
                Ok(ack) => Ok(decode::<Ack>(&ack.payload, INPUTS)?.seq),
                Err(error) => {
                    if error.kind() == RequestErrorKind::NoResponders {
                        // Tells a stream that was never made from one that has no leader just now.
                        self.link.stream(INPUTS, None).await?;
                        return Err(Error::unavailable(format!("nothing takes {subject}")));
                    }
                    Err(Error::unavailable(error))
                }
            }
        };
        persist(patience, attempt).await
    }

    /// A subscription is quick and misses events during faults. The stream misses none.
    async fn decision(
        &self,
        pool: &Token,
        seq: u64,
        mut live: Subscriber,
    ) -> Result<Vec<CloudEvent>, Error> {
        let mut heard = VecDeque::new();
        loop {
            if let Ok(Some(events)) = timeout(LISTENING, listen(&mut live, &mut heard, seq)).await {
                return Ok(events);
            }
            match self.look_up(pool, seq).await {
                Ok(Some(events)) => return Ok(events),
                Err(error) if !error.is_passing() => return Err(error),
                _ => {}
            }
        }
    }

    /// Reads the decision on an input from the stream, if it has been made.
    async fn look_up(&self, pool: &Token, seq: u64) -> Result<Option<Vec<CloudEvent>>, Error> {
        let results = format!("vpp.out.{pool}.result");
        let is_earlier = |headers: &Option<HeaderMap>| {
            header_number(headers.as_ref(), INPUT_SEQ).is_none_or(|input| input < seq)
        };
        let last = self.link.get(OUTPUTS, Lookup::Last(&results)).await?;
        let Some(last) = last.filter(|last| !is_earlier(&last.headers)) else { return Ok(None) };

        // A pool's results are in its inputs' order, so bisection finds the one before this one.
        let (mut before, mut bound) = (0, last.seq);
        while before + 1 < bound {
            let middle = before.midpoint(bound);
            match self.link.get(OUTPUTS, Lookup::First(&results, middle)).await? {
                Some(result) if is_earlier(&result.headers) => before = result.seq,
                _ => bound = middle,
            }
        }
        match self.read_decision(format!("vpp.out.{pool}.>"), before, seq).await {
            Err(Error::Forbidden(_)) => self.read_decision(results, before, seq).await,
            read => read,
        }
    }

    /// The events on `subject` from after `before` to the next result, if that is input `seq`'s.
    async fn read_decision(
        &self,
        subject: String,
        before: u64,
        seq: u64,
    ) -> Result<Option<Vec<CloudEvent>>, Error> {
        let mut reader = Reader::new(&self.link, OUTPUTS, vec![subject], before);
        let mut events = Vec::new();
        loop {
            for message in reader.read().await? {
                events.push(parse_event(&message)?);
                if let Some(input) = header_number(message.headers.as_ref(), INPUT_SEQ) {
                    reader.close().await;
                    return Ok((input == seq).then_some(events));
                }
            }
        }
    }
}

/// The events of the decision on input `seq`, or `None` once it is clear that some were missed.
async fn listen(
    live: &mut Subscriber,
    heard: &mut VecDeque<Bytes>,
    seq: u64,
) -> Option<Vec<CloudEvent>> {
    loop {
        let Some(message) = live.next().await else { return std::future::pending().await };
        heard.push_back(message.payload);
        let header = |name| header_number(message.headers.as_ref(), name);
        let Some(input) = header(INPUT_SEQ) else { continue };
        let bodies = std::mem::take(heard);
        if input < seq {
            continue;
        }
        let first = bodies.len().checked_sub(usize::try_from(header(EVENTS)?).ok()?)?;
        let events = bodies.range(first..).map(|body| serde_json::from_slice(body).ok());
        let events: Vec<CloudEvent> = events.collect::<Option<_>>()?;
        let is_whole = events.windows(2).all(|pair| pair[0].seq + 1 == pair[1].seq);
        return (input == seq && is_whole).then_some(events);
    }
}
