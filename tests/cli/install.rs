//! What is shipped beside the binary: the archive, the completions and the systemd units.

use std::fs;
use std::path::Path;
use std::process::Command;

use vppflow_test_support::{checkout, finish, program, vppflow};

const SERVICES: [&str; 4] = ["worker", "gateway", "alerts", "console"];

fn unit(service: &str) -> String {
    fs::read_to_string(checkout().join(format!("deploy/vppflow-{service}.service"))).unwrap()
}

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
    for service in SERVICES {
        assert!(dir.path().join(format!("deploy/vppflow-{service}.service")).is_file());
    }
    assert!(dir.path().join("deploy/grafana/vppflow.json").is_file());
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
fn systemd_finds_no_fault_in_the_units() {
    let Some(analyze) = program(&["systemd-analyze"]) else { return };
    let (dir, binary) = (tempfile::tempdir().unwrap(), vppflow());
    for service in SERVICES {
        let name = format!("vppflow-{service}.service");
        let unit =
            unit(service).replace("/usr/local/bin/vppflow", binary.get_program().to_str().unwrap());
        fs::write(dir.path().join(&name), unit).unwrap();
        let verified = finish(Command::new(&analyze).arg("verify").arg(dir.path().join(&name)), "");
        // It only warns of a setting that it does not know.
        assert!(
            verified.code == Some(0) && !verified.stderr.contains(&name),
            "{}",
            verified.stderr
        );
    }
}

#[test]
fn each_unit_is_confined_as_the_workers_is_and_has_flags_that_its_command_takes() {
    let worker = unit("worker");
    let confinement = &worker[worker.find("DynamicUser=").unwrap()..];
    for service in SERVICES {
        let unit = unit(service);
        assert!(unit.ends_with(confinement), "{service}");
        let start = unit.lines().find_map(|it| it.strip_prefix("ExecStart=")).unwrap();
        let words = Vec::from_iter(start.split(' ').skip(1));
        assert_eq!(words[0], service);
        // An unknown flag is refused before the help is reached.
        finish(vppflow().args(&words).arg("--help"), "").success();
        let state = unit.lines().find_map(|it| it.strip_prefix("StateDirectory="));
        let state = state.and_then(|it| it.split(' ').next()).map(|it| format!("/var/lib/{it}"));
        let dir = words.iter().skip_while(|it| **it != "--dir").nth(1);
        assert_eq!(dir.copied(), state.as_deref(), "{service}");
    }
}
