//! The pipeline with no server: every pool's history is a map.

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_state::{Alarm, Decision, InMemory, Machine, Pool, RawInput, answerable};

use crate::Pipeline;

#[derive(Clone, Debug, Default)]
pub struct InProcess {
    pools: BTreeMap<String, InMemory>,
}

impl InProcess {
    pub fn send(&mut self, input: RawInput<'_>) -> Decision {
        let pool = answerable(input.pool);
        let history = self.pools.entry(pool.to_string()).or_default();
        let step = Pipeline.step(history, RawInput { pool: &pool, ..input });
        history.commit(step.changes);
        step.decision
    }

    /// What the workers would next publish to a live pool, and when.
    pub fn alarm(&self, pool: &str) -> Option<Arc<Alarm>> {
        Pool::open(pool, self.pools.get(pool)?).head().alarm.clone()
    }

    /// The reply, in JSON.
    pub fn query(&self, pool: &str, view: &str, body: &[u8]) -> String {
        let (pool, none) = (answerable(pool), InMemory::default());
        Pipeline.query(self.pools.get(pool.as_ref()).unwrap_or(&none), &pool, view, body)
    }
}
