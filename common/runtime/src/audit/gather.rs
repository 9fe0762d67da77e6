//! Reading one pool's inputs, decisions and events side by side, joined by each input's sequence.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::time::{Instant, sleep};
use vppflow_client::wire::names::{INPUT_SEQ, INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, RETRY_PAUSE, header_number};
use vppflow_client::{Connection, Error as NatsError, StoredInput};
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use super::exhibit::{Body, Exhibit, Input, Published};
use crate::Error;
use crate::archive::{Archive, Records, Replay};
use crate::journal::{Mark, shard_of};
use crate::nats::{inputs_subjects_of, streams};

/// Events are stored a moment before their record. After this long, the record is not coming.
const RECORD_LAG: Duration = Duration::from_secs(2);
/// The place of events that no result follows.
const AFTER_EVERY_INPUT: u64 = u64::MAX;

pub(super) struct Gatherer<'a> {
    pool: &'a Token,
    inputs: Replay,
    journal: Records,
    events: Replay,
    /// The next of each. A decision's events are those up to a result, which names the input.
    input: Option<StoredInput>,
    decisions: VecDeque<Recorded>,
    published: Option<(u64, Vec<Published>)>,
    /// How far the records that have been read take the shard.
    mark: Mark,
    /// The input of their last decision.
    last_decided: u64,
    /// Whether the journal ends in a decision of this pool whose events are not all out.
    is_owing: bool,
    waiting: u64,
}

/// A decision that is left unparsed, so that no other pool's can stand in the way.
#[derive(Deserialize)]
struct Recorded {
    input_seq: u64,
    decision: Box<RawValue>,
}

impl<'a> Gatherer<'a> {
    pub(super) async fn open(
        connection: &Connection,
        archive: Option<&str>,
        pool: &'a Token,
    ) -> Result<Self, Error> {
        let link = Link::open(connection, "vppflow audit").await?;
        Self::over(link, archive, pool).await.map_err(|error| match error {
            Error::Nats(NatsError::Forbidden(why)) => Error::JournalForbidden(why),
            error => error,
        })
    }

    /// Each is opened after what it must cover, since the workers may be adding to all three.
    async fn over(link: Link, archive: Option<&str>, pool: &'a Token) -> Result<Self, Error> {
        let shard = shard_of(pool.as_str(), streams::shards(&link).await?);
        let archive = Archive::find(&link, archive).await?;
        let open = |stream, subjects| Replay::open(&link, archive.clone(), stream, subjects, 0);
        let open_events = || open(OUTPUTS, vec![format!("vpp.out.{pool}.>")]);
        let (seen, started) = (open_events().await?.last_in_stream(), Instant::now());
        let journal = loop {
            let journal = Records::open(&link, archive.clone(), shard, 0).await?;
            if journal.last() >= seen || started.elapsed() > RECORD_LAG {
                break journal;
            }
            sleep(RETRY_PAUSE).await;
        };
        let mut events = open_events().await?;
        events.end_at(journal.last().max(seen));
        let inputs = open(INPUTS, inputs_subjects_of(pool.as_str(), shard)).await?;
        Ok(Self {
            pool,
            inputs,
            journal,
            events,
            input: None,
            decisions: VecDeque::new(),
            published: None,
            mark: Mark::default(),
            last_decided: 0,
            is_owing: false,
            waiting: 0,
        })
    }

    /// How many inputs had no result yet, once every exhibit has been given.
    pub(super) const fn waiting(&self) -> u64 {
        self.waiting
    }

