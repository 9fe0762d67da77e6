//! Asking a worker for a view.

use std::collections::BTreeMap;
use std::time::Duration;

use async_nats::{HeaderMap, StatusCode};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::time::{Instant, sleep, timeout};
use vppflow_domain::id::Token;

use crate::wire::names::{self, ACCEPT_PARTS, PART, PARTS};
use crate::wire::{RETRY_PAUSE, header_number};
use crate::{Client, Error};

/// The worker that got a query may be gone, so after this much silence it is asked again.
const ASK_AGAIN: Duration = Duration::from_secs(2);
/// When no worker at all is subscribed, this is long enough for one to reconnect.
const ABSENCE: Duration = Duration::from_secs(2);
/// What the headers of a query take of the server's `max_payload`, once a worker has referred it.
const HEADER_BYTES: usize = 256;

impl Client {
    /// A view, in JSON. It reflects every input whose result was published before the call.
    pub async fn query(
        &self,
        pool: &Token,
        view: &str,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<String, Error> {
        let subject = format!("vpp.query.{pool}.{}", names::token(view)?);
        let most = self.link.nats().max_payload().saturating_sub(HEADER_BYTES);
        if body.len() > most {
            return Err(Error::TooLarge { bytes: body.len(), most });
        }
        let reply = timeout(patience, self.ask(&subject, body.into())).await;
        let reply = reply.map_err(|_| Error::NoWorker)??;
        String::from_utf8(reply).map_err(|cause| Error::malformed("a worker's reply", cause))
    }

    /// Each attempt has its own reply subject, and the first whole reply to any of them counts.
    async fn ask(&self, subject: &str, body: Bytes) -> Result<Vec<u8>, Error> {
        let (nats, inbox) = (self.link.nats(), self.link.nats().new_inbox());
        let mut replies = nats.subscribe(format!("{inbox}.*")).await.map_err(Error::unavailable)?;
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT_PARTS, "1");
        let mut parts: BTreeMap<String, Vec<Bytes>> = BTreeMap::new();
        let mut last_present = Instant::now();
        for attempt in 1_u64.. {
            let (subject, to) = (subject.to_owned(), format!("{inbox}.{attempt}"));
            let sent =
                nats.publish_with_reply_and_headers(subject, to, headers.clone(), body.clone());
            sent.await.map_err(Error::unavailable)?;
            loop {
                let Ok(Some(reply)) = self.link.within(ASK_AGAIN, replies.next()).await else {
                    last_present = Instant::now();
                    break;
                };
                if reply.status == Some(StatusCode::NO_RESPONDERS) {
                    sleep(RETRY_PAUSE).await;
                    break;
                }
                let header = |name| header_number(reply.headers.as_ref(), name).unwrap_or(1);
                let so_far = parts.entry(reply.subject.to_string()).or_default();
                if header(PART) == so_far.len() as u64 + 1 {
                    so_far.push(reply.payload.clone());
                }
                if header(PARTS) == so_far.len() as u64 {
                    return Ok(so_far.concat());
                }
            }
            if last_present.elapsed() > ABSENCE {
                break;
            }
        }
        Err(Error::NoWorker)
    }
}
