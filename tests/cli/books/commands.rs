//! A bookkeeper's month at the command line.

use std::fs;

use vppflow_test_support::{Server, finish};

use super::*;
use crate::pool::{POOL, parse};

#[test]
fn a_month_is_reconciled_closed_and_written_out() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let give =
        |command: &str, input: &str| finish(server.vppflow().args(command.split(' ')), input);
    let run = |command: &str| give(&command.replace("POOL", POOL), "");
    let mut setup = setup();
    setup.resources[1]["owner"] = json!("=南方");
    let day = [("award", award(DAY, "4")), ("metering", readings(DAY, "10", "4"))];
    for (kind, body) in
        setup.inputs().into_iter().chain(day.map(|(kind, it)| (kind, with(it, json!({"id": "d"})))))
    {
        give(&format!("send {POOL} {kind} -"), &body.to_string()).success();
    }

    // An hour is 4 × 1,404.90. The exchange has the meter 1 MWh lower at 07:00.
    let hours = |wrong: usize| {
        let row = |at| {
            format!("{DAY} {at:02}:00,{}\n", if at == wrong { "13,5119.60" } else { "14,5619.60" })
        };
        format!("时间,计量电量(MWh),结算电费(元)\n{}", (0..24).map(row).collect::<String>())
    };
    fs::write(server.path("right.csv"), hours(24)).unwrap();
    fs::write(server.path("wrong.csv"), hours(7)).unwrap();
    assert!(run("reconcile POOL right.csv").success().contains("Days that differ: 0 of 1."));
    let wrong = run("reconcile POOL wrong.csv");
    assert_eq!(wrong.code, Some(1));
    let row = wrong.stdout.lines().find(|line| line.contains("07:00")).unwrap();
    assert_eq!(
        row.split_whitespace().collect::<Vec<_>>().join(" "),
        "2026-03-15 07:00 5,619.60 5,119.60 -500.00 metered_mwh 13.000, not 14.000"
    );
    assert_eq!(parse(&run("reconcile POOL wrong.csv --json").stdout)["difference"], "-500.00");

    assert!(run("statement POOL 2026-03").success().contains("pool-hubei-01-2026-03-draft.xlsx"));
    assert!(run("statement POOL 2026-02").stderr.contains("has no statement"));
    assert_eq!(run("statement POOL 2026-03 --out march.pdf").code, Some(2));
    let closed = run(&format!("close POOL 2026-03 --by {BOOKKEEPER}")).success();
    assert!(
        closed.contains("the aggregator keeps 13,487.04 and owners get 121,383.36"),
        "{closed}"
    );
    run("statement POOL 2026-03").success();
    assert!(fs::read(server.path("pool-hubei-01-2026-03.xlsx")).unwrap().starts_with(b"PK"));
    let csv = fs::read_to_string(server.path("pool-hubei-01-2026-03.csv")).unwrap();
    assert_eq!(
        csv.lines().nth(1).unwrap(),
        "2026-03,CLOSED,'=南方,b,2026-03,CNY,96.000,0.000,48.000,40156.80,-3921.60,0.00,-501.94,35733.26,3573.33,32159.93"
    );
    run("statement POOL 2026-03 --owner North --out north.csv").success();
    assert_eq!(fs::read_to_string(server.path("north.csv")).unwrap().lines().count(), 2);

    let report = run("show POOL reports --report rep-bid_backtest-2026-03-15-1").success();
    assert!(report.contains("lost to response") && report.contains("9,600.00"), "{report}");
    let settled = run(&format!("show POOL settlements --date {DAY}")).success();
    assert!(settled.contains("metering/d") && settled.contains("23:45"), "{settled}");
}
