use jiff::{SignedDuration, Timestamp, tz::Offset};
use serde_json::{Value, json};
use vppflow_client::wire::{Lookup, names::INPUTS};
use vppflow_test_support::{Mock, PATIENCE, Process, checkout, finish};

use super::Rig;

const SECRET: &str = "whsec_HUSHHUSHHUSHHUSHHUSHHUSHHUSHHUSH";

fn hours(count: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_hours(count)
}

/// A command for the date that it is in UTC at `from`.
fn command_for(unit: &str, revision: u32, from: Timestamp, until: Timestamp) -> Value {
    let date = Offset::UTC.to_datetime(from).date();
    let mw = json!({"interval_minutes": 720, "date": date, "values": ["1.000", null]});
    json!({
        "unit_id": unit, "market_date": date, "mode": "LIVE", "mw": mw,
        "setpoints": [{"resource_id": "r", "mw": mw}],
        "permit": {
            "digest": "ab".repeat(32), "revision": revision, "not_before": from, "not_after": until,
        },
    })
}

/// A gateway's surroundings. Its commands are for one date, whenever the test runs.
struct Site {
    rig: Rig,
    began: Timestamp,
    receipts: u64,
}

impl Site {
    fn start() -> Option<Self> {
        Some(Self { rig: Rig::start()?, began: hours(-2), receipts: 0 })
    }

    fn gateway(&self, units: &[(&str, &Mock)], flags: &[&str]) -> Process {
        let mut file = "pool = 'p'\nattempts = 2\ntimeout_seconds = 250\n".to_owned();
        for (unit, device) in units {
            let url = device.url("/in?token=HUSH");
            file += &format!("[units.{unit}]\nurl = '{url}'\nsecret = '{SECRET}'\n");
        }
        std::fs::write(self.rig.server.path("gateway.toml"), file).unwrap();
        self.rig.serve(self.rig.server.vppflow().args(["gateway", "gateway.toml"]).args(flags))
    }

    fn command(&self, unit: &str, revision: u32) -> Value {
        command_for(unit, revision, self.began, hours(2))
    }

    fn publish(&self, issued: Timestamp, command: Value) {
        let topic = format!("dispatch.{}", command["unit_id"].as_str().unwrap());
        self.rig.publish(&topic, "DispatchCommand", issued, command);
    }

    fn release(&self, unit: &str, revision: u32) {
        self.publish(hours(0), self.command(unit, revision));
    }

    fn halt(&self, unit: &str, revision: u32) {
        let now = hours(0);
        self.publish(now, command_for(unit, revision, self.began, now));
    }

    /// The next stored input other than telemetry, which must be a receipt.
    fn receipt(&mut self) -> Value {
        self.receipts += 1;
        let stored = async {
            loop {
                match self.rig.link.get(INPUTS, Lookup::At(self.receipts)).await {
                    Ok(Some(stored)) => return stored,
                    _ => tokio::time::sleep(vppflow_client::wire::RETRY_PAUSE).await,
                }
            }
        };
        let stored = async { tokio::time::timeout(PATIENCE, stored).await };
        let stored = self.rig.server.runtime.block_on(stored).expect("a receipt comes");
        if stored.subject.ends_with(".p.telemetry") {
            return self.receipt();
        }
        assert!(stored.subject.ends_with(".p.receipt"));
        serde_json::from_slice(&stored.body).unwrap()
    }

    /// The unit, the revision and the error's code of the next receipt, and any revision held.
    fn outcome(&mut self) -> String {
        let receipt = self.receipt();
        let holds = receipt.get("holds_revision").map(|it| format!(" {it}")).unwrap_or_default();
        assert_eq!(receipt["accepted"], receipt["error"].is_null());
        let code = receipt["error"]["code"].as_str().unwrap_or("accepted");
        format!("{} {} {code}{holds}", receipt["unit_id"].as_str().unwrap(), receipt["revision"])
    }
}

/// Answers a device's next request, and gives the revision that it was sent.
fn answer(device: &Mock, status: u16) -> Value {
    device.request().answer(status, "")["data"]["permit"]["revision"].take()
}

#[test]
fn a_command_and_then_its_halt_reach_the_unit_signed_and_are_receipted() {
    let (Some(mut site), device) = (Site::start(), Mock::start()) else { return };
    let gateway = site.gateway(&[("a", &device)], &[]);
    site.release("another-gateways", 1);
    let command = site.command("a", 1);
    site.publish(hours(0), command.clone());

    let request = device.request();
    let key = format!("p:a:{}:1", command["market_date"].as_str().unwrap());
    assert_eq!([&request.headers["webhook-id"], &request.headers["idempotency-key"]], [&key; 2]);
    let signed = format!("{key}.{}.{}", request.headers["webhook-timestamp"], request.body);
    assert_eq!(request.headers["webhook-signature"], format!("v1,{}", hmac(&signed)));
    assert_eq!(request.path, "/in?token=HUSH");
    assert_eq!(request.answer(204, "")["data"], command);
    let receipt = site.receipt();
    let expected = json!({
        "id": receipt["id"], "proposal_digest": "ab".repeat(32), "unit_id": "a", "revision": 1,
        "accepted": true,
    });
    assert_eq!(receipt, expected);

    site.halt("a", 2);
    assert_eq!(answer(&device, 200), 2);
    assert_eq!(site.outcome(), "a 2 accepted");
    gateway.stop();
}

