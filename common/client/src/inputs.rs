//! Reading back the stored inputs, to replay them.

use bytes::Bytes;
use vppflow_domain::time::Timestamp;

use crate::wire::names::{INPUTS, pool_and_kind};
use crate::wire::{Backlog, Stored};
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
pub struct Inputs(Backlog);

impl Client {
    /// Reads the inputs that the stream holds.
    pub async fn inputs(&self) -> Result<Inputs, Error> {
        Backlog::open(&self.link, INPUTS, vec![SUBJECTS.into()], 0).await.map(Inputs)
    }
}

impl Inputs {
    /// The next input, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<StoredInput>, Error> {
        Ok(self.0.next().await?.map(StoredInput::from))
    }
}
