//! What a client can rely on.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::try_join_all;
use tokio::time::timeout;
use vppflow_client::wire::Lookup;
use vppflow_client::{Client, Connection, Error, Start, Watch, Watcher};
use vppflow_domain::output::CloudEvent;

use crate::refusals::edit;
use crate::rig::{PATIENCE, eventually, stop, token};
use crate::toy::wish;

async fn next_id(watcher: &mut Watcher) -> String {
    timeout(PATIENCE, watcher.next()).await.unwrap().unwrap().event.id
}

/// Makes many sends at once, of which the one with `id` asks for `id % 4` events.
async fn check_sends<F: Future<Output = Result<Vec<CloudEvent>, Error>>>(send: impl Fn(u64) -> F) {
    for (events, id) in try_join_all((0..30).map(send)).await.unwrap().into_iter().zip(0..) {
        assert_eq!(events.len(), id % 4 + 1);
        assert!(events.iter().all(|event| event.cause == format!("award/{id}")));
        assert_eq!(events.last().unwrap().event_type, "InputHandled");
    }
}

#[tokio::test]
async fn says_what_is_missing() {
    let rig = rig!();
    let (client, pool) = (&rig.client, token("a"));
    assert!(matches!(client.publish(&pool, "award", Vec::new()).await, Err(Error::NoStreams)));
    assert!(matches!(client.watch(Watch::default()).await, Err(Error::NoStreams)));
    stop(rig.worker("a").await).await;
    assert!(matches!(client.query(&pool, "ids", Vec::new(), PATIENCE).await, Err(Error::NoWorker)));
    let unanswered = client.send(&pool, "award", Vec::new(), Duration::ZERO).await;
    assert!(matches!(unanswered, Err(Error::NoResult { seq: 1, .. })));
    assert!(matches!(client.publish(&pool, "a.b", Vec::new()).await, Err(Error::NotAToken { .. })));
    let large = |bytes| client.publish(&pool, "award", vec![0; bytes]);
    let Err(Error::TooLarge { most, .. }) = large(1 << 20).await else { panic!("it was taken") };
    assert_eq!(large(most).await.unwrap(), 2);
}

#[tokio::test]
async fn concurrent_sends_each_get_their_own_decision() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    let pool = token("a");
    check_sends(|id| rig.client.send(&pool, "award", wish(id, id % 4, 1), PATIENCE)).await;
}

#[tokio::test]
async fn a_send_finds_in_the_stream_what_its_subscription_missed() {
    let rig = rig!(
        r#"no_auth_user: all
        authorization { users: [
            { user: all, password: a }
            { user: deaf, password: b, permissions: { subscribe: { allow: "_INBOX.>" } } }
        ] }"#
    );
    let _worker = rig.worker("a").await;
    let deaf = Connection::to(rig.servers[0].url().replace("//", "//deaf:b@"));
    let (deaf, pool) = (Client::connect(&deaf).await.unwrap(), token("a"));
    check_sends(|id| deaf.send(&pool, "award", wish(id, id % 4, 1), PATIENCE)).await;
}

#[tokio::test]
async fn a_reply_larger_than_a_message_comes_in_parts_or_is_refused() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    let body = wish("", 0, 3 << 20);
    let reply = rig.client.query(&token("a"), "ids", body.clone(), PATIENCE).await.unwrap();
    assert_eq!(reply.len(), 3 << 20);
    let plain = async_nats::Request::new().payload(body.into()).timeout(Some(PATIENCE));
    let plain = rig.link.nats().send_request("vpp.query.a.ids", plain).await.unwrap();
    assert!(plain.payload.starts_with(br#"{"error":{"code":"too_large""#));
}

#[tokio::test]
async fn an_event_says_that_it_is_a_cloud_event_stored_or_live() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    let mut live = rig.link.nats().subscribe("vpp.out.>").await.unwrap();
    rig.link.stream("VPP_OUT", None).await.unwrap();
    rig.send("a", wish(0, 1, 1)).await;
    let heard = timeout(PATIENCE, live.next()).await.unwrap().unwrap().headers;
    let stored = rig.link.get("VPP_OUT", Lookup::Last("vpp.out.>")).await.unwrap().unwrap().headers;
    for headers in [heard.unwrap(), stored.unwrap()] {
        assert_eq!(headers.get("Content-Type").unwrap().as_str(), "application/cloudevents+json");
    }
}

