//! A whole installation in one directory: servers, workers and the traffic on them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use vppflow_client::Connection;
use vppflow_client::wire::names::CATALOGUE;
use vppflow_client::wire::{Link, Lookup, persist};
use vppflow_test_support::{Finished, PATIENCE, Process, checkout, finish, nats_server, vppflow};

use crate::say;
use crate::servers::Servers;
use crate::traffic::Traffic;
use crate::workload::Input;

/// Few enough that each of a few workers has work, with several pools on a shard.
const SHARDS: u16 = 4;
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// Each look at the status costs a process.
const STATUS_INTERVAL: Duration = Duration::from_millis(200);
/// How much of each log a failed test prints.
const LOG_LINES: usize = 15;

#[derive(Clone, Copy)]
pub struct Setting {
    pub servers: usize,
    pub shards: u16,
    /// Those of `deploy/users`, besides `admin` and `worker`. With none, anyone may do anything.
    pub users: &'static [&'static str],
}

pub struct Rig {
    /// By the name of each one's directory. None of them may end by itself.
    pub workers: BTreeMap<String, Process>,
    pub servers: Servers,
    pub link: Link,
    /// Every command gets these too.
    pub variables: Vec<(&'static str, String)>,
    traffic: Option<Traffic>,
    pub runtime: Runtime,
    setting: Setting,
    dir: TempDir,
}

impl Rig {
    /// That many servers, and no worker yet. `None`, with a visible skip, without a nats-server.
    pub fn start(servers: usize) -> Option<Self> {
        Self::start_with(Setting { servers, shards: SHARDS, users: &[] })
    }

