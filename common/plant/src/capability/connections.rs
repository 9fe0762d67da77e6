//! Connections form a tree, and each bounds the sum of the set-points below it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::iter::successors;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::connection::GridConnection;
use vppflow_domain::id::Id;
use vppflow_domain::limits::CONNECTIONS_IN_A_ROW;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::{PowerLimit, Resource};
use vppflow_domain::units::{Hours, Money, Mw, Price};

use crate::{Asset, FleetCapability};

/// A pool's connections, as they were given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Connections(pub BTreeMap<Id, Arc<GridConnection>>);

/// The connections laid on the intervals that are still open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grid {
    nodes: Vec<GridNode>,
    places: BTreeMap<Id, usize>,
    /// The retail price at each node that is a site behind one meter. None is below another.
    tariffs: BTreeMap<usize, Price>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GridNode {
    pub id: Id,
    /// A later node.
    pub parent: Option<usize>,
    /// Its own load, and the loads below it.
    pub load_mw: Vec<Mw>,
    /// The least that the set-points below it should add up to: the load less `import_mw`. Where
    /// that is above zero, load alone overloads it. They then come as near as they can, and never
    /// add up to less than zero.
    pub least_mw: Option<Vec<Mw>>,
    /// The most that they may add up to: the load and `export_mw`. It is never below zero.
    pub most_mw: Option<Vec<Mw>>,
}

impl Connections {
    /// That connection, and then each one above it.
    pub fn upward<'a>(
        &'a self,
        id: Option<&Id>,
    ) -> impl Iterator<Item = &'a GridConnection> + use<'a> {
        let find = |id: Option<&Id>| self.0.get(id?).map(Arc::as_ref);
        successors(find(id), move |it| find(it.parent.as_ref()))
    }

    /// Refuses a connection that does not lead up to the grid, and one meter behind another.
    pub fn check_tree(&self) -> Result<(), Refusal> {
        for GridConnection { id, parent, .. } in self.0.values().map(Arc::as_ref) {
            if let Some(parent) = parent.as_ref().filter(|it| !self.0.contains_key(*it)) {
                return Err(unknown_connection(parent, format_args!("The `parent` of {id}")));
            }
            if self.upward(Some(id)).nth(CONNECTIONS_IN_A_ROW).is_some() {
                let cause = format!(
                    "The parents of {id} go round in a circle, or more than {CONNECTIONS_IN_A_ROW} are in a row"
                );
                return Err(Refusal::because(Code::InvalidValue, cause)
                    .remedy("Leave `parent` out of the connection that is nearest to the grid."));
            }
            let mut metered = self.upward(Some(id)).filter(|it| it.retail_price_per_mwh.is_some());
            if let Some((inner, outer)) = metered.next().zip(metered.next()) {
                let (inner, outer) = (&inner.id, &outer.id);
                let cause =
                    format!("{inner} hangs below {outer}, and both have a `retail_price_per_mwh`");
                return Err(Refusal::because(Code::InvalidValue, cause)
                    .remedy("Give it only for the connection whose meter the supplier bills."));
            }
        }
        Ok(())
    }

    /// What the connections above a resource let it draw in an interval of an ordinary day, if
    /// nothing else below them works.
    pub fn import_room(&self, resource: &Resource, slot: usize) -> Mw {
        let (mut load, mut room) = (Mw::ZERO, Mw::LARGEST);
        for connection in self.upward(resource.connection_id.as_ref()) {
            load += connection.load_mw.as_ref().map_or(Mw::ZERO, |it| it.at(slot));
            room = connection.import_mw.as_ref().map_or(room, |it| room.min(it.at(slot) - load));
        }
        room.max(Mw::ZERO)
    }
}

impl FromIterator<GridConnection> for Connections {
    fn from_iter<I: IntoIterator<Item = GridConnection>>(all: I) -> Self {
        Self(all.into_iter().map(|it| (it.id.clone(), it.into())).collect())
    }
}

pub fn unknown_connection(id: &Id, path: impl Display) -> Refusal {
    Refusal::at(
        Code::UnknownConnection,
        path,
        format!("names {id}, which is not a connection of the pool"),
    )
    .remedy("Check the id, or give it among `connections`.")
}

