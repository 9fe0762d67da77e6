//! The meter's readings start a day's review and settlement, or correct them.

use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::input::Metering;
use vppflow_domain::limits::check_distinct;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::state::Fleet;
use vppflow_rules::{alerts, review};

pub fn decide(pool: &mut Draft<'_>, mut metering: Metering) -> Result<(), Refusal> {
    check(pool, &metering)?;
    let date = metering.market_date;
    if let Some(prices) = metering.actual_price_per_mwh.take() {
        alerts::watch_prices(pool, "real-time", prices.dated());
        let real_time = prices.values.into_iter().map(Some).collect();
        pool.record(Fact::PricesLearned {
            date,
            prices: DayPrices { real_time, ..DayPrices::default() },
        });
    }
    pool.record(Fact::Metered(metering));
    review::review(pool, date);
    Ok(())
}

fn check(pool: &Draft<'_>, metering: &Metering) -> Result<(), Refusal> {
    let day = pool.market_day(metering.market_date);
    // A review closes its day to planning, which must not happen to one that is still running.
    if pool.is_live() && pool.time() < Some(day.end()) {
        let cause = format!("is {}, which ends at {}", day.date(), day.end());
        return Err(Refusal::at(Code::DayNotOver, "market_date", cause)
            .remedy("Check the date, or send the readings once the day is over."));
    }
    metering.metered_mw.check_fits(&day, "metered_mw")?;
    if let Some(prices) = &metering.actual_price_per_mwh {
        prices.check_fits(&day, "actual_price_per_mwh")?;
    }
    if metering.resources.is_empty() {
        return Ok(());
    }
    check_distinct(metering.resources.iter().map(|resource| &resource.id), "resources")?;
    let (fleet, outlook) = (pool.read::<Fleet>(&()), pool.outlook(day.date()));
    for (at, resource) in metering.resources.iter().enumerate() {
        // A resource that worked on the day may have been retired before its meter was read.
        if !outlook.has_commanded(&resource.id) {
            fleet.find(&resource.id, format_args!("resources[{at}].id"))?;
        }
        resource.metered_mw.check_fits(&day, &format!("resources[{at}].metered_mw"))?;
    }
    Ok(())
}
