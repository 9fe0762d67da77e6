//! A worker's redb: the fold of the journal, up to a position for each shard.

mod base;
mod blocks;
mod cache;
mod segment;
mod view;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use redb::{
    Database, DatabaseError, ReadableDatabase, ReadableTable, StorageError, TableDefinition,
};
use vppflow_state::{Alarm, Changes, Head, Order, Stored, key_of};

use self::blocks::BlockCache;
use self::cache::{Cache, Entry};
use crate::Error;
use crate::error::catch_panic;
use crate::journal::{Position, ShardId};

pub(crate) use self::base::Base;
pub(crate) use self::segment::Segment;
pub(crate) use self::view::StateView;

const FILE: &str = "state.redb";
/// The version of the tables below and of the records in them.
pub(crate) const FORMAT: u64 = 2;
const PAGE_CACHE_BYTES: usize = 64 << 20;

/// `format`, the ids of the `streams` and of the `worker`, and which restore the streams are of.
const LABELS: TableDefinition<&str, &str> = TableDefinition::new("labels");
/// Each shard's [`Position`], in JSON.
const POSITIONS: TableDefinition<ShardId, &[u8]> = TableDefinition::new("positions");
/// By [`key`]: the number of the journal record as of which it was written, then the record's JSON.
const RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("records");
/// The keys that were removed, each with that number. They hide what the base has.
const REMOVED: TableDefinition<&[u8], u64> = TableDefinition::new("removed");
/// Each shard's [`Base`], in JSON.
const BASES: TableDefinition<ShardId, &[u8]> = TableDefinition::new("bases");
/// No pool has this name. Under it are copies of the heads that have an alarm, by their pools.
const ALARMS: &str = "";

/// Changes to the pools of one shard that the redb does not have yet.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layer(BTreeMap<String, Arc<Changes>>);

impl Layer {
    pub(crate) fn apply(&mut self, pool: &str, changes: Changes) {
        Arc::make_mut(self.0.entry(pool.to_owned()).or_default()).extend(changes);
    }

    /// The head of each pool that it changes.
    pub(crate) fn heads(&self) -> impl Iterator<Item = (&str, Arc<Head>)> {
        let key = key_of::<Head>(&());
        self.0.iter().filter_map(move |(pool, changes)| {
            Some((pool.as_str(), Head::unwrap(changes.get(&key)?.clone()?)?))
        })
    }

    pub(crate) fn absorb(&mut self, later: Self) {
        for (pool, changes) in later.0 {
            self.apply(&pool, Arc::unwrap_or_clone(changes));
        }
    }
}

#[derive(Debug)]
pub(crate) struct StateDb {
    dir: PathBuf,
    database: Database,
    cache: Cache,
    blocks: BlockCache,
    bases: Mutex<BTreeMap<ShardId, Arc<Base>>>,
    written: Mutex<BTreeMap<ShardId, u64>>,
}

/// A pool's token has no control character, so its keys are a range that no other pool's are in.
fn key(shard: ShardId, pool: &str, key: &str) -> Vec<u8> {
    [&shard.to_be_bytes(), pool.as_bytes(), &[0], key.as_bytes()].concat()
}

impl StateDb {
    /// Opens the redb in `dir`, checking every page. A damaged one is set aside for an empty one.
    pub(crate) fn open(dir: &Path) -> Result<Self, Error> {
        let failed =
            |cause: &dyn Display| Error::Storage { dir: dir.into(), cause: cause.to_string() };
        std::fs::create_dir_all(dir).map_err(|cause| failed(&cause))?;
        let path = dir.join(FILE);
        let open = || {
            let mut builder = Database::builder();
            builder.set_cache_size(PAGE_CACHE_BYTES).set_check_integrity_on_open(true).create(&path)
        };
        let corrupted = |cause| Err(DatabaseError::Storage(StorageError::Corrupted(cause)));
        let opened = match catch_panic(open).unwrap_or_else(corrupted) {
            Err(DatabaseError::Storage(cause)) if is_damage(&cause) => {
                let aside = path.with_extension("redb.damaged");
                tracing::error!(%cause, kept = %aside.display(), "the redb is damaged; rebuilding it");
                std::fs::rename(&path, aside).map_err(|cause| failed(&cause))?;
                open()
            }
            opened => opened,
        };
        match opened {
            Ok(database) => {
                let store = Self::over(database, dir)?;
                store.guarded(|| store.open_bases())?;
                Ok(store)
            }
            Err(DatabaseError::DatabaseAlreadyOpen) => Err(Error::DirectoryInUse(dir.into())),
            Err(cause) => Err(failed(&cause)),
        }
    }

    pub(crate) fn over(database: Database, dir: &Path) -> Result<Self, Error> {
        let (cache, blocks, bases, written) = Default::default();
        let store = Self { dir: dir.into(), database, cache, blocks, bases, written };
        let found = store.label("format", &FORMAT.to_string())?;
        let found = found.parse().map_err(|cause| store.failed(cause))?;
        if found > FORMAT {
            let what = dir.join(FILE).display().to_string();
            return Err(Error::NewerFormat { what, found, known: FORMAT });
        }
        if found < FORMAT {
            tracing::info!("the redb has an earlier format; folding the journal again");
            store.clear(&[("format", &FORMAT.to_string())])?;
        }
        store.write(&[])?;
        Ok(store)
    }

