//! Closes a gap a kW at a time, along an augmenting path.
//!
//! A need for power travels through connections that have room, and through a store from one
//! interval to another, until it meets a resource with power and energy to spare, or the opposite gap.

use std::collections::VecDeque;

use super::schedules::{Change, Schedules, holds};
use crate::dispatch::fleet::Fleet;
use crate::whole::Kw;

/// A store's losses can make a need grow on its way, up to this many kW.
const LARGEST_NEED: Kw = 3;
/// The searches for one plan look at no more intervals of resources than this,
const LEAST_WORK: usize = 20_000_000;
/// and this for each resource.
const WORK_FOR_A_RESOURCE: usize = 2_000;

/// So many kW more should come from below a node in interval `t`, or from its parent's side.
#[derive(Clone, Copy)]
struct Need {
    node: usize,
    t: usize,
    kw: Kw,
    /// The need that led to this one, and the changes in between.
    from: Option<usize>,
    changes: Option<[Change; 2]>,
}

pub struct Paths {
    /// The nodes and the resources that hang directly at each node, the cheapest resource first.
    children: Vec<Vec<usize>>,
    resources: Vec<Vec<usize>>,
    work_left: usize,
}

/// A breadth-first search.
struct Frontier {
    needs: Vec<Need>,
    waiting: VecDeque<usize>,
    /// For each node and interval, the least need that has been there.
    least: Vec<Vec<Kw>>,
}

impl Frontier {
    fn is_new(&self, node: usize, t: usize, kw: Kw) -> bool {
        kw.abs() < self.least[node][t]
    }

    /// A need in the same interval comes first, since it changes no resource.
    fn add(&mut self, need: Need) {
        if self.is_new(need.node, need.t, need.kw) {
            self.least[need.node][need.t] = need.kw.abs();
            match need.changes {
                None => self.waiting.push_front(self.needs.len()),
                Some(_) => self.waiting.push_back(self.needs.len()),
            }
            self.needs.push(need);
        }
    }

    fn path(&self, last: usize) -> impl Iterator<Item = &Need> {
        std::iter::successors(Some(&self.needs[last]), |need| Some(&self.needs[need.from?]))
    }

    /// Makes the changes that lead to a need, and `last`, which meets it.
    fn follow(&self, at: usize, last: Option<Change>, schedules: &mut Schedules<'_>) -> bool {
        // A path that passes one place twice may not have the room there that it has counted on.
        let places = Vec::from_iter(self.path(at).map(|need| (need.node, need.t)));
        let changes =
            Vec::from_iter(self.path(at).flat_map(|need| need.changes).flatten().chain(last));
        (1..places.len()).all(|at| !places[..at].contains(&places[at])) && schedules.make(&changes)
    }
}

impl Paths {
    pub fn new(Fleet { assets, network, .. }: Fleet<'_>) -> Self {
        let mut children = vec![Vec::new(); network.nodes.len()];
        let mut resources = children.clone();
        for (at, node) in network.nodes.iter().enumerate() {
            node.parent.into_iter().for_each(|parent| children[parent].push(at));
        }
        let mut by_cost = Vec::from_iter(0..assets.len());
        by_cost.sort_by(|&a, &b| assets[a].cost.total_cmp(&assets[b].cost));
        by_cost.into_iter().for_each(|index| resources[assets[index].node].push(index));
        Self { children, resources, work_left: LEAST_WORK + WORK_FOR_A_RESOURCE * assets.len() }
    }

    /// Narrows each gap to no less than `left`.
    pub fn close_gaps(&mut self, schedules: &mut Schedules<'_>, left: &[Kw]) {
        for way in [1, -1] {
            while self.close_one(schedules, left, way) {}
        }
    }

    fn close_one(&mut self, schedules: &mut Schedules<'_>, left: &[Kw], way: Kw) -> bool {
        let (network, intervals) = (schedules.fleet.network, left.len());
        let gaps = Vec::from_iter((0..intervals).filter(|&t| way * schedules.gap(t) > left[t]));
        if gaps.is_empty() {
            return false;
        }
        self.work_left = self.work_left.saturating_sub(network.nodes.len() * intervals);
        let least = vec![vec![LARGEST_NEED + 1; intervals]; network.nodes.len()];
        let mut frontier = Frontier { needs: Vec::new(), waiting: VecDeque::new(), least };
        gaps.into_iter().for_each(|t| {
            frontier.add(Need { node: network.root(), t, kw: way, from: None, changes: None })
        });

        while let Some(at) = frontier.waiting.pop_front().filter(|_| self.work_left > 0) {
            let Need { node, t, kw, .. } = frontier.needs[at];
            if node == network.root()
                && -way * schedules.gap(t) >= kw.abs()
                && frontier.follow(at, None, schedules)
            {
                return true;
            }
            for &index in &self.resources[node] {
                let change = Change { index, t, kw };
                self.work_left = self.work_left.saturating_sub(1);
                if schedules.headroom(change) != kw {
                    continue;
                }
                self.work_left = self.work_left.saturating_sub(intervals);
                if schedules.can_afford(change) && frontier.follow(at, Some(change), schedules) {
                    return true;
                }
                if !frontier
                    .path(at)
                    .any(|need| need.changes.is_some_and(|it| it[0].index == index))
                {
                    pass_on(schedules, change, at, &mut frontier);
                }
            }
            let has_room =
                |node: usize, kw| network.nodes[node].room(t, schedules.flows[node][t], kw) == kw;
            let above = network.nodes[node].parent.filter(|_| has_room(node, -kw));
            for node in self.children[node]
                .iter()
                .copied()
                .filter(|&child| has_room(child, kw))
                .chain(above)
            {
                frontier.add(Need { node, t, kw, from: Some(at), changes: None });
            }
        }
        false
    }
}

/// Adds the needs that arise if a resource makes that change, and makes up for it in another interval.
fn pass_on(schedules: &Schedules<'_>, first: Change, from: usize, frontier: &mut Frontier) {
    let (index, intervals) = (first.index, schedules.fleet.intervals());
    let (asset, spare) = (schedules.fleet.assets[index], &schedules.spare[index]);
    let (rise, delivered) = schedules.effect(first);
    // `between` is what the level has to spare from the earlier change until the later one.
    let mut add = |t: usize, between: (f64, f64)| {
        for kw in [first.kw, first.kw + first.kw.signum()] {
            let second = Change { index, t, kw: -kw };
            if !frontier.is_new(asset.node, t, kw) || schedules.headroom(second) != -kw {
                return;
            }
            let (other_rise, other_delivered) = schedules.effect(second);
            if holds(between, if t < first.t { other_rise } else { rise })
                && spare
                    .onward
                    .get(t.max(first.t))
                    .is_none_or(|&spare| holds(spare, rise + other_rise))
                && schedules.can_deliver(index, delivered + other_delivered)
            {
                frontier.add(Need {
                    node: asset.node,
                    t,
                    kw,
                    from: Some(from),
                    changes: Some([first, second]),
                });
            }
        }
    };
    let with = |between: (f64, f64), t: usize| {
        spare.then.get(t).map_or(between, |it| (between.0.min(it.0), between.1.min(it.1)))
    };
    let mut between = (f64::INFINITY, f64::INFINITY);
    for t in first.t + 1..intervals {
        between = with(between, t - 1);
        if !holds(between, rise) {
            break;
        }
        add(t, between);
    }
    between = (f64::INFINITY, f64::INFINITY);
    for t in (0..first.t).rev() {
        between = with(between, t);
        add(t, between);
    }
}
