//! Programs and data that a machine may not have.

use std::io::Write;
use std::path::{Path, PathBuf};

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is two levels down").into()
}

/// Says, past the harness's capture, that a test cannot run. In CI that is a failure.
pub fn skip<T>(why: &str) -> Option<T> {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    assert!(std::env::var_os("CI").is_none(), "{test} cannot run: {why}");
    writeln!(std::io::stderr(), "SKIPPED: {test}: {why}").expect("standard error is open");
    None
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

/// The first of a program's names that is on `PATH`.
pub fn program(names: &[&str]) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let places = |name| std::env::split_paths(&path).map(move |dir| dir.join(name));
    let found = names.iter().flat_map(places).find(|program| program.is_file());
    found.or_else(|| skip(&format!("there is no {} on PATH", names.join(" or "))))
}

/// A file of the directory `shared`, which lies beside the checkout.
pub fn shared(name: &str) -> Option<PathBuf> {
    let path = checkout().with_file_name("shared").join(name);
    if path.exists() { Some(path) } else { skip(&format!("../shared/{name} is absent")) }
}
