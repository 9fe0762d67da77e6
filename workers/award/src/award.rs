//! An award is a fact: it is booked and planned whatever it says.

use vppflow_domain::event::{AlertCode, Event, LedgerEntry, LedgerKind};
use vppflow_domain::input::Award;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::refusal::Refusal;
use vppflow_state::{Draft, Fact, alerts};

pub fn decide(pool: &mut Draft<'_>, award: Award) -> Result<(), Refusal> {
    let date = award.market_date;
    let day = pool.market_day(date);
    award.awarded_mwh.check_fits(&day, "awarded_mwh")?;
    award.clearing_price_per_mwh.check_fits(&day, "clearing_price_per_mwh")?;

    pool.record(Event::LedgerEntryAdded(LedgerEntry::of_energy(
        LedgerKind::Award,
        &pool.input_id(),
        &award.awarded_mwh,
    )));
    alerts::resolve(pool, AlertCode::BidMissing, date);
    alerts::resolve(pool, AlertCode::AwardMissing, date);
    // Forecasts learn from awards too, so a pool needs no feed of prices to have a history.
    let day_ahead = award.clearing_price_per_mwh.values.iter().copied().map(Some).collect();
    pool.record(Fact::PricesLearned {
        date,
        prices: DayPrices { day_ahead, ..DayPrices::default() },
    });
    pool.record(Fact::Awarded(award.into()));
    if pool.head().halt.is_some() && !pool.day(date).reviewed {
        let from_interval = day.ended_by(pool.time_reached(date, pool.clock()));
        pool.record(Fact::Halted { date, from_interval, halted: true });
    }
    Ok(())
}
