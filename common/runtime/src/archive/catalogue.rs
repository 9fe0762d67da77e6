//! The entries of the catalogue. Each write is fenced, so of two archivers only one goes on.

use std::collections::BTreeMap;

use async_nats::HeaderMap;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::CATALOGUE;
use vppflow_client::wire::{Backlog, Link, Lookup, PATIENCE, Stored, code, decode, persist};

use super::files::StoredFile;
use crate::Error;

/// A file with a stream's messages after one sequence, up to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub(crate) file: StoredFile,
    pub(crate) after: u64,
    pub(crate) through: u64,
    /// What they take in the stream.
    pub(crate) bytes: u64,
    /// By bucket.
    pub(crate) objects: BTreeMap<String, Objects>,
}

/// The data of a chunk's events that is in one bucket.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Objects {
    pub(crate) bytes: u64,
    /// The `seq` of the last of those events.
    pub(crate) last_event: u64,
}

/// The last entry on a subject, and the fence of the next.
#[derive(Debug)]
pub(crate) struct Latest<T> {
    subject: String,
    seq: u64,
    pub(crate) value: Option<T>,
}

fn parse<T: DeserializeOwned>(entry: &Stored) -> Result<T, NatsError> {
    serde_json::from_slice(&entry.body).map_err(|cause| NatsError::malformed(&entry.subject, cause))
}

impl<T: Serialize + DeserializeOwned> Latest<T> {
    pub(crate) async fn read(link: &Link, subject: String) -> Result<Self, Error> {
        let entry = persist(PATIENCE, || link.get(CATALOGUE, Lookup::Last(&subject))).await?;
        Ok(Self {
            seq: entry.as_ref().map_or(0, |it| it.seq),
            value: entry.as_ref().map(parse).transpose()?,
            subject,
        })
    }

    /// Adds an entry. False if another has come since this one was read.
    pub(crate) async fn append(&self, link: &Link, value: &T) -> Result<bool, Error> {
        self.write(link, value, HeaderMap::new()).await
    }

    /// The same, in place of this one.
    pub(crate) async fn replace(&self, link: &Link, value: &T) -> Result<bool, Error> {
        let mut headers = HeaderMap::new();
        headers.insert("Nats-Rollup", "sub");
        self.write(link, value, headers).await
    }

    async fn write(&self, link: &Link, value: &T, mut headers: HeaderMap) -> Result<bool, Error> {
        headers.insert("Nats-Expected-Last-Subject-Sequence", self.seq.to_string());
        let body = serde_json::to_vec(value).expect("an entry has text keys").into();
        match decode(&link.request_with(&self.subject, headers, body).await?.payload, CATALOGUE) {
            Ok(IgnoredAny) => Ok(true),
            Err(NatsError::Refused {
                code: code::WRONG_LAST_SEQUENCE | code::SEQUENCE_IN_FLIGHT,
                ..
            }) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}

impl Chunk {
    pub(crate) async fn last(link: &Link, stream: &str) -> Result<Latest<Self>, Error> {
        Latest::read(link, format!("vpp.archive.chunk.{stream}")).await
    }

    /// The chunk that holds what follows that sequence of the stream.
    pub(crate) async fn after(link: &Link, stream: &str, seq: u64) -> Result<Option<Self>, Error> {
        let Some((subject, before)) = Self::find(link, stream, seq).await? else { return Ok(None) };
        let entry =
            persist(PATIENCE, || link.get(CATALOGUE, Lookup::First(&subject, before + 1))).await?;
        Ok(entry.as_ref().map(parse).transpose()?)
    }

    /// That one, and all later ones.
    pub(crate) async fn all_after(link: &Link, stream: &str, seq: u64) -> Result<Vec<Self>, Error> {
        let Some((subject, before)) = Self::find(link, stream, seq).await? else {
            return Ok(Vec::new());
        };
        let (mut entries, mut all) =
            (Backlog::open(link, CATALOGUE, vec![subject], before).await?, Vec::new());
        while let Some(entry) = entries.next().await? {
            all.push(parse(&entry)?);
        }
        Ok(all)
    }

    /// Their subject, and the sequence in the catalogue that they come after.
    async fn find(link: &Link, stream: &str, seq: u64) -> Result<Option<(String, u64)>, Error> {
        let Latest { subject, seq: last, value } = Self::last(link, stream).await?;
        if value.is_none_or(|it| it.through <= seq) {
            return Ok(None);
        }
        let is_before = |entry: &Stored| parse(entry).is_ok_and(|it: Self| it.through <= seq);
        let before =
            persist(PATIENCE, || link.bisect(CATALOGUE, &subject, last, is_before)).await?;
        Ok(Some((subject, before)))
    }
}
