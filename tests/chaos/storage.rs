//! How the streams grow with no archive.

use vppflow_client::wire::names::OUTPUTS;

use crate::rig::Rig;
use crate::workload::demo_month;

#[test]
fn storage_grows_no_faster_as_a_pool_ages() {
    let Some(mut rig) = Rig::start(1) else { return };
    let inputs = demo_month();
    rig.start_worker("a", &[]);

    // One input at a time, as in real life, so that each has a journal record of its own.
    let halves = inputs.split_at(inputs.len() / 2);
    let [first, both] = [halves.0, halves.1].map(|half| {
        half.chunks(1).for_each(|input| rig.play(input));
        rig.bytes_in(OUTPUTS)
    });
    // If each day took room for all the days before it, the second half would take three times as much.
    assert!(both - first < first * 3 / 2, "{first} bytes by the middle, and {both} by the end");
}
