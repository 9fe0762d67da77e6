//! What the resources without a meter delivered.
//!
//! Each is taken to have followed its set-points and its activations, but for its part of what its
//! unit's report leaves unexplained or, without a report, the pool's meter does. Where there are no
//! set-points, ratings take their place.

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::{DispatchCommand, Setpoint};
use vppflow_domain::id::Id;
use vppflow_domain::series::totals;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio, WATT_PLACES};
use vppflow_plant::{Fleet, FleetCapability};
use vppflow_state::{Draft, Fact, Pool, Rating, Ratings};

use crate::membership::Membership;
use crate::meters::Readout;

/// Enough for a watt in the largest set-point.
const STRAY_PLACES: u32 = 15;

/// Each resource's power in every interval.
type Rows = BTreeMap<Id, Vec<Mw>>;

/// What the pool's meter has beyond the resources' own, and beyond the others' activations.
fn unexplained(readout: &Readout) -> Vec<Mw> {
    let rows = readout.own.iter().chain(activated_unmetered(readout));
    let explained = totals(rows.map(|(_, mw)| &mw[..]), readout.total.len());
    readout.total.iter().zip(explained).map(|(&total, explained)| total - explained).collect()
}

fn activated_unmetered(readout: &Readout) -> impl Iterator<Item = (&Id, &Vec<Mw>)> {
    readout.activated.0.iter().filter(|(id, _)| !readout.own.contains_key(*id))
}

/// What each resource without a meter delivered.
pub fn of_unmetered(pool: &mut Draft<'_>, capability: &FleetCapability, readout: &Readout) -> Rows {
    let day = capability.day();
    let mut rows: Rows =
        activated_unmetered(readout).map(|(id, mw)| (id.clone(), mw.clone())).collect();
    let is_unmetered = |id: &&Id| !readout.own.contains_key(*id);
    if capability.commands().next().is_none() {
        let ratings = ratings(pool, day.date());
        let unmetered = ratings.0.iter().filter(|(id, _)| is_unmetered(id));
        add_by_ratings(&mut rows, day, &unexplained(readout), unmetered, |_, _| true);
        return rows;
    }
    let members = Membership::of(capability);
    for (command, unasked) in add_by_setpoints(&mut rows, pool, capability, &members, readout) {
        let ratings = ratings(pool, day.date());
        let unmetered = command.setpoints.iter().map(|it| &it.resource_id).filter(is_unmetered);
        let unmetered = unmetered.filter_map(|id| ratings.0.get_key_value(id));
        let takes_part = |id: &Id, at| members.holds(&command.unit_id, id, at);
        add_by_ratings(&mut rows, day, &unasked, unmetered, takes_part);
    }
    rows
}

/// Has a day keep the first fleet that it is metered with. A late price or a correction must not
/// pay a resource that has joined since, nor pass over one that has left.
pub fn keep_ratings(pool: &mut Draft<'_>, date: Date) {
    if pool.day(date).ratings.is_none() && !pool.read::<Fleet>(&()).0.is_empty() {
        pool.record(Fact::Rated { date });
    }
}

pub fn ratings(pool: &mut Draft<'_>, date: Date) -> Arc<Ratings> {
    // The day may have been metered before the pool had a fleet.
    keep_ratings(pool, date);
    pool.day(date).ratings.map(|kept| pool.read(&kept)).unwrap_or_default()
}

/// Shares power that no set-point asked for among those resources, where they take part.
fn add_by_ratings<'r>(
    rows: &mut Rows,
    day: &MarketDay,
    power: &[Mw],
    resources: impl Iterator<Item = (&'r Id, &'r Rating)> + Clone,
    takes_part: impl Fn(&Id, usize) -> bool,
) {
    let slots = day.wall_clock_slots();
    let weight = |(id, rating): (&Id, &Rating), at: usize| {
        let limit = if power[at] > Mw::ZERO { &rating.max_mw } else { &rating.min_mw };
        if takes_part(id, at) { limit.at(slots[at]).abs() } else { Mw::ZERO }
    };
    let stray = |(at, &unexplained): (usize, &Mw)| {
        Group { unexplained, weight: resources.clone().map(|it| weight(it, at)).sum() }.stray()
    };
    let strays: Vec<Ratio> = power.iter().enumerate().map(stray).collect();
    for (id, rating) in resources {
        let row = rows.entry(id.clone()).or_insert_with(|| vec![Mw::ZERO; power.len()]);
        for (at, &stray) in strays.iter().enumerate() {
            row[at] += (weight((id, rating), at) * stray).rounded_to(WATT_PLACES);
        }
    }
}

