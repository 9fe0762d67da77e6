//! Reserve that was sold is a fact, with or without a bid. Its capacity is paid whatever is called.

use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::input::ReserveAward;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::reserve::SoldReserve;
use vppflow_state::{Deals, Draft, Fact};

use crate::deals;

pub fn decide(pool: &mut Draft<'_>, award: ReserveAward) -> Result<(), Refusal> {
    let ReserveAward { market_date: date, product, mut blocks } = award;
    let rules = pool.settings().market.find_reserve(&product, "product")?;
    rules.check_blocks(&blocks)?;
    blocks.retain(|it| !it.mw.is_zero());
    let (day, booked) = (pool.market_day(date), pool.read::<Deals>(&date));
    let earlier = booked.reserves.get(&product).map(|it| it.deal.amount(&day));
    let sold = SoldReserve { product: product.clone(), rules, blocks };
    let amount = Some((sold.amount(&day) - earlier.unwrap_or_default()).rounded());

    deals::resolve_alerts(pool, &product, date);
    let entry = LedgerEntry::new(LedgerKind::Reserve, date, pool.input_id());
    pool.record(Event::LedgerEntryAdded(LedgerEntry { product, amount, ..entry }));
    deals::book(pool, date, Fact::ReserveSold { date, sold: sold.into() });
    Ok(())
}
