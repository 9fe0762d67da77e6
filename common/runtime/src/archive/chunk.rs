//! A chunk's file. Unpacked with zstd, it has for each message a line of JSON, and then its body on
//! a line of that many `bytes`. The data behind an event's `dataref` follows in the same way.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Cursor, Read, Write};

use async_nats::{HeaderMap, HeaderName, HeaderValue};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use vppflow_client::wire::Stored;
use vppflow_domain::digest::Digest;
use vppflow_domain::time::Timestamp;

const COMPRESSION: i32 = 3;

/// A message, with the data that it names if that is not lost.
#[derive(Clone, Debug)]
pub(crate) struct Archived {
    pub(crate) message: Stored,
    pub(crate) data: Option<Bytes>,
}

#[derive(Serialize, Deserialize)]
struct Line {
    seq: u64,
    time: Timestamp,
    subject: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    headers: BTreeMap<String, Vec<String>>,
    bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    data_bytes: Option<u64>,
}

impl Archived {
    fn write(&self, to: &mut impl Write) -> io::Result<()> {
        let Self { message: Stored { seq, subject, time, headers, body }, data } = self;
        let headers = headers.iter().flat_map(HeaderMap::iter).map(|(name, values)| {
            (name.to_string(), values.iter().map(ToString::to_string).collect())
        });
        // Those of a batch only say how it travelled.
        let headers =
            headers.filter(|(name, _): &(String, _)| !name.starts_with("Nats-Batch-")).collect();
        let (bytes, data_bytes) = (body.len() as u64, data.as_ref().map(|it| it.len() as u64));
        let line =
            Line { seq: *seq, time: *time, subject: subject.clone(), headers, bytes, data_bytes };
        let line = serde_json::to_vec(&line)?;
        [Some(&line[..]), Some(body), data.as_deref()]
            .into_iter()
            .flatten()
            .try_for_each(|part| to.write_all(part).and_then(|()| to.write_all(b"\n")))
    }
}

pub(super) struct Writer {
    encoder: zstd::Encoder<'static, Vec<u8>>,
    /// Of what it was given, before compression.
    plain: Sha256,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.plain.update(bytes);
        self.encoder.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Writer {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self { encoder: zstd::Encoder::new(Vec::new(), COMPRESSION)?, plain: Sha256::new() })
    }

    pub(super) fn add(mut self, messages: &[Archived]) -> io::Result<Self> {
        messages.iter().try_for_each(|it| it.write(&mut self)).map(|()| self)
    }

    /// The file, once reading it has given back all that it was given.
    pub(super) fn finish(self) -> io::Result<Bytes> {
        let (file, mut again, mut plain) =
            (Bytes::from(self.encoder.finish()?), Sha256::new(), Vec::new());
        let mut reader = Reader::new(file.clone())?;
        while let Some(archived) = reader.next()? {
            plain.clear();
            archived.write(&mut plain)?;
            again.update(&plain);
        }
        match Digest::from(again) == Digest::from(self.plain) {
            true => Ok(file),
            false => Err(io::Error::other("a chunk does not read back as it was written")),
        }
    }
}

pub(super) struct Reader(BufReader<zstd::Decoder<'static, Cursor<Bytes>>>);

impl Reader {
    pub(super) fn new(file: Bytes) -> io::Result<Self> {
        Ok(Self(BufReader::new(zstd::Decoder::with_buffer(Cursor::new(file))?)))
    }

    pub(super) fn next(&mut self) -> io::Result<Option<Archived>> {
        let mut line = String::new();
        if self.0.read_line(&mut line)? == 0 {
            return Ok(None);
        }
        let Line { seq, time, subject, headers: given, bytes, data_bytes } =
            serde_json::from_str(&line)?;
        let mut headers = HeaderMap::new();
        for (name, values) in given {
            let name: HeaderName = name.parse().map_err(io::Error::other)?;
            values
                .iter()
                .for_each(|value| headers.append(name.clone(), HeaderValue::from_lossy(value)));
        }
        let message =
            Stored { seq, subject, time, headers: Some(headers), body: self.part(bytes)? };
        Ok(Some(Archived { message, data: data_bytes.map(|bytes| self.part(bytes)).transpose()? }))
    }

    fn part(&mut self, bytes: u64) -> io::Result<Bytes> {
        let mut part = Vec::new();
        self.0.by_ref().take(bytes).read_to_end(&mut part)?;
        self.0.read_exact(&mut [0])?;
        Ok(part.into())
    }
}

impl std::fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Reader").finish_non_exhaustive()
    }
}
