//! A date's contracts add up, and `replaces` names one to correct.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::fact::Fact;
use vppflow_domain::id::Id;
use vppflow_domain::input::Contract;
use vppflow_domain::limits::{CONTRACTS_FOR_A_DATE, check_count};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::state::Contracts;
use vppflow_rules::review;

pub fn decide(pool: &mut Draft<'_>, id: &Id, contract: Contract) -> Result<(), Refusal> {
    let date = contract.market_date;
    let day = pool.market_day(date);
    contract.contracted_mwh.check_fits(&day, "contracted_mwh")?;
    contract.price_per_mwh.check_fits(&day, "price_per_mwh")?;
    let booked = pool.read::<Contracts>(&date);
    match &contract.replaces {
        None => check_count(booked.0.len() + 1, CONTRACTS_FOR_A_DATE, "market_date")?,
        Some(replaced) if booked.0.contains_key(replaced) => {}
        Some(replaced) => {
            let cause = format!("names {replaced}, which is not a contract in force for {date}");
            return Err(Refusal::at(Code::UnknownContract, "replaces", cause)
                .remedy("Name the latest contract to correct, as the `ledger` view has it."));
        }
    }

    let entry = LedgerEntry::of_energy(LedgerKind::Contract, id, &contract.contracted_mwh);
    pool.record(Fact::Contracted { id: id.clone(), contract });
    pool.record(Event::LedgerEntryAdded(entry));
    review::correct(pool, date);
    Ok(())
}
