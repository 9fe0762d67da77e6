//! What the sites behind one meter saved by using their own power.

use vppflow_domain::id::Id;
use vppflow_domain::own_use::{self, OwnUse};
use vppflow_domain::units::{Money, Mw};
use vppflow_plant::Grid;

use super::plant::{Operated, Operation};
use crate::history::PriceDay;

#[derive(Clone, Debug, Default)]
pub struct OwnUseResult {
    /// What the settlement leaves out of the meter, in each interval. Empty without such a site.
    pub mw: Vec<Mw>,
    pub saving: Money,
    /// What the resources' own profits count for that power.
    pub market_value: Money,
}

impl OwnUseResult {
    /// `sites` are the plan's, and `actual` has the real loads.
    pub fn of(
        sites: &[OwnUse],
        operation: &Operation<'_>,
        actual: &Grid,
        prices: &PriceDay,
    ) -> Self {
        if sites.is_empty() {
            return Self::default();
        }
        let (day, all) = (operation.day, &operation.resources);
        let find =
            |id: &Id| -> &Operated<'_> { &all[all.partition_point(|it| it.resource.id < *id)] };
        let (told, delivered) =
            (|id: &Id, at: usize| find(id).setpoints[at], |id: &Id, at: usize| find(id).mw[at]);
        let mut real = sites.to_vec();
        let load_of = |id: &Id| Some(&actual.nodes()[actual.upward(Some(id)).next()?].load_mw);
        own_use::take_loads(&mut real, load_of);
        let mw =
            Vec::from_iter((0..day.intervals()).map(|at| own_use::total(&real, at, &delivered)));
        let value = |(at, &mw): (usize, &Mw)| {
            let planned = own_use::total(sites, at, &told);
            planned * day.hours() * prices.day_ahead.values[at]
                + (mw - planned) * day.hours() * prices.real_time.values[at]
        };
        let saving = |site: &OwnUse| {
            let used: Mw = (0..day.intervals()).map(|at| site.at(at, &delivered)).sum();
            used * day.hours() * site.retail_price_per_mwh
        };
        let (market_value, saving) =
            (mw.iter().enumerate().map(value).sum(), real.iter().map(saving).sum());
        Self { mw, saving, market_value }
    }
}
