//! Playing schedules on simulated Modbus devices, and what happens when those or NATS fail.

use vppflow_devices::{Fault, Kind, Layout, Machine};

use crate::rig::{LONG, Rig, await_setpoint, wait_for};

#[test]
fn a_schedule_is_played_interval_by_interval_and_a_halt_brings_the_fallback() {
    let Some(rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::Maker);
    let _gateway = rig.gateway(&table);
    assert_eq!(
        rig.reading("b", |_| true),
        serde_json::json!({"id": "b", "mw": "0", "stored_mwh": "6"})
    );

    // The second of these minutes begins in 10 s.
    rig.accepted(rig.schedule(130, 1, &[("b", vec!["1.5", "-2", "-2"])]));
    assert_eq!(machine.setpoint(), Some(1.5));
    await_setpoint(&machine, Some(-2.0));
    // The interval's end is reported. The battery stood still for a part of it.
    let mw = wait_for("the interval's reading", || rig.readings("b").get(1).cloned())["mw"].take();
    let mw: f64 = mw.as_str().unwrap().parse().unwrap();
    assert!(0.0 < mw && mw <= 1.5, "{mw}");

    rig.accepted(rig.halt());
    assert_eq!(machine.setpoint(), Some(0.0));
}

#[test]
fn a_device_whose_watchdog_does_nothing_is_still_stopped_by_its_permits_end_and_by_the_gateways() {
    let Some(rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::SunSpec);
    machine.inject(Some(Fault::DeadWatchdog));
    let (gateway, _) = rig.gateway(&table);
    rig.command(8, &[("b", "3")]);
    await_setpoint(&machine, Some(3.0));
    await_setpoint(&machine, Some(0.0));

    rig.accepted(rig.command(LONG, &[("b", "-1")]));
    assert_eq!(machine.setpoint(), Some(-1.0));
    gateway.stop();
    assert_eq!(machine.setpoint(), Some(0.0));
}

#[test]
fn a_short_watchdog_is_kept_fed_and_runs_out_when_the_gateway_is_killed() {
    let Some(rig) = Rig::start() else { return };
    let (machine, server, table) = rig.battery("b", Layout::Maker);
    let (gateway, _) = rig.gateway(&format!("{table}watchdog_seconds = 4"));
    rig.accepted(rig.command(LONG, &[("b", "2")]));
    // Each feeding is three writes.
    let writes = server.writes();
    wait_for("three feedings", || (server.writes() >= writes + 9).then_some(()));
    assert_eq!(machine.setpoint(), Some(2.0));
    drop(gateway);
    await_setpoint(&machine, Some(0.0));
}

#[test]
fn a_plan_that_was_halted_while_the_gateway_was_dead_is_not_played_again() {
    let Some(rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::Maker);
    let file = format!("{table}watchdog_seconds = 2");
    let (gateway, _) = rig.gateway(&file);
    rig.accepted(rig.command(LONG, &[("b", "2")]));
    drop(gateway);
    await_setpoint(&machine, Some(0.0));

    let (gateway, _) = rig.gateway(&file);
    await_setpoint(&machine, Some(2.0));
    gateway.stop();
    let (stopped, halt) = (machine.changed_at(), rig.halt());
    let _gateway = rig.gateway(&file);
    rig.accepted(halt);
    assert_eq!((machine.setpoint(), machine.changed_at()), (Some(0.0), stopped));
}

#[test]
fn a_local_stop_reaches_a_device_with_no_gateway_and_no_nats() {
    let Some(mut rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::Maker);
    let (gateway, _) = rig.gateway(&format!("{table}watchdog_seconds = 600"));
    rig.accepted(rig.command(LONG, &[("b", "2")]));
    drop(gateway);
    rig.kill_nats();
    assert_eq!(machine.setpoint(), Some(2.0));
    rig.run("local-stop gateway.toml --dir state").success();
    assert_eq!(machine.setpoint(), Some(0.0));
}

