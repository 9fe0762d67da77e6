//! What each limit cost: how much more perfect foresight earns with that one limit lifted.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;
use vppflow_domain::connection::GridConnection;
use vppflow_domain::id::Id;
use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Money, Price};
use vppflow_plant::{Connections, Fleet, FleetCapability, FleetRecords};

use super::Portfolio;
use super::yardstick::{self, Earner};

/// Where more have one kind of limit, it is lifted for all of them at once. That bounds the work.
const LIFTED_ONE_BY_ONE: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct LimitCost {
    pub limit: Limit,
    /// The connections or resources whose limit it is.
    pub ids: Vec<Id>,
    pub cost: Money,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Limit {
    Connection,
    Cycles,
    ChargeCost,
    Ramp,
    /// A resource's least power, shortest run and rest, longest call, and cost of a start.
    Runs,
    /// With the energy that they use.
    Trips,
}

/// Each limit's cost so far, and the part of the fleet that it bears on, with the limit lifted.
#[derive(Debug)]
pub struct LimitCosts(Vec<(LimitCost, Arc<Fleet>, Arc<Connections>)>);

impl Limit {
    pub const fn in_words(self) -> &'static str {
        match self {
            Self::Connection => "Connection",
            Self::Cycles => "Cycles a day",
            Self::ChargeCost => "Cost of charging",
            Self::Ramp => "Ramp",
            Self::Runs => "Runs, rests and starts",
            Self::Trips => "Trips, with their energy",
        }
    }

    fn lifted(self, resource: &Resource) -> Resource {
        let mut it = resource.clone();
        match (self, &mut it.energy) {
            (Self::Cycles, Some(energy)) => energy.max_cycles_per_day = None,
            (Self::Trips, Some(energy)) => energy.trips.clear(),
            (Self::ChargeCost, _) => it.charge_cost_per_mwh = None,
            (Self::Ramp, _) => it.ramp_mw_per_minute = None,
            (Self::Runs, _) => {
                (it.min_run_mw, it.start_cost) = (None, None);
                (it.min_run_minutes, it.min_rest_minutes, it.max_call_minutes) = (None, None, None);
            }
            (Self::Connection | Self::Cycles | Self::Trips, _) => {}
        }
        it
    }
}

impl LimitCosts {
    pub fn of(portfolio: &Portfolio) -> Self {
        let limited = portfolio
            .connections
            .0
            .values()
            .filter(|it| it.export_mw.is_some() || it.import_mw.is_some());
        let mut kinds = vec![(Limit::Connection, Vec::from_iter(limited.map(|it| it.id.clone())))];
        for limit in [Limit::Cycles, Limit::ChargeCost, Limit::Ramp, Limit::Runs, Limit::Trips] {
            let limited = portfolio.fleet.0.values().filter(|it| limit.lifted(it) != ***it);
            kinds.push((limit, limited.map(|it| it.id.clone()).collect()));
        }
        let groups = kinds.iter().flat_map(|(limit, ids)| {
            let size = if ids.len() > LIFTED_ONE_BY_ONE { ids.len() } else { 1 };
            ids.chunks(size).map(|ids| lift(portfolio, *limit, ids))
        });
        Self(groups.collect())
    }

    /// `profits` are those of perfect foresight with every limit.
    pub fn add(
        &mut self,
        actual: &FleetCapability,
        prices: &[Price],
        profits: &BTreeMap<Earner, Money>,
        is_first: bool,
    ) {
        let forecasts = Arc::new(actual.power_forecasts().clone());
        for (sum, fleet, connections) in &mut self.0 {
            let (fleet, connections, forecasts) =
                (Arc::clone(fleet), Arc::clone(connections), Arc::clone(&forecasts));
            let records = FleetRecords { fleet, connections, forecasts, ..FleetRecords::default() };
            let freed = FleetCapability::new(actual.day().clone(), records);
            let gains = yardstick::profits(&freed, prices, prices, is_first).into_iter();
            sum.cost += gains.map(|(id, profit)| profit - profits[&id]).sum();
        }
    }

    /// The dearest first.
    pub fn rounded(self) -> Vec<LimitCost> {
        let mut all = Vec::from_iter(
            self.0.into_iter().map(|(it, ..)| LimitCost { cost: it.cost.rounded(), ..it }),
        );
        all.sort_by_key(|it| -it.cost);
        all
    }
}

/// A limit bears only on what reaches the grid through the same connection.
fn lift(
    portfolio: &Portfolio,
    limit: Limit,
    ids: &[Id],
) -> (LimitCost, Arc<Fleet>, Arc<Connections>) {
    let Portfolio { fleet, connections, .. } = portfolio;
    let root = |id: Option<&Id>| connections.upward(id).last().map(|it| &it.id);
    let (own, none) = (BTreeSet::from_iter(ids), BTreeSet::new());
    let (of_connections, of_resources) =
        if limit == Limit::Connection { (&own, &none) } else { (&none, &own) };
    let hung_on = of_resources.iter().map(|&id| fleet.0[id].connection_id.as_ref());
    let roots = BTreeSet::from_iter(
        of_connections.iter().map(|&id| Some(id)).chain(hung_on).filter_map(root),
    );
    let is_near = |id: Option<&Id>| root(id).is_some_and(|it| roots.contains(it));

    let resource = |(id, it): (&Id, &Arc<Resource>)| match of_resources.contains(id) {
        true => Some((id.clone(), limit.lifted(it).into())),
        false => is_near(it.connection_id.as_ref()).then(|| (id.clone(), Arc::clone(it))),
    };
    let connection = |it: &Arc<GridConnection>| match of_connections.contains(&it.id) {
        true => GridConnection { export_mw: None, import_mw: None, ..GridConnection::clone(it) },
        false => GridConnection::clone(it),
    };
    (
        LimitCost { limit, ids: ids.to_vec(), cost: Money::ZERO },
        Fleet(fleet.0.iter().filter_map(resource).collect()).into(),
        Arc::new(
            connections.0.values().filter(|it| is_near(Some(&it.id))).map(connection).collect(),
        ),
    )
}
