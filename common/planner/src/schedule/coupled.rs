//! The best schedules of the resources that share connections, switch or ramp, in whole kW.

use rayon::prelude::*;
use vppflow_plant::{Asset, Grid};

use super::cluster::Cluster;
use super::dynamics::Dynamics;
use super::local_price::{LocalPrice, Prices};
use super::merit_order::{Costs, MeritOrder, power_limits};
use super::reservoir::{KW_PLACES, Reservoir};
use super::{Horizon, joint, runs};
use crate::float::thousandths;
use crate::whole::{Kw, kilowatts};

/// Runs are planned this share of a day beyond midnight, and a minimum run more.
const LOOKAHEAD_DIVISOR: usize = 4;

/// `None` for each resource that stands alone, and neither switches nor ramps.
pub fn best_setpoints(
    assets: &[&Asset],
    grid: &Grid,
    clusters: &[Cluster],
    horizon: &Horizon<'_>,
) -> Vec<Option<Vec<Kw>>> {
    let dynamics = Vec::from_iter(assets.iter().map(|asset| Dynamics::of(asset)));
    let mut is_joint = Vec::from_iter(dynamics.iter().map(|&it| it == Dynamics::EnergyAndRuns));
    let mut is_alone = vec![true; assets.len()];
    for cluster in clusters {
        let places = || cluster.members.iter().map(|member| member.asset);
        let dynamic = places().filter(|&at| dynamics[at] != Dynamics::None);
        let needs_the_solver = dynamic.count() > 1 || places().any(|at| is_joint[at]);
        places().for_each(|at| (is_joint[at], is_alone[at]) = (needs_the_solver, false));
    }

    let alone = |at: usize| {
        (is_alone[at] && dynamics[at] == Dynamics::Runs).then(|| {
            let prices = horizon.prices.iter().enumerate();
            let local =
                prices.map(|(step, &it)| LocalPrice::within(power_limits(assets[at], step), it));
            best_at(assets[at], local.collect(), horizon)
        })
    };
    let mut all: Vec<Option<Vec<Kw>>> = (0..assets.len()).into_par_iter().map(alone).collect();

    let places = Vec::from_iter((0..assets.len()).filter(|&at| is_joint[at]));
    let together = Vec::from_iter(places.iter().map(|&at| assets[at]));
    for (&at, setpoints) in places.iter().zip(joint::best_setpoints(&together, grid, horizon)) {
        all[at] = Some(setpoints).filter(|_| dynamics[at] != Dynamics::None);
    }

    let completed = |cluster| complete(cluster, assets, &dynamics, &all, horizon);
    let completed: Vec<Vec<Vec<Kw>>> = clusters.par_iter().map(completed).collect();
    let members = clusters.iter().flat_map(|cluster| &cluster.members);
    for (member, setpoints) in members.zip(completed.into_iter().flatten()) {
        all[member.asset] = Some(setpoints);
    }
    all
}

/// Each member's set-points. At most one with dynamics has none `planned`: it answers its local
/// price, which is exact. The members without dynamics then take what is left, in merit order.
fn complete(
    cluster: &Cluster,
    assets: &[&Asset],
    dynamics: &[Dynamics],
    planned: &[Option<Vec<Kw>>],
    horizon: &Horizon<'_>,
) -> Vec<Vec<Kw>> {
    let asset = |member: usize| assets[cluster.members[member].asset];
    let costs = Vec::from_iter((0..cluster.members.len()).map(|member| Costs::of(asset(member))));
    let mut fixed = Vec::from_iter(cluster.members.iter().map(|it| planned[it.asset].clone()));
    let ticks = Vec::from_iter(horizon.prices.iter().map(|&price| thousandths(price)));
    let span = |fixed: &[Option<Vec<Kw>>], member: usize, at: usize| {
        fixed[member]
            .as_ref()
            .map_or_else(|| power_limits(asset(member), at), |it| (it[at], it[at]))
    };

    let is_open = |&member: &usize| {
        dynamics[cluster.members[member].asset] != Dynamics::None && fixed[member].is_none()
    };
    if let Some(open) = (0..fixed.len()).find(is_open) {
        let local = ticks.iter().enumerate().map(|(at, &price)| {
            let offer = |member, order: &mut MeritOrder| {
                order.offer_at_cost(member, span(&fixed, member, at), costs[member]);
            };
            LocalPrice::against(
                cluster.seen_by(open, at, price, offer),
                power_limits(asset(open), at),
            )
        });
        fixed[open] = Some(best_at(asset(open), local.collect(), horizon));
    }

    let mut setpoints = vec![Vec::with_capacity(ticks.len()); fixed.len()];
    for (at, &price) in ticks.iter().enumerate() {
        let offer = |member, order: &mut MeritOrder| {
            order.offer_at_cost(member, span(&fixed, member, at), costs[member]);
        };
        setpoints
            .iter_mut()
            .enumerate()
            .for_each(|(member, own)| own.push(span(&fixed, member, at).0));
        let mut take = |member: usize, kw: Kw| setpoints[member][at] += kw;
        let offers = cluster.merit_order(at, offer, &mut take).offers;
        offers.iter().filter(|it| it.price <= price).for_each(|it| take(it.owner, it.kw));
    }
    setpoints
}

/// For a resource with energy or with runs, but not both.
fn best_at(asset: &Asset, mut local: Vec<LocalPrice>, horizon: &Horizon<'_>) -> Vec<Kw> {
    let intervals = local.len();
    if let Some(reservoir) = Reservoir::of(asset, horizon.hours) {
        let moves = reservoir.best_day(Prices::Local(&local), 0.0).moves;
        // Rounding must not take a kW from the relief of an overload.
        let allowed = |(price, &change): (&LocalPrice, &f64)| {
            let (span, relief) = (price.span(), price.needed().min(reservoir.whole_kw(change)));
            if relief > 0 { (relief, span.1) } else { span }
        };
        let allowed = local.iter().zip(&moves).map(allowed).collect();
        let reservoir = reservoir.confined(allowed);
        return reservoir.setpoints(&moves, KW_PLACES).into_iter().map(kilowatts).collect();
    }
    // A run that begins before midnight binds the next day, and one that goes on saves it a start.
    let ahead = intervals / LOOKAHEAD_DIVISOR + asset.switching.map_or(0, |it| it.min_run);
    for (at, &price) in horizon.day_after.iter().enumerate().take(ahead) {
        local.push(LocalPrice::within(local[at].span(), price));
    }
    let mut setpoints = runs::best_setpoints(asset, horizon.hours, &local);
    setpoints.truncate(intervals);
    setpoints
}
