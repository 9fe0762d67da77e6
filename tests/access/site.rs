//! A server with the accounts of two pools, `a` and `b`, and a worker.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use async_nats::{Message, Request, RequestErrorKind};
use serde_json::Value;
use tempfile::TempDir;
use vppflow_client::wire::Link;
use vppflow_client::{Client, Connection};
use vppflow_runtime::local::LocalServer;
use vppflow_test_support::{Finished, PATIENCE, Process, checkout, finish, nats_server, vppflow};

pub const ROLES: [&str; 5] = ["operator", "publisher", "gateway", "narrator", "subscriber"];

/// Runs `deploy/users` on the secrets in `dir`.
pub fn users(dir: &Path, arguments: &str) -> Finished {
    let mut script = Command::new(checkout().join("deploy/users"));
    finish(script.env("VPPFLOW_SECRETS", dir.join("secrets")).args(arguments.split(' ')), "")
}

pub struct Site {
    pub workers: Vec<Process>,
    pub server: LocalServer,
    pub dir: TempDir,
}

impl Site {
    pub async fn start() -> Option<Self> {
        Self::start_with("").await
    }

    /// The same, with more lines for the server's configuration.
    pub async fn start_with(more: &str) -> Option<Self> {
        let (program, dir) = (nats_server()?, tempfile::tempdir().unwrap());
        let of_pools = ROLES.map(|role| format!("{role}@a {role}@b")).join(" ");
        users(dir.path(), &format!("add worker console admin gateway-2@a {of_pools}")).success();
        let config = format!("include secrets/nats/accounts.conf\n{more}");
        let server = LocalServer::start_with(&program, dir.path(), None, &config).await.unwrap();
        let mut site = Self { workers: Vec::new(), server, dir };
        site.add_worker("warn");
        Some(site)
    }

    pub fn add_worker(&mut self, log: &str) {
        let name = format!("worker-{}", self.workers.len());
        let mut command = self.vppflow("worker", "worker --attached --shards 1");
        command.args(["--dir", &name, "--log", log]);
        let mut worker = Process::start(command.stderr(File::create(self.log(&name)).unwrap()));
        worker.read_line();
        self.workers.push(worker);
    }

    pub fn log(&self, name: &str) -> PathBuf {
        self.dir.path().join(format!("{name}.log"))
    }

    pub fn password(&self, user: &str) -> String {
        let file = fs::read_to_string(self.dir.path().join(format!("secrets/{user}.env"))).unwrap();
        file.lines().find_map(|line| line.strip_prefix("VPPFLOW_PASSWORD=")).unwrap().to_owned()
    }

    pub fn connection(&self, user: &str) -> Connection {
        let (password, user) = (Some(self.password(user)), Some(user.to_owned()));
        Connection { user, password, ..Connection::to(self.server.url()) }
    }

    pub async fn client(&self, user: &str) -> Client {
        Client::connect(&self.connection(user)).await.unwrap()
    }

    /// A connection that sends whatever it is told to.
    pub async fn raw(&self, user: &str) -> Raw {
        Raw(Link::open(&self.connection(user), "test").await.unwrap().nats().clone())
    }

    pub fn vppflow(&self, user: &str, arguments: &str) -> Command {
        let mut command = vppflow();
        command.env("VPPFLOW_NATS", self.server.url()).current_dir(self.dir.path());
        command.env("VPPFLOW_USER", user).env("VPPFLOW_PASSWORD", self.password(user));
        command.args(arguments.split(' '));
        command
    }

    pub fn run(&self, user: &str, arguments: &str) -> Finished {
        finish(&mut self.vppflow(user, arguments), "")
    }

    /// Sends a file of `examples/my-pool` to the user's pool, as the kind that it is named after.
    pub fn send(&self, user: &str, file: &str) -> String {
        let (pool, kind) = (user.split_once('@').unwrap().1, file.split_once('.').unwrap().0);
        let text = fs::read_to_string(checkout().join("examples/my-pool").join(file)).unwrap();
        fs::write(self.dir.path().join(file), text.replace("my-pool", pool)).unwrap();
        self.run(user, &format!("send {pool} {kind} {file}")).success()
    }

    /// Sets a pool up, and takes it to the commands for its two units.
    pub fn dispatch(&self, pool: &str) {
        let operator = format!("operator@{pool}");
        for file in ["pool.toml", "resources.csv", "envelope.toml"] {
            self.send(&operator, file);
        }
        self.send(&format!("publisher@{pool}"), "award.json");
        let inbox = self.run(&operator, &format!("show {pool} inbox --json")).success();
        let inbox: Value = serde_json::from_str(&inbox).unwrap();
        let plan = inbox["items"][0]["proposal_id"].as_str().unwrap();
        self.run(&operator, &format!("approve {pool} {plan} --by ops-lead")).success();
    }

    /// How many messages a stream has on each subject.
    pub async fn stored(&self, stream: &str) -> BTreeMap<String, u64> {
        let link = Link::open(&self.connection("admin"), "test").await.unwrap();
        link.stream(stream, Some(">")).await.unwrap().state.subjects
    }
}

pub struct Raw(pub async_nats::Client);

impl Raw {
    /// The reply, or `None` if the server says that the subject leads nowhere for this user.
    pub async fn request(&self, subject: &str, body: &str) -> Option<Message> {
        let request = Request::new().payload(body.to_owned().into()).timeout(Some(PATIENCE));
        // A delivery keeps its own subject, by which the shared inbox would not know it.
        match self.0.send_request(subject.to_owned(), request.inbox(self.0.new_inbox())).await {
            Err(error) if error.kind() == RequestErrorKind::NoResponders => None,
            reply => Some(reply.unwrap()),
        }
    }

    pub async fn ask(&self, subject: &str, body: &Value) -> Value {
        let reply = self.request(subject, &body.to_string()).await;
        serde_json::from_slice(&reply.unwrap_or_else(|| panic!("no {subject}")).payload).unwrap()
    }

    /// Has the answer to a request sent to `reply`.
    pub async fn bounce(&self, subject: &str, body: &str, reply: &str) {
        let (subject, reply, body) = (subject.to_owned(), reply.to_owned(), body.to_owned());
        self.0.publish_with_reply(subject, reply, body.into()).await.unwrap();
    }
}
