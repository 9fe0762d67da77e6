//! SunSpec against pymodbus and pysunspec2. The expected figures are scaled by pysunspec2.

use std::process::Command;

use serde_json::{Value, json};
use vppflow_test_support::{Process, checkout, python_with};

use crate::rig::{LONG, Rig, wait_for};

struct Peer {
    process: Process,
    port: String,
}

impl Peer {
    fn start(base: u16, models: &Value) -> Option<Self> {
        let mut command = Command::new(python_with(&["pymodbus", "sunspec2"])?);
        command.arg(checkout().join("tests/devices/peers/sunspec_device.py"));
        let mut process = Process::start(command.args([base.to_string(), models.to_string()]));
        Some(Self { port: process.read_line(), process })
    }

    /// A point's value. With a raw value after its name, it is set first.
    fn point(&mut self, line: &str) -> f64 {
        self.process.write_line(line);
        self.process.read_line().parse().unwrap_or(f64::NAN)
    }

    #[track_caller]
    fn await_point(&mut self, name: &str, value: f64) {
        wait_for(name, || (self.point(name) == value).then_some(()));
    }

    /// Its watchdog outlasts a test, so that only a permit's end can make it run out.
    fn table(&self, map: &str, rest: &str) -> String {
        format!(
            "[connections.grid]\n[units.u.modbus.r]\naddress = '127.0.0.1:{}'\nmap = '{map}'\n\
             connection = 'grid'\nwatchdog_seconds = 600\n{rest}",
            self.port
        )
    }
}

/// It absorbs 250 kW, and holds 62.5% of 4 MWh.
fn battery() -> Value {
    json!({
        "1": {}, "701": {"W": -2500, "W_SF": 2, "InvSt": 3},
        "704": {"WSet_SF": 1, "WSetMod": 0, "WSetEna": 0, "WSetEnaRvrt": 0, "WSetRvrtTms": 0},
        "713": {"WHRtg": 4000, "WH_SF": 3, "SoC": 625, "Pct_SF": -1, "Sta": 0},
    })
}

const BATTERY: &str = "max_mw = 2\nmin_mw = -2\n";

#[test]
fn a_battery_is_discovered_read_commanded_and_released() {
    let Some((rig, mut peer)) = Rig::start().zip(Peer::start(40_000, &battery())) else { return };
    let _gateway =
        rig.gateway(&peer.table("sunspec-battery", &format!("{BATTERY}fallback = 'own'")));
    assert_eq!(rig.reading("r", |_| true), json!({"id": "r", "mw": "-0.25", "stored_mwh": "2.5"}));

    rig.accepted(rig.command(LONG, &[("r", "-1.234")]));
    let points = ["704.WSet", "704.WSetMod", "704.WSetEna", "704.WSetEnaRvrt", "704.WSetRvrtTms"];
    assert_eq!(points.map(|it| peer.point(it)), [-1_234_000.0, 1.0, 1.0, 0.0, 600.0]);

    peer.point("701.InvSt 6");
    assert_eq!(rig.fault("r"), "701 InvSt reports a fault: register 40074 is 6");
    rig.accepted(rig.halt());
    assert_eq!(peer.point("704.WSetEna"), 0.0);
}

#[test]
fn with_the_gateway_killed_a_battery_goes_to_its_fallback_at_its_permits_end() {
    let Some((rig, mut peer)) = Rig::start().zip(Peer::start(50_000, &battery())) else { return };
    let (gateway, _) =
        rig.gateway(&peer.table("sunspec-battery", &format!("{BATTERY}fallback = -0.1")));
    rig.accepted(rig.command(12, &[("r", "2")]));
    drop(gateway);
    assert_eq!(peer.point("704.WSet"), 2_000_000.0);
    assert!((1.0..=12.0).contains(&peer.point("704.WSetRvrtTms")));
    peer.await_point("704.WSet", -100_000.0);
    assert_eq!(peer.point("704.WSetEna"), 1.0);
}

