//! Records as they were last decoded, so that a large fleet is not parsed for every input.

use quick_cache::sync::DefaultLifecycle;
use quick_cache::{DefaultHashBuilder, OptionsBuilder, Weighter};
use vppflow_domain::digest::Digest;
use vppflow_state::Record;

/// The bound, counted in the records' JSON. It holds a day of 10,000 resources.
const BYTES_MOST: usize = 64 << 20;
/// What an entry costs besides.
const ENTRY_BYTES: usize = 256;
/// The usual size of an entry, by which the cache sizes its tables.
const USUAL_BYTES: usize = 4 << 10;

/// An entry counts only for the version that a reader finds in its own view of the redb.
pub(super) type Version = [u8; 8];

#[derive(Debug)]
pub(super) struct Cache(quick_cache::sync::Cache<Vec<u8>, Entry, BySize>);

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) version: Version,
    /// A segment that is known to hold this very version, and so need not be read.
    pub(super) segment: Option<Digest>,
    pub(super) record: Record,
    pub(super) bytes: usize,
}

#[derive(Clone)]
struct BySize;

impl Weighter<Vec<u8>, Entry> for BySize {
    /// The cache would refuse a record that is larger than its bound, and that one gains the most.
    fn weight(&self, _: &Vec<u8>, entry: &Entry) -> u64 {
        (entry.bytes + ENTRY_BYTES).min(BYTES_MOST / 4) as u64
    }
}

impl Default for Cache {
    fn default() -> Self {
        let mut options = OptionsBuilder::new();
        options
            .shards(1)
            .hot_allocation(0.5)
            .weight_capacity(BYTES_MOST as u64)
            .estimated_items_capacity(BYTES_MOST / USUAL_BYTES);
        let options = options.build().expect("both capacities are given");
        let (hasher, lifecycle) = (DefaultHashBuilder::default(), DefaultLifecycle::default());
        Self(quick_cache::sync::Cache::with_options(options, BySize, hasher, lifecycle))
    }
}

impl Cache {
    pub(super) fn get(&self, key: &[u8]) -> Option<Entry> {
        self.0.get(key)
    }

    pub(super) fn put(&self, key: Vec<u8>, entry: Entry) {
        self.0.insert(key, entry);
    }
}

#[cfg(test)]
mod tests {
    use vppflow_state::{LedgerLine, Stored};

    use super::*;

    fn entry(bytes: usize) -> Entry {
        Entry { version: [1; 8], segment: None, record: LedgerLine::wrap(LedgerLine.into()), bytes }
    }

    #[test]
    fn keeps_within_its_bound() {
        let cache = Cache::default();
        (0..9).for_each(|key| cache.put(vec![key], entry(BYTES_MOST * 2 / 9)));
        assert_eq!((0..9).filter(|&key| cache.get(&[key]).is_some()).count(), 4);
    }

    #[test]
    fn keeps_a_record_that_is_larger_than_its_bound() {
        let cache = Cache::default();
        cache.put(b"fleet".into(), entry(2 * BYTES_MOST));
        assert!(cache.get(b"fleet").is_some());
    }
}
