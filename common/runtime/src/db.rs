//! A worker's redb: the fold of the journal, up to a position for each shard.

mod cache;
mod snapshot;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redb::{
    Database, DatabaseError, ReadableDatabase, ReadableTable, StorageError, TableDefinition,
};
use vppflow_state::{Alarm, Changes, Head, Stored, key_of};

use self::cache::Cache;
use crate::Error;
use crate::error::catch_panic;
use crate::journal::{Position, ShardId};

pub(crate) use self::snapshot::Snapshot;

const FILE: &str = "state.redb";
/// The version of the tables below and of the records in them.
const FORMAT: u64 = 2;
const PAGE_CACHE_BYTES: usize = 64 << 20;

/// `format`, and the ids of the `streams` and of the `worker`.
const LABELS: TableDefinition<&str, &str> = TableDefinition::new("labels");
/// Each shard's [`Position`], in JSON.
const POSITIONS: TableDefinition<ShardId, &[u8]> = TableDefinition::new("positions");
/// By [`key`]: the number of the journal record as of which it was written, then the record's JSON.
const RECORDS: TableDefinition<&[u8], &[u8]> = TableDefinition::new("records");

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
            Ok(database) => Self::over(database, dir),
            Err(DatabaseError::DatabaseAlreadyOpen) => Err(Error::DirectoryInUse(dir.into())),
            Err(cause) => Err(failed(&cause)),
        }
    }

    pub(crate) fn over(database: Database, dir: &Path) -> Result<Self, Error> {
        let store = Self { dir: dir.into(), database, cache: Cache::default() };
        let found = store.label("format", &FORMAT.to_string())?;
        let found = found.parse().map_err(|cause| store.failed(cause))?;
        if found > FORMAT {
            let what = dir.join(FILE).display().to_string();
            return Err(Error::NewerFormat { what, found, known: FORMAT });
        }
        // An earlier format needs no change, but an earlier release must not open it again.
        store.guarded(|| {
            let transaction = store.database.begin_write()?;
            transaction.open_table(LABELS)?.insert("format", &*FORMAT.to_string())?;
            Ok(transaction.commit()?)
        })?;
        store.write(&[])?;
        Ok(store)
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
            let position = |shard| match positions.get(shard)? {
                Some(json) => Ok(serde_json::from_slice(json.value())?),
                None => Ok(Position::default()),
            };
            (0..shards).map(position).collect()
        })
    }

    /// The alarm of each of a shard's pools that has one.
    pub(crate) fn alarms(&self, shard: ShardId) -> Result<BTreeMap<String, Arc<Alarm>>, Error> {
        self.guarded(|| {
            let records = self.database.begin_read()?.open_table(RECORDS)?;
            let (prefix, mut alarms) = (shard.to_be_bytes(), BTreeMap::new());
            let mut from = prefix.to_vec();
            // From each pool's first record it leaps to the next pool's.
            while let Some((first, _)) = records.range(from.as_slice()..)?.next().transpose()? {
                let Some(rest) = first.value().strip_prefix(&prefix) else { break };
                let pool = str::from_utf8(rest.split(|&byte| byte == 0).next().unwrap_or(rest))?;
                if let Some(value) =
                    records.get(key(shard, pool, &key_of::<Head>(&())).as_slice())?
                {
                    let json =
                        value.value().get(size_of::<u64>()..).ok_or("a record is cut short")?;
                    let head = Head::unwrap(serde_json::from_slice(json)?);
                    alarms
                        .extend(head.and_then(|head| Some((pool.to_owned(), head.alarm.clone()?))));
                }
                from = [&prefix, pool.as_bytes(), &[1]].concat();
            }
            Ok(alarms)
        })
    }

    /// Takes each shard to its position, durably and all at once.
    pub(crate) fn write(&self, shards: &[(ShardId, Position, Arc<Layer>)]) -> Result<(), Error> {
        self.guarded(|| {
            let transaction = self.database.begin_write()?;
            let mut records = transaction.open_table(RECORDS)?;
            let mut positions = transaction.open_table(POSITIONS)?;
            let mut value = Vec::new();
            for (shard, position, layer) in shards {
                positions.insert(shard, serde_json::to_vec(position)?.as_slice())?;
                let version = position.mark.number.to_be_bytes();
                for (pool, changes) in &layer.0 {
                    for (name, change) in changes.iter() {
                        let key = key(*shard, pool, name);
                        let Some(record) = change else {
                            records.remove(key.as_slice())?;
                            continue;
                        };
                        value.clear();
                        value.extend(version);
                        serde_json::to_writer(&mut value, record)?;
                        records.insert(key.as_slice(), value.as_slice())?;
                        self.cache.refresh(key, version, record, value.len());
                    }
                }
            }
            drop((records, positions));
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

fn is_damage(error: &StorageError) -> bool {
    match error {
        StorageError::Corrupted(_) => true,
        StorageError::Io(io) => {
            matches!(io.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof)
        }
        _ => false,
    }
}
