//! The gateway's one connection to an MQTT broker.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rumqttc::{
    AsyncClient, Event, EventLoop, MqttOptions, Packet, Publish, QoS, SubscribeFilter,
    SubscribeReasonCode,
};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use vppflow_connector::backoff::pause_after;

use crate::metrics::Metrics;

/// The publishes that may wait for the connection.
const QUEUED_MOST: usize = 256;
/// A halt reaches a broker that comes back within this time.
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// A larger message breaks the connection, which is then made again.
const INCOMING_BYTES: usize = 1 << 20;
const OUTGOING_BYTES: usize = 16 << 20;

/// What to do with a message on one topic.
pub(crate) type Handler = Box<dyn Fn(&Publish) + Send + Sync>;

/// How many connections there have been, if there is one now. Otherwise, why there is none.
pub(crate) type State = Result<u64, String>;

#[derive(Clone)]
pub(crate) struct Broker {
    client: AsyncClient,
    pub(crate) state: watch::Receiver<State>,
}

/// Nothing is sent or heard until this runs.
pub(crate) struct Connection {
    client: AsyncClient,
    events: Box<EventLoop>,
    state: watch::Sender<State>,
    pub(crate) handlers: BTreeMap<String, Handler>,
}

impl std::fmt::Debug for Broker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Broker").field("state", &*self.state.borrow()).finish()
    }
}

impl Broker {
    pub(crate) fn new(mut options: MqttOptions) -> (Self, Connection) {
        options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(INCOMING_BYTES, OUTGOING_BYTES);
        let (client, mut events) = AsyncClient::new(options, QUEUED_MOST);
        events.network_options.set_tcp_nodelay(true);
        let (state, seen) = watch::channel(Err("the broker has not answered yet".into()));
        let (events, handlers) = (Box::new(events), BTreeMap::new());
        (
            Self { client: client.clone(), state: seen },
            Connection { client, events, state, handlers },
        )
    }

    /// Waits that long for a connection, and otherwise says why there is none.
    pub(crate) async fn connected(&self, patience: Duration) -> Result<(), String> {
        let mut state = self.state.clone();
        drop(timeout(patience, state.wait_for(Result::is_ok)).await);
        state.borrow().clone().map(drop)
    }

    /// Queues a message that the broker is to keep. An empty one makes it forget the topic.
    pub(crate) async fn retain(&self, topic: String, payload: String) {
        // It fails only once the gateway is stopping.
        drop(self.client.publish(topic, QoS::AtLeastOnce, true, payload).await);
    }
}

impl Connection {
    pub(crate) async fn run(mut self, metrics: Arc<Metrics>) {
        let (host, port) = self.events.mqtt_options.broker_address();
        let (mut connections, mut failures) = (0, 0_u32);
        metrics.broker_away.set(1);
        loop {
            let cause = match self.events.poll().await {
                Ok(Event::Incoming(Packet::ConnAck(_))) => match self.subscribe() {
                    Ok(()) => continue,
                    Err(cause) => cause,
                },
                Ok(Event::Incoming(Packet::SubAck(ack))) => {
                    if !ack.return_codes.contains(&SubscribeReasonCode::Failure) {
                        (connections, failures) = (connections + 1, 0);
                        tracing::info!(host, port, "connected to the broker");
                        metrics.broker_away.set(0);
                        self.state.send_modify(|state| *state = Ok(connections));
                        continue;
                    }
                    "it refuses a subscription. Let this user read the units' topics".into()
                }
                Ok(Event::Incoming(Packet::Publish(message))) => {
                    self.handlers.get(&message.topic).inspect(|handle| handle(&message));
                    continue;
                }
                Ok(_) => continue,
                // The library would quote a whole packet.
                Err(rumqttc::ConnectionError::NotConnAck(_)) => "it does not speak MQTT".into(),
                Err(error) => error.to_string(),
            };
            let why = format!("cannot use the broker at {host}:{port}: {cause}");
            failures = failures.saturating_add(1);
            if failures.is_power_of_two() {
                tracing::warn!("{why}");
            }
            metrics.broker_away.set(1);
            self.state.send_modify(|state| *state = Err(why));
            sleep(pause_after(failures).min(LONGEST_PAUSE)).await;
            // What was queued may have been overruled since. Each unit sends what is in force anew.
            self.events.clean();
            self.events.pending.clear();
        }
    }

    fn subscribe(&self) -> Result<(), String> {
        let filter = |topic: &String| SubscribeFilter::new(topic.clone(), QoS::AtLeastOnce);
        let sent = self.client.try_subscribe_many(self.handlers.keys().map(filter));
        sent.map_err(|_| "too much waits to be sent".into())
    }
}
