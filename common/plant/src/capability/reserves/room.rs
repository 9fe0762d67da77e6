//! The power, the stored energy and the part of a connection that reserve keeps free.

use std::borrow::Cow;
use std::collections::BTreeMap;

use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::reserve::{HeldReserve, Room};
use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};

use crate::{Asset, EnergyStore, FleetCapability, Grid, GridNode};

/// The least and the most of a store's level.
pub type Levels = (Mwh, Mwh);

impl FleetCapability {
    /// The same fleet, with the room for `held` taken from its assets and its grid.
    pub fn keeping_room_for(&self, held: &[HeldReserve]) -> Cow<'_, Self> {
        let mut rooms = self.rooms_for(held);
        for id in self.known.tomorrow.keys().filter(|id| self.resource(id).is_some()) {
            rooms.entry(id.clone()).or_insert_with(|| vec![Room::default(); self.day.intervals()]);
        }
        match rooms.is_empty() {
            true => Cow::Borrowed(self),
            false => Cow::Owned(Self { rooms, ..self.clone() }),
        }
    }

    /// Whether that resource keeps any room in that interval.
    pub fn keeps_room(&self, id: &Id, interval: usize) -> bool {
        self.rooms.get(id).is_some_and(|all| all[interval] != Room::default())
    }

    /// A silent unit is counted on for what it last accepted, and is not planned.
    pub(super) fn rooms_for(&self, held: &[HeldReserve]) -> BTreeMap<Id, Vec<Room>> {
        let mut rooms = BTreeMap::new();
        for row in held {
            let sold = self.known.sold.iter().find(|it| it.product == row.product);
            let is_heard =
                self.resource(&row.resource_id).is_some_and(|it| !self.is_silent(&it.unit_id));
            let Some(sold) = sold.filter(|_| is_heard) else { continue };
            let none = || vec![Room::default(); self.day.intervals()];
            let all = rooms.entry(row.resource_id.clone()).or_insert_with(none);
            for (room, &mw) in all.iter_mut().zip(&row.mw.values).filter(|(_, mw)| !mw.is_zero()) {
                *room = *room + sold.rules.room(mw);
            }
        }
        rooms
    }

    /// Narrows an asset by what it holds.
    pub(in crate::capability) fn keep_room(&self, asset: &mut Asset, from: usize) {
        let Some(rooms) = self.rooms.get(&asset.id).map(|all| &all[from..]) else { return };
        if self.least_runs(&asset.id, from).is_some() {
            asset.connection = Some(leaf_of(&asset.id));
        }
        for (step, room) in rooms.iter().enumerate() {
            asset.max_mw[step] = (asset.max_mw[step] - room.up_mw).max(Mw::ZERO).truncated();
            asset.min_mw[step] = (asset.min_mw[step] + room.down_mw).min(Mw::ZERO).truncated();
        }
        let Some(mut store) = asset.store else { return };
        let (mut reach, factor) = (Reach::of(store), self.factor_of(asset));
        let tomorrow = self.known.tomorrow.get(&asset.id).copied().unwrap_or_default();
        for (step, room) in rooms.iter().enumerate() {
            let power = (asset.min_mw[step] * factor, asset.max_mw[step] * factor);
            reach.leave(asset, step);
            reach.run(power, self.day.hours());
            let now = reach.keep(room);
            let next = reach.keep(rooms.get(step + 1).unwrap_or(&tomorrow));
            let (least, most) = reach.levels;
            asset.band.push((now.0.max(next.0).min(most), now.1.min(next.1).max(least)));
        }
        store.end_level = asset.band.last().map_or(store.end_level, |it| store.end_level.min(it.1));
        asset.store = Some(store);
    }

    /// What a generator must deliver from the interval `from` on, to be able to give its reserve.
    /// `None` if that is nothing.
    fn least_runs(&self, id: &Id, from: usize) -> Option<Vec<Mw>> {
        let (resource, rooms) = (self.resource(id)?, &self.rooms.get(id)?[from..]);
        let least_run = super::holder::least_run(resource)?;
        let least = |room: &Room| match *room == Room::default() {
            true => Mw::ZERO,
            false => (least_run + room.down_mw).rounded_up(),
        };
        Some(Vec::from_iter(rooms.iter().map(least)))
            .filter(|all| all.iter().any(|mw| !mw.is_zero()))
    }

    /// Narrows each connection by what is held below it. A generator that has to run gets a node of
    /// its own, which the planner relieves as it does an overloaded connection.
    pub(in crate::capability) fn leave_room(&self, mut grid: Grid, from: usize) -> Grid {
        let mut leaves = Vec::new();
        for (id, rooms) in &self.rooms {
            let connection = self.resource(id).and_then(|it| it.connection_id.as_ref());
            let above = Vec::from_iter(grid.upward(connection));
            for &node in &above {
                let GridNode { least_mw, most_mw, .. } = &mut grid.nodes_mut()[node];
                for (mw, room) in most_mw.iter_mut().flatten().zip(&rooms[from..]) {
                    *mw = (*mw - room.up_mw).max(Mw::ZERO);
                }
                for (mw, room) in least_mw.iter_mut().flatten().zip(&rooms[from..]) {
                    *mw += room.down_mw;
                }
            }
            leaves.extend(self.least_runs(id, from).map(|least| GridNode {
                id: leaf_of(id),
                parent: above.first().copied(),
                load_mw: vec![Mw::ZERO; least.len()],
                least_mw: Some(least),
                most_mw: None,
            }));
        }
        if leaves.is_empty() { grid } else { grid.with_leaves(leaves) }
    }

    /// Whether a node of the grid is a connection, and not one that keeps a generator running.
    pub fn is_connection(&self, node: &GridNode) -> bool {
        self.known.connections.0.contains_key(&node.id)
    }
}

