//! A shard's waiting inputs, and whose turn it is.
//!
//! A pool that has just been served is *busy*, and stays so while it has more waiting. Busy pools take
//! turns, and the input of any other pool goes before them. That order follows from the journal's mark,
//! so workers of different roles agree on it.
//!
//! The queue reads on past a pool that floods, and keeps only the first of its inputs. The rest are a
//! *gap*, which a second reading fills as there is room.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use vppflow_client::StoredInput;
use vppflow_domain::id::Token;

use crate::journal::{Busy, Mark};

/// A pool's line takes no more once it has this many inputs, or this many bytes of them,
pub(super) const LINE_INPUTS: usize = 512;
const LINE_BYTES: usize = 2 << 20;
/// and no line takes a second input once all of them together have this much.
const SHARD_INPUTS: usize = 4_096;
const SHARD_BYTES: usize = 4 << 20;
/// Reading stops at this many times as much.
const STOP_FACTOR: usize = 4;
/// A gap is read again when its line is down to this many inputs.
const LOW_INPUTS: usize = 16;
/// With more pools than this that all have a backlog, the rest are served in the stream's order.
const BUSY_MOST: usize = 64;
/// After this many inputs have gone first, a busy pool has its turn.
const GONE_FIRST_MOST: u8 = 16;

#[derive(Clone, Debug, Default)]
pub(crate) struct Queue {
    /// Of the pools that have, or may have, an input waiting.
    lines: BTreeMap<String, Line>,
    /// The sequence up to which the shard's inputs have been sorted into lines.
    scanned: u64,
    held: Load,
}

#[derive(Clone, Debug, Default)]
struct Line {
    inputs: VecDeque<Arc<StoredInput>>,
    bytes: usize,
    gap: Option<Gap>,
}

/// The pool's inputs between these sequences are not held.
#[derive(Clone, Copy, Debug)]
struct Gap {
    after: u64,
    through: u64,
    /// How many of them have been seen.
    inputs: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Load {
    inputs: usize,
    bytes: usize,
}

impl Line {
    fn has_room(&self, held: Load) -> bool {
        self.inputs.is_empty()
            || (self.inputs.len() < LINE_INPUTS
                && self.bytes < LINE_BYTES
                && held.inputs < SHARD_INPUTS
                && held.bytes < SHARD_BYTES)
    }

    fn push(&mut self, input: StoredInput, held: &mut Load) {
        self.bytes += input.body.len();
        *held = Load { inputs: held.inputs + 1, bytes: held.bytes + input.body.len() };
        self.inputs.push_back(input.into());
    }

    /// Forgets all up to that sequence. False if nothing is left.
    fn drop_through(&mut self, seq: u64, held: &mut Load) -> bool {
        while let Some(input) = self.inputs.pop_front_if(|input| input.seq <= seq) {
            self.bytes -= input.body.len();
            *held = Load { inputs: held.inputs - 1, bytes: held.bytes - input.body.len() };
        }
        self.gap.iter_mut().for_each(|gap| gap.after = gap.after.max(seq));
        self.gap.take_if(|gap| gap.after >= gap.through);
        !self.inputs.is_empty() || self.gap.is_some()
    }

    /// The earliest sequence that its next input can have.
    fn head(&self) -> Option<u64> {
        self.inputs.front().map(|input| input.seq).or(self.gap.map(|gap| gap.after + 1))
    }
}

impl Queue {
    /// After which sequence to read on, if it has room.
    pub(super) fn to_scan(&self) -> Option<u64> {
        let Load { inputs, bytes } = self.held;
        (inputs < STOP_FACTOR * SHARD_INPUTS && bytes < STOP_FACTOR * SHARD_BYTES)
            .then_some(self.scanned)
    }

    /// After which sequence to read again, if a line is running low.
    pub(super) fn to_refill(&self) -> Option<u64> {
        let low = self
            .lines
            .values()
            .filter(|it| it.inputs.len() <= LOW_INPUTS && it.has_room(self.held));
        low.filter_map(|line| Some(line.gap?.after)).min()
    }

    /// Takes the shard's next inputs.
    pub(super) fn scan(&mut self, inputs: Vec<StoredInput>, mark: &Mark) {
        for input in inputs {
            let is_new = input.seq > self.scanned.max(mark.decided_through(&input.pool));
            self.scanned = self.scanned.max(input.seq);
            if !is_new {
                continue;
            }
            let line = self.lines.entry(input.pool.clone()).or_default();
            if line.gap.is_none() && line.has_room(self.held) {
                line.push(input, &mut self.held);
            } else {
                let gap =
                    line.gap.get_or_insert(Gap { after: input.seq - 1, through: 0, inputs: 0 });
                (gap.through, gap.inputs) = (input.seq, gap.inputs + 1);
            }
        }
    }

