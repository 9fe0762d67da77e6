//! Amounts by product. Unlike the books, a report also lists a product that came to nothing.

use std::collections::BTreeMap;

use vppflow_domain::product::Product;
use vppflow_domain::units::Money;

pub type ByProduct = BTreeMap<Product, Money>;

/// Each product's amounts, added up.
pub fn summed<'a>(amounts: impl IntoIterator<Item = (&'a Product, &'a Money)>) -> ByProduct {
    let mut sums = ByProduct::new();
    for (product, &amount) in amounts {
        *sums.entry(product.clone()).or_default() += amount;
    }
    sums
}
