//! Getting one command to its unit, and its receipts to the pool.

use std::num::NonZeroU32;

use serde_json::json;
use tokio::time::sleep;
use vppflow_client::Client;
use vppflow_domain::id::Token;
use vppflow_domain::input::Failure;

use super::held::Held;
use super::{Device, Undelivered};
use crate::backoff::pause_after;

/// The code of a unit's own no, which says more than that it could not be reached before.
const REFUSED: &str = "unit_refused";

#[derive(Debug)]
pub(super) struct Courier {
    pub(super) client: Client,
    pub(super) pool: Token,
    /// The failures after which the pool is told that a unit cannot be reached.
    pub(super) attempts: NonZeroU32,
    /// Part of each receipt's id. After a restart the unit's answer may be another, and neither
    /// an `id_conflict` nor a `DUPLICATE` would tell the pool so.
    pub(super) run: String,
}

impl Courier {
    /// Tries until the unit accepts, or the day is over. True if it accepted.
    pub(super) async fn deliver(&self, device: &dyn Device, held: &Held) -> bool {
        let (unit, date, revision) = (held.unit.as_str(), held.date, held.revision);
        let key = format!("{}:{unit}:{date}:{revision}", self.pool);
        let (mut failures, mut reported) = (0_u32, None);
        while !held.is_over() {
            let Err(undelivered) = device.deliver(&key, &held.event).await else {
                tracing::info!(unit, %date, revision, "delivered");
                self.report(held, None).await;
                return true;
            };
            failures = failures.saturating_add(1);
            let (code, message, is_due) = match undelivered {
                Undelivered::Refused(why) => (REFUSED, why, reported != Some(REFUSED)),
                Undelivered::Unreachable(why) => {
                    ("unit_unreachable", why, reported.is_none() && failures >= self.attempts.get())
                }
            };
            tracing::warn!(unit, %date, revision, failures, "not delivered: {message}");
            // A halt must reach its unit even while NATS is away, so this does not insist.
            if is_due && self.publish(held, Some(&Failure::new(code, message))).await {
                reported = Some(code);
            }
            sleep(pause_after(failures)).await;
        }
        tracing::info!(unit, %date, revision, "dropping a command, since its day is over");
        false
    }

    /// Publishes a receipt, and tries until it is stored or the day is over.
    pub(super) async fn report(&self, held: &Held, failure: Option<Failure>) {
        let mut failures = 0_u32;
        while !self.publish(held, failure.as_ref()).await && !held.is_over() {
            failures = failures.saturating_add(1);
            sleep(pause_after(failures)).await;
        }
    }

    async fn publish(&self, held: &Held, failure: Option<&Failure>) -> bool {
        let Held { unit, date, revision, digest, .. } = held;
        let outcome = failure.map_or("accepted", |failure| failure.code.as_str());
        let mut receipt = json!({
            "id": format!("{unit}:{date}:{revision}:{outcome}:{}", self.run),
            "proposal_digest": digest,
            "unit_id": unit,
            "revision": revision,
            "accepted": failure.is_none(),
        });
        if let Some(failure) = failure {
            receipt["error"] = json!(failure);
        }
        let stored = self.client.publish(&self.pool, "receipt", receipt.to_string().into()).await;
        stored.inspect_err(|error| tracing::warn!(%unit, %error, "cannot store a receipt")).is_ok()
    }
}
