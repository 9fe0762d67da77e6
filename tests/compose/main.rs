//! Builds the Dockerfile, and runs a month through each layout of `compose.yaml`.

mod docker;
mod month;
mod skips;
mod stack;

use vppflow_domain::kind::Role;
use vppflow_runtime::Status;
use vppflow_test_support::{WebClient, finish};

use crate::docker::{docker, run};
use crate::month::Month;
use crate::stack::{Container, GATEWAY, Stack, eventually};

#[test]
fn a_service_for_each_role_scales_and_its_volume_outlasts_its_containers() {
    let Some(stack) = Stack::new(None) else { return };
    stack.up("--scale award=3");
    let services = "approval award award award bid console execution metering nats";
    assert_runs_safely(&stack, services);
    let month = Month::on(&stack);
    let status = month.until("seven workers share the work", |it| all_work(it, 7));
    let awarding = status.workers.iter().filter(|worker| worker.roles == [Role::Award]);
    assert_eq!(awarding.count(), 3);
    month.send(0);
    month.send(1);

    stack.compose("rm --stop --force -v");
    stack.up("--scale metering=2");
    month.send(2);
    stack.run_with_backups("backup /backups/today");
    stack.run_with_backups("restore /backups/today --replace");
    month.send(3);
    month.assert_equals_its_replay();
    assert!(stack.compose("exec -T bid vppflow status").ends_with("All is well."));

    let console = stack.container("console");
    let page = WebClient::to(&console.published(8480).unwrap()).get("/").body;
    assert!(page.contains("Use your key") && !page.contains("ops-lead"), "{page}");
    // As a backtest does. Nothing else can be written.
    run(&mut console.exec("vppflow demo --in-process --save-inputs /tmp/inputs"));
    assert_ne!(finish(&mut console.exec("mkdir /inputs"), "").code, Some(0));
}

#[test]
fn a_gateway_and_a_forwarder_join_as_a_pools_users_and_keep_their_state() {
    let Some(stack) = Stack::new(Some("all-roles")) else { return };
    stack.up("--scale worker=1 worker");
    // Nothing listens there, in their own containers.
    let (nowhere, secret) = ("http://127.0.0.1:1", "A".repeat(32));
    stack.connect(
        &format!("pool = 'demo'\n[units.u]\nurl = '{nowhere}'\nsecret = '{secret}'\n"),
        nowhere,
    );
    // The gateway comes last: its telemetry for a pool that is not founded raises an alert.
    for service in ["alerts", "gateway"] {
        let start = || {
            stack.compose(&format!("up -d {service}"));
            stack.container(service).until("healthy");
        };
        start();
        // With an empty directory, it would be refused the consumer that it has made.
        stack.compose(&format!("rm --stop --force -v {service}"));
        start();
    }
    assert_runs_safely(&stack, "alerts gateway nats worker");
    let variables = stack.container("alerts").inspect()["Config"]["Env"].to_string();
    assert!(variables.contains("VPPFLOW_PUBLIC_URL=https://console.example"));

    let status = stack.compose("exec -T worker vppflow status");
    assert!(status.contains(GATEWAY) && status.ends_with("All is well."), "{status}");
    Month::on(&stack).send(0);
    let alerts = stack.container("alerts");
    eventually("an alert finds no receiver", || {
        let ready = finish(&mut alerts.exec("vppflow ready"), "");
        (ready.stdout == "Not ready: its receiver takes no alerts\n").then_some(())
    });
}

