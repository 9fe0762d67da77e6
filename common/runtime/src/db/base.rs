//! A shard's base: the snapshot that lies under its records in the redb.
//!
//! The redb holds only what has changed since. The next snapshot writes that to one more segment, and
//! the redb then drops it. So neither a snapshot nor the redb grows with the shard's age.

use std::collections::BTreeSet;
use std::error::Error as StdError;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use redb::{ReadableDatabase, ReadableTable, WriteTransaction};
use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;

use super::segment::{Pair, Segment, Writer};
use super::{BASES, POSITIONS, RECORDS, REMOVED, StateDb};
use crate::Error;
use crate::journal::{Position, ShardId};

const DIR: &str = "segments";
/// The newest segments are merged once there are this many, none larger than those after it together,
const MERGED_LEAST: usize = 4;
/// unless that would make one of more than this many bytes.
const MERGED_BYTES_MOST: u64 = 1 << 30;

type Failure = Box<dyn StdError>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Base {
    pub(crate) position: Position,
    /// Newest first.
    pub(crate) segments: Vec<Arc<Segment>>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    position: Position,
    segments: Vec<Digest>,
}

fn keys_of(shard: ShardId) -> [[u8; 2]; 2] {
    [shard, shard + 1].map(ShardId::to_be_bytes)
}