/// RFC 2104 written out, for a key shorter than a block.
fn hmac(text: &str) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use sha2::{Digest, Sha256};
    let mut key = BASE64_STANDARD.decode(&SECRET["whsec_".len()..]).unwrap();
    key.resize(64, 0);
    let hash = |pad: u8, data: &[u8]| {
        Sha256::digest([key.iter().map(|byte| byte ^ pad).collect(), data.to_vec()].concat())
    };
    BASE64_STANDARD.encode(hash(0x5c, &hash(0x36, text.as_bytes())))
}

#[test]
fn a_unit_that_fails_is_reported_once_and_tried_until_it_accepts() {
    let (Some(mut site), device) = (Site::start(), Mock::start()) else { return };
    let gateway = site.gateway(&[("a", &device)], &[]);
    site.release("a", 1);
    answer(&device, 503);
    drop(device.request());
    assert_eq!(site.outcome(), "a 1 unit_unreachable");
    answer(&device, 422);
    assert_eq!(site.outcome(), "a 1 unit_refused");
    answer(&device, 200);
    assert_eq!(site.outcome(), "a 1 accepted");

    site.release("a", 2);
    device.request().answer(422, "In service.\nToken HUSH");
    let message = "it answered 422 Unprocessable Entity: In service. Token …";
    assert_eq!(
        site.receipt()["error"],
        json!({"code": "unit_refused", "message": message, "field_errors": {}})
    );
    answer(&device, 307);
    assert_eq!(device.request().path, "/in?token=HUSH");
    gateway.stop();
    site.rig.assert_logged_without_secrets("follows no redirect");
}

#[test]
fn a_unit_that_hangs_holds_up_neither_another_nor_its_own_halt() {
    let (Some(mut site), a, b) = (Site::start(), Mock::start(), Mock::start()) else { return };
    let _gateway = site.gateway(&[("a", &a), ("b", &b)], &[]);
    site.release("a", 1);
    let hanging = a.request();
    site.release("b", 1);
    assert_eq!(answer(&b, 200), 1);
    assert_eq!(site.outcome(), "b 1 accepted");

    site.halt("a", 2);
    assert_eq!(answer(&a, 200), 2);
    assert_eq!(site.outcome(), "a 2 accepted");
    hanging.answer(200, "");
    site.release("a", 3);
    assert_eq!(answer(&a, 200), 3);
    assert_eq!(site.outcome(), "a 3 accepted");
}

#[test]
fn the_highest_revision_holds_across_a_crash_and_a_lost_directory() {
    let (Some(mut site), a, b) = (Site::start(), Mock::start(), Mock::start()) else { return };
    let gateway = site.gateway(&[("a", &a)], &[]);
    site.release("b", 1);
    site.release("a", 5);
    let _hanging = a.request();
    drop(gateway);

    // The unit that is new to the file gets the command that it is already under.
    site.release("a", 4);
    let gateway = site.gateway(&[("a", &a), ("b", &b)], &[]);
    assert_eq!(site.outcome(), "a 4 revision_held 5");
    assert_eq!(answer(&a, 200), 5);
    site.release("a", 6);
    assert_eq!(answer(&a, 200), 6);
    assert_eq!(site.outcome(), "a 6 accepted");
    assert_eq!(answer(&b, 200), 1);
    assert_eq!(site.outcome(), "b 1 accepted");
    gateway.stop();

    let gateway = site.gateway(&[("a", &a)], &[]);
    site.release("a", 6);
    site.halt("a", 7);
    assert_eq!(answer(&a, 200), 7);
    gateway.stop();

    std::fs::remove_dir_all(site.rig.server.path("state")).unwrap();
    let _gateway = site.gateway(&[("a", &a)], &[]);
    assert_eq!(answer(&a, 200), 7);
}

#[test]
fn a_halt_from_a_clock_that_is_ahead_ends_the_permit_now() {
    let (Some(mut site), device) = (Site::start(), Mock::start()) else { return };
    let gateway = site.gateway(&[("a", &device)], &[]);
    site.release("a", 1);
    answer(&device, 200);
    assert_eq!(site.outcome(), "a 1 accepted");
    gateway.stop();

    let ahead = hours(1);
    site.publish(ahead, command_for("a", 2, site.began, ahead));
    site.rig.publish("control", "ControlChanged", ahead, halted());
    let _gateway = site.gateway(&[("a", &device)], &[]);
    let permit = device.request().answer(200, "")["data"]["permit"].take();
    assert!(permit["not_after"].as_str().unwrap().parse::<Timestamp>().unwrap() <= hours(0));
    while site.outcome() != "a 2 accepted" {}
}