#[test]
fn a_worker_with_every_role_is_cut_off_and_joins_again() {
    let Some(stack) = Stack::new(Some("all-roles")) else { return };
    stack.up("--scale worker=3 worker");
    assert_runs_safely(&stack, "nats worker worker worker");
    let month = Month::on(&stack);
    month.until("three workers share the work", |it| all_work(it, 3));
    let status = month.send(0);

    let busy = status.shards.iter().find(|shard| shard.decided > 0).unwrap();
    let workers = stack.running().into_iter().filter(|it| it.service == "worker");
    let greeting = format!("Worker {} serves", busy.owners[&Role::Award]);
    let (owners, others): (Vec<_>, Vec<_>) =
        workers.partition(|it| docker(&["logs", &it.id]).contains(&greeting));
    let [owner] = &owners[..] else { panic!("the owners are {owners:?}") };

    month.send_during(1, || owner.cut_off());
    month.send(2);
    owner.until("unhealthy");
    let ready = finish(&mut owner.exec("vppflow ready"), "");
    assert_eq!(ready.code, Some(1));
    assert!(ready.stdout.starts_with("Not ready: "), "{ready:?}");

    // Only the one that was cut off is left to decide the rest.
    owner.join_again();
    others.iter().for_each(Container::kill);
    month.send(3);
    owner.until("healthy");
    assert_eq!(owner.inspect()["RestartCount"], 0);
    month.assert_equals_its_replay();
}

#[test]
fn the_leader_of_a_cluster_is_cut_off_and_joins_again() {
    let Some(stack) = Stack::new(Some("cluster")) else { return };
    stack.up("--scale cluster-worker=3 cluster-worker");
    assert_runs_safely(&stack, "cluster-worker cluster-worker cluster-worker nats-1 nats-2 nats-3");
    let month = Month::on(&stack);
    let status = month.send(0);
    assert_eq!(Vec::from_iter(status.storage.iter().map(|stream| stream.replicas)), [3; 3]);
    assert_eq!([month.watch_on(), month.watch_on()], [[1, 2, 3], [4, 5, 6]]);

    let servers = Vec::from_iter(stack.running().into_iter().filter(is_server));
    let leader = eventually("the journal has a leader", || servers.iter().find(leads_the_journal));
    month.send_during(1, || leader.cut_off());
    month.send(2);

    // Without the one that was cut off, there is then no majority.
    leader.join_again();
    eventually("it has caught up", || {
        let health =
            finish(&mut leader.exec("wget -Y off -q -O - http://127.0.0.1:8222/healthz"), "");
        (health.code == Some(0)).then_some(())
    });
    servers.iter().find(|it| it.id != leader.id).unwrap().kill();
    month.send(3);
    month.assert_equals_its_replay();
}

fn all_work(status: &Status, workers: usize) -> bool {
    status.workers.len() == workers && status.workers.iter().all(|it| !it.owns.is_empty())
}

fn is_server(container: &Container) -> bool {
    container.service.starts_with("nats")
}

fn leads_the_journal(server: &&Container) -> bool {
    let page = server.monitor("jsz?streams=true");
    let mut streams = page["account_details"][0]["stream_detail"].as_array().into_iter().flatten();
    streams.any(|it| it["name"] == "VPP_OUT" && it["cluster"]["leader"] == server.service)
}

/// Just those services run, confined, none as root or with a port off loopback, and servers sync each write.
fn assert_runs_safely(stack: &Stack, services: &str) {
    let mut running = stack.running();
    running.sort_by(|one, other| one.service.cmp(&other.service));
    assert_eq!(Vec::from_iter(running.iter().map(|it| &*it.service)).join(" "), services);
    for container in &running {
        assert_eq!(run(&mut container.exec("busybox id -u")), "10001", "{container:?}");
        let host = &container.inspect()["HostConfig"];
        assert!(host["ReadonlyRootfs"] == true && host["CapDrop"][0] == "ALL", "{container:?}");
        let ports = &container.inspect()["NetworkSettings"]["Ports"];
        let bound = ports.as_object().unwrap().values().filter_map(|it| it.as_array()).flatten();
        assert_eq!(Vec::from_iter(bound.map(|it| &it["HostIp"])), ["127.0.0.1"], "{container:?}");
        if is_server(container) {
            assert_eq!(container.monitor("jsz")["config"]["sync_always"], true);
        }
    }
}
