//! Data that is too large for a message. It is named by its digest, in a bucket of its pool's own.

use async_nats::jetstream::object_store::ObjectStore;
use base64::prelude::{BASE64_URL_SAFE, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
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

/// What a bucket says of an object, in the form that NATS's own libraries read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub bucket: String,
    /// Names the subject of its chunks.
    pub nuid: String,
    #[serde(default)]
    pub size: usize,
    #[serde(default)]
    pub chunks: usize,
    pub digest: Option<String>,
    /// The `seq` of the latest event that names it. Release 0.1.0 gave none.
    pub description: Option<String>,
}

impl Description {
    pub fn new(
        bucket: &str,
        digest: Digest,
        nuid: String,
        [size, chunks]: [usize; 2],
        event: u64,
    ) -> Self {
        let (name, bucket, description) =
            (digest.to_string(), bucket.into(), Some(event.to_string()));
        let digest = Some(format!("SHA-256={}", BASE64_URL_SAFE.encode(digest.as_bytes())));
        Self { name, bucket, nuid, size, chunks, digest, description }
    }

    /// `None` if the bucket has no such object.
    pub async fn find(link: &Link, bucket: &str, name: &str) -> Result<Option<Self>, Error> {
        let found = link.get(&stream_of(bucket), Lookup::Last(&described_on(bucket, name))).await?;
        Ok(found.and_then(|message| serde_json::from_slice(&message.body).ok()))
    }

    pub fn event(&self) -> Option<u64> {
        self.description.as_ref()?.parse().ok()
    }

    /// The subjects of its chunks, and of this description.
    pub fn subjects(&self) -> [String; 2] {
        [format!("$O.{}.C.{}", self.bucket, self.nuid), described_on(&self.bucket, &self.name)]
    }
}

fn described_on(bucket: &str, name: &str) -> String {
    format!("$O.{bucket}.M.{}", BASE64_URL_SAFE.encode(name))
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
        let data = fetch(link, &dataref).await?;
        event.data = Some(
            serde_json::from_slice::<Box<RawValue>>(&data)
                .map_err(|cause| Error::malformed(dataref, cause))?,
        );
    }
    Ok(event)
}

/// The data that a `dataref` names.
pub async fn fetch(link: &Link, dataref: &str) -> Result<Bytes, Error> {
    match persist(PATIENCE, || try_fetch(link, dataref)).await {
        Ok(Some(data)) => Ok(data),
        Ok(None) | Err(Error::NoStreams) => Err(Error::LostData { dataref: dataref.to_owned() }),
        Err(error) => Err(error),
    }
}

/// It gets message after message, since a pool's user may not make the consumer that the library
/// would read with.
async fn try_fetch(link: &Link, dataref: &str) -> Result<Option<Bytes>, Error> {
    let path = dataref.strip_prefix(SCHEME).and_then(|path| path.split_once('/'));
    let Some((bucket, name)) = path else { return Ok(None) };
    let Some(object) = Description::find(link, bucket, name).await? else { return Ok(None) };
    let ([chunks, _], stream, mut data, mut after) =
        (object.subjects(), stream_of(bucket), Vec::new(), 0);
    while data.len() < object.size {
        let Some(chunk) = link.get(&stream, Lookup::First(&chunks, after + 1)).await? else {
            return Ok(None);
        };
        data.extend_from_slice(&chunk.body);
        after = chunk.seq;
    }
    Ok((name.parse() == Ok(Digest::of_bytes(&data))).then(|| data.into()))
}
