//! The simulated plant. It follows its set-points as far as the sun and the connections allow.

use std::collections::BTreeMap;
use std::io;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::resource::{Resource, ResourceKind};
use vppflow_domain::units::{Hours, Mw, Mwh};
use vppflow_plant::{Asset, EnergyStore, FleetCapability, Grid, GridNode};

/// A store that lacks no more than so many kW for its set-point is taken to follow it.
const STORE_SLACK_KW: i64 = 20;

/// What lasts from one day to the next.
#[derive(Debug, Default)]
pub struct Plant {
    stores: BTreeMap<Id, EnergyStore>,
}

/// One day, as it was carried out.
#[derive(Debug)]
pub struct Operation<'c> {
    pub day: &'c MarketDay,
    /// In the order of ids.
    pub resources: Vec<Operated<'c>>,
    /// What all stores hold at the day's start and after each interval. Empty without a store.
    pub stored: Vec<Mwh>,
    /// What load drew beyond import limits, after all that the pool's resources gave way.
    pub overload: Mwh,
}

#[derive(Debug)]
pub struct Operated<'c> {
    pub resource: &'c Resource,
    /// In the day's real sun. Its store is as the day leaves it.
    pub(super) asset: Asset,
    pub setpoints: Vec<Mw>,
    pub mw: Vec<Mw>,
    /// What its store holds when each interval starts and ends, if it is qualified for any reserve.
    pub(super) levels: Vec<[Mwh; 2]>,
    /// Whether it has done anything but what it was told.
    pub(super) has_strayed: bool,
}

impl Plant {
    /// `actual` has the real sun and load as its forecast.
    pub fn operate<'c>(
        &mut self,
        actual: &'c FleetCapability,
        setpoints: &BTreeMap<Id, Vec<Mw>>,
    ) -> Operation<'c> {
        let (day, grid) = (actual.day(), actual.grid(0));
        let begin = |mut asset: Asset| {
            asset.store = self.stores.get(&asset.id).copied().or(asset.store);
            let setpoints = setpoints
                .get(&asset.id)
                .cloned()
                .unwrap_or_else(|| vec![Mw::ZERO; day.intervals()]);
            let resource = actual.resource(&asset.id).expect("an asset has its resource");
            let (mw, levels) = (setpoints.clone(), Vec::new());
            Operated { resource, asset, mw, setpoints, levels, has_strayed: false }
        };
        let mut all = Vec::from_iter(actual.assets(0).into_iter().map(begin));
        let held = |all: &[Operated<'_>]| {
            all.iter().filter_map(|it| Some(it.asset.store?.level)).reduce(|a, b| a + b)
        };
        let (below, mut overload) = (giving_way(&grid, &all), Mw::ZERO);
        let mut stored = Vec::from_iter(held(&all));
        for at in 0..day.intervals() {
            all.iter_mut().for_each(|it| it.begin(at, day.hours()));
            while grid
                .nodes()
                .iter()
                .zip(&below)
                .any(|(node, below)| protect(node, below, &mut all, at))
            {}
            for (node, below) in grid.nodes().iter().zip(&below) {
                let sum: Mw = below.iter().map(|&place| all[place].mw[at]).sum();
                overload +=
                    node.least_mw.as_ref().map_or(Mw::ZERO, |it| (it[at] - sum).max(Mw::ZERO));
            }
            all.iter_mut().for_each(|it| it.end(at, day.hours()));
            stored.extend(held(&all));
        }
        self.stores
            .extend(all.iter().filter_map(|it| Some((it.asset.id.clone(), it.asset.store?))));
        Operation { day, resources: all, stored, overload: overload * day.hours() }
    }
}

