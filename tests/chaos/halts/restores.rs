//! Halts before and after the streams are restored from a backup.

use std::fs;

use serde_json::{Value, json};
use vppflow_client::wire::names::OUTPUTS;
use vppflow_domain::event::revision_at;

use super::plant::*;
use crate::backup::copy;

with_and_without_users!(a_halt_after_a_restore, a_pool_that_has_forgotten_its_halt_is_told_again);

fn back_up(plant: &mut Plant) {
    plant.rig.stop_workers();
    plant.rig.servers.kill_all();
    copy(&plant.rig, "nats-0", &plant.rig, "backup");
    plant.rig.servers.revive();
    plant.rig.start_worker("a", &[]);
}

/// As `docs/backup.md` says, up to the start of the gateways.
fn restore(plant: &mut Plant) {
    plant.gateway = None;
    plant.rig.stop_workers();
    plant.rig.servers.kill_all();
    fs::remove_dir_all(plant.rig.path("nats-0")).unwrap();
    copy(&plant.rig, "backup", &plant.rig, "nats-0");
    plant.rig.servers.revive();
    plant.rig.start_worker("restored", &[]);
}

/// The units hold plans that the pool has forgotten.
fn restored_behind_its_units(access: Access) -> Option<Plant> {
    let mut plant = Plant::start(access)?;
    back_up(&mut plant);
    (0..DAYS).for_each(|day| plant.award(day, 12));
    plant.await_running(&UNITS);
    restore(&mut plant);
    Some(plant)
}

fn a_halt_after_a_restore(access: Access) {
    let Some(mut plant) = restored_behind_its_units(access) else { return };
    plant.start_gateway();
    plant.halt();
    plant.resume();
}

#[test]
fn a_halt_after_a_restore_that_lost_the_gateways_directory_too() {
    let Some(mut plant) = restored_behind_its_units(Access::Open) else { return };
    fs::remove_dir_all(plant.rig.path("gateway")).unwrap();
    plant.rig.api(&format!("CONSUMER.DELETE.{OUTPUTS}.gateway@live"), &json!(null));
    // Only the clock is left to outrank them, and a test's restore can take less than a second.
    let revision = |it: &Value| it["data"]["permit"]["revision"].as_u64();
    let held = UNITS.iter().flat_map(|it| plant.units.followed(it)).filter_map(|it| revision(&it));
    let held = held.max().unwrap();
    plant.rig.wait_for("the next second", |_| u64::from(revision_at(now())) > held);
    plant.start_gateway();
    plant.halt();
    plant.resume();
}

#[test]
fn units_go_back_to_the_plans_that_a_restored_pool_has() {
    let Some(mut plant) = restored_behind_its_units(Access::Open) else { return };
    let forgotten = plant.units.followed("u1").pop().unwrap();
    plant.start_gateway();
    let holds = &forgotten["data"]["permit"]["revision"];
    let receipt = plant.await_event("execution", |it| it["holds_revision"] == *holds);
    assert_eq!(receipt["data"]["accepted"], false);

    let (rig, units) = (&mut plant.rig, &plant.units);
    let sum = |day: usize| -> f64 {
        let date = plant.today.plus_days(day as i16).to_string();
        let last =
            |unit| units.followed(unit).into_iter().rfind(|it| it["data"]["market_date"] == date);
        let mw = UNITS.map(|unit| last(unit).unwrap()["data"]["mw"]["values"][23].take());
        mw.iter().map(|mw| mw.as_str().unwrap().parse::<f64>().unwrap()).sum()
    };
    rig.wait_for("the plans of the backup", |_| (0..DAYS).all(|day| sum(day) == 15.0));
    plant.await_running(&UNITS);
}

fn a_pool_that_has_forgotten_its_halt_is_told_again(access: Access) {
    let Some(mut plant) = Plant::start(access) else { return };
    back_up(&mut plant);
    plant.halt();
    plant.await_event("control", |control| control["halted"] == true);
    restore(&mut plant);
    assert_eq!(halts_in(&plant.rig), 0);

    plant.award(1, 12);
    plant.start_gateway();
    plant.await_event("control", |control| control["halted"] == true);
    plant.assert_stopped(&UNITS);
    plant.resume();
}

/// It was away when the halt was published, so it has no signature to show the pool.
#[test]
fn a_gateway_that_only_read_of_a_forgotten_halt_refuses_permits_until_a_resume() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    back_up(&mut plant);
    plant.gateway = None;
    plant.publish(&halt_by(LEAD, "unheard")).unwrap();
    plant.await_event("control", |control| control["halted"] == true);
    plant.start_gateway();
    plant.await_stopped(&UNITS);
    restore(&mut plant);

    plant.start_gateway();
    plant.await_refusal("u1", "halted_at_gateway");
    plant.award(1, 12);
    let digest =
        events(&plant.rig, "dispatch.u1").pop().unwrap()["data"]["permit"]["digest"].take();
    plant.await_event("execution", |it| it["proposal_digest"] == digest && it["unit_id"] == "u1");
    plant.assert_stopped(&UNITS);
    plant.resume();
}