impl Grid {
    /// Each node comes before its parent.
    pub fn new(nodes: Vec<GridNode>) -> Self {
        let places = nodes.iter().enumerate().map(|(at, node)| (node.id.clone(), at)).collect();
        Self { nodes, places, tariffs: BTreeMap::new() }
    }

    pub fn with_tariffs(self, tariffs: BTreeMap<usize, Price>) -> Self {
        Self { tariffs, ..self }
    }

    pub const fn tariffs(&self) -> &BTreeMap<usize, Price> {
        &self.tariffs
    }

    /// The node with a tariff that an asset hangs below.
    pub fn site_of(&self, asset: &Asset) -> Option<usize> {
        self.upward(asset.connection.as_ref()).find(|node| self.tariffs.contains_key(node))
    }

    /// At each node with a tariff: the sum of the set-points, up to the load in whole kW.
    pub fn own_use(&self, assets: &[Asset], setpoints: &[Vec<Mw>]) -> BTreeMap<usize, Vec<Mw>> {
        if self.tariffs.is_empty() {
            return BTreeMap::new();
        }
        let sums = self.sums(assets.iter().zip(setpoints.iter().map(Vec::as_slice)));
        let used = |node: usize| {
            let pairs = sums[node].iter().zip(&self.nodes[node].load_mw);
            pairs.map(|(&sum, load)| sum.min(load.truncated())).collect()
        };
        self.tariffs.keys().map(|&node| (node, used(node))).collect()
    }

    /// For each site, how much more that own use is worth at its tariff than at `prices`.
    pub fn own_use_gains(
        &self,
        assets: &[Asset],
        setpoints: &[Vec<Mw>],
        hours: Hours,
        prices: &[Price],
    ) -> BTreeMap<Id, Money> {
        let of_site = |(node, used): (usize, Vec<Mw>)| {
            let gain = |(&mw, &price): (&Mw, &Price)| mw * hours * (self.tariffs[&node] - price);
            (self.nodes[node].id.clone(), used.iter().zip(prices).map(gain).sum())
        };
        self.own_use(assets, setpoints).into_iter().map(of_site).collect()
    }

    /// What is left of it beside flows that are settled. `sums` has them for each node.
    pub fn beside(mut self, sums: &[Vec<Mw>]) -> Self {
        for (at, (node, sums)) in self.nodes.iter_mut().zip(sums).enumerate() {
            for bound in node.least_mw.iter_mut().chain(&mut node.most_mw) {
                bound.iter_mut().zip(sums).for_each(|(mw, &sum)| *mw -= sum);
            }
            if self.tariffs.contains_key(&at) {
                node.load_mw.iter_mut().zip(sums).for_each(|(mw, &sum)| *mw -= sum.min(*mw));
            }
        }
        self
    }

    /// The same with more nodes at its leaves. Their parents count from the present first node.
    pub(super) fn with_leaves(self, leaves: Vec<GridNode>) -> Self {
        let added = leaves.len();
        let mut nodes = [leaves, self.nodes].concat();
        nodes.iter_mut().flat_map(|it| &mut it.parent).for_each(|parent| *parent += added);
        let tariffs = self.tariffs.into_iter().map(|(node, price)| (node + added, price));
        Self::new(nodes).with_tariffs(tariffs.collect())
    }

    pub(super) fn nodes_mut(&mut self) -> &mut [GridNode] {
        &mut self.nodes
    }

    pub fn nodes(&self) -> &[GridNode] {
        &self.nodes
    }

    /// The nodes that an asset hangs below, nearest first.
    pub fn upward(&self, connection: Option<&Id>) -> impl Iterator<Item = usize> + use<'_> {
        successors(connection.map(|id| self.places[id]), |&node| self.nodes[node].parent)
    }

    /// The sum of the assets' set-points below each node.
    pub fn sums<'a>(&self, rows: impl IntoIterator<Item = (&'a Asset, &'a [Mw])>) -> Vec<Vec<Mw>> {
        let mut sums = Vec::from_iter(self.nodes.iter().map(|it| vec![Mw::ZERO; it.load_mw.len()]));
        for (asset, row) in rows {
            for node in self.upward(asset.connection.as_ref()) {
                sums[node].iter_mut().zip(row).for_each(|(sum, &mw)| *sum += mw);
            }
        }
        sums
    }

    /// The most that the assets can absorb together in an interval, and deliver, by power alone.
    pub fn reach(&self, assets: &[Asset], step: usize) -> (Mw, Mw) {
        let root = self.nodes.len();
        let mut below = vec![(Mw::ZERO, Mw::ZERO); root + 1];
        let add = |sum: &mut (Mw, Mw), least: Mw, most: Mw| *sum = (sum.0 + least, sum.1 + most);
        for asset in assets {
            let node = self.upward(asset.connection.as_ref()).next().unwrap_or(root);
            add(&mut below[node], asset.min_mw[step], asset.max_mw[step]);
        }
        for (at, node) in self.nodes.iter().enumerate() {
            let (least, most) = below[at];
            let least =
                node.least_mw.as_ref().map_or(least, |it| least.max(it[step].min(Mw::ZERO)));
            let most = node.most_mw.as_ref().map_or(most, |it| most.min(it[step]));
            add(&mut below[node.parent.unwrap_or(root)], least, most);
        }
        below[root]
    }
}

