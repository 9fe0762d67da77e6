//! Which gateways and alert forwarders there are, and whether they are running.
//!
//! Each asks its durable consumer for events every second. That is its heartbeat, and the consumer
//! outlasts it, so that its absence shows too.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::sleep;

use crate::watch::durable::MARK;
use crate::wire::consumers;
use crate::wire::names::OUTPUTS;
use crate::{Client, Error};

/// One that runs has no request open for a moment after each one, so it is looked for again.
const LOOKS_MOST: u32 = 10;
const LOOK_PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Gateway,
    Forwarder,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ServiceStatus {
    #[serde(skip)]
    pub service: Service,
    /// `*` for a forwarder of every pool.
    pub pool: String,
    /// The name of its durable consumer.
    pub consumer: String,
    pub running: bool,
    /// The events that it has not taken.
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

impl ServiceStatus {
    pub fn serves(&self, pool: &str) -> bool {
        self.pool == pool || self.pool == "*"
    }
}

impl Client {
    /// Each of those services that has a consumer. It needs no worker, and is refused to a pool's user.
    pub async fn services(&self, wanted: &[Service]) -> Result<Vec<ServiceStatus>, Error> {
        let mut all = self.look_for(wanted).await?;
        for _ in 1..LOOKS_MOST {
            if all.iter().all(|(it, _)| it.running) {
                break;
            }
            sleep(LOOK_PAUSE).await;
            for (now, taken) in self.look_for(wanted).await? {
                if let Some((known, before)) =
                    all.iter_mut().find(|(it, _)| it.consumer == now.consumer)
                {
                    known.running |= now.running || taken != *before;
                }
            }
        }
        Ok(all.into_iter().map(|(it, _)| it).collect())
    }

    async fn look_for(&self, wanted: &[Service]) -> Result<Vec<(ServiceStatus, Floor)>, Error> {
        let all = consumers(&self.link, OUTPUTS).await?.into_iter().filter_map(Consumer::service);
        Ok(all.filter(|(it, _)| wanted.contains(&it.service)).collect())
    }
}

impl Consumer {
    /// Of vppflow's own programs, only a gateway marks a consumer of commands, and only a forwarder
    /// one of alerts.
    fn service(self) -> Option<(ServiceStatus, Floor)> {
        let Config { durable_name, description, filter_subjects } = self.config;
        description.filter(|it| it.starts_with(MARK))?;
        let (service, pool) = filter_subjects.iter().find_map(|subject| {
            match subject.strip_prefix("vpp.out.")?.split_once('.')? {
                (pool, "dispatch") => Some((Service::Gateway, pool)),
                (pool, "alert") => Some((Service::Forwarder, pool)),
                _ => None,
            }
        })?;
        let status = ServiceStatus {
            service,
            pool: pool.into(),
            consumer: durable_name?,
            running: self.num_waiting > 0,
            waiting: self.num_pending + self.num_ack_pending,
        };
        Some((status, self.ack_floor))
    }
}
