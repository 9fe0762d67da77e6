//! Reserve that was sold: the power, the stored energy and the connections to deliver it when called.

use std::collections::BTreeMap;

use vppflow_domain::event::{CheckCode, DispatchCommand};
use vppflow_domain::id::Id;
use vppflow_domain::proposal::Plan;
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::reserve::{HeldReserve, Room};
use vppflow_domain::resource::Resource;
use vppflow_domain::series::totals;
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::{Asset, FleetCapability, Scope, least_run};

use super::{Schedule, Violation};
use crate::Objection;

/// How far a level may miss what its reserve needs, since set-points are whole kW.
fn tolerance() -> Mwh {
    Mwh::thousandths(2)
}

fn objection(reason: Reason) -> Objection {
    Objection::new(CheckCode::ReserveLimit, reason)
}

/// The room that each resource keeps in each interval of the day.
pub fn rooms<'a>(
    capability: &FleetCapability,
    held: impl IntoIterator<Item = &'a HeldReserve>,
) -> BTreeMap<&'a Id, Vec<Room>> {
    let mut all = BTreeMap::new();
    for row in held {
        let sold = capability.sold_reserves().iter().find(|it| it.product == row.product);
        let Some(rules) = sold.map(|it| it.rules) else { continue };
        let none = || vec![Room::default(); capability.day().intervals()];
        let own: &mut Vec<Room> = all.entry(&row.resource_id).or_insert_with(none);
        own.iter_mut().zip(&row.mw.values).for_each(|(sum, &mw)| *sum = *sum + rules.room(mw));
    }
    all
}

/// `capability` keeps no room. `schedules` are of assets that do.
pub fn check(
    capability: &FleetCapability,
    from: usize,
    plan: &Plan,
    schedules: &[Schedule<'_>],
) -> Vec<Violation> {
    if let Some(reason) =
        misstated(capability, from, plan).or_else(|| left_out(capability, from, plan))
    {
        return vec![Violation::Breach(objection(reason))];
    }
    let rooms = rooms(capability, &plan.reserves);
    let holders = Scope::Only(rooms.keys().map(|&id| id.clone()).collect());
    let whole: BTreeMap<Id, Asset> =
        capability.assets_in(&holders, from).into_iter().map(|it| (it.id.clone(), it)).collect();
    let of_one = |schedule: &Schedule<'_>| {
        let asset =
            whole.get(&schedule.asset.id).filter(|it| !capability.is_silent(&it.unit_id))?;
        let rooms = &rooms[&asset.id][from..];
        let breach = check_power(schedule, asset, rooms).map(Violation::Breach);
        breach.or_else(|| check_energy(schedule, rooms)).or_else(|| check_running(schedule, rooms))
    };
    let mut found = Vec::from_iter(schedules.iter().filter_map(of_one));
    found.extend(check_connections(capability, from, schedules, &rooms).map(Violation::Breach));
    found
}

fn misstated(capability: &FleetCapability, from: usize, plan: &Plan) -> Option<Reason> {
    let day = capability.day();
    let mut left: BTreeMap<_, _> =
        capability.sold_reserves().iter().map(|it| (&it.product, it.mw(day))).collect();
    let mut is_right = |row: &HeldReserve| {
        let resource = capability.resource(&row.resource_id);
        let qualified = resource.and_then(|it| it.reserves.get(&row.product)).unwrap_or(&Mw::ZERO);
        let Some(left) = left.get_mut(&row.product) else { return false };
        row.mw.check_fits(day, "").is_ok()
            && left.iter_mut().zip(&row.mw.values).skip(from).all(|(left, mw)| {
                *left -= *mw;
                (Mw::ZERO..=*qualified).contains(mw) && left.rounded_up() >= Mw::ZERO
            })
    };
    let row = plan.reserves.iter().find(|row| !is_right(row))?;
    Some(reason::reserve_malformed(&row.resource_id, &row.product))
}

