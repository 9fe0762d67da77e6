//! Streams that are far too small for what flows through them, and the archive that makes room.

use std::fs;

use serde_json::{Value, json};
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_test_support::{S3, finish};

use crate::archive_files::ARCHIVE;
use crate::audit::count;
use crate::backup::copy;
use crate::dice;
use crate::rig::{Rig, Setting};
use crate::workload::{Input, demo_month, fleet, full_award, trading_days};

pub const SMALL_STREAMS: &[&str] =
    &["--archive", ARCHIVE, "--input-bytes", "512KiB", "--output-bytes", "2MiB"];

fn first_seq(rig: &Rig, stream: &str) -> u64 {
    rig.stream(stream)["state"]["first_seq"].as_u64().unwrap()
}

fn percent_full(rig: &Rig) -> u64 {
    100 * rig.bytes_in(OUTPUTS) / rig.stream(OUTPUTS)["config"]["max_bytes"].as_u64().unwrap()
}

/// The events that `vppflow send` prints.
fn send(rig: &Rig, Input { pool, kind, body }: &Input) -> String {
    finish(&mut rig.vppflow(&["send", pool.as_str(), kind, "-", "--json"]), body).success()
}

/// Plays the demo's month, and then enough of other pools to push all of it out of the streams.
fn archive_a_month(rig: &mut Rig) -> Vec<Input> {
    let month = demo_month();
    rig.play(&month);
    let ends = [INPUTS, OUTPUTS].map(|it| rig.stream(it)["state"]["last_seq"].as_u64().unwrap());
    rig.play(&trading_days(500, &mut dice()));
    rig.wait_for("the month to leave", |rig| {
        first_seq(rig, INPUTS) > ends[0] && rig.trimmed() > ends[1]
    });
    month
}

#[test]
fn a_month_that_has_left_the_streams_still_serves_a_new_worker() {
    let Some(mut rig) = Rig::start_with(Setting { servers: 1, shards: 4, users: &["console"] })
    else {
        return;
    };
    rig.start_worker("a", SMALL_STREAMS);
    let month = archive_a_month(&mut rig);
    let read = |rig: &Rig| {
        [
            "statement pool 2026-03 --json",
            "show pool ledger --json",
            "show pool proposals --json",
            "show pool briefings --json",
        ]
        .map(|command| rig.run(&Vec::from_iter(command.split(' '))).success())
    };
    let before = read(&rig);
    rig.wait_for("a snapshot", |rig| {
        rig.stream_subjects("VPP_ARCHIVE", "vpp.archive.snapshot.*") == 4
    });
    rig.stop_workers();

    rig.start_worker("new", SMALL_STREAMS);
    assert!(read(&rig) == before, "the new worker tells another story");
    assert!(
        rig.path("new/segments").read_dir().unwrap().next().is_some(),
        "it took no snapshot up"
    );

    let metering = month.iter().find(|it| it.kind == "metering").unwrap();
    assert!(send(&rig, metering).contains("\"DUPLICATE\""));
    let mut correction: Value = serde_json::from_slice(&metering.body).unwrap();
    correction["id"] = "correction".into();
    correction["metered_mw"]["values"] = json!(vec!["0.5"; 96]);
    assert!(
        send(&rig, &Input::new("pool", "metering", &correction)).contains("\"LedgerEntryAdded\"")
    );
    rig.run(&["audit", "pool"]).success();

    // Without its snapshots, the archive's journal leads to the same state.
    let corrected = read(&rig);
    rig.stop_workers();
    for streams in fs::read_dir(rig.path(ARCHIVE)).unwrap() {
        fs::remove_dir_all(streams.unwrap().path().join("snapshots")).unwrap();
    }
    rig.start_worker("folding", SMALL_STREAMS);
    assert!(read(&rig) == corrected && corrected != before);
    rig.audit();
}

#[test]
fn an_s3_store_serves_as_the_archive() {
    let (Some(store), Some(mut rig)) = (S3::start(), Rig::start(1)) else { return };
    rig.variables = store.variables();
    let flags = [&["--archive", "s3://plant/vppflow"], &SMALL_STREAMS[2..]].concat();
    rig.start_worker("a", &flags);
    let month = archive_a_month(&mut rig);
    rig.wait_for("a snapshot", |rig| {
        rig.stream_subjects("VPP_ARCHIVE", "vpp.archive.snapshot.*") == 4
    });
    rig.stop_workers();

    rig.start_worker("new", &flags);
    rig.await_status(0, "Archive: s3://plant/vppflow.");
    assert!(send(&rig, &month[month.len() / 2]).contains("\"DUPLICATE\""));
    assert!(rig.path("new/segments").read_dir().unwrap().next().is_some());
    rig.run(&["audit", "pool"]).success();
    assert_eq!(rig.run(&["inputs"]).success().lines().count(), month.len() + 501);

    rig.variables
        .iter_mut()
        .filter(|(name, _)| name.contains("SECRET"))
        .for_each(|it| it.1 = "wrong".into());
    let refused = rig.run(&["inputs"]);
    assert!(
        refused.code == Some(1)
            && refused.stderr.contains("cannot use the archive at s3://plant/vppflow"),
        "{refused:?}"
    );
}

#[test]
fn large_plans_leave_their_bucket_with_their_events() {
    const RESOURCES: usize = 1_500;
    let Some(mut rig) = Rig::start(1) else { return };
    // Each plan has more than 1 MiB.
    rig.start_worker("a", &["--archive", ARCHIVE, "--bucket-bytes", "8MiB"]);
    rig.play(&fleet("large", RESOURCES, 10));
    for day in 10..20 {
        rig.play(&[full_award("large", RESOURCES, &format!("2026-03-{day}"))]);
    }
    rig.run(&["audit", "large"]).success();
    assert_eq!(count(&rig.audit()["large"], "\"ProposalReleased\""), 10);
}

