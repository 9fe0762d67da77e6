//! The commands that a pool's units hold.

use std::collections::BTreeMap;

use anyhow::Result;
use async_nats::Subscriber;
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::Token;

use crate::rig::Rig;

#[derive(Debug)]
pub struct Commands {
    heard: Subscriber,
    pub held: BTreeMap<Token, DispatchCommand>,
}

impl Commands {
    pub async fn listen(rig: &Rig, pool: &str) -> Result<Self> {
        let heard = rig.jetstream.client().subscribe(format!("vpp.out.{pool}.simulated.*")).await?;
        Ok(Self { heard, held: BTreeMap::new() })
    }

    /// Takes those that came before the last result, and says how many they were.
    pub fn take(&mut self) -> Result<usize> {
        #[derive(Deserialize)]
        struct Event {
            data: DispatchCommand,
        }
        let mut count = 0;
        while let Some(Some(message)) = tokio::task::unconstrained(self.heard.next()).now_or_never()
        {
            let Event { data } = serde_json::from_slice(&message.payload)?;
            self.held.insert(data.unit_id.clone(), data);
            count += 1;
        }
        Ok(count)
    }
}