/// The resources without a meter that share a difference in one interval.
#[derive(Clone, Copy, Default)]
struct Group {
    /// What they delivered together, less their set-points.
    unexplained: Mw,
    /// The sum of the sizes of their set-points and their activations.
    weight: Mw,
}

impl Group {
    /// What each strayed by, for every MW of its set-point's size.
    fn stray(self) -> Ratio {
        self.unexplained.share_of(self.weight).unwrap_or_default().rounded_to(STRAY_PLACES)
    }
}

/// Adds what each commanded resource without a meter delivered. Gives what is left: the power that
/// a unit reported for intervals in which none of those had a set-point.
fn add_by_setpoints<'o>(
    rows: &mut Rows,
    pool: &Pool<'_>,
    capability: &'o FleetCapability,
    members: &Membership<'_>,
    readout: &Readout,
) -> Vec<(&'o DispatchCommand, Vec<Mw>)> {
    let (reports, intervals) = (pool.reports(capability.day().date()), readout.total.len());
    let is_unmetered = |setpoint: &&Setpoint| !readout.own.contains_key(&setpoint.resource_id);
    let group = |unexplained| Group { unexplained, weight: Mw::ZERO };
    let mut rest: Vec<Group> = unexplained(readout).into_iter().map(group).collect();

    let (mut units, mut left) = (Vec::new(), Vec::new());
    for command in
        capability.commands().filter(|it| it.setpoints.iter().any(|it| is_unmetered(&it)))
    {
        let (report, mut unasked) = (reports.0.get(&command.unit_id), vec![Mw::ZERO; intervals]);
        let stray = |(at, (mut unit, asked)): (usize, (Group, Mw))| {
            rest[at].unexplained -= asked;
            let Some(reported) = report.and_then(|report| report.at(at)) else {
                rest[at].weight += unit.weight;
                return None;
            };
            unit.unexplained += reported;
            rest[at].unexplained -= unit.unexplained;
            if unit.weight.is_zero() {
                unasked[at] = unit.unexplained;
            }
            Some(unit.stray())
        };
        let by_report: Vec<_> =
            before_report(command, members, readout).enumerate().map(stray).collect();
        units.push((command, by_report));
        if unasked.iter().any(|mw| !mw.is_zero()) {
            left.push((command, unasked));
        }
    }

    let by_meter: Vec<Ratio> = rest.into_iter().map(Group::stray).collect();
    for (command, by_report) in units {
        for setpoint in command.setpoints.iter().filter(is_unmetered) {
            let row = rows.entry(setpoint.resource_id.clone());
            let row = row.or_insert_with(|| vec![Mw::ZERO; intervals]);
            let activated = readout.activated.power(&setpoint.resource_id);
            for (at, mw) in setpoint.mw.values.iter().enumerate() {
                let mw = mw.unwrap_or_default();
                let weight = mw.abs() + activated(at).abs();
                if weight.is_zero() || !members.holds(&command.unit_id, &setpoint.resource_id, at) {
                    continue;
                }
                let stray = weight * by_report[at].unwrap_or(by_meter[at]);
                row[at] += mw + stray.rounded_to(WATT_PLACES);
            }
        }
    }
    left
}

/// For each interval, a unit's group as if it had reported zero, and the sum of their set-points.
fn before_report(
    command: &DispatchCommand,
    members: &Membership<'_>,
    readout: &Readout,
) -> impl Iterator<Item = (Group, Mw)> {
    let mut intervals = vec![(Group::default(), Mw::ZERO); readout.total.len()];
    for setpoint in &command.setpoints {
        let own = readout.own.get(&setpoint.resource_id);
        let activated = readout.activated.power(&setpoint.resource_id);
        for (at, (unit, asked)) in intervals.iter_mut().enumerate() {
            if !members.holds(&command.unit_id, &setpoint.resource_id, at) {
                continue;
            }
            let mw = setpoint.mw.values[at].unwrap_or_default();
            unit.unexplained -= own.map_or(mw + activated(at), |own| own[at]);
            if own.is_none() {
                unit.weight += mw.abs() + activated(at).abs();
                *asked += mw;
            }
        }
    }
    intervals.into_iter()
}
