//! On a machine that lacks one of their programs, the other tests here say so and pass.

use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use vppflow_test_support::finish;

/// A directory with every program on `PATH` but that one.
fn path_without(hidden: &str) -> TempDir {
    let (bin, path) = (tempfile::tempdir().unwrap(), env::var_os("PATH").unwrap());
    for program in env::split_paths(&path).flat_map(fs::read_dir).flatten().flatten() {
        let link = bin.path().join(program.file_name());
        if program.file_name() != hidden && !link.is_symlink() {
            symlink(program.path(), link).unwrap();
        }
    }
    bin
}

#[test]
fn without_any_one_program_each_layout_is_skipped() {
    for hidden in ["docker", "busybox", "ldd", "nats-server"] {
        let (bin, mut tests) = (path_without(hidden), Command::new(env::current_exe().unwrap()));
        tests.args(["--skip", "skips::"]).env("PATH", bin.path()).env_remove("CI");
        tests.env_remove("VPPFLOW_SKIPS");
        if hidden == "nats-server" {
            tests.env_remove("VPPFLOW_NATS_SERVER");
        }
        let ran = finish(&mut tests, "");
        let skipped = ran.stderr.matches("SKIPPED: ").count();
        assert!(ran.code == Some(0) && skipped == 4, "without {hidden}: {ran:?}");
    }
}
