//! Live pools on a real server, by the real clock.

use std::fs;

use vppflow_domain::time::{TimeZone, Timestamp};
use vppflow_test_support::{Faketime, Process, Server, finish};

use super::*;
use crate::pool::parse;

/// A live pool where it is about noon, so that no test runs into midnight.
pub struct Site {
    pub server: Server,
    pub tomorrow: String,
}

impl Site {
    /// `market` overrides the timetable, in which bidding is open all day.
    pub fn set_up(server: Server, policy: Value, market: Value) -> Self {
        let now = Timestamp::new(jiff::Timestamp::now());
        let hours_west = now.instant().as_second() / 3600 % 24 - 12;
        let zone: TimeZone = format!("Etc/GMT{hours_west:+}").parse().unwrap();
        let site = Self { server, tomorrow: zone.date_at(now).plus_days(1).to_string() };
        let mut setup = setup(policy);
        let timetable = json!({"time_zone": zone, "bid_time": "00:00", "gate_closure_time": "23:00", "award_time": "23:30"});
        setup.pool["market"] = with(timetable, market);
        for person in setup.pool["people"].as_array_mut().unwrap() {
            let file = format!("{}.nk", person["id"].as_str().unwrap());
            person["public_key"] = json!(site.run(&format!("key new {file}"), &Value::Null).trim());
        }
        // The resources come last, since a pool that has some starts to bid.
        let [pool, resources, _, _, bids, plans] = setup.inputs();
        for (kind, body) in [pool, bids, plans, resources] {
            site.run(&format!("send {POOL} {kind} - --key {RISK}.nk"), &body);
        }
        site
    }

    #[track_caller]
    pub fn run(&self, command: &str, input: &Value) -> String {
        finish(self.server.vppflow().args(command.split(' ')), input.to_string()).success()
    }

    /// Waits for the first event of that type that `holds`, and gives all of it.
    pub fn first(&self, name: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let watch = self.server.client.watch(vppflow_client::Watch {
            from: vppflow_client::Start::Beginning,
            ..Default::default()
        });
        let found = async {
            let mut watcher = watch.await.unwrap();
            loop {
                let event = parse(&watcher.next().await.unwrap().event.to_json());
                if event["type"] == name && holds(&event["data"]) {
                    return event;
                }
            }
        };
        let found = self
            .server
            .runtime
            .block_on(async { tokio::time::timeout(vppflow_test_support::PATIENCE, found).await });
        found.unwrap_or_else(|_| panic!("no {name} came"))
    }
}

#[test]
fn workers_keep_the_timetable_across_a_restart_whatever_their_clocks_say() {
    let Some((server, faketime)) = Server::start().zip(Faketime::find()) else { return };
    let skewed = |server: &Server, skew: &str| {
        let mut command = server.vppflow();
        command.args(["worker", "--attached", "--log", "error", "--dir", "w", "--shards", "1"]);
        let mut worker = Process::start(faketime.skew(&mut command, skew));
        worker.read_line();
        worker
    };
    let ahead = skewed(&server, "+30h");
    let site = Site::set_up(server, json!({"receipt_timeout_seconds": 4}), json!({}));
    assert_eq!(
        site.first("ProposalReleased", |_| true)["cause"],
        format!("bid_request/auto-{}", site.tomorrow)
    );
    site.run(&format!("send {POOL} award - --id a"), &award(&site.tomorrow, "3"));
    ahead.stop();

    let _behind = skewed(&site.server, "-30h");
    let failed = site.first("ProposalFailed", |_| true);
    assert_eq!(failed["data"]["resolved_by"], "timeout");
    let [due, came] = [site.first("DispatchCommand", |_| true), failed]
        .map(|it| it["time"].as_str().unwrap().parse::<Timestamp>().unwrap());
    let ticks = site.run("inputs", &Value::Null);
    let ticks: Vec<_> = ticks.lines().map(parse).filter(|it| it["kind"] == "tick").collect();
    assert!(came >= due.plus_seconds(4));
    assert!(
        ticks.iter().all(|it| it["at"].as_str().unwrap().parse::<Timestamp>().unwrap() >= came),
        "{ticks:?}"
    );
}

#[test]
fn a_new_pool_that_does_not_list_its_signer_says_so() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let public = finish(server.vppflow().args(["key", "new", "me.nk"]), "").success();
    let send = ["send", POOL, "pool", "-", "--key", "me.nk"];
    let refused = finish(server.vppflow().args(send), Setup::default().pool.to_string());
    let cause = format!("nobody in the new pool's `people` has the key {}", public.trim());
    assert!(refused.code == Some(1) && refused.stderr.contains(&cause), "{refused:?}");
}

#[test]
fn a_secret_key_is_never_overwritten_or_sent() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let run =
        |command: &str, input: String| finish(server.vppflow().args(command.split(' ')), input);
    let public = run("key new me.nk", String::new()).success();
    assert_eq!(run("key new me.nk", String::new()).code, Some(1));
    assert_eq!(run("key show me.nk", String::new()).success(), public);
    let mut pool = Setup::default().pool;
    pool["people"][0]["public_key"] =
        json!(fs::read_to_string(server.path("me.nk")).unwrap().trim());
    assert!(
        run(&format!("send {POOL} pool -"), pool.to_string()).stderr.contains("Nothing was sent")
    );
    assert_eq!(run("inputs", String::new()).success(), "");
}
