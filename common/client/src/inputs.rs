//! Reading back the stored inputs, to replay them.

use std::collections::VecDeque;

use bytes::Bytes;
use tokio::time::{Instant, sleep};
use vppflow_domain::time::Timestamp;

use crate::wire::names::{INPUTS, pool_and_kind};
use crate::wire::{Lookup, PATIENCE, RETRY_PAUSE, Reader, Stored, persist};
use crate::{Client, Error};

const SUBJECTS: &str = "vpp.>";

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
    ready: VecDeque<Stored>,
    /// The sequence of the last input that it gave, and of the last that it will give.
    given: u64,
    last: u64,
}

impl Client {
    /// Reads the stored inputs from the first on.
    pub async fn inputs(&self) -> Result<Inputs, Error> {
        let last = persist(PATIENCE, || self.link.get(INPUTS, Lookup::Last(SUBJECTS))).await?;
        let reader = Reader::new(&self.link, INPUTS, vec![SUBJECTS.into()], 0);
        Ok(Inputs { reader, ready: VecDeque::new(), given: 0, last: last.map_or(0, |it| it.seq) })
    }
}

impl Inputs {
    /// The next input, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<StoredInput>, Error> {
        let started = Instant::now();
        while self.given < self.last {
            if let Some(message) = self.ready.pop_front() {
                self.given = message.seq;
                return Ok((message.seq <= self.last).then(|| message.into()));
            }
            if started.elapsed() > PATIENCE {
                return Err(Error::unavailable(format!("no input follows {}", self.given)));
            }
            match self.reader.read().await {
                Err(error) if error.is_passing() => sleep(RETRY_PAUSE).await,
                messages => self.ready.extend(messages?),
            }
        }
        Ok(None)
    }
}
