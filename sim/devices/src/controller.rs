//! A site's controller on MQTT. It follows its unit's commands by its own clock.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use rumqttc::{AsyncClient, Event, EventLoop, MqttOptions, Packet, QoS};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{interval, sleep};

use crate::machine::{Fault, Kind, Machine};

/// How often it looks at its clock, and tries again to reach the broker.
const TICK: Duration = Duration::from_millis(100);
const REPORT_INTERVAL: Duration = Duration::from_secs(1);
const QUEUED_MOST: usize = 64;
const MESSAGE_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub struct Controller {
    _tasks: JoinSet<()>,
}

struct Site {
    client: AsyncClient,
    topic: String,
    machines: Vec<(String, Machine)>,
    /// The command with the highest revision, by its date.
    days: BTreeMap<String, Value>,
}

/// The port that a nats-server's log gives for MQTT.
pub fn mqtt_port_in(log: &str) -> Option<u16> {
    let line = log.lines().find(|line| line.contains("Listening for MQTT clients"))?;
    line.rsplit(':').next()?.trim().parse().ok()
}

impl Controller {
    /// `topic` is what the unit's topics begin with, on the broker at that port of loopback. The
    /// machines go by their resources' ids.
    pub fn start(port: u16, topic: &str, machines: Vec<(String, Machine)>) -> Self {
        let mut options = MqttOptions::new(topic.replace('/', "-"), "127.0.0.1", port);
        options.set_max_packet_size(MESSAGE_BYTES, MESSAGE_BYTES);
        let (client, events) = AsyncClient::new(options, QUEUED_MOST);
        let (heard, commands) = mpsc::channel(QUEUED_MOST);
        let mut tasks = JoinSet::new();
        tasks.spawn(listen(client.clone(), events, format!("{topic}/command/+"), heard));
        tasks.spawn(
            Site { client, topic: topic.into(), machines, days: BTreeMap::new() }.run(commands),
        );
        Self { _tasks: tasks }
    }
}

async fn listen(
    client: AsyncClient,
    mut events: EventLoop,
    filter: String,
    heard: mpsc::Sender<Value>,
) {
    loop {
        match events.poll().await {
            Ok(Event::Incoming(Packet::ConnAck(_))) => {
                drop(client.try_subscribe(&filter, QoS::AtLeastOnce))
            }
            Ok(Event::Incoming(Packet::Publish(message))) => {
                if let Ok(mut event @ Value::Object(_)) = serde_json::from_slice(&message.payload) {
                    drop(heard.send(event["data"].take()).await);
                }
            }
            Ok(_) => {}
            Err(_) => {
                sleep(TICK).await;
                events.clean();
            }
        }
    }
}

impl Site {
    async fn run(mut self, mut commands: mpsc::Receiver<Value>) {
        let (mut ticks, mut reports) = (interval(TICK), interval(REPORT_INTERVAL));
        loop {
            tokio::select! {
                Some(command) = commands.recv() => self.take(command),
                _ = reports.tick() => self.report(),
                _ = ticks.tick() => {}
            }
            for (id, machine) in &self.machines {
                machine.command(self.days.values().find_map(|day| setpoint(day, id)), None);
            }
        }
    }

    fn has(&self, fault: Fault) -> bool {
        self.machines.iter().any(|(_, machine)| machine.fault() == Some(fault))
    }

    fn take(&mut self, command: Value) {
        let revision = |command: &Value| command["permit"]["revision"].as_u64();
        let Some(date) = command["market_date"].as_str().filter(|_| !self.has(Fault::Hang)) else {
            return;
        };
        let reason = match self.days.get(date) {
            _ if self.has(Fault::Refuse) => Some("the site is in manual mode"),
            Some(held) if revision(held) > revision(&command) => Some("it holds a higher revision"),
            _ => None,
        };
        let receipt = json!({
            "market_date": date, "revision": revision(&command),
            "accepted": reason.is_none(), "reason": reason,
        });
        self.publish("receipt", &receipt);
        if reason.is_none() {
            self.days.insert(date.into(), command);
        }
    }

    fn report(&self) {
        let reading = |(id, machine): &(String, Machine)| {
            let stored_mwh = match machine.kind() {
                Kind::Battery { stored_mwh, .. } => Some(format!("{stored_mwh:.6}")),
                Kind::Solar | Kind::Load => None,
            };
            let fault = (machine.fault() == Some(Fault::Trip)).then_some("it has tripped");
            json!({"id": id, "mw": format!("{:.6}", machine.mw()), "stored_mwh": stored_mwh, "fault": fault})
        };
        if !self.has(Fault::Hang) {
            self.publish(
                "readings",
                &json!({"resources": Vec::from_iter(self.machines.iter().map(reading))}),
            );
        }
    }

    /// What cannot be queued is made up for: the gateway asks again, and readings come again.
    fn publish(&self, name: &str, body: &Value) {
        let topic = format!("{}/{name}", self.topic);
        drop(self.client.try_publish(topic, QoS::AtLeastOnce, false, body.to_string()));
    }
}

/// A permit runs to the end of its day, so the running interval is counted back from there.
fn setpoint(command: &Value, resource: &str) -> Option<f64> {
    let time = |field: &str| command["permit"][field].as_str()?.parse::<Timestamp>().ok();
    let (now, until) = (Timestamp::now(), time("not_after")?);
    if now < time("not_before")? || until <= now {
        return None;
    }
    let series =
        &command["setpoints"].as_array()?.iter().find(|it| it["resource_id"] == resource)?["mw"];
    let interval_seconds = series["interval_minutes"].as_f64()? * 60.0;
    let ahead = (until.duration_since(now).as_secs_f64() / interval_seconds) as usize;
    series["values"].as_array()?.iter().rev().nth(ahead)?.as_str()?.parse().ok()
}
