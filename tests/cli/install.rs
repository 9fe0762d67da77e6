//! What is shipped beside the binary: the archive, the completions and the systemd unit.

use std::fs;
use std::path::Path;
use std::process::Command;

use vppflow_test_support::{checkout, finish, program, vppflow};

fn bash(dir: &Path, script: &str) -> String {
    finish(Command::new("bash").args(["-euc", script]).current_dir(dir), "").success()
}

#[test]
fn the_archive_works_outside_the_checkout() {
    let dir = tempfile::tempdir().unwrap();
    let mut dist = Command::new(checkout().join("scripts/dist"));
    let archive = finish(dist.arg(vppflow().get_program()).arg(dir.path()), "").success();
    assert!(archive.contains(&format!("/vppflow-{}-", env!("CARGO_PKG_VERSION"))), "{archive}");
    let run = |script| bash(dir.path(), script);
    run("sha256sum --check *.sha256 && tar --extract --strip-components 1 --file *.tar.gz");

    assert!(run("./vppflow run examples/first-day.jsonl").contains(r#""amount":"7540.00""#));
    assert_eq!(
        run("echo completions/*"),
        "completions/_vppflow completions/vppflow.bash completions/vppflow.fish\n"
    );
    assert!(dir.path().join("deploy/vppflow-worker.service").is_file());
    assert!(dir.path().join("scripts/nats-server").is_file());
}

#[test]
fn bash_completes_commands_and_their_values() {
    let dir = tempfile::tempdir().unwrap();
    let script = finish(vppflow().args(["completions", "bash"]), "").success();
    fs::write(dir.path().join("script"), script).unwrap();
    let complete = |words: &str| {
        let typed =
            format!("COMP_WORDS=(vppflow {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))");
        let ask =
            r#"_vppflow vppflow "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
        bash(dir.path(), &format!("set +eu; . ./script; {typed}; {ask}"))
    };
    assert_eq!(complete("backt"), "backtest\n");
    assert_eq!(complete("trace audit --exhausted f"), "false\n");
}

#[test]
fn systemd_finds_no_fault_in_the_unit() {
    let Some(analyze) = program(&["systemd-analyze"]) else { return };
    let (dir, name) = (tempfile::tempdir().unwrap(), "vppflow-worker.service");
    let unit = fs::read_to_string(checkout().join("deploy").join(name)).unwrap();
    let unit = unit.replace("/usr/local/bin/vppflow", vppflow().get_program().to_str().unwrap());
    fs::write(dir.path().join(name), unit).unwrap();
    let verified = finish(Command::new(analyze).arg("verify").arg(dir.path().join(name)), "");
    // It only warns of a setting that it does not know.
    assert!(verified.code == Some(0) && !verified.stderr.contains(name), "{}", verified.stderr);
}