impl FleetCapability {
    /// The connections from the interval `from` on.
    pub fn grid(&self, from: usize) -> Grid {
        let all = &self.known.connections;
        let mut deepest_first = Vec::from_iter(all.0.values());
        deepest_first.sort_by_cached_key(|it| Reverse(all.upward(Some(&it.id)).count()));
        let node = |it: &&Arc<GridConnection>| GridNode {
            id: it.id.clone(),
            parent: None,
            load_mw: self.load(it, from),
            least_mw: None,
            most_mw: None,
        };
        let Grid { mut nodes, places, mut tariffs } =
            Grid::new(deepest_first.iter().map(node).collect());
        for (at, given) in deepest_first.into_iter().enumerate() {
            let (node, later) = nodes[at..].split_first_mut().expect("it is in the list");
            let beside_the_load = |limit: &PowerLimit, apply: fn(Mw, Mw) -> Mw| {
                let loads = node.load_mw.iter().zip(&self.slots[from..]);
                Vec::from_iter(loads.map(|(&load, &slot)| apply(load, limit.at(slot))))
            };
            let least =
                given.import_mw.as_ref().map(|it| beside_the_load(it, |load, mw| load - mw));
            let most = given.export_mw.as_ref().map(|it| beside_the_load(it, |load, mw| load + mw));
            (node.least_mw, node.most_mw) = (least, most);
            tariffs.extend(given.retail_price_per_mwh.map(|price| (at, price)));
            node.parent = given.parent.as_ref().map(|parent| places[parent]);
            if let Some(parent) = node.parent {
                let sums = later[parent - at - 1].load_mw.iter_mut();
                sums.zip(&node.load_mw).for_each(|(sum, &mw)| *sum += mw);
            }
        }
        self.leave_room(Grid { nodes, places, tariffs }, from)
    }

    /// The whole load at each site with a tariff, if any of it is among the `readings` of the
    /// connections' own loads. The rest is as it was expected.
    pub fn measured_site_loads(&self, readings: &BTreeMap<Id, Arc<[Mw]>>) -> BTreeMap<Id, Vec<Mw>> {
        let (all, grid, mut sites) = (&self.known.connections, self.grid(0), BTreeMap::new());
        for (id, measured) in readings.iter().filter(|(_, mw)| !mw.is_empty()) {
            let site = all.upward(Some(id)).find(|it| it.retail_price_per_mwh.is_some());
            let Some(site) = site.map(|it| &it.id) else { continue };
            let expected = || grid.nodes[grid.places[site]].load_mw.clone();
            let whole: &mut Vec<Mw> = sites.entry(site.clone()).or_insert_with(expected);
            for (at, own) in self.load(&all.0[id], 0).into_iter().enumerate() {
                whole[at] += measured[at] - own;
            }
        }
        sites
    }

    /// A connection's own load, without those below it.
    fn load(&self, connection: &GridConnection, from: usize) -> Vec<Mw> {
        if let Some(expected) = self.known.forecasts.connections.get(&connection.id) {
            return expected.mw[from..].to_vec();
        }
        let given = |&slot: &usize| connection.load_mw.as_ref().map_or(Mw::ZERO, |it| it.at(slot));
        self.slots[from..].iter().map(given).collect()
    }

    pub(super) fn import_room(&self, resource: &Resource, slot: usize) -> Mw {
        self.known.connections.import_room(resource, slot)
    }
}
