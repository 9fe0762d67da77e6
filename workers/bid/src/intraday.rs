//! What a bid in an intraday auction rests on.

use vppflow_domain::auction::Auction;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::series::complete;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Mwh, Price, Ratio};
use vppflow_planner::forecast::{Forecast, INTRADAY_DAYS, IntradayDay};
use vppflow_plant::{Asset, FleetCapability, Scope};
use vppflow_state::Pool;

/// Of the day itself it reads only the auctions that close before this one, whatever else is known.
pub fn forecast(
    pool: &Pool<'_>,
    auction: &Auction,
    day_ahead: impl FnOnce() -> Forecast,
) -> Forecast {
    let (market, date) = (&pool.settings().market, auction.date);
    let others = market.products.keys().filter_map(|it| market.auction(it, date));
    let mut earlier = Vec::from_iter(
        others.filter(|it| it.is_intraday() && it.gate_closure < auction.gate_closure),
    );
    earlier.sort_by_key(|it| it.gate_closure);
    let known = |date: Date, prices: &DayPrices, day_ahead: Vec<Price>| {
        let latest = earlier.iter().rev().find_map(|it| prices.intraday.get(&it.product));
        let earlier = latest.cloned().unwrap_or_default();
        IntradayDay { day: market.day(date), day_ahead, earlier, cleared: Vec::new() }
    };
    let past = (1..=INTRADAY_DAYS).rev().filter_map(|days| {
        let date = date.plus_days(-days);
        let prices = pool.get::<DayPrices>(&date)?;
        let cleared = prices.intraday.get(&auction.product)?.clone();
        Some(IntradayDay { cleared, ..known(date, &prices, complete(&prices.day_ahead)?) })
    });
    let (past, prices) = (Vec::from_iter(past), pool.read::<DayPrices>(&date));
    let cleared =
        complete(&prices.day_ahead).filter(|_| market.gate_closure(date) < auction.gate_closure);
    let today = known(date, &prices, cleared.unwrap_or_else(|| day_ahead().quantiles.p50.values));
    vppflow_planner::forecast::intraday(&today, &past, auction.window.start)
}

/// The next day is bid on the levels that this one leaves, so trading must not change them.
pub fn keep_closing_levels(pool: &Pool<'_>, capability: &FleetCapability, assets: &mut [Asset]) {
    let (closing, lot) = (capability.closing_levels(&Scope::Fleet), lot_mwh(pool, capability));
    let is_planned = pool.plan_in_force(capability.day().date()).is_some();
    for asset in assets {
        let Some((store, level)) = asset.store.zip(closing.0.get(&asset.id)) else { continue };
        let planned = if is_planned { level.mwh } else { Mwh::ZERO };
        // What lies within a lot of the end level is only rounding, and must not add up.
        asset.end_near(
            if planned <= store.end_level + lot { store.end_level } else { planned },
            lot,
        );
    }
}

/// Within this much, orders in the market's lots can bring a store to any level.
pub fn lot_mwh(pool: &Pool<'_>, capability: &FleetCapability) -> Mwh {
    let market = &pool.settings().market;
    let lot = market.min_quantity_mw.max(market.quantity_step_mw.unwrap_or(Mw::thousandths(1)));
    lot * capability.day().hours() * Ratio::whole(2)
}
