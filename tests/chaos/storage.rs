//! How storage grows. `docs/backup.md` has the figures that this prints.

use serde_json::Value;
use vppflow_sim::demo::DAYS;

use crate::rig::Rig;
use crate::workload::demo_month;
use crate::{say, setting};

const RESOURCES_IN_THE_DEMO: usize = 5;

#[test]
fn storage_grows_no_faster_as_a_pool_ages() {
    let Some(mut rig) = Rig::start(1) else { return };
    let resources = setting("VPPFLOW_CHAOS_RESOURCES").unwrap_or(RESOURCES_IN_THE_DEMO);
    let inputs = demo_month(resources.div_ceil(RESOURCES_IN_THE_DEMO));
    rig.start_worker("a", &[]);

    // One input at a time, as in real life, so that each has a journal record of its own.
    let halves = inputs.split_at(inputs.len() / 2);
    let [(_, first), (streams, both)] = [halves.0, halves.1].map(|half| {
        half.chunks(1).for_each(|input| rig.play(input));
        let streams = streams(&rig);
        let total: u64 = streams.iter().map(|(_, bytes)| bytes).sum();
        (streams, total)
    });
    rig.stop_workers();
    let redb = rig.path("a/state.redb").metadata().unwrap().len();
    for (name, bytes) in streams.into_iter().chain([("state.redb".into(), redb)]) {
        let yearly = bytes as f64 * 365.0 / DAYS as f64 / f64::from(1 << 20);
        say(format_args!("{name}: {bytes} bytes in the month, {yearly:.1} MiB a year"));
    }
    // If each day took room for all the days before it, the second half would take three times as much.
    assert!(both - first < first * 3 / 2, "{first} bytes by the middle, and {both} by the end");
}

fn streams(rig: &Rig) -> Vec<(String, u64)> {
    let status: Value = serde_json::from_str(&rig.run(&["status", "--json"]).stdout).unwrap();
    let size = |it: &Value| (it["stream"].as_str().unwrap().into(), it["bytes"].as_u64().unwrap());
    status["storage"].as_array().unwrap().iter().map(size).collect()
}
