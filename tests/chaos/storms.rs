//! Every fault in turn, in an order that the seed sets, while trading days flow.

use std::fs;

use fastrand::Rng;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};

use crate::archive::SMALL_STREAMS;
use crate::audit::count;
use crate::rig::Rig;
use crate::workload::{Input, trading_days};
use crate::{dice, say, setting};

const STORMS: usize = 6;
const SHORT_FORM_INPUTS: usize = 3_600;
/// A longer storm has each fault once for this many inputs.
const INPUTS_IN_A_ROUND: usize = 5_000;
const REDB_PAGE_BYTES: usize = 4_096;
/// The least that a result takes in the stream: its envelope and headers alone have more.
const RESULT_BYTES_LEAST: u64 = 200;

/// Each worker's directory, and its roles or flags.
type Crew = [(&'static str, &'static [&'static str])];

const ALL_ROLES: &Crew = &[("a", &[]), ("b", &[]), ("c", &[])];
const ONE_ROLE_EACH: &Crew = &[
    ("bid", &["bid"]),
    ("award", &["award"]),
    ("execution", &["execution"]),
    ("metering", &["metering"]),
    ("approval", &["approval"]),
];

/// Their streams hold a small part of what flows, so that any fault meets an archiver at work.
const ARCHIVING: &Crew = &[("a", SMALL_STREAMS), ("b", SMALL_STREAMS), ("c", SMALL_STREAMS)];

#[test]
fn all_role_workers_on_one_server() {
    storm(ALL_ROLES, 1);
}

#[test]
fn all_role_workers_on_a_cluster() {
    storm(ALL_ROLES, 3);
}

#[test]
fn archiving_workers_on_one_server() {
    storm(ARCHIVING, 1);
}

#[test]
fn archiving_workers_on_a_cluster() {
    storm(ARCHIVING, 3);
}

#[test]
fn a_worker_for_each_role_on_one_server() {
    storm(ONE_ROLE_EACH, 1);
}

#[test]
fn a_worker_for_each_role_on_a_cluster() {
    storm(ONE_ROLE_EACH, 3);
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillWorker,
    KillEveryWorker,
    PauseWorker,
    DeleteRedb,
    DamageRedb,
    FillInputs,
    FillOutputs,
    KillServers,
    KillLeader,
    PauseLeader,
}

fn storm(crew: &Crew, servers: usize) {
    use Fault::*;
    let Some(mut rig) = Rig::start(servers) else { return };
    let dice = &mut dice();
    let total = setting("VPPFLOW_CHAOS_INPUTS").unwrap_or(SHORT_FORM_INPUTS);
    assert!(total >= SHORT_FORM_INPUTS, "the faults need at least {SHORT_FORM_INPUTS} inputs");
    let inputs = trading_days(total.div_ceil(STORMS), dice);

    let mut faults = vec![KillWorker, PauseWorker, DeleteRedb, DamageRedb, KillServers];
    faults.extend(if crew == ARCHIVING { [KillEveryWorker; 2] } else { [FillInputs, FillOutputs] });
    if servers > 1 {
        faults.extend([KillLeader, PauseLeader]);
    }
    let mut faults = faults.repeat(inputs.len().div_ceil(INPUTS_IN_A_ROUND));
    dice.shuffle(&mut faults);

    crew.iter().for_each(|(name, roles)| rig.start_worker(name, roles));
    // The last stretch has no fault, so that the state which the last fault left is put to use.
    let (stretch, mut rest) = (inputs.len() / (faults.len() + 1), &inputs[..]);
    for fault in faults {
        let (before, during) = rest.split_off(..stretch).unwrap().split_at(stretch * 2 / 3);
        let (name, roles) = crew[dice.usize(..crew.len())];
        let due = rig.traffic().offered() + dice.usize(1..before.len() / 2);
        rig.offer(before);
        rig.wait_for("a fault's turn", |rig| rig.traffic().results() >= due);
        say(format_args!("{fault:?} at result {due}, with worker {name}"));
        Blow { rig: &mut rig, name, roles, during }.strike(fault, dice);
    }
    rig.play(rest);
    rig.await_status(0, "Inputs waiting: 0.");

    assert_eq!(rig.trimmed() > 0, crew == ARCHIVING);
    let events = rig.audit();
    for text in ["\"ReviewCompleted\"", "\"DispatchCommand\"", "\"DUPLICATE\"", "\"REJECTED\""] {
        assert!(count(events.values().flatten(), text) > 0, "the workload caused no {text}");
    }
}

/// A fault's worker, and the inputs that are published while it lasts.
struct Blow<'a> {
    rig: &'a mut Rig,
    name: &'a str,
    roles: &'a [&'a str],
    during: &'a [Input],
}

impl Blow<'_> {
    /// Where the rest can do without the victim, they must decide everything before it is back.
    fn strike(self, fault: Fault, dice: &mut Rng) {
        let Self { rig, name, roles, during } = self;
        let redb = rig.path(name).join("state.redb");
        match fault {
            Fault::KillWorker => {
                rig.kill_worker(name);
                rig.play(during);
                rig.start_worker(name, roles);
            }
            Fault::KillEveryWorker => {
                // The archiver is then between a chunk's file and the end of its round.
                let files = rig.archive_files(OUTPUTS).len();
                rig.offer(during);
                rig.wait_for("a chunk", |rig| {
                    rig.archive_files(OUTPUTS).len() > files || rig.traffic().is_settled()
                });
                let names = Vec::from_iter(rig.workers.keys().cloned());
                names.iter().for_each(|name| rig.kill_worker(name));
                names.iter().for_each(|name| rig.start_worker(name, roles));
            }
            Fault::PauseWorker => {
                rig.workers[name].signal("STOP");
                rig.play(during);
                rig.workers[name].signal("CONT");
            }
            Fault::DeleteRedb => {
                rig.kill_worker(name);
                rig.offer(during);
                fs::remove_file(redb).unwrap();
                rig.start_worker(name, roles);
            }
            Fault::DamageRedb => {
                rig.kill_worker(name);
                rig.offer(during);
                fs::write(&redb, damaged(fs::read(&redb).unwrap(), dice)).unwrap();
                rig.start_worker(name, roles);
                fs::remove_file(redb.with_extension("redb.damaged")).expect("it was set aside");
            }
            Fault::FillInputs => {
                let bytes: u64 = during.iter().map(|input| input.body.len() as u64).sum();
                rig.leave_room(INPUTS, dice.u64(..bytes));
                let refusals = rig.traffic().seen().refusals;
                rig.offer(during);
                rig.wait_for("a refusal", |rig| rig.traffic().seen().refusals > refusals);
                rig.kill_worker(name);
                rig.start_worker(name, &[roles, &["--input-bytes", "1GiB"]].concat());
            }
            Fault::FillOutputs => {
                rig.leave_room(OUTPUTS, dice.u64(..RESULT_BYTES_LEAST * during.len() as u64));
                rig.offer(during);
                rig.await_status(1, "cannot commit: the stream VPP_OUT is full");
                rig.kill_worker(name);
                rig.start_worker(name, &[roles, &["--output-bytes", "4GiB"]].concat());
            }
            Fault::KillServers => {
                rig.servers.kill_all();
                rig.offer(during);
                rig.servers.revive();
            }
            Fault::KillLeader => {
                let leader = leader(rig);
                rig.servers.kill(leader);
                rig.play(during);
                rig.servers.revive();
            }
            Fault::PauseLeader => {
                let leader = leader(rig);
                rig.servers.signal(leader, "STOP");
                rig.play(during);
                rig.servers.signal(leader, "CONT");
            }
        }
    }
}

/// The number of the server that leads the journal's stream.
pub fn leader(rig: &mut Rig) -> usize {
    let mut leader = None;
    rig.wait_for("a leader", |rig| {
        leader = rig.stream(OUTPUTS)["cluster"]["leader"].as_str().and_then(|it| it.parse().ok());
        leader.is_some()
    });
    leader.unwrap()
}

/// Cut short, overwritten, or with one wrong bit in each page after the header.
fn damaged(mut file: Vec<u8>, dice: &mut Rng) -> Vec<u8> {
    match dice.u8(..3) {
        0 => file.truncate(dice.usize(1..2 * REDB_PAGE_BYTES)),
        1 => dice.fill(&mut file),
        _ => {
            for page in file.chunks_exact_mut(REDB_PAGE_BYTES).skip(1) {
                page[dice.usize(..32)] ^= 1 << dice.u8(..8);
            }
        }
    }
    file
}
