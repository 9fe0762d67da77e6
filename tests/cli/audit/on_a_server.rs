//! Streams as workers leave them, and as someone with an admin's password does.

use vppflow_client::Connection;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, Lookup};

use super::*;

fn audit(server: &Server, pool: &str, arguments: &[&str]) -> Value {
    report(finish(server.vppflow().args(["audit", pool, "--json"]).args(arguments), ""))
}

fn link(server: &Server) -> Link {
    server.runtime.block_on(Link::open(&Connection::to(server.url()), "test")).unwrap()
}

/// Deletes the last message on that subject.
fn delete(server: &Server, stream: &str, subject: &str) {
    let link = link(server);
    server.runtime.block_on(async {
        let seq = link.get(stream, Lookup::Last(subject)).await.unwrap().unwrap().seq;
        link.api::<Value>(&format!("STREAM.MSG.DELETE.{stream}"), &json!({"seq": seq}))
            .await
            .unwrap();
    });
}

#[test]
fn a_month_and_every_kind_of_input_pass_with_the_head_that_the_workers_have() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "2"]);
    let month: Vec<_> = crate::demo::play(["--in-process"]).1.lines().map(parse).collect();
    let month =
        month.iter().map(|it| (it["kind"].as_str().unwrap().to_owned(), it["body"].clone()));
    for (pool, inputs) in [("demo", month.collect()), (POOL, crate::schemas::every_kind().accepted)]
    {
        let token = pool.parse().unwrap();
        for (kind, body) in &inputs {
            let publish = server.client.publish(&token, kind, body.to_string().into());
            server.runtime.block_on(publish).unwrap();
        }
        // The workers are still at it.
        let early = audit(&server, pool, &[]);
        assert_eq!(faults(&early), [""; 0]);
        send(&server, pool, "no-such-kind", "");
        let report = audit(&server, pool, &[]);
        assert_eq!(faults(&report), [""; 0]);
        assert_eq!(report["records"], inputs.len() + 1);
        let status = server.client.query(&token, "status", Vec::new(), PATIENCE);
        let status = &parse(&server.runtime.block_on(status).unwrap())["items"][0];
        assert_eq!((&report["head"], &report["events"]), (&status["chain"], &status["seq"]));
    }
    let refused = finish(server.vppflow().args(["audit", "misspelt"]), "");
    assert!(refused.code == Some(1) && refused.stderr.contains("Check the name"), "{refused:?}");
}

#[test]
fn what_was_deleted_or_slipped_in_is_named() {
    let Some(server) = Server::start() else { return };
    let worker = server.worker("w", &["--shards", "1"]);
    play_a_day(&server);
    drop(worker);
    let head = audit(&server, POOL, &[])["head"].take();

    delete(&server, INPUTS, &format!("vpp.shard.0.{POOL}.bid_request"));
    delete(&server, OUTPUTS, &format!("vpp.out.{POOL}.simulated.{UNIT}"));
    delete(&server, OUTPUTS, "vpp.journal.0");
    let (link, forged) = (link(&server), format!("vpp.commit.out.{POOL}.dispatch.{UNIT}"));
    server.runtime.block_on(link.nats().request(forged, "all\nof it".into())).unwrap();
    let report = audit(&server, POOL, &["--head", head.as_str().unwrap(), "--export", "export"]);
    assert_eq!(
        faults(&report),
        [
            "input_missing bid_request/b",
            "events_differ award/a",
            "dropped prices/-",
            "events_differ",
            "head_not_found"
        ]
    );
    assert_eq!(differences(&report["findings"][1])[0][0], "DispatchCommand");
    assert_eq!(
        audit(&server, POOL, &["--head", head.as_str().unwrap(), "--from", "export"]),
        report
    );
    assert_eq!(faults(&audit(&server, "neighbour", &[])), [""; 0]);

    let again = finish(server.vppflow().args(["audit", POOL, "--export", "export"]), "");
    assert!(again.code == Some(1) && again.stderr.contains("never overwritten"), "{again:?}");
}

#[test]
fn a_skipped_input_is_shown_and_one_that_waits_is_counted() {
    let Some(server) = Server::start() else { return };
    let worker = server.worker("w", &["--shards", "1"]);
    send(&server, POOL, "pool", Setup::default().pool.to_string());
    drop(worker);
    for id in ["poison", "next"] {
        let (pool, body) = (POOL.parse().unwrap(), json!({"id": id}).to_string());
        server.runtime.block_on(server.client.publish(&pool, "tick", body.into())).unwrap();
    }
    finish(server.vppflow().args(["skip", "2", "--reason", "It hangs"]), "").success();
    let report = audit(&server, POOL, &[]);
    assert_eq!(
        [&report["passed"], &report["records"], &report["waiting"]],
        [&json!(true), &json!(2), &json!(1)]
    );
    assert_eq!(report["interrupted"][0]["at"]["input_seq"], 2);
    assert!(finish(server.vppflow().args(["audit", POOL]), "").success().contains("It hangs"));
}

#[test]
fn a_record_in_parts_events_in_several_batches_and_data_in_a_bucket_are_all_read() {
    const UNITS: i32 = 1_200;
    let Some(server) = Server::start() else { return };
    let worker = server.worker("w", &["--shards", "1"]);
    let fleet = (0..UNITS).map(|at| generator(&format!("{at:0>120}"), &format!("u{at}"), 1, 100));
    let mut setup = Setup::fleet(fleet.collect());
    setup.plan_envelope["bounds"] = json!({});
    for (kind, body) in setup.inputs() {
        send(&server, POOL, kind, body.to_string());
    }
    let events =
        send(&server, POOL, "award", with(award(DAY, "300"), json!({"id": "a"})).to_string());
    assert!(events.len() > 2 * UNITS as usize);
    // This one is recomputed on state that has been written to the audit's disk.
    send(&server, POOL, "control", json!({"id": "h", "action": "halt", "by": LEAD}).to_string());
    let report = audit(&server, POOL, &["--export", "export"]);
    assert_eq!((faults(&report), &report["records"]), (Vec::new(), &json!(8)));

    let bucket = format!("VPP_DATA_{POOL}");
    delete(&server, &format!("OBJ_{bucket}"), &format!("$O.{bucket}.C.>"));
    let damaged = audit(&server, POOL, &[]);
    assert_eq!(faults(&damaged), ["events_differ award/a"]);
    let fields =
        Vec::from_iter(differences(&damaged["findings"][0]).into_iter().map(|it| it[0].clone()));
    assert_eq!(fields, ["ProposalCreated.data", "ProposalCreated.dataref"]);
    assert_eq!(audit(&server, POOL, &["--from", "export"]), report);

    // The halt's first batch is still on record, and its result is out.
    worker.stop();
    delete(&server, OUTPUTS, "vpp.journal.0");
    assert_eq!(faults(&audit(&server, POOL, &[])), ["events_differ award/a", "dropped control/h"]);
}
