//! Data that is too large for a message. It is named by its digest, in a bucket of its pool's own.

use async_nats::jetstream::object_store::ObjectStore;
use base64::prelude::{BASE64_URL_SAFE, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use super::{Link, Lookup, PATIENCE, Stored, persist};
use crate::Error;

const SCHEME: &str = "nats-object://";

/// The bucket of a pool, whose token has been made answerable.
pub fn bucket_of(pool: &str) -> String {
    match pool.parse::<Token>() {
        Ok(pool) => format!("VPP_DATA_{pool}"),
        // Names that no pool can have share one bucket, so that they cannot use up the storage.
        Err(_) => "VPP_DATA__".to_owned(),
    }
}

/// The stream in which the server keeps a bucket.
pub fn stream_of(bucket: &str) -> String {
    format!("OBJ_{bucket}")
}

/// The pool whose bucket that stream is, if it is one. The shared bucket gives `_`.
pub fn pool_of_stream(stream: &str) -> Option<&str> {
    stream.strip_prefix("OBJ_VPP_DATA_")
}

pub fn dataref(bucket: &str, digest: Digest) -> String {
    format!("{SCHEME}{bucket}/{digest}")
}

/// Whether the `dataref` names an object of that bucket.
pub fn is_in(bucket: &str, dataref: &str) -> bool {
    dataref.starts_with(&format!("{SCHEME}{bucket}/"))
}

/// Opens a bucket that exists.
pub async fn open(link: &Link, bucket: &str) -> Result<ObjectStore, Error> {
    link.jetstream().get_object_store(bucket).await.map_err(Error::unavailable)
}

pub(crate) fn parse_event(message: &Stored) -> Result<CloudEvent, Error> {
    let what = || format!("message {} on {}", message.seq, message.subject);
    serde_json::from_slice(&message.body).map_err(|cause| Error::malformed(what(), cause))
}

/// Puts the data that a `dataref` names into its event.
pub async fn resolve(link: &Link, mut event: CloudEvent) -> Result<CloudEvent, Error> {
    if let Some(dataref) = event.dataref.take() {
        event.data = Some(persist(PATIENCE, || fetch(link, &dataref)).await?);
    }
    Ok(event)
}

/// It gets message after message, since a pool's user may not make the consumer that the library
/// would read with.
async fn fetch(link: &Link, dataref: &str) -> Result<Box<RawValue>, Error> {
    #[derive(Deserialize)]
    struct Description {
        nuid: String,
        #[serde(default)]
        size: usize,
    }
    let lost = || Error::LostData { dataref: dataref.to_owned() };
    let (bucket, name) =
        dataref.strip_prefix(SCHEME).and_then(|path| path.split_once('/')).ok_or_else(lost)?;
    let stream = stream_of(bucket);
    let found = |got| match got {
        Ok(Some(message)) => Ok(message),
        Ok(None) | Err(Error::NoStreams) => Err(lost()),
        Err(error) => Err(error),
    };
    let described = format!("$O.{bucket}.M.{}", BASE64_URL_SAFE.encode(name));
    let described: Stored = found(link.get(&stream, Lookup::Last(&described)).await)?;
    let Description { nuid, size } = serde_json::from_slice(&described.body).map_err(|_| lost())?;
    let (chunks, mut data, mut after) = (format!("$O.{bucket}.C.{nuid}"), Vec::new(), 0);
    while data.len() < size {
        let chunk = found(link.get(&stream, Lookup::First(&chunks, after + 1)).await)?;
        data.extend_from_slice(&chunk.body);
        after = chunk.seq;
    }
    if name.parse() != Ok(Digest::of_bytes(&data)) {
        return Err(lost());
    }
    serde_json::from_slice(&data).map_err(|cause| Error::malformed(dataref, cause))
}
