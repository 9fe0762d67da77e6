//! What stays in the stream when all around it has left for the archive.

use std::fs;

use serde_json::{Value, json};
use vppflow_client::Connection;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::{Link, Lookup};
use vppflow_domain::time::{TimeZone, Timestamp};
use vppflow_test_support::{Mock, PATIENCE, Server};

use crate::fixtures::{LEAD, award};
use crate::formats::LIVE_POOL;
use crate::formats::writing::{command_a_live_pool, forwarder, gateway, run};

/// Repeats an input of another pool until all that the stream has now is in the archive, and trimmed.
fn push_out(server: &Server) {
    let push = async {
        let link = Link::open(&Connection::to(server.url()), "test").await.unwrap();
        let (end, other) =
            (link.stream(OUTPUTS, None).await.unwrap().state.last_seq, "other".parse().unwrap());
        loop {
            for _ in 0..20 {
                let body = json!({"id": "other", "mode": "SIMULATION"}).to_string();
                server.client.send(&other, "pool", body.into(), PATIENCE).await.unwrap();
            }
            let first = link.get(OUTPUTS, Lookup::First("vpp.out.*.result", 1));
            if first.await.unwrap().is_some_and(|result| result.seq > end) {
                return;
            }
        }
    };
    server
        .runtime
        .block_on(async { tokio::time::timeout(PATIENCE, push).await })
        .expect("it is trimmed");
}

/// What a gateway with an empty directory first sends to its unit.
fn first_command(server: &Server) -> Value {
    let device = Mock::start();
    let running = gateway(server, &device);
    let command = device.request().json();
    drop(running);
    fs::remove_dir_all(server.path("gateway")).unwrap();
    command["data"].clone()
}

#[test]
fn a_new_gateway_and_forwarder_find_the_command_in_force_a_halt_and_what_fires() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("worker", &["--archive", "archive", "--output-bytes", "512KiB"]);
    command_a_live_pool(&server);
    let today = "UTC".parse::<TimeZone>().unwrap().date_at(Timestamp::new(jiff::Timestamp::now()));
    let send = format!("send {LIVE_POOL} award - --id later --key lead.nk");
    run(&server, &send, &award(&today.plus_days(5).to_string(), "3"));
    let alerts = run(&server, &format!("show {LIVE_POOL} alerts"), &Value::Null);
    let firing = alerts.lines().filter(|line| line.starts_with("FIRING"));
    let key = firing.flat_map(str::split_whitespace).find(|it| it.contains("/proposal_suspended/"));
    let acknowledge = format!("acknowledge {LIVE_POOL} {} --note Mine --key lead.nk", key.unwrap());
    run(&server, &acknowledge, &Value::Null);
    let alerts = run(&server, &format!("show {LIVE_POOL} alerts"), &Value::Null);
    assert!(alerts.contains(&format!("by {LEAD}: Mine")), "{alerts}");
    push_out(&server);
    let pools = server.runtime.block_on(server.client.pools()).unwrap();
    assert!(format!("{pools:?}").contains(LIVE_POOL), "{pools:?}");

    let alertmanager = Mock::start();
    let running = forwarder(&server, &alertmanager);
    let told = alertmanager.request().json().to_string();
    assert!(told.contains("proposal_suspended") && told.contains("acknowledged_by"), "{told}");
    drop(running);
    let released = first_command(&server);
    assert_eq!(released["mw"]["values"][0], "10.000");

    let halt = format!("send {LIVE_POOL} control - --id halt --key lead.nk");
    run(&server, &halt, &json!({"action": "halt", "by": LEAD}));
    push_out(&server);
    let halted = first_command(&server);
    assert!(halted["permit"]["revision"].as_u64() > released["permit"]["revision"].as_u64());
    assert_eq!(halted["permit"]["not_after"], halted["permit"]["not_before"], "{halted}");
}
