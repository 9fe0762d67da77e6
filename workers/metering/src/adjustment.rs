//! A fee, a penalty or a credit is booked on a person's word, and never changed: another reverses it.

use vppflow_domain::event::{AdjustmentNote, Event, LedgerEntry, LedgerKind};
use vppflow_domain::input::{Adjustment, AdjustmentType};
use vppflow_domain::limits::{ENTRIES_IN_A_MONTH, check_count, check_range, check_text};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::units::Money;
use vppflow_safety::{check_bookkeeper, check_own_word};
use vppflow_state::{Draft, MonthEntries};

pub fn decide(pool: &mut Draft<'_>, adjustment: Adjustment) -> Result<(), Refusal> {
    let Adjustment { market_date, adjustment_type, amount, reason, resource_id, by } = adjustment;
    check_own_word(pool, &by, "by")?;
    check_bookkeeper(&pool.settings(), &by, "by")?;
    check_amount(amount, adjustment_type)?;
    check_text(Some(&reason), "reason")?;
    if reason.trim().is_empty() {
        return Err(Refusal::at(Code::InvalidValue, "reason", "is empty")
            .remedy("Say what it is for: owners read it in their statements."));
    }
    if let Some(resource) = &resource_id {
        pool.register().find(resource, "resource_id")?;
    }
    let booked = pool.read::<MonthEntries>(&market_date.month()).0.len();
    check_count(booked + 1, ENTRIES_IN_A_MONTH, "market_date")?;

    pool.record(Event::LedgerEntryAdded(LedgerEntry {
        amount: Some(amount.rounded()),
        adjustment: Some(AdjustmentNote { adjustment_type, reason, resource_id, by }),
        ..LedgerEntry::new(LedgerKind::Adjustment, market_date, pool.input_id())
    }));
    Ok(())
}

fn check_amount(amount: Money, of: AdjustmentType) -> Result<(), Refusal> {
    check_range(amount, -Money::LARGEST..=Money::LARGEST, "amount")?;
    if amount != amount.rounded() {
        return Err(Refusal::at(Code::InvalidValue, "amount", format!("is {amount}"))
            .remedy("Give it to two places at most."));
    }
    if amount.is_zero() || (amount > Money::ZERO) != (of == AdjustmentType::Credit) {
        return Err(Refusal::at(Code::InvalidValue, "amount", format!("is {amount}, for a {of}"))
            .remedy(
                "Positive money is income: a FEE or a PENALTY is negative, and a CREDIT positive.",
            ));
    }
    Ok(())
}
