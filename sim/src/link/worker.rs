//! A worker as a child process.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use vppflow_domain::kind::Role;

/// What a worker finds in its directory when it starts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disk {
    Kept,
    Lost,
    Damaged,
}

vppflow_domain::spelt_as_in_json!(Disk);

impl Disk {
    pub const ALL: [Self; 3] = [Self::Kept, Self::Lost, Self::Damaged];
}

/// What the workers of one plant share.
#[derive(Debug)]
pub struct Site {
    pub vppflow: PathBuf,
    pub url: String,
    pub dir: PathBuf,
    pub logs: PathBuf,
}

impl Site {
    pub fn log_of(&self, role: Role) -> PathBuf {
        self.logs.join(format!("{role}.log"))
    }

    /// The receiver is told when the worker serves, and is let go if it never does.
    pub fn start(
        &self,
        role: Role,
        disk: Disk,
    ) -> io::Result<(WorkerProcess, oneshot::Receiver<()>)> {
        let name = role.to_string();
        match disk {
            Disk::Kept => {}
            Disk::Lost => fs::remove_dir_all(self.dir.join(&name))?,
            Disk::Damaged => fs::write(self.dir.join(&name).join("state.redb"), [0xa5; 4096])?,
        }
        let mut child = own_command(&self.vppflow, &self.dir)
            .args(["worker", &name, "--dir", &name, "--nats", &self.url, "--shards", "1"])
            // The server sets aside a stream's whole size, which a small disk would refuse.
            .args(["--input-bytes", "32MiB", "--output-bytes", "128MiB", "--attached"])
            .stderr(File::options().create(true).append(true).open(self.log_of(role))?)
            .spawn()?;
        let told = first_line(&mut child);
        Ok((WorkerProcess { role, child }, told))
    }
}

/// The binary as a child that serves this program alone.
pub fn own_command(vppflow: &Path, dir: &Path) -> Command {
    let mut command = Command::new(vppflow);
    // The user's own settings are for their own servers: neither variables nor a file apply.
    for (variable, _) in std::env::vars_os() {
        if variable.to_string_lossy().to_uppercase().starts_with("VPPFLOW_") {
            command.env_remove(variable);
        }
    }
    // Ctrl-C is for the program that started it, which may still need it.
    command.current_dir(dir).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// Is told when the child prints its one line, which it does once it serves.
pub fn first_line(child: &mut Child) -> oneshot::Receiver<()> {
    let (out, (serves, told)) = (child.stdout.take(), oneshot::channel());
    std::thread::spawn(move || {
        let line = out.and_then(|out| BufReader::new(out).lines().next()?.ok());
        line.and_then(|_| serves.send(()).ok())
    });
    told
}

#[derive(Debug)]
pub struct WorkerProcess {
    pub role: Role,
    child: Child,
}

impl WorkerProcess {
    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }
}

impl Drop for WorkerProcess {
    fn drop(&mut self) {
        // The journal has all that it has done, so there is nothing to shut down cleanly for.
        if self.child.kill().is_ok() {
            drop(self.child.wait());
        }
    }
}
