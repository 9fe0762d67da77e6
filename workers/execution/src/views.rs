//! What gateways have answered, and what the plant has said.

use std::ops::Bound;

use vppflow_domain::id::Id;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::{Mw, Ratio};
use vppflow_plant::{Derating, Fleet};
use vppflow_state::{Failing, Pool, ReceiptLine, ResourceStatus, Silence};
use vppflow_views::{NowItem, PageBuilder, ResourceState, dated};

pub fn receipts(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    page.of_table::<ReceiptLine, _>(pool, |&seq, _| dated!(pool, seq, GatewayReceipt))
}

pub fn now(pool: &Pool<'_>, page: PageBuilder) -> Result<PageBuilder, Refusal> {
    let (fleet, rest) = (pool.read::<Fleet>(&()), (page.after::<Id>()?, Bound::Unbounded));
    Ok(page.fill(fleet.0.range(rest).map(|(id, resource)| (id.clone(), item(pool, resource)))))
}

fn item(pool: &Pool<'_>, resource: &Resource) -> NowItem {
    let status = pool.get::<ResourceStatus>(&resource.id);
    let status = status.as_deref();
    let now = pool.head().time.or(status.map(|it| it.at));
    NowItem {
        resource_id: resource.id.clone(),
        unit_id: resource.unit_id.clone(),
        state: now.map_or(ResourceState::Available, |now| state(pool, resource, now)),
        setpoint_mw: now.and_then(|now| setpoint(pool, resource, now)),
        measured_mw: status.and_then(|it| Some(it.power?.mw.rounded())),
        stored_mwh: status.and_then(|it| Some(it.level?.stored_mwh.rounded())),
        fault: status.and_then(|it| it.fault.clone()),
        heard_at: status.map(|it| it.at),
    }
}

fn state(
    pool: &Pool<'_>,
    Resource { id, unit_id, .. }: &Resource,
    now: Timestamp,
) -> ResourceState {
    let date = pool.settings().market.time_zone.date_at(now);
    let is_out = |of| pool.outage(&of).is_some_and(|it| it.is_out());
    let is_silent = |date| pool.is_silent(&Silence { date, unit: unit_id.clone() });
    if is_out(Failing::Resource(id.clone())) {
        ResourceState::Faulted
    } else if is_out(Failing::Unit(date, unit_id.clone())) {
        ResourceState::Refusing
    } else if is_silent(None) || is_silent(Some(date)) {
        ResourceState::Silent
    } else if pool.get::<Derating>(id).is_some_and(|it| now < it.until && it.share < Ratio::ONE) {
        ResourceState::Derated
    } else {
        ResourceState::Available
    }
}

fn setpoint(pool: &Pool<'_>, resource: &Resource, now: Timestamp) -> Option<Mw> {
    let date = pool.settings().market.time_zone.date_at(now);
    let command = pool.command(date, &resource.unit_id)?;
    let own = command.setpoints.iter().find(|it| it.resource_id == resource.id)?;
    let is_permitted = (command.permit.not_before()..command.permit.not_after()).contains(&now);
    own.mw.values[pool.market_day(date).ended_by(now)].filter(|_| is_permitted)
}
