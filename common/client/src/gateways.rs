//! Which gateways there are, and whether they are running.
//!
//! A gateway asks its durable consumer for commands every second. That is its heartbeat, and the
//! consumer outlasts it, so that its absence shows too.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::watch::durable::MARK;
use crate::wire::consumers;
use crate::wire::names::OUTPUTS;
use crate::{Client, Error};

/// A running gateway has no request open for a moment after each one, so it is looked for again.
const LOOKS_MOST: u32 = 10;
const LOOK_PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GatewayStatus {
    pub pool: String,
    /// The name of its durable consumer.
    pub consumer: String,
    pub running: bool,
    /// The pool's commands and controls that it has not taken.
    pub waiting: u64,
}

#[derive(Deserialize)]
struct Consumer {
    config: Config,
    num_waiting: u64,
    num_pending: u64,
    num_ack_pending: u64,
    ack_floor: Floor,
}

#[derive(Deserialize)]
struct Config {
    durable_name: Option<String>,
    description: Option<String>,
    #[serde(default)]
    filter_subjects: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
struct Floor {
    consumer_seq: u64,
}

impl Client {
    /// Every `vppflow gateway` that has a consumer. It needs no worker, and is refused to a pool's user.
    pub async fn gateways(&self) -> Result<Vec<GatewayStatus>, Error> {
        let mut gateways = self.look_for_gateways().await?;
        for _ in 1..LOOKS_MOST {
            if gateways.iter().all(|(it, _)| it.running) {
                break;
            }
            sleep(LOOK_PAUSE).await;
            for (now, taken) in self.look_for_gateways().await? {
                if let Some((known, before)) =
                    gateways.iter_mut().find(|(it, _)| it.consumer == now.consumer)
                {
                    known.running |= now.running || taken != *before;
                }
            }
        }
        Ok(gateways.into_iter().map(|(it, _)| it).collect())
    }

    async fn look_for_gateways(&self) -> Result<Vec<(GatewayStatus, Floor)>, Error> {
        let all = consumers(&self.link, OUTPUTS).await?;
        Ok(all.into_iter().filter_map(Consumer::gateway).collect())
    }
}

impl Consumer {
    /// Of vppflow's own programs, only a gateway marks a consumer of a pool's commands.
    fn gateway(self) -> Option<(GatewayStatus, Floor)> {
        let Config { durable_name, description, filter_subjects } = self.config;
        description.filter(|it| it.starts_with(MARK))?;
        let pool = filter_subjects
            .iter()
            .find_map(|it| it.strip_prefix("vpp.out.")?.split_once(".dispatch"));
        let status = GatewayStatus {
            pool: pool?.0.into(),
            consumer: durable_name?,
            running: self.num_waiting > 0,
            waiting: self.num_pending + self.num_ack_pending,
        };
        Some((status, self.ack_floor))
    }
}
