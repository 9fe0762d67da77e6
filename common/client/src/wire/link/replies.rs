//! Telling a lost reply from a slow one.
//!
//! No fixed time does that, since a large message may be on a slow line in front of it, even beyond
//! a leaf node where nothing shows its progress. But the way to the streams keeps its order. So a
//! server's time to reply is counted from when a later request, a probe, has been answered.

use std::time::Duration;

use async_nats::{HeaderMap, Message, Request, RequestErrorKind};
use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{sleep, timeout};

use super::Link;
use crate::Error;
use crate::wire::names::OUTPUTS;

/// How long a server takes to answer, once it has the request.
pub const REPLY_TIME: Duration = Duration::from_secs(2);
/// Nearly every reply comes sooner than this, and costs no probe.
const PROBE_AFTER: Duration = Duration::from_secs(1);
/// The longest that one message may take to cross the line.
pub(super) const LONGEST_TRANSFER: Duration = Duration::from_secs(60);

/// Why a reply is waited for no longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    Lost,
    /// A request that had not left yet is still sent when the connection is back.
    Disconnected,
}

impl From<Silence> for Error {
    fn from(silence: Silence) -> Self {
        Self::unavailable(match silence {
            Silence::Lost => "no reply",
            Silence::Disconnected => "connection lost",
        })
    }
}

impl Link {
    /// One request, and its reply however slow the line is.
    pub async fn request(&self, subject: &str, body: Bytes) -> Result<Message, Error> {
        let _upload = self.upload(body.len());
        self.within(REPLY_TIME, self.ask(subject, Request::new().payload(body))).await?
    }

    pub async fn request_with(
        &self,
        subject: &str,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<Message, Error> {
        let _upload = self.upload(body.len());
        self.within(REPLY_TIME, self.ask(subject, Request::new().headers(headers).payload(body)))
            .await?
    }

    /// Waits for a reply that the server takes up to `time` to give, however slow the line is.
    pub async fn within<T>(
        &self,
        time: Duration,
        reply: impl Future<Output = T>,
    ) -> Result<T, Silence> {
        let probe = format!("STREAM.INFO.{OUTPUTS}");
        tokio::select! {
            biased;
            reply = reply => Ok(reply),
            silence = self.overdue(PROBE_AFTER, &probe, time) => Err(silence),
        }
    }

    /// Ready when such a reply will not come. `probe` is a call of the API, first made `after` a while.
    pub(in crate::wire) async fn overdue(
        &self,
        after: Duration,
        probe: &str,
        time: Duration,
    ) -> Silence {
        if !self.is_connected() {
            sleep(time).await;
            return Silence::Disconnected;
        }
        let lost = async {
            sleep(after).await;
            if timeout(LONGEST_TRANSFER, self.probe(probe)).await.is_ok() {
                sleep(time).await;
            }
        };
        let mut breaks = self.breaks();
        tokio::select! {
            biased;
            _ = breaks.changed() => Silence::Disconnected,
            () = lost => Silence::Lost,
        }
    }

    /// Makes the call again and again, until any of them has an answer of any kind.
    async fn probe(&self, call: &str) {
        let (subject, mut open) = (self.api_subject(call), FuturesUnordered::new());
        loop {
            open.push(self.ask(&subject, Request::new()));
            if timeout(REPLY_TIME, open.next()).await.is_ok() {
                return;
            }
        }
    }

    async fn ask(&self, subject: &str, request: Request) -> Result<Message, Error> {
        let request = request.timeout(None);
        tokio::select! {
            denial = self.denial(subject) => Err(denial),
            reply = self.nats().send_request(subject.to_owned(), request) => {
                reply.map_err(|error| match error.kind() {
                    RequestErrorKind::NoResponders => self.explain_no_responders(),
                    _ => Error::unavailable(error),
                })
            }
        }
    }
}
