//! Work on each resource, on several threads when there is enough of it.

use rayon::prelude::*;

/// With fewer resources than this, waking a thread takes longer than it saves.
const WORTH_A_THREAD: usize = 128;

/// The results for 0 to `count`, in order.
pub fn map<T: Send>(count: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    if count < 2 * WORTH_A_THREAD {
        (0..count).map(work).collect()
    } else {
        (0..count).into_par_iter().with_min_len(WORTH_A_THREAD).map(work).collect()
    }
}
