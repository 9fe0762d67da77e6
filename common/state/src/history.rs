//! The interface between a pool and whatever stores it.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::Record;

/// `<table>/<index>`. Keys sort as their bytes do.
pub type Key = String;

/// Records to write, and as `None` those to remove.
pub type Changes = BTreeMap<Key, Option<Record>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

impl Order {
    /// The first `limit` in this order, of items that come rising.
    pub fn first<I: DoubleEndedIterator>(
        self,
        mut rising: I,
        limit: usize,
    ) -> impl Iterator<Item = I::Item> {
        let next = move || if self == Self::Ascending { rising.next() } else { rising.next_back() };
        std::iter::from_fn(next).take(limit)
    }
}

/// One pool's records, read only.
///
/// A failure of storage is no business of a rule's. A store that can fail notes the error and
/// answers with nothing; its owner then discards whatever was decided, and stops.
pub trait History {
    fn get(&self, key: &str) -> Option<Record>;

    /// The first `limit` records in that order whose keys are in `range`, which is never reversed.
    fn scan(&self, range: KeyRange<'_>, order: Order, limit: usize) -> Vec<(Key, Record)>;
}

type KeyRange<'a> = (Bound<&'a str>, Bound<&'a str>);

/// A history in a map.
#[derive(Clone, Debug, Default)]
pub struct InMemory(BTreeMap<Key, Record>);

impl InMemory {
    pub fn commit(&mut self, changes: Changes) {
        for (key, change) in changes {
            match change {
                Some(record) => self.0.insert(key, record),
                None => self.0.remove(&key),
            };
        }
    }
}

impl History for InMemory {
    fn get(&self, key: &str) -> Option<Record> {
        self.0.get(key).cloned()
    }

    fn scan(&self, range: KeyRange<'_>, order: Order, limit: usize) -> Vec<(Key, Record)> {
        let found = self.0.range::<str, _>(range);
        order.first(found, limit).map(|(key, record)| (key.clone(), record.clone())).collect()
    }
}

/// A history with changes on top that it does not have yet.
#[derive(Clone, Copy)]
pub struct Overlay<'a> {
    pub base: &'a dyn History,
    pub changes: &'a Changes,
}

impl History for Overlay<'_> {
    fn get(&self, key: &str) -> Option<Record> {
        self.changes.get(key).cloned().unwrap_or_else(|| self.base.get(key))
    }

    fn scan(&self, range: KeyRange<'_>, order: Order, limit: usize) -> Vec<(Key, Record)> {
        // Past its first `limit` records, no change can reach the answer.
        let mut kept = 0;
        let is_near = |(_, change): &(&Key, &Option<Record>)| {
            let is_near = kept < limit;
            kept += usize::from(change.is_some());
            is_near
        };
        let changes = self.changes.range::<str, _>(range);
        let cloned = |(key, change): (&Key, &Option<Record>)| (key.clone(), change.clone());
        let near: Changes =
            order.first(changes, usize::MAX).take_while(is_near).map(cloned).collect();
        if near.is_empty() {
            return self.base.scan(range, order, limit);
        }
        let removed = near.values().filter(|change| change.is_none()).count();
        let stored = self.base.scan(range, order, limit.saturating_add(removed));
        let mut merged = InMemory(stored.into_iter().collect());
        merged.commit(near);
        order.first(merged.0.into_iter(), limit).collect()
    }
}

impl std::fmt::Debug for Overlay<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Overlay").field("changes", self.changes).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{LedgerLine, Stored};

    fn changes(written: &[&str], removed: &[&str]) -> Changes {
        let written = written.iter().map(|key| (key, Some(LedgerLine::wrap(LedgerLine.into()))));
        let removed = removed.iter().map(|key| (key, None));
        written.chain(removed).map(|(key, change)| (key.to_string(), change)).collect()
    }

    #[test]
    fn a_scan_sees_through_removals_to_a_full_page() {
        let mut base = InMemory::default();
        base.commit(changes(&["a", "b", "d", "e", "f"], &[]));
        let overlay = Overlay { base: &base, changes: &changes(&["c", "z"], &["a", "b", "f"]) };
        let keys = |order| {
            let found = overlay.scan((Bound::Unbounded, Bound::Excluded("z")), order, 3);
            found.into_iter().map(|(key, _)| key).collect::<String>()
        };
        assert_eq!(keys(Order::Ascending), "cde");
        assert_eq!(keys(Order::Descending), "edc");
        assert!(overlay.get("a").is_none());
    }
}
