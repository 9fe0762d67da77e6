//! Halting a live pool or some of its units, and finding out whether each has stopped.
//!
//! The halt goes two ways at once: into the stream, for the pool, and straight to the gateways,
//! which needs no worker and no room in any stream.

mod keys;
mod listener;
mod messages;
mod receipts;
mod report;

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use async_nats::Subscriber;
use bytes::Bytes;
use futures_util::StreamExt;
use serde::Deserialize;
use tokio::sync::watch;
use tokio::time::{interval, sleep, timeout};
use vppflow_domain::id::{Id, Token};

pub use self::listener::{HaltListener, Heard};
pub use self::messages::UnitState;
use self::messages::{Answer, answers, requests};
use self::receipts::Receipts;
pub use self::report::{HaltReport, Journal};
use crate::{Client, Error};

/// How often the gateways and the pool are asked how far the halt has come.
const ASK_INTERVAL: Duration = Duration::from_millis(250);
/// After a rejection, how long the gateways have to say what they made of the halt.
const LAST_WORD: Duration = Duration::from_secs(1);

/// How long [`Client::halt`] waits.
#[derive(Clone, Copy, Debug)]
pub struct HaltPatience {
    pub in_all: Duration,
    /// For the pool's result, once every unit has confirmed.
    pub for_the_pool: Duration,
}

impl HaltPatience {
    /// For someone who cares for the units, and not for a pool that is slow to decide.
    pub const fn for_units(in_all: Duration) -> Self {
        Self { in_all, for_the_pool: Duration::from_secs(2) }
    }
}

impl Client {
    /// Sends the signed `control` whose id is `id`, and waits until every unit has confirmed: those
    /// in its `unit_ids`, if it has any.
    pub async fn halt(
        &self,
        pool: &Token,
        id: &Id,
        body: Vec<u8>,
        patience: HaltPatience,
    ) -> Result<HaltReport, Error> {
        let answers = self.link.nats().subscribe(answers(pool)).await;
        let answers = answers.map_err(Error::unavailable)?;
        let report = watch::Sender::new(HaltReport::of(named_in(&body)));
        tokio::select! {
            never = self.follow_pool(pool, body.clone(), patience.in_all, &report) => match never {},
            never = self.ask_gateways(pool, body.into()) => match never {},
            never = hear_gateways(answers, id, &report) => match never {},
            _ = timeout(patience.in_all, concluded(report.subscribe(), patience)) => {}
        }
        Ok(report.send_replace(HaltReport::default()))
    }

    /// What the receipts of a pool that is halted say of each unit. It takes a worker.
    pub async fn halt_receipts(
        &self,
        pool: &Token,
        patience: Duration,
    ) -> Result<HaltReport, Error> {
        let (mut receipts, mut report) = (Receipts::default(), HaltReport::default());
        receipts.catch_up(self, pool, patience).await?;
        report.hear_pool(receipts.units());
        Ok(report)
    }

    async fn follow_pool(
        &self,
        pool: &Token,
        body: Vec<u8>,
        patience: Duration,
        report: &watch::Sender<HaltReport>,
    ) -> Infallible {
        let mut receipts = Receipts::of(named_in(&body));
        let journal = match self.send(pool, "control", body, patience).await {
            Ok(events) => Journal::Decided(events),
            Err(error) => Journal::Failed(error),
        };
        let is_journalled = journal.has_the_halt();
        report.send_modify(|report| report.journal = journal);
        if !is_journalled {
            return std::future::pending().await;
        }
        loop {
            match receipts.catch_up(self, pool, patience).await {
                Ok(()) => report.send_modify(|report| report.hear_pool(receipts.units())),
                Err(error) => tracing::debug!(%error, "cannot read the receipts of a halt"),
            }
            sleep(ASK_INTERVAL).await;
        }
    }

    /// It repeats the request, so a gateway that was reconnecting gets it too.
    async fn ask_gateways(&self, pool: &Token, body: Bytes) -> Infallible {
        let mut turns = interval(ASK_INTERVAL);
        loop {
            turns.tick().await;
            if let Err(error) = self.link.nats().publish(requests(pool), body.clone()).await {
                tracing::debug!(%error, "cannot ask the gateways");
            }
        }
    }
}

/// `None` for a halt of the whole pool, and for a body that nobody will take.
fn named_in(body: &[u8]) -> Option<BTreeSet<Token>> {
    #[derive(Deserialize)]
    struct Control {
        unit_ids: Option<BTreeSet<Token>>,
    }
    serde_json::from_slice::<Control>(body).ok()?.unit_ids
}

async fn hear_gateways(
    mut answers: Subscriber,
    id: &Id,
    report: &watch::Sender<HaltReport>,
) -> Infallible {
    while let Some(message) = answers.next().await {
        match serde_json::from_slice(&message.payload) {
            Ok(Answer::Units { control_id, units, total }) if control_id == *id => {
                report.send_modify(|report| report.hear_gateway(units, total));
            }
            Ok(Answer::Refused { control_id, reason }) if control_id == *id => {
                report.send_modify(|report| report.refusal = Some(reason));
            }
            _ => {}
        }
    }
    std::future::pending().await
}

/// Ends when more waiting would change nothing that matters.
async fn concluded(mut report: watch::Receiver<HaltReport>, patience: HaltPatience) {
    let is_over = |report: &HaltReport| report.journal.is_rejection() || report.is_confirmed();
    loop {
        drop(report.wait_for(is_over).await);
        // The pool may know of a unit that the gateways have not heard of yet.
        drop(timeout(patience.for_the_pool, report.wait_for(HaltReport::has_heard_pool)).await);
        if report.borrow().journal.is_rejection() {
            return sleep(LAST_WORD).await;
        }
        if report.borrow().is_confirmed() {
            return;
        }
    }
}