    pub fn start_with(setting: Setting) -> Option<Self> {
        let program = nats_server()?;
        let dir = TempDir::with_prefix("vppflow-chaos-").unwrap();
        let runtime = Runtime::new().unwrap();
        let mut more = "";
        if !setting.users.is_empty() {
            let mut script = Command::new(checkout().join("deploy/users"));
            script.env("VPPFLOW_SECRETS", dir.path().join("secrets"));
            finish(script.args(["add", "admin", "worker"]).args(setting.users), "").success();
            more = "include ../secrets/nats/accounts.conf";
        }
        let servers = Servers::start(program, runtime.handle(), dir.path(), setting.servers, more);
        let connection = connection(dir.path(), &servers, "admin");
        let link = runtime.block_on(Link::open(&connection, "test")).unwrap();
        let (workers, traffic) = (BTreeMap::new(), None);
        let rig =
            Self { workers, servers, link, variables: Vec::new(), traffic, runtime, setting, dir };
        // A cluster answers once it has a leader, which on a busy machine a worker may not wait for.
        rig.api("STREAM.NAMES", &Value::Null);
        Some(rig)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn connection(&self, user: &str) -> Connection {
        connection(self.dir.path(), &self.servers, user)
    }

    pub fn vppflow(&self, arguments: &[&str]) -> Command {
        self.vppflow_as("admin", arguments)
    }

    pub fn vppflow_as(&self, user: &str, arguments: &[&str]) -> Command {
        let mut command = vppflow();
        if let Some(password) = self.connection(user).password {
            command.env("VPPFLOW_USER", user).env("VPPFLOW_PASSWORD", password);
        }
        command.envs(self.variables.iter().cloned());
        command.env("VPPFLOW_NATS", self.servers.urls()).current_dir(&self.dir).args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        finish(&mut self.vppflow(arguments), "")
    }

    /// Starts a worker in the directory `name`, and waits until it serves.
    pub fn start_worker(&mut self, name: &str, arguments: &[&str]) {
        let (shards, replicas) =
            (self.setting.shards.to_string(), self.servers.count().to_string());
        let mut command = self.vppflow_as("worker", &["worker", "--attached", "--dir", name]);
        command.args(["--shards", &shards, "--replicas", &replicas]).args(arguments);
        let mut worker = Process::start(command.stderr(self.log_file(name)));
        worker.read_line();
        assert!(self.workers.insert(name.into(), worker).is_none());
        let (connection, archives) = (self.connection("admin"), arguments.contains(&"--archive"));
        let runtime = self.runtime.handle();
        self.traffic.get_or_insert_with(|| Traffic::start(runtime, &connection, archives));
    }

    pub fn kill_worker(&mut self, name: &str) {
        self.assert_workers_live();
        drop(self.workers.remove(name).expect("it is running"));
    }

    pub fn stop_workers(&mut self) {
        let failures = self.terminate_workers();
        assert!(failures.is_empty(), "{failures:?}");
    }

    /// Stops them as a service manager would, and names those that did not end well.
    pub fn terminate_workers(&mut self) -> Vec<String> {
        self.workers.values().for_each(|worker| worker.signal("TERM"));
        let ends =
            std::mem::take(&mut self.workers).into_iter().map(|(name, it)| (name, it.wait()));
        let failures = ends.filter(|(_, status)| !status.success());
        failures.map(|(name, status)| format!("worker {name} ended with {status}")).collect()
    }

    pub fn log_file(&self, worker: &str) -> File {
        File::options().create(true).append(true).open(self.path(&format!("{worker}.log"))).unwrap()
    }

    pub fn log(&self, worker: &str) -> String {
        fs::read_to_string(self.path(&format!("{worker}.log"))).unwrap()
    }

    pub const fn traffic(&self) -> &Traffic {
        self.traffic.as_ref().expect("a worker has made the streams")
    }

    pub fn offer(&mut self, inputs: &[Input]) {
        self.traffic.as_mut().expect("a worker has made the streams").offer(inputs);
    }

    /// Waits until all that was offered is decided.
    pub fn settle(&mut self) {
        self.wait_for("every result", |rig| rig.traffic().is_settled());
    }

    pub fn play(&mut self, inputs: &[Input]) {
        self.offer(inputs);
        self.settle();
    }

    /// Waits for as long as results keep coming, however slow the machine is.
    pub fn wait_for(&mut self, what: &str, mut is_so: impl FnMut(&mut Self) -> bool) {
        let (mut results, mut since) = (0, Instant::now());
        while !is_so(self) {
            self.assert_workers_live();
            let now = self.traffic.as_ref().map_or(0, Traffic::results);
            if now > results {
                (results, since) = (now, Instant::now());
            }
            if since.elapsed() > PATIENCE {
                let (offered, status) = (self.traffic().offered(), self.run(&["status"]));
                let acknowledged = self.traffic().seen().acknowledged.len();
                panic!(
                    "gave up waiting for {what}: {offered} inputs offered, {acknowledged} \
                     acknowledged, {results} decided\n{}{}",
                    status.stdout, status.stderr
                );
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Waits until `vppflow status` exits with that code and says that, and gives all that it says.
    pub fn await_status(&mut self, code: i32, text: &str) -> String {
        let mut said = String::new();
        self.wait_for(&format!("the status {text:?}"), |rig| {
            let status = rig.run(&["status"]);
            said = status.stdout;
            let is_so = status.code == Some(code) && said.contains(text);
            if !is_so {
                std::thread::sleep(STATUS_INTERVAL);
            }
            is_so
        });
        said
    }

    /// A call of JetStream's API, which outlasts a change of leader.
    pub fn api(&self, call: &str, body: &Value) -> Value {
        self.runtime.block_on(persist(PATIENCE, || self.link.api(call, body))).unwrap()
    }

    pub fn stream(&self, name: &str) -> Value {
        self.api(&format!("STREAM.INFO.{name}"), &Value::Null)
    }

    /// The sequence up to which `VPP_OUT` has left for the archive.
    pub fn trimmed(&self) -> u64 {
        let entry = self
            .runtime
            .block_on(self.link.get(CATALOGUE, Lookup::Last("vpp.archive.trimmed.VPP_OUT")));
        entry.ok().flatten().map_or(0, |entry| serde_json::from_slice(&entry.body).unwrap())
    }

    /// How many of the stream's subjects match that.
    pub fn stream_subjects(&self, name: &str, filter: &str) -> usize {
        let info = self.api(&format!("STREAM.INFO.{name}"), &json!({"subjects_filter": filter}));
        info["state"]["subjects"].as_object().map_or(0, |it| it.len())
    }

    pub fn bytes_in(&self, stream: &str) -> u64 {
        self.stream(stream)["state"]["bytes"].as_u64().unwrap()
    }

    /// Leaves a stream that much room. It first comes to rest, because the server would delete
    /// messages to get below a limit that the stream had passed meanwhile.
    pub fn leave_room(&mut self, stream: &str, bytes: u64) {
        self.settle();
        let mut config = self.stream(stream)["config"].take();
        config["max_bytes"] = json!(self.bytes_in(stream) + bytes);
        self.api(&format!("STREAM.UPDATE.{stream}"), &config);
    }

    fn assert_workers_live(&mut self) {
        for (name, worker) in &mut self.workers {
            if let Some(status) = worker.ended() {
                panic!("worker {name} ended by itself with {status}");
            }
        }
    }
}

/// It logs in as that user, if the servers have users.
fn connection(dir: &Path, servers: &Servers, user: &str) -> Connection {
    let file = fs::read_to_string(dir.join(format!("secrets/{user}.env"))).unwrap_or_default();
    let password = file.lines().find_map(|line| line.strip_prefix("VPPFLOW_PASSWORD="));
    let (user, password) = password.map(|it| (user.to_owned(), it.to_owned())).unzip();
    Connection { user, password, ..Connection::to(servers.urls()) }
}

impl Drop for Rig {
    /// A race may never come again, so a failure keeps its evidence.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        self.dir.disable_cleanup(true);
        for path in fs::read_dir(&self.dir).into_iter().flatten().flatten().map(|it| it.path()) {
            if path.extension().is_some_and(|it| it == "log") {
                let log = fs::read_to_string(&path).unwrap_or_default();
                let last = log.lines().skip(log.lines().count().saturating_sub(LOG_LINES));
                say(format_args!("{}:\n{}", path.display(), Vec::from_iter(last).join("\n")));
            }
        }
        say(format_args!("the streams and logs are kept in {}", self.dir.path().display()));
    }
}