fn halted() -> Value {
    json!({"halted": true, "keys": [], "control_id": "h"})
}

#[test]
fn a_consumer_that_has_passed_over_the_topic_control_is_made_anew() {
    let (Some(mut site), device) = (Site::start(), Mock::start()) else { return };
    let gateway = site.gateway(&[("a", &device)], &["--durable", "north"]);
    site.release("a", 1);
    answer(&device, 200);
    assert_eq!(site.outcome(), "a 1 accepted");
    gateway.stop();

    site.rig.publish("control", "ControlChanged", hours(0), halted());
    let config = json!({
        "durable_name": "north", "deliver_policy": "new", "ack_policy": "explicit",
        "filter_subjects": ["vpp.out.p.dispatch", "vpp.out.p.dispatch.>"],
    });
    let made = json!({"stream_name": "VPP_OUT", "config": config});
    for (verb, body) in [("DELETE", Value::Null), ("CREATE", made)] {
        let call = format!("CONSUMER.{verb}.VPP_OUT.north");
        site.rig.server.runtime.block_on(site.rig.link.api::<Value>(&call, &body)).unwrap();
    }
    let _gateway = site.gateway(&[("a", &device)], &["--durable", "north"]);
    assert_eq!(device.request().answer(200, "")["cause"], "control/h");
}

#[test]
fn a_command_that_is_unfit_or_whose_day_is_over_reaches_no_unit() {
    let (Some(mut site), device) = (Site::start(), Mock::start()) else { return };
    let _gateway = site.gateway(&[("a", &device)], &[]);
    site.publish(hours(-100), command_for("a", 7, hours(-99), hours(-98)));
    site.publish(hours(-3), command_for("a", 1, site.began, hours(-1)));
    site.rig.publish("dispatch.a", "DispatchCommand", hours(0), json!({"unit_id": "a"}));
    for (revision, topic, field, value, cause) in [
        (11, "dispatch.a", "/mode", json!("SIMULATION"), "a simulation's"),
        (12, "dispatch.b", "/mode", json!("LIVE"), "came on vpp.out.p.dispatch.b"),
        (13, "dispatch.a", "/setpoints/0/mw/date", json!("2020-01-01"), "set-points for 2020"),
        (14, "dispatch.a", "/permit/not_after", json!(hours(72)), "its permit runs"),
        (15, "dispatch.a", "/permit/not_before", json!(hours(3)), "its permit runs"),
    ] {
        let mut command = site.command("a", revision);
        *command.pointer_mut(field).unwrap() = value;
        site.rig.publish(topic, "DispatchCommand", hours(0), command);
        let receipt = site.receipt();
        assert_eq!(receipt["revision"], revision);
        assert_eq!(receipt["error"]["code"], "invalid_command");
        assert!(receipt["error"]["message"].as_str().unwrap().contains(cause), "{receipt}");
    }
    site.release("a", 2);
    assert_eq!(answer(&device, 200), 2);
}

#[test]
fn a_named_consumer_goes_with_one_directory() {
    let (Some(site), device) = (Site::start(), Mock::start()) else { return };
    let gateway = site.gateway(&[("a", &device)], &["--durable", "north"]);
    site.release("a", 1);
    answer(&device, 200);
    gateway.stop();
    for (flags, cause) in [
        (["--durable", "north", "--dir", "other"], "events that this directory never saw"),
        (["--durable", "south", "--dir", "state"], "the consumer north, not south"),
    ] {
        let mut command = site.rig.server.vppflow();
        let refused = finish(command.args(["gateway", "gateway.toml"]).args(flags), "");
        assert!(refused.code == Some(1) && refused.stderr.contains(cause), "{refused:?}");
    }
}

#[test]
fn a_second_directory_is_refused_the_name_even_before_the_first_command() {
    let (Some(site), device) = (Site::start(), Mock::start()) else { return };
    let _gateway = site.gateway(&[("a", &device)], &["--durable", "north"]);
    let mut second = site.rig.server.vppflow();
    second.args(["gateway", "gateway.toml", "--durable", "north", "--dir", "other"]);
    let refused = finish(&mut second, "");
    assert!(
        refused.code == Some(1) && refused.stderr.contains("another directory's"),
        "{refused:?}"
    );
}

#[test]
fn the_example_serves_until_its_input_ends() {
    let Some(rig) = Rig::start() else { return };
    let mut command = rig.server.vppflow();
    command.arg("gateway").arg(checkout().join("examples/gateway.toml"));
    command.env("SITE_A_SECRET", SECRET).env("SITE_B_SECRET", SECRET);
    command.args(["--attached", "--dir", "state"]);
    let mut gateway = Process::start(&mut command);
    assert_eq!(gateway.read_line(), "The gateway serves 2 of the units of my-pool.");
    gateway.stop();
    finish(&mut command, "").success();
}
