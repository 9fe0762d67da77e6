//! Answering queries, from a state that has every record which was committed before them.

use std::sync::Arc;
use std::time::Duration;

use async_nats::{HeaderMap, HeaderValue, Message, Subject};
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::{JoinSet, spawn_blocking};
use tokio::time::timeout;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::{ACCEPT_PARTS, PART, PARTS, pool_and_kind};
use vppflow_client::wire::{Link, header_number};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Machine, answerable};

use super::{records, relay};
use crate::Error;
use crate::db::Layer;
use crate::engine::{Event, Found, Inquiry, Settings};
use crate::journal::shard_of;
use crate::metrics::Metrics;

/// Queries in hand at once. More are dropped, and their senders ask again.
const OPEN_MOST: usize = 256;
/// A query whose shard has not caught up by then is dropped too.
const PATIENCE: Duration = Duration::from_secs(10);
/// On a referred query: where its answer goes. A query from another account has a reply subject
/// that a worker may publish to, but may not give as its own.
const ANSWER_TO: &str = "Vpp-Answer-To";

pub(crate) struct Queries {
    pub(crate) link: Link,
    pub(crate) settings: Settings,
    pub(crate) machine: Arc<dyn Machine>,
    pub(crate) events: mpsc::Sender<Event>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) threads: Semaphore,
}

/// The queries and calls that the server gives to this worker, and queries that others refer to it.
pub(crate) async fn subscribe(
    link: &Link,
    worker: &str,
) -> Result<impl Stream<Item = Message> + use<>, Error> {
    let shared = link.nats().queue_subscribe("vpp.query.*.*", "vppflow".into()).await;
    let referred = link.nats().subscribe(format!("vpp.workers.{worker}.*.*")).await;
    let calls = link.nats().queue_subscribe(format!("{}>", relay::PREFIX), "vppflow".into()).await;
    let all: Result<Vec<_>, _> = [shared, referred, calls].into_iter().collect();
    Ok(futures_util::stream::select_all(all.map_err(NatsError::unavailable)?))
}

impl Queries {
    /// Ends only if storage fails.
    pub(crate) async fn serve(self, requests: impl Stream<Item = Message>) -> Result<(), Error> {
        let (queries, mut open) = (Arc::new(self), JoinSet::new());
        let mut requests = std::pin::pin!(requests);
        loop {
            tokio::select! {
                biased;
                Some(answered) = open.join_next() => match answered? {
                    Err(error @ (Error::Nats(_) | Error::DamagedStreams(_))) => tracing::warn!(%error, "a query went unanswered"),
                    answered => answered?,
                },
                Some(request) = requests.next() => {
                    if open.len() < OPEN_MOST {
                        open.spawn(Arc::clone(&queries).answer(request));
                    }
                }
                else => return Ok(()),
            }
        }
    }

    async fn answer(self: Arc<Self>, request: Message) -> Result<(), Error> {
        if request.subject.starts_with(relay::PREFIX) {
            return relay::answer(&self.link, request).await;
        }
        let Message { subject, reply, headers, payload, .. } = request;
        let may_refer = subject.starts_with("vpp.query.");
        let reply = if subject.starts_with("vpp.workers.") {
            headers.as_ref().and_then(|it| it.get(ANSWER_TO)).map(|to| to.as_str().into())
        } else {
            // A consumer can be made to deliver here, and its events keep their own subjects.
            reply.filter(|_| may_refer)
        };
        let Some(reply) = reply else { return Ok(()) };
        let takes_parts = header_number(headers.as_ref(), ACCEPT_PARTS).is_some();
        let (token, view) = pool_and_kind(&subject);
        let found = timeout(PATIENCE, self.find(token, may_refer)).await;
        let state = match found
            .map_err(|_| NatsError::unavailable("its shard is still catching up"))??
        {
            Found::Here(state) => state,
            Found::Elsewhere(worker) => {
                // Whatever its tokens, the referred subject must not outgrow a protocol line.
                let to = format!("vpp.workers.{worker}.{}.{}", answerable(token), answerable(view));
                let mut headers = HeaderMap::new();
                headers.insert(ANSWER_TO, HeaderValue::from_lossy(reply.as_str()));
                if takes_parts {
                    headers.insert(ACCEPT_PARTS, "1");
                }
                let sent = self.link.nats().publish_with_headers(to, headers, payload).await;
                return Ok(sent.map_err(NatsError::unavailable)?);
            }
        };
        let (pool, view) = (answerable(token).into_owned(), view.to_owned());
        let (machine, thread) = (Arc::clone(&self.machine), self.threads.acquire().await);
        let answer = spawn_blocking(move || {
            let _entered = tracing::info_span!("query", pool, view).entered();
            state.read(&pool, &Layer::default(), |it| machine.query(it, &pool, &view, &payload))
        });
        let answer = answer.await??.unwrap_or_else(|panic| {
            let cause = Refusal::because(Code::InternalError, format!("The view failed: {panic}"));
            refuse(&cause.remedy("Report this."))
        });
        drop(thread);
        self.metrics.queries.inc();
        self.reply(reply, answer.into(), takes_parts).await
    }

    async fn find(&self, token: &str, may_refer: bool) -> Result<Found, Error> {
        let shard = shard_of(token, self.settings.shards);
        let records = records::last_mark(&self.link, shard).await?.number;
        let (reply, found) = oneshot::channel();
        let inquiry = Inquiry { records, may_refer, reply };
        self.events.send(Event::Asked { shard, inquiry }).await.map_err(NatsError::unavailable)?;
        Ok(found.await.map_err(NatsError::unavailable)?)
    }

    async fn reply(&self, to: Subject, mut answer: Bytes, takes_parts: bool) -> Result<(), Error> {
        let (nats, most) = (self.link.nats(), self.settings.limits.message_bytes);
        if answer.len() > most && takes_parts {
            for (part, number) in answer.chunks(most).zip(1_usize..) {
                let mut headers = HeaderMap::new();
                headers.insert(PART, number.to_string());
                headers.insert(PARTS, answer.len().div_ceil(most).to_string());
                let sent = nats.publish_with_headers(to.clone(), headers, answer.slice_ref(part));
                sent.await.map_err(NatsError::unavailable)?;
            }
            return Ok(());
        }
        if answer.len() > nats.max_payload() {
            let cause = format!("The reply has {} bytes, more than a message holds", answer.len());
            let remedy = format!("Give a smaller limit, or send the header {ACCEPT_PARTS}: 1.");
            answer = refuse(&Refusal::because(Code::TooLarge, cause).remedy(remedy)).into();
        }
        Ok(nats.publish(to, answer).await.map_err(NatsError::unavailable)?)
    }
}

fn refuse(refusal: &Refusal) -> String {
    serde_json::json!({ "error": refusal }).to_string()
}
