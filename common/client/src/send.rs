//! Publishing an input, and gathering the events of its decision.

use std::collections::VecDeque;
use std::time::Duration;

use async_nats::Subscriber;
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::time::{Instant, timeout};
use vppflow_domain::event::{Event, Outcome};
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use crate::publish::Acked;
use crate::wire::names::{EVENTS, INPUT_SEQ, OUTPUTS};
use crate::wire::objects::{parse_event, resolve};
use crate::wire::{Lookup, PATIENCE, Reader, Stored, header_number, persist};
use crate::{Client, Error};

/// How long to listen before looking in the stream for a result that was missed.
const LISTENING: Duration = Duration::from_secs(1);

impl Client {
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
        let Acked { seq, is_repeat } = self.store(pool, kind, body.into(), patience).await?;
        let left = patience.saturating_sub(started.elapsed());
        let decided = timeout(left, self.decision(pool, seq, live)).await;
        let mut decided = decided.map_err(|_| Error::NoResult { seq, waited: patience })??;
        let duplicate =
            decided.last().filter(|it| is_repeat && has_outcome(it, Outcome::Duplicate));
        if let Some(duplicate) = duplicate {
            let first = persist(PATIENCE, || self.first_copy(pool, seq, &duplicate.cause, started));
            decided = first.await?.unwrap_or(decided);
        }
        let mut events = Vec::new();
        for event in decided {
            events.push(resolve(&self.link, event).await?);
        }
        Ok(events)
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
        let is_earlier = |result: &Stored| input_of(result).is_none_or(|input| input < seq);
        let last = self.link.get(OUTPUTS, Lookup::Last(&results)).await?;
        let Some(last) = last.filter(|last| !is_earlier(last)) else { return Ok(None) };

        // A pool's results are in its inputs' order, so bisection finds the one before this one.
        let before = self.link.bisect(OUTPUTS, &results, last.seq, is_earlier).await?;
        match self.read_decision(format!("vpp.out.{pool}.>"), before, seq).await {
            Err(Error::Forbidden(_)) => self.read_decision(results, before, seq).await,
            read => read,
        }
    }

    /// The decision that accepted `cause` since this send `started`, of which input `repeat` is the
    /// duplicate. That was this send's own first copy, whose ack was lost.
    async fn first_copy(
        &self,
        pool: &Token,
        repeat: u64,
        cause: &str,
        started: Instant,
    ) -> Result<Option<Vec<CloudEvent>>, Error> {
        let (results, stream) =
            (format!("vpp.out.{pool}.result"), self.link.stream(OUTPUTS, None).await?);
        let Some(now) = stream.ts else { return Ok(None) };
        let start = now.instant() - started.elapsed();
        let is_older = |result: &Stored| result.time.instant() < start;
        let mut after =
            self.link.bisect(OUTPUTS, &results, stream.state.last_seq, is_older).await?;
        while let Some(result) = self.link.get(OUTPUTS, Lookup::First(&results, after + 1)).await?
            && let Some(input) = input_of(&result).filter(|input| *input < repeat)
        {
            let event = parse_event(&result)?;
            if event.cause == cause && has_outcome(&event, Outcome::Accepted) {
                return self.look_up(pool, input).await;
            }
            after = result.seq;
        }
        Ok(None)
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
                if let Some(input) = input_of(&message) {
                    reader.close().await;
                    // Where the result before has left for the archive, a firing alert may have stayed.
                    let count = header_number(message.headers.as_ref(), EVENTS).unwrap_or(u64::MAX);
                    let last = events.last().map_or(0, |result: &CloudEvent| result.seq);
                    events.retain(|event| last.saturating_sub(event.seq) < count);
                    return Ok((input == seq).then_some(events));
                }
            }
        }
    }
}

fn input_of(result: &Stored) -> Option<u64> {
    header_number(result.headers.as_ref(), INPUT_SEQ)
}

fn has_outcome(result: &CloudEvent, outcome: Outcome) -> bool {
    matches!(result.event(), Ok(Event::InputHandled(handled)) if handled.outcome == outcome)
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
