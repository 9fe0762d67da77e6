//! The loop: events in, actions out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};
use vppflow_client::wire::Link;
use vppflow_state::Machine;

use super::archiving::{Duties, Health};
use super::report::Reporter;
use crate::Error;
use crate::engine::{Action, Engine, Event, Feed};
use crate::journal::ShardId;
use crate::members::Heartbeat;
use crate::nats::alarms::Alarms;
use crate::nats::batch::Writer;
use crate::nats::feeds::{Origin, Source};
use crate::nats::presence;

/// How long a worker that is stopping waits for its work in hand. Whatever is left, another redoes.
const DRAIN: Duration = Duration::from_secs(5);
/// How long it then waits for its last heartbeat to leave, and for its threads.
const FAREWELL: Duration = Duration::from_millis(500);

pub(super) struct Driver {
    pub(super) engine: Engine,
    pub(super) origin: Origin,
    pub(super) machine: Arc<dyn Machine>,
    pub(super) reporter: Reporter,
    pub(super) writer: Writer,
    pub(super) inputs_link: Link,
    pub(super) heartbeats: watch::Sender<Heartbeat>,
    pub(super) alarms: watch::Sender<Alarms>,
    pub(super) archive_duties: watch::Sender<Duties>,
    pub(super) archive_health: watch::Receiver<Health>,
    /// Events that no action asked for.
    pub(super) inbox: mpsc::Receiver<Event>,
    /// What runs for as long as the worker does. When one ends, so does the worker.
    pub(super) services: JoinSet<Result<(), Error>>,
    /// The actions under way. A read hands its source back.
    pub(super) tasks: JoinSet<Result<(Event, Option<Source>), Error>>,
    /// The sources that are not being read.
    pub(super) sources: BTreeMap<(Feed, ShardId), Source>,
}

impl Driver {
    pub(super) async fn run(mut self, stop: &mut oneshot::Receiver<()>) -> Result<(), Error> {
        let outcome = self.work(stop).await;
        self.services.shutdown().await;
        let (link, me) = (&self.writer.link, self.engine.members().me.clone());
        let farewell = async {
            presence::announce(link, &Heartbeat { leaving: true, ..me }).await;
            link.nats().flush().await
        };
        let _ = timeout(FAREWELL, farewell).await;
        let _ = timeout(FAREWELL, self.tasks.shutdown()).await;
        outcome
    }

    async fn work(&mut self, stop: &mut oneshot::Receiver<()>) -> Result<(), Error> {
        let (started, mut deadline) = (Instant::now(), None);
        loop {
            for action in self.engine.advance(started.elapsed())? {
                self.perform(action);
            }
            if deadline.is_some_and(|at| self.engine.is_at_rest() || Instant::now() >= at) {
                return Ok(());
            }
            let mut done = tokio::select! {
                Some(done) = self.tasks.join_next() => Some(done),
                Some(event) = self.inbox.recv() => Some(Ok(Ok((event, None)))),
                () = sleep_until(started + self.engine.wake_at()) => None,
                Some(ended) = self.services.join_next() => {
                    return ended?.and(Err(Error::Internal("its connection was closed".into())));
                }
                _ = &mut *stop, if deadline.is_none() => {
                    self.engine.leave();
                    deadline = Some(Instant::now() + DRAIN);
                    None
                }
            };
            // All that has happened is taken in first, so that it shares one batch.
            while let Some(outcome) = done {
                let (event, source) = outcome??;
                if let Some(source) = source {
                    self.engine.note_fault(source.feed, source.shard, source.fault());
                    self.sources.insert((source.feed, source.shard), source);
                }
                self.engine.handle(event, started.elapsed());
                done = self.tasks.try_join_next();
            }
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Read(read) => {
                let source = self.sources.remove(&(read.feed, read.shard));
                let mut source = source.unwrap_or_else(|| {
                    let link = if read.feed == Feed::Journal {
                        &self.origin.link
                    } else {
                        &self.inputs_link
                    };
                    Source::new(
                        Origin { link: link.clone(), ..self.origin.clone() },
                        read.feed,
                        read.shard,
                    )
                });
                self.tasks.spawn(async move { Ok((source.read(read).await?, Some(source))) });
            }
            Action::Commit(batch) => {
                let writer = self.writer.clone();
                self.tasks.spawn(async move {
                    let outcome = writer.commit(&batch.commits).await?;
                    Ok((Event::Committed { batch, outcome }, None))
                });
            }
            Action::Run(job) => {
                let machine = Arc::clone(&self.machine);
                self.tasks.spawn_blocking(move || Ok((job.run(&*machine)?, None)));
            }
            Action::Announce(heartbeat) => {
                self.reporter.report(&self.engine, &self.writer.link);
                self.heartbeats.send_replace(heartbeat);
                self.alarms.send_replace(self.engine.alarms());
                self.share_archiving();
            }
        }
    }

    fn share_archiving(&mut self) {
        let Health { archives, faults } = self.archive_health.borrow().clone();
        self.engine.note_archiving(archives, faults.into_iter().flatten().next());
        let members = self.engine.members();
        let follows = members.me.ready.clone();
        self.archive_duties.send_replace(Duties {
            archives_streams: members.is_archivist(None),
            takes_snapshots: follows
                .iter()
                .copied()
                .filter(|&it| members.is_archivist(Some(it)))
                .collect(),
            follows,
        });
    }
}
