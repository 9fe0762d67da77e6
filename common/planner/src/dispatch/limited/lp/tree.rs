//! Walks the blocks down the tree and back up, on several threads when there are enough.

use rayon::prelude::*;

use super::newton::{self, Response, Scratch, System};
use super::programme::{Block, Column, Solved};
use super::variable::{Aim, Standing};
use crate::lanes::{LANES, Lanes};

/// A share is worth a thread from this much [`System::work`].
const WORK_IN_A_SHARE: usize = 50_000;
const MOST_SHARES: usize = 32;
/// A variable may pass its bounds by this share of its range. Rows that pin it to one of them would
/// otherwise leave the method no interior to work in.
const ROOM: f64 = 1e-11;

#[derive(Debug)]
pub struct Tree<'a, L> {
    intervals: usize,
    top: Share<'a, L>,
    scratch: Scratch,
}

#[derive(Debug)]
struct Branch<'a, L> {
    system: System,
    /// What the system's columns were stated as.
    columns: &'a [Column<L>],
    children: Vec<Share<'a, L>>,
    /// With that of its children.
    work: usize,
}

/// The blocks that one thread works through in order. The programme alone decides how it is shared
/// out, so every sum has the same order on any number of threads.
#[derive(Debug)]
struct Share<'a, L> {
    branches: Vec<Branch<'a, L>>,
    response: Response,
}

impl<'a, L: Copy + Sync> Tree<'a, L> {
    pub fn new(root: &'a Block<L>, barrier: f64) -> Self {
        let intervals = root.rows[0].len();
        let root = Branch::new(root, &mut vec![0.0; intervals], barrier);
        Self { intervals, top: Share::new(vec![root], intervals), scratch: Scratch::default() }
    }

    /// Takes the step that aimed at `last`, and prepares one that aims at `barrier`. A block does
    /// both while it is in the cache, so an iteration reads the programme from memory once.
    pub fn sweep(&mut self, last: Option<Aim>, barrier: f64) -> Standing {
        let unchanged = vec![Lanes::ZERO; self.intervals.div_ceil(LANES)];
        self.top.sweep(last, &unchanged, barrier, &mut self.scratch);
        self.top.response.standing
    }

    pub fn values(self) -> Vec<Solved<L>> {
        let (mut all, mut waiting) = (Vec::new(), self.top.branches);
        while let Some(Branch { system, columns, children, .. }) = waiting.pop() {
            for (Column { label, least, most, cost, .. }, above) in
                columns.iter().zip(system.values())
            {
                let mut values = least.clone();
                for (t, above) in (0..least.len()).zip(above) {
                    values[t] =
                        (least[t] + (above - ROOM * (most[t] - least[t])).max(0.0)).min(most[t]);
                }
                let cost = values.iter().zip(cost).map(|(value, cost)| value * cost).sum();
                all.push(Solved { label: *label, values, cost });
            }
            waiting.extend(children.into_iter().flat_map(|share| share.branches));
        }
        all
    }
}

impl<'a, L: Sync> Branch<'a, L> {
    /// Takes what the columns' least values add from the block's own rows, and from `parents_row`.
    fn new(block: &'a Block<L>, parents_row: &mut [f64], barrier: f64) -> Self {
        let (Block { columns, children, .. }, mut rows) = (block, block.rows.clone());
        for Column { least, most, entries, upward, .. } in columns {
            let least = Vec::from_iter(
                least.iter().zip(most).map(|(least, most)| least - ROOM * (most - least)),
            );
            parents_row.iter_mut().zip(&least).for_each(|(sum, least)| *sum -= upward * least);
            for entry in entries {
                for (t, sum) in rows[entry.row].iter_mut().skip(entry.lag).enumerate() {
                    *sum -=
                        entry.factor * entry.profile.as_ref().map_or(1.0, |it| it[t]) * least[t];
                }
            }
        }
        let children =
            Vec::from_iter(children.iter().map(|it| Self::new(it, &mut rows[0], barrier)));
        let system = System::new(&rows, columns, !children.is_empty(), 1.0 + 2.0 * ROOM, barrier);

        let below: usize = children.iter().map(|child| child.work).sum();
        let count = (below / WORK_IN_A_SHARE).clamp(1, MOST_SHARES).min(children.len());
        let mut shares = Vec::from_iter((0..count).map(|_| Share::new(Vec::new(), rows[0].len())));
        for (at, child) in children.into_iter().enumerate() {
            shares[at % count].branches.push(child);
        }
        Self { work: system.work() + below, system, columns, children: shares }
    }
}

impl<'a, L: Sync> Share<'a, L> {
    fn new(branches: Vec<Branch<'a, L>>, intervals: usize) -> Self {
        Self { branches, response: Response::new(intervals) }
    }

    /// `above` is the change in the parent's prices.
    fn sweep(&mut self, last: Option<Aim>, above: &[Lanes], barrier: f64, scratch: &mut Scratch) {
        self.response.clear();
        for Branch { system, children, .. } in &mut self.branches {
            if let Some(aim) = last {
                newton::advance(system, above, aim, scratch);
            }
            match &mut children[..] {
                [] => {}
                [only] => only.sweep(last, &system.change_in_prices(), barrier, scratch),
                several => {
                    let change = system.change_in_prices();
                    let sweep = |scratch: &mut Scratch, share: &mut Self| {
                        share.sweep(last, &change, barrier, scratch)
                    };
                    several.par_iter_mut().for_each_init(Scratch::default, sweep);
                }
            }
            let children = Vec::from_iter(children.iter().map(|share| &share.response));
            newton::eliminate(system, barrier, &children, &mut self.response, scratch);
        }
    }
}
