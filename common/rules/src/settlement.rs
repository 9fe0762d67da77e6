//! Settlement by the three-part rule: Qc·Pc + (Qda − Qc)·Pda + (Qm − Qda)·Prt.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::id::Id;
use vppflow_domain::input::Award;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::series::complete;
use vppflow_domain::state::{Contracts, Meter, Pool};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mwh};

/// Books a day's income or, if some is booked, the difference. It waits for missing prices.
pub fn settle(pool: &mut Draft<'_>, market_date: Date, reference: Id) {
    let Some(income) = income(pool, market_date) else { return };
    let (kind, amount) = match pool.day(market_date).booked {
        None => (LedgerKind::Settlement, income),
        Some(booked) if booked == income => return,
        Some(booked) => (LedgerKind::Correction, (income - booked).rounded()),
    };
    let entry =
        LedgerEntry { kind, market_date, reference, energy_mwh: None, amount: Some(amount) };
    pool.record(Event::LedgerEntryAdded(entry));
}

/// The day's income, summed exactly and rounded once. `None` while the meter or a price is missing.
fn income(pool: &Pool<'_>, date: Date) -> Option<Money> {
    let hours = pool.market_day(date).hours();
    let (meter, award) = (pool.get::<Meter>(&date)?, pool.get::<Award>(&date));
    let (contracts, prices) = (pool.read::<Contracts>(&date), pool.read::<DayPrices>(&date));
    let real_time = complete(&prices.real_time)?;
    let mut income = Money::ZERO;
    for (at, &metered) in meter.total_mw.iter().enumerate() {
        let mut contracted = Mwh::ZERO;
        for contract in contracts.0.values() {
            contracted += contract.contracted_mwh.values[at];
            income += contract.contracted_mwh.values[at] * contract.price_per_mwh.values[at];
        }
        let awarded = award.as_ref().map_or(Mwh::ZERO, |award| award.awarded_mwh.values[at]);
        if awarded != contracted {
            let cleared = award.as_ref().map(|award| award.clearing_price_per_mwh.values[at]);
            let day_ahead = cleared.or_else(|| *prices.day_ahead.get(at)?)?;
            income += (awarded - contracted) * day_ahead;
        }
        income += (metered * hours - awarded) * real_time[at];
    }
    Some(income.rounded())
}