#[test]
fn with_nats_killed_a_solar_park_is_curtailed_until_its_permit_ends_and_then_held_to_its_fallback()
{
    let models = json!({
        "1": {}, "701": {"W": 7000, "W_SF": 3, "InvSt": 3}, "702": {"WMaxRtg": 8000, "W_SF": 3},
        "704": {"WMaxLimPct_SF": -1, "WMaxLimPctEnaRvrt": 0, "WMaxLimPctRvrtTms": 0},
    });
    let Some((mut rig, mut peer)) = Rig::start().zip(Peer::start(0, &models)) else { return };
    let _gateway = rig.gateway(&peer.table("sunspec-pv", "max_mw = 8\nfallback = 6"));
    rig.accepted(rig.command(12, &[("r", "1")]));
    rig.kill_nats();
    assert_eq!(["704.WMaxLimPct", "704.WMaxLimPctRvrt"].map(|it| peer.point(it)), [12.5, 75.0]);
    // Only the gateway sets the timer to its whole length again.
    peer.await_point("704.WMaxLimPctRvrtTms", 600.0);
    assert_eq!(["704.WMaxLimPct", "704.WMaxLimPctEna"].map(|it| peer.point(it)), [75.0, 1.0]);
}

#[test]
fn an_older_solar_inverter_is_curtailed_but_cannot_have_a_fixed_fallback() {
    let models = json!({
        "1": {}, "103": {"W": 9000, "W_SF": 1, "St": 4}, "121": {"WMax": 10_000, "WMax_SF": 1},
        "123": {"WMaxLimPct_SF": 0, "WMaxLimPct_RvrtTms": 0},
    });
    let Some((rig, mut peer)) = Rig::start().zip(Peer::start(40_000, &models)) else { return };
    rig.write_file(&peer.table("sunspec-pv", "max_mw = 0.1\nfallback = 0.06"));
    let checked = rig.run("gateway check gateway.toml");
    assert!(
        checked.stdout.contains("would go to its own control if the gateway died"),
        "{checked:?}"
    );
    assert_eq!(checked.code, Some(1));

    let (gateway, _) = rig.gateway(&peer.table("sunspec-pv", "max_mw = 0.1\nfallback = 'own'"));
    assert_eq!(rig.reading("r", |_| true), json!({"id": "r", "mw": "0.09"}));
    rig.accepted(rig.command(LONG, &[("r", "0.04")]));
    assert_eq!(["123.WMaxLimPct", "123.WMaxLim_Ena"].map(|it| peer.point(it)), [40.0, 1.0]);
    peer.point("103.St 7");
    assert!(rig.fault("r").starts_with("103 St reports a fault"));
    gateway.stop();
    assert_eq!(peer.point("123.WMaxLim_Ena"), 0.0);
}

#[test]
fn an_older_store_is_held_between_two_opposite_rates() {
    let models = json!({
        "1": {}, "113": {"W": -1500.5, "St": 4},
        "124": {"WChaMax": 10_000, "WChaMax_SF": 0, "InOutWRte_SF": -2, "InOutWRte_RvrtTms": 0},
        "802": {"WHRtg": 200, "WHRtg_SF": 2, "SoC": 40, "SoC_SF": 0, "State": 3},
    });
    let Some((rig, mut peer)) = Rig::start().zip(Peer::start(40_000, &models)) else { return };
    let _gateway = rig
        .gateway(&peer.table("sunspec-battery", "max_mw = 0.01\nmin_mw = -0.01\nfallback = 'own'"));
    assert_eq!(rig.reading("r", |_| true)["stored_mwh"], "0.008");
    assert!(rig.readings("r")[0]["mw"].as_str().unwrap().starts_with("-0.0015"));
    rig.accepted(rig.command(LONG, &[("r", "-0.003")]));
    let points = ["124.InWRte", "124.OutWRte", "124.StorCtl_Mod", "124.InOutWRte_RvrtTms"];
    assert_eq!(points.map(|it| peer.point(it)), [30.0, -30.0, 3.0, 600.0]);
    peer.point("802.State 99");
    assert!(rig.fault("r").starts_with("802 State reports a fault"));
}

