//! `compose.yaml`, brought up as a project of its own.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use vppflow_test_support::{PATIENCE, checkout, finish};

use crate::docker::{docker, find_compose, find_stand_in_server, import_stand_in, run};

/// A user of the demo's pool.
pub const SUBSCRIBER: &str = "subscriber@demo";
pub const GATEWAY: &str = "gateway@demo";
const POLL_PAUSE: Duration = Duration::from_millis(250);
const LOG_LINES: &str = "40";

/// Asks until there is an answer.
#[track_caller]
pub fn eventually<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(POLL_PAUSE);
    }
}

/// Dropping it removes its containers, network, volumes and images.
pub struct Stack {
    compose: &'static [&'static str],
    profile: Option<&'static str>,
    project: String,
    /// Gives the project a name that is free, and holds its `.env` and its secrets.
    dir: TempDir,
}

impl Stack {
    pub fn new(profile: Option<&'static str>) -> Option<Self> {
        // Whatever may skip comes first, since dropping a stack needs it to be whole.
        let (compose, server) = (find_compose()?, find_stand_in_server()?);
        let dir = tempfile::Builder::new().prefix("vppflow-test-").tempdir().unwrap();
        let project = dir.path().file_name().unwrap().to_string_lossy().to_lowercase();
        let stack = Self { compose, profile, project, dir };
        let (project, stand_in) = (&stack.project, format!("{}:stand-in", stack.project));
        import_stand_in(&server, &stand_in, project);
        let images = ["RUST_IMAGE", "BASE_IMAGE", "VPPFLOW_NATS_IMAGE"];
        let images = images.map(|image| format!("{image}={stand_in}\n")).concat();
        let ports = ["NATS", "NATS_1", "NATS_2", "NATS_3", "CONSOLE"];
        let ports = ports.map(|it| format!("VPPFLOW_{it}_PORT=0\n")).concat();
        let secrets = stack.dir.path().join("secrets");
        let mut users = Command::new(checkout().join("deploy/users"));
        run(users
            .env("VPPFLOW_SECRETS", &secrets)
            .args(["add", "worker", "console", "admin", SUBSCRIBER, GATEWAY]));
        let secrets = format!("VPPFLOW_SECRETS={}\n", secrets.display());
        let settings = format!("{images}{ports}{secrets}VPPFLOW_IMAGE={project}:built\n");
        std::fs::write(stack.dir.path().join(".env"), settings).unwrap();
        Some(stack)
    }

    /// Sets up the gateway and the forwarder as docs/deploy.md says, with those files.
    pub fn connect(&self, gateway_file: &str, receiver: &str) {
        let secrets = self.dir.path().join("secrets");
        let append = |path: PathBuf, text: String| {
            let file = File::options().create(true).append(true).open(path);
            file.and_then(|mut file| file.write_all(text.as_bytes())).unwrap();
        };
        for service in ["gateway", "alerts"] {
            std::fs::create_dir(secrets.join(service)).unwrap();
        }
        append(secrets.join("gateway/gateway.toml"), gateway_file.into());
        let [gateway, alerts] = [GATEWAY, SUBSCRIBER].map(|it| secrets.join(format!("{it}.env")));
        let settings = format!(
            "VPPFLOW_GATEWAY_ENV={}\nVPPFLOW_ALERTS_ENV={}\nVPPFLOW_PUBLIC_URL=https://console.example\n",
            gateway.display(),
            alerts.display()
        );
        append(self.dir.path().join(".env"), settings);
        append(alerts, format!("VPPFLOW_ALERTMANAGER={receiver}\n"));
    }

    pub fn container(&self, service: &str) -> Container {
        self.running().into_iter().find(|it| it.service == service).expect("it runs")
    }