impl StateDb {
    pub(crate) fn base(&self, shard: ShardId) -> Arc<Base> {
        self.bases
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&shard)
            .cloned()
            .unwrap_or_default()
    }

    /// Where the segments of all shards are.
    pub(crate) fn segments_dir(&self) -> Result<PathBuf, Error> {
        let dir = self.dir.join(DIR);
        std::fs::create_dir_all(&dir).map_err(|cause| self.failed(cause))?;
        Ok(dir)
    }

    /// Takes a whole file in that directory as a segment. Its file goes with it, unless a base has it.
    pub(crate) fn keep_segment(
        &self,
        file: tempfile::NamedTempFile,
        digest: Digest,
    ) -> io::Result<Arc<Segment>> {
        // Each copy has a name of its own, since an earlier one may be about to go.
        let random = file.path().file_name().unwrap_or_default().display().to_string();
        let path = file.path().with_file_name(format!("{digest}{random}"));
        file.persist(&path)?;
        let segment = Segment::open(path, digest)?;
        segment.retire(true);
        Ok(segment.into())
    }

    /// Opens each shard's base. A shard that has lost a segment is forgotten, and so rebuilt.
    pub(super) fn open_bases(&self) -> Result<(), Failure> {
        let entries = std::fs::read_dir(self.dir.join(DIR)).into_iter().flatten();
        let mut files = entries.map(|it| Ok(it?.path())).collect::<io::Result<BTreeSet<_>>>()?;
        for entry in self.database.begin_read()?.open_table(BASES)?.iter()? {
            let (shard, json) = entry?;
            let Listed { position, segments } = serde_json::from_slice(json.value())?;
            let open = |digest: Digest| {
                let name = digest.to_string();
                let is_its = |it: &PathBuf| {
                    it.file_name()
                        .is_some_and(|it| it.as_encoded_bytes().starts_with(name.as_bytes()))
                };
                let path = files.extract_if(.., is_its).next().ok_or(io::ErrorKind::NotFound)?;
                Segment::open(path, digest).map(Arc::new)
            };
            match segments.into_iter().map(open).collect() {
                Ok(segments) => self.set_base(shard.value(), Base { position, segments }),
                Err(cause) => {
                    tracing::error!(shard = shard.value(), %cause, "a segment is lost; rebuilding the shard");
                    self.restore(shard.value(), Base::default())?;
                }
            }
        }
        Ok(files.into_iter().try_for_each(std::fs::remove_file)?)
    }

    /// Replaces all that it has of a shard. Nothing may read or write the shard meanwhile.
    pub(crate) fn restore(&self, shard: ShardId, base: Base) -> Result<(), Error> {
        self.guarded(|| {
            let transaction = self.database.begin_write()?;
            transaction
                .open_table(POSITIONS)?
                .insert(shard, &serde_json::to_vec(&base.position)?[..])?;
            self.lay(transaction, shard, base, u64::MAX)
        })
    }

    /// Lays a later snapshot under the shard's records, if they have got that far, and drops those
    /// that it holds. Readers see no difference.
    pub(crate) fn rebase(&self, shard: ShardId, base: Base) -> Result<(), Error> {
        self.guarded(|| {
            let (transaction, number) = (self.database.begin_write()?, base.position.mark.number);
            let reached = super::position(&transaction.open_table(POSITIONS)?, shard)?.mark.number;
            if self.base(shard).position.mark.number < number && number <= reached {
                self.lay(transaction, shard, base, number)?;
            }
            Ok(())
        })
    }

    fn lay(
        &self,
        transaction: WriteTransaction,
        shard: ShardId,
        base: Base,
        through: u64,
    ) -> Result<(), Failure> {
        let ([from, until], is_later) = (keys_of(shard), |version: u64| version > through);
        transaction.open_table(RECORDS)?.retain_in(&from[..]..&until[..], |_, value| {
            value.first_chunk().is_some_and(|version| is_later(u64::from_be_bytes(*version)))
        })?;
        transaction.open_table(REMOVED)?.retain_in(&from[..]..&until[..], |_, it| is_later(it))?;
        let segments = base.segments.iter().map(|it| it.digest).collect();
        let listed = serde_json::to_vec(&Listed { position: base.position.clone(), segments })?;
        transaction.open_table(BASES)?.insert(shard, &listed[..])?;
        // The new base under the old records is as good, and the old base under the new ones is not.
        let (before, after) = (self.base(shard), base.segments.clone());
        self.set_base(shard, base);
        transaction.commit()?;
        for segment in &before.segments {
            segment.retire(!after.iter().any(|it| Arc::ptr_eq(it, segment)));
        }
        self.written.lock().unwrap_or_else(PoisonError::into_inner).remove(&shard);
        Ok(())
    }

    fn set_base(&self, shard: ShardId, base: Base) {
        base.segments.iter().for_each(|segment| segment.retire(false));
        self.bases.lock().unwrap_or_else(PoisonError::into_inner).insert(shard, base.into());
    }

    /// About how many bytes have been written to the shard since its base, by this process.
    pub(crate) fn written(&self, shard: ShardId) -> u64 {
        self.written
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&shard)
            .copied()
            .unwrap_or(0)
    }

    /// A snapshot of the shard as the redb has it now.
    pub(crate) fn take_snapshot(&self, shard: ShardId) -> Result<Base, Error> {
        let dir = self.segments_dir()?;
        self.guarded(|| {
            let (transaction, [from, until]) = (self.database.begin_read()?, keys_of(shard));
            let (position, base) =
                (super::position(&transaction.open_table(POSITIONS)?, shard)?, self.base(shard));
            if position.mark.number < base.position.mark.number {
                // It has just been restored.
                return Ok(Base::clone(&base));
            }
            let (records, removed) =
                (transaction.open_table(RECORDS)?, transaction.open_table(REMOVED)?);
            let mut hidden = Vec::new();
            for entry in removed.range(&from[..]..&until[..])? {
                let key = entry?.0.value().to_vec();
                hidden.extend(
                    base.segments.iter().any(|it| it.block_of(&key).is_some()).then_some(key),
                );
            }
            let copied = |key: &[u8], value: &[u8]| (key.to_vec().into(), value.to_vec().into());
            let records = records.range(&from[..]..&until[..])?.map(|entry| {
                entry
                    .map(|(key, value)| copied(key.value(), value.value()))
                    .map_err(io::Error::other)
            });
            let hidden = hidden.into_iter().map(|key| Ok(copied(&key, &[])));
            let newest =
                self.merge(Writer::create(&dir)?, vec![Box::new(records), Box::new(hidden)], true)?;

            let mut segments = [&[newest], &base.segments[..]].concat();
            let count = to_merge(segments.iter().map(|it| it.bytes));
            if count >= MERGED_LEAST {
                let sources =
                    segments[..count].iter().map(|it| Box::new(it.pairs()) as _).collect();
                let merged = self.merge(Writer::create(&dir)?, sources, count < segments.len())?;
                segments.splice(..count, [merged]);
            }
            Ok(Base { position, segments })
        })
    }

    /// Of several with one key, the first source's counts.
    fn merge<'a>(
        &self,
        mut writer: Writer,
        mut sources: Vec<Box<dyn Iterator<Item = io::Result<Pair>> + 'a>>,
        keeps_removals: bool,
    ) -> io::Result<Arc<Segment>> {
        let mut heads =
            sources.iter_mut().map(|it| it.next().transpose()).collect::<io::Result<Vec<_>>>()?;
        while let Some((key, value)) = heads.iter().flatten().min_by_key(|(key, _)| key).cloned() {
            if keeps_removals || !value.is_empty() {
                writer.add(&key, &value)?;
            }
            for (head, source) in heads.iter_mut().zip(&mut sources) {
                if head.as_ref().is_some_and(|(own, _)| *own == key) {
                    *head = source.next().transpose()?;
                }
            }
        }
        let (file, digest) = writer.finish()?;
        self.keep_segment(file, digest)
    }
}

