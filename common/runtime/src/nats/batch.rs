//! One atomic, fenced write to `VPP_OUT`.

use std::sync::Arc;
use std::time::Duration;

use async_nats::HeaderMap;
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::future::try_join_all;
use serde::Deserialize;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::{EVENTS, INPUT_SEQ, OUTPUTS, PARTS};
use vppflow_client::wire::{Link, code, decode};

use super::streams::BATCH_MESSAGES;
use super::{buckets, leftovers};
use crate::Error;
use crate::journal::{Commit, Limits, Outcome};

/// CloudEvents' structured mode, in which the body is the whole event.
const EVENT_CONTENT_TYPE: &str = "application/cloudevents+json";
/// How long to wait for a batch's ack, and how much longer for each MiB in it.
const ACK_TIME: Duration = Duration::from_secs(2);
const ACK_TIME_PER_MIB: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub(crate) struct Writer {
    pub(crate) link: Link,
    pub(crate) limits: Limits,
    pub(crate) bucket_bytes: Option<u64>,
}

#[derive(Deserialize)]
struct Ack {
    #[serde(default)]
    count: usize,
}

impl Writer {
    /// The only error is a server that does not keep a batch whole, on which nothing is safe.
    pub(crate) async fn commit(&self, commits: &[Arc<Commit>]) -> Result<Outcome, Error> {
        use NatsError::Refused;
        let mut count = 0;
        let written = async {
            let stored = commits.iter().map(|commit| leftovers::count(&self.link, commit));
            let messages = commits.iter().zip(try_join_all(stored).await?);
            let messages =
                Vec::from_iter(messages.flat_map(|(it, stored)| self.messages(it, stored)));
            count = messages.len();
            for object in commits.iter().flat_map(|commit| commit.objects()) {
                buckets::store(&self.link, object, self.bucket_bytes).await?;
            }
            let bytes = commits.iter().map(|commit| commit.bytes()).sum::<usize>();
            let (time, _upload) =
                (ACK_TIME + ACK_TIME_PER_MIB * (bytes >> 20) as u32, self.link.upload(bytes));
            Ok(self.link.within(time, self.send(messages)).await.map_err(NatsError::from)??)
        };
        let written = written.await;
        Ok(match written {
            Ok(ack) if ack.count == count => Outcome::Stored,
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

    /// The events after those `stored`, the record's leading parts if any, and last its fenced end.
    fn messages(&self, commit: &Commit, stored: usize) -> Vec<(String, HeaderMap, Bytes)> {
        let events = commit.events[stored..].iter().map(|event| {
            let mut headers = HeaderMap::new();
            headers.insert("Content-Type", EVENT_CONTENT_TYPE);
            if let Some((input_seq, events)) = event.concludes {
                headers.insert(INPUT_SEQ, input_seq.to_string());
                headers.insert(EVENTS, events.to_string());
            }
            (format!("vpp.commit.out.{}", event.subject), headers, event.body.clone())
        });
        let mut messages: Vec<_> = events.collect();
        let (mut rest, shard, most) =
            (commit.record.clone(), commit.shard, self.limits.message_bytes);
        let mut headers = HeaderMap::new();
        headers.insert("Nats-Expected-Last-Subject-Sequence", commit.fence.to_string());
        if rest.len() > most {
            headers.insert(PARTS, rest.len().div_ceil(most).to_string());
        }
        while rest.len() > most {
            messages.push((
                format!("vpp.commit.part.{shard}"),
                HeaderMap::new(),
                rest.split_to(most),
            ));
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
