//! The resources that compete for connections, and what those connections let through.
//!
//! A connection that the power below it can never fill is left out.

use rust_decimal::RoundingStrategy;
use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, Grid, GridNode};

use super::local_price::PENALTY_PRICE;
use super::merit_order::{MeritOrder, Span, Ticks, UNBOUNDED, power_limits, whole_thousandths};
use crate::float::thousandths;
use crate::whole::{Kw, kilowatts};

/// A tree of connections that can bind, with all the resources below it.
#[derive(Debug, Default)]
pub struct Cluster {
    /// Each comes before its parent, and the last has none.
    pub nodes: Vec<Node>,
    pub members: Vec<Member>,
}

#[derive(Debug)]
pub struct Node {
    parent: Option<usize>,
    /// For the sum of the set-points below it. Where load overloads it, the least is above zero.
    pub limits: Vec<Span>,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// Its place in the fleet.
    pub asset: usize,
    pub node: usize,
}

pub fn clusters(assets: &[&Asset], grid: &Grid) -> Vec<Cluster> {
    let mut limits = binding_limits(assets, grid);
    // For each of the grid's nodes: the cluster and the node that bind it first, parents first.
    let mut seats: Vec<Option<(usize, usize)>> = vec![None; limits.len()];
    let mut clusters: Vec<Cluster> = Vec::new();
    for (at, node) in grid.nodes().iter().enumerate().rev() {
        let above = node.parent.and_then(|parent| seats[parent]);
        seats[at] = limits[at].take().map_or(above, |limits| {
            let cluster = above.map_or(clusters.len(), |(cluster, _)| cluster);
            clusters.resize_with(clusters.len().max(cluster + 1), Cluster::default);
            let nodes = &mut clusters[cluster].nodes;
            nodes.push(Node { parent: above.map(|(_, parent)| parent), limits });
            Some((cluster, nodes.len() - 1))
        });
    }
    for (asset, it) in assets.iter().enumerate() {
        let seat = grid.upward(it.connection.as_ref()).next().and_then(|node| seats[node]);
        if let Some((cluster, node)) = seat {
            clusters[cluster].members.push(Member { asset, node });
        }
    }
    clusters.iter_mut().for_each(Cluster::put_parents_last);
    clusters
}

/// The limits of each node that has resources below it which could pass them.
fn binding_limits(assets: &[&Asset], grid: &Grid) -> Vec<Option<Vec<Span>>> {
    fn widen(sums: &mut Vec<Span>, spans: impl ExactSizeIterator<Item = Span>) {
        sums.resize(spans.len(), (0, 0));
        sums.iter_mut().zip(spans).for_each(|(sum, it)| *sum = (sum.0 + it.0, sum.1 + it.1));
    }
    let mut reach = vec![Vec::new(); grid.nodes().len()];
    for asset in assets {
        if let Some(node) = grid.upward(asset.connection.as_ref()).next() {
            widen(&mut reach[node], (0..asset.max_mw.len()).map(|at| power_limits(asset, at)));
        }
    }
    let of_node = |(at, node): (usize, &GridNode)| {
        let below = std::mem::take(&mut reach[at]);
        let limits: Vec<Span> = (0..below.len()).map(|step| whole_limits(node, step)).collect();
        let pairs = || below.iter().zip(&limits);
        if let Some(parent) = node.parent.filter(|_| !below.is_empty()) {
            let passed = pairs().map(|(it, limit)| (it.0.max(limit.0.min(0)), it.1.min(limit.1)));
            widen(&mut reach[parent], passed);
        }
        let binds = pairs().any(|(it, limit)| it.0 < limit.0 || it.1 > limit.1);
        binds.then_some(limits)
    };
    grid.nodes().iter().enumerate().map(of_node).collect()
}

fn whole_limits(node: &GridNode, step: usize) -> Span {
    let at_least = |mw: Mw| whole_thousandths(mw.value(), RoundingStrategy::ToPositiveInfinity);
    let most = node.most_mw.as_ref().map_or(UNBOUNDED, |most| kilowatts(most[step]));
    (node.least_mw.as_ref().map_or(-UNBOUNDED, |least| at_least(least[step]).min(most)), most)
}

impl Cluster {
    fn put_parents_last(&mut self) {
        let last = self.nodes.len() - 1;
        self.nodes.reverse();
        self.nodes.iter_mut().filter_map(|it| it.parent.as_mut()).for_each(|at| *at = last - *at);
        self.members.iter_mut().for_each(|member| member.node = last - member.node);
    }

    /// The nodes that a member hangs below, nearest first.
    pub fn upward(&self, member: usize) -> impl Iterator<Item = usize> + use<'_> {
        std::iter::successors(Some(self.members[member].node), |&node| self.nodes[node].parent)
    }

    /// What `offer` puts in for each member, gathered at its node.
    fn gathered(&self, mut offer: impl FnMut(usize, &mut MeritOrder)) -> Vec<MeritOrder> {
        let mut orders = vec![MeritOrder::default(); self.nodes.len()];
        self.members.iter().enumerate().for_each(|(at, it)| offer(at, &mut orders[it.node]));
        orders
    }

    /// As much of the members' offers as gets through to the market at any price.
    /// `made_firm` is told what the connections cannot do without.
    pub fn merit_order(
        &self,
        interval: usize,
        offer: impl FnMut(usize, &mut MeritOrder),
        mut made_firm: impl FnMut(usize, Kw),
    ) -> MeritOrder {
        let (mut orders, mut all) = (self.gathered(offer), MeritOrder::default());
        for (at, node) in self.nodes.iter().enumerate() {
            let mut order = std::mem::take(&mut orders[at]);
            order.clip(node.limits[interval], &mut made_firm);
            node.parent.map_or(&mut all, |parent| &mut orders[parent]).merge(order);
        }
        all
    }

    /// The market at `price` and the other members' offers, as they reach one member.
    pub fn seen_by(
        &self,
        member: usize,
        interval: usize,
        price: Ticks,
        mut offer: impl FnMut(usize, &mut MeritOrder),
    ) -> MeritOrder {
        let mut orders = self.gathered(|at, order| {
            if at != member {
                offer(at, order);
            }
        });
        let path = Vec::from_iter(self.upward(member));
        for (at, node) in self.nodes.iter().enumerate().filter(|(at, _)| !path.contains(at)) {
            let mut order = std::mem::take(&mut orders[at]);
            order.clip(node.limits[interval], |_, _| {});
            orders[node.parent.expect("the top is on every path")].merge(order);
        }
        let mut others = MeritOrder { base: -UNBOUNDED, offers: Vec::new() };
        others.sell(member, 2 * UNBOUNDED, price);
        for &at in path.iter().rev() {
            let (least, most) = self.nodes[at].limits[interval];
            others.clip((-most, -least), |_, _| {});
            // An overload may be left unrelieved, where nothing can relieve it.
            others.sell(member, least, thousandths(PENALTY_PRICE));
            others.merge(std::mem::take(&mut orders[at]));
        }
        others
    }
}
