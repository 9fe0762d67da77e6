//! Servers that sync every write, workers on them, and a publisher that times the results.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use async_nats::jetstream;
use futures_util::{StreamExt, TryStreamExt, stream};
use tempfile::TempDir;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use vppflow_client::Connection;
use vppflow_domain::event::{Event, InputHandled, Outcome};
use vppflow_domain::output::CloudEvent;
use vppflow_runtime::local::LocalServer;
use vppflow_test_support::{PATIENCE, Process, nats_server, node_settings, vppflow};

use crate::script::Input;

/// Publishes whose acks are outstanding.
const PUBLISHING: usize = 64;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub struct Rig {
    pub jetstream: jetstream::Context,
    pub connection: Connection,
    /// Each result, with the time at which it was heard.
    results: mpsc::UnboundedReceiver<(Instant, bytes::Bytes)>,
    servers: Vec<Option<LocalServer>>,
    dir: TempDir,
}

/// A directory on the build's disk: the system's temporary one may be in memory, and sync nothing.
pub fn scratch() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

impl Rig {
    pub async fn start(nodes: usize) -> Result<Self> {
        let (program, dir) = (nats_server().context("it needs a nats-server")?, scratch()?);
        let mut servers = Vec::new();
        let routes = free_addresses(nodes)?;
        for node in 0..nodes {
            let settings = node_settings(node, &routes);
            let dir = dir.path().join(format!("server-{node}"));
            servers.push(LocalServer::start_with(&program, &dir, None, &settings).await?);
        }
        let urls: Vec<String> = servers.iter().map(LocalServer::url).collect();
        let nats = async_nats::connect(&urls).await?;
        let mut subscriber = nats.subscribe("vpp.out.*.result").await?;
        let (heard, results) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(result) = subscriber.next().await
                && heard.send((Instant::now(), result.payload)).is_ok()
            {}
        });
        timeout(PATIENCE, elected(&nats)).await.context("the servers elected no leader")?;
        let jetstream = jetstream::ContextBuilder::new().timeout(PATIENCE).build(nats);
        let connection = Connection { urls, ..Connection::default() };
        let servers = servers.into_iter().map(Some).collect();
        Ok(Self { jetstream, connection, results, servers, dir })
    }

    pub const fn nodes(&self) -> usize {
        self.servers.len()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// The binary, set to use these servers: it learns of the others from the first.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = vppflow();
        command
            .args(arguments)
            .args(["--nats", &self.connection.urls[0]])
            .current_dir(self.dir.path());
        command
    }

    /// Starts an archiving worker for every role in the directory `name`, and waits until it serves.
    pub fn worker(&self, name: &str) -> Process {
        self.worker_with(name, |command| command)
    }

    /// A month of the largest fleet's plans and readings needs more than the default room.
    pub fn roomy_worker(&self, name: &str) -> Process {
        let room = ["--input-bytes", "1GiB", "--output-bytes", "4GiB", "--bucket-bytes", "4GiB"];
        self.worker_with(name, |command| command.args(room))
    }

    pub fn worker_with(
        &self,
        name: &str,
        more: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Process {
        let mut command = self.command(&["worker", "--attached", "--log", "error", "--dir", name]);
        command.args(["--replicas", &self.nodes().to_string()]).env("VPPFLOW_ARCHIVE", "archive");
        let mut worker = Process::start(more(&mut command));
        worker.read_line();
        worker
    }

    /// Waits until that many workers have each caught up with every shard, as up to two do.
    pub async fn await_workers(&self, count: usize) -> Result<()> {
        let settled = async {
            loop {
                let status = vppflow_runtime::status(&self.connection).await?;
                let ready =
                    status.workers.iter().filter(|it| it.follows.len() == status.shards.len());
                if ready.count() == count {
                    return Ok(());
                }
                sleep(POLL_INTERVAL).await;
            }
        };
        timeout(PATIENCE, settled).await.context("the workers did not catch up")?
    }

    /// Stores the inputs in their order, under `<prefix>.in`.
    pub async fn publish(&self, prefix: &str, inputs: &[Input]) -> Result<()> {
        let sent = stream::iter(inputs).then(|Input { pool, kind, body, .. }| {
            self.jetstream.publish(format!("{prefix}.in.{pool}.{kind}"), body.clone())
        });
        let acks = sent.map_ok(IntoFuture::into_future).try_buffered(PUBLISHING);
        Ok(acks.try_for_each(async |_| Ok(())).await?)
    }

    /// When each of the next results was heard. Every one must be an acceptance.
    pub async fn results(&mut self, count: usize) -> Result<Vec<Instant>> {
        let mut heard = Vec::with_capacity(count);
        while heard.len() < count {
            let next = timeout(PATIENCE, self.results.recv()).await.ok().flatten();
            heard.push(next.with_context(|| format!("{} of {count} results came", heard.len()))?);
        }
        let accepted = |(at, result): (Instant, bytes::Bytes)| {
            let event = serde_json::from_slice::<CloudEvent>(&result)?.event()?;
            let is_accepted = matches!(
                event,
                Event::InputHandled(InputHandled { outcome: Outcome::Accepted, .. })
            );
            ensure!(is_accepted, "an input was not accepted: {event:?}");
            Ok(at)
        };
        heard.into_iter().map(accepted).collect()
    }

    /// Has the running workers decide the inputs, and gives the time from first publish to last
    /// result.
    pub async fn play(&mut self, inputs: &[Input]) -> Result<Duration> {
        let started = Instant::now();
        self.publish("vpp", inputs).await?;
        Ok(self.results(inputs.len()).await?.last().map_or(Duration::ZERO, |last| *last - started))
    }

    /// Stops the worker, stores the inputs, and starts it again. So the publisher's own syncs do
    /// not set the pace of the results.
    pub async fn drain(
        &mut self,
        (name, worker): (&str, Process),
        inputs: &[Input],
    ) -> Result<(Vec<Instant>, Process)> {
        worker.stop();
        self.publish("vpp", inputs).await?;
        let worker = self.worker(name);
        Ok((self.results(inputs.len()).await?, worker))
    }

    /// Every stream and bucket.
    pub async fn storage(&self) -> Result<Vec<jetstream::stream::Info>> {
        Ok(self.jetstream.streams().try_collect().await?)
    }

    /// Kills the server that leads the stream.
    pub async fn kill_leader(&mut self, stream: &str) -> Result<()> {
        let stream = self.jetstream.get_stream(stream).await?;
        let leader = stream.cached_info().cluster.as_ref().and_then(|it| it.leader.as_ref());
        let node: usize = leader.context("the stream has no leader")?.parse()?;
        self.servers[node] = None;
        Ok(())
    }
}

/// A new cluster can take longer over its first election than a starting worker waits.
async fn elected(nats: &async_nats::Client) {
    while jetstream::new(nats.clone()).query_account().await.is_err() {
        sleep(POLL_INTERVAL).await;
    }
}

fn free_addresses(count: usize) -> Result<Vec<SocketAddr>> {
    let free = (0..count).map(|_| TcpListener::bind("127.0.0.1:0"));
    let free = free.collect::<Result<Vec<_>, _>>()?;
    Ok(free.iter().map(TcpListener::local_addr).collect::<Result<_, _>>()?)
}

/// Results a second, from the first of them to the last.
pub fn rate(heard: &[Instant]) -> f64 {
    (heard.len() - 1) as f64 / (heard[heard.len() - 1] - heard[0]).as_secs_f64()
}
