//! The work that is too slow for the loop's own thread: deciding, folding and writing the redb.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::field::Empty;
use vppflow_client::StoredInput;
use vppflow_domain::kind::Role;
use vppflow_state::{Alarm, Machine, RawInput, answerable};

use super::Event;
use super::queue::Queue;
use crate::Error;
use crate::db::{Base, Layer, StateDb, StateView};
use crate::journal::{Commit, Decided, Entry, Position, RUN_BYTES, Run, ShardId};

#[derive(Debug)]
pub(crate) enum Job {
    Decide { shard: ShardId, view: StateView, run: Run, queue: Queue, bounds: Bounds },
    Restore { store: Arc<StateDb>, shard: ShardId, snapshot: Base },
    Fold { shard: ShardId, view: StateView, from: Position, entries: Vec<Entry> },
    Flush { store: Arc<StateDb>, shards: Vec<(ShardId, Position, Arc<Layer>)> },
}

/// Where a run ends.
#[derive(Debug)]
pub(crate) struct Bounds {
    /// At the first input of any other role.
    pub(super) roles: BTreeSet<Role>,
    pub(super) inputs: usize,
    /// Once it has taken this long, so that early results do not wait for late.
    pub(super) time: Duration,
}

pub(crate) type Alarms = BTreeMap<String, Arc<Alarm>>;

/// The changes that take a shard to a position.
#[derive(Debug)]
pub(crate) struct Advance {
    pub(super) to: Position,
    pub(super) layer: Layer,
    /// The size of the facts behind it, which stands for the memory that it takes.
    pub(super) bytes: usize,
}

impl Advance {
    pub(super) fn to(to: Position) -> Self {
        Self { to, layer: Layer::default(), bytes: 0 }
    }
}

impl Job {
    pub(crate) fn run(self, machine: &dyn Machine) -> Result<Event, Error> {
        match self {
            Self::Decide { shard, view, run, queue, bounds } => {
                let (commit, advance) = decide(machine, &view, run, queue, &bounds)?;
                Ok(Event::Decided { shard, commit, advance })
            }
            Self::Restore { store, shard, snapshot } => {
                let advance = Advance::to(snapshot.position.clone());
                store.restore(shard, snapshot)?;
                Ok(Event::Restored { shard, advance, alarms: store.alarms(shard)? })
            }
            Self::Fold { shard, view, from, entries } => {
                Ok(Event::Folded { shard, advance: fold(&view, from, &entries)? })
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
    view: &StateView,
    mut run: Run,
    mut queue: Queue,
    bounds: &Bounds,
) -> Result<(Commit, Advance), Error> {
    let (started, mut layer, mut bytes) = (Instant::now(), Layer::default(), 0);
    for _ in 0..bounds.inputs {
        let next =
            queue.next(run.mark()).filter(|it| bounds.roles.contains(&Role::deciding(&it.kind)));
        let Some(input) = &next.cloned() else { break };
        let is_large = run.mark().busy(&input.pool).is_some_and(|it| it.is_large);
        if !run.is_empty() && (!run.has_room() || is_large || started.elapsed() >= bounds.time) {
            break;
        }
        let (seq, pool, kind) = (input.seq, answerable(&input.pool), answerable(&input.kind));
        let span = tracing::info_span!("input", seq, pool = &*pool, kind = &*kind, id = Empty);
        let _entered = span.enter();
        let step = view.read(&pool, &layer, |it| machine.step(it, raw_input(&pool, input)))?;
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
        let size = step.decision.facts.json().len();
        bytes += size;
        queue.serve(run.mark(), input, size >= RUN_BYTES);
        run.add(Decided { input_seq: seq, decision: step.decision });
    }
    let (commit, to) = run.seal();
    let bytes = bytes + commit.record.len();
    Ok((commit, Advance { to, layer, bytes }))
}

fn fold(view: &StateView, mut position: Position, entries: &[Entry]) -> Result<Advance, Error> {
    let (mut layer, mut bytes) = (Layer::default(), 0);
    for entry in entries {
        bytes += entry.body.len();
        position.follow(entry, |decision| {
            bytes += decision.facts.json().len();
            view.fold(decision, &mut layer)
        })?;
    }
    Ok(Advance { to: position, layer, bytes })
}
