//! Data that is too large for a message. It is named by its digest, in a bucket of its pool's own.

use std::time::Duration;

use async_nats::jetstream::{self, object_store::GetErrorKind, object_store::ObjectStore};
use serde_json::value::RawValue;
use tokio::io::AsyncReadExt;
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Token;
use vppflow_domain::output::CloudEvent;

use super::{Link, PATIENCE, Stored, persist};
use crate::Error;

const SCHEME: &str = "nats-object://";
/// A transfer is started again when it has made no progress for this long.
const STALL: Duration = Duration::from_secs(3);

/// The bucket of a pool, whose token has been made answerable.
pub fn bucket_of(pool: &str) -> String {
    match pool.parse::<Token>() {
        Ok(pool) => format!("VPP_DATA_{pool}"),
        // Names that no pool can have share one bucket, so that they cannot use up the storage.
        Err(_) => "VPP_DATA__".to_owned(),
    }
}

pub fn dataref(bucket: &str, digest: Digest) -> String {
    format!("{SCHEME}{bucket}/{digest}")
}

/// Opens a bucket that exists.
pub async fn open(link: &Link, bucket: &str) -> Result<ObjectStore, Error> {
    let jetstream = jetstream::new(link.nats().clone());
    jetstream.get_object_store(bucket).await.map_err(Error::unavailable)
}

pub(crate) fn parse_event(message: &Stored) -> Result<CloudEvent, Error> {
    let what = || format!("message {} on {}", message.seq, message.subject);
    serde_json::from_slice(&message.body).map_err(|cause| Error::malformed(what(), cause))
}

/// Puts the data that a `dataref` names into its event.
pub(crate) async fn resolve(link: &Link, mut event: CloudEvent) -> Result<CloudEvent, Error> {
    if let Some(dataref) = event.dataref.take() {
        event.data = Some(persist(PATIENCE, || fetch(link, &dataref)).await?);
    }
    Ok(event)
}

async fn fetch(link: &Link, dataref: &str) -> Result<Box<RawValue>, Error> {
    let lost = || Error::LostData { dataref: dataref.to_owned() };
    let (bucket, name) =
        dataref.strip_prefix(SCHEME).and_then(|path| path.split_once('/')).ok_or_else(lost)?;
    if let Err(Error::NoStreams) = link.stream(&format!("OBJ_{bucket}"), None).await {
        return Err(lost());
    }
    let mut object = match open(link, bucket).await?.get(name).await {
        Ok(object) => object,
        Err(error) if error.kind() == GetErrorKind::NotFound => return Err(lost()),
        Err(error) => return Err(Error::unavailable(error)),
    };
    let mut data = Vec::with_capacity(object.info().size);
    loop {
        let read = tokio::time::timeout(STALL, object.read_buf(&mut data)).await;
        if read.map_err(Error::unavailable)?.map_err(Error::unavailable)? == 0 {
            break;
        }
    }
    if name.parse() != Ok(Digest::of_bytes(&data)) {
        return Err(lost());
    }
    serde_json::from_slice(&data).map_err(|cause| Error::malformed(dataref, cause))
}
