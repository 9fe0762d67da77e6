//! One stream between the server and a file, by JetStream's own snapshots.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::{Message, Subscriber};
use futures_util::StreamExt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;
use vppflow_client::Error as NatsError;
use vppflow_client::wire::{Link, PATIENCE, decode, persist};
use vppflow_domain::digest::Digest;

use super::StreamCopy;
use crate::Error;

/// The server's own size for them, which fits any `max_payload` that a worker takes.
const CHUNK_BYTES: usize = 128 << 10;
/// The server unpacks a whole stream before it acknowledges the last chunk.
const UNPACKING: Duration = Duration::from_secs(3_600);
const SILENCE: Duration = Duration::from_secs(60);

fn path(dir: &Path, stream: &str) -> PathBuf {
    dir.join(format!("{stream}.snapshot"))
}

async fn next(messages: &mut Subscriber, within: Duration) -> Result<Message, NatsError> {
    timeout(within, messages.next())
        .await
        .ok()
        .flatten()
        .ok_or_else(|| NatsError::unavailable("a copy broke off"))
}

pub(super) async fn download(link: &Link, name: &str, dir: &Path) -> Result<StreamCopy, Error> {
    #[derive(Deserialize)]
    struct Begun {
        config: Value,
        state: Value,
    }
    let cannot =
        |cause: std::io::Error| Error::CannotBackUp { dir: dir.into(), cause: cause.to_string() };
    let (nats, inbox) = (link.nats(), link.nats().new_inbox());
    let mut chunks = nats.subscribe(inbox.clone()).await.map_err(NatsError::unavailable)?;
    let request = json!({ "deliver_subject": inbox, "chunk_size": CHUNK_BYTES });
    let Begun { config, state } = link.api(&format!("STREAM.SNAPSHOT.{name}"), &request).await?;
    let (mut file, mut hasher, mut bytes) =
        (File::create(path(dir, name)).await.map_err(cannot)?, Sha256::new(), 0);
    loop {
        let chunk = next(&mut chunks, SILENCE).await?;
        if chunk.payload.is_empty() {
            if chunk.status.is_some_and(|it| !it.is_success()) {
                return Err(NatsError::unavailable(chunk.description.unwrap_or_default()).into());
            }
            file.sync_all().await.map_err(cannot)?;
            return Ok(StreamCopy {
                name: name.into(),
                bytes,
                digest: hasher.into(),
                config,
                state,
            });
        }
        hasher.update(&chunk.payload);
        bytes += chunk.payload.len() as u64;
        file.write_all(&chunk.payload).await.map_err(cannot)?;
        if let Some(ack) = chunk.reply {
            nats.publish(ack, "".into()).await.map_err(NatsError::unavailable)?;
        }
    }
}

/// Hands each chunk of a copy to `take`, and fails at the end if the file is not as it was written.
async fn read(
    copy: &StreamCopy,
    dir: &Path,
    mut take: impl AsyncFnMut(Vec<u8>) -> Result<(), Error>,
) -> Result<(), Error> {
    let cannot = |cause: String| Error::CannotRestore {
        dir: dir.into(),
        cause: format!("its copy of {} {cause}. Use another backup", copy.name),
    };
    let unreadable = |cause: std::io::Error| cannot(format!("cannot be read: {cause}"));
    let (mut file, mut hasher) =
        (File::open(path(dir, &copy.name)).await.map_err(unreadable)?, Sha256::new());
    loop {
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        if (&mut file).take(CHUNK_BYTES as u64).read_to_end(&mut chunk).await.map_err(unreadable)?
            == 0
        {
            return if Digest::from(hasher) == copy.digest {
                Ok(())
            } else {
                Err(cannot("is damaged".into()))
            };
        }
        hasher.update(&chunk);
        take(chunk).await?;
    }
}

pub(super) async fn check(copy: &StreamCopy, dir: &Path) -> Result<(), Error> {
    read(copy, dir, async |_| Ok(())).await
}

pub(super) async fn upload(
    link: &Link,
    copy: &StreamCopy,
    dir: &Path,
    replicas: u64,
) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Begun {
        deliver_subject: String,
    }
    let (call, mut request) = (
        format!("STREAM.RESTORE.{}", copy.name),
        json!({ "config": copy.config, "state": copy.state }),
    );
    request["config"]["num_replicas"] = replicas.into();
    let Begun { deliver_subject } = persist(PATIENCE, || link.api(&call, &request)).await?;
    let (nats, inbox) = (link.nats(), link.nats().new_inbox());
    let mut acks = nats.subscribe(inbox.clone()).await.map_err(NatsError::unavailable)?;
    let mut send = async |chunk: Vec<u8>| {
        let within = if chunk.is_empty() { UNPACKING } else { SILENCE };
        nats.publish_with_reply(deliver_subject.clone(), inbox.clone(), chunk.into())
            .await
            .map_err(NatsError::unavailable)?;
        let ack = next(&mut acks, within).await?;
        if ack.status.is_some() {
            return Err(NatsError::unavailable("a copy broke off").into());
        }
        if !ack.payload.is_empty() {
            decode::<IgnoredAny>(&ack.payload, &copy.name)?;
        }
        Ok(())
    };
    read(copy, dir, &mut send).await?;
    // An empty chunk ends it, and its ack says how it went.
    send(Vec::new()).await
}
