//! One shard's state at one position, as the rules read it.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use redb::{ReadOnlyTable, ReadableDatabase, ReadableTable};
use vppflow_domain::digest::Digest;
use vppflow_state::{Changes, Decision, History, Key, Order, Overlay, Record};

use super::cache::Entry;
use super::segment::Block;
use super::{Base, Layer, RECORDS, REMOVED, StateDb, key};
use crate::Error;
use crate::error::catch_panic;
use crate::journal::ShardId;

type Failure = Box<dyn StdError>;

/// It stays as it is, whatever is folded or written afterwards.
pub(crate) struct StateView {
    records: ReadOnlyTable<&'static [u8], &'static [u8]>,
    removed: ReadOnlyTable<&'static [u8], u64>,
    base: Arc<Base>,
    store: Arc<StateDb>,
    shard: ShardId,
    /// Oldest first.
    layers: [Arc<Layer>; 2],
}

impl StateView {
    pub(crate) fn take(
        store: &Arc<StateDb>,
        shard: ShardId,
        layers: [Arc<Layer>; 2],
    ) -> Result<Self, Error> {
        let (records, removed) = store.guarded(|| {
            let transaction = store.database.begin_read()?;
            Ok((transaction.open_table(RECORDS)?, transaction.open_table(REMOVED)?))
        })?;
        Ok(Self {
            records,
            removed,
            base: store.base(shard),
            store: Arc::clone(store),
            shard,
            layers,
        })
    }

    /// Adds what a decision changes to `newest`.
    pub(crate) fn fold(&self, decision: &Decision, newest: &mut Layer) -> Result<(), Error> {
        let changes = self.read(&decision.pool, newest, |history| decision.fold(history))?;
        newest.apply(&decision.pool, changes.map_err(Error::Internal)??);
        Ok(())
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
            (Stored { view: self, pool, failure: OnceCell::new() }, Changes::new());
        let [oldest, newer, newest] = [&self.layers[0], &self.layers[1], newest]
            .map(|layer| layer.0.get(pool).map_or(&none, Arc::as_ref));
        let history = Overlay { base: &stored, changes: oldest };
        let history = Overlay { base: &history, changes: newer };
        let outcome = catch_panic(|| read(&Overlay { base: &history, changes: newest }));
        stored.failure.into_inner().map_or(Ok(outcome), Err)
    }
}

impl std::fmt::Debug for StateView {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("StateView").field("shard", &self.shard).finish_non_exhaustive()
    }
}

/// What the redb and the base under it have of one pool.
struct Stored<'a> {
    view: &'a StateView,
    pool: &'a str,
    failure: OnceCell<Error>,
}

