//! A resource that changes hands leaves its earlier days with its former owner.

use std::collections::BTreeMap;

use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_plant::Fleet;
use vppflow_state::{Draft, Fact, FormerOwners, Review, Tenure};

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
        let last = former.0.get(&new.id).and_then(|all| all.last());
        // When the same owner's first day moves, the days in between pass from or to the last one.
        let moved = last.filter(|_| new.owner == old.owner);
        if let Some((since, open)) = new.owner_since.zip(first_open) {
            check_open(since, moved.map(|it| it.until), open, at)?;
        }
        // A first owner was the owner all along, as far as the books are still open.
        let named = today.filter(|_| old.owner.is_some());
        let last_change = last.map(|it| it.until);
        if let Some(until) = new.owner_since.or(named.max(first_open).max(last_change)) {
            let owner = moved.map_or(&old.owner, |it| &it.owner).clone();
            tenures.insert(new.id.clone(), Tenure { owner, until });
        }
    }
    if !tenures.is_empty() {
        pool.record(Fact::HandedOver { tenures });
    }
    Ok(())
}

/// Refuses to move a first day into a closed month, or out of one.
fn check_open(since: Date, was: Option<Date>, open: Date, at: usize) -> Result<(), Refusal> {
    let (cause, remedy) = match was {
        _ if since < open => (format!("is {since}"), format!("Give {open} or later")),
        Some(was) if was < open => (format!("was {was}"), "Leave it out".into()),
        _ => return Ok(()),
    };
    let path = format!("resources[{at}].owner_since");
    Err(Refusal::at(Code::MonthClosed, path, format!("{cause}, in a month that is closed"))
        .remedy(format!("{remedy}, and make up for the rest by adjustments.")))
}
