//! The two ways to reach a pipeline: in this process, or through a server and worker processes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio::signal::unix::{Signal, SignalKind, signal};
use vppflow_client::{Client, Connection};
use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_domain::kind::Role;
use vppflow_domain::machine::RawInput;
use vppflow_pipeline::InProcess;
use vppflow_runtime::local::LocalServer;

use crate::Error;

/// How long a result may take on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);

pub trait Link {
    /// Sends an input, and gives the events that it caused, with the result last.
    fn send(&mut self, pool: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error>;
}

impl Link for InProcess {
    fn send(&mut self, pool: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error> {
        let decision = Self::send(self, RawInput { pool: pool.as_str(), kind, body, at: None });
        Ok(decision.outputs().map(|output| output.event).collect())
    }
}

/// A nats-server and a worker process for each role, all of which end when it is dropped.
#[derive(Debug)]
pub struct LocalPlant {
    // Dropped in this order, so that nothing loses what it stands on.
    client: Client,
    workers: Vec<WorkerProcess>,
    _server: LocalServer,
    signals: [Signal; 2],
    runtime: Runtime,
    _dir: TempDir,
}

impl LocalPlant {
    /// `vppflow` is the program to run the workers with.
    pub fn start(nats_server: &Path, vppflow: &Path) -> Result<Self, Error> {
        let (dir, runtime) =
            (tempfile::Builder::new().prefix("vppflow-").tempdir()?, Runtime::new()?);
        let listen = |kind| runtime.block_on(async { signal(kind) });
        let signals = [listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?];
        let server =
            runtime.block_on(LocalServer::start(nats_server, &dir.path().join("nats"), None))?;
        let start = |role| WorkerProcess::start(vppflow, role, &server.url(), dir.path());
        let mut workers = Role::ALL.map(start).into_iter().collect::<Result<Vec<_>, _>>()?;
        for worker in &mut workers {
            worker.wait_until_ready(dir.path())?;
        }
        let client = runtime.block_on(Client::connect(&Connection::to(server.url())))?;
        Ok(Self { client, workers, _server: server, signals, runtime, _dir: dir })
    }

    pub const fn workers(&self) -> usize {
        self.workers.len()
    }
}

impl Link for LocalPlant {
    fn send(&mut self, pool: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error> {
        // Ending by an error, and not by the signal itself, removes the directory.
        let [interrupt, terminate] = &mut self.signals;
        let events = self.runtime.block_on(async {
            tokio::select! {
                events = self.client.send(pool, kind, body.to_vec(), PATIENCE) => Ok(events?),
                _ = interrupt.recv() => Err(Error::Interrupted),
                _ = terminate.recv() => Err(Error::Interrupted),
            }
        })?;
        events.iter().map(|event| Ok(event.event()?)).collect()
    }
}

#[derive(Debug)]
struct WorkerProcess {
    role: Role,
    child: Child,
}

impl WorkerProcess {
    fn start(vppflow: &Path, role: Role, url: &str, dir: &Path) -> Result<Self, Error> {
        let name = role.to_string();
        let mut command = Command::new(vppflow);
        // The user's own settings are for their own servers: neither variables nor a file apply.
        for (variable, _) in std::env::vars_os() {
            if variable.to_string_lossy().starts_with("VPPFLOW_") {
                command.env_remove(variable);
            }
        }
        let child = command
            .current_dir(dir)
            .args(["worker", &name, "--dir", &name, "--nats", url, "--shards", "1", "--attached"])
            // The server sets aside a stream's whole size, which a small disk would refuse.
            .args(["--input-bytes", "32MiB", "--output-bytes", "128MiB"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(dir.join(format!("{role}.log")))?)
            .spawn()?;
        Ok(Self { role, child })
    }

    /// A worker prints one line, once it serves.
    fn wait_until_ready(&mut self, dir: &Path) -> Result<(), Error> {
        let mut lines = self.child.stdout.take().map(|out| BufReader::new(out).lines());
        match lines.as_mut().and_then(Iterator::next).transpose()? {
            Some(_) => Ok(()),
            None => {
                Err(Error::Worker(std::fs::read_to_string(dir.join(format!("{}.log", self.role)))?))
            }
        }
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        // Its directory goes with it, so there is nothing to shut down cleanly for.
        if self.child.kill().is_ok() {
            drop(self.child.wait());
        }
    }
}
