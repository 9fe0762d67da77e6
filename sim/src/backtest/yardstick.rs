//! What the same fleet earns with perfect foresight, and on yesterday's prices.

use std::collections::BTreeMap;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::units::{Money, Mw, Price};
use vppflow_planner::schedule::{best_profit, best_schedules};
use vppflow_plant::{Asset, FleetCapability};

use crate::history::PriceDay;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Earner {
    /// At the market's prices.
    Resource(Id),
    /// What its own use is worth beyond those.
    Site(Id),
}

/// What each earns at `prices`, on the schedule that is best at the `expected` ones.
/// The day is scheduled on its own, and takes whatever price comes.
pub fn profits(
    actual: &FleetCapability,
    expected: &[Price],
    prices: &[Price],
    is_first: bool,
) -> BTreeMap<Earner, Money> {
    let (assets, hours) = (assets(actual, is_first), actual.day().hours());
    let grid = actual.grid(0);
    let schedules = best_schedules(&assets, &grid, hours, expected);
    let gains = grid.own_use_gains(&assets, &schedules, hours, prices);
    let sites = gains.into_iter().map(|(id, gain)| (Earner::Site(id), gain));
    let earned = |(asset, mw): (&Asset, Vec<Mw>)| {
        (Earner::Resource(asset.id.clone()), asset.profit(&mw, hours, prices))
    };
    assets.iter().zip(schedules).map(earned).chain(sites).collect()
}

/// The most that a position earns which is taken at the prices `first` and traded back at `then`.
/// The fleet must be able to deliver it, but never does, so it costs nothing.
pub fn best_swing(
    actual: &FleetCapability,
    first: &[Price],
    then: &[Price],
    is_first: bool,
) -> Money {
    let free = |it| Asset { cost: Price::ZERO, charge_cost: Price::ZERO, switching: None, ..it };
    let assets = Vec::from_iter(assets(actual, is_first).into_iter().map(free));
    let spreads = Vec::from_iter(first.iter().zip(then).map(|(&first, &then)| first - then));
    best_profit(
        &assets,
        &actual.grid(0).with_tariffs(BTreeMap::new()),
        actual.day().hours(),
        &spreads,
    )
}

/// Only the first day has `initial_mwh`: a store that may end emptier is not refilled for free.
fn assets(actual: &FleetCapability, is_first: bool) -> Vec<Asset> {
    let mut assets = actual.assets(0);
    for store in assets.iter_mut().filter_map(|asset| asset.store.as_mut()).filter(|_| !is_first) {
        store.level = store.end_level.max(store.floor);
    }
    assets
}

/// An earlier day's prices on today's intervals. An hour that the clocks skipped takes the price
/// that followed it.
pub fn by_wall_clock(from: &MarketDay, prices: &PriceDay, onto: &MarketDay) -> Vec<Price> {
    let slots = from.wall_clock_slots();
    let same_time = |slot| slots.iter().position(|&own| own >= slot).unwrap_or(slots.len() - 1);
    let price = |slot| prices.day_ahead.values[same_time(slot)];
    onto.wall_clock_slots().into_iter().map(price).collect()
}