fn left_out(capability: &FleetCapability, from: usize, plan: &Plan) -> Option<Reason> {
    let day = capability.day();
    let sold = Vec::from_iter(capability.sold_reserves().iter().map(|it| it.mw(day)));
    let sold = totals(sold.iter().map(Vec::as_slice), day.intervals());
    let held = totals(plan.reserves.iter().map(|it| &it.mw.values[..]), day.intervals());
    let mut short = (from..day.intervals()).filter(|&at| held[at] < sold[at]).peekable();
    let lacking = short.peek().map(|_| capability.holding(from).without_power)?;
    let at = short.find(|&at| held[at] < sold[at] - lacking[at])?;
    Some(reason::reserve_left_out(day.label(at), at, held[at], (sold[at] - lacking[at]).rounded()))
}

/// `asset` has all its power.
pub fn check_power(schedule: &Schedule<'_>, asset: &Asset, rooms: &[Room]) -> Option<Objection> {
    let is_generator = schedule.capability.resource(&asset.id).and_then(least_run).is_some();
    schedule.mw.iter().zip(rooms).enumerate().find_map(|(step, (&mw, room))| {
        let (highest, lowest) = (mw + room.up_mw, mw - room.down_mw);
        let (reached, limit) = match () {
            () if *room == Room::default() => return None,
            () if highest > asset.max_mw[step] => (highest, asset.max_mw[step]),
            () if lowest < asset.min_mw[step] && !is_generator => (lowest, asset.min_mw[step]),
            () => return None,
        };
        let ((time, at), reached) = (schedule.when(step), reached.rounded());
        let reason = reason::reserve_lacks_power(time, at, &asset.id, reached, limit);
        Some(objection(reason).figures(reached, limit))
    })
}

/// A store that cannot get to its level by its own power may stay short of it, if the plan says so.
fn check_energy(schedule: &Schedule<'_>, rooms: &[Room]) -> Option<Violation> {
    let (asset, hours) = (schedule.asset, schedule.capability.day().hours());
    let (store, levels) = asset.store.zip(asset.levels(schedule.mw, hours))?;
    let mut concern = None;
    for (step, room) in rooms.iter().enumerate().filter(|(_, it)| **it != Room::default()) {
        let least = store.floor + room.up_mwh / store.discharge_efficiency;
        let most = store.capacity - room.down_mwh * store.charge_efficiency;
        for edge in [step, step + 1] {
            let level = levels[edge];
            let limit = if level < least { least } else { level.min(most) };
            if (level - limit).abs() <= tolerance() {
                continue;
            }
            let ((time, at), level, limit) =
                (schedule.when(edge), level.rounded(), limit.rounded());
            let reason = reason::reserve_lacks_energy(time, at, &asset.id, level, limit);
            let objection = objection(reason).figures(level, limit);
            if !is_stated(schedule, step) {
                return Some(Violation::Breach(objection));
            }
            let reachable = edge.checked_sub(1).and_then(|before| asset.band.get(before));
            if reachable.is_some_and(|it| level < it.0 - tolerance() || level > it.1 + tolerance())
            {
                concern.get_or_insert(Violation::Concern(objection));
            }
        }
    }
    concern
}

/// A generator must run high enough to come down by its reserve.
fn check_running(schedule: &Schedule<'_>, rooms: &[Room]) -> Option<Violation> {
    let id = &schedule.asset.id;
    let least = least_run(schedule.capability.resource(id)?)?;
    let is_low = |(&mw, room): (&Mw, &Room)| *room != Room::default() && mw - room.down_mw < least;
    let step = schedule.mw.iter().zip(rooms).position(is_low)?;
    let ((time, at), lowest) =
        (schedule.when(step), (schedule.mw[step] - rooms[step].down_mw).rounded());
    let objection = objection(reason::reserve_lacks_power(time, at, id, lowest, least));
    Some(if is_stated(schedule, step) { Violation::Concern } else { Violation::Breach }(objection))
}