impl Stored<'_> {
    fn noting_failure<T: Default>(&self, read: impl FnOnce() -> Result<T, Failure>) -> T {
        self.view.store.guarded(read).unwrap_or_else(|error| {
            self.failure.get_or_init(|| error);
            T::default()
        })
    }

    fn key(&self, name: &str) -> Vec<u8> {
        key(self.view.shard, self.pool, name)
    }

    fn decode(&self, key: &[u8], value: &[u8], segment: Option<Digest>) -> Result<Record, Failure> {
        let (&version, json) = value.split_first_chunk().ok_or("a record is cut short")?;
        let cache = &self.view.store.cache;
        let record = match cache.get(key).filter(|known| known.version == version) {
            Some(known) if segment.is_none() || known.segment == segment => return Ok(known.record),
            Some(known) => known.record,
            None => serde_json::from_slice(json)?,
        };
        cache.put(
            key.to_vec(),
            Entry { version, segment, record: record.clone(), bytes: value.len() },
        );
        Ok(record)
    }

    fn get_from_base(&self, key: &[u8]) -> Result<Option<Record>, Failure> {
        for segment in &self.view.base.segments {
            let Some(block) = segment.block_of(key) else { continue };
            if self.view.removed.get(key)?.is_some() {
                break;
            }
            let known = self.view.store.cache.get(key);
            if let Some(known) = known.filter(|it| it.segment == Some(segment.digest)) {
                return Ok(Some(known.record));
            }
            if let Some((_, value)) =
                segment.read(block, &self.view.store.blocks)?.find(|(own, _)| own == key)
            {
                let value = Some(value).filter(|it| !it.is_empty());
                return value
                    .map(|value| self.decode(key, &value, Some(segment.digest)))
                    .transpose();
            }
        }
        Ok(None)
    }

    /// Adds what the base has among the first `limit`. It reads blocks from the range's near end on,
    /// and stops at one that begins after that many records.
    fn scan_base(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        (order, limit): (Order, usize),
        found: &mut BTreeMap<Vec<u8>, Found>,
    ) -> Result<(), Failure> {
        let segments = &self.view.base.segments;
        let mut unread = Vec::from_iter(segments.iter().map(|segment| {
            let is_before = |it: &Block| !holds((range.0, Bound::Unbounded), &it.last);
            let blocks = &segment.blocks[segment.blocks.partition_point(is_before)..];
            &blocks[..blocks.partition_point(|it| holds((Bound::Unbounded, range.1), &it.first))]
        }));
        loop {
            let sources = unread.iter().enumerate();
            let nearest = match order {
                Order::Ascending => sources
                    .filter_map(|(at, it)| Some((at, it.first()?)))
                    .min_by_key(|it| &it.1.first),
                Order::Descending => sources
                    .filter_map(|(at, it)| Some((at, it.last()?)))
                    .max_by_key(|it| &it.1.last),
            };
            let Some((age, block)) = nearest else { return Ok(()) };
            let nearer = match order {
                Order::Ascending => (Bound::Unbounded, Bound::Excluded(&block.first[..])),
                Order::Descending => (Bound::Excluded(&block.last[..]), Bound::Unbounded),
            };
            let settled = found.range::<[u8], _>(nearer).filter(|(_, it)| it.is_there());
            if found.len() >= limit && settled.take(limit).count() == limit {
                return Ok(());
            }
            match order {
                Order::Ascending => unread[age].split_off_first(),
                Order::Descending => unread[age].split_off_last(),
            };
            for (key, value) in segments[age]
                .read(block, &self.view.store.blocks)?
                .filter(|(key, _)| holds(range, key))
            {
                let is_newest = found
                    .get(&key[..])
                    .is_none_or(|it| matches!(it, Found::InBase(older, _) if *older > age));
                if is_newest && self.view.removed.get(&key[..])?.is_none() {
                    found.insert(key.to_vec(), Found::InBase(age, value));
                }
            }
        }
    }
}

fn holds(range: (Bound<&[u8]>, Bound<&[u8]>), key: &[u8]) -> bool {
    RangeBounds::<[u8]>::contains(&range, key)
}

enum Found {
    InRedb(Record),
    /// The place of its segment, and its value.
    InBase(usize, bytes::Bytes),
}

impl Found {
    fn is_there(&self) -> bool {
        !matches!(self, Self::InBase(_, value) if value.is_empty())
    }
}

impl History for Stored<'_> {
    fn get(&self, name: &str) -> Option<Record> {
        self.noting_failure(|| {
            let key = self.key(name);
            match self.view.records.get(key.as_slice())? {
                Some(value) => self.decode(&key, value.value(), None).map(Some),
                None => self.get_from_base(&key),
            }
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
            let mut found = BTreeMap::new();
            for entry in order.first(self.view.records.range(range)?, limit) {
                let (key, value) = entry?;
                found.insert(
                    key.value().to_vec(),
                    Found::InRedb(self.decode(key.value(), value.value(), None)?),
                );
            }
            self.scan_base(range, (order, limit), &mut found)?;
            let decoded = order
                .first(found.into_iter().filter(|(_, it)| it.is_there()), limit)
                .map(|(key, it)| {
                    let record = match it {
                        Found::InRedb(record) => record,
                        Found::InBase(age, value) => {
                            self.decode(&key, &value, Some(self.view.base.segments[age].digest))?
                        }
                    };
                    Ok((str::from_utf8(&key[prefix.len()..])?.to_owned(), record))
                });
            decoded.collect()
        })
    }
}
