//! The connections in whole kW. The last node is the pool itself, which has no limit.

use std::iter::successors;

use vppflow_domain::units::Mw;
use vppflow_plant::{Grid, GridNode};

use crate::whole::{Kw, kilowatts};

/// Beyond any sum of set-points, and far from overflowing.
const UNLIMITED: Kw = Kw::MAX / 4;

#[derive(Clone, Debug)]
pub struct Network {
    /// Each comes before its parent.
    pub nodes: Vec<Node>,
}

/// The set-points below it should add up to between `least` and `most`. Where zero is outside
/// those, they come as near as they can.
#[derive(Clone, Debug)]
pub struct Node {
    pub parent: Option<usize>,
    pub least: Vec<Kw>,
    pub most: Vec<Kw>,
}

impl Node {
    /// The least and the most that no plan passes.
    pub fn hard_bounds(&self, t: usize) -> (Kw, Kw) {
        (self.least[t].min(0), self.most[t].max(0))
    }

    /// How far `flow` is from where it should be.
    pub fn overload(&self, t: usize, flow: Kw) -> Kw {
        (self.least[t] - flow).max(flow - self.most[t]).max(0)
    }

    /// As much of `change` as takes `flow` no further out of its bounds.
    pub fn room(&self, t: usize, flow: Kw, change: Kw) -> Kw {
        change.clamp((self.least[t] - flow).min(0), (self.most[t] - flow).max(0))
    }
}

impl Network {
    pub fn new(grid: &Grid, intervals: usize) -> Self {
        let root = grid.nodes().len();
        let rounded_down = |mw: Mw| kilowatts(mw) - Kw::from(mw < mw.truncated());
        let bound = |limits: &Option<Vec<Mw>>, whole: &dyn Fn(Mw) -> Kw, none: Kw| match limits {
            Some(limits) => limits.iter().map(|&mw| whole(mw)).collect(),
            None => vec![none; intervals],
        };
        let node = |parent, least, most| Node {
            parent,
            least: bound(least, &|mw| -rounded_down(-mw), -UNLIMITED),
            most: bound(most, &rounded_down, UNLIMITED),
        };
        let connections =
            grid.nodes().iter().map(|GridNode { parent, least_mw, most_mw, .. }| {
                node(Some(parent.unwrap_or(root)), least_mw, most_mw)
            });
        Self { nodes: connections.chain([node(None, &None, &None)]).collect() }
    }

    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// That node, and then each one above it.
    pub fn upward(&self, node: usize) -> impl Iterator<Item = usize> {
        successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// The places of the resources below each node, for resources that hang at `nodes`.
    pub fn members(&self, nodes: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.nodes.len()];
        for (place, node) in nodes.enumerate() {
            self.upward(node).for_each(|node| members[node].push(place));
        }
        members
    }

    /// The sum below each node, of series that hang at their nodes.
    pub fn flows<S: AsRef<[Kw]>>(&self, series: impl Iterator<Item = (usize, S)>) -> Vec<Vec<Kw>> {
        let add = |sums: &mut [Kw], more: &[Kw]| {
            sums.iter_mut().zip(more).for_each(|(sum, kw)| *sum += kw)
        };
        let mut flows = vec![vec![0; self.nodes[0].least.len()]; self.nodes.len()];
        series.for_each(|(node, series)| add(&mut flows[node], series.as_ref()));
        for (at, node) in self.nodes.iter().enumerate() {
            if let Some(parent) = node.parent {
                let (earlier, later) = flows.split_at_mut(parent);
                add(&mut later[0], &earlier[at]);
            }
        }
        flows
    }

    /// What the connections leave to others, beside series that stay as they are.
    pub fn beside<S: AsRef<[Kw]>>(&self, series: impl Iterator<Item = (usize, S)>) -> Self {
        let less = |bounds: &[Kw], flow: &[Kw]| {
            bounds.iter().zip(flow).map(|(bound, kw)| bound - kw).collect()
        };
        let left = |(node, flow): (&Node, Vec<Kw>)| Node {
            parent: node.parent,
            least: less(&node.least, &flow),
            most: less(&node.most, &flow),
        };
        Self { nodes: self.nodes.iter().zip(self.flows(series)).map(left).collect() }
    }

    /// Whether a connection matters to resources with those nodes, least and most powers.
    pub fn can_bind<'a>(
        &self,
        limits: impl Iterator<Item = (usize, &'a [Kw], &'a [Kw])> + Clone,
    ) -> bool {
        let overloads = |flows: Vec<Vec<Kw>>| {
            self.nodes.iter().zip(flows).any(|(node, flow)| {
                flow.iter().enumerate().any(|(t, &kw)| node.overload(t, kw) > 0)
            })
        };
        self.nodes.len() > 1
            && (overloads(self.flows(limits.clone().map(|(node, min, _)| (node, min))))
                || overloads(self.flows(limits.map(|(node, _, max)| (node, max)))))
    }
}
