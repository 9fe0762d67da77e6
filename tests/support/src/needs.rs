//! Programs and data that a machine may not have.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is two levels down").into()
}

/// Says that a test cannot run. In CI that is a failure.
pub fn skip<T>(why: &str) -> Option<T> {
    assert!(std::env::var_os("CI").is_none(), "{} cannot run: {why}", test_name());
    say_skipped(why)
}

/// It writes past the harness's capture. nextest has no way past, so `make test` names a file.
fn say_skipped<T>(why: &str) -> Option<T> {
    let line = format!("SKIPPED: {}: {why}\n", test_name());
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
    if let Some(path) = std::env::var_os("VPPFLOW_SKIPS") {
        let file = std::fs::File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(line.as_bytes()))
            .expect("VPPFLOW_SKIPS can be written");
    }
    None
}

fn test_name() -> String {
    std::thread::current().name().unwrap_or_default().to_owned()
}

pub fn nats_server() -> Option<PathBuf> {
    let named =
        std::env::var_os("VPPFLOW_NATS_SERVER").filter(|it| !it.is_empty()).map(PathBuf::from);
    match vppflow_runtime::local::find_server(named.as_deref()) {
        Ok(Some(program)) => Some(program),
        Ok(None) => skip("there is no nats-server; `make test` provides one"),
        Err(error) => skip(&error.to_string()),
    }
}

/// The first of a program's names that is on `PATH` and runs. Some systems have a stub there, which
/// only says how to install the program.
pub fn program(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = |name| std::env::split_paths(&path).map(move |dir| dir.join(name));
    let found =
        names.iter().flat_map(places).find(|it| succeeds(Command::new(it).arg("--version")));
    found.or_else(|| skip(&format!("there is no {} on PATH", names.join(" or "))))
}

/// The Python that `make test` sets up, if it has those modules.
pub fn python_with(modules: &[&str]) -> Option<PathBuf> {
    let (python, modules) = (checkout().join(".cache/python/bin/python"), modules.join(", "));
    let works = succeeds(Command::new(&python).args(["-c", &format!("import {modules}")]));
    works
        .then_some(python)
        .or_else(|| skip(&format!("there is no Python with {modules}; `make test` provides one")))
}

/// Debian keeps it off a user's `PATH`.
pub fn mosquitto() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    places
        .map(|dir| dir.join("mosquitto"))
        .find(|it| it.is_file())
        .or_else(|| skip("mosquitto is not installed"))
}

/// False also if there is no such program.
pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// A file of the directory `shared`, which lies beside the checkout. That is not distributed, so
/// even CI may lack it, though not a part of it.
pub fn shared(name: &str) -> Option<PathBuf> {
    let dir = checkout().with_file_name("shared");
    if !dir.exists() {
        return say_skipped("../shared is absent");
    }
    Some(dir.join(name))
        .filter(|it| it.exists())
        .or_else(|| skip(&format!("../shared/{name} is absent")))
}

/// The library that gives a program a wrong clock.
#[derive(Debug)]
pub struct Faketime(PathBuf);

impl Faketime {
    pub fn find() -> Option<Self> {
        let directories = std::fs::read_dir("/usr/lib").into_iter().flatten().flatten();
        let mut places = directories.map(|it| it.path().join("faketime/libfaketimeMT.so.1"));
        places.find(|it| it.exists()).map(Self).or_else(|| skip("libfaketime is not installed"))
    }

    /// Sets the command's wall clock off by `offset`, such as `+30h`.
    pub fn skew<'a>(&self, command: &'a mut Command, offset: &str) -> &'a mut Command {
        command.env("LD_PRELOAD", &self.0).env("FAKETIME", offset);
        command.env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
    }
}
