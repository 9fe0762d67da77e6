//! The models that were fitted lately, so that the next day's forecast has only one day to learn.
//!
//! A model is found by the digest of all that it has learnt. So it is the very one that fitting
//! afresh would give, to the last bit, and pools with the same prices share it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use vppflow_domain::digest::Digest;

use super::history::History;
use super::model::Model;

/// Each takes about 80 kB.
const KEPT_MOST: usize = 512;
/// How many days behind a kept model is still looked for.
const BEHIND_MOST: usize = 8;

/// Oldest first.
static KEPT: Mutex<VecDeque<(Digest, Arc<Model>)>> = Mutex::new(VecDeque::new());

/// The model that has learnt the recent days. `None` without any.
pub fn model(history: &History<'_>) -> Option<Arc<Model>> {
    let lock = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let find = |(at, &(_, learnt)): (usize, &(_, Digest))| {
        lock().iter().rfind(|(digest, _)| *digest == learnt).map(|(_, it)| (at, Arc::clone(it)))
    };
    let (&(first, _), &(_, digest)) = history.recent.first().zip(history.recent.last())?;
    let (learnt, model) =
        match history.recent.iter().enumerate().rev().take(BEHIND_MOST).find_map(find) {
            Some((at, model)) if at + 1 == history.recent.len() => return Some(model),
            Some(found) => found,
            None => {
                history.day(first).map(|(day, prices)| (0, Model::new(&day, &prices).into()))?
            }
        };
    let mut model = Arc::unwrap_or_clone(model);
    for (day, prices) in history.recent[learnt + 1..].iter().filter_map(|it| history.day(it.0)) {
        model.learn(&day, &prices);
    }
    let (model, mut kept) = (Arc::new(model), lock());
    if kept.len() == KEPT_MOST {
        kept.pop_front();
    }
    kept.push_back((digest, Arc::clone(&model)));
    Some(model)
}