/// How many of the newest segments are of a size to be merged.
fn to_merge(sizes: impl Iterator<Item = u64>) -> usize {
    let (mut newer, mut count) = (0, 0);
    for (at, bytes) in sizes.enumerate() {
        if newer + bytes > MERGED_BYTES_MOST {
            break;
        }
        if bytes <= newer {
            count = at + 1;
        }
        newer += bytes;
    }
    count
}

#[cfg(test)]
mod tests {
    use std::ops::Bound;

    use vppflow_state::{Changes, History, InMemory, Narrated, Order, Stored};

    use super::*;
    use crate::db::{Layer, StateView};

    /// The oracle is the map that `vppflow run` uses.
    #[test]
    fn records_over_segments_read_as_a_map_does_through_snapshots_merges_and_restarts() {
        let (dir, mut dice) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let (mut store, mut map) =
            (Arc::new(StateDb::open(dir.path()).unwrap()), InMemory::default());
        let key =
            |dice: &mut fastrand::Rng| format!("{}/{:0300}", dice.char('a'..='c'), dice.u32(..600));
        let (mut position, mut waiting, mut most_segments) = (Position::default(), None, 0);
        for round in 1..=120 {
            let change = |_| {
                (key(&mut dice), (dice.u8(..3) > 0).then(|| Narrated::wrap(Narrated(round).into())))
            };
            let (changes, mut layer): (Changes, _) =
                ((0..80).map(change).collect(), Layer::default());
            map.commit(changes.clone());
            layer.apply("other", Changes::from([(key(&mut dice), None)]));
            layer.apply("p", changes);
            position.mark.number = round;
            store.write(&[(0, position.clone(), layer.into())]).unwrap();
            match (round % 20, waiting.take()) {
                (0, _) => {
                    drop(store);
                    store = Arc::new(StateDb::open(dir.path()).unwrap());
                }
                // By now the redb is ahead of it.
                (_, Some(base)) => store.rebase(0, base).unwrap(),
                (_, None) => waiting = Some(store.take_snapshot(0).unwrap()),
            }
            most_segments = most_segments.max(store.base(0).segments.len());

            let (mut ends, asked) =
                ([key(&mut dice), key(&mut dice)], Vec::from_iter((0..30).map(|_| key(&mut dice))));
            ends.sort();
            let limit = [1, 7, usize::MAX][dice.usize(..3)];
            let read = |history: &dyn History| {
                let range = (Bound::Included(&*ends[0]), Bound::Excluded(&*ends[1]));
                let scans = [range, (Bound::Unbounded, Bound::Unbounded)].map(|range| {
                    [Order::Ascending, Order::Descending].map(|it| history.scan(range, it, limit))
                });
                format!("{scans:?} {:?}", Vec::from_iter(asked.iter().map(|key| history.get(key))))
            };
            let view = StateView::take(&store, 0, Default::default()).unwrap();
            assert!(
                view.read("p", &Layer::default(), read).unwrap().unwrap() == read(&map),
                "round {round}"
            );
        }
        assert!((3..12).contains(&most_segments), "{most_segments} segments from 57 snapshots");
        assert_eq!(
            std::fs::read_dir(dir.path().join(DIR)).unwrap().count(),
            store.base(0).segments.len()
        );
    }
}