    pub(super) async fn next(&mut self) -> Result<Option<Exhibit>, Error> {
        loop {
            self.read_ahead().await?;
            let decided = self.decisions.front().map(|it| it.input_seq);
            let told = self.published.as_ref().map(|(seq, _)| *seq);
            let sent = self.input.as_ref().map(|it| it.seq);
            let Some(input_seq) = [sent, decided, told].into_iter().flatten().min() else {
                return Ok(None);
            };
            let input = self.input.take_if(|it| it.seq == input_seq);
            let decision = self.decisions.pop_front_if(|it| it.input_seq == input_seq);
            let published = self.published.take_if(|(seq, _)| *seq == input_seq);
            if decided.is_none() && self.is_pending(input_seq, published.is_some()) {
                self.waiting += u64::from(input.is_some());
                continue;
            }
            let input =
                input.map(|it| Input { kind: it.kind, at: it.at, body: Body::of(it.body.into()) });
            let (decision, published) =
                (decision.map(|it| it.decision), published.unwrap_or_default().1);
            return Ok(Some(Exhibit { input_seq, input, decision, published }));
        }
    }

    /// Whether, past the journal's end, an input is simply still to get its result.
    fn is_pending(&self, input_seq: u64, has_events: bool) -> bool {
        match input_seq {
            AFTER_EVERY_INPUT => self.is_owing,
            _ if has_events => false,
            _ => {
                input_seq > self.mark.decided_through(self.pool.as_str())
                    || self.is_owing && input_seq == self.last_decided
            }
        }
    }

    async fn read_ahead(&mut self) -> Result<(), Error> {
        if self.input.is_none() {
            self.input = self.inputs.next().await?.map(|it| it.message.into());
        }
        if self.published.is_none() {
            self.published = self.read_events().await?;
        }
        // A decision whose events are not all out counts once a later record says that they are.
        while self
            .decisions
            .front()
            .is_none_or(|it| self.mark.owed > 0 && self.last_decided == it.input_seq)
        {
            match self.read_record().await {
                // If it held a decision of this pool, that shows as dropped.
                Ok(true) | Err(Error::DamagedStreams(_)) => {}
                Ok(false) => {
                    self.is_owing |= !self.decisions.is_empty();
                    self.decisions.clear();
                    break;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// False at the journal's end.
    async fn read_record(&mut self) -> Result<bool, Error> {
        #[derive(Deserialize)]
        struct Owned {
            pool: String,
        }
        let Some(record) = self.journal.next().await? else { return Ok(false) };
        let decisions = record.decisions::<Recorded>()?;
        self.last_decided = decisions.last().map_or(self.last_decided, |it| it.input_seq);
        let is_ours = |it: &Recorded| {
            serde_json::from_str(it.decision.get())
                .is_ok_and(|it: Owned| it.pool == self.pool.as_str())
        };
        self.decisions.extend(decisions.into_iter().filter(is_ours));
        self.mark = record.mark;
        Ok(true)
    }

    async fn read_events(&mut self) -> Result<Option<(u64, Vec<Published>)>, Error> {
        let mut published = Vec::new();
        while let Some(read) = self.events.next().await? {
            let message = read.message;
            let topic = message.subject.splitn(4, '.').nth(3).unwrap_or_default().to_owned();
            published.push(Published { topic, event: inline(&message.body, read.data.as_deref()) });
            if let Some(input_seq) = header_number(message.headers.as_ref(), INPUT_SEQ) {
                return Ok(Some((input_seq, published)));
            }
        }
        Ok((!published.is_empty()).then_some((AFTER_EVERY_INPUT, published)))
    }
}

/// The event with its data. Whatever is amiss with it is left in it, for the comparison to find.
fn inline(body: &[u8], data: Option<&[u8]>) -> Box<RawValue> {
    let whole = data.and_then(|data| {
        let event = serde_json::from_slice::<CloudEvent>(body).ok()?;
        let is_plain = event.data.is_none() && event.to_json().as_bytes() == body;
        let data = serde_json::from_slice(data).ok().filter(|_| is_plain)?;
        to_raw_value(&CloudEvent { data: Some(data), dataref: None, ..event }).ok()
    });
    let as_text = |_| to_raw_value(&String::from_utf8_lossy(body)).expect("it is a string");
    whole.unwrap_or_else(|| serde_json::from_slice(body).unwrap_or_else(as_text))
}
