//! Records as they were last decoded, so that a large fleet is not parsed for every input.

use quick_cache::sync::DefaultLifecycle;
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};
use vppflow_state::Record;

/// The bound, counted in the records' JSON.
const BYTES_MOST: usize = 32 << 20;
/// What an entry costs besides.
const ENTRY_BYTES: usize = 256;
/// The usual size of an entry, by which the cache sizes its tables.
const USUAL_BYTES: usize = 4 << 10;
/// A record that nobody has read is kept as it is written only if it is this slow to parse.
const LARGE_BYTES: usize = 64 << 10;

/// An entry counts only for the version that a reader finds in its own view of the redb.
pub(super) type Version = [u8; 8];

#[derive(Debug)]
pub(super) struct Cache(quick_cache::sync::Cache<Vec<u8>, Entry, BySize>);

#[derive(Clone, Debug)]
struct Entry {
    version: Version,
    record: Record,
    bytes: usize,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Vec<u8>, Entry> for BySize {
    /// The cache would refuse a record that is larger than its bound, and that one gains the most.
    fn weight(&self, _: &Vec<u8>, entry: &Entry) -> u64 {
        (entry.bytes + ENTRY_BYTES).min(BYTES_MOST / 2) as u64
    }
}

impl Default for Cache {
    fn default() -> Self {
        let mut options = OptionsBuilder::new();
        options
            .shards(1)
            .weight_capacity(BYTES_MOST as u64)
            .estimated_items_capacity(BYTES_MOST / USUAL_BYTES);
        let options = options.build().expect("both capacities are given");
        let (hasher, lifecycle) = (DefaultHashBuilder::default(), DefaultLifecycle::default());
        Self(quick_cache::sync::Cache::with_options(options, BySize, hasher, lifecycle))
    }
}

impl Cache {
    pub(super) fn get(&self, key: &[u8], version: Version) -> Option<Record> {
        self.0.get(key).filter(|entry| entry.version == version).map(|entry| entry.record)
    }

    pub(super) fn put(&self, key: Vec<u8>, version: Version, record: &Record, bytes: usize) {
        self.0.insert(key, Entry { version, record: record.clone(), bytes });
    }

    /// Takes a record that is being written, if it is likely to be read.
    pub(super) fn refresh(&self, key: Vec<u8>, version: Version, record: &Record, bytes: usize) {
        if bytes >= LARGE_BYTES || self.0.contains_key(&key) {
            self.put(key, version, record, bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use vppflow_state::{LedgerLine, Stored};

    use super::*;

    #[test]
    fn keeps_within_its_bound_and_only_for_a_version() {
        let (cache, record) = (Cache::default(), LedgerLine::wrap(LedgerLine.into()));
        let keys = [b"a", b"b", b"c"];
        keys.iter().for_each(|&key| cache.put(key.into(), [1; 8], &record, BYTES_MOST * 2 / 5));
        let kept = |version| keys.iter().filter(|&&key| cache.get(key, version).is_some()).count();
        assert_eq!((kept([1; 8]), kept([2; 8])), (2, 0));
    }

    #[test]
    fn keeps_a_record_that_is_larger_than_its_bound() {
        let (cache, record) = (Cache::default(), LedgerLine::wrap(LedgerLine.into()));
        cache.put(b"fleet".into(), [1; 8], &record, 2 * BYTES_MOST);
        assert!(cache.get(b"fleet", [1; 8]).is_some());
    }
}
