//! Heartbeats. They are plain messages, so they go on while JetStream has no leader.

use std::collections::BTreeMap;
use std::time::Duration;

use async_nats::{Subject, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, timeout_at};
use vppflow_client::Error as NatsError;
use vppflow_client::wire::Link;

use crate::Error;
use crate::engine::Event;
use crate::members::Heartbeat;

/// Heartbeats go here. A request here is a roll call, which every worker answers with its own.
const SUBJECT: &str = "vpp.workers";
/// How long a roll call waits for a worker that the others have heard.
const ROLL_CALL: Duration = Duration::from_secs(1);

pub(crate) async fn subscribe(link: &Link) -> Result<Subscriber, Error> {
    Ok(link.nats().subscribe(SUBJECT).await.map_err(NatsError::unavailable)?)
}

/// Sends each new heartbeat of this worker's, passes on the others', and answers roll calls.
pub(crate) async fn keep_up(
    link: Link,
    mut heard: Subscriber,
    mut own: watch::Receiver<Heartbeat>,
    events: mpsc::Sender<Event>,
) {
    loop {
        let to = tokio::select! {
            Ok(()) = own.changed() => SUBJECT.into(),
            Some(message) = heard.next() => match message.reply {
                Some(caller) => caller,
                None => {
                    if let Ok(peer) = serde_json::from_slice(&message.payload) {
                        let _ = events.send(Event::Heard(peer)).await;
                    }
                    continue;
                }
            },
            else => return,
        };
        let heartbeat = own.borrow().clone();
        send(&link, to, &heartbeat).await;
    }
}

pub(crate) async fn announce(link: &Link, heartbeat: &Heartbeat) {
    send(link, SUBJECT.into(), heartbeat).await;
}

async fn send(link: &Link, to: Subject, heartbeat: &Heartbeat) {
    let body = serde_json::to_vec(heartbeat).expect("a heartbeat has plain keys");
    // One that cannot be sent is made up for by the next, or by the silence.
    let _ = link.nats().publish(to, body.into()).await;
}

/// The workers that are running, by id.
pub(crate) async fn roll_call(link: &Link) -> Result<Vec<Heartbeat>, Error> {
    let (nats, inbox) = (link.nats(), link.nats().new_inbox());
    let mut replies = nats.subscribe(inbox.clone()).await.map_err(NatsError::unavailable)?;
    nats.publish_with_reply(SUBJECT, inbox, Bytes::new()).await.map_err(NatsError::unavailable)?;
    let (deadline, mut workers) = (Instant::now() + ROLL_CALL, BTreeMap::new());
    while let Ok(Some(reply)) = timeout_at(deadline, replies.next()).await
        && let Ok(worker) = serde_json::from_slice::<Heartbeat>(&reply.payload)
    {
        workers.insert(worker.id.clone(), worker);
        if workers.values().all(|worker| worker.peers < workers.len()) {
            break;
        }
    }
    Ok(workers.into_values().filter(|worker| !worker.leaving).collect())
}
