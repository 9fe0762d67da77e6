//! What the same fleet earns with perfect foresight, and on yesterday's prices.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::Market;
use vppflow_domain::units::{Money, Mw, Price};
use vppflow_planner::schedule::best_schedules;
use vppflow_plant::Asset;

use super::Fleet;
use crate::history::PriceDay;

#[derive(Debug)]
pub struct Yardsticks {
    pub perfect_foresight: Money,
    pub naive: Money,
    /// Yesterday's prices, on today's intervals.
    pub naive_forecast: Vec<Price>,
}

/// Each day is scheduled on its own, and takes whatever price comes.
pub fn of_day(
    market: &Market,
    fleet: &Fleet,
    yesterday: &PriceDay,
    today: &PriceDay,
    is_first: bool,
) -> Yardsticks {
    let (day, prices) = (market.day(today.date()), &today.day_ahead.values);
    let capability = fleet.capability(day.clone());
    let (mut assets, grid) = (capability.assets(0), capability.grid(0));
    // Only the first day has `initial_mwh`: a store that may end emptier is not refilled for free.
    for store in assets.iter_mut().filter_map(|asset| asset.store.as_mut()).filter(|_| !is_first) {
        store.level = store.end_level.max(store.floor);
    }
    let earned_on = |expected: &[Price]| {
        let schedules = best_schedules(&assets, &grid, day.hours(), expected);
        let earned = |(asset, mw): (&Asset, Vec<Mw>)| asset.profit(&mw, day.hours(), prices);
        assets.iter().zip(schedules).map(earned).sum::<Money>().rounded()
    };
    let naive_forecast = by_wall_clock(&market.day(yesterday.date()), yesterday, &day);
    Yardsticks {
        perfect_foresight: earned_on(prices),
        naive: earned_on(&naive_forecast),
        naive_forecast,
    }
}

/// An hour that the clocks skipped takes the price that followed it.
fn by_wall_clock(from: &MarketDay, prices: &PriceDay, onto: &MarketDay) -> Vec<Price> {
    let slots = from.wall_clock_slots();
    let same_time = |slot| slots.iter().position(|&own| own >= slot).unwrap_or(slots.len() - 1);
    let price = |slot| prices.day_ahead.values[same_time(slot)];
    onto.wall_clock_slots().into_iter().map(price).collect()
}
