//! A date's trades add up, and `replaces` names one to correct.

use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::input::Trade;
use vppflow_domain::limits::{TRADES_FOR_A_DATE, check_count};
use vppflow_domain::product::Product;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Deals, Draft, Fact};

use crate::deals;

pub fn decide(pool: &mut Draft<'_>, mut trade: Trade) -> Result<(), Refusal> {
    let (id, date) = (pool.input_id(), trade.market_date);
    let (day, booked) = (pool.market_day(date), pool.read::<Deals>(&date));
    trade.traded_mwh.check_fits(&day, "traded_mwh")?;
    trade.price_per_mwh.check_fits(&day, "price_per_mwh")?;
    if let Some(resource) = &trade.resource_id {
        pool.register().find(resource, "resource_id")?;
    }
    match &trade.replaces {
        None => check_count(booked.trades.len() + 1, TRADES_FOR_A_DATE, "market_date")?,
        Some(name) => {
            let replaced = booked.trades.get(name).ok_or_else(|| {
                let cause = format!("names {name}, which is not a trade in force for {date}");
                Refusal::at(Code::UnknownContract, "replaces", cause)
                    .remedy("Give its latest id, as the `ledger` view has it.")
            })?;
            trade.resource_id = trade.resource_id.take().or_else(|| replaced.resource_id.clone());
        }
    }
    let entry = LedgerEntry::of_energy(LedgerKind::Trade, &id, &trade.traded_mwh);
    pool.record(Event::LedgerEntryAdded(LedgerEntry { product: Product::TRADE, ..entry }));
    deals::book(pool, date, Fact::Traded { id, trade: trade.into() });
    Ok(())
}
