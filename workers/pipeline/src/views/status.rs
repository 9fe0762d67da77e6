//! A pool at a glance.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::settings::Settings;
use vppflow_domain::state::{Fleet, Pool, Review};
use vppflow_domain::time::{Date, Timestamp};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub pool: String,
    #[serde(flatten)]
    pub settings: Settings,
    pub halted: bool,
    pub resources: usize,
    /// How many proposals wait for a person.
    pub inbox: usize,
    pub firing_alerts: u64,
    /// The days that are awarded and not yet reviewed.
    pub open_days: Vec<Date>,
    pub last_reviewed: Option<Date>,
    /// When the workers next wake a live pool.
    pub next_deadline: Option<Timestamp>,
    /// The `seq` of the latest event.
    pub seq: u64,
    /// The head of the pool's hash chain.
    pub chain: Digest,
}

pub fn status(pool: &Pool<'_>) -> Result<Status, Refusal> {
    let settings = pool.get::<Settings>(&()).ok_or_else(|| crate::step::unknown_pool(pool.id()))?;
    let head = pool.head();
    Ok(Status {
        pool: pool.id().to_owned(),
        settings: Settings::clone(&settings),
        halted: head.halt.is_some(),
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
