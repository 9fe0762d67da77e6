//! Records as they were last decoded, so that a large fleet is not parsed for every input.

use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use vppflow_state::Record;

/// The bound, counted in the records' JSON.
const BYTES_MOST: usize = 32 << 20;
/// What an entry costs besides.
const ENTRY_BYTES: usize = 256;
/// A record that nobody has read is kept as it is written only if it is this slow to parse.
const LARGE_BYTES: usize = 64 << 10;

/// An entry counts only for the version that a reader finds in its own view of the redb.
pub(super) type Version = [u8; 8];

#[derive(Debug)]
pub(super) struct Cache(Mutex<Entries>);

#[derive(Debug)]
struct Entries {
    by_key: LruCache<Vec<u8>, (Version, Record, usize)>,
    bytes: usize,
}

impl Default for Cache {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_key: LruCache::unbounded(), bytes: 0 }))
    }
}

impl Cache {
    pub(super) fn get(&self, key: &[u8], version: Version) -> Option<Record> {
        let mut entries = self.lock();
        let (kept, record, _) = entries.by_key.get(key)?;
        (*kept == version).then(|| record.clone())
    }

    pub(super) fn put(&self, key: Vec<u8>, version: Version, record: &Record, bytes: usize) {
        let (mut entries, bytes) = (self.lock(), bytes + ENTRY_BYTES);
        let replaced = entries.by_key.put(key, (version, record.clone(), bytes));
        entries.bytes = entries.bytes + bytes - replaced.map_or(0, |(.., bytes)| bytes);
        // The newest stays whatever its size: a record larger than the bound gains the most.
        while entries.bytes > BYTES_MOST
            && entries.by_key.len() > 1
            && let Some((_, (.., bytes))) = entries.by_key.pop_lru()
        {
            entries.bytes -= bytes;
        }
    }

    /// Takes a record that is being written, if it is likely to be read.
    pub(super) fn refresh(&self, key: Vec<u8>, version: Version, record: &Record, bytes: usize) {
        if bytes >= LARGE_BYTES || self.lock().by_key.contains(&key) {
            self.put(key, version, record, bytes);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use vppflow_state::{LedgerLine, Stored};

    use super::*;

    #[test]
    fn keeps_what_was_used_last_and_only_for_its_version() {
        let (cache, record) = (Cache::default(), LedgerLine::wrap(LedgerLine.into()));
        let two_fifths = BYTES_MOST * 2 / 5;
        cache.put(b"a".into(), [1; 8], &record, two_fifths);
        cache.put(b"b".into(), [1; 8], &record, two_fifths);
        assert!(cache.get(b"a", [2; 8]).is_none());
        cache.put(b"c".into(), [1; 8], &record, two_fifths);
        let kept = [b"a", b"b", b"c"].map(|key| cache.get(key, [1; 8]).is_some());
        assert_eq!(kept, [true, false, true]);
    }
}
