//! Having the pool journal the halts that the gateway has carried out by itself.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::sleep;
use vppflow_client::{Client, Error};
use vppflow_domain::event::{Event, InputHandled};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::kind::Kind;
use vppflow_domain::output::CloudEvent;

use crate::signed_halt::SignedHalt;
use vppflow_connector::feed::nonce;

/// The pause before each attempt. When all is well, the person's own input is journalled in the
/// first, and nothing is sent.
const PAUSE: Duration = Duration::from_secs(1);
/// A halt that is stored is sent again after this long, in case a restore has lost it.
const RESEND_AFTER: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub(crate) struct Reporter {
    client: Client,
    pool: Token,
    /// Each ends only if the pool rejects its halt.
    tasks: JoinSet<Id>,
    running: BTreeMap<Id, AbortHandle>,
}

impl Reporter {
    pub(crate) fn new(client: Client, pool: Token) -> Self {
        Self { client, pool, tasks: JoinSet::new(), running: BTreeMap::new() }
    }

    /// Keeps telling the pool of these halts, and of no others.
    pub(crate) fn keep_to<'a>(&mut self, halts: impl Iterator<Item = &'a SignedHalt>) {
        let mut before = std::mem::take(&mut self.running);
        for halt in halts {
            let task = before.remove(&halt.id).unwrap_or_else(|| {
                self.tasks.spawn(report(self.client.clone(), self.pool.clone(), halt.clone()))
            });
            self.running.insert(halt.id.clone(), task);
        }
        before.values().for_each(AbortHandle::abort);
    }

    /// The next halt that the pool rejects.
    pub(crate) async fn rejected(&mut self) -> Id {
        loop {
            match self.tasks.join_next().await {
                Some(Ok(id)) => return id,
                Some(Err(error)) if error.is_panic() => {
                    std::panic::resume_unwind(error.into_panic())
                }
                Some(Err(_)) => {}
                None => std::future::pending().await,
            }
        }
    }
}

async fn report(client: Client, pool: Token, SignedHalt { id, at, body, .. }: SignedHalt) -> Id {
    let (kind, mut failures) = (Kind::GatewayHalt.to_string(), 0_u32);
    loop {
        sleep(PAUSE).await;
        let input = json!({"id": format!("halt-{}", nonce()), "at": at, "control": body});
        match client.send(&pool, &kind, input.to_string().into(), RESEND_AFTER).await {
            Ok(events) => match events.last().map(CloudEvent::event) {
                Some(Ok(Event::InputHandled(InputHandled { error: Some(refusal), .. }))) => {
                    tracing::error!(
                        halt = id.as_str(),
                        "the pool rejected a halt. The units stay halted until someone runs \
                         `vppflow resume`. {refusal}"
                    );
                    return id;
                }
                _ => sleep(RESEND_AFTER).await,
            },
            Err(Error::NoResult { .. }) => {}
            Err(error) => {
                failures = failures.saturating_add(1);
                if failures.is_power_of_two() {
                    tracing::warn!(halt = id.as_str(), %error, "cannot tell the pool of a halt");
                }
            }
        }
    }
}
