//! A server and workers of this process's own, on loopback.

use std::future::poll_fn;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::task::Poll;
use std::time::Duration;

use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};
use vppflow_client::{Client, Connection};
use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_domain::kind::Role;
use vppflow_domain::output::CloudEvent;
use vppflow_runtime::local::LocalServer;

use super::Link;
use super::worker::{Disk, Site, WorkerProcess};
use crate::Error;

/// How long a result, or a worker's start, may take on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);
const SERVER_LOG: &str = "nats-server.log";

/// A nats-server and a worker process for each role, all of which end when it is dropped.
#[derive(Debug)]
pub struct LocalPlant {
    // Dropped in this order, so that nothing loses what it stands on.
    client: Client,
    workers: Vec<WorkerProcess>,
    /// Those that had ended by themselves when a restart replaced them.
    lost: Vec<(Role, ExitStatus)>,
    _server: LocalServer,
    waiter: Waiter,
    site: Site,
    _dir: TempDir,
}

impl LocalPlant {
    /// `vppflow` is the program to run the workers with.
    pub fn start(nats_server: &Path, vppflow: &Path) -> Result<Self, Error> {
        let dir = tempfile::Builder::new().prefix("vppflow-").tempdir()?;
        Self::start_with(dir.path().into(), dir, nats_server, vppflow)
    }

    /// The same in `logs`, where only the logs of the server and the workers are left afterwards.
    pub fn start_in(logs: &Path, nats_server: &Path, vppflow: &Path) -> Result<Self, Error> {
        std::fs::create_dir_all(logs)?;
        let dir = tempfile::Builder::new().prefix("state-").tempdir_in(logs)?;
        let mut plant = Self::start_with(logs.into(), dir, nats_server, vppflow)?;
        plant.waiter.listen(SignalKind::hangup())?;
        Ok(plant)
    }

    fn start_with(
        logs: PathBuf,
        dir: TempDir,
        nats_server: &Path,
        vppflow: &Path,
    ) -> Result<Self, Error> {
        let (waiter, nats) = (Waiter::new()?, dir.path().join("nats"));
        let server = waiter.runtime.block_on(LocalServer::start(nats_server, &nats, None))?;
        // Some file systems have no links, and the run can do without this log.
        drop(std::fs::hard_link(nats.join(SERVER_LOG), logs.join(SERVER_LOG)));
        let client = waiter.runtime.block_on(Client::connect(&Connection::to(server.url())))?;
        let site =
            Site { vppflow: vppflow.into(), url: server.url(), dir: dir.path().into(), logs };
        let mut plant = Self {
            client,
            workers: Vec::new(),
            lost: Vec::new(),
            _server: server,
            waiter,
            site,
            _dir: dir,
        };
        plant.restart(&Role::ALL, Disk::Kept)?;
        Ok(plant)
    }

    pub const fn workers(&self) -> usize {
        self.workers.len()
    }

    pub fn url(&self) -> &str {
        &self.site.url
    }

    pub fn log_of(&self, role: Role) -> PathBuf {
        self.site.log_of(role)
    }

    /// Sends an input, and gives the events that it caused, with the result last.
    pub fn exchange(
        &mut self,
        pool: &Token,
        kind: &str,
        body: &[u8],
        patience: Duration,
    ) -> Result<Vec<CloudEvent>, Error> {
        Ok(self.waiter.wait(patience, self.client.send(pool, kind, body.into(), patience))??)
    }

    /// Stores an input, whether or not any worker runs.
    pub fn publish(
        &mut self,
        pool: &Token,
        kind: &str,
        body: &[u8],
        patience: Duration,
    ) -> Result<(), Error> {
        self.waiter.wait(patience, self.client.publish(pool, kind, body.into()))??;
        Ok(())
    }

    pub fn query(
        &mut self,
        pool: &Token,
        view: &str,
        body: Vec<u8>,
        patience: Duration,
    ) -> Result<String, Error> {
        Ok(self.waiter.wait(patience, self.client.query(pool, view, body, patience))??)
    }

    pub fn pause(&mut self, length: Duration, patience: Duration) -> Result<(), Error> {
        self.waiter.wait(patience, async { sleep(length).await })
    }

    /// Ends a worker as a power cut would.
    pub fn kill(&mut self, role: Role) -> Result<(), Error> {
        let at = self.workers.iter_mut().position(|it| it.role == role && it.ended().is_none());
        self.workers.remove(at.ok_or(Error::NotRunning(role))?);
        Ok(())
    }

    /// Kills those that run, starts them all again, and waits until each serves.
    pub fn restart(&mut self, roles: &[Role], disk: Disk) -> Result<(), Error> {
        let replaced = self.workers.extract_if(.., |worker| roles.contains(&worker.role));
        self.lost.extend(replaced.filter_map(|mut worker| Some((worker.role, worker.ended()?))));
        let mut starts = Vec::new();
        for role in Role::ALL.into_iter().filter(|role| roles.contains(role)) {
            let (worker, serves) = self.site.start(role, disk)?;
            self.workers.push(worker);
            starts.push((role, serves));
        }
        for (role, serves) in starts {
            if self.waiter.wait(PATIENCE, serves)?.is_err() {
                return Err(Error::Worker(std::fs::read_to_string(self.log_of(role))?));
            }
        }
        Ok(())
    }

    /// The workers that have ended though nobody killed them.
    pub fn ended_workers(&mut self) -> Vec<(Role, ExitStatus)> {
        let ended = self.workers.iter_mut().filter_map(|it| Some((it.role, it.ended()?)));
        self.lost.iter().copied().chain(ended).collect()
    }

    /// Lets the next wait run its course, though a signal came before it.
    pub fn forget_signals(&mut self) {
        while matches!(self.pause(Duration::ZERO, PATIENCE), Err(Error::Interrupted)) {}
    }
}

impl Link for LocalPlant {
    fn send(&mut self, pool: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error> {
        self.exchange(pool, kind, body, PATIENCE)?.iter().map(|event| Ok(event.event()?)).collect()
    }
}

/// Ends a wait by an error when a signal comes, so that the directory is still removed.
#[derive(Debug)]
struct Waiter {
    signals: Vec<Signal>,
    runtime: Runtime,
}

impl Waiter {
    fn new() -> Result<Self, Error> {
        let mut waiter = Self { signals: Vec::new(), runtime: Runtime::new()? };
        waiter.listen(SignalKind::interrupt())?;
        waiter.listen(SignalKind::terminate())?;
        Ok(waiter)
    }

    fn listen(&mut self, kind: SignalKind) -> Result<(), Error> {
        self.signals.push(self.runtime.block_on(async { signal(kind) })?);
        Ok(())
    }

    fn wait<T>(&mut self, patience: Duration, work: impl Future<Output = T>) -> Result<T, Error> {
        let signalled = poll_fn(|context| {
            let has_come = self.signals.iter_mut().any(|it| it.poll_recv(context).is_ready());
            if has_come { Poll::Ready(()) } else { Poll::Pending }
        });
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                () = signalled => Err(Error::Interrupted),
                done = timeout(patience, work) => done.map_err(|_| Error::Late),
            }
        })
    }
}
