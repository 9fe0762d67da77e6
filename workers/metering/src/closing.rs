//! A person closes the months one after another, each for good.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};

use vppflow_domain::event::Event;
use vppflow_domain::input::Closing;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_domain::time::{Date, Month};
use vppflow_plant::Fleet;
use vppflow_safety::{check_bookkeeper, check_own_word};
use vppflow_state::{
    Contracts, Deals, Draft, Fact, FormerOwners, Order, Pool, Retired, TradingDay,
};

use crate::checks::check_is_over;
use crate::statements;

/// How many unsettled days a refusal names.
const DAYS_NAMED: usize = 10;

pub fn decide(
    pool: &mut Draft<'_>,
    Closing { month, allow_unsettled, by }: Closing,
) -> Result<(), Refusal> {
    check_own_word(pool, &by, "by")?;
    check_bookkeeper(&pool.settings(), &by, "by")?;
    check_is_over(pool, month.last_day(), "month")?;
    check_is_next(pool, month)?;
    if !allow_unsettled {
        check_is_settled(pool, month)?;
    }
    check_owners_are_known(pool)?;
    let (summary, statements) = statements::draw_up(pool, month, Some(by));
    pool.record(Fact::Stated { month, statements: statements.into() });
    pool.record(Event::MonthClosed(summary.into()));
    Ok(())
}

fn check_is_next(pool: &Pool<'_>, month: Month) -> Result<(), Refusal> {
    if let Some(last) = pool.last_closed_month().filter(|&last| month <= last) {
        let cause = format!("is {month}, and the books are closed up to {last}");
        return Err(Refusal::at(Code::MonthClosed, "month", cause).remedy(format!(
            "What has been booked since comes in the statement of {}.",
            last.next()
        )));
    }
    match statements::open_months(pool).first() {
        Some(&earlier) if earlier < month => {
            let cause = format!("is {month}, and {earlier} has entries and is still open");
            Err(Refusal::at(Code::MonthIncomplete, "month", cause)
                .remedy(format!("Close {earlier} first.")))
        }
        // A slip in the year would otherwise close every month up to it.
        first
            if first != Some(&month)
                && pool.last_closed_month().map(Month::next) != Some(month) =>
        {
            let cause = format!("is {month}, which has no entries and follows no closed month");
            Err(Refusal::at(Code::MonthIncomplete, "month", cause)
                .remedy("Check it against the `months` view."))
        }
        _ => Ok(()),
    }
}

/// Refuses a month with a day that has a deal or readings, and is not settled.
fn check_is_settled(pool: &Pool<'_>, month: Month) -> Result<(), Refusal> {
    let after = pool.last_closed_month().map_or(Unbounded, |last| Excluded(last.last_day()));
    let range = (after, Included(month.last_day()));
    let contracted = pool.scan::<Contracts>(range, Order::Ascending, usize::MAX).into_iter();
    let others = pool.scan::<TradingDay>(range, Order::Ascending, usize::MAX).into_iter();
    let others = others.filter(|(_, day)| day.awarded_at > 0 || day.pending);
    let deals = pool.scan::<Deals>(range, Order::Ascending, usize::MAX).into_iter();
    let mut days: BTreeSet<Date> =
        contracted.map(|(date, _)| date).chain(others.map(|(date, _)| date)).collect();
    days.extend(deals.filter(|(_, it)| !it.activations.is_empty()).map(|(date, _)| date));
    let is_unsettled = |date: &Date| pool.day(*date).pending || pool.day(*date).booked.is_none();
    let unsettled: Vec<String> =
        days.into_iter().filter(is_unsettled).map(|it| it.to_string()).collect();
    if unsettled.is_empty() {
        return Ok(());
    }
    let named = unsettled[..unsettled.len().min(DAYS_NAMED)].join(", ");
    let cause = format!("has days that are not settled ({} in all): {named}", unsettled.len());
    Err(Refusal::at(Code::MonthIncomplete, "month", cause).remedy(
        "Send their metering and prices, or set `allow_unsettled` to leave them to a later statement.",
    ))
}

/// Terms under a misspelt name would leave their owner on the pool's, in a month that never changes.
fn check_owners_are_known(pool: &Pool<'_>) -> Result<(), Refusal> {
    let settings = pool.settings();
    let mut unknown: BTreeSet<&String> = settings.policy.owner_terms.keys().collect();
    if unknown.is_empty() {
        return Ok(());
    }
    let (fleet, former) = (pool.read::<Fleet>(&()), pool.read::<FormerOwners>(&()));
    let retired = pool.scan::<Retired>(.., Order::Ascending, usize::MAX);
    let resources = fleet.0.values().chain(retired.iter().map(|(_, it)| &it.0));
    let owners =
        resources.map(|it| &it.owner).chain(former.0.values().flatten().map(|it| &it.owner));
    owners.flatten().for_each(|owner| _ = unknown.remove(owner));
    let Some(name) = unknown.first() else { return Ok(()) };
    let cause = format!(
        "cannot close: policy.owner_terms names {}, who never had a resource",
        quoted(name)
    );
    Err(Refusal::at(Code::MonthIncomplete, "month", cause)
        .remedy("Spell the name as the resources' `owner` does, or take those terms out."))
}
