//! An award is a fact: it is booked and planned whatever it says.

use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::input::Award;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Draft, Fact};

use crate::deals;

pub fn decide(pool: &mut Draft<'_>, award: Award) -> Result<(), Refusal> {
    let (date, product) = (award.market_date, award.product.clone());
    let auction = pool.settings().market.find_auction(&product, date, "product")?;
    if auction.reserve.is_some() {
        return Err(Refusal::at(Code::InvalidValue, "product", format!("is {product}, a reserve"))
            .remedy("Send its result as a `reserve_award`."));
    }
    let day = pool.market_day(date);
    award.awarded_mwh.check_fits(&day, "awarded_mwh")?;
    award.clearing_price_per_mwh.check_fits(&day, "clearing_price_per_mwh")?;
    let from = auction.window.start;
    if let Some(at) = award.awarded_mwh.values[..from].iter().position(|mwh| !mwh.is_zero()) {
        let cause =
            format!("is for {}, and {product} delivers from {}", day.label(at), day.label(from));
        return Err(Refusal::at(Code::InvalidValue, format!("awarded_mwh.values[{at}]"), cause)
            .remedy("Give the whole day from midnight, with 0 before the auction delivers."));
    }

    let entry = LedgerEntry::of_energy(LedgerKind::Award, &pool.input_id(), &award.awarded_mwh);
    pool.record(Event::LedgerEntryAdded(LedgerEntry { product: product.clone(), ..entry }));
    deals::resolve_alerts(pool, &product, date);
    // Forecasts learn from awards too, so a pool needs no feed of prices to have a history.
    let cleared = award.clearing_price_per_mwh.values.iter().enumerate();
    let cleared = cleared.map(|(at, &price)| (at >= from).then_some(price)).collect();
    let prices = match product.is_day_ahead() {
        true => DayPrices { day_ahead: cleared, ..DayPrices::default() },
        false => DayPrices { intraday: [(product, cleared)].into(), ..DayPrices::default() },
    };
    pool.record(Fact::PricesLearned { date, prices });
    deals::book(pool, date, Fact::Awarded(award.into()));
    Ok(())
}
