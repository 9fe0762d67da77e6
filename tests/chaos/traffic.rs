//! The outsiders, who carry on through every fault: publishers, a reader of results, and a core
//! subscriber.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use futures_util::StreamExt;
use futures_util::future::join_all;
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::sleep;
use vppflow_client::wire::names::INPUT_SEQ;
use vppflow_client::wire::{Link, RETRY_PAUSE, Stored, header_number, persist};
use vppflow_client::{Client, Connection, Error, Start, Watch, Watcher};
use vppflow_domain::digest::Digest;
use vppflow_test_support::PATIENCE;

use crate::workload::Input;

/// How many offers the publishers may be behind.
const OFFERS_MOST: usize = 16;

/// What the outsiders have seen.
#[derive(Default)]
pub struct Seen {
    /// Each input that was acknowledged, with the sequence in its ack.
    pub acknowledged: Vec<(u64, Input)>,
    /// The sequences of the inputs that have a result.
    pub decided: BTreeSet<u64>,
    pub overheard: Vec<Overheard>,
    /// How often a publisher was told that the stream is full.
    pub refusals: usize,
}

/// A message that reached the core subscriber.
pub struct Overheard {
    pub subject: String,
    /// Where the server says that it has stored it.
    pub stored_at: Option<u64>,
    pub body: Digest,
}

pub struct Traffic {
    seen: Arc<Mutex<Seen>>,
    offers: mpsc::Sender<Vec<Input>>,
    offered: usize,
    tasks: [JoinHandle<()>; 3],
}

impl Traffic {
    /// The streams must be there.
    pub fn start(runtime: &Handle, connection: &Connection, archives: bool) -> Self {
        let (seen, (offers, offered)) = (Arc::default(), mpsc::channel(OFFERS_MOST));
        let tasks = runtime.block_on(async {
            let connect = || persist(PATIENCE, || Client::connect(connection));
            let (publisher, reader) = (connect().await.unwrap(), connect().await.unwrap());
            // An archive waits only for a durable reader.
            let (topics, durable) = (vec!["result".into()], archives.then(|| "results".into()));
            let results = Watch { topics, durable, from: Start::Beginning, ..Watch::default() };
            let results = persist(PATIENCE, || reader.watch(results.clone())).await.unwrap();
            [
                overhear(connection, Arc::clone(&seen)).await,
                tokio::spawn(count_results(results, Arc::clone(&seen))),
                tokio::spawn(publish_offers(publisher, offered, Arc::clone(&seen))),
            ]
        });
        Self { seen, offers, offered: 0, tasks }
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        assert!(!self.tasks.iter().any(JoinHandle::is_finished), "a client has failed");
        self.seen.lock().unwrap()
    }

    /// Has them published after all earlier offers, and returns at once.
    pub fn offer(&mut self, inputs: &[Input]) {
        self.offered += inputs.len();
        self.offers.try_send(inputs.to_vec()).expect("the publishers keep up");
    }

    /// Takes in the results among messages that had left the stream before it began.
    pub fn count_results(&self, messages: impl Iterator<Item = Stored>) {
        self.seen()
            .decided
            .extend(messages.filter_map(|it| header_number(it.headers.as_ref(), INPUT_SEQ)));
    }

    pub const fn offered(&self) -> usize {
        self.offered
    }

    pub fn results(&self) -> usize {
        self.seen().decided.len()
    }

    /// Whether every offer is acknowledged, and every input up to the last of them has a result.
    pub fn is_settled(&self) -> bool {
        let seen = self.seen();
        seen.acknowledged.len() == self.offered
            && seen.acknowledged.iter().all(|(seq, _)| *seq <= seen.decided.len() as u64)
    }
}

async fn overhear(connection: &Connection, seen: Arc<Mutex<Seen>>) -> JoinHandle<()> {
    let link = Link::open(connection, "core subscriber").await.unwrap();
    let mut messages = link.nats().subscribe("vpp.out.>").await.unwrap();
    link.nats().flush().await.unwrap();
    tokio::spawn(async move {
        let _open = link;
        while let Some(message) = messages.next().await {
            let overheard = Overheard {
                subject: message.subject.to_string(),
                stored_at: header_number(message.headers.as_ref(), "Nats-Sequence"),
                body: Digest::of_bytes(&message.payload),
            };
            seen.lock().unwrap().overheard.push(overheard);
        }
    })
}

async fn count_results(mut results: Watcher, seen: Arc<Mutex<Seen>>) {
    loop {
        let seq = results.next().await.unwrap().input_seq.expect("a result names its input");
        seen.lock().unwrap().decided.insert(seq);
    }
}

/// Each pool has a publisher of its own, which waits for an ack before it sends the next.
async fn publish_offers(
    client: Client,
    mut offers: mpsc::Receiver<Vec<Input>>,
    seen: Arc<Mutex<Seen>>,
) {
    while let Some(offer) = offers.recv().await {
        let mut pools = BTreeMap::<_, Vec<_>>::new();
        for input in offer {
            pools.entry(input.pool.clone()).or_default().push(input);
        }
        join_all(pools.into_values().map(|inputs| publish(&client, inputs, &seen))).await;
    }
}

async fn publish(client: &Client, inputs: Vec<Input>, seen: &Mutex<Seen>) {
    for input in inputs {
        let seq = loop {
            match client.publish(&input.pool, &input.kind, input.body.clone()).await {
                Ok(seq) => break seq,
                Err(Error::Full { .. }) => seen.lock().unwrap().refusals += 1,
                Err(error) => assert!(error.is_passing(), "{error}"),
            }
            sleep(RETRY_PAUSE).await;
        };
        seen.lock().unwrap().acknowledged.push((seq, input));
    }
}
