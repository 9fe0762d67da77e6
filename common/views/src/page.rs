//! Paging.

use std::iter::successors;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use vppflow_domain::limits::check_range;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Index, Order, Pool, Stored};

use crate::{Cursor, Page, Reply, Request};

const DEFAULT_ITEMS: usize = 1_000;
/// A page ends before it passes this, to fit a message. A first item may be of any size.
const PAGE_BYTES: usize = 768 * 1024;

#[derive(Debug)]
pub struct PageBuilder {
    after: Option<Cursor>,
    limit: usize,
    order: Order,
    items: Vec<Box<RawValue>>,
    next: Option<Cursor>,
}

impl PageBuilder {
    pub fn new(request: &Request) -> Result<Self, Refusal> {
        let limit = request.limit.unwrap_or(DEFAULT_ITEMS);
        check_range(limit, 1..=u32::MAX as usize, "limit")?;
        let order = if request.reversed { Order::Descending } else { Order::Ascending };
        Ok(Self { after: request.after.clone(), limit, order, items: Vec::new(), next: None })
    }

    /// The index after which this page starts, in a view that has one order.
    pub fn after<I: Index>(&self) -> Result<Bound<I>, Refusal> {
        if self.order == Order::Descending {
            return Err(Refusal::at(Code::InvalidValue, "reversed", "is not for this view")
                .remedy("Leave it out."));
        }
        self.start()
    }

    fn start<I: Index>(&self) -> Result<Bound<I>, Refusal> {
        let Some(Cursor(text)) = &self.after else { return Ok(Bound::Unbounded) };
        I::decode(text).filter(|_| !text.is_empty()).map(Bound::Excluded).ok_or_else(|| {
            Refusal::at(Code::InvalidValue, "after", "is not a place in this view")
                .remedy("Send the `next` of the last reply.")
        })
    }

    /// Takes items, which come in the order of their indexes, until the page is full.
    pub fn fill<I: Index>(mut self, items: impl Iterator<Item = (I, impl Serialize)>) -> Self {
        let (mut bytes, mut last) = (0, None);
        for (index, item) in items {
            let json = to_raw_value(&item).expect("items have text keys and no floats");
            bytes += json.get().len();
            if self.items.len() == self.limit || (bytes > PAGE_BYTES && last.is_some()) {
                self.next = last.map(|index: I| Cursor(index.encode()));
                break;
            }
            self.items.push(json);
            last = Some(index);
        }
        self
    }

    /// A page of a table, each record shown as `item` has it.
    pub fn of_table<T: Stored, S: Serialize>(
        self,
        pool: &Pool<'_>,
        item: impl Fn(&T::Index, Arc<T>) -> S,
    ) -> Result<Self, Refusal>
    where
        T::Index: Clone,
    {
        let records = walk::<T>(pool, self.start()?, self.order);
        Ok(self.fill(records.map(|(index, record)| (index.clone(), item(&index, record)))))
    }

    /// A page of a short list, by position.
    pub fn of_list(self, items: impl IntoIterator<Item = impl Serialize>) -> Result<Self, Refusal> {
        let range = (self.after::<u64>()?, Bound::Unbounded);
        Ok(self.fill((0..).zip(items).filter(|(at, _)| range.contains(at))))
    }

    pub fn into_reply(self) -> Reply<Box<RawValue>> {
        Reply::Page(Page { items: self.items, next: self.next })
    }
}

/// A table's records from `start` on, each read only when it is asked for.
pub fn records<T: Stored<Index: Clone>>(
    pool: &Pool<'_>,
    start: Bound<T::Index>,
) -> impl Iterator<Item = (T::Index, Arc<T>)> {
    walk(pool, start, Order::Ascending)
}

fn walk<T: Stored<Index: Clone>>(
    pool: &Pool<'_>,
    start: Bound<T::Index>,
    order: Order,
) -> impl Iterator<Item = (T::Index, Arc<T>)> {
    let first_after = move |start| match order {
        Order::Ascending => pool.scan::<T>((start, Bound::Unbounded), order, 1).pop(),
        Order::Descending => pool.last::<T>((Bound::Unbounded, start)),
    };
    successors(first_after(start), move |(index, _)| first_after(Bound::Excluded(index.clone())))
}
