//! Sets aside what each site behind one meter uses itself, before anything is traded.
//!
//! A site is planned as if it had to cover all its load, with its supplier as one more generator
//! that costs the tariff, and as if a sale earned nothing. No market price enters, so the bid and
//! each plan set aside the same, for as long as the sun, the load and the levels stay the same.

use std::collections::BTreeMap;

use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_plant::{Asset, Departure, EnergyStore, Grid, GridNode};

use super::{Horizon, in_whole_kw};

/// A purchase tomorrow counts so many thousandths of one today, so that today's load comes first.
const TOMORROWS_WEIGHT: i64 = 990;

/// A fleet and its connections over a whole day. Its morning stands in for tomorrow's.
pub type WholeDay<'a> = (&'a [Asset], &'a Grid);

/// The fleet as the market may use it.
#[derive(Debug)]
pub struct SetAside {
    /// A site's stores end the day with what its load needs until the sun is back.
    pub assets: Vec<Asset>,
    /// Each site delivers its own use, and more only where that covers all its load.
    pub grid: Grid,
    /// By node.
    pub mw: BTreeMap<usize, Vec<Mw>>,
}

impl SetAside {
    /// `None` where no connection has a tariff. Without `whole_day`, nothing is kept for tomorrow.
    pub fn of(
        assets: &[Asset],
        grid: &Grid,
        hours: Hours,
        whole_day: Option<WholeDay<'_>>,
    ) -> Option<Self> {
        let today = grid.nodes()[*grid.tariffs().keys().next()?].load_mw.len();
        let (tomorrow, tomorrows_grid) = whole_day.unwrap_or((assets, grid));
        let ahead = whole_day.map_or(0, |_| tomorrows_grid.nodes()[0].load_mw.len() / 2);
        let places =
            Vec::from_iter((0..assets.len()).filter(|&at| grid.site_of(&assets[at]).is_some()));
        let mut fleet = Vec::from_iter(
            places.iter().map(|&at| extended(&assets[at], &tomorrow[at], ahead, hours)),
        );
        let nodes = grid.nodes().iter().zip(tomorrows_grid.nodes());
        let mut nodes = Vec::from_iter(nodes.map(|(node, next)| extended_node(node, next, ahead)));
        let suppliers = supply(&mut nodes, grid, &fleet, today);
        fleet.extend(suppliers);

        let (zeros, fleet) = (vec![0.0; today + ahead], Vec::from_iter(&fleet));
        let horizon = Horizon { hours, prices: &zeros, day_after: &[] };
        let planned = in_whole_kw(&fleet, &Grid::new(nodes), &horizon);
        let (mut kept, mut setpoints) = (assets.to_vec(), vec![Vec::new(); assets.len()]);
        for ((&at, asset), mut own) in places.iter().zip(fleet).zip(planned) {
            if let Some((store, levels)) = kept[at].store.as_mut().zip(asset.levels(&own, hours)) {
                let lowest = levels[today..].iter().copied().min().unwrap_or_default();
                let for_the_night = (levels[today] - lowest + store.floor).truncated();
                store.end_level = store.end_level.max(for_the_night);
            }
            own.truncate(today);
            setpoints[at] = own;
        }
        Some(Self::with(kept, grid, grid.own_use(assets, &setpoints)))
    }

    pub fn with(assets: Vec<Asset>, grid: &Grid, mw: BTreeMap<usize, Vec<Mw>>) -> Self {
        let mut nodes = grid.nodes().to_vec();
        for (&at, used) in &mw {
            let node = &mut nodes[at];
            let most = |(step, &mw): (usize, &Mw)| match mw < node.load_mw[step].truncated() {
                true => mw.max(Mw::ZERO),
                false => node.most_mw.as_ref().map_or(Mw::LARGEST, |most| most[step]),
            };
            node.most_mw = Some(used.iter().enumerate().map(most).collect());
            node.least_mw = Some(used.clone());
        }
        Self { assets, grid: Grid::new(nodes), mw }
    }

    pub fn total(&self, step: usize) -> Mw {
        self.mw.values().map(|used| used[step]).sum()
    }
}

fn joined(today: &[Mw], tomorrow: &[Mw], ahead: usize) -> Vec<Mw> {
    [today, &tomorrow[..ahead]].concat()
}

/// With the first intervals of tomorrow, and room for the kW that a later rounding may add.
fn extended(asset: &Asset, tomorrow: &Asset, ahead: usize, hours: Hours) -> Asset {
    let mut longer = Asset {
        min_mw: joined(&asset.min_mw, &tomorrow.min_mw, ahead),
        max_mw: joined(&asset.max_mw, &tomorrow.max_mw, ahead),
        ..asset.clone()
    };
    if let Some(EnergyStore { capacity, level, end_level, .. }) = &mut longer.store {
        let needed =
            asset.departures.iter().fold(*level.max(end_level), |most, it| most.max(it.ready));
        *capacity = (*capacity - Mw::thousandths(1) * hours).max(needed).min(*capacity);
        let midnight = Departure { step: asset.max_mw.len(), ready: *end_level, uses: Mwh::ZERO };
        longer.departures.extend((ahead > 0).then_some(midnight));
    }
    longer
}

fn extended_node(node: &GridNode, tomorrow: &GridNode, ahead: usize) -> GridNode {
    let limit = |side: fn(&GridNode) -> &Option<Vec<Mw>>| {
        side(node).as_ref().zip(side(tomorrow).as_ref()).map(|(it, next)| joined(it, next, ahead))
    };
    GridNode {
        id: node.id.clone(),
        parent: node.parent,
        load_mw: joined(&node.load_mw, &tomorrow.load_mw, ahead),
        least_mw: limit(|it| &it.least_mw),
        most_mw: limit(|it| &it.most_mw),
    }
}

/// Has each site stand alone and cover its load. Gives its suppliers, for today and for tomorrow.
fn supply(nodes: &mut [GridNode], grid: &Grid, fleet: &[Asset], today: usize) -> Vec<Asset> {
    let mut by_site = BTreeMap::<usize, Vec<&Asset>>::new();
    for asset in fleet {
        by_site.entry(grid.site_of(asset).expect("it is at a site")).or_default().push(asset);
    }
    let mut suppliers = Vec::new();
    for (at, own) in by_site {
        let (node, tariff) = (&mut nodes[at], grid.tariffs()[&at]);
        let load = Vec::from_iter(node.load_mw.iter().map(|mw| mw.truncated()));
        let most = |step: usize| {
            let wanted: Mw = own.iter().map(|it| it.min_mw[step]).sum();
            let allowed = node.least_mw.as_ref().map_or(wanted, |least| wanted.max(least[step]));
            (load[step] - allowed).max(Mw::ZERO)
        };
        let weights = [Ratio::ONE, Ratio::thousandths(TOMORROWS_WEIGHT)];
        for (steps, weight) in [0..today, today..load.len()].into_iter().zip(weights) {
            let nothing = || vec![Mw::ZERO; load.len()];
            let mut supplier =
                Asset::new(node.id.clone(), own[0].unit_id.clone(), nothing(), nothing());
            steps.for_each(|step| supplier.max_mw[step] = most(step));
            suppliers.push(Asset {
                cost: tariff * weight,
                connection: Some(node.id.clone()),
                ..supplier
            });
        }
        (node.parent, node.least_mw) = (None, Some(load));
    }
    suppliers
}
