//! Input past a stated limit is refused by name, under a cap on memory.

mod workbooks;

use std::process::Command;

use fastrand::Rng;
use vppflow_parser_checks::{mutate, saved};
use vppflow_test_support::{Finished, checkout, finish, vppflow};

/// Runs a line of shell in which `vppflow` has 1 GiB, and `$FILE` has those bytes.
fn capped(line: &str, name: &str, bytes: &[u8]) -> Finished {
    let script = format!("ulimit -d {}; vppflow() {{ \"$0\" \"$@\"; }}; {line}", 1 << 20);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).arg(vppflow().get_program()).env_clear();
    shell.env("PATH", std::env::var_os("PATH").unwrap()).env("FILE", saved(name, bytes));
    // Every file is read before a connection is made, and this is no address to make one to.
    shell.env("VPPFLOW_NATS", "://").env("VPPFLOW_WEBHOOK", "://");
    // Each thread's stack counts against the cap, and a large machine would start many.
    shell.env("TOKIO_WORKER_THREADS", "2").env("RAYON_NUM_THREADS", "2");
    shell.env("STATE", saved("state/empty", b"").parent().unwrap());
    finish(shell.current_dir(checkout().join("examples")), "")
}

#[track_caller]
fn assert_refused(line: &str, name: &str, bytes: impl AsRef<[u8]>, limit: &str) {
    let Finished { code, stdout, stderr } = capped(line, name, bytes.as_ref());
    let said = stdout + &stderr;
    assert!(code == Some(1) && said.contains(limit), "{line} gave {code:?}: {said:.500}");
    assert!(said.len() < 10_000, "{line} said {} bytes", said.len());
}

#[track_caller]
fn assert_table_refused(bytes: impl AsRef<[u8]>, limit: &str) {
    assert_refused("vppflow prices $FILE", "table", bytes, limit);
}

const GATEWAY: &str = "vppflow gateway --dir $STATE";
const ALERTS: &str = "vppflow alerts --dir $STATE --template";
const SEND: &str = "vppflow send p envelope";
const MARKET: &str = "vppflow backtest --prices - --resources battery.toml --market";

#[test]
fn endless_input() {
    for (command, limit) in [
        ("vppflow prices", "64 MiB"),
        ("vppflow plan", "64 MiB"),
        ("vppflow trace import", "64 MiB"),
        ("vppflow run", "64 MiB"),
        (SEND, "64 MiB"),
        (GATEWAY, "8 MiB"),
        (ALERTS, "8 MiB"),
        ("vppflow key show", "8 MiB"),
        ("vppflow status --config", "8 MiB"),
        ("vppflow scenario", "8 MiB"),
    ] {
        assert_refused(&format!("{command} /dev/zero"), "none", "", limit);
    }
    assert_refused("vppflow audit p --from /dev/zero", "none", "", "export's header");
    let one_line = "tr '\\0' ' ' </dev/zero |";
    assert_refused(
        &format!("{one_line} vppflow run -"),
        "none",
        "",
        "Line 1 is longer than 64 MiB",
    );
    assert_refused(&format!("{one_line} vppflow audit p --from -"), "none", "", "export's header");
    let export = "vppflow trace export p a --from -";
    assert_refused(&format!("{one_line} {export}"), "none", "", "64 MiB");
}

