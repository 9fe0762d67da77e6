//! States the dispatch as a linear programme: a block for each resource, joined at the connections.
//!
//! Whatever can be out of reach has a column that makes up for it at a high price, so the programme
//! always has a solution.

mod resource;
mod runs;

use super::lp::{Block, Column, Entry};
use super::patterns::Pattern;
use crate::dispatch::fleet::{ExactAsset, Fleet};
use crate::dispatch::network::Node;
use crate::dispatch::prices;
use crate::dispatch::sums::OVERSHOOT_WEIGHT;
use crate::dispatch::threads;
use crate::whole::Kw;

/// Each priority is priced this many times as high as the next.
const PRECEDENCE: f64 = 8.0;

/// What holds for every programme of one fleet.
#[derive(Clone, Debug)]
pub struct Model<'a> {
    pub fleet: Fleet<'a>,
    /// Each resource's power, less what its connections could never take.
    pub powers: Vec<Span>,
    pub prices: Prices,
    /// As far as the fleet's power reaches. The rest is missed by every plan.
    pub target: Vec<f64>,
    reach: Span,
}

/// The least and the most power in each interval.
#[derive(Clone, Debug)]
pub struct Span {
    pub least: Vec<Kw>,
    pub most: Vec<Kw>,
}

/// Of a kW or a kW-interval that is missing, from the cheapest up.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// The largest of the resources' own costs.
    pub dearest: f64,
    pub shortfall: f64,
    end_level: f64,
    ready_level: f64,
    overload: f64,
    /// Of a run or a ramp from the past that is broken off.
    pub broken_off: f64,
    /// Of a run's least power. A plan that pays it cannot be carried out.
    pub least_power: f64,
}

/// How one programme differs from another.
#[derive(Clone, Copy, Debug)]
pub struct Terms<'a> {
    pub patterns: &'a [Pattern],
    /// If above zero, what a store's losses cost. Nothing then earns by delivering.
    pub loss_price: f64,
    /// For each resource that may go only one way: whether that is delivery, in each interval.
    pub ways: &'a [Option<Vec<bool>>],
}

/// What a column stands for, with the place of its resource.
#[derive(Clone, Copy, Debug)]
pub enum Label {
    Delivered(usize),
    Absorbed(usize),
    /// What it lacks of its least power.
    Lacking(usize),
    /// It runs to the share of the given value.
    Running(usize, f64),
    /// What is missed, at its price.
    Missed,
    Other,
}

/// Blocks that enter one row, and what they can add up to.
struct Parts {
    blocks: Vec<Block<Label>>,
    reach: Span,
}

impl Span {
    fn zero(intervals: usize) -> Self {
        Self { least: vec![0; intervals], most: vec![0; intervals] }
    }

    fn add(&mut self, other: &Self) {
        self.least.iter_mut().zip(&other.least).for_each(|(sum, kw)| *sum += kw);
        self.most.iter_mut().zip(&other.most).for_each(|(sum, kw)| *sum += kw);
    }
}

impl<'a> Model<'a> {
    /// `penalty_factor` raises the price of all that is missed.
    pub fn new(fleet: Fleet<'a>, penalty_factor: f64) -> Self {
        let Fleet { assets, network, target } = fleet;
        let least = network.flows(assets.iter().map(|it| (it.node, &it.min)));
        let most = network.flows(assets.iter().map(|it| (it.node, &it.max)));
        let power = |asset: &ExactAsset| {
            let mut span = Span { least: asset.min.clone(), most: asset.max.clone() };
            for node in network.upward(asset.node) {
                for t in 0..target.len() {
                    let (lowest, highest) = network.nodes[node].hard_bounds(t);
                    span.least[t] = span.least[t].max(lowest - (most[node][t] - asset.max[t]));
                    span.most[t] = span.most[t].min(highest - (least[node][t] - asset.min[t]));
                }
            }
            if let Some(deliverable) = asset.deliverable {
                span.most.iter_mut().for_each(|most| *most = deliverable.min(*most));
            }
            span
        };
        let reach =
            Span { least: least[network.root()].clone(), most: most[network.root()].clone() };
        Self {
            powers: threads::map(assets.len(), |index| power(assets[index])),
            prices: Prices::new(fleet, penalty_factor),
            target: series(target.len(), |t| target[t].clamp(reach.least[t], reach.most[t]) as f64),
            reach,
            fleet,
        }
    }

