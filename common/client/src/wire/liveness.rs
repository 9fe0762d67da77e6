//! Telling a dead server from a slow line.
//!
//! The library counts only whole messages as signs of life, so its own pings would cut a connection
//! in the middle of a large one. This counts bytes.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_nats::Client;
use async_nats::connection::State;
use futures_util::FutureExt;
use tokio::time::{MissedTickBehavior, interval};

/// A server that has sent no byte for this long is taken to be gone.
const SILENT_SECONDS: usize = 3;
/// A ping waits behind an upload, whose progress the system's buffers hide. So it is given the time
/// that the upload takes at this rate, which is about 500 kbit/s.
const SLOWEST_BYTES_PER_SECOND: usize = 64 << 10;

/// The bytes that have been sent on a connection, and not answered.
#[derive(Clone, Debug, Default)]
pub(super) struct Uploads(Arc<AtomicUsize>);

/// Some of those bytes. They count until this is dropped.
#[derive(Debug)]
pub struct Upload {
    all: Uploads,
    bytes: usize,
}

impl Uploads {
    pub(super) fn add(&self, bytes: usize) -> Upload {
        self.0.fetch_add(bytes, Relaxed);
        Upload { all: self.clone(), bytes }
    }

    fn seconds(&self) -> usize {
        self.0.load(Relaxed) / SLOWEST_BYTES_PER_SECOND
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.all.0.fetch_sub(self.bytes, Relaxed);
    }
}

/// Pings a server that has fallen quiet, and reconnects if it stays so. It never ends.
pub(super) async fn keep_alive(nats: Client, uploads: Uploads) {
    // Seconds are counted and not measured, so that a pause of this process is not the server's.
    let mut seconds = interval(Duration::from_secs(1));
    seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut received, mut silent) = (0, 0);
    loop {
        seconds.tick().await;
        let before = std::mem::replace(&mut received, nats.statistics().in_bytes.load(Relaxed));
        let is_silent = received == before && nats.connection_state() == State::Connected;
        silent = if is_silent { silent + 1 } else { 0 };
        // Neither call waits for room in the library's queue: the next second tries again.
        if silent >= SILENT_SECONDS + uploads.seconds() {
            if nats.force_reconnect().now_or_never().is_some() {
                silent = 0;
            }
        } else if is_silent {
            ping(&nats).now_or_never();
        }
    }
}

/// The library has no call for a ping, but ends a drain with one. That needs no permission.
async fn ping(nats: &Client) -> Option<()> {
    nats.subscribe(nats.new_inbox()).await.ok()?.drain().await.ok()
}
