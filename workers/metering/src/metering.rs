//! The meter's readings start a day's review and settlement, or correct them.

use vppflow_domain::input::Metering;
use vppflow_domain::limits::check_distinct;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Draft, Fact, Sites};

use crate::checks::{check_is_over, check_plausible, pool_rating};
use crate::{review, settlement};

pub fn decide(pool: &mut Draft<'_>, mut metering: Metering) -> Result<(), Refusal> {
    check(pool, &metering)?;
    let (date, more_parts) = (metering.market_date, metering.more_parts);
    if let Some(prices) = metering.actual_price_per_mwh.take() {
        let real_time = prices.values.into_iter().map(Some).collect();
        pool.record(Fact::PricesLearned {
            date,
            prices: DayPrices { real_time, ..DayPrices::default() },
        });
    }
    pool.record(Fact::Metered(metering));
    settlement::keep_ratings(pool, date);
    if more_parts {
        review::put_off(pool, date);
    }
    Ok(())
}

fn check(pool: &Draft<'_>, metering: &Metering) -> Result<(), Refusal> {
    let day = pool.market_day(metering.market_date);
    check_is_over(pool, day.date(), "market_date")?;
    match &metering.metered_mw {
        Some(total) => {
            total.check_fits(&day, "metered_mw")?;
            let rating = pool_rating(pool, &pool.capability(day.date()));
            check_plausible("the pool", rating, &total.values, "metered_mw")?;
        }
        None if metering.resources.is_empty() && pool.get::<Sites>(&day.date()).is_none() => {
            return Err(Refusal::at(Code::MissingField, "metered_mw", "is missing").remedy(
                "Give the pool's total, or readings to sum: `resources`, or `site_readings` first.",
            ));
        }
        None => {}
    }
    if let Some(prices) = &metering.actual_price_per_mwh {
        prices.check_fits(&day, "actual_price_per_mwh")?;
    }
    check_distinct(metering.resources.iter().map(|resource| &resource.id), "resources")?;
    let register = pool.register();
    for (at, metered) in metering.resources.iter().enumerate() {
        let resource = register.find(&metered.id, format_args!("resources[{at}].id"))?;
        let path = format!("resources[{at}].metered_mw");
        metered.metered_mw.check_fits(&day, &path)?;
        check_plausible(&resource.id, resource.rating(), &metered.metered_mw.values, &path)?;
    }
    Ok(())
}
