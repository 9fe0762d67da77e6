//! Halting a live pool, which takes no worker, and what the units answered.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::time::timeout;
use vppflow_client::{HaltPatience, HaltReport};
use vppflow_domain::event::ControlChanged;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::settings::PersonKey;

use crate::error::PageError;
use crate::pools::Pools;
use crate::sessions::Identity;

/// Twice what a halt may take. The gateways go on trying after it.
const HALT_TIME: Duration = Duration::from_secs(10);
/// How long the gateways have to say whose a key is.
const GATEWAYS_TIME: Duration = Duration::from_secs(2);

/// Someone who may halt a live pool.
pub struct HaltAuthority {
    pub person: Id,
    /// The event that says so, with its `seq`. `None` if only a gateway could be asked.
    control: Option<(u64, ControlChanged)>,
}

impl HaltAuthority {
    pub async fn find(
        pools: &Pools,
        who: &Identity,
        pool: &Token,
    ) -> Result<Option<Self>, PageError> {
        let (Identity::Key(key), client) = (who, pools.client()?) else { return Ok(None) };
        match client.control(pool).await {
            Ok(control) => {
                let owner = control.as_ref().and_then(|(_, it)| PersonKey::owner(&it.keys, key));
                Ok(owner.cloned().map(|person| Self { person, control }))
            }
            // Servers that have lost their quorum still pass messages on.
            Err(error) => {
                match timeout(GATEWAYS_TIME, client.key_owner_at_gateways(pool, key)).await {
                    Ok(Ok(person)) => Ok(Some(Self { person, control: None })),
                    _ => Err(error.into()),
                }
            }
        }
    }

    fn seq(&self) -> Option<u64> {
        self.control.as_ref().map(|(seq, _)| *seq)
    }

    /// The pools that they may halt.
    pub async fn pools(pools: &Pools, who: &Identity) -> Result<Vec<Token>, PageError> {
        let mut theirs = Vec::new();
        for pool in pools.client()?.live_pools().await? {
            if Self::find(pools, who, &pool).await?.is_some() {
                theirs.push(pool);
            }
        }
        Ok(theirs)
    }
}

/// Each pool's latest halt through this console.
#[derive(Default)]
pub struct Halts(Mutex<BTreeMap<Token, Sent>>);

struct Sent {
    id: Id,
    /// The pool's last `ControlChanged` before it.
    after: Option<u64>,
    report: Arc<HaltReport>,
}

impl Halts {
    pub async fn send(
        &self,
        pools: &Pools,
        pool: &Token,
        authority: Option<&HaltAuthority>,
        (id, body): (Id, &Value),
    ) -> Result<Arc<HaltReport>, PageError> {
        let is_of_the_pool = body["unit_ids"].is_null();
        let (body, patience) = (body.to_string().into(), HaltPatience::for_units(HALT_TIME));
        let report = Arc::new(pools.client()?.halt(pool, &id, body, patience).await?);
        if is_of_the_pool && !report.journal.is_rejection() {
            let (after, report) = (authority.and_then(HaltAuthority::seq), Arc::clone(&report));
            self.sent().insert(pool.clone(), Sent { id, after, report });
        }
        Ok(report)
    }

    /// Its report, unless the pool has been halted or resumed by anything else since.
    pub fn current(&self, pool: &Token, authority: &HaltAuthority) -> Option<Arc<HaltReport>> {
        let is_current = |sent: &&Sent| {
            let is_its_own =
                |it: &ControlChanged| it.halted && it.control_id.as_ref() == Some(&sent.id);
            sent.after == authority.seq() || authority.control.iter().any(|(_, it)| is_its_own(it))
        };
        self.sent().get(pool).filter(is_current).map(|sent| Arc::clone(&sent.report))
    }

    fn sent(&self) -> MutexGuard<'_, BTreeMap<Token, Sent>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
