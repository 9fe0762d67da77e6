//! An operator's commands, and where settings come from.

use std::fs;

use serde_json::json;
use vppflow_test_support::{Finished, Process, Server, finish, nats_server, vppflow};

use crate::fixtures::*;
use crate::pool::{POOL, column, parse};

struct Operator {
    _worker: Process,
    server: Server,
}

impl Operator {
    fn start() -> Option<Self> {
        let server = Server::start()?;
        let operator = Self { _worker: server.worker("w", &["--shards", "1"]), server };
        for (kind, body) in Setup::default().inputs() {
            operator.give(&format!("send {POOL} {kind} -"), &body.to_string()).success();
        }
        Some(operator)
    }

    fn give(&self, command: &str, input: &str) -> Finished {
        finish(self.server.vppflow().args(command.split(' ')), input)
    }

    fn run(&self, command: &str) -> Finished {
        self.give(command, "")
    }
}

#[test]
fn a_suspended_plan_is_seen_and_approved() {
    let Some(operator) = Operator::start() else { return };
    let sent = operator
        .give(&format!("send {POOL} award - --id a"), &award(DAY, "7").to_string())
        .success();
    assert!(sent.starts_with("accepted: a\n") && sent.contains("96.000 MWh short"), "{sent}");
    let inbox = parse(&operator.run(&format!("show {POOL} inbox --json")).success());
    let id = inbox["items"][0]["proposal_id"].as_str().unwrap();
    assert!(operator.run(&format!("show {POOL} inbox")).success().contains(id));

    assert_eq!(operator.run(&format!("approve {POOL} {id}")).code, Some(2));
    let by_agent = operator.run(&format!("approve {POOL} {id} --by resource-agent"));
    assert!(
        by_agent.code == Some(1) && by_agent.stderr.contains("approver_not_human"),
        "{by_agent:?}"
    );
    let approved = operator.run(&format!("approve {POOL} {id} --by {LEAD}")).success();
    assert!(
        approved.contains("agg-unit-01 on 2026-03-15, revision 1: 24.000 to 24.000 MW"),
        "{approved}"
    );
    let late = operator.run(&format!("reject {POOL} {id} --by {RISK} --json"));
    assert_eq!(
        parse(late.stdout.lines().last().unwrap())["data"]["error"]["code"],
        "invalid_status"
    );

    operator.run(&format!("halt {POOL} --by {LEAD}")).success();
    assert!(operator.run(&format!("show {POOL} status")).success().contains("HALTED"));
    operator.run(&format!("resume {POOL} --by {LEAD}")).success();
    for view in [
        "ledger",
        "proposals",
        "envelopes",
        "resources",
        "receipts",
        "alerts",
        "rejected",
        "events",
    ] {
        assert!(
            operator.run(&format!("show {POOL} {view}")).success().lines().count() > 1,
            "{view}"
        );
    }
}

