//! Typed access to one pool's records.

mod books;
mod days;
mod deals;
mod fold;
mod fold_deals;
mod fold_events;
mod fold_forecasts;
mod fold_mentions;
mod fold_money;
mod fold_plant;
mod plant;
mod proposals;

pub use books::Register;

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Event, LedgerEntry};
use vppflow_domain::output::Output;
use vppflow_domain::settings::Settings;

use crate::{Changes, Head, History, Index, Key, Order, Overlay, Record, Stored};

/// A pool as its history and the facts applied since then have it.
pub struct Pool<'a> {
    id: &'a str,
    history: &'a dyn History,
    changes: Changes,
    head: Head,
}

/// Where a record is kept.
pub fn key_of<T: Stored>(index: &T::Index) -> Key {
    format!("{}/{}", T::TABLE, index.encode())
}

impl<'a> Pool<'a> {
    pub fn open(id: &'a str, history: &'a dyn History) -> Self {
        let head = history.get(&key_of::<Head>(&())).and_then(Head::unwrap).unwrap_or_default();
        Self { id, history, changes: Changes::new(), head: Arc::unwrap_or_clone(head) }
    }

    /// The pool as it was before the facts that have been applied to it.
    pub fn before(&self) -> Self {
        Self::open(self.id, self.history)
    }

    /// Ends a decision whose hash is `chain`.
    pub(crate) fn close(mut self, chain: Digest) -> Changes {
        let head = Head { chain, ..std::mem::take(&mut self.head) };
        self.put(&(), head);
        self.changes
    }

    pub const fn id(&self) -> &'a str {
        self.id
    }

    pub const fn head(&self) -> &Head {
        &self.head
    }

    /// The `seq` that the next event gets.
    pub const fn next_seq(&self) -> u64 {
        self.head.seq + 1
    }

    pub fn get<T: Stored>(&self, index: &T::Index) -> Option<Arc<T>> {
        self.overlay().get(&key_of::<T>(index)).and_then(T::unwrap)
    }

    /// The record, or an empty one.
    pub fn read<T: Stored + Default>(&self, index: &T::Index) -> Arc<T> {
        self.get(index).unwrap_or_default()
    }

    /// The first `limit` records of a table, in that order, whose indexes are in `range`.
    pub fn scan<T: Stored>(
        &self,
        range: impl RangeBounds<T::Index>,
        order: Order,
        limit: usize,
    ) -> Vec<(T::Index, Arc<T>)> {
        // '0' is the character after '/', so these two enclose the table and nothing else.
        let bound = |given: Bound<&T::Index>, edge: char| match given {
            Bound::Unbounded => Bound::Excluded(format!("{}{edge}", T::TABLE)),
            given => given.map(key_of::<T>),
        };
        let (start, end) = (bound(range.start_bound(), '/'), bound(range.end_bound(), '0'));
        let range = (start.as_ref().map(String::as_str), end.as_ref().map(String::as_str));
        let typed = |(key, record): (Key, Record)| {
            T::Index::decode(&key[T::TABLE.len() + 1..]).zip(T::unwrap(record))
        };
        self.overlay().scan(range, order, limit).into_iter().filter_map(typed).collect()
    }

    /// The last record of a table whose index is in `range`.
    pub fn last<T: Stored>(&self, range: impl RangeBounds<T::Index>) -> Option<(T::Index, Arc<T>)> {
        self.scan(range, Order::Descending, 1).pop()
    }

    fn put<T: Stored>(&mut self, index: &T::Index, value: impl Into<Arc<T>>) {
        self.changes.insert(key_of::<T>(index), Some(T::wrap(value.into())));
    }

    fn remove<T: Stored>(&mut self, index: &T::Index) {
        self.changes.insert(key_of::<T>(index), None);
    }

    /// Changes a record if there is one. It is copied once in a decision, however often it changes.
    fn amend<T: Stored>(&mut self, index: &T::Index, change: impl FnOnce(&mut T)) {
        if let Some(mut value) = self.get::<T>(index) {
            self.remove::<T>(index);
            change(Arc::make_mut(&mut value));
            self.put::<T>(index, value);
        }
    }

    /// Changes a record, which starts empty.
    fn update<T: Stored + Default>(&mut self, index: &T::Index, change: impl FnOnce(&mut T)) {
        if self.get::<T>(index).is_none() {
            self.put(index, T::default());
        }
        self.amend(index, change);
    }

    fn overlay(&self) -> Overlay<'_> {
        Overlay { base: self.history, changes: &self.changes }
    }
}

/// The lookups that most rules need.
impl Pool<'_> {
    /// # Panics
    /// For a pool that does not exist. The pipeline hands no such pool to a rule.
    pub fn settings(&self) -> Arc<Settings> {
        self.get(&()).expect("the pool exists")
    }

    /// False for a pool that does not exist.
    pub fn is_live(&self) -> bool {
        self.get::<Settings>(&()).is_some_and(|settings| settings.is_live())
    }

    /// # Panics
    /// For a `seq` that no event has had. Records hold no other.
    pub fn output(&self, seq: u64) -> Arc<Output> {
        self.get(&seq).expect("records name only events that there are")
    }

    /// The ledger entry that the event `seq` added.
    pub fn ledger_entry(&self, seq: u64) -> LedgerEntry {
        match &self.output(seq).event {
            Event::LedgerEntryAdded(entry) => entry.clone(),
            other => unreachable!("event {seq} is a {}, not a ledger entry", other.name()),
        }
    }
}

impl fmt::Debug for Pool<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut pool = formatter.debug_struct("Pool");
        pool.field("id", &self.id).field("head", &self.head).finish_non_exhaustive()
    }
}
