//! Runs docs/tutorial.md from top to bottom, as its reader would.
//!
//! An `sh` block is run, and the lines of a `text` block must be among those that the last one
//! printed, in order. `…` stands for any text.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, iter};

use tempfile::TempDir;
use vppflow_test_support::{
    PATIENCE, Process, WebClient, checkout, finish, nats_server, skip, succeeds, vppflow,
};

const KEEPS_RUNNING: &str = "# keeps running\n";

/// The reader's terminals, which share a home, a working directory and their variables.
struct Reader {
    running: Vec<Process>,
    home: TempDir,
}

impl Reader {
    fn new(server: &Path) -> Self {
        let reader = Self { running: Vec::new(), home: tempfile::tempdir().unwrap() };
        let binary = PathBuf::from(vppflow().get_program());
        let path = env::var_os("PATH").unwrap();
        let path = iter::once(binary.parent().unwrap().into()).chain(env::split_paths(&path));
        let mut first = Command::new("bash");
        first.args(["-c", "export -p > ~/variables"]).current_dir(checkout()).env_clear();
        first.env("HOME", reader.home.path()).env("PATH", env::join_paths(path).unwrap());
        finish(first.env("VPPFLOW_NATS_SERVER", server), "").success();
        reader
    }

    fn shell(&self, script: &str) -> [String; 3] {
        let variables = self.home.path().join("variables");
        let script = format!("set -eo pipefail; . {variables:?}; cd \"$PWD\"\n{script}");
        ["bash".into(), "-c".into(), script]
    }

    /// Runs a block to its end, and gives what it printed.
    fn run(&self, block: &str) -> String {
        let shell = self.shell(&format!("{block}\nexport -p > ~/variables"));
        let mut command = Command::new("timeout");
        let ran = finish(command.arg(PATIENCE.as_secs().to_string()).args(shell).env_clear(), "");
        assert_eq!(ran.code, Some(0), "{block}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    /// Starts a program, and gives the line with which it says that it serves.
    fn start(&mut self, line: &str) -> String {
        let [bash, arguments @ ..] = self.shell(&format!("exec {line}"));
        let mut process = Process::start(Command::new(bash).args(arguments).env_clear());
        let serves = process.read_line();
        self.running.push(process);
        serves
    }
}

impl Drop for Reader {
    /// In good order, so that `vppflow dev` takes its server along.
    fn drop(&mut self) {
        for process in self.running.drain(..).rev() {
            process.signal("TERM");
            process.wait();
        }
    }
}

fn matches(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('…') else { return pattern == line };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len()).filter_map(|at| line.get(at..)).any(|end| matches(rest, end))
    })
}

fn url<'a>(scheme: &str, line: &'a str) -> &'a str {
    line.split(' ').find(|word| word.starts_with(scheme)).unwrap().trim_end_matches([',', '.'])
}

fn python_with_nats() -> Option<PathBuf> {
    let venv = checkout().join(".cache/python");
    let works = succeeds(Command::new(venv.join("bin/python")).args(["-c", "import nats"]));
    let installed = works.then_some(venv);
    installed.or_else(|| skip("there is no Python with nats-py; `make test` provides one"))
}

#[test]
fn the_tutorial_works_as_written() {
    let Some((server, venv)) = nats_server().zip(python_with_nats()) else { return };
    let page = fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap();
    let mut reader = Reader::new(&server);
    let (mut printed, mut console) = (String::new(), None);
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            // The Makefile has installed the same requirements, once for all runs.
            ("sh", block) if block.starts_with("python3 -m venv venv") => {
                symlink(&venv, Path::new(reader.run("pwd").trim_end()).join("venv")).unwrap();
            }
            ("sh", block) => match block.strip_suffix(KEEPS_RUNNING).map(str::trim_end) {
                // The page says what to do where its ports are taken.
                Some("vppflow dev") => {
                    printed = reader.start("vppflow dev --log error --port 0 --listen 127.0.0.1:0");
                    reader.run(&format!("export VPPFLOW_NATS={}", url("nats:", &printed)));
                    console = Some(WebClient::to(url("http:", &printed)));
                }
                Some(line) => printed = reader.start(line),
                None => printed = reader.run(block),
            },
            ("text", shown) => {
                let mut lines = printed.lines();
                for pattern in shown.lines() {
                    assert!(lines.any(|line| matches(pattern, line)), "{pattern}\n\n{printed}");
                }
            }
            (language, _) => panic!("nothing checks a block of {language:?}"),
        }
    }

    assert!(!reader.run("venv/bin/python python/pager.py").contains("my-pool"));
    let again = reader.run("venv/bin/python python/publish.py my-pool award my-pool/award.json");
    assert_eq!(again, "DUPLICATE award/award-2026-03-15\n");
    assert!(reader.run("vppflow send my-pool pool my-pool/pool.toml").contains("next `revision`"));
    assert!(reader.run("vppflow halt my-plant --key me.nk").contains("its own control"));
    assert!(console.unwrap().get("/").body.contains("Sign in"));
}
