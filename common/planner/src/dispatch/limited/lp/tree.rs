//! Walks the blocks from the leaves up and back down, on several threads when there are enough.

use rayon::prelude::*;

use super::newton::{self, Pass, Response, Scratch, Standing, System};
use super::programme::{Block, Column, Solved};
use super::variable::Trial;
use crate::lanes::{LANES, Lanes};

/// A share is worth a thread from this much [`System::work`].
const WORK_IN_A_SHARE: usize = 100_000;
const MOST_SHARES: usize = 32;

#[derive(Debug)]
pub struct Tree<L> {
    intervals: usize,
    top: Share<L>,
}

#[derive(Debug)]
struct Branch<L> {
    system: System,
    /// What the system's columns were stated as.
    columns: Vec<Column<L>>,
    children: Vec<Share<L>>,
    /// With that of its children.
    work: usize,
}

/// The blocks that one thread works through in order. The programme alone decides how it is shared
/// out, so every sum has the same order on any number of threads.
#[derive(Debug)]
struct Share<L> {
    branches: Vec<Branch<L>>,
    response: Response,
    trial: Trial,
}

impl<L: Copy + Send> Tree<L> {
    pub fn new(root: Block<L>, barrier: f64) -> Self {
        let intervals = root.rows[0].len();
        let root = Branch::new(root, &mut vec![0.0; intervals], barrier);
        Self { intervals, top: Share::new(vec![root], intervals) }
    }

    pub fn eliminate(&mut self, pass: Pass) -> Standing {
        self.top.eliminate(pass, &mut Scratch::default());
        self.top.response.standing
    }

    pub fn substitute(&mut self) -> Trial {
        self.top.substitute(
            &vec![Lanes::ZERO; self.intervals.div_ceil(LANES)],
            &mut Scratch::default(),
        );
        self.top.trial
    }

    pub fn values(self) -> Vec<Solved<L>> {
        let (mut all, mut waiting) = (Vec::new(), self.top.branches);
        while let Some(Branch { system, columns, children, .. }) = waiting.pop() {
            for (Column { label, least: mut values, cost, .. }, above) in
                columns.into_iter().zip(system.values())
            {
                values.iter_mut().zip(above).for_each(|(value, above)| *value += above);
                let cost = values.iter().zip(cost).map(|(value, cost)| value * cost).sum::<f64>();
                all.push(Solved { label, values, cost });
            }
            waiting.extend(children.into_iter().flat_map(|share| share.branches));
        }
        all
    }
}

impl<L: Send> Branch<L> {
    /// Takes what the columns' least values add from the block's own rows, and from `parents_row`.
    fn new(block: Block<L>, parents_row: &mut [f64], barrier: f64) -> Self {
        let Block { mut rows, mut columns, children } = block;
        for Column { least, entries, upward, .. } in &columns {
            parents_row.iter_mut().zip(least).for_each(|(sum, least)| *sum -= upward * least);
            for entry in entries {
                for (t, sum) in rows[entry.row].iter_mut().skip(entry.lag).enumerate() {
                    *sum -=
                        entry.factor * entry.profile.as_ref().map_or(1.0, |it| it[t]) * least[t];
                }
            }
        }
        let children =
            Vec::from_iter(children.into_iter().map(|it| Self::new(it, &mut rows[0], barrier)));
        let system = System::new(&rows, &mut columns, !children.is_empty(), barrier);
        columns.iter_mut().for_each(|column| column.most = Vec::new());

        let below: usize = children.iter().map(|child| child.work).sum();
        let count = (below / WORK_IN_A_SHARE).clamp(1, MOST_SHARES).min(children.len());
        let mut shares = Vec::from_iter((0..count).map(|_| Share::new(Vec::new(), rows[0].len())));
        for (at, child) in children.into_iter().enumerate() {
            shares[at % count].branches.push(child);
        }
        Self { work: system.work() + below, system, columns, children: shares }
    }

    fn for_each_share(
        &mut self,
        scratch: &mut Scratch,
        work: impl Fn(&mut Share<L>, &mut Scratch) + Sync,
    ) {
        match &mut self.children[..] {
            [] => {}
            [only] => work(only, scratch),
            several => several
                .par_iter_mut()
                .for_each_init(Scratch::default, |scratch, share| work(share, scratch)),
        }
    }
}

impl<L: Send> Share<L> {
    fn new(branches: Vec<Branch<L>>, intervals: usize) -> Self {
        Self { branches, response: Response::new(intervals), trial: Trial::default() }
    }

    fn eliminate(&mut self, pass: Pass, scratch: &mut Scratch) {
        self.response.clear(pass);
        for branch in &mut self.branches {
            branch.for_each_share(scratch, |share, scratch| share.eliminate(pass, scratch));
            let children = Vec::from_iter(branch.children.iter().map(|share| &share.response));
            newton::eliminate(&mut branch.system, pass, &children, &mut self.response, scratch);
        }
    }

    fn substitute(&mut self, above: &[Lanes], scratch: &mut Scratch) {
        self.trial = Trial::default();
        for branch in &mut self.branches {
            newton::substitute(&mut branch.system, above, &mut self.trial, scratch);
            if !branch.children.is_empty() {
                let change = branch.system.change_in_prices();
                branch.for_each_share(scratch, |share, scratch| share.substitute(&change, scratch));
                branch.children.iter().for_each(|share| self.trial += share.trial);
            }
        }
    }
}
