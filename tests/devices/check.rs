//! `vppflow gateway check`.

use std::fs;

use serde_json::{Value, json};
use vppflow_devices::{Kind, Layout, MAKER_MAP, Machine};
use vppflow_test_support::Mock;

use crate::rig::Rig;

#[test]
fn it_shows_what_it_reads_and_writes_nothing() {
    let Some(mut rig) = Rig::start() else { return };
    rig.kill_nats();
    let (_, a, first) = rig.battery("a", Layout::Maker);
    let (_, b, second) = rig.battery("b", Layout::SunSpec);
    let site = Mock::start();
    let url = site.url("/in?token=HUSH");
    site.serve(|request| {
        assert!(request.body.is_empty());
        drop(request.stall());
    });
    rig.write_file(&format!("{first}{second}"));
    let checked: Value =
        serde_json::from_str(&rig.run("gateway check gateway.toml --json").success()).unwrap();
    let notes =
        ["SunSpec models 1, 701, 702, 704, 713", "set-point register: 0 MW", "fallback: 0 MW"];
    let found = json!({
        "unit_id": "u", "resource_id": "b", "mw": "0", "stored_mwh": "6", "fault": null,
        "notes": notes, "errors": [],
    });
    assert_eq!((&checked["items"][0]["stored_mwh"], &checked["items"][1]), (&json!("6"), &found));
    assert_eq!([a.writes(), b.writes()], [0, 0]);

    rig.write_file(&format!(
        "timeout_seconds = 2\n[units.h]\nurl = '{url}'\nsecret = '{}'",
        "HUSH".repeat(8)
    ));
    let said = rig.run("gateway check gateway.toml").success();
    assert!(said.contains("answers HEAD with 200") && !said.contains("HUSH"), "{said}");
}

#[test]
fn a_wrong_sign_scale_word_order_or_address_is_found_by_its_register() {
    let Some(rig) = Rig::start() else { return };
    // It delivers 3 MW by itself, which its registers give as -3,000,000 W.
    let server = rig.serve(&Machine::new(Kind::Solar, 3.0), Layout::Maker);
    let table = format!(
        "[units.u.modbus.r]\naddress = '{}'\nmax_mw = 3\ncapacity_mwh = 1\nfallback = 0\n",
        server.address
    );
    rig.write_file(&format!("{table}map = 'battery.toml'"));
    assert!(rig.run("gateway check gateway.toml").success().contains("delivers 3 MW"));
    for (from, to, error) in [
        (
            "absorption",
            "delivery",
            "input register 100 (power) gives -3 MW, but the device is rated 0 to 3",
        ),
        ("\"W\"", "\"kW\"", "input register 100 (power) gives 3000 MW"),
        // 0xFFD2_3940 with its words exchanged is 960,561,106.
        ("low_first", "high_first", "input register 100 (power) gives -960.561106 MW"),
        ("= 102", "= 150", "reading input register 150 (level): exception 2, illegal data address"),
        ("= 203", "= 230", "reading holding register 230 (watchdog): exception 2"),
    ] {
        fs::write(rig.path("battery.toml"), MAKER_MAP.replacen(from, to, 1)).unwrap();
        let checked = rig.run("gateway check gateway.toml");
        assert!(checked.stdout.contains(error) && checked.code == Some(1), "{checked:?}");
    }
    rig.write_file(&format!("{table}map = 'sunspec-pv'"));
    assert!(
        rig.run("gateway check gateway.toml").stdout.contains("SunSpec's marker is at none of")
    );
}