#[test]
fn deep_nesting() {
    let nest = |open: &str, close: &str| open.repeat(200_000) + "1" + &close.repeat(200_000);
    let json = format!(r#"{{"a": {}}}"#, nest("[", "]"));
    for (command, limit) in [
        ("vppflow prices", "32 levels"),
        (ALERTS, "recursion limit"),
        ("vppflow plan", "32 levels"),
        (MARKET, "32 levels"),
        ("vppflow trace import", "is no trace"),
    ] {
        assert_refused(&format!("{command} $FILE"), "deep.json", &json, limit);
    }
    let line = format!(r#"{{"pool": "p", "kind": "pool", "body": {json}}}"#);
    assert!(
        capped("vppflow run $FILE", "deep.jsonl", line.as_bytes()).success().contains("too_deep")
    );

    // TOML's parser counts brackets and the parts of a key apart, so the two can multiply.
    let key = "a.".repeat(70) + "a";
    let both = format!("{}1{}", format!("{{{key} = ").repeat(70), "}".repeat(70));
    for value in [nest("[", "]"), nest("{a = ", "}"), format!("{{{} = 1}}", nest("a.", "")), both] {
        for command in [SEND, GATEWAY, "vppflow status --config"] {
            assert_refused(
                &format!("{command} $FILE"),
                "deep.toml",
                format!("nats = {value}"),
                "deep.toml",
            );
        }
    }
    let far_item = "'nats[4000000000]' = 1";
    assert_refused("vppflow status --config $FILE", "far.toml", far_item, "unknown setting");
    for yaml in [nest("[", "]"), nest("- ", ""), nest("{a: ", "}")] {
        assert_refused("vppflow scenario $FILE", "deep.yaml", yaml, "deep.yaml:1");
    }
}

#[test]
fn yaml_that_multiplies() {
    let levels = |level: fn(usize) -> String| String::from_iter((1..10).map(level));
    let aliases =
        levels(|at| format!("  v{at}: &v{at} [{}]\n", format!("*v{}, ", at - 1).repeat(9)));
    let variables =
        levels(|at| format!("  v{at}: \"{}\"\n", format!("${{v{}}}", at - 1).repeat(9)));
    for (first, others, limit) in
        [("&v0 a", aliases, "anchors"), (&*"a".repeat(4000), variables, "8 MiB")]
    {
        let yaml = format!(
            "scenario: s\nsteps: [{{send: tick, body: $v9}}]\nvars:\n  v0: {first}\n{others}"
        );
        assert_refused("vppflow scenario $FILE", "bomb.yaml", yaml, limit);
    }
}

#[test]
fn variables_and_steps_that_multiply() {
    let scenario = |vars: &str, steps: &str| format!("scenario: s\nvars:\n{vars}steps:\n{steps}");
    let (step, long) = ("  - {send: tick, body: {id: $v15}}\n", "a".repeat(100_000));
    // Each level is short, but takes the one below it nine times.
    let level = |at: usize| format!("  v{at}: [{}]\n", format!("$v{}.0, ", at - 1).repeat(9));
    let levels = format!("  v0: [{long}]\n{}", String::from_iter((1..16).map(level)));
    for (yaml, limit) in [
        (scenario(&levels, step), "256 MiB"),
        (scenario(&format!("  v15: {long}\n"), &step.repeat(10_000)), "256 MiB"),
        (scenario("  v15: 1\n", &step.repeat(10_001)), "10000 steps"),
    ] {
        assert_refused("vppflow scenario $FILE", "bomb.yaml", yaml, limit);
    }
}

#[test]
fn huge_sheets() {
    assert_table_refused(format!("{}\n", ",".repeat(999)).repeat(4001), "4000000 cells");
    // Few cells are filled, but each row is as wide as the headings.
    let headings = format!("time{}\n", ",price".repeat(1999));
    assert_table_refused(headings + &"2026-03-15 00:00,1\n".repeat(50_000), "4000000 cells");

    let long = "x".repeat(32_000);
    assert_table_refused(format!("time,{long}{long}\n2026-03-15 00:00,1"), "32767 characters");
    let rows =
        String::from_iter((0..50_000).map(|at| format!("2026-03-15 {:02}:00,s{at},1\n", at % 24)));
    assert_table_refused(format!("time,site,{long}\n{rows}"), "1000000 series");
}

#[test]
fn a_table_takes_a_small_multiple_of_its_size() {
    // A year of quarter-hours for 60 areas: 2 million cells in 15 MB, within 96 MiB.
    let areas = String::from_iter((0..60).map(|at| format!(",area{at} price")));
    let start: jiff::Timestamp = "2026-01-01T00:00:00Z".parse().unwrap();
    let row = |at: i64| {
        format!("{}{}\n", start + jiff::SignedDuration::from_mins(15 * at), ",101.25".repeat(60))
    };
    let table = format!("time{areas}\n{}", String::from_iter((0..35_040).map(row)));
    let line = format!("ulimit -d {}; vppflow prices $FILE --column area7", 96 << 10);
    assert!(capped(&line, "areas", table.as_bytes()).success().contains("365 days"));
}

#[test]
fn an_ignored_field_takes_a_small_multiple_of_its_size() {
    // Four million numbers in 8 MB. As a tree they would take 700 MB.
    let found = r#"{"pool": "p", "kind": "pool", "body": {"id": "p", "mode": "SIMULATION"}}"#;
    let series =
        serde_json::json!({"interval_minutes": 15, "date": "2026-03-15", "values": vec![0; 96]});
    let award = serde_json::json!({"pool": "p", "kind": "award", "body": {
        "id": "a", "market_date": "2026-03-15", "notes": "NOTES",
        "awarded_mwh": series, "clearing_price_per_mwh": series,
    }});
    let award = award.to_string().replace(r#""NOTES""#, &format!("[{}1]", "1,".repeat(4_000_000)));
    let line = format!("ulimit -d {}; vppflow run $FILE", 128 << 10);
    let printed = capped(&line, "notes.jsonl", format!("{found}\n{award}\n").as_bytes()).success();
    assert!(printed.contains(r#""ignored_fields":["notes"]"#), "{printed:.2000}");
}

#[test]
fn json_that_multiplies() {
    let fields =
        |value: &str| Vec::from_iter((0..50_000).map(|at| format!("\"f{at}\": {value}"))).join(",");
    let under = |name: &str, fields: String| format!("{{\"{name}\": {{{fields}}}}}");
    assert_table_refused(under(&"x".repeat(100_000), fields("1")), "1000 bytes");
    assert_table_refused(under("a", fields("1")), "2000 columns");
    assert_table_refused(under("a", fields("[{}]")), "1000 lists");
    assert_table_refused(
        format!("[{}1]", r#"{"":{"":{"":1}}},"#.repeat(900_000)),
        "1000000 objects",
    );

    // Every level inherits the text, and so does every record.
    let (open, close) = (r#""a": [{"#.repeat(14), "}]".repeat(14));
    let inherited = format!(
        r#"{{"text": "{}", {open}"b": [{}{{}}]{close}}}"#,
        "x".repeat(20 << 20),
        "{},".repeat(99)
    );
    assert_table_refused(inherited, "4000000 cells");
}

#[test]
fn a_trace_or_a_message_that_is_too_long() {
    assert_refused(
        "vppflow trace import $FILE",
        "long.jsonl",
        "{}\n".repeat(500_001),
        "500000 records",
    );
    let toml = format!("a = [{}]", "{b=1},".repeat(200_000));
    assert_refused(&format!("{SEND} $FILE"), "long.toml", toml, "1 MiB");
}

/// These two readers are the command's own, so `tests/parsers` cannot reach them.
#[test]
fn a_mangled_key_or_settings_file_gives_the_same_key_or_an_error() {
    let key = nkeys::KeyPair::new_from_raw(nkeys::KeyPairType::User, [7; 32]).unwrap();
    let (seed, public) = (key.seed().unwrap(), key.public_key());
    let credentials =
        format!("-----BEGIN USER NKEY SEED-----\n{seed}\n------END USER NKEY SEED------\n");
    let settings = format!("# Ours\nnats = \"nats://a:4222\"\nthreads = 2\n\nnkey = \"{seed}\"\n");
    let good_key = saved("good.nk", seed.as_bytes());
    let with_settings = format!("vppflow key show {} --config $FILE", good_key.display());
    for (sample, line) in [(credentials, "vppflow key show $FILE"), (settings, &*with_settings)] {
        let is_taken = |&case: &u64| {
            let mut bytes = sample.clone().into_bytes();
            mutate(&mut bytes, &mut Rng::with_seed(case));
            let run = capped(line, "mangled", &bytes);
            assert!(!run.stderr.contains(&seed[2..30]), "case {case}: {run:?}");
            assert!(run.code == Some(1) || run.stdout.trim() == public, "case {case}: {run:?}");
            run.code == Some(0)
        };
        assert!((5..55).contains(&(0..60).filter(is_taken).count()), "{line}");
    }
}
