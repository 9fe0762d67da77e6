//! The pool's state during an audit. It is on disk, so that memory does not grow with the journal.

use std::mem::take;
use std::sync::Arc;

use redb::Database;
use redb::backends::FileBackend;
use vppflow_state::{Changes, History};

use crate::Error;
use crate::db::{Layer, StateDb, StateView};
use crate::journal::Position;

const PAGE_CACHE_BYTES: usize = 16 << 20;
/// Changes are written out once the facts behind them have this many bytes.
const UNWRITTEN_BYTES: usize = 4 << 20;

pub(super) struct Scratch<'a> {
    pool: &'a str,
    store: Arc<StateDb>,
    unwritten: Layer,
    unwritten_bytes: usize,
    /// Its number counts the writes, which is how the store's cache tells versions apart.
    position: Position,
}

impl<'a> Scratch<'a> {
    /// The file has no name, so it goes however the process ends.
    pub(super) fn new(pool: &'a str) -> Result<Self, Error> {
        let dir = std::env::temp_dir();
        let failed = |cause: String| Error::Storage { dir: dir.clone(), cause };
        let file = tempfile::tempfile().map_err(|cause| failed(cause.to_string()))?;
        let database = Database::builder()
            .set_cache_size(PAGE_CACHE_BYTES)
            .create_with_backend(FileBackend::new(file));
        let store =
            StateDb::over(database.map_err(|cause| failed(cause.to_string()))?, &dir)?.into();
        Ok(Self {
            pool,
            store,
            unwritten: Layer::default(),
            unwritten_bytes: 0,
            position: Position::default(),
        })
    }

    /// The inner error is the message of a panic, which forged facts can cause.
    pub(super) fn read<T>(
        &self,
        read: impl FnOnce(&dyn History) -> T,
    ) -> Result<Result<T, String>, Error> {
        StateView::take(&self.store, 0, Default::default())?.read(self.pool, &self.unwritten, read)
    }

    /// `bytes` is the size of the facts behind the changes.
    pub(super) fn commit(&mut self, changes: Changes, bytes: usize) -> Result<(), Error> {
        self.unwritten.apply(self.pool, changes);
        self.unwritten_bytes += bytes;
        if self.unwritten_bytes >= UNWRITTEN_BYTES {
            self.position.mark.number += 1;
            self.unwritten_bytes = 0;
            self.store.write(&[(0, self.position.clone(), take(&mut self.unwritten).into())])?;
        }
        Ok(())
    }
}