    /// Forgets every shard, and with that sets labels. It is for a store that has read nothing yet.
    pub(crate) fn clear(&self, labels: &[(&str, &str)]) -> Result<(), Error> {
        self.guarded(|| {
            let transaction = self.database.begin_write()?;
            transaction.delete_table(RECORDS)?;
            transaction.delete_table(REMOVED)?;
            transaction.delete_table(POSITIONS)?;
            transaction.delete_table(BASES)?;
            for (name, label) in labels {
                transaction.open_table(LABELS)?.insert(name, label)?;
            }
            Ok(transaction.commit()?)
        })?;
        self.bases.lock().unwrap_or_else(PoisonError::into_inner).clear();
        self.write(&[])
    }

    /// The label of that name, which becomes `or` if there is none.
    pub(crate) fn label(&self, name: &str, or: &str) -> Result<String, Error> {
        self.guarded(|| {
            let transaction = self.database.begin_write()?;
            let mut labels = transaction.open_table(LABELS)?;
            if let Some(label) = labels.get(name)? {
                return Ok(label.value().to_owned());
            }
            labels.insert(name, or)?;
            drop(labels);
            transaction.commit()?;
            Ok(or.to_owned())
        })
    }

    pub(crate) fn positions(&self, shards: u16) -> Result<Vec<Position>, Error> {
        self.guarded(|| {
            let positions = self.database.begin_read()?.open_table(POSITIONS)?;
            (0..shards).map(|shard| position(&positions, shard)).collect()
        })
    }

    /// The alarm of each of a shard's pools that has one.
    pub(crate) fn alarms(
        self: &Arc<Self>,
        shard: ShardId,
    ) -> Result<BTreeMap<String, Arc<Alarm>>, Error> {
        let heads = StateView::take(self, shard, Default::default())?.read(
            ALARMS,
            &Layer::default(),
            |it| it.scan((Bound::Unbounded, Bound::Unbounded), Order::Ascending, usize::MAX),
        )?;
        let heads = heads.map_err(|panic| self.failed(panic))?.into_iter();
        Ok(heads
            .filter_map(|(pool, head)| Some((pool, Head::unwrap(head)?.alarm.clone()?)))
            .collect())
    }

    /// Takes each shard to its position, durably and all at once.
    pub(crate) fn write(&self, shards: &[(ShardId, Position, Arc<Layer>)]) -> Result<(), Error> {
        self.guarded(|| {
            let transaction = self.database.begin_write()?;
            let (mut records, mut removed) =
                (transaction.open_table(RECORDS)?, transaction.open_table(REMOVED)?);
            let (mut positions, bases) =
                (transaction.open_table(POSITIONS)?, transaction.open_table(BASES)?);
            let mut value = Vec::new();
            for (shard, position, layer) in shards {
                positions.insert(shard, serde_json::to_vec(position)?.as_slice())?;
                let (number, mut written) = (position.mark.number, 0);
                let changes = layer.0.iter().flat_map(|(pool, changes)| {
                    changes.iter().map(|(name, change)| (key(*shard, pool, name), change.clone()))
                });
                let alarms = layer.heads().filter(|(_, head)| head.alarm.is_some());
                let alarms =
                    alarms.map(|(pool, head)| (key(*shard, ALARMS, pool), Some(Head::wrap(head))));
                for (key, change) in changes.chain(alarms) {
                    let Some(record) = change else {
                        records.remove(key.as_slice())?;
                        removed.insert(key.as_slice(), number)?;
                        continue;
                    };
                    let version = number.to_be_bytes();
                    value.clear();
                    value.extend(version);
                    serde_json::to_writer(&mut value, &record)?;
                    records.insert(key.as_slice(), value.as_slice())?;
                    written += value.len() as u64;
                    if record.is_read_soon() {
                        self.cache
                            .put(key, Entry { version, segment: None, record, bytes: value.len() });
                    }
                }
                *self
                    .written
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(*shard)
                    .or_default() += written;
            }
            drop((records, removed, positions, bases));
            Ok(transaction.commit()?)
        })
    }

    /// redb may panic on a damaged page, and that must not pass for a fault of the rules.
    fn guarded<T>(
        &self,
        work: impl FnOnce() -> Result<T, Box<dyn std::error::Error>>,
    ) -> Result<T, Error> {
        catch_panic(work).map_err(|panic| self.failed(panic))?.map_err(|cause| self.failed(cause))
    }

    fn failed(&self, cause: impl Display) -> Error {
        Error::Storage { dir: self.dir.clone(), cause: cause.to_string() }
    }
}

fn position(
    positions: &impl ReadableTable<ShardId, &'static [u8]>,
    shard: ShardId,
) -> Result<Position, Box<dyn std::error::Error>> {
    Ok(positions
        .get(shard)?
        .map(|json| serde_json::from_slice(json.value()))
        .transpose()?
        .unwrap_or_default())
}

fn is_damage(error: &StorageError) -> bool {
    match error {
        StorageError::Corrupted(_) => true,
        StorageError::Io(io) => {
            matches!(io.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof)
        }
        _ => false,
    }
}