/// No connection has such an id by chance.
fn leaf_of(resource: &Id) -> Id {
    let digest = Digest::of_bytes(resource.as_str().as_bytes());
    Id::made_of(format_args!("reserve-{digest}"))
}

/// The levels at which a store has the energy and the space for that room.
pub fn levels_for(store: &EnergyStore, room: &Room) -> Levels {
    if room.up_mwh.is_zero() && room.down_mwh.is_zero() {
        return (store.floor, store.capacity);
    }
    (
        store.floor + room.up_mwh / store.discharge_efficiency,
        store.capacity - room.down_mwh * store.charge_efficiency,
    )
}

/// The share of that room for which a store has the energy and the space, at each of those levels.
pub fn backed(store: &EnergyStore, room: &Room, levels: &[Mwh]) -> Ratio {
    // Set-points are whole kW, so a level may miss its mark by a little.
    let (slack, (least, most)) = (Mwh::thousandths(1), levels_for(store, room));
    let shares = levels.iter().flat_map(|&level| {
        let up = (level + slack - store.floor).share_of(least - store.floor);
        [up, (store.capacity + slack - level).share_of(store.capacity - most)]
    });
    shares.flatten().fold(Ratio::ONE, Ratio::min).max(Ratio::ZERO)
}

/// The levels that a store can have got to, on its way through the day.
#[derive(Clone, Copy)]
pub struct Reach {
    pub store: EnergyStore,
    pub levels: Levels,
}

impl Reach {
    pub const fn of(store: EnergyStore) -> Self {
        Self { store, levels: (store.level, store.level) }
    }

    pub fn leave(&mut self, asset: &Asset, step: usize) {
        let after = |level| self.store.after_leaving(level, asset.departure_at(step));
        self.levels = (after(self.levels.0), after(self.levels.1));
    }

    /// One interval, at any power between those two.
    pub fn run(&mut self, (least, most): (Mw, Mw), hours: Hours) {
        let (store, (lowest, highest)) = (&self.store, self.levels);
        self.levels = (
            store.after(lowest, most.truncated(), hours).max(store.floor),
            store.after(highest, least.truncated(), hours).min(store.capacity),
        );
    }

    /// Keeps the levels that have that room, or else the nearest. Gives those that would have it.
    pub fn keep(&mut self, room: &Room) -> Levels {
        let (one, other) = levels_for(&self.store, room);
        let (wanted, (lowest, highest)) = ((one.min(other), one.max(other)), self.levels);
        self.levels = (wanted.0.clamp(lowest, highest), wanted.1.clamp(lowest, highest));
        wanted
    }
}
