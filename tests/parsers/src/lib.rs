//! What holds of every parser of vppflow, whatever bytes it is given.
//!
//! Each [`Parser`] has samples that it takes, and a check that panics if the parser does or if what
//! it read is wrong. The tests run the checks on seeded mutations, and `fuzz/` under libFuzzer.

mod mutate;
mod pipeline;
mod tables;
mod traces;
mod values;
pub mod workbooks;
mod written;

use std::path::{Path, PathBuf};

pub use mutate::mutate;
use tempfile::TempDir;

#[derive(Clone, Copy, Debug)]
pub struct Parser {
    pub name: &'static str,
    pub samples: fn() -> Vec<Vec<u8>>,
    /// Says whether the bytes were taken.
    pub check: fn(&[u8]) -> bool,
    /// How many mutations a test can afford.
    pub cases: u64,
}

/// One run of the fuzzer takes one group.
pub const GROUPS: [(&str, &[Parser]); 6] = [
    ("values", values::PARSERS),
    ("pipeline", pipeline::PARSERS),
    ("tables", tables::PARSERS),
    ("workbooks", workbooks::PARSERS),
    ("traces", traces::PARSERS),
    ("written", written::PARSERS),
];

pub fn group(name: &str) -> Option<&'static [Parser]> {
    GROUPS.iter().find(|(known, _)| *known == name).map(|(_, parsers)| *parsers)
}

fn texts<T: AsRef<str>>(samples: impl IntoIterator<Item = T>) -> Vec<Vec<u8>> {
    samples.into_iter().map(|text| text.as_ref().into()).collect()
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it is in tests/")
}

/// The contents of files in the checkout.
fn files(paths: &[&str]) -> Vec<Vec<u8>> {
    paths.iter().map(|path| std::fs::read(checkout().join(path)).expect(path)).collect()
}

/// Saves the bytes under that name, in a directory of this thread's.
pub fn saved(name: &str, bytes: &[u8]) -> PathBuf {
    thread_local!(static DIR: TempDir = TempDir::new().expect("there is room for a directory"));
    let path = DIR.with(|dir| dir.path().join(name));
    // Some file systems flush a file that is cut short and written again.
    drop(std::fs::remove_file(&path));
    std::fs::create_dir_all(path.parent().expect("it is in a directory")).expect("it is ours");
    std::fs::write(&path, bytes).expect("there is room for a file");
    path
}
