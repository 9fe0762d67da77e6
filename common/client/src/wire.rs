//! vppflow's use of NATS, which clients and workers share. An application needs none of it.

mod backlog;
mod consumers;
mod link;
mod liveness;
pub mod names;
pub mod objects;
pub(crate) mod pull;
mod reader;

use std::time::Duration;

use async_nats::HeaderMap;
use bytes::Bytes;
use tokio::time::{Instant, sleep};
use vppflow_domain::time::Timestamp;

pub use backlog::Backlog;
pub use consumers::consumers;
pub use link::replies::{REPLY_TIME, Silence};
pub use link::{Link, Lookup, StreamInfo, StreamState, decode};
pub use liveness::Upload;
pub use reader::Reader;

use crate::Error;

/// How long a call that has no timeout of its own outlasts a fault, such as a change of leader.
pub const PATIENCE: Duration = Duration::from_secs(20);

/// The pause before a call that failed is tried again.
pub const RETRY_PAUSE: Duration = Duration::from_millis(200);

/// JetStream's error codes.
pub mod code {
    /// Too little storage or too few servers for a stream.
    pub const NO_ROOM: [u64; 5] = [NO_SUITABLE_PEERS, 10023, 10047, 10074, 10122];
    pub const NO_SUITABLE_PEERS: u64 = 10005;
    /// A batch lost a message on its way, or too many are open.
    pub const BATCH_DROPPED: [u64; 2] = [10176, 10210];
    /// The account or the server has no storage left for a message.
    pub const OUT_OF_STORAGE: [u64; 2] = [10002, 10023];
    pub const BATCH_TOO_LARGE: u64 = 10199;
    /// The status with which a worker refuses a call of a pool's user. JetStream never gives it.
    pub const FORBIDDEN: u64 = 403;
    pub const STREAM_NAME_IN_USE: u64 = 10058;
    pub const WRONG_LAST_SEQUENCE: u64 = 10071;
    pub const SEQUENCE_IN_FLIGHT: u64 = 10164;
    /// No server of the cluster could take a consumer just now.
    pub(crate) const UNPLACED: [u64; 3] = [NO_SUITABLE_PEERS, 10012, 10023];
    /// A message that was to be deleted is gone already.
    pub const NOT_DELETED: [u64; 2] = [10043, 10057];
    pub(crate) const NO_MESSAGE: u64 = 10037;
    pub const NO_CONSUMER: u64 = 10014;
    pub(crate) const TOO_MANY_CONSUMERS: u64 = 10026;
    pub(crate) const NO_STREAM: u64 = 10059;
    pub(crate) const NOT_ENABLED: [u64; 2] = [10039, 10076];
    pub(crate) const STORE_FAILED: u64 = 10077;
    /// No leader yet, a stream or consumer offline, a publish in flight, or too many requests.
    pub(crate) const PASSING: [u64; 7] = [10004, 10008, 10009, 10118, 10119, 10158, 10167];
}

/// A message as a stream holds it.
#[derive(Clone, Debug)]
pub struct Stored {
    pub seq: u64,
    pub subject: String,
    pub time: Timestamp,
    pub headers: Option<HeaderMap>,
    pub body: Bytes,
}

/// The number in a header.
pub fn header_number(headers: Option<&HeaderMap>, name: &str) -> Option<u64> {
    headers?.get(name)?.as_str().parse().ok()
}

/// Repeats a call for as long as its failure is a passing one, up to `patience`.
pub async fn persist<T, F: Future<Output = Result<T, Error>>>(
    patience: Duration,
    mut call: impl FnMut() -> F,
) -> Result<T, Error> {
    let started = Instant::now();
    loop {
        match call().await {
            Err(error) if error.is_passing() && started.elapsed() < patience => {
                sleep(RETRY_PAUSE).await;
            }
            outcome => return outcome,
        }
    }
}
