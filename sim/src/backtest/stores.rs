//! What the stores really hold, as the released plans are carried out.

use std::collections::BTreeMap;

use serde_json::json;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mwh;
use vppflow_plant::EnergyStore;

use super::Fleet;
use crate::Error;
use crate::desk::Desk;

/// A reading has this many places: far finer than any set-point.
const READING_PLACES: u32 = 9;

#[derive(Debug)]
pub struct Stores(BTreeMap<Id, EnergyStore>);

impl Stores {
    pub fn of(fleet: &Fleet, first: MarketDay) -> Self {
        let assets = fleet.capability(first).assets(0).into_iter();
        Self(assets.filter_map(|asset| Some((asset.id, asset.store?))).collect())
    }

    /// Reports the levels, unless a plan of the day before leads up to them. The pipeline would
    /// otherwise start again from `initial_mwh`, and a gap in the file would make or lose energy.
    pub fn carry_over(&self, desk: &mut Desk<'_>, date: Date) -> Result<(), Error> {
        let is_planned = desk.trades.get(&date.plus_days(-1)).is_some_and(|it| it.plan.is_some());
        if is_planned || self.0.is_empty() || desk.trades.is_empty() {
            return Ok(());
        }
        let reading = |(id, store): (&Id, &EnergyStore)| json!({"id": id, "stored_mwh": store.level.max(Mwh::ZERO).rounded_to(READING_PLACES)});
        let resources: Vec<_> = self.0.iter().map(reading).collect();
        let from = desk.market.day(date).start();
        desk.send(Kind::Availability, date, json!({"from": from, "resources": resources}))
    }

    /// Carries out a day's plan. Gives what all stores hold at its start and after each interval,
    /// or nothing if there are none.
    pub fn follow(&mut self, desk: &Desk<'_>, date: Date) -> Vec<Mwh> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let day = desk.market.day(date);
        let mut totals = vec![self.0.values().map(|store| store.level).sum(); day.intervals() + 1];
        let plan = desk.trades.get(&date).and_then(|trade| trade.plan.as_ref()?.plan());
        for allocation in plan.iter().flat_map(|plan| &plan.allocations) {
            let Some(store) = self.0.get_mut(&allocation.resource_id) else { continue };
            let opening = store.level;
            for (total, &power) in totals[1..].iter_mut().zip(&allocation.mw.values) {
                store.level = store.after(store.level, power, day.hours());
                *total += store.level - opening;
            }
        }
        totals
    }
}
