//! Faults on real processes: the binary's workers, and nats-servers on loopback. Each test ends in
//! the same audit, which `audit` describes.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `VPPFLOW_CHAOS_SEED` | Repeats a run's inputs and faults, though not its races |
//! | `VPPFLOW_CHAOS_INPUTS` | How many inputs the storms have between them |

mod archive;
mod archive_files;
mod audit;
mod backup;
mod halts;
mod large;
mod operator;
mod rig;
mod servers;
mod stale;
mod storage;
mod storms;
mod traffic;
mod workload;

use std::env::VarError;

use fastrand::Rng;

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name);
    (text != Err(VarError::NotPresent)).then(|| {
        let number = text.ok().and_then(|text| text.parse().ok());
        number.unwrap_or_else(|| panic!("{name} must be a whole number"))
    })
}

/// All of a test's chance.
fn dice() -> Rng {
    let seed = setting("VPPFLOW_CHAOS_SEED").unwrap_or_else(|| fastrand::u64(..1_000_000));
    say(format_args!("VPPFLOW_CHAOS_SEED={seed}"));
    Rng::with_seed(seed)
}

/// Prints a line under the test's name, since tests run side by side.
fn say(line: impl std::fmt::Display) {
    eprintln!("{}: {line}", std::thread::current().name().unwrap_or_default());
}