#[tokio::test]
async fn a_watch_takes_its_pool_and_topics_from_now() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    rig.send("a", wish(0, 1, 1)).await;
    let topics = ["alert", "alert.more", "alert"].map(String::from).into();
    let watch = Watch { pool: Some(token("a")), topics, ..Watch::default() };
    let mut watcher = rig.client.watch(watch).await.unwrap();
    for (pool, id) in [("a", 1), ("b", 2), ("a", 3)] {
        rig.send(pool, wish(id, 1, 1)).await;
    }
    assert_eq!([next_id(&mut watcher).await, next_id(&mut watcher).await], ["a-3", "a-5"]);
}

#[tokio::test]
async fn a_durable_watch_resumes_at_the_first_event_that_was_not_done() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    rig.send("a", wish(0, 4, 1)).await;
    let watch =
        Watch { from: Start::Beginning, durable: Some("gateway".into()), ..Watch::default() };
    let mut watcher = rig.client.watch(watch.clone()).await.unwrap();
    assert_eq!([next_id(&mut watcher).await, next_id(&mut watcher).await], ["a-1", "a-2"]);
    watcher = rig.client.watch(watch.clone()).await.unwrap();
    assert_eq!([next_id(&mut watcher).await, next_id(&mut watcher).await], ["a-2", "a-3"]);
    watcher.done().await.unwrap();
    watcher = rig.client.watch(watch.clone()).await.unwrap();
    assert_eq!(next_id(&mut watcher).await, "a-4");

    let other = rig.client.watch(Watch { pool: Some(token("b")), ..watch }).await;
    assert!(matches!(other, Err(Error::DurableDiffers { .. })));
}

#[tokio::test]
async fn a_durable_watch_goes_on_when_the_server_has_forgotten_a_delivery() {
    let rig = rig!();
    let _worker = rig.worker("a").await;
    rig.send("a", wish(0, 4, 1)).await;
    let watch =
        Watch { from: Start::Beginning, durable: Some("gateway".into()), ..Watch::default() };
    let mut watcher = rig.client.watch(watch.clone()).await.unwrap();
    assert_eq!([next_id(&mut watcher).await, next_id(&mut watcher).await], ["a-1", "a-2"]);
    // As after a crash, before the consumer's progress was on the disk.
    let (delete, nothing) = ("CONSUMER.DELETE.VPP_OUT.gateway", serde_json::Value::Null);
    rig.link.api::<serde::de::IgnoredAny>(delete, &nothing).await.unwrap();
    drop(rig.client.watch(watch).await.unwrap());
    assert_eq!(next_id(&mut watcher).await, "a-3");
}

#[tokio::test]
async fn two_pools_may_use_the_same_message_id_on_streams_of_any_age() {
    let rig = rig!();
    let window =
        async || rig.link.stream("VPP_IN", None).await.unwrap().config["duplicate_window"].take();
    stop(rig.worker("a").await).await;
    assert_eq!(window().await, 100_000_000);
    // As release 0.1.0 made it.
    edit(&rig, "VPP_IN", |config| config["duplicate_window"] = 120_000_000_000_u64.into()).await;
    let _worker = rig.worker("a").await;
    assert_eq!(window().await, 100_000_000);

    for pool in ["a", "b"] {
        eventually(async || {
            let mut headers = async_nats::HeaderMap::new();
            headers.insert("Nats-Msg-Id", "award-1");
            let (subject, body) = (format!("vpp.in.{pool}.award"), wish(1, 0, 0).into());
            let ack = rig.link.jetstream().publish_with_headers(subject, headers, body).await;
            (!ack.unwrap().await.unwrap().duplicate).then_some(())
        })
        .await;
    }
    assert_eq!(rig.check().await, 2);
}
