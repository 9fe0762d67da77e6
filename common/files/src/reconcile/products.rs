//! The part of the books that one counterparty's statement is about.

use std::borrow::Cow;
use std::collections::BTreeSet;

use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::settlement::Breakdown;
use vppflow_domain::units::Money;

use crate::FileError;

pub fn check(only: &BTreeSet<Product>, market: &Market) -> Result<(), FileError> {
    let known =
        Vec::from_iter(Product::BUILT_IN.into_iter().chain(market.products.keys().cloned()));
    let Some(unknown) = only.iter().find(|it| !known.contains(it)) else { return Ok(()) };
    let names = Vec::from_iter(known.iter().map(Product::as_str)).join(", ");
    Err(FileError::new(format!(
        "The pool has no product {unknown}. Give --product one of {names}."
    )))
}

/// A settlement with the amounts and the awards of those products alone. With none, it is whole.
pub fn narrowed<'a>(whole: &'a Breakdown, only: &BTreeSet<Product>) -> Cow<'a, Breakdown> {
    if only.is_empty() {
        return Cow::Borrowed(whole);
    }
    let mut part = whole.clone();
    let is_awarded = |it: &&Product| ![Product::CONTRACT, Product::IMBALANCE].contains(it);
    for (interval, of_all) in part.intervals.iter_mut().zip(&whole.intervals) {
        interval.amount = only.iter().map(|product| of_all.of(product).amount).sum();
        let awards = only.iter().filter(is_awarded).map(|product| of_all.of(product).mwh);
        interval.awarded_mwh = awards.reduce(|sum, mwh| sum + mwh).unwrap_or(of_all.awarded_mwh);
    }
    part.total = part.intervals.iter().map(|it| it.amount).sum::<Money>().rounded();
    Cow::Owned(part)
}
