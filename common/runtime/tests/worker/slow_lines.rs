//! Large messages on a line of 2 Mbit/s, directly and through a leaf node, and acks that are lost.

use serde_json::Value;
use tokio::time::timeout;
use vppflow_client::{Client, Connection, Start, Watch};
use vppflow_domain::event::{Event, Outcome};
use vppflow_domain::output::CloudEvent;
use vppflow_test_support::{HUB_SETTINGS, Line, leaf_port, nats_server, start_leaf};

use crate::rig::{PATIENCE, Rig, token};
use crate::toy::wish;

const RATE: Option<u32> = Some(2_000_000);
/// It takes four seconds on that line.
const LARGE: usize = 1_000_000;

fn outcome(events: &[CloudEvent]) -> Outcome {
    let Ok(Event::InputHandled(result)) = events.last().unwrap().event() else { panic!() };
    result.outcome
}

async fn carries_large_messages(rig: &Rig, connection: Connection) {
    let _worker = rig.worker("a").await;
    let (client, pool) = (Client::connect(&connection).await.unwrap(), token("a"));
    let padded = [wish("input", 0, 0), vec![b' '; LARGE]].concat();
    let events = client.send(&pool, "award", padded, PATIENCE).await.unwrap();
    assert_eq!(outcome(&events), Outcome::Accepted);

    rig.send("a", wish("event", 1, LARGE)).await;
    for durable in [Some("slow".to_owned()), None] {
        let topics = vec!["alert".into()];
        let watch = Watch { topics, from: Start::Beginning, durable, ..Watch::default() };
        let mut watcher = client.watch(watch).await.unwrap();
        let event = timeout(PATIENCE, watcher.next()).await.unwrap().unwrap().event;
        assert!(event.data.unwrap().get().len() > LARGE);
        watcher.done().await.unwrap();
    }
    let reply = client.query(&pool, "ids", wish("", 0, LARGE), PATIENCE).await.unwrap();
    assert_eq!(reply.trim_end(), "event,input");
    assert_eq!(rig.check().await, 2, "no input was stored twice");
}

#[tokio::test]
async fn large_messages_cross_a_slow_line() {
    let rig = rig!();
    let line = Line::to(rig.servers[0].port(), RATE);
    carries_large_messages(&rig, Connection::to(line.url())).await;
}

#[tokio::test]
async fn large_messages_cross_a_slow_line_beyond_a_leaf_node() {
    let Some(program) = nats_server() else { return };
    let rig = Rig::start(program, &format!("max_payload: 8MB\n{HUB_SETTINGS}")).await;
    let line = Line::to(leaf_port(&rig.dir.path().join("nats")), RATE);
    let leaf = start_leaf(&rig.dir.path().join("leaf"), &line.url()).await;
    let connection = Connection { domain: Some("vppflow".into()), ..Connection::to(leaf.url()) };
    carries_large_messages(&rig, connection).await;
}

#[tokio::test]
async fn a_send_whose_ack_is_lost_gives_the_decision_on_its_first_copy() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    rig.send("a", wish("before", 1, 1)).await;
    let line = Line::to(rig.servers[0].port(), None);
    let (client, pool) = (Client::connect(&Connection::to(line.url())).await.unwrap(), token("a"));
    for (id, expected) in [("new", Outcome::Accepted), ("before", Outcome::Duplicate)] {
        line.mute();
        let events = client.send(&pool, "award", wish(id, 2, 1), PATIENCE).await.unwrap();
        assert_eq!(outcome(&events), expected);
        assert_eq!(events.len(), if expected == Outcome::Accepted { 3 } else { 1 });
    }
    assert!(line.connections() >= 3, "it has left each silent connection");
    assert_eq!(rig.api("STREAM.INFO.VPP_IN", Value::Null).await["state"]["messages"], 5);
}
