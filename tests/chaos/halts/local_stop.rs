//! Stopping the units at the gateway's machine, and halts that outlast a restart without NATS.

use vppflow_client::wire::names::INPUTS;
use vppflow_test_support::{Finished, PATIENCE};

use super::plant::*;

fn local_stop(plant: &Plant, flags: &[&str]) -> Finished {
    plant.rig.run(&[&["local-stop", "gateway.toml", "--dir", "gateway"], flags].concat())
}

#[track_caller]
fn stop(plant: &Plant) {
    let patience = PATIENCE.as_secs().to_string();
    let said = local_stop(plant, &["--reason", "Fire alarm", "--timeout", &patience]).success();
    plant.assert_stopped(&UNITS);
    assert_eq!(answer_of("u2", &said), "yes its permit has ended", "{said}");
}

/// Once NATS is back the pool hears of it, and neither a resume nor a new plan undoes it.
fn assert_it_lasts_until_lifted(mut plant: Plant) {
    for unit in UNITS {
        let refusal = plant.await_refusal(unit, "stopped_locally");
        assert!(refusal["data"]["error"]["message"].as_str().unwrap().contains("Fire alarm"));
    }
    plant.operator("resume live --key lead.nk").success();
    plant.award(1, 12);
    let newest = events(&plant.rig, "dispatch.u1").pop().unwrap();
    let digest = &newest["data"]["permit"]["digest"];
    plant.await_event("execution", |it| it["proposal_digest"] == *digest && it["unit_id"] == "u1");
    plant.assert_stopped(&UNITS);

    assert!(local_stop(&plant, &["--lift"]).success().contains("The stop is lifted"));
    plant.await_running(&UNITS);
    plant.audit();
}

#[test]
fn with_nats_down_and_the_gateway_running() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.rig.servers.kill_all();
    stop(&plant);
    plant.rig.servers.revive();
    assert_it_lasts_until_lifted(plant);
}

#[test]
fn with_nats_and_the_gateway_down() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.rig.servers.kill_all();
    plant.gateway = None;
    stop(&plant);
    plant.rig.servers.revive();
    plant.start_gateway();
    assert_it_lasts_until_lifted(plant);
}

#[test]
fn it_fails_unless_every_unit_confirms() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    let astray = plant.rig.run(&["local-stop", "gateway.toml", "--dir", "mistyped"]);
    assert!(astray.code == Some(1) && astray.stderr.contains("no gateway has run"), "{astray:?}");

    plant.gateway.as_ref().unwrap().signal("STOP");
    let unheard = local_stop(&plant, &["--timeout", "1"]);
    assert!(unheard.code == Some(1) && unheard.stderr.contains("does not answer"), "{unheard:?}");

    plant.gateway = None;
    plant.units.set_broken("u2", true);
    let partial = local_stop(&plant, &["--timeout", "1"]);
    assert!(partial.code == Some(1) && answer_of("u2", &partial.stdout).starts_with("NO"));
}

#[test]
fn a_gateway_that_is_restarted_while_nats_is_down_sees_its_halt_through() {
    let Some(mut plant) = Plant::start(Access::Open) else { return };
    plant.rig.leave_room(INPUTS, 0);
    plant.units.set_broken("u2", true);
    plant.publish(&halt_by(LEAD, "unstored")).unwrap_err();
    plant.await_stopped(&["u1"]);
    plant.rig.servers.kill_all();
    plant.gateway = None;

    plant.units.set_broken("u2", false);
    plant.gateway = Some(plant.launch_gateway("gateway"));
    plant.await_stopped(&UNITS);
    plant.rig.servers.revive();
    plant.rig.start_worker("roomy", &["--input-bytes", "1GiB"]);
    plant.recover();
}

#[test]
fn the_directory_of_another_pools_gateway_is_refused() {
    let Some(plant) = Plant::start(Access::Open) else { return };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "pool = 'south'").unwrap();
    let said = plant.rig.run(&["local-stop", file.path().to_str().unwrap(), "--dir", "gateway"]);
    assert!(said.code == Some(1) && said.stderr.contains("the pool live, not south"), "{said:?}");
    assert!(local_stop(&plant, &["--lift"]).success().contains("There was no local stop"));
}