#[test]
fn nothing_leaves_while_the_archive_is_away_or_damaged() {
    let Some(mut rig) = Rig::start(1) else { return };
    let inputs = trading_days(400, &mut dice());
    let mut inputs = inputs.chunks(5);
    let mut fill = |rig: &mut Rig, percent| {
        while percent_full(rig) < percent {
            rig.play(inputs.next().expect("there are enough"));
        }
    };
    rig.start_worker("a", SMALL_STREAMS);
    fill(&mut rig, 20);
    rig.wait_for("two chunks", |rig| rig.archive_files(OUTPUTS).len() > 1);
    let file = rig.archive_files(OUTPUTS).remove(0);
    let whole = fs::read(&file).unwrap();
    fs::write(&file, &whole[1..]).unwrap();
    fill(&mut rig, 60);
    rig.await_status(1, &format!("{} is damaged", file.file_name().unwrap().display()));

    // A disk that is not mounted leaves an empty directory.
    fs::rename(rig.path(ARCHIVE), rig.path("away")).unwrap();
    rig.await_status(1, "it is not these streams' archive");
    let stranger = rig.run(&["worker", "--dir", "stranger", "--archive", "elsewhere"]);
    assert!(
        stranger.code == Some(1) && stranger.stderr.contains("that all workers share"),
        "{stranger:?}"
    );
    assert_eq!((rig.trimmed(), first_seq(&rig, OUTPUTS)), (0, 1));

    _ = fs::remove_dir_all(rig.path(ARCHIVE));
    let mended = rig.path("away").join(file.strip_prefix(rig.path(ARCHIVE)).unwrap());
    fs::write(mended, whole).unwrap();
    fs::rename(rig.path("away"), rig.path(ARCHIVE)).unwrap();
    rig.wait_for("room", |rig| percent_full(rig) < 50);
    rig.await_status(0, "All is well.");
    rig.audit();
}

#[test]
fn a_copy_of_the_archive_is_refused_once_it_is_behind() {
    let Some(mut rig) = Rig::start(1) else { return };
    let inputs = trading_days(200, &mut dice());
    rig.start_worker("a", SMALL_STREAMS);
    rig.stop_workers();
    copy(&rig, ARCHIVE, &rig, "copy");
    rig.start_worker("b", &["--archive", "copy"]);
    rig.await_status(0, "/copy.");
    rig.stop_workers();

    rig.start_worker("reading", &[]);
    rig.await_status(1, "no worker archives");
    // A worker that has state starts even if it cannot reach the archive, and then notes no place.
    rig.play(&inputs[..5]);
    rig.stop_workers();
    fs::rename(rig.path(ARCHIVE), rig.path("away")).unwrap();
    rig.start_worker("reading", SMALL_STREAMS);
    fs::rename(rig.path("away"), rig.path(ARCHIVE)).unwrap();
    rig.play(&inputs[5..]);
    rig.await_status(0, "/archive.");

    let late = rig.run(&["worker", "--dir", "late", "--archive", "copy"]);
    assert!(late.code == Some(1) && late.stderr.contains("If this is a copy"), "{late:?}");
    rig.audit();
}

#[test]
fn a_backlog_of_inputs_goes_into_whole_files() {
    let Some(mut rig) = Rig::start(1) else { return };
    let flags = ["--archive", ARCHIVE, "--input-bytes", "4MiB"];
    rig.start_worker("a", &flags);
    rig.stop_workers();
    let inputs = trading_days(600, &mut dice());
    rig.offer(&inputs);
    rig.wait_for("a backlog", |rig| rig.traffic().seen().acknowledged.len() == inputs.len());
    rig.start_worker("a", &flags);
    rig.wait_for("every result", |rig| rig.traffic().is_settled());
    rig.wait_for("a file", |rig| !rig.archive_files(INPUTS).is_empty());
    // A file is a sixteenth of the stream. Messages differ in size, so this allows for half of that.
    let most = rig.bytes_in(INPUTS) / (128 << 10);
    assert!(rig.archive_files(INPUTS).len() as u64 <= most, "more than {most} files");
}

#[test]
fn a_consumer_that_lags_holds_the_archive_back_and_is_passed_only_after_an_alert() {
    let Some(mut rig) = Rig::start(1) else { return };
    let inputs = trading_days(500, &mut dice());
    let mut inputs = inputs.chunks(5);
    rig.start_worker("a", SMALL_STREAMS);
    let config = json!({"durable_name": "billing", "filter_subject": "vpp.out.*.result", "ack_policy": "explicit"});
    rig.api("CONSUMER.CREATE.VPP_OUT.billing", &json!({"stream_name": OUTPUTS, "config": config}));
    while percent_full(&rig) < 60 {
        rig.play(inputs.next().unwrap());
    }
    rig.await_status(1, "the consumer billing is behind");
    let alerts = |rig: &Rig, state: &str| {
        let alerts = rig
            .stored(OUTPUTS, "vpp.out.*.alert")
            .into_values()
            .map(|it| String::from_utf8_lossy(&it.body).into_owned());
        alerts.filter(|it| it.contains("consumer_behind") && it.contains(state)).count()
    };
    rig.wait_for("the alert", |rig| alerts(rig, "FIRING") == 1);
    assert_eq!(rig.trimmed(), 0);

    while rig.trimmed() == 0 {
        rig.play(inputs.next().expect("the consumer is passed in the end"));
    }
    rig.api("CONSUMER.DELETE.VPP_OUT.billing", &Value::Null);
    rig.wait_for("its end", |rig| alerts(rig, "RESOLVED") == 1);
    rig.await_status(0, "All is well.");
    rig.audit();
}
