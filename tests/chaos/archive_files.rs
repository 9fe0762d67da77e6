//! Reading the archive's files as `docs/archive.md` describes them, with no code of the product's.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use async_nats::HeaderMap;
use serde_json::Value;
use vppflow_client::wire::Stored;

use crate::rig::Rig;

/// The directory that the tests name.
pub const ARCHIVE: &str = "archive";

/// A message, and the data that it names.
pub type Archived = (Stored, Option<String>);

impl Rig {
    /// That stream's files, oldest first.
    pub fn archive_files(&self, stream: &str) -> Vec<PathBuf> {
        let list =
            |dir: PathBuf| fs::read_dir(dir).into_iter().flatten().map(|it| it.unwrap().path());
        let files = list(self.path(ARCHIVE)).flat_map(|streams| list(streams.join(stream)));
        let mut files =
            Vec::from_iter(files.filter(|it| it.extension().is_some_and(|it| it == "zst")));
        files.sort();
        files
    }

    /// By their sequence.
    pub fn archived(&self, stream: &str) -> BTreeMap<u64, Archived> {
        let mut all = BTreeMap::new();
        for file in self.archive_files(stream) {
            let plain = zstd::decode_all(fs::File::open(file).unwrap()).unwrap();
            let mut rest = &plain[..];
            while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
                let line: Value = serde_json::from_slice(rest.split_off(..=end).unwrap()).unwrap();
                let mut part = |length: &str| {
                    let length = line[length].as_u64()? as usize;
                    Some(rest.split_off(..=length).unwrap()[..length].to_vec())
                };
                let mut headers = HeaderMap::new();
                for (name, values) in line["headers"].as_object().into_iter().flatten() {
                    headers.insert(name.as_str(), values[0].as_str().unwrap());
                }
                let message = Stored {
                    seq: line["seq"].as_u64().unwrap(),
                    subject: line["subject"].as_str().unwrap().into(),
                    time: serde_json::from_value(line["time"].clone()).unwrap(),
                    headers: Some(headers),
                    body: part("bytes").unwrap().into(),
                };
                all.insert(
                    message.seq,
                    (message, part("data_bytes").map(|it| String::from_utf8(it).unwrap())),
                );
            }
        }
        all
    }
}
