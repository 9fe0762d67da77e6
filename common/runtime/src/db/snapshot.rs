//! One shard's state at one position, as the rules read it.

use std::cell::OnceCell;
use std::error::Error as StdError;
use std::ops::Bound;
use std::sync::Arc;

use redb::{ReadOnlyTable, ReadableDatabase, ReadableTable};
use vppflow_state::{Changes, History, Key, Order, Overlay, Record};

use super::{Layer, RECORDS, StateDb, key};
use crate::Error;
use crate::error::catch_panic;
use crate::journal::ShardId;

/// It stays as it is, whatever is folded or written afterwards.
pub(crate) struct Snapshot {
    records: ReadOnlyTable<&'static [u8], &'static [u8]>,
    store: Arc<StateDb>,
    shard: ShardId,
    /// Oldest first.
    layers: [Arc<Layer>; 2],
}

impl Snapshot {
    pub(crate) fn take(
        store: &Arc<StateDb>,
        shard: ShardId,
        layers: [Arc<Layer>; 2],
    ) -> Result<Self, Error> {
        let records = store.guarded(|| Ok(store.database.begin_read()?.open_table(RECORDS)?))?;
        Ok(Self { records, store: Arc::clone(store), shard, layers })
    }

    /// Runs `read` on a pool's history with `newest` on top. The inner error is a panic's message.
    /// After a failure of storage, whatever `read` made of it is discarded.
    pub(crate) fn read<T>(
        &self,
        pool: &str,
        newest: &Layer,
        read: impl FnOnce(&dyn History) -> T,
    ) -> Result<Result<T, String>, Error> {
        let (stored, none) =
            (Stored { snapshot: self, pool, failure: OnceCell::new() }, Changes::new());
        let [oldest, newer, newest] = [&self.layers[0], &self.layers[1], newest]
            .map(|layer| layer.0.get(pool).map_or(&none, Arc::as_ref));
        let history = Overlay { base: &stored, changes: oldest };
        let history = Overlay { base: &history, changes: newer };
        let outcome = catch_panic(|| read(&Overlay { base: &history, changes: newest }));
        stored.failure.into_inner().map_or(Ok(outcome), Err)
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Snapshot").field("shard", &self.shard).finish_non_exhaustive()
    }
}

/// What the redb has of one pool.
struct Stored<'a> {
    snapshot: &'a Snapshot,
    pool: &'a str,
    failure: OnceCell<Error>,
}

impl Stored<'_> {
    fn noting_failure<T: Default>(&self, read: impl FnOnce() -> Result<T, Box<dyn StdError>>) -> T {
        self.snapshot.store.guarded(read).unwrap_or_else(|error| {
            self.failure.get_or_init(|| error);
            T::default()
        })
    }

    fn key(&self, name: &str) -> Vec<u8> {
        key(self.snapshot.shard, self.pool, name)
    }

    fn decode(&self, key: &[u8], value: &[u8]) -> Result<Record, Box<dyn StdError>> {
        let (version, json) = value.split_first_chunk().ok_or("a record is cut short")?;
        let cache = &self.snapshot.store.cache;
        if let Some(record) = cache.get(key, *version) {
            return Ok(record);
        }
        let record = serde_json::from_slice(json)?;
        cache.put(key.to_vec(), *version, &record, value.len());
        Ok(record)
    }
}

impl History for Stored<'_> {
    fn get(&self, name: &str) -> Option<Record> {
        self.noting_failure(|| {
            let key = self.key(name);
            let value = self.snapshot.records.get(key.as_slice())?;
            value.map(|value| self.decode(&key, value.value())).transpose()
        })
    }

    fn scan(
        &self,
        (start, end): (Bound<&str>, Bound<&str>),
        order: Order,
        limit: usize,
    ) -> Vec<(Key, Record)> {
        let prefix = self.key("");
        let within = |bound: Bound<&str>, edge| match bound {
            Bound::Unbounded => Bound::Included(edge),
            bound => bound.map(|name| self.key(name)),
        };
        // No text has the byte 0xff.
        let (start, end) =
            (within(start, prefix.clone()), within(end, [&prefix[..], &[0xff]].concat()));
        self.noting_failure(|| {
            let range = (start.as_ref().map(Vec::as_slice), end.as_ref().map(Vec::as_slice));
            let mut found = self.snapshot.records.range(range)?;
            let ordered = std::iter::from_fn(|| match order {
                Order::Ascending => found.next(),
                Order::Descending => found.next_back(),
            });
            let decoded = ordered.take(limit).map(|entry| {
                let (key, value) = entry?;
                let name = str::from_utf8(&key.value()[prefix.len()..])?.to_owned();
                Ok((name, self.decode(key.value(), value.value())?))
            });
            decoded.collect()
        })
    }
}
