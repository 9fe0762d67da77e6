//! The work that is too slow for the loop's own thread: deciding, folding and writing the redb.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::field::Empty;
use vppflow_client::StoredInput;
use vppflow_state::{Machine, RawInput, answerable};

use super::Event;
use crate::Error;
use crate::db::{Layer, Snapshot, StateDb};
use crate::journal::{Commit, Decided, Entry, Position, Run, ShardId};

#[derive(Debug)]
pub(crate) enum Job {
    Decide {
        shard: ShardId,
        snapshot: Snapshot,
        run: Run,
        inputs: Vec<Arc<StoredInput>>,
        /// The run ends once it has taken this long, so that early results do not wait for late.
        budget: Duration,
    },
    Fold {
        shard: ShardId,
        snapshot: Snapshot,
        from: Position,
        entries: Vec<Entry>,
    },
    Flush {
        store: Arc<StateDb>,
        shards: Vec<(ShardId, Position, Arc<Layer>)>,
    },
}

/// The changes that take a shard to a position.
#[derive(Debug)]
pub(crate) struct Advance {
    pub(super) to: Position,
    pub(super) layer: Layer,
    /// The size of the records behind it, which stands for the memory that it takes.
    pub(super) bytes: usize,
}

impl Job {
    pub(crate) fn run(self, machine: &dyn Machine) -> Result<Event, Error> {
        match self {
            Self::Decide { shard, snapshot, run, inputs, budget } => {
                let (commit, advance) = decide(machine, &snapshot, run, &inputs, budget)?;
                Ok(Event::Decided { shard, commit, advance })
            }
            Self::Fold { shard, snapshot, from, entries } => {
                Ok(Event::Folded { shard, advance: fold(&snapshot, from, &entries)? })
            }
            Self::Flush { store, shards } => store.write(&shards).map(|()| Event::Flushed),
        }
    }
}

/// An input as the machine takes it. `pool` is its token, made answerable.
pub(crate) fn raw_input<'a>(pool: &'a str, input: &'a StoredInput) -> RawInput<'a> {
    RawInput { pool, kind: &input.kind, body: &input.body, at: Some(input.at) }
}

fn decide(
    machine: &dyn Machine,
    snapshot: &Snapshot,
    mut run: Run,
    inputs: &[Arc<StoredInput>],
    budget: Duration,
) -> Result<(Commit, Advance), Error> {
    let (started, mut layer) = (Instant::now(), Layer::default());
    for input in inputs {
        if !run.is_empty() && (!run.has_room() || started.elapsed() >= budget) {
            break;
        }
        let (seq, pool, kind) = (input.seq, answerable(&input.pool), answerable(&input.kind));
        let span = tracing::info_span!("input", seq, pool = &*pool, kind = &*kind, id = Empty);
        let _entered = span.enter();
        let step = snapshot.read(&pool, &layer, |it| machine.step(it, raw_input(&pool, input)))?;
        let step = match step {
            Ok(step) => step,
            // What came before it is committed first, which leaves it next in line, to be skipped.
            Err(_) if !run.is_empty() => break,
            Err(cause) => {
                return Err(Error::Crashed { seq, pool: pool.into(), kind: kind.into(), cause });
            }
        };
        span.record("id", step.decision.cause.split_once('/').map(|(_, id)| id));
        tracing::debug!(facts = step.decision.facts.list().len(), "decided");
        layer.apply(&pool, step.changes);
        run.add(Decided { input_seq: seq, decision: step.decision });
    }
    let (commit, to) = run.seal();
    let bytes = commit.record.len();
    Ok((commit, Advance { to, layer, bytes }))
}

fn fold(snapshot: &Snapshot, mut position: Position, entries: &[Entry]) -> Result<Advance, Error> {
    let mut layer = Layer::default();
    for entry in entries {
        position.follow(entry, |decision| {
            let changes =
                snapshot.read(&decision.pool, &layer, |history| decision.fold(history))?;
            layer.apply(&decision.pool, changes.map_err(Error::Internal)??);
            Ok(())
        })?;
    }
    Ok(Advance { to: position, layer, bytes: entries.iter().map(|entry| entry.body.len()).sum() })
}
