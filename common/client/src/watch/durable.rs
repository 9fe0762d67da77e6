//! A durable consumer that hands out one event at a time, which is what keeps them in order.

use std::time::Duration;

use async_nats::Subject;
use serde::Deserialize;
use serde_json::json;
use vppflow_domain::time::Timestamp;

use super::{Progress, Start};
use crate::Error;
use crate::wire::names::OUTPUTS;
use crate::wire::pull::Puller;
use crate::wire::{Link, PATIENCE, Stored, code, persist};

/// An event that was not acknowledged is handed out again after this long, if anyone asks.
const ACK_WAIT: Duration = Duration::from_secs(3);
/// Begins the description of a consumer that a reader has marked as its own.
pub(crate) const MARK: &str = "vppflow reader ";

#[derive(Debug)]
pub(super) struct Durable {
    link: Link,
    name: String,
    pub(super) is_anothers: bool,
    puller: Option<Puller>,
    /// The sequence of the last event that was handed out.
    after: u64,
    /// When the newest of those events was stored.
    newest: Option<Timestamp>,
    /// Where its ack goes, and its sequence.
    unacknowledged: Option<(Subject, u64)>,
}

#[derive(Deserialize)]
struct Info {
    config: Config,
    num_pending: u64,
    num_ack_pending: u64,
    delivered: Delivered,
}

#[derive(Deserialize)]
struct Delivered {
    consumer_seq: u64,
    stream_seq: u64,
}

#[derive(Deserialize)]
struct Config {
    description: Option<String>,
    #[serde(default)]
    filter_subjects: Vec<String>,
    /// How other clients give a single one.
    filter_subject: Option<String>,
}

impl Durable {
    /// Takes up the consumer of that name, or makes one that starts there.
    pub(super) async fn open(
        link: &Link,
        name: &str,
        subjects: &[String],
        from: Start,
        reader: Option<&str>,
    ) -> Result<Self, Error> {
        let mark = reader.map(|reader| format!("{MARK}{reader}"));
        let info = match info(link, name).await {
            Err(Error::Refused { code: code::NO_CONSUMER, .. }) => {
                let config = json!({
                    "durable_name": name,
                    "description": mark,
                    "filter_subjects": subjects,
                    "deliver_policy": "by_start_sequence",
                    "opt_start_seq": from.after(link).await? + 1,
                    "ack_policy": "explicit",
                    "ack_wait": ACK_WAIT.as_nanos() as u64,
                    "max_ack_pending": 1,
                });
                let request = json!({ "stream_name": OUTPUTS, "config": config });
                link.api(&format!("CONSUMER.CREATE.{OUTPUTS}.{name}"), &request).await?
            }
            found => found?,
        };
        let (name, mut watched) = (name.to_owned(), info.config.filter_subjects);
        watched.extend(info.config.filter_subject.filter(|it| !it.is_empty()));
        if watched != subjects {
            return Err(Error::DurableDiffers { name, subjects: watched.join(", ") });
        }
        let found = info.config.description.filter(|it| it.starts_with(MARK));
        let (link, is_anothers) = (link.clone(), found.is_some() && found != mark);
        Ok(Self {
            link,
            name,
            is_anothers,
            puller: None,
            after: 0,
            newest: None,
            unacknowledged: None,
        })
    }

    /// Acknowledges the last event, and waits a second for the next.
    pub(super) async fn read(&mut self) -> Result<Option<Stored>, Error> {
        self.acknowledge().await?;
        let Some(puller) = &mut self.puller else {
            // A consumer that someone deleted must be an error, and not an endless silence.
            info(&self.link, &self.name).await?;
            let puller = Puller::new(&self.link, OUTPUTS, &self.name, 1).await?;
            self.puller = Some(puller.probing_with(info_call(&self.name)));
            return Ok(None);
        };
        let Some(delivery) = puller.next().await.inspect_err(|_| self.puller = None)? else {
            return Ok(None);
        };
        let (is_new, time) = (delivery.message.seq > self.after, Some(delivery.message.time));
        // A repeat keeps its time. This is another event under a used number, and must not be
        // dropped as one.
        if !is_new && time > self.newest {
            return Err(Error::Rewound);
        }
        self.unacknowledged = Some((delivery.ack, delivery.message.seq));
        (self.after, self.newest) = (self.after.max(delivery.message.seq), self.newest.max(time));
        Ok(is_new.then_some(delivery.message))
    }

    pub(super) async fn progress(&self) -> Result<Progress, Error> {
        let info = persist(PATIENCE, || info(&self.link, &self.name)).await?;
        let waiting = info.num_pending + info.num_ack_pending;
        let Delivered { consumer_seq, stream_seq } = info.delivered;
        Ok(Progress { has_begun: consumer_seq > 0, waiting, stream_seq })
    }

    pub(super) async fn acknowledge(&mut self) -> Result<(), Error> {
        if let Some((ack, seq)) = &self.unacknowledged {
            let send = || async {
                let Err(error) = self.link.request(ack, "+ACK".into()).await else { return Ok(()) };
                // A server that crashed may have forgotten the delivery, and then never answers its
                // ack. It hands the event out again, which is dropped as a repeat.
                let delivered = info(&self.link, &self.name).await?.delivered.stream_seq;
                if delivered < *seq { Ok(()) } else { Err(error) }
            };
            persist(PATIENCE, send).await?;
            self.unacknowledged = None;
        }
        Ok(())
    }
}

async fn info(link: &Link, name: &str) -> Result<Info, Error> {
    link.api(&info_call(name), &serde_json::Value::Null).await
}

fn info_call(name: &str) -> String {
    format!("CONSUMER.INFO.{OUTPUTS}.{name}")
}
