//! How much more reserve one resource can hold in an interval.

use vppflow_domain::reserve::Room;
use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Hours, Mw, Ratio};

use super::room::{Reach, levels_for};
use crate::Asset;

/// A qualified resource, on its way through the day.
#[derive(Clone)]
pub struct Holder<'a> {
    pub resource: &'a Resource,
    pub asset: &'a Asset,
    /// The share of its power that plans count on.
    factor: Ratio,
    /// What it holds in the interval at hand.
    pub room: Room,
    reach: Option<Reach>,
}

/// A generator gives reserve while it runs, from at least this power. `None` for any other
/// resource, which gives it from standstill.
pub fn least_run(resource: &Resource) -> Option<Mw> {
    let only_delivers = resource.energy.is_none() && resource.min_mw.furthest().is_zero();
    only_delivers.then(|| resource.min_run_mw.unwrap_or_default())
}

/// How many MW fit. Each limit is what is free, as a share of what one MW takes of that.
pub fn fitting(limits: impl IntoIterator<Item = Option<Ratio>>) -> Mw {
    let most = limits.into_iter().flatten().fold(Ratio::LARGEST, Ratio::min);
    Mw::new(most.value()).max(Mw::ZERO)
}

impl<'a> Holder<'a> {
    pub fn new(resource: &'a Resource, asset: &'a Asset, factor: Ratio) -> Self {
        Self { resource, asset, factor, room: Room::default(), reach: asset.store.map(Reach::of) }
    }

    /// How much more its power allows of a product that takes `each` for a MW.
    pub fn by_power(&self, step: usize, each: &Room) -> Mw {
        let (up, down) = (self.asset.max_mw[step] - self.room.up_mw, self.room.down_mw);
        fitting(match least_run(self.resource) {
            Some(least) => [(up - down - least).share_of(each.up_mw + each.down_mw), None],
            None => {
                [up.share_of(each.up_mw), (-self.asset.min_mw[step] - down).share_of(each.down_mw)]
            }
        })
    }

    /// How much more the levels allow that its store can have got to.
    pub fn by_energy(&self, each: &Room) -> Mw {
        let Some(Reach { store, levels: (lowest, highest) }) = &self.reach else {
            return Mw::LARGEST;
        };
        let ((least, most), for_one) = (levels_for(store, &self.room), levels_for(store, each));
        let (energy, space) = (for_one.0 - store.floor, store.capacity - for_one.1);
        fitting([
            (*highest - least).share_of(energy),
            (most - *lowest).share_of(space),
            (most - least).share_of(energy + space),
        ])
    }

    /// What its connections must export and import, if it holds that room and is called.
    pub fn flows(&self, room: &Room) -> (Mw, Mw) {
        match least_run(self.resource) {
            Some(_) => (room.up_mw + room.down_mw, Mw::ZERO),
            None => (room.up_mw, room.down_mw),
        }
    }

    pub fn begin(&mut self, step: usize) {
        self.room = Room::default();
        self.reach.iter_mut().for_each(|reach| reach.leave(self.asset, step));
    }

    /// `passage` is the least and the most power that its connections leave it beside all reserve.
    pub fn end(&mut self, step: usize, hours: Hours, passage: (Mw, Mw)) {
        let Some(reach) = &mut self.reach else { return };
        let least = (self.asset.min_mw[step] + self.room.down_mw).min(Mw::ZERO);
        let most = (self.asset.max_mw[step] - self.room.up_mw).max(Mw::ZERO);
        reach.keep(&self.room);
        reach.run(
            ((least * self.factor).max(passage.0), (most * self.factor).min(passage.1)),
            hours,
        );
        reach.keep(&self.room);
    }
}
