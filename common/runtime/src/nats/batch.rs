//! One atomic, fenced write to `VPP_OUT`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::HeaderMap;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use serde::Deserialize;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::{EVENTS, INPUT_SEQ, OUTPUTS, PARTS};
use vppflow_client::wire::{Link, code, decode};

use super::buckets;
use super::leftovers::Leftovers;
use super::streams::BATCH_MESSAGES;
use crate::Error;
use crate::journal::{Commit, FORMAT, HEADING, Heading, Limits, Outcome, Outgoing};

/// CloudEvents' structured mode, in which the body is the whole event.
const EVENT_CONTENT_TYPE: &str = "application/cloudevents+json";
/// How long to wait for a batch's ack, and how much longer for each MiB in it.
const ACK_TIME: Duration = Duration::from_secs(2);
const ACK_TIME_PER_MIB: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub(crate) struct Writer {
    pub(crate) link: Link,
    pub(crate) limits: Limits,
    bucket_bytes: Option<u64>,
    leftovers: Leftovers,
}

#[derive(Deserialize)]
struct Ack {
    #[serde(default)]
    count: usize,
}

impl Writer {
    pub(crate) fn new(link: Link, limits: Limits, bucket_bytes: Option<u64>) -> Self {
        Self { link, limits, bucket_bytes, leftovers: Leftovers::default() }
    }

    /// The only error is a server that does not keep a batch whole, on which nothing is safe.
    pub(crate) async fn commit(&self, commits: &[Arc<Commit>]) -> Result<Outcome, Error> {
        use NatsError::Refused;
        let (mut count, sent) = (0, Instant::now());
        let written = async {
            let events = commits.iter().map(|commit| self.leftovers.unstored(&self.link, commit));
            let messages = commits.iter().zip(try_join_all(events).await?);
            let messages =
                Vec::from_iter(messages.flat_map(|(it, events)| self.messages(it, &events)));
            count = messages.len();
            for object in commits.iter().flat_map(|commit| commit.objects()) {
                buckets::store(&self.link, object, self.bucket_bytes, self.limits).await?;
            }
            let bytes = commits.iter().map(|commit| commit.bytes()).sum::<usize>();
            let (time, _upload) =
                (ACK_TIME + ACK_TIME_PER_MIB * (bytes >> 20) as u32, self.link.upload(bytes));
            Ok(self.link.within(time, self.send(messages)).await.map_err(NatsError::from)??)
        };
        let written = written.await;
        Ok(match written {
            Ok(ack) if ack.count == count => {
                self.leftovers.note_stored(commits, sent);
                Outcome::Stored
            }
            Ok(ack) => {
                let fault = format!("it acknowledged {} of a batch of {count}", ack.count);
                return Err(Error::UnfitStream { stream: OUTPUTS, fault });
            }
            Err(Error::Nats(Refused {
                code: code::WRONG_LAST_SEQUENCE | code::SEQUENCE_IN_FLIGHT,
                ..
            })) => Outcome::Fenced,
            Err(Error::Nats(Refused { code, description }))
                if code::BATCH_DROPPED.contains(&code) =>
            {
                Outcome::Unknown(description)
            }
            Err(Error::Nats(Refused { code: code::BATCH_TOO_LARGE, .. })) => {
                Outcome::Refused(format!(
                    "the server takes no batch of {count} messages. Set its \
                     jetstream.limits.batch.max_msgs to {BATCH_MESSAGES} or more, and restart it."
                ))
            }
            Err(Error::Nats(Refused { code, description }))
                if code::OUT_OF_STORAGE.contains(&code) =>
            {
                Outcome::Refused(format!(
                    "the server is out of storage ({description}). Raise its max_file_store, or \
                     the account's limit."
                ))
            }
            Err(Error::Nats(NatsError::Unavailable(cause))) => Outcome::Unknown(cause),
            // A server in a cluster does this when its disk is full.
            Err(Error::Nats(NatsError::NoJetStream)) => Outcome::Unknown("JetStream is off".into()),
            Err(error) => Outcome::Refused(error.to_string()),
        })
    }

    /// Those events, the record's parts if any, and last its fenced end.
    fn messages(&self, commit: &Commit, events: &[&Outgoing]) -> Vec<(String, HeaderMap, Bytes)> {
        let events = events.iter().map(|event| {
            let mut headers = HeaderMap::new();
            headers.insert("Content-Type", EVENT_CONTENT_TYPE);
            if let Some((input_seq, events)) = event.concludes {
                headers.insert(INPUT_SEQ, input_seq.to_string());
                headers.insert(EVENTS, events.to_string());
            }
            (format!("vpp.commit.out.{}", event.subject), headers, event.body.clone())
        });
        let mut messages: Vec<_> = events.collect();
        let (mut rest, shard, parts) =
            (commit.record.clone(), commit.shard, self.limits.parts(&commit.record));
        let heading = serde_json::to_string(&Heading { format: FORMAT, mark: &commit.mark });
        let mut headers = HeaderMap::new();
        headers.insert("Nats-Expected-Last-Subject-Sequence", commit.fence.to_string());
        headers.insert(HEADING, heading.expect("a mark has text keys"));
        if parts > 0 {
            headers.insert(PARTS, (parts + 1).to_string());
        }
        for _ in 0..parts {
            let part = rest.split_to(rest.len().min(self.limits.message_bytes));
            messages.push((format!("vpp.commit.part.{shard}"), HeaderMap::new(), part));
        }
        messages.push((format!("vpp.commit.journal.{shard}"), headers, rest));
        messages
    }

    async fn send(&self, messages: Vec<(String, HeaderMap, Bytes)>) -> Result<Ack, NatsError> {
        let (nats, id, count) = (self.link.nats(), self.link.unique(), messages.len());
        let inbox = nats.new_inbox();
        let mut replies = nats.subscribe(inbox.clone()).await.map_err(NatsError::unavailable)?;
        for ((subject, mut headers, body), number) in messages.into_iter().zip(1..) {
            headers.insert("Nats-Batch-Id", id.as_str());
            headers.insert("Nats-Batch-Sequence", number.to_string());
            if number == count {
                headers.insert("Nats-Batch-Commit", "1");
            }
            // The reply to the first says why a batch could not be opened, and is otherwise empty.
            let sent = if number == 1 || number == count {
                nats.publish_with_reply_and_headers(subject, inbox.clone(), headers, body).await
            } else {
                nats.publish_with_headers(subject, headers, body).await
            };
            sent.map_err(NatsError::unavailable)?;
        }
        while let Some(reply) = replies.next().await.filter(|reply| reply.status.is_none()) {
            if !reply.payload.is_empty() {
                return decode(&reply.payload, OUTPUTS);
            }
        }
        Err(NatsError::unavailable("the stream has no leader"))
    }
}
