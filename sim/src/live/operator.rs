//! Stands in for a live pool's one person, who founds it and approves its plans.

use std::time::Duration;

use nkeys::KeyPair;
use serde_json::{Value, json};
use vppflow_client::{Client, Watcher};
use vppflow_domain::event::{Event, InputHandled};
use vppflow_domain::id::Token;
use vppflow_domain::kind::Kind;
use vppflow_domain::signature::Signable;
use vppflow_domain::time::{Date, Timestamp};

use crate::Error;

pub(super) const NAME: &str = "ops-lead";
/// How long a result may take on a busy machine.
const PATIENCE: Duration = Duration::from_secs(60);
const SIGNATURE_MINUTES: i64 = 5;

#[derive(Clone, Debug)]
pub(super) struct Operator {
    pub(super) client: Client,
    pub(super) pool: Token,
    pub(super) key: KeyPair,
}

impl Operator {
    pub(super) async fn send(&self, kind: Kind, body: &Value) -> Result<(), Error> {
        let name = kind.to_string();
        let events = self.client.send(&self.pool, &name, body.to_string().into(), PATIENCE).await?;
        match events.last().map(|it| it.event()).transpose()? {
            Some(Event::InputHandled(InputHandled { error: Some(refusal), .. })) => {
                Err(Error::Rejected { cause: name, refusal })
            }
            _ => Ok(()),
        }
    }

    pub(super) async fn sign_and_send(&self, kind: Kind, mut body: Value) -> Result<(), Error> {
        let expires = Timestamp::new(jiff::Timestamp::now()).plus_minutes(SIGNATURE_MINUTES);
        let signable = Signable { pool: self.pool.as_str(), kind, body: &body };
        let by = NAME.parse().expect("it is an id");
        body["signature"] = json!(signable.sign(&self.key, by, expires.to_string()));
        self.send(kind, &body).await
    }

    /// Approves each plan for that day that comes to wait, and leaves the rest to whoever is at the
    /// console. It returns only with an error.
    pub(super) async fn approve_plans(
        self,
        date: Date,
        mut suspensions: Watcher,
    ) -> Result<(), Error> {
        loop {
            let Event::ProposalSuspended(waiting) = suspensions.next().await?.event.event()? else {
                continue;
            };
            let id = &waiting.proposal.proposal_id;
            if !id.as_str().starts_with(&format!("plan-{date}-")) {
                continue;
            }
            let decision = json!({
                "id": format!("approve-{id}"), "proposal_id": id, "digest": waiting.proposal.digest,
                "decision": "approve", "approver": {"id": NAME},
            });
            match self.sign_and_send(Kind::Decision, decision).await {
                // A newer plan has taken its place, or someone at the console was quicker.
                Ok(()) | Err(Error::Rejected { .. }) => {}
                Err(error) => return Err(error),
            }
        }
    }
}
