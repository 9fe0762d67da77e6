//! The loop that anyone would write: a durable consumer that publishes an input's events, awaits
//! their acks and acks the input. It has no logic and no state, and is handed the events' bytes.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::{self, Message, stream};
use futures_util::future::try_join_all;
use futures_util::{Stream, StreamExt, TryStreamExt};

use crate::rig::Rig;
use crate::script::Input;

const IN_FLIGHT: usize = 256;
const PREFIX: &str = "plain";

/// When each of the inputs was done, all of which were stored beforehand.
pub async fn drain(rig: &Rig, inputs: &[Input]) -> Result<Vec<Instant>> {
    let consumer = make_streams(rig).await?;
    rig.publish(PREFIX, inputs).await?;
    let done = consume(rig, &consumer, inputs).await?.take(inputs.len()).try_collect().await?;
    delete_streams(rig).await?;
    Ok(done)
}

/// How long each input takes from its publish, when they come one at a time.
pub async fn latencies(rig: &Rig, inputs: &[Input]) -> Result<Vec<Duration>> {
    let consumer = make_streams(rig).await?;
    let (mut done, mut latencies) = (Box::pin(consume(rig, &consumer, inputs).await?), Vec::new());
    for input in inputs.chunks(1) {
        let started = Instant::now();
        let (published, done) = tokio::join!(rig.publish(PREFIX, input), done.next());
        published?;
        latencies.push(done.context("the consumer ended")?? - started);
    }
    delete_streams(rig).await?;
    Ok(latencies)
}

async fn consume(
    rig: &Rig,
    consumer: &PullConsumer,
    inputs: &[Input],
) -> Result<impl Stream<Item = Result<Instant>>> {
    let messages = consumer.stream().max_messages_per_batch(IN_FLIGHT).messages().await?;
    let inputs: Arc<[Input]> = inputs.into();
    let handled = messages.map(move |message| {
        let (jetstream, inputs) = (rig.jetstream.clone(), Arc::clone(&inputs));
        let task = tokio::spawn(async move { handle(&jetstream, message?, &inputs).await });
        async { task.await? }
    });
    Ok(handled.buffer_unordered(IN_FLIGHT))
}

async fn handle(to: &jetstream::Context, message: Message, inputs: &[Input]) -> Result<Instant> {
    let seq = message.info().map_err(|error| anyhow!(error))?.stream_sequence;
    let Input { pool, events, .. } = &inputs[seq as usize - 1];
    let mut acks = Vec::new();
    for (topic, event) in events.iter() {
        let ack = to.publish(format!("{PREFIX}.out.{pool}.{topic}"), event.clone()).await?;
        acks.push(ack.into_future());
    }
    try_join_all(acks).await?;
    message.ack().await.map_err(|error| anyhow!(error))?;
    Ok(Instant::now())
}

async fn make_streams(rig: &Rig) -> Result<PullConsumer> {
    let make = |side: &str| {
        rig.jetstream.create_stream(stream::Config {
            name: format!("{PREFIX}-{side}"),
            subjects: vec![format!("{PREFIX}.{side}.>")],
            num_replicas: rig.nodes(),
            ..Default::default()
        })
    };
    make("out").await?;
    let consumer = pull::Config {
        durable_name: Some(PREFIX.into()),
        max_ack_pending: IN_FLIGHT as i64,
        ..Default::default()
    };
    Ok(make("in").await?.create_consumer(consumer).await?)
}

async fn delete_streams(rig: &Rig) -> Result<()> {
    for side in ["in", "out"] {
        rig.jetstream.delete_stream(format!("{PREFIX}-{side}")).await?;
    }
    Ok(())
}
