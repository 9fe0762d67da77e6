//! A real nats-server on a free port, with a directory for its workers.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;
use tokio::runtime::Runtime;
use vppflow_client::{Client, Connection};
use vppflow_runtime::local::LocalServer;

use crate::{Process, nats_server, vppflow};

/// Far longer than anything takes: it only keeps a broken build from hanging.
pub const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Server {
    pub client: Client,
    server: LocalServer,
    pub runtime: Runtime,
    dir: TempDir,
}

impl Server {
    /// `None`, with a visible skip, where there is no nats-server.
    pub fn start() -> Option<Self> {
        Self::start_in(tempfile::tempdir().unwrap())
    }

    /// The same, on whatever `dir` holds already.
    pub fn start_in(dir: TempDir) -> Option<Self> {
        let (program, runtime) = (nats_server()?, Runtime::new().unwrap());
        let server =
            runtime.block_on(LocalServer::start(&program, &dir.path().join("nats"), None)).unwrap();
        let client = runtime.block_on(Client::connect(&Connection::to(server.url()))).unwrap();
        Some(Self { client, server, runtime, dir })
    }

    /// Ends the server, and gives all that is on its disk.
    pub fn stop(self) -> TempDir {
        self.dir
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// The binary, set to use this server.
    pub fn vppflow(&self) -> Command {
        let mut command = vppflow();
        command.env("VPPFLOW_NATS", self.url()).current_dir(self.dir.path());
        command
    }

    /// Starts a worker in the directory `name`, and waits until it serves.
    pub fn worker(&self, name: &str, arguments: &[&str]) -> Process {
        let mut command = self.vppflow();
        command.args(["worker", "--attached", "--log", "error", "--dir", name]).args(arguments);
        let mut worker = Process::start(&mut command);
        worker.read_line();
        worker
    }
}
