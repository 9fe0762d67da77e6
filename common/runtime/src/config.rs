//! A worker's settings.

use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use vppflow_client::Connection;
use vppflow_domain::kind::Role;

use crate::Error;

/// Each shard costs every worker two consumers.
const SHARDS_MOST: u16 = 256;
/// JetStream's own limit.
const REPLICAS_MOST: u8 = 5;

/// A setting of the streams that is `None` takes the streams as they are, or makes them with its
/// default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkerConfig {
    pub connection: Connection,
    /// Where the worker keeps its redb. No two workers share one.
    pub dir: PathBuf,
    pub roles: Vec<Role>,
    /// Whether it decides inputs of other roles when nobody else does.
    pub cover: bool,
    /// How many shards it decides at once. The default is the number of cores.
    pub threads: NonZeroUsize,
    /// Where to serve `/metrics`, `/healthz` and `/readyz`. By default, nowhere.
    pub metrics: Option<SocketAddr>,
    /// Fixed when the streams are made. 16 by default.
    pub shards: Option<u16>,
    /// Copies of each stream in a cluster. 1 by default; existing streams are raised to it.
    pub replicas: Option<u8>,
    /// The size of `VPP_IN`. 1 GiB by default; an existing stream is raised to it.
    pub input_bytes: Option<u64>,
    /// The size of `VPP_OUT`. 4 GiB by default; an existing stream is raised to it.
    pub output_bytes: Option<u64>,
    /// The size of a pool's bucket. 1 GiB by default; an existing bucket is raised to it.
    pub bucket_bytes: Option<u64>,
    /// A directory or `s3://BUCKET/PREFIX`. Without one, this worker deletes nothing.
    pub archive: Option<String>,
}

impl WorkerConfig {
    /// A worker for every role.
    pub fn new(connection: Connection, dir: impl Into<PathBuf>) -> Self {
        Self {
            connection,
            dir: dir.into(),
            roles: Role::ALL.to_vec(),
            cover: true,
            threads: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            metrics: None,
            shards: None,
            replicas: None,
            input_bytes: None,
            output_bytes: None,
            bucket_bytes: None,
            archive: None,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let sizes = [self.input_bytes, self.output_bytes, self.bucket_bytes];
        let fault = if self.roles.is_empty() {
            "a worker needs at least one role".to_owned()
        } else if self.shards.is_some_and(|shards| !(1..=SHARDS_MOST).contains(&shards)) {
            format!("shards must be from 1 to {SHARDS_MOST}")
        } else if self.replicas.is_some_and(|copies| !(1..=REPLICAS_MOST).contains(&copies)) {
            format!("replicas must be from 1 to {REPLICAS_MOST}")
        } else if sizes.into_iter().flatten().any(|bytes| !(1..=i64::MAX as u64).contains(&bytes)) {
            format!("a stream's size must be from 1 to {} bytes", i64::MAX)
        } else {
            return Ok(());
        };
        Err(Error::Settings(fault))
    }
}
