//! A pool at a glance.

use std::sync::Arc;

use vppflow_domain::refusal::Refusal;
use vppflow_domain::settings::Settings;
use vppflow_plant::Fleet;
use vppflow_state::{Pool, Review};
use vppflow_views::Status;

pub fn status(pool: &Pool<'_>) -> Result<Status, Refusal> {
    let settings = pool.get::<Settings>(&()).ok_or_else(|| crate::step::unknown_pool(pool.id()))?;
    let head = pool.head();
    Ok(Status {
        pool: pool.id().to_owned(),
        settings: Settings::clone(&settings),
        halted: head.halt.is_some(),
        halt: head.halt.clone(),
        halted_units: pool.halted_units().map(Arc::unwrap_or_clone).collect(),
        may_veto: pool.may_veto(),
        resources: pool.read::<Fleet>(&()).0.len(),
        inbox: head.inbox.len(),
        firing_alerts: head.firing_alerts,
        open_days: head.open_days.iter().copied().collect(),
        last_reviewed: pool.last::<Review>(..).map(|(key, _)| key.date),
        next_deadline: head.alarm.as_ref().map(|alarm| alarm.at),
        seq: head.seq,
        chain: head.chain,
    })
}
