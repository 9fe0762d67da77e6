//! The pools' buckets, which hold the data of events that are too large for a message.

use async_nats::HeaderMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::OUTPUTS;
use vppflow_client::wire::objects::{self, Description};
use vppflow_client::wire::{Link, PATIENCE, StreamInfo, decode, persist};

use super::checks;
use super::streams::{create, find, raised, replicas, update};
use crate::journal::{Limits, Object};
use crate::{Error, WorkerConfig};

const DEFAULT_BYTES: u64 = 1 << 30;

pub(crate) async fn list(link: &Link) -> Result<Vec<StreamInfo>, Error> {
    #[derive(Deserialize)]
    struct Page {
        streams: Option<Vec<StreamInfo>>,
    }
    let mut found = Vec::new();
    loop {
        let request = json!({ "subject": "$O.*.M.>", "offset": found.len() });
        let page: Page = persist(PATIENCE, || link.api("STREAM.LIST", &request)).await?;
        let Some(streams) = page.streams.filter(|streams| !streams.is_empty()) else { break };
        found.extend(streams);
    }
    found.retain(|stream| objects::pool_of_stream(stream.name()).is_some());
    Ok(found)
}

/// Raises the limits of every bucket now, since the worker that waits for room may be another.
pub(crate) async fn raise_all(link: &Link, config: &WorkerConfig) -> Result<(), Error> {
    if config.bucket_bytes.is_some() || config.replicas.is_some() {
        for bucket in list(link).await? {
            update(link, &bucket, raised(&bucket, config.bucket_bytes, config.replicas)).await?;
        }
    }
    Ok(())
}

/// An object that an earlier event has left is written again, since it may be about to leave for the
/// archive with that event. The library would then purge the earlier chunks under their readers.
pub(super) async fn store(
    link: &Link,
    object: &Object,
    bytes: Option<u64>,
    limits: Limits,
) -> Result<(), Error> {
    let Object { bucket, digest, event, data } = object;
    let stream = provide(link, bucket, bytes).await?;
    if Description::find(link, bucket, &digest.to_string())
        .await?
        .is_some_and(|it| it.event() >= Some(*event))
    {
        return Ok(());
    }
    if let Some(warning) = checks::filling(&stream) {
        tracing::warn!("{warning}");
    }
    // Chunks of an object that did not fit would stay in the bucket, and fill the rest of it.
    let needed = stream.state.bytes + (data.len() + data.len() / 100) as u64;
    if stream.max_bytes().is_some_and(|most| needed > most) {
        Err(NatsError::Full { stream: stream.name().into() })?;
    }
    // A reader gets each chunk wrapped in base64.
    let chunks = data.chunks(limits.message_bytes / 2);
    let description =
        Description::new(bucket, *digest, link.unique(), [data.len(), chunks.len()], *event);
    let [of_chunks, of_description] = description.subjects();
    for chunk in chunks {
        decode::<IgnoredAny>(
            &link.request(&of_chunks, data.slice_ref(chunk)).await?.payload,
            stream.name(),
        )?;
    }
    let (mut headers, body) = (HeaderMap::new(), json!(description).to_string().into());
    headers.insert("Nats-Rollup", "sub");
    decode::<IgnoredAny>(
        &link.request_with(&of_description, headers, body).await?.payload,
        stream.name(),
    )?;
    Ok(())
}

/// Makes the bucket if there is none, as well replicated as the journal.
async fn provide(link: &Link, bucket: &str, bytes: Option<u64>) -> Result<StreamInfo, Error> {
    let (name, copies) = (objects::stream_of(bucket), replicas(&link.stream(OUTPUTS, None).await?));
    if let Some(mut found) = find(link, &name).await? {
        let config = raised(&found, bytes, copies.try_into().ok());
        update(link, &found, config.clone()).await?;
        found.config = config;
        return Ok(found);
    }
    let stream = json!({
        "name": name,
        "subjects": [format!("$O.{bucket}.C.>"), format!("$O.{bucket}.M.>")],
        "storage": "file",
        "discard": "new",
        "allow_rollup_hdrs": true,
        "max_bytes": bytes.unwrap_or(DEFAULT_BYTES),
        "num_replicas": copies,
    });
    create(link, stream).await
}
