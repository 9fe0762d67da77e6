//! Reading back the stored inputs, to replay them.

use std::collections::VecDeque;

use bytes::Bytes;
use tokio::time::{Instant, sleep};
use vppflow_domain::time::Timestamp;

use crate::wire::names::{INPUTS, pool_and_kind};
use crate::wire::{PATIENCE, RETRY_PAUSE, Reader, Stored, persist};
use crate::{Client, Error};

/// An input as the stream holds it.
#[derive(Clone, Debug)]
pub struct StoredInput {
    pub seq: u64,
    /// The subject's token as it was published, which need not be a pool's name.
    pub pool: String,
    pub kind: String,
    pub body: Bytes,
    pub at: Timestamp,
}

impl From<Stored> for StoredInput {
    fn from(message: Stored) -> Self {
        let (pool, kind) = pool_and_kind(&message.subject);
        let (pool, kind) = (pool.to_owned(), kind.to_owned());
        Self { seq: message.seq, pool, kind, body: message.body, at: message.time }
    }
}

/// The inputs that were stored when it was made, in order.
#[derive(Debug)]
pub struct Inputs {
    reader: Reader,
    last_seq: u64,
    ready: VecDeque<Stored>,
    has_ended: bool,
}

impl Client {
    pub async fn inputs(&self) -> Result<Inputs, Error> {
        let last_seq = persist(PATIENCE, || self.link.stream(INPUTS, None)).await?.state.last_seq;
        let reader = Reader::new(&self.link, INPUTS, vec!["vpp.shard.>".into()], 0);
        Ok(Inputs { reader, last_seq, ready: VecDeque::new(), has_ended: false })
    }
}

impl Inputs {
    /// The next input, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<StoredInput>, Error> {
        let started = Instant::now();
        while self.ready.is_empty() && !self.has_ended {
            match self.reader.read().await {
                Ok(messages) => {
                    self.has_ended = match messages.last() {
                        Some(last) => last.seq >= self.last_seq,
                        None => self.reader.pending() == 0,
                    };
                    self.ready.extend(messages.into_iter().filter(|it| it.seq <= self.last_seq));
                }
                Err(error) if error.is_passing() && started.elapsed() < PATIENCE => {
                    sleep(RETRY_PAUSE).await;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(self.ready.pop_front().map(StoredInput::from))
    }
}