    pub fn programme(&self, terms: Terms<'_>) -> Block<Label> {
        let (Fleet { assets, network, .. }, intervals) = (self.fleet, self.fleet.intervals());
        let none = |_| Parts { blocks: Vec::new(), reach: Span::zero(intervals) };
        let mut below = Vec::from_iter(network.nodes.iter().map(none));
        let blocks = threads::map(assets.len(), |index| resource::block(self, index, terms));
        for ((asset, block), power) in assets.iter().zip(blocks).zip(&self.powers) {
            below[asset.node].blocks.extend(block);
            below[asset.node].reach.add(power);
        }
        for (at, node) in network.nodes.iter().enumerate() {
            let Some(parent) = node.parent else { break };
            let parts = self.through(node, std::mem::replace(&mut below[at], none(node)));
            below[parent].blocks.extend(parts.blocks);
            below[parent].reach.add(&parts.reach);
        }
        self.pool(below.pop().expect("the pool is a node").blocks)
    }

    /// What a connection's parent sees of the parts below it. One that cannot bind has no row.
    fn through(&self, node: &Node, Parts { blocks, reach }: Parts) -> Parts {
        let intervals = self.fleet.intervals();
        let within_reach = |t: usize, kw: Kw| kw.clamp(reach.least[t], reach.most[t]);
        let most = Vec::from_iter((0..intervals).map(|t| within_reach(t, node.most[t])));
        let least =
            Vec::from_iter((0..intervals).map(|t| within_reach(t, node.least[t]).min(most[t])));
        if least == reach.least && most == reach.most {
            return Parts { blocks, reach };
        }
        let mut block = Block::joining(blocks, vec![0.0; intervals]);
        let row = block.rows.len() - 1;
        let flow = |label, sign: f64, cost, most| Column {
            upward: sign,
            ..column(label, most, cost, vec![Entry::new(row, 0, -sign)])
        };
        block.add(Column {
            least: series(intervals, |t| least[t] as f64),
            ..flow(Label::Other, 1.0, 0.0, series(intervals, |t| most[t] as f64))
        });
        let price = self.prices.overload;
        block.add(flow(Label::Missed, -1.0, price, series(intervals, |t| least[t].max(0) as f64)));
        block.add(flow(Label::Missed, 1.0, price, series(intervals, |t| -most[t].min(0) as f64)));
        let reach = Span {
            least: least.iter().map(|&kw| kw.min(0)).collect(),
            most: most.iter().map(|&kw| kw.max(0)).collect(),
        };
        Parts { blocks: vec![block], reach }
    }

    /// The row that makes up the target, with imbalance if need be.
    fn pool(&self, blocks: Vec<Block<Label>>) -> Block<Label> {
        let mut block = Block::joining(blocks, self.target.clone());
        let (row, intervals, price) =
            (block.rows.len() - 1, self.target.len(), self.prices.shortfall);
        for sign in [1.0, -1.0] {
            let missed =
                |most, cost| column(Label::Missed, most, cost, vec![Entry::new(row, 0, sign)]);
            let beyond = if sign > 0.0 { &self.reach.least } else { &self.reach.most };
            block.add(missed(series(intervals, |t| (sign * self.target[t]).max(0.0)), price));
            block.add(missed(
                series(intervals, |t| beyond[t].abs() as f64 + 1.0),
                OVERSHOOT_WEIGHT as f64 * price,
            ));
        }
        block
    }
}

impl Prices {
    fn new(fleet: Fleet<'_>, penalty_factor: f64) -> Self {
        let dearest = prices::dearest(fleet.assets);
        let shortfall = penalty_factor * prices::penalty(fleet.assets, dearest);
        let losses = prices::worst_round_trip(fleet.assets);
        let end_level = PRECEDENCE * losses * shortfall;
        let ready_level = PRECEDENCE * end_level;
        let overload = PRECEDENCE * losses * ready_level;
        let broken_off = PRECEDENCE * PRECEDENCE * overload;
        Self {
            dearest,
            shortfall,
            end_level,
            ready_level,
            overload,
            broken_off,
            least_power: PRECEDENCE * broken_off,
        }
    }
}

fn series(intervals: usize, value: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..intervals).map(value).collect()
}

/// One that goes from zero up, at one cost, and stays within its block.
fn column(label: Label, most: Vec<f64>, cost: f64, entries: Vec<Entry>) -> Column<Label> {
    Column {
        label,
        least: vec![0.0; most.len()],
        cost: vec![cost; most.len()],
        most,
        entries,
        upward: 0.0,
    }
}

/// The entries of a stock, which a row carries from each interval to the next.
fn carried(row: usize, factor: f64) -> Vec<Entry> {
    vec![Entry::new(row, 0, factor), Entry::new(row, 1, -factor)]
}
