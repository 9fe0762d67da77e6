//! A halt while the pool cannot decide it.

use serde_json::json;
use vppflow_client::Error;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};

use super::fast_clock::FastClock;
use super::plant::*;
use crate::dice;
use crate::storms::leader;
use crate::workload::{Input, fleet, full_award, trading_days};

with_and_without_users!(
    with_no_worker,
    with_the_inputs_full,
    from_any_publisher_with_the_inputs_full,
    with_the_outputs_full,
    with_another_pools_bucket_full,
    behind_another_pool_in_the_shard,
);

const UNJOURNALLED: &str = "The pool has not journalled the halt";

fn with_no_worker(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    plant.rig.stop_workers();
    assert!(plant.halt().contains(UNJOURNALLED));
    plant.rig.start_worker("a", &[]);
    plant.recover();
}

fn with_the_inputs_full(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    plant.rig.leave_room(INPUTS, 0);
    assert!(plant.halt().contains("VPP_IN is full"));

    // Only the gateway knows of it, and not even a crash makes it forget.
    plant.gateway = None;
    plant.start_gateway();
    assert_eq!(halts_in(&plant.rig), 0);
    plant.rig.start_worker("roomy", &["--input-bytes", "1GiB"]);
    let journalled = plant.await_event("control", |control| control["halted"] == true);
    assert!(journalled["cause"].as_str().unwrap().starts_with("gateway_halt/"), "{journalled}");
    plant.recover();
}

fn from_any_publisher_with_the_inputs_full(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    plant.rig.leave_room(INPUTS, 0);
    let halt = halt_by(DEPUTY, "by-a-script");
    assert!(matches!(plant.publish(&halt), Err(Error::Full { .. })));
    plant.await_stopped(&UNITS);

    plant.rig.start_worker("roomy", &["--input-bytes", "1GiB"]);
    plant.await_event("control", |control| control["control_id"] == "by-a-script");
    plant.publish(&halt).unwrap();
    plant.await_event("result", |it| it["id"] == "by-a-script" && it["outcome"] == "DUPLICATE");
    plant.recover();
}

fn with_the_outputs_full(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    plant.rig.leave_room(OUTPUTS, 0);
    assert!(plant.halt().contains(UNJOURNALLED));
    plant.rig.await_status(1, "the stream VPP_OUT is full");
    plant.rig.start_worker("roomy", &["--output-bytes", "4GiB"]);
    plant.recover();
}

fn with_another_pools_bucket_full(access: Access) {
    /// Enough that the plan is an object.
    const RESOURCES: usize = 1_500;
    let Some(mut plant) = Plant::start(access) else { return };
    plant.rig.stop_workers();
    plant.rig.start_worker("a", &["--bucket-bytes", "256KiB"]);
    plant.rig.play(&fleet("large", RESOURCES, 10));
    plant.rig.offer(&[full_award("large", RESOURCES, "2026-03-15")]);
    plant.rig.await_status(1, "cannot commit");

    assert!(plant.halt().contains(UNJOURNALLED));
    plant.rig.stop_workers();
    plant.rig.start_worker("a", &["--bucket-bytes", "1GiB"]);
    plant.recover();
}

/// The other pool's award waits for a worker of its role, as it would for a long plan.
fn behind_another_pool_in_the_shard(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    plant.rig.play(&fleet("slow", 10, 2));
    // A pool that has just been served would let the halt go first.
    plant.rig.play(&[Input::new(POOL, "tick", &json!({"id": "between"}))]);
    plant.rig.stop_workers();
    plant.rig.start_worker("a", &["approval", "execution", "--no-cover"]);
    plant.rig.offer(&[full_award("slow", 10, "2026-03-15")]);
    plant.rig.await_status(1, "Inputs waiting: 1.");

    assert!(plant.halt().contains(UNJOURNALLED));
    plant.rig.start_worker("b", &[]);
    plant.recover();
}

