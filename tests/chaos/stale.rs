//! The fence. A storm meets a stale commit by chance; this makes one.

use vppflow_client::wire::names::OUTPUTS;

use crate::dice;
use crate::rig::Rig;
use crate::workload::trading_days;

#[test]
fn a_worker_that_wakes_with_commits_in_hand_publishes_nothing_twice() {
    let Some(mut rig) = Rig::start(1) else { return };
    let inputs = trading_days(120, &mut dice());
    rig.start_worker("stale", &[]);
    rig.play(&inputs[..60]);

    // A full stream makes it hold its commits, to send again.
    rig.leave_room(OUTPUTS, 0);
    rig.offer(&inputs[60..]);
    rig.await_status(1, "cannot commit: the stream VPP_OUT is full");
    rig.workers["stale"].signal("STOP");
    // By then its reads have expired, so it cannot hear of its successor's records before it acts.
    rig.await_status(1, "no worker is running");

    rig.start_worker("successor", &["--output-bytes", "1GiB"]);
    rig.settle();
    rig.workers["stale"].signal("CONT");
    rig.audit();
}