/// The resources below each connection, in the order in which they give way: the sun first, and
/// last those that have a run or a trip to lose.
fn giving_way(grid: &Grid, all: &[Operated<'_>]) -> Vec<Vec<usize>> {
    let mut order = Vec::from_iter(all.iter().enumerate());
    order.sort_by_key(|(_, Operated { resource, .. })| {
        let has_trips = resource.energy.as_ref().is_some_and(|it| !it.trips.is_empty());
        (resource.switches(), has_trips, resource.kind != ResourceKind::Pv)
    });
    let mut below = vec![Vec::new(); grid.nodes().len()];
    for (place, it) in order {
        grid.upward(it.asset.connection.as_ref()).for_each(|node| below[node].push(place));
    }
    below
}

/// Turns resources down, as a site's controller would, until they no longer overload a connection.
/// Says whether it had to. Each turn takes a kW or all that is left, so repeating it comes to an end.
fn protect(node: &GridNode, below: &[usize], all: &mut [Operated<'_>], at: usize) -> bool {
    let sum: Mw = below.iter().map(|&place| all[place].mw[at]).sum();
    let allowed = node.most_mw.as_ref().map_or(sum, |most| sum.min(most[at]));
    let allowed =
        node.least_mw.as_ref().map_or(allowed, |least| allowed.max(least[at].min(Mw::ZERO)));
    let is_its_cause = |&&place: &&usize| {
        !all[place].mw[at].is_zero() && (all[place].mw[at] > Mw::ZERO) == (sum > allowed)
    };
    let Some(&place) = below.iter().filter(|_| sum != allowed).find(is_its_cause) else {
        return false;
    };
    let Operated { mw, asset, .. } = &mut all[place];
    let left = (mw[at].abs() - (sum - allowed).abs().max(Mw::thousandths(1))).max(Mw::ZERO);
    mw[at] = match mw[at] > Mw::ZERO {
        true if asset.switching.is_some_and(|it| left < it.min_mw) => Mw::ZERO,
        true => left,
        false => -left,
    };
    true
}

impl Operated<'_> {
    fn begin(&mut self, at: usize, hours: Hours) {
        let (departure, mw) = (self.asset.departure_at(at).copied(), &mut self.mw[at]);
        if self.resource.kind == ResourceKind::Pv {
            *mw = (*mw).min(self.asset.max_mw[at]);
        }
        let Some(store) = &mut self.asset.store else { return };
        store.level = store.after_leaving(store.level, departure.as_ref());
        if mw.is_zero() && !self.has_strayed {
            return;
        }
        // Until it strays, it has the levels that the safety chain has checked, rounding apart.
        let possible = store.sustainable(store.level, *mw, hours).truncated();
        if self.has_strayed || (*mw - possible).abs() > Mw::thousandths(STORE_SLACK_KW) {
            *mw = possible;
        }
    }

    fn end(&mut self, at: usize, hours: Hours) {
        self.has_strayed |= self.mw[at] != self.setpoints[at];
        let Some(store) = &mut self.asset.store else { return };
        let before = store.level;
        if !self.mw[at].is_zero() {
            store.level = store.after(before, self.mw[at], hours);
        }
        if !self.resource.reserves.is_empty() {
            self.levels.push([before, store.level]);
        }
    }
}

impl Operation<'_> {
    /// A row for each interval, with each resource's set-point and then what it delivered.
    pub fn write_csv(&self, out: impl io::Write, has_header: bool) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        if has_header {
            let names = self.resources.iter().flat_map(|it| {
                ["set-point", "delivered"].map(|what| format!("{} {what} (MW)", it.resource.id))
            });
            table.write_record(["start".to_owned()].into_iter().chain(names))?;
        }
        for at in 0..self.day.intervals() {
            let start =
                self.day.start_of(at).instant().to_zoned_datetime(self.day.zone().rules().clone());
            let figures = self.resources.iter().flat_map(|it| [it.setpoints[at], it.mw[at]]);
            let start = start.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string();
            table.write_record([start].into_iter().chain(figures.map(|mw| mw.to_string())))?;
        }
        table.flush()
    }
}
