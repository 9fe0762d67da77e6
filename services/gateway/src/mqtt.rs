//! A unit behind a site's controller that speaks MQTT. It gets each day's command whole, retained,
//! and answers on topics of its own.

pub(crate) mod broker;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rumqttc::Publish;
use serde::Deserialize;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use vppflow_domain::id::Token;
use vppflow_domain::time::Date;

use self::broker::{Broker, Connection};
use crate::Undelivered::{self, Refused, Unreachable};
use crate::finding::Finding;
use crate::order::Order;
use crate::unit_readings::UnitReadings;
use crate::{Device, Pending, now};

/// How much of a unit's own reason goes into a receipt.
const REASON_CHARS: usize = 200;
const CHECK_PAUSE: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub(crate) struct MqttUnit {
    broker: Broker,
    /// What its topics begin with.
    topic: String,
    patience: Duration,
    readings: UnitReadings,
    /// What was wrong with its last readings.
    complaint: Mutex<Option<String>>,
    days: Mutex<BTreeMap<Date, Day>>,
    answered: Notify,
    is_playing: watch::Sender<bool>,
    /// Held from choosing a command until it is queued, so that an older one never follows it.
    sending: tokio::sync::Mutex<()>,
}

#[derive(Debug)]
struct Day {
    order: Order,
    answer: Option<Result<(), Undelivered>>,
}

#[derive(Deserialize)]
struct Receipt {
    market_date: Date,
    revision: u32,
    accepted: bool,
    reason: Option<String>,
}

impl MqttUnit {
    pub(crate) fn new(
        (broker, connection): &mut (Broker, Connection),
        (prefix, unit): (&str, &Token),
        readings: UnitReadings,
        patience: Duration,
    ) -> Arc<Self> {
        let it = Arc::new(Self {
            broker: broker.clone(),
            topic: format!("{prefix}/{unit}"),
            patience,
            readings,
            complaint: Mutex::default(),
            days: Mutex::default(),
            answered: Notify::new(),
            is_playing: watch::Sender::new(false),
            sending: tokio::sync::Mutex::default(),
        });
        let receipt: fn(&Self, &Publish) = Self::hear_receipt;
        for (name, hear) in [("receipt", receipt), ("readings", Self::hear_readings)] {
            let (topic, it) = (format!("{}/{name}", it.topic), Arc::clone(&it));
            connection.handlers.insert(topic, Box::new(move |message| hear(&it, message)));
        }
        it
    }

    /// A broker that restarts may have lost what it retained.
    pub(crate) async fn send_again_on_each_connection(self: Arc<Self>) {
        drop(self.is_playing.subscribe().wait_for(|it| *it).await);
        let mut state = self.broker.state.clone();
        loop {
            if state.borrow_and_update().is_ok() {
                let dates = Vec::from_iter(self.days().keys().copied());
                for date in dates {
                    self.send(date).await;
                }
            }
            if state.changed().await.is_err() {
                return;
            }
        }
    }

    /// Publishes that day's command, and takes those of past days off the broker.
    async fn send(&self, date: Date) {
        let _in_order = self.sending.lock().await;
        let is_over = |date: &Date, _: &mut Day| date.ends_everywhere() <= now();
        let past = Vec::from_iter(
            self.days().extract_if(.., is_over).map(|(date, _)| (date, String::new())),
        );
        let command = self.days().get(&date).map(|day| (date, day.order.event.to_json()));
        for (date, payload) in past.into_iter().chain(command) {
            self.broker.retain(format!("{}/command/{date}", self.topic), payload).await;
        }
    }

    fn hear_receipt(&self, message: &Publish) {
        let receipt: Receipt = match serde_json::from_slice(&message.payload) {
            Ok(receipt) => receipt,
            Err(error) => {
                return tracing::warn!(topic = message.topic, %error, "cannot read a receipt");
            }
        };
        let mut days = self.days();
        let day = days.get_mut(&receipt.market_date);
        if let Some(day) = day.filter(|day| day.order.revision() == receipt.revision) {
            let reason = receipt.reason.as_deref().unwrap_or("it gave no reason");
            let refusal =
                format!("it refused: {:.REASON_CHARS$}", reason.replace(char::is_control, " "));
            day.answer = Some(if receipt.accepted { Ok(()) } else { Err(Refused(refusal)) });
            self.answered.notify_waiters();
        }
    }

    fn hear_readings(&self, message: &Publish) {
        // One that the broker has kept may be of any age.
        if message.retain {
            return;
        }
        let complaint = self.readings.take(&message.payload).err();
        let mut last = self.complaint.lock().expect("a panic ends the gateway");
        if let Some(why) = complaint.as_ref().filter(|_| *last != complaint) {
            tracing::warn!(topic = message.topic, "dropping readings: {why:.REASON_CHARS$}");
        }
        *last = complaint;
    }

    /// An acceptance stands. A refusal is given once, so that the unit is asked again.
    async fn answer(&self, date: Date) -> Result<(), Undelivered> {
        loop {
            let answered = self.answered.notified();
            let answer = self.days().get_mut(&date).and_then(|day| match day.answer {
                Some(Ok(())) => Some(Ok(())),
                _ => day.answer.take(),
            });
            match answer {
                Some(answer) => return answer,
                None => answered.await,
            }
        }
    }

    fn days(&self) -> MutexGuard<'_, BTreeMap<Date, Day>> {
        self.days.lock().expect("a panic ends the gateway")
    }
}

impl Device for MqttUnit {
    fn load(&self, order: &Order) {
        self.days().insert(order.date, Day { order: order.clone(), answer: None });
    }

    fn deliver<'a>(&'a self, _: &'a str, order: &'a Order) -> Pending<'a, Result<(), Undelivered>> {
        Box::pin(async move {
            self.broker.connected(self.patience).await.map_err(Unreachable)?;
            let mut state = self.broker.state.clone();
            let asked = async {
                self.send(order.date).await;
                tokio::select! {
                    answer = self.answer(order.date) => answer,
                    Ok(lost) = state.wait_for(Result::is_err) => lost.clone().map(drop).map_err(Unreachable),
                }
            };
            timeout(self.patience, asked).await.unwrap_or_else(|_| {
                Err(Unreachable(format!(
                    "no answer on {}/receipt within {:?}",
                    self.topic, self.patience
                )))
            })
        })
    }

    fn play(&self) {
        self.is_playing.send_replace(true);
    }

    fn check(&self) -> Pending<'_, Vec<Finding>> {
        Box::pin(async move {
            if let Err(why) = self.broker.connected(self.patience).await {
                return vec![Finding::error(None, why)];
            }
            let UnitReadings { resources, readings } = &self.readings;
            let all_heard = async {
                while resources.iter().any(|it| readings.latest(it).is_none()) {
                    sleep(CHECK_PAUSE).await;
                }
            };
            drop(timeout_at(Instant::now() + self.patience, all_heard).await);
            let unheard =
                format!("no reading on {}/readings within {:?}", self.topic, self.patience);
            let finding = |resource| match readings.latest(resource) {
                Some(sample) => Finding::of(resource, sample),
                None => Finding::error(Some(resource), unheard.clone()),
            };
            let complaint = self.complaint.lock().expect("a panic ends the gateway").clone();
            resources
                .iter()
                .map(finding)
                .chain(complaint.map(|it| Finding::error(None, it)))
                .collect()
        })
    }
}
