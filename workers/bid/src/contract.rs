//! A date's contracts add up, and `replaces` names one to correct.

use vppflow_domain::event::{Event, LedgerEntry, LedgerKind};
use vppflow_domain::id::Id;
use vppflow_domain::input::Contract;
use vppflow_domain::limits::{CONTRACTS_FOR_A_DATE, check_count};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Date;
use vppflow_state::{Contracts, Draft, Fact};

pub fn decide(pool: &mut Draft<'_>, mut contract: Contract) -> Result<(), Refusal> {
    let (id, date) = (&pool.input_id(), contract.market_date);
    let day = pool.market_day(date);
    contract.contracted_mwh.check_fits(&day, "contracted_mwh")?;
    contract.price_per_mwh.check_fits(&day, "price_per_mwh")?;
    if let Some(resource) = &contract.resource_id {
        pool.register().find(resource, "resource_id")?;
    }
    let booked = pool.read::<Contracts>(&date);
    match contract.replaces.take() {
        None => check_count(booked.0.len() + 1, CONTRACTS_FOR_A_DATE, "market_date")?,
        Some(name) => {
            let (id, replaced) = in_force(&booked, &name, date)?;
            contract.replaces = Some(id.clone());
            contract.contract_id = contract.contract_id.or_else(|| replaced.contract_id.clone());
            contract.resource_id = contract.resource_id.or_else(|| replaced.resource_id.clone());
        }
    }
    check_is_new(&booked, &contract)?;

    let entry = LedgerEntry::of_energy(LedgerKind::Contract, id, &contract.contracted_mwh);
    pool.record(Fact::Contracted { id: id.clone(), contract });
    pool.record(Event::LedgerEntryAdded(entry));
    Ok(())
}

fn in_force<'b>(
    Contracts(booked): &'b Contracts,
    name: &Id,
    date: Date,
) -> Result<(&'b Id, &'b Contract), Refusal> {
    let by_number = || booked.iter().find(|(_, it)| it.contract_id.as_ref() == Some(name));
    booked.get_key_value(name).or_else(by_number).ok_or_else(|| {
        let cause = format!("names {name}, which is not a contract in force for {date}");
        Refusal::at(Code::UnknownContract, "replaces", cause)
            .remedy("Give its `contract_id`, or its latest id as the `ledger` view has it.")
    })
}

/// A corrected contract that is simply sent again would count twice.
fn check_is_new(Contracts(booked): &Contracts, contract: &Contract) -> Result<(), Refusal> {
    let Some(number) = &contract.contract_id else { return Ok(()) };
    let mut staying = booked.iter().filter(|(id, _)| contract.replaces.as_ref() != Some(id));
    if staying.all(|(_, it)| it.contract_id != contract.contract_id) {
        return Ok(());
    }
    let cause = format!("is {number}, which is booked already for {}", contract.market_date);
    Err(Refusal::at(Code::IdConflict, "contract_id", cause).remedy(format!(
        "To correct it, give {number} as `replaces` too. To add to it, give another `contract_id`."
    )))
}