#[test]
fn what_a_device_does_not_take_is_refused_by_its_register() {
    for (fault, why) in [
        (Fault::Refuse, "writing holding register 200 (setpoint): exception 3, illegal data value"),
        (Fault::HalfWrite, "holding register 200 (setpoint) holds half of what was written"),
    ] {
        let Some(rig) = Rig::start() else { return };
        let (machine, _server, table) = rig.battery("b", Layout::Maker);
        let _gateway = rig.gateway(&table);
        await_setpoint(&machine, Some(0.0));
        machine.inject(Some(fault));
        let refusal = rig.receipt(rig.command(LONG, &[("b", "2")]));
        assert_eq!(refusal["code"], "unit_refused");
        assert!(
            refusal["message"].as_str().unwrap().starts_with(&format!("b: {why}")),
            "{refusal}"
        );
        assert!(rig.fault("b").starts_with(why));

        machine.inject(None);
        await_setpoint(&machine, Some(2.0));
        rig.reading("b", |it| it["fault"].is_null());
    }
}

#[test]
fn a_command_that_the_file_rules_out_is_refused_and_ends_the_one_before() {
    let Some(rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::SunSpec);
    let _gateway = rig.gateway(&table);
    for (setpoint, why) in [
        (("b", "4.5"), "b is to do 4.5 MW, but the gateway's file rates it -4 to 4"),
        (("other", "1"), "the gateway's file gives this unit no device other"),
    ] {
        rig.accepted(rig.command(LONG, &[("b", "1")]));
        assert_eq!(rig.receipt(rig.command(LONG, &[setpoint]))["message"], why);
        await_setpoint(&machine, Some(0.0));
    }
}

#[test]
fn a_setpoint_that_keeps_being_undone_is_a_fault() {
    let Some(rig) = Rig::start() else { return };
    let (machine, _server, table) = rig.battery("b", Layout::Maker);
    let _gateway = rig.gateway(&table);
    rig.accepted(rig.command(LONG, &[("b", "2")]));
    machine.inject(Some(Fault::Undo));
    assert!(
        rig.fault("b").starts_with("something else controls it: holding register 202 (enable)")
    );
    machine.inject(None);
    rig.reading("b", |it| it["fault"].is_null());
    assert_eq!(machine.setpoint(), Some(2.0));
}

#[test]
fn a_device_that_hangs_holds_up_no_other_and_is_reported_when_it_is_back() {
    let Some(rig) = Rig::start() else { return };
    let [(a, _a, first), (b, _b, second)] = ["a", "b"].map(|id| rig.battery(id, Layout::Maker));
    a.inject(Some(Fault::Hang));
    let _gateway = rig.gateway(&format!("timeout_seconds = 1\n{first}{second}"));
    let revision = rig.command(LONG, &[("a", "1"), ("b", "2")]);
    await_setpoint(&b, Some(2.0));
    assert_eq!(rig.receipt(revision)["code"], "unit_unreachable");
    assert!(rig.readings("a").is_empty());

    a.inject(None);
    await_setpoint(&a, Some(1.0));
    rig.reading("a", |it| it["stored_mwh"].is_string());
}

#[test]
fn a_solar_park_gives_way_when_the_battery_on_its_line_trips_even_with_no_nats() {
    let Some(mut rig) = Rig::start() else { return };
    let (battery, _battery, table) = rig.battery("b", Layout::SunSpec);
    let solar = Machine::new(Kind::Solar, 10.0);
    let server = rig.serve(&solar, Layout::SunSpec);
    let (gateway, _) = rig.gateway(&format!(
        "{table}connection = 'line'\n[connections.line]\nexport_mw = 6\n\
         [units.u.modbus.pv]\naddress = '{}'\nmap = 'sunspec-pv'\nmax_mw = 10\nconnection = 'line'\n\
         fallback = 5\nwatchdog_seconds = 4",
        server.address
    ));
    rig.accepted(rig.command(LONG, &[("pv", "10"), ("b", "-4")]));
    assert_eq!((solar.mw(), battery.mw()), (10.0, -4.0));

    rig.kill_nats();
    battery.inject(Some(Fault::Trip));
    await_setpoint(&solar, Some(6.0));
    battery.inject(None);
    await_setpoint(&battery, Some(-4.0));
    await_setpoint(&solar, Some(10.0));
    drop(gateway);
    await_setpoint(&solar, Some(5.0));
}
