//! What each resource delivered on a settled day, and what that was worth.
//!
//! A resource's own meter comes first. Without one, it is taken to have followed its set-points,
//! but for its part of what its unit's report leaves unexplained or, without a report, the pool's
//! meter does. On a day without commands, ratings take the place of set-points.

use std::collections::BTreeMap;

use vppflow_domain::event::{DispatchCommand, Setpoint};
use vppflow_domain::id::Id;
use vppflow_domain::series::totals;
use vppflow_domain::settlement::Terms;
use vppflow_domain::state::{Outlook, Pool, Rating, Ratings, Reports};
use vppflow_domain::statement::Contribution;
use vppflow_domain::units::{Money, Mw, Price, Ratio};

use crate::meters::{Readout, WATT_PLACES};

/// Enough for a watt in the largest set-point.
const STRAY_PLACES: u32 = 15;

#[derive(Clone, Copy, Debug, Default)]
pub struct Performance {
    pub contribution: Contribution,
    /// Its cost, had it delivered what it was commanded to.
    pub commanded_cost: Money,
    pub delivered_cost: Money,
    /// What it delivered beyond its set-points, at real-time prices.
    pub real_time_amount: Money,
}

pub fn of_resources(
    pool: &Pool<'_>,
    outlook: &Outlook,
    readout: &Readout,
    terms: &Terms,
) -> BTreeMap<Id, Performance> {
    let (register, day) = (pool.register(), outlook.day());
    let prices: Vec<(Price, Price)> =
        (0..day.intervals()).map(|at| terms.prices_at(day, at)).collect();
    let estimated = match outlook.commands().next() {
        Some(_) => by_setpoints(pool, outlook, readout),
        None => by_ratings(pool, outlook, readout),
    };
    // Where an award was never passed on, missing it is no resource's doing.
    let is_blameless = outlook.uncommanded_award(pool).is_some();
    let performance = |(id, delivered): (&Id, &Vec<Mw>)| {
        let cost = register.get(id).map_or(Price::ZERO, |resource| resource.cost_per_mwh);
        let (commanded, mut all) = (outlook.commanded(id), Performance::default());
        for (at, (&mw, &(day_ahead, real_time))) in delivered.iter().zip(&prices).enumerate() {
            if mw.is_zero() && commanded(at).is_zero() {
                continue;
            }
            let (mwh, asked) = (mw * day.hours(), commanded(at) * day.hours());
            let sums = &mut all.contribution;
            *if mw > Mw::ZERO { &mut sums.delivered_mwh } else { &mut sums.absorbed_mwh } +=
                mwh.abs();
            sums.energy_amount += mwh * day_ahead;
            if !is_blameless {
                sums.imbalance_mwh += (mwh - asked).abs();
                sums.imbalance_amount += (mwh - asked) * (real_time - day_ahead);
            }
            all.real_time_amount += (mwh - asked) * real_time;
            all.commanded_cost += asked.max(Default::default()) * cost;
        }
        all.delivered_cost = all.contribution.delivered_mwh * cost;
        (id.clone(), all)
    };
    readout.own.iter().chain(&estimated).map(performance).collect()
}

/// What the pool's meter has beyond the resources' own.
fn unexplained(readout: &Readout) -> Vec<Mw> {
    let own = totals(readout.own.values().map(Vec::as_slice), readout.total.len());
    readout.total.iter().zip(own).map(|(&total, own)| total - own).collect()
}

/// What each resource without a meter delivered on a day without commands.
fn by_ratings(pool: &Pool<'_>, outlook: &Outlook, readout: &Readout) -> BTreeMap<Id, Vec<Mw>> {
    let (ratings, rest) = (pool.read::<Ratings>(&outlook.day().date()), unexplained(readout));
    let slots = outlook.day().wall_clock_slots();
    let rating = |resource: &Rating, at: usize| {
        if rest[at] > Mw::ZERO { &resource.max_mw } else { &resource.min_mw }.at(slots[at]).abs()
    };
    let unmetered = || ratings.0.iter().filter(|(id, _)| !readout.own.contains_key(*id));
    let stray = |(at, &unexplained): (usize, &Mw)| {
        Group { unexplained, weight: unmetered().map(|(_, it)| rating(it, at)).sum() }.stray()
    };
    let strays: Vec<Ratio> = rest.iter().enumerate().map(stray).collect();
    let part = |resource: &Rating| {
        let parts = strays.iter().enumerate().map(|(at, &stray)| rating(resource, at) * stray);
        parts.map(|mw| mw.rounded_to(WATT_PLACES)).collect()
    };
    unmetered().map(|(id, resource)| (id.clone(), part(resource))).collect()
}

/// The resources without a meter that share a difference in one interval.
#[derive(Clone, Copy, Default)]
struct Group {
    /// What they delivered together, less their set-points.
    unexplained: Mw,
    /// The sum of their set-points' sizes.
    weight: Mw,
}

impl Group {
    /// What each strayed by, for every MW of its set-point's size.
    fn stray(self) -> Ratio {
        self.unexplained.share_of(self.weight).unwrap_or_default().rounded_to(STRAY_PLACES)
    }
}

/// What each commanded resource without a meter delivered.
fn by_setpoints(pool: &Pool<'_>, outlook: &Outlook, readout: &Readout) -> BTreeMap<Id, Vec<Mw>> {
    let (reports, intervals) = (pool.read::<Reports>(&outlook.day().date()), readout.total.len());
    let is_unmetered = |setpoint: &&Setpoint| !readout.own.contains_key(&setpoint.resource_id);
    let group = |unexplained| Group { unexplained, weight: Mw::ZERO };
    let mut rest: Vec<Group> = unexplained(readout).into_iter().map(group).collect();

    let mut by_report = |command: &DispatchCommand| -> Vec<Option<Ratio>> {
        let mut unit = vec![Group::default(); intervals];
        for setpoint in &command.setpoints {
            let own = readout.own.get(&setpoint.resource_id);
            for (at, mw) in setpoint.mw.values.iter().enumerate() {
                let Some(mw) = *mw else { continue };
                unit[at].unexplained -= own.map_or(mw, |own| own[at]);
                if own.is_none() {
                    unit[at].weight += mw.abs();
                    rest[at].unexplained -= mw;
                }
            }
        }
        let report = reports.0.get(&command.unit_id);
        let stray = |(at, mut unit): (usize, Group)| {
            let Some(reported) = report.and_then(|report| report[at]) else {
                rest[at].weight += unit.weight;
                return None;
            };
            unit.unexplained += reported;
            if !unit.weight.is_zero() {
                rest[at].unexplained -= unit.unexplained;
            }
            Some(unit.stray())
        };
        unit.into_iter().enumerate().map(stray).collect()
    };
    let units: Vec<_> = outlook.commands().map(|command| (command, by_report(command))).collect();

    let by_meter: Vec<Ratio> = rest.into_iter().map(Group::stray).collect();
    let mut estimated = BTreeMap::new();
    for (command, by_report) in units {
        for setpoint in command.setpoints.iter().filter(is_unmetered) {
            let row = estimated.entry(setpoint.resource_id.clone());
            let row = row.or_insert_with(|| vec![Mw::ZERO; intervals]);
            for (at, mw) in setpoint.mw.values.iter().enumerate() {
                let Some(mw) = mw.filter(|mw| !mw.is_zero()) else { continue };
                let stray = mw.abs() * by_report[at].unwrap_or(by_meter[at]);
                row[at] += mw + stray.rounded_to(WATT_PLACES);
            }
        }
    }
    estimated
}
