//! A resource that changes hands leaves its earlier days with its former owner.

use std::collections::BTreeMap;

use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;
use vppflow_domain::state::{Fleet, FormerOwners, Review, Tenure};

/// Gives each resource that names no owner the one that it has, and records the changes of hands.
/// To be called before the resources are recorded.
pub fn hand_over(pool: &mut Draft<'_>, resources: &mut [Resource]) -> Result<(), Refusal> {
    let first_open = pool.last_closed_month().map(|month| month.next().first_day());
    let today = match pool.time() {
        Some(time) => Some(pool.settings().market.time_zone.date_at(time)),
        None => pool.last::<Review>(..).map(|(key, _)| key.date.plus_days(1)),
    };
    let (register, former) = (pool.register(), pool.read::<FormerOwners>(&()));
    let (fleet, mut tenures) = (pool.read::<Fleet>(&()), BTreeMap::new());
    for (at, new) in resources.iter_mut().enumerate() {
        let Some(old) = register.get(&new.id) else { continue };
        if new.owner.is_none() && fleet.0.contains_key(&new.id) {
            new.owner.clone_from(&old.owner);
        }
        if new.owner == old.owner && new.owner_since.is_none_or(|it| Some(it) == old.owner_since) {
            new.owner_since = old.owner_since;
            continue;
        }
        if let Some((since, open)) =
            new.owner_since.zip(first_open).filter(|(since, open)| since < open)
        {
            let cause = format!("is {since}, in a month that is closed");
            return Err(Refusal::at(
                Code::MonthClosed,
                format!("resources[{at}].owner_since"),
                cause,
            )
            .remedy(format!("Give {open} or later, and make up for the rest by adjustments.")));
        }
        // A first owner was the owner all along, as far as the books are still open.
        let named = today.filter(|_| old.owner.is_some());
        let last_change = former.0.get(&new.id).and_then(|all| all.last()).map(|it| it.until);
        if let Some(until) = new.owner_since.or(named.max(first_open).max(last_change)) {
            tenures.insert(new.id.clone(), Tenure { owner: old.owner.clone(), until });
        }
    }
    if !tenures.is_empty() {
        pool.record(Fact::HandedOver { tenures });
    }
    Ok(())
}
