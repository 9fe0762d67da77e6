//! The tasks that run beside the gateway's loop: a command to its unit, a receipt to the pool.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::mpsc::Sender;
use tokio::time::sleep;
use vppflow_client::Client;
use vppflow_domain::id::Token;
use vppflow_domain::input::Receipt;
use vppflow_domain::time::{Date, Timestamp};

use crate::order::Order;
use crate::{Device, Undelivered, now};
use vppflow_connector::backoff::pause_after;
use vppflow_connector::feed::nonce;

/// A unit that comes back gets its halt within this time.
const LONGEST_HALT_PAUSE: Duration = Duration::from_secs(2);

/// What a task has achieved for one unit's day.
#[derive(Debug)]
pub(crate) struct TaskReport {
    pub(crate) unit: Token,
    pub(crate) date: Date,
    pub(crate) progress: Progress,
}

#[derive(Debug)]
pub(crate) enum Progress {
    Attempted { revision: u32, outcome: Result<(), Undelivered> },
    Reported(Receipt),
}

#[derive(Debug)]
pub(crate) struct Courier {
    pub(crate) pool: Token,
    pub(crate) unit: Token,
    pub(crate) date: Date,
    pub(crate) day_ends: Timestamp,
    pub(crate) news: Sender<TaskReport>,
}

impl Courier {
    /// Tries until the unit accepts, or the day is over.
    pub(crate) async fn deliver(self, device: Arc<dyn Device>, order: Order) {
        let (unit, date, revision) = (self.unit.as_str(), self.date, order.revision());
        let key = format!("{}:{unit}:{date}:{revision}", self.pool);
        let longest = if order.is_halt() { LONGEST_HALT_PAUSE } else { Duration::MAX };
        let (mut failures, mut last) = (0_u32, None);
        while now() < self.day_ends {
            let outcome = device.deliver(&key, &order).await;
            self.tell(Progress::Attempted { revision, outcome: outcome.clone() }).await;
            let Err(undelivered) = outcome else {
                return tracing::info!(unit, %date, revision, "delivered");
            };
            failures = failures.saturating_add(1);
            if failures.is_power_of_two() || last.as_ref() != Some(&undelivered) {
                let why = undelivered.failure().message;
                tracing::warn!(unit, %date, revision, failures, "not delivered: {why}");
            }
            last = Some(undelivered);
            sleep(pause_after(failures).min(longest)).await;
        }
        tracing::info!(unit, %date, revision, "dropping a command, since its day is over");
    }

    /// Publishes a receipt, and tries until it is stored or the day is over.
    pub(crate) async fn report(self, client: Client, receipt: Receipt) {
        let Self { unit, date, .. } = &self;
        let outcome = receipt.error.as_ref().map_or("accepted", |failure| failure.code.as_str());
        let revision = receipt.revision.unwrap_or_default();
        let mut body = json!(receipt);
        // A unit may say the same again later, which a `DUPLICATE` would keep from the pool.
        body["id"] = json!(format!("{unit}:{date}:{revision}:{outcome}:{}", nonce()));
        let mut failures = 0_u32;
        while let Err(error) = client.publish(&self.pool, "receipt", body.to_string().into()).await
        {
            tracing::warn!(%unit, %error, "cannot store a receipt");
            if self.day_ends <= now() {
                return;
            }
            failures = failures.saturating_add(1);
            sleep(pause_after(failures)).await;
        }
        self.tell(Progress::Reported(receipt)).await;
    }

    async fn tell(&self, progress: Progress) {
        // Nobody listens once the gateway is stopping.
        drop(
            self.news.send(TaskReport { unit: self.unit.clone(), date: self.date, progress }).await,
        );
    }
}
