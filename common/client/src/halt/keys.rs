//! Who may halt a live pool, found out with no worker's view.

use bytes::Bytes;
use futures_util::StreamExt;
use vppflow_domain::event::{ControlChanged, Event};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::settings::PersonKey;

use super::messages::{Answer, answers};
use crate::wire::Lookup;
use crate::wire::names::{OUTPUTS, pool_and_kind};
use crate::wire::objects::{parse_event, resolve};
use crate::{Client, Error};

impl Client {
    /// The pools that have said who may halt them. It is refused to a pool's user.
    pub async fn live_pools(&self) -> Result<Vec<Token>, Error> {
        let subjects = self.link.stream(OUTPUTS, Some("vpp.out.*.control")).await?.state.subjects;
        Ok(subjects.keys().filter_map(|subject| pool_and_kind(subject).0.parse().ok()).collect())
    }

    /// A live pool's latest `ControlChanged`, and its `seq`. Only a pool's user needs a worker.
    pub async fn control(&self, pool: &Token) -> Result<Option<(u64, ControlChanged)>, Error> {
        let subject = format!("vpp.out.{pool}.control");
        let Some(last) = self.link.get(OUTPUTS, Lookup::Last(&subject)).await? else {
            return Ok(None);
        };
        let event = resolve(&self.link, parse_event(&last)?).await?;
        match event.event().map_err(|cause| Error::malformed(subject, cause))? {
            Event::ControlChanged(control) => Ok(Some((event.seq, control))),
            _ => Ok(None),
        }
    }

    /// Asks the pool's gateways whose that public key is. It goes on until one of them knows.
    pub async fn key_owner_at_gateways(&self, pool: &Token, key: &str) -> Result<Id, Error> {
        let heard = self.link.nats().subscribe(answers(pool)).await;
        let mut heard = heard.map_err(Error::unavailable)?;
        let owner = async {
            while let Some(message) = heard.next().await {
                if let Ok(Answer::Keys { keys }) = serde_json::from_slice(&message.payload)
                    && let Some(owner) = PersonKey::owner(&keys, key)
                {
                    return Ok(owner.clone());
                }
            }
            Err(Error::unavailable("the connection was closed"))
        };
        tokio::select! {
            owner = owner => owner,
            never = self.ask_gateways(pool, Bytes::new()) => match never {},
        }
    }
}
