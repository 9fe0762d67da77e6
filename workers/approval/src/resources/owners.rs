//! A resource that changes hands leaves its earlier days with its former owner.

use std::collections::BTreeMap;

use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::input::FleetChange;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;
use vppflow_domain::state::{FormerOwners, Review, Tenure};

/// To be called before the change is recorded.
pub fn hand_over(pool: &mut Draft<'_>, change: &FleetChange) -> Result<(), Refusal> {
    let first_open = pool.last_closed_month().map(|month| month.next().first_day());
    if let Some((from, open)) =
        change.owners_from.zip(first_open).filter(|(from, open)| from < open)
    {
        let cause = format!("is {from}, in a month that is closed");
        return Err(Refusal::at(Code::MonthClosed, "owners_from", cause)
            .remedy(format!("Give {open} or later, and make up for the rest by adjustments.")));
    }
    let today = match pool.time() {
        Some(time) => Some(pool.settings().market.time_zone.date_at(time)),
        None => pool.last::<Review>(..).map(|(key, _)| key.date.plus_days(1)),
    };
    let (register, former) = (pool.register(), pool.read::<FormerOwners>(&()));
    let tenure = |new: &Resource| {
        let old = register.get(&new.id)?;
        let last_change = former.0.get(&new.id).and_then(|all| all.last()).map(|it| it.until);
        let until = match (change.owners_from, &old.owner) {
            (Some(from), _) => from,
            _ if old.owner == new.owner => return None,
            (None, Some(_)) => today.max(first_open).max(last_change)?,
            // A first owner was the owner all along, as far as the books are still open.
            (None, None) => first_open.max(last_change)?,
        };
        let is_news = old.owner != new.owner || register.owner(&new.id, until) != new.owner;
        is_news.then(|| (new.id.clone(), Tenure { owner: old.owner.clone(), until }))
    };
    let tenures: BTreeMap<_, _> = change.resources.iter().filter_map(tenure).collect();
    if !tenures.is_empty() {
        pool.record(Fact::HandedOver(tenures));
    }
    Ok(())
}