#[test]
fn a_point_that_the_device_lacks_is_named() {
    for (model, point, error) in [
        ("701", "W", "holding register 40080 (701 W) holds no number"),
        ("704", "WSet_SF", "(704 WSet_SF) holds no number"),
        ("704", "WSetRvrtTms", "it has no watchdog"),
        ("704", "WSetEnaRvrt", "would go to its own control if the gateway died"),
    ] {
        let mut models = battery();
        models[model].as_object_mut().unwrap().remove(point);
        let Some((rig, peer)) = Rig::start().zip(Peer::start(40_000, &models)) else { return };
        rig.write_file(&peer.table("sunspec-battery", &format!("{BATTERY}fallback = 0")));
        let checked = rig.run("gateway check gateway.toml");
        assert!(checked.stdout.contains(error) && checked.code == Some(1), "{checked:?}");
    }
}

#[test]
fn a_map_file_has_a_scale_factor_a_counter_and_a_register_for_the_fallback() {
    let mut models = battery();
    models["802"] = json!({"CtrlHb": 0});
    let Some((rig, mut peer)) = Rig::start().zip(Peer::start(40_000, &models)) else { return };
    let watts =
        "type = 'i32', word_order = 'high_first', scale = 10, unit = 'W', positive = 'delivery'";
    let map = format!(
        "power = {{ address = 40080, type = 'i16', scale_factor_address = 40186, unit = 'W', positive = 'delivery' }}
         faults = [{{ address = 40074, type = 'u16', values = [0, 6] }}]
         prepare = [{{ address = 40248, type = 'u16', value = 1 }}]
         setpoint = {{ address = 40249, {watts} }}
         fallback = {{ address = 40251, {watts} }}
         watchdog = {{ address = 40320, type = 'u16', kind = 'counter', then = 'fallback' }}"
    );
    std::fs::write(rig.path("map.toml"), map).unwrap();
    let table = peer.table("map.toml", &format!("{BATTERY}fallback = 0.5"));
    let _gateway = rig.gateway(&table.replace("= 600", "= 2"));
    assert_eq!(rig.reading("r", |_| true), json!({"id": "r", "mw": "-0.25"}));
    rig.accepted(rig.command(LONG, &[("r", "1.5")]));
    let points = ["704.WSetMod", "704.WSet", "704.WSetRvrt"];
    assert_eq!(points.map(|it| peer.point(it)), [1.0, 1_500_000.0, 500_000.0]);
    let beat = peer.point("802.CtrlHb");
    wait_for("the counter to move", || (peer.point("802.CtrlHb") > beat).then_some(()));
    peer.point("701.InvSt 0");
    assert_eq!(rig.fault("r"), "fault: register 40074 is 0");
}

/// The simulated plant is only worth trying things on if it has SunSpec right too.
#[test]
fn pysunspec2_reads_the_simulated_battery() {
    let Some((rig, python)) = Rig::start().zip(python_with(&["sunspec2"])) else { return };
    let (_machine, server, table) = rig.battery("b", vppflow_devices::Layout::SunSpec);
    let _gateway = rig.gateway(&table);
    rig.accepted(rig.command(LONG, &[("b", "-1.5")]));
    let script = "import sys; from sunspec2.modbus.client import SunSpecModbusClientDeviceTCP as Tcp\n\
        it = Tcp(1, '127.0.0.1', int(sys.argv[1])); it.scan(); m = it.models\n\
        print(m[701][0].W.cvalue, m[702][0].WMaxRtg.cvalue, m[704][0].WSet.cvalue, \
        m[713][0].WHRtg.cvalue, round(m[713][0].SoC.cvalue))";
    let mut command = Command::new(python);
    let read = vppflow_test_support::finish(
        command.args(["-c", script, &server.address.port().to_string()]),
        "",
    );
    let figures =
        Vec::from_iter(read.success().split_whitespace().map(|it| it.parse::<f64>().unwrap()));
    assert_eq!(figures, [-1.5e6, 4e6, -1.5e6, 8e6, 75.0]);
}
