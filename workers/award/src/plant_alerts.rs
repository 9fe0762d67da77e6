//! The alerts on what a plan cannot do for the plant itself.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::proposal::Plan;
use vppflow_domain::reason::{self, Reason};
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, alerts};

/// An alert names at most so many stores.
const STORES_NAMED: usize = 5;

pub fn watch(pool: &mut Draft<'_>, capability: &FleetCapability, plan: &Plan) {
    let (day, date) = (capability.day(), capability.day().date());
    let not_ready = plan.missed_levels.iter().filter_map(|it| {
        let time = day.zone().label(it.leaves_at?);
        Some(reason::not_ready_to_leave(&it.resource_id, time, date, it.reached_mwh, it.final_mwh))
    });
    let worst = plan.overloads.iter().rev().max_by_key(|it| it.mw).map(|it| {
        let (from, until) = (day.label(it.first_interval), day.label(it.last_interval + 1));
        reason::load_overloads_connection(
            date,
            from,
            until,
            &it.connection_id,
            it.mw,
            plan.overloads.len(),
        )
    });
    let mut rested = capability.rested_sites();
    let rested = rested.next().map(|site| reason::site_rested(site, date, 1 + rested.count()));
    let all: [(_, _, Vec<Reason>); 3] = [
        (AlertCode::StoreNotReady, Severity::Critical, not_ready.take(STORES_NAMED).collect()),
        (AlertCode::ConnectionOverloaded, Severity::Critical, worst.into_iter().collect()),
        (AlertCode::SiteRested, Severity::Warning, rested.into_iter().collect()),
    ];
    for (code, severity, reasons) in all {
        match reasons.is_empty() {
            true => alerts::resolve(pool, code, date),
            false => alerts::raise_if_news(pool, code, date, severity, reasons),
        }
    }
}
