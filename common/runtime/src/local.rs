//! A nats-server on this machine, for the demo, for development and for tests.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::Error;
use crate::nats::streams::check_version;

/// A server with much to recover is slow to start.
const START_TIME: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const LISTENING: &str = "Listening for client connections on ";

/// The program that was named, or else `nats-server` on `PATH`, or else none.
pub fn find_server(named: Option<&Path>) -> Result<Option<PathBuf>, Error> {
    let on_path = || {
        let name = format!("nats-server{}", std::env::consts::EXE_SUFFIX);
        let dirs = std::env::var_os("PATH")?;
        std::env::split_paths(&dirs).map(|dir| dir.join(&name)).find(|path| path.is_file())
    };
    let Some(program) = named.map(Path::to_owned).or_else(on_path) else { return Ok(None) };
    let unfit = |cause: String| Error::NotAServer { program: program.clone(), cause };
    let output = Command::new(&program).arg("--version").stdin(Stdio::null()).output();
    let output = output.map_err(|cause| unfit(cause.to_string()))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let version = text.trim().strip_prefix("nats-server: v");
    let version = version.ok_or_else(|| unfit("--version gives no version of it".into()))?;
    check_version(&program.display().to_string(), version)?;
    Ok(Some(program))
}

/// A server that listens on loopback and syncs every write. It is killed when this is dropped and,
/// on Unix, when this process ends in any way.
#[derive(Debug)]
pub struct LocalServer {
    server: Child,
    watchdog: Option<Child>,
    port: u16,
    _lock: File,
}

impl LocalServer {
    /// Starts `program` with its data, configuration and log in `dir`, on `port` or a free one.
    pub async fn start(program: &Path, dir: &Path, port: Option<u16>) -> Result<Self, Error> {
        Self::start_with(program, dir, port, "").await
    }

    /// The same, with more lines for its configuration, which override those before them.
    pub async fn start_with(
        program: &Path,
        dir: &Path,
        port: Option<u16>,
        more: &str,
    ) -> Result<Self, Error> {
        let storage =
            |cause: io::Error| Error::Storage { dir: dir.into(), cause: cause.to_string() };
        fs::create_dir_all(dir).map_err(storage)?;
        // The server itself would let a second one write to the same streams.
        let lock = File::create(dir.join("nats-server.lock")).map_err(storage)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::DirectoryInUse(dir.into()),
            TryLockError::Error(cause) => storage(cause),
        })?;
        let (config, log) = (dir.join("nats-server.conf"), dir.join("nats-server.log"));
        let port = port.filter(|port| *port != 0).map_or(-1, i32::from);
        let settings = "host: 127.0.0.1\nmax_payload: 8MB\njetstream { sync_interval: always }";
        fs::write(&config, format!("port: {port}\n{settings}\n{more}\n")).map_err(storage)?;

        let mut command = Command::new(program);
        command.arg("--config").arg(config).arg("--store_dir").arg(dir).stdin(Stdio::null());
        command.stdout(Stdio::null()).stderr(File::create(&log).map_err(storage)?);
        let unfit = |cause: io::Error| Error::NotAServer {
            program: program.into(),
            cause: cause.to_string(),
        };
        let server = apart(&mut command).spawn().map_err(unfit)?;
        let mut local = Self { server, watchdog: None, port: 0, _lock: lock };
        let failed = |cause| Error::LocalServer { cause, log: log.clone() };
        if cfg!(unix) {
            local.watchdog = Some(watchdog(local.pid()).map_err(|it| failed(it.to_string()))?);
        }
        local.port = local.await_port(&log).await.map_err(failed)?;
        Ok(local)
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    pub const fn port(&self) -> u16 {
        self.port
    }

    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    async fn await_port(&mut self, log: &Path) -> Result<u16, String> {
        let started = Instant::now();
        while started.elapsed() < START_TIME {
            let has_exited = !matches!(self.server.try_wait(), Ok(None));
            let text = fs::read(log).map_err(|cause| cause.to_string())?;
            let text = String::from_utf8_lossy(&text);
            if has_exited {
                return Err(text.lines().last().unwrap_or("it exited without a word").to_owned());
            }
            let address = text.lines().find_map(|line| Some(line.split_once(LISTENING)?.1));
            let port = address.and_then(|address| address.rsplit(':').next()?.parse().ok());
            if let Some(port) = port.filter(|_| text.contains("Server is ready")) {
                return Ok(port);
            }
            sleep(POLL_INTERVAL).await;
        }
        Err(format!("it was not ready after {START_TIME:?}"))
    }
}

impl Drop for LocalServer {
    fn drop(&mut self) {
        // The watchdog goes first, while the server's id cannot yet be another process's.
        for child in self.watchdog.iter_mut().chain([&mut self.server]) {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// A shell that kills `pid` once its input closes, which happens however this process ends.
fn watchdog(pid: u32) -> io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", r#"read -r _; kill -9 "$0""#, &pid.to_string()]);
    apart(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null())).spawn()
}

/// Keeps Ctrl-C from the command, so that the server outlives a worker's clean shutdown.
fn apart(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}
