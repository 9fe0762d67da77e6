//! Adds, replaces and retires resources and connections.

mod efficiency;
mod owners;

use std::collections::BTreeSet;

use vppflow_domain::input::FleetChange;
use vppflow_domain::limits::{
    CONNECTIONS_IN_A_POOL, RESOURCES_IN_A_POOL, check_count, check_distinct,
};
use vppflow_domain::market::Market;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::ResourceKind;
use vppflow_plant::{Connections, Fleet, check_connections, check_limits, unknown_connection};
use vppflow_safety::check_admin;
use vppflow_state::{Draft, Fact, Pool};

pub fn decide(pool: &mut Draft<'_>, mut change: FleetChange) -> Result<(), Refusal> {
    if let Some(signer) = pool.signer() {
        check_admin(&pool.settings(), signer, "signature.by")?;
    }
    check(pool, &change)?;
    check_reserves(&pool.settings().market, &change)?;
    efficiency::require(pool, &mut change)?;
    owners::hand_over(pool, &mut change.resources)?;
    let retires_connections = !change.retire_connections.is_empty();
    pool.record(Fact::FleetChanged(change));
    let fleet = pool.read::<Fleet>(&());
    if retires_connections {
        check_none_is_left_hanging(&fleet, &pool.read(&()))?;
    }
    check_count(pool.read::<Connections>(&()).0.len(), CONNECTIONS_IN_A_POOL, "connections")?;
    check_count(fleet.0.len(), RESOURCES_IN_A_POOL, "resources")
}

/// Where the market has no reserve at all, a qualification cannot be a misspelt one, and does nothing.
fn check_reserves(market: &Market, change: &FleetChange) -> Result<(), Refusal> {
    let has_reserves = market.products.values().any(|it| it.reserve.is_some());
    for (at, resource) in change.resources.iter().enumerate().filter(|_| has_reserves) {
        for product in resource.reserves.keys() {
            market.find_reserve(product, &format!("resources[{at}].reserves"))?;
        }
    }
    Ok(())
}

fn check_none_is_left_hanging(fleet: &Fleet, connections: &Connections) -> Result<(), Refusal> {
    let mut hanging = fleet.0.values().filter_map(|it| Some((&it.id, it.connection_id.as_ref()?)));
    let Some((resource, connection)) = hanging.find(|(_, on)| !connections.0.contains_key(*on))
    else {
        return Ok(());
    };
    let cause = format!("names {connection}, on which {resource} still hangs");
    Err(Refusal::at(Code::InvalidValue, "retire_connections", cause)
        .remedy("Move or retire its resources in the same input."))
}

/// The pool's connections once the change is made.
fn connections_after(
    pool: &Pool<'_>,
    change: &FleetChange,
    minutes: u16,
) -> Result<Connections, Refusal> {
    check_connections(&change.connections, minutes)?;
    let mut all = Connections::clone(&pool.read(&()));
    for (at, id) in change.retire_connections.iter().enumerate() {
        all.0
            .remove(id)
            .ok_or_else(|| unknown_connection(id, format_args!("retire_connections[{at}]")))?;
    }
    all.0.extend(Connections::from_iter(change.connections.iter().cloned()).0);
    Ok(all)
}

fn check(pool: &Pool<'_>, change: &FleetChange) -> Result<(), Refusal> {
    let FleetChange { resources, retire, connections, retire_connections } = change;
    if resources.is_empty()
        && retire.is_empty()
        && connections.is_empty()
        && retire_connections.is_empty()
    {
        return Err(Refusal::at(
            Code::MissingField,
            "resources",
            "is missing or empty, and so is `retire`",
        )
        .remedy("Give the resources or connections to add or replace, or the ids to retire."));
    }
    let ids = resources.iter().map(|resource| &resource.id);
    check_distinct(ids.clone(), "resources")?;
    let minutes = pool.settings().market.interval_minutes;
    check_limits(resources, &connections_after(pool, change, minutes)?, minutes)?;
    for (at, resource) in resources.iter().enumerate() {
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