fn is_stated(schedule: &Schedule<'_>, step: usize) -> bool {
    let mut stated = schedule.plan.reserve_shortfalls.iter();
    stated.any(|it| (it.first_interval..=it.last_interval).contains(&(schedule.from + step)))
}

/// All that is held below a connection may be called at once.
pub fn check_connections(
    capability: &FleetCapability,
    from: usize,
    schedules: &[Schedule<'_>],
    rooms: &BTreeMap<&Id, Vec<Room>>,
) -> Option<Objection> {
    let resource = |id: &Id| capability.resource(id).filter(|it| it.connection_id.is_some());
    rooms.keys().find_map(|id| resource(id))?;
    let (grid, steps) = (capability.grid(from), schedules.first()?.mw.len());
    (0..steps).find_map(|step| {
        let mut sums = vec![(Mw::ZERO, Room::default()); grid.nodes().len()];
        for schedule in schedules {
            let Some(resource) = resource(&schedule.asset.id) else { continue };
            let heard =
                rooms.get(&resource.id).filter(|_| !capability.is_silent(&resource.unit_id));
            let (mw, mut room) =
                (schedule.mw[step], heard.map_or(Room::default(), |it| it[from + step]));
            if least_run(resource).is_some() {
                room.down_mw = room.down_mw.min(mw);
            }
            for node in grid.upward(resource.connection_id.as_ref()) {
                sums[node] = (sums[node].0 + mw, sums[node].1 + room);
            }
        }
        let (node, _) = grid.nodes().iter().zip(sums).find(|(node, (mw, room))| {
            let exports = |most: &Vec<Mw>| *mw + room.up_mw > most[step];
            let imports = |least: &Vec<Mw>| *mw - room.down_mw < least[step].min(Mw::ZERO);
            (!room.up_mw.is_zero() && node.most_mw.as_ref().is_some_and(exports))
                || (!room.down_mw.is_zero() && node.least_mw.as_ref().is_some_and(imports))
        })?;
        let (day, at) = (capability.day(), from + step);
        Some(objection(reason::reserve_overloads_connection(day.label(at), at, &node.id)))
    })
}

/// A command's reserve, lowered from the interval `from` on to what its resources still have the
/// power for. Only those in `scope` are looked at.
pub fn cut(
    capability: &FleetCapability,
    command: &DispatchCommand,
    scope: &Scope,
    from: usize,
) -> Vec<HeldReserve> {
    let mut rows = command.reserves.clone();
    for own in rows.chunk_by_mut(|one, next| one.resource_id == next.resource_id) {
        let id = own[0].resource_id.clone();
        match capability.resource(&id).filter(|it| it.unit_id == command.unit_id) {
            _ if !scope.has(&id) => {}
            Some(resource) => cut_resource(capability, resource, own, from),
            None => own.iter_mut().for_each(|row| row.mw.values[from..].fill(Mw::ZERO.rounded())),
        }
    }
    rows
}

fn cut_resource(
    capability: &FleetCapability,
    resource: &Resource,
    rows: &mut [HeldReserve],
    from: usize,
) {
    let (mut least, mut most) = capability.power_limits(resource, from);
    for row in rows {
        let sold = capability.sold_reserves().iter().find(|it| it.product == row.product);
        let Some(each) = sold.map(|it| it.rules.room(Mw::whole(1))) else { continue };
        let (up, down) = match least_run(resource) {
            Some(_) => (each.up_mw + each.down_mw, Mw::ZERO),
            None => (each.up_mw, each.down_mw),
        };
        let qualified = resource.reserves.get(&row.product).copied().unwrap_or_default();
        for ((mw, least), most) in row.mw.values[from..].iter_mut().zip(&mut least).zip(&mut most) {
            let fitting = [most.share_of(up), (-*least).share_of(down)].into_iter().flatten();
            *mw =
                fitting.map(|it| Mw::new(it.value())).fold(qualified.min(*mw), Mw::min).truncated();
            let times = Ratio::new(mw.value());
            (*least, *most) = (*least + down * times, *most - up * times);
        }
    }
}
