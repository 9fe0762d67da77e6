//! Asking the workers for views, and knowing which pools there are.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use vppflow_client::{Client, HaltReport};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;
use vppflow_domain::refusal::Code;
use vppflow_views::{Page, Reply, Status};

use crate::error::PageError;
use crate::sessions::Identity;

/// It outlasts a worker's takeover, and not a person's patience.
const QUERY_TIME: Duration = Duration::from_secs(10);
const ASKED_AT_ONCE: usize = 16;

/// For each pool, a number that changes with each input. NATS gives at most 100,000, which bounds what is kept.
pub type Counts = BTreeMap<Token, u64>;

pub struct Pools {
    client: Client,
    known: Mutex<BTreeMap<Token, Known>>,
    /// Each holds for as long as the head of its pool's chain is that.
    receipts: Mutex<BTreeMap<Token, (Digest, Arc<HaltReport>)>>,
}

/// A status holds until its pool decides another input.
struct Known {
    count: u64,
    /// `None` for a name that is not a pool's.
    status: Option<Arc<Status>>,
}

impl Pools {
    pub fn new(client: Client) -> Self {
        Self { client, known: Mutex::default(), receipts: Mutex::default() }
    }

    /// While NATS is away the client would hold a call back, and a person would be kept waiting.
    pub fn client(&self) -> Result<&Client, PageError> {
        if self.client.is_connected() { Ok(&self.client) } else { Err(PageError::CutOff) }
    }

    pub async fn ask<T: DeserializeOwned>(
        &self,
        pool: &Token,
        view: &str,
        request: Value,
    ) -> Result<Page<T>, PageError> {
        let reply = self.client()?.query(pool, view, request.to_string().into(), QUERY_TIME).await;
        // If NATS has gone meanwhile, the workers are not to blame.
        let reply = reply.map_err(|error| self.client().err().unwrap_or_else(|| error.into()))?;
        Reply::read(&reply).map_err(PageError::fault)?.page().map_err(|refusal| {
            match refusal.code {
                Code::InternalError | Code::UnknownView => PageError::fault(refusal.message),
                // The address names something that is not there.
                _ => PageError::NotFound,
            }
        })
    }

    pub async fn status(&self, pool: &Token) -> Result<Option<Arc<Status>>, PageError> {
        match self.ask(pool, "status", json!({})).await {
            Err(PageError::NotFound) => Ok(None),
            reply => Ok(reply?.items.pop().map(Arc::new)),
        }
    }

    /// What the receipts of a halted pool say, at least as of that status.
    pub async fn halt_receipts(
        &self,
        pool: &Token,
        status: &Status,
    ) -> Result<Arc<HaltReport>, PageError> {
        if let Some((chain, report)) = self.receipts.lock().await.get(pool)
            && *chain == status.chain
        {
            return Ok(Arc::clone(report));
        }
        let report = Arc::new(self.client()?.halt_receipts(pool, QUERY_TIME).await?);
        self.receipts.lock().await.insert(pool.clone(), (status.chain, Arc::clone(&report)));
        Ok(report)
    }

    pub async fn counts(&self) -> Result<Counts, PageError> {
        Ok(self.client()?.pools().await?)
    }

    /// Every pool as it stands now, by name.
    pub async fn all(&self) -> Result<Vec<Arc<Status>>, PageError> {
        self.as_of(&self.counts().await?).await
    }

    /// Those that list the person.
    pub async fn of(&self, who: &Identity) -> Result<Vec<Arc<Status>>, PageError> {
        let mut pools = self.all().await?;
        pools.retain(|pool| who.person(&pool.settings).is_some());
        Ok(pools)
    }

    /// The pools in `counts`, each at least as recent as its count.
    pub async fn as_of(&self, counts: &Counts) -> Result<Vec<Arc<Status>>, PageError> {
        let mut known = self.known.lock().await;
        let mut stale = counts.clone();
        stale.retain(|pool, count| known.get(pool).is_none_or(|known| known.count != *count));
        let ask = |(pool, count): (Token, u64)| async move {
            self.status(&pool).await.map(|status| (pool, Known { count, status }))
        };
        let mut answers = stream::iter(stale).map(ask).buffer_unordered(ASKED_AT_ONCE);
        while let Some(answer) = answers.next().await {
            known.extend([answer?]);
        }
        Ok(counts.keys().filter_map(|pool| known.get(pool)?.status.clone()).collect())
    }
}