    /// Compose, with none of the machine's own settings or overrides.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(self.compose[0]);
        let own = |name: &str| name.starts_with("VPPFLOW_") || name.starts_with("COMPOSE_");
        for (name, _) in std::env::vars().filter(|(name, _)| own(name) || name.ends_with("_IMAGE"))
        {
            command.env_remove(name);
        }
        command.args(&self.compose[1..]).args(["-f", "compose.yaml", "-p", &self.project]);
        command.arg("--env-file").arg(self.dir.path().join(".env"));
        command.args(self.profile.iter().flat_map(|profile| ["--profile", profile]));
        command.args(arguments.split(' ')).current_dir(checkout());
        command
    }

    #[track_caller]
    pub fn compose(&self, arguments: &str) -> String {
        run(&mut self.command(arguments))
    }

    /// Brings it up, and waits until every container is healthy.
    pub fn up(&self, arguments: &str) {
        self.compose(&format!("up -d {arguments}"));
        self.running().iter().for_each(|container| container.until("healthy"));
    }

    pub fn running(&self) -> Vec<Container> {
        let project = format!("label=com.docker.compose.project={}", self.project);
        let format = r#"{{.ID}} {{.Label "com.docker.compose.service"}}"#;
        let listed = docker(&["ps", "--filter", &project, "--format", format]);
        let container = |(id, service): (&str, &str)| Container {
            id: id.into(),
            service: service.into(),
            network: format!("{}_default", self.project),
        };
        listed.lines().filter_map(|line| line.split_once(' ')).map(container).collect()
    }

    fn password(&self, user: &str) -> String {
        let file = self.dir.path().join(format!("secrets/{user}.env"));
        let file = std::fs::read_to_string(file).unwrap();
        file.lines().find_map(|line| line.strip_prefix("VPPFLOW_PASSWORD=")).unwrap().into()
    }

    /// Runs a command as the user `admin`, in a container of its own that has `/backups`.
    pub fn run_with_backups(&self, arguments: &str) {
        let backups = self.dir.path().join("backups");
        std::fs::create_dir_all(&backups).unwrap();
        std::fs::set_permissions(&backups, PermissionsExt::from_mode(0o777)).unwrap();
        let user = format!("-e VPPFLOW_USER=admin -e VPPFLOW_PASSWORD={}", self.password("admin"));
        let volume = format!("-v {}:/backups", backups.display());
        self.compose(&format!("run --rm -T --no-deps {user} {volume} bid {arguments}"));
    }

    /// The servers that this machine can reach just now, as a value for that user's `--nats`.
    pub fn urls(&self, user: &str) -> String {
        let (password, user) = (self.password(user), user.replace('@', "%40"));
        let addresses = self.running().into_iter().filter_map(|it| it.published(4222));
        addresses
            .map(|address| format!("nats://{user}:{password}@{address}"))
            .collect::<Vec<_>>()
            .join(",")
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "{}",
                finish(&mut self.command(&format!("logs --tail {LOG_LINES}")), "").stdout
            );
        }
        // Whatever was built on the stand-in has its label, the container of a failed step too.
        let label = format!("--filter=label={}", self.project);
        let prune = |what: &[&str]| finish(Command::new("docker").args(what).arg(&label), "");
        for removed in [
            finish(
                &mut self.command("--profile gateway --profile alerts down --volumes --timeout 1"),
                "",
            ),
            prune(&["container", "prune", "--force"]),
            prune(&["image", "prune", "--force", "--all"]),
        ] {
            assert!(removed.code == Some(0) || std::thread::panicking(), "{}", removed.stderr);
        }
    }
}

#[derive(Debug)]
pub struct Container {
    pub id: String,
    pub service: String,
    network: String,
}

impl Container {
    pub fn inspect(&self) -> Value {
        serde_json::from_str(&docker(&["inspect", "--format", "{{json .}}", &self.id])).unwrap()
    }

    /// Waits until its health check says `healthy`, or `unhealthy`.
    pub fn until(&self, health: &str) {
        eventually(&format!("{} is {health}", self.service), || {
            (self.inspect()["State"]["Health"]["Status"] == health).then_some(())
        });
    }

    pub fn published(&self, port: u16) -> Option<String> {
        let bound = &self.inspect()["NetworkSettings"]["Ports"][format!("{port}/tcp")][0];
        Some(format!("{}:{}", bound["HostIp"].as_str()?, bound["HostPort"].as_str()?))
    }

    pub fn exec(&self, command: &str) -> Command {
        let mut docker = Command::new("docker");
        docker.args(["exec", &self.id]).args(command.split(' '));
        docker
    }

    /// A page of a server's monitoring.
    pub fn monitor(&self, page: &str) -> Value {
        let page =
            run(&mut self.exec(&format!("wget -Y off -q -O - http://127.0.0.1:8222/{page}")));
        serde_json::from_str(&page).unwrap()
    }

    /// Takes its network away, which closes none of its connections.
    pub fn cut_off(&self) {
        docker(&["network", "disconnect", &self.network, &self.id]);
    }

    pub fn join_again(&self) {
        docker(&["network", "connect", "--alias", &self.service, &self.network, &self.id]);
    }

    pub fn kill(&self) {
        docker(&["kill", &self.id]);
    }
}