    /// Takes the shard's inputs that follow `after` once more.
    pub(super) fn refill(&mut self, after: u64, inputs: Vec<StoredInput>) {
        let Some(last) = inputs.last().map(|input| input.seq) else { return };
        // The lines whose gap this reading reaches, for as long as they have room.
        let mut open: BTreeMap<&str, &mut Line> = (self.lines.iter_mut())
            .filter(|(_, line)| line.gap.is_some_and(|gap| gap.after >= after))
            .map(|(pool, line)| (pool.as_str(), line))
            .collect();
        for input in inputs {
            let Some(line) = open.get_mut(input.pool.as_str()) else { continue };
            let has_room = line.has_room(self.held);
            let Some(gap) =
                line.gap.as_mut().filter(|it| it.after < input.seq && input.seq <= it.through)
            else {
                continue;
            };
            if has_room {
                (gap.after, gap.inputs) = (input.seq, gap.inputs.saturating_sub(1));
                line.push(input, &mut self.held);
            } else {
                gap.after = input.seq - 1;
                open.remove(input.pool.as_str());
            }
        }
        for gap in open.into_values().filter_map(|line| line.gap.as_mut()) {
            gap.after = gap.after.max(last);
        }
        self.lines.retain(|_, line| line.drop_through(0, &mut self.held));
    }

    /// Forgets what the mark has decided. What it has passed over and this has not read is a gap.
    pub(super) fn follow(&mut self, mark: &Mark) {
        if self.scanned < mark.cursor {
            for Busy { pool, .. } in &mark.busy {
                let gap = &mut self.lines.entry(pool.clone()).or_default().gap;
                gap.get_or_insert(Gap { after: self.scanned, through: 0, inputs: 0 }).through =
                    mark.cursor;
            }
            self.scanned = mark.cursor;
        }
        self.lines
            .retain(|pool, line| line.drop_through(mark.decided_through(pool), &mut self.held));
    }

    /// The input to decide next.
    pub(super) fn next(&self, mark: &Mark) -> Option<&Arc<StoredInput>> {
        let first = || self.first_line(mark)?.inputs.front();
        let in_turn = || mark.busy.iter().find_map(|it| self.lines.get(&it.pool)?.inputs.front());
        if mark.gone_first < GONE_FIRST_MOST {
            first().or_else(in_turn)
        } else {
            in_turn().or_else(first)
        }
    }

    /// Takes the [`next`](Self::next) input off the queue and the mark, and sends its pool to the back.
    pub(super) fn serve(&mut self, mark: &mut Mark, input: &StoredInput, is_large: bool) {
        let (pool, through) = (input.pool.clone(), input.seq);
        if self.lines.get_mut(&pool).is_some_and(|line| !line.drop_through(through, &mut self.held))
        {
            self.lines.remove(&pool);
        }
        let was_busy = mark.busy(&pool).is_some();
        mark.gone_first = if was_busy { 0 } else { mark.gone_first.saturating_add(1) };
        let cursor = mark.cursor;
        mark.busy.retain(|it| {
            it.pool != pool && (self.lines.contains_key(&it.pool) || it.through > cursor)
        });
        // Only a proper name can be asked for by its subject.
        if mark.busy.len() < BUSY_MOST && pool.parse::<Token>().is_ok() {
            mark.busy.push(Busy { pool, through, is_large });
        }
        let passed = self.first_line(mark).and_then(Line::head).map_or(self.scanned, |seq| seq - 1);
        // A gap may begin at this very input, which is decided all the same.
        mark.cursor = cursor.max(passed).max(if was_busy { 0 } else { through });
        for idle in mark.busy.iter_mut().filter(|it| !self.lines.contains_key(&it.pool)) {
            idle.through = idle.through.max(mark.cursor);
        }
    }

    /// Of the pools that are not busy, the one whose input came first.
    fn first_line(&self, mark: &Mark) -> Option<&Line> {
        let earlier =
            |first: Option<&Line>, line: &Line| first.is_none_or(|it| line.head() < it.head());
        self.lines.iter().fold(None, |first, (pool, line)| {
            if earlier(first, line) && mark.busy(pool).is_none() { Some(line) } else { first }
        })
    }

    pub(super) fn has_input_for(&self, pool: &str) -> bool {
        self.lines.contains_key(pool)
    }