#[test]
fn a_plan_that_is_released_behind_a_halts_back_reaches_no_unit() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.rig.stop_workers();
    let limit = json!({"id": "u1", "max_mw": "1"});
    let cut = json!({"id": "cut", "from": now(), "resources": [limit]});
    plant.rig.offer(&[Input::new(POOL, "availability", &cut)]);
    plant.rig.wait_for("the cut to be stored", |rig| rig.traffic().seen().acknowledged.len() == 1);
    plant.halt();
    let before = plant.units.followed("u1").len();

    plant.rig.start_worker("a", &[]);
    plant.await_event("control", |control| control["halted"] == true);
    let commands = events(&plant.rig, "dispatch.u1");
    assert!(commands.iter().any(|it| it["cause"] == "availability/cut"));
    // A unit's commands are answered in their order, so the cut has had its turn by then.
    let last = &commands.last().unwrap()["data"]["permit"];
    plant
        .await_event("execution", |it| it["unit_id"] == "u1" && it["revision"] == last["revision"]);
    let since = plant.units.followed("u1").split_off(before);
    assert!(since.iter().all(|it| it["cause"] != "availability/cut"), "{since:?}");
    plant.recover();
}

#[test]
fn after_an_input_that_was_stamped_an_hour_ahead() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.rig.stop_workers();
    let clock = FastClock::before(&plant.rig.servers.urls());
    plant.rig.start_worker("misled", &["--nats", &clock.url()]);
    let limit = json!({"id": "u1", "max_mw": "1"});
    let cut = json!({"id": "cut", "from": now(), "resources": [limit]});
    plant.rig.play(&[Input::new(POOL, "availability", &cut)]);
    let stamped = plant.await_event("result", |result| result["id"] == "cut");
    assert!(now().plus_minutes(50) < stamped["time"].as_str().unwrap().parse().unwrap());
    plant.await_running(&UNITS);
    plant.rig.stop_workers();

    plant.rig.start_worker("a", &[]);
    plant.halt();
    let result = plant.await_event("result", |result| result["kind"] == "control");
    assert_eq!(result["data"]["outcome"], "ACCEPTED");
    plant.assert_stopped(&UNITS);
    plant.resume();
}

#[test]
fn while_workers_and_servers_are_killed_and_paused() {
    const INPUTS_IN_A_FAULT: usize = 20;
    let Some(mut plant) = Plant::start_on(3, Access::Open, &UNITS) else { return };
    let inputs = trading_days(5 * INPUTS_IN_A_FAULT, &mut dice());
    let mut stretches = inputs.chunks(INPUTS_IN_A_FAULT);
    let mut halts = 0;
    let mut halt_until = |plant: &mut Plant, mend: &dyn Fn(&mut Plant)| {
        halts += 1;
        plant.rig.offer(stretches.next().unwrap());
        plant.halt();
        mend(plant);
        plant.rig.wait_for("the journal", |rig| halts_in(rig) == halts);
        plant.assert_stopped(&UNITS);
        plant.resume();
    };

    plant.rig.kill_worker("a");
    halt_until(&mut plant, &|plant| plant.rig.start_worker("a", &[]));

    plant.rig.workers["a"].signal("STOP");
    halt_until(&mut plant, &|plant| plant.rig.workers["a"].signal("CONT"));

    let victim = leader(&mut plant.rig);
    plant.rig.servers.kill(victim);
    halt_until(&mut plant, &|plant| plant.rig.servers.revive());

    let victim = leader(&mut plant.rig);
    plant.rig.servers.signal(victim, "STOP");
    halt_until(&mut plant, &|plant| plant.rig.servers.signal(victim, "CONT"));

    // With two of three gone no stream takes anything, and the last still passes messages on.
    (0..2).for_each(|victim| plant.rig.servers.kill(victim));
    halt_until(&mut plant, &|plant| plant.rig.servers.revive());
    plant.audit();
}