/// The words of each line, so that a table's padding does not count.
fn words(text: &str) -> Vec<String> {
    text.lines().map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

#[test]
fn an_award_to_many_units_is_summed_up_unless_the_long_form_is_asked_for() {
    let Some(operator) = Operator::start() else { return };
    let fleet =
        Vec::from_iter((0..47).map(|at| generator(&format!("g{at}"), &format!("u{at}"), 1, 9)));
    let send = |kind: &str, flags: &str, body: serde_json::Value| {
        words(&operator.give(&format!("send {POOL} {kind} - {flags}"), &body.to_string()).success())
    };
    send("resources", "--id more", json!({"resources": fleet}));
    let short = send("award", "--id a", award(DAY, "5"));
    assert_eq!(short.len(), 9, "{short:#?}");
    for line in ["DispatchCommand 48 units on 2026-03-15", "GatewayReceipt 48 accepted"] {
        assert!(short.contains(&line.into()), "{short:#?}");
    }
    assert_eq!(short[8], "That sums up 101 events. With --long, each has a line.");
    assert_eq!(send("award", "--id b --long", award("2026-03-16", "5")).len(), 102);
    assert_eq!(send("award", "--id c --json", award("2026-03-17", "5")).len(), 102);

    let day = words(&operator.run(&format!("show {POOL} day --date {DAY}")).success());
    assert!(day[2].starts_with("00:00 ") && day[97].starts_with("23:45 "), "{day:#?}");
}

#[test]
fn a_re_plan_says_why_it_was_made_and_what_it_changes() {
    let Some(operator) = Operator::start() else { return };
    let send = |kind: &str, body: serde_json::Value| {
        operator.give(&format!("send {POOL} {kind} -"), &body.to_string()).success()
    };
    send("resources", json!({"id": "more", "resources": [generator("cheap", "u", 10, 100)]}));
    send("award", with(award(DAY, "2"), json!({"id": "a"})));
    let scope = json!({"proposal_type": "DISPATCH_PLAN", "timescales": ["DAY_AHEAD"], "resource_set": POOL});
    let narrower = with(Setup::default().plan_envelope, json!({"revision": 2, "scope": scope}));
    send("envelope", narrower.clone());
    let fault = json!({"id": "cheap", "fault": "tripped"});
    send("telemetry", json!({"id": "t", "received_at": at("18:00"), "resources": [fault]}));

    let inbox = operator.run(&format!("show {POOL} inbox")).success();
    let rows = Vec::from_iter(inbox.lines().filter(|line| line.starts_with("plan-")));
    let [id] = Vec::from_iter(rows.iter().filter_map(|row| row.split(' ').next()))[..] else {
        panic!("{inbox}")
    };
    // 8 MW for the last 6 hours move from one unit to the other.
    let expected = [
        &format!("Why {id} was made:"),
        "cheap has had a fault since 18:00 (tripped).",
        "What it changes:",
        "Unit From Until MWh before MWh after Largest change, MW",
        "agg-unit-01 18:00 24:00 0.000 48.000 8.000",
        "u 18:00 24:00 48.000 0.000 -8.000",
    ];
    let trial = format!("show {POOL} envelope_trial --envelope -");
    let tried = words(&operator.give(&trial, &narrower.to_string()).success());
    assert_eq!(
        tried[1],
        format!("{id} SUSPENDED no no No envelope covers a DISPATCH_PLAN for INTRADAY.")
    );
    assert!(tried[2].ends_with("CONFIRMED yes yes"), "{tried:#?}");

    let (briefings, approve) =
        (format!("show {POOL} briefings"), format!("approve {POOL} {id} --by {LEAD}"));
    for text in
        [inbox.clone(), operator.run(&briefings).success(), operator.run(&approve).success()]
    {
        assert!(words(&text).windows(expected.len()).any(|lines| lines == expected), "{text}");
    }
}

#[test]
fn a_durable_watch_goes_on_where_it_stopped() {
    let Some(operator) = Operator::start() else { return };
    let watch = format!("watch {POOL} --topic envelope --from-start --durable d --limit 1 --json");
    let seen = [(); 2].map(|()| parse(&operator.run(&watch).success())["data"]["id"].clone());
    assert_eq!(seen, ["env-bid-001", "env-dispatch-001"]);
}

#[test]
fn tables_and_toml_go_in_and_a_bid_comes_out() {
    let Some(operator) = Operator::start() else { return };
    let write = |name: &str, text: &str| fs::write(operator.server.path(name), text).unwrap();
    write("fleet.csv", "id,unit_id,kind,max_mw,cost_per_mwh\nmill,river,GENERATOR,1.5,0\n");
    assert!(
        operator
            .run(&format!("send {POOL} resources fleet.csv"))
            .success()
            .contains("accepted: resources-")
    );
    assert!(
        operator
            .run(&format!("send {POOL} resources fleet.csv"))
            .success()
            .contains("duplicate: resources-")
    );
    assert_eq!(operator.run(&format!("export {POOL} {DAY} bid.csv")).code, Some(1));
    write("ask.toml", "id = 'ask'\nmarket_date = 2026-03-15\n");
    operator.run(&format!("send {POOL} bid_request ask.toml")).success();
    operator.run(&format!("export {POOL} {DAY} bid.csv")).success();
    let rows = fs::read_to_string(operator.server.path("bid.csv")).unwrap();
    assert_eq!(rows.lines().count(), 1 + 2 * 96);
    assert!(rows.lines().nth(1).unwrap().ends_with("1.500,0.000"), "{rows}");
}

#[test]
fn flags_beat_variables_and_variables_beat_the_file() {
    let Some(operator) = Operator::start() else { return };
    fs::write(operator.server.path("vppflow.toml"), "by = 'from-file'").unwrap();
    let refused = |variable: &str, flags: &[&str]| {
        finish(
            operator.server.vppflow().args(["halt", POOL]).args(flags).env("VPPFLOW_BY", variable),
            "",
        )
        .stderr
    };
    assert!(refused("", &[]).contains("from-file"));
    assert!(refused("from-variable", &[]).contains("from-variable"));
    assert!(refused("from-variable", &["--by", "from-flag"]).contains("from-flag"));
    fs::write(operator.server.path("vppflow.toml"), "nast = 'x'").unwrap();
    assert!(refused("", &[]).contains("unknown setting \"nast\""));
}

#[test]
fn dev_keeps_its_state_from_one_start_to_the_next() {
    let Some(program) = nats_server() else { return };
    let dir = tempfile::tempdir().unwrap();
    let outcomes = [(); 2].map(|()| {
        let mut dev = vppflow();
        dev.args(["dev", "--json", "--port", "0", "--log", "error", "--shards", "1", "--dir"])
            .arg(dir.path());
        dev.args(["--listen", "127.0.0.1:0"]);
        let mut dev = Process::start(dev.env("VPPFLOW_NATS_SERVER", &program));
        let url = parse(&dev.read_line())["nats"].as_str().unwrap().to_owned();
        let sent = finish(
            vppflow().args(["send", POOL, "pool", "-", "--json", "--nats", &url]),
            Setup::default().pool.to_string(),
        );
        dev.signal("INT");
        assert_eq!(dev.wait().code(), Some(0));
        parse(&sent.success())["data"]["outcome"].clone()
    });
    assert_eq!(outcomes, ["ACCEPTED", "DUPLICATE"]);
}

#[test]
fn run_reads_a_file_however_it_was_saved() {
    let line = json!({"pool": POOL, "kind": "pool", "body": with(Setup::default().pool, json!({"id": "湖北"}))}).to_string();
    let utf16 = format!("\u{feff}{line}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [line.clone().into_bytes(), format!("\u{feff}{line}\r\n\r\n").into_bytes(), utf16]
    {
        let result = parse(&finish(vppflow().args(["run", "-"]), bytes).success());
        assert_eq!(result["data"], json!({"kind": "pool", "id": "湖北", "outcome": "ACCEPTED"}));
    }
}

#[test]
fn run_names_a_line_that_it_cannot_read_and_goes_on() {
    let lines = format!(
        "\n{{\"pool\": \"p\"}}\n{}",
        json!({"pool": POOL, "kind": "pool", "body": Setup::default().pool})
    );
    let finished = finish(vppflow().args(["run", "-"]), lines);
    assert!(finished.code == Some(1) && finished.stderr.contains("Line 2"), "{finished:?}");
    let printed: Vec<_> = finished.stdout.lines().map(parse).collect();
    assert_eq!(column(&printed, "type"), [json!(null), json!("InputHandled")]);
}

#[test]
fn wrong_usage_is_status_2() {
    for command in [
        "",
        "worker",
        "worker baker --dir d",
        "show p legder",
        "show p cards",
        "send a.b pool f",
        "demo --market mars",
        "watch --topic alerts",
    ] {
        assert_eq!(
            finish(vppflow().args(command.split_whitespace()), "").code,
            Some(2),
            "{command}"
        );
    }
}

#[test]
fn a_closed_pipe_does_not_stop_a_command_half_way() {
    let Some(operator) = Operator::start() else { return };
    operator.give(&format!("send {POOL} award - --id a"), &award(DAY, "7").to_string()).success();
    let id = parse(&operator.run(&format!("show {POOL} inbox --json")).success())["items"][0]["proposal_id"].clone();
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let mut approve = operator.server.vppflow();
    assert!(
        approve
            .args(["approve", POOL, id.as_str().unwrap(), "--by", LEAD])
            .stdout(closed)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(operator.run(&format!("show {POOL} inbox")).success(), "Nothing in inbox.\n");
}

#[test]
fn a_table_of_another_kind_or_currency_is_refused() {
    let Some(operator) = Operator::start() else { return };
    let rows: String =
        (0..96).map(|at| format!("{DAY} {:02}:{:02},3,400\n", at / 4, at % 4 * 15)).collect();
    for (price, command, cause) in [
        ("price (CNY/MWh)", "metering t.csv", "another kind"),
        ("price (CNY/MWh)", "contract t.csv", "another kind"),
        ("price (EUR/MWh)", "award t.csv --unit CNY/MWh", "the file says EUR"),
    ] {
        fs::write(operator.server.path("t.csv"), format!("time,awarded_mwh,{price}\n{rows}"))
            .unwrap();
        let refused = operator.run(&format!("send {POOL} {command}"));
        assert!(refused.code == Some(1) && refused.stderr.contains(cause), "{refused:?}");
    }
    assert_eq!(operator.give(&format!("send {POOL} award - --unit ct/kWh"), "{}").code, Some(2));
}