    /// About how many inputs it has seen waiting, and the oldest that it holds.
    pub(super) fn backlog(&self) -> (u64, Option<&StoredInput>) {
        let in_gaps: u64 = self.lines.values().filter_map(|line| Some(line.gap?.inputs)).sum();
        let oldest = self.lines.values().filter_map(|it| it.inputs.front()).min_by_key(|it| it.seq);
        (self.held.inputs as u64 + in_gaps, oldest.map(Arc::as_ref))
    }
}

#[cfg(test)]
mod tests {
    use vppflow_domain::time::Timestamp;

    use super::*;

    fn stream(pools: impl IntoIterator<Item = impl ToString>, bytes: usize) -> Vec<StoredInput> {
        let (body, at) =
            (bytes::Bytes::from(vec![0; bytes]), Timestamp::new(jiff::Timestamp::UNIX_EPOCH));
        let input = |(seq, pool): (u64, String)| StoredInput {
            seq,
            pool,
            kind: "tick".into(),
            body: body.clone(),
            at,
        };
        (1..).zip(pools.into_iter().map(|it| it.to_string())).map(input).collect()
    }

    fn serve(queue: &mut Queue, mark: &mut Mark) -> Option<Arc<StoredInput>> {
        let input = Arc::clone(queue.next(mark)?);
        queue.serve(mark, &input, false);
        Some(input)
    }

    #[test]
    fn a_quiet_pool_waits_for_one_decision_of_each_busy_one() {
        let (mut queue, mut mark) = (Queue::default(), Mark::default());
        queue.scan(stream("aaaabbbak".chars(), 1), &mark);
        let served = std::iter::from_fn(|| serve(&mut queue, &mut mark));
        assert_eq!(served.map(|it| it.pool.clone()).collect::<String>(), "abkababaa");
        assert_eq!((mark.cursor, mark.decided_through("a")), (9, 9));
    }

    #[test]
    fn a_stream_of_quiet_pools_does_not_starve_a_busy_one() {
        let (mut queue, mut mark) = (Queue::default(), Mark::default());
        let pools = ["a".into(), "a".into()].into_iter().chain((0..40).map(|it| format!("p{it}")));
        queue.scan(stream(pools, 1), &mark);
        let served = Vec::from_iter(std::iter::from_fn(|| serve(&mut queue, &mut mark)));
        assert_eq!(served.iter().rposition(|it| it.pool == "a"), Some(16));
    }

    /// Two workers read at their own pace, take over from each other, and now and then start afresh.
    #[test]
    fn every_input_is_served_once_in_its_pools_order_and_little_is_held() {
        for seed in 0..40 {
            let mut dice = fastrand::Rng::with_seed(seed);
            let names = [3, 10, 150][seed as usize % 3];
            let pools = Vec::from_iter((0..1_500).map(|_| match dice.u32(..names * 2) {
                0 => "not.a-token".to_owned(),
                name if name < names => format!("p{name}"),
                _ => "flood".to_owned(),
            }));
            let (all, bytes) = (stream(&pools, 100_000), 100_000);
            let read = |after: u64, most: usize| {
                all[after as usize..].iter().take(most).cloned().collect()
            };
            let (mut queues, mut mark) = ([Queue::default(), Queue::default()], Mark::default());
            let mut served = BTreeMap::<String, Vec<u64>>::new();
            let mut count = 0;
            for step in 0.. {
                assert!(step < 1_000_000, "seed {seed} is stuck at {mark:?}");
                let queue = &mut queues[dice.usize(..2)];
                if dice.u32(..500) == 0 {
                    *queue = Queue::default();
                }
                queue.follow(&mark);
                match (dice.u8(..3), queue.to_scan(), queue.to_refill()) {
                    (0, Some(after), _) => queue.scan(read(after, dice.usize(..20)), &mark),
                    (1, _, Some(after)) => queue.refill(after, read(after, dice.usize(..20))),
                    _ => {
                        let Some(input) = serve(queue, &mut mark) else { continue };
                        served.entry(input.pool.clone()).or_default().push(input.seq);
                        count += 1;
                    }
                }
                assert!(
                    queue.held.bytes <= STOP_FACTOR * SHARD_BYTES + 40 * bytes
                        && mark.busy.len() <= BUSY_MOST
                );
                if count == all.len() {
                    break;
                }
            }
            for (pool, served) in served {
                assert!(
                    all.iter().filter(|it| it.pool == pool).map(|it| it.seq).eq(served),
                    "seed {seed}"
                );
            }
        }
    }
}
