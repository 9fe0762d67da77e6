//! Adds, replaces and retires resources.

mod owners;

use std::collections::BTreeSet;

use vppflow_domain::input::FleetChange;
use vppflow_domain::limits::{RESOURCES_IN_A_POOL, check_count, check_distinct};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::ResourceKind;
use vppflow_plant::Fleet;
use vppflow_safety::check_admin;
use vppflow_state::{Draft, Fact, Pool};

pub fn decide(pool: &mut Draft<'_>, mut change: FleetChange) -> Result<(), Refusal> {
    if let Some(signer) = pool.signer() {
        check_admin(&pool.settings(), signer, "signature.by")?;
    }
    check(pool, &change)?;
    owners::hand_over(pool, &mut change.resources)?;
    pool.record(Fact::FleetChanged(change));
    check_count(pool.read::<Fleet>(&()).0.len(), RESOURCES_IN_A_POOL, "resources")
}

fn check(pool: &Pool<'_>, FleetChange { resources, retire }: &FleetChange) -> Result<(), Refusal> {
    if resources.is_empty() && retire.is_empty() {
        return Err(Refusal::at(
            Code::MissingField,
            "resources",
            "is missing or empty, and so is `retire`",
        )
        .remedy("Give the resources to add or replace, or the ids to retire."));
    }
    let ids = resources.iter().map(|resource| &resource.id);
    check_distinct(ids.clone(), "resources")?;
    let minutes = pool.settings().market.interval_minutes;
    for (at, resource) in resources.iter().enumerate() {
        resource.check(minutes, &format!("resources[{at}]"))?;
        if resource.kind == ResourceKind::Storage && resource.energy.is_none() && pool.is_live() {
            return Err(Refusal::at(
                Code::MissingField,
                format!("resources[{at}].energy"),
                "is missing",
            )
            .remedy("A live pool must know what a STORAGE resource holds."));
        }
    }
    let (fleet, kept) = (pool.read::<Fleet>(&()), ids.collect::<BTreeSet<_>>());
    for (at, id) in retire.iter().enumerate() {
        fleet.find(id, format_args!("retire[{at}]"))?;
        if kept.contains(id) {
            let cause = format!("names {id}, which is also among `resources`");
            return Err(Refusal::at(Code::InvalidValue, format!("retire[{at}]"), cause)
                .remedy("Replace it or retire it, not both."));
        }
    }
    Ok(())
}
