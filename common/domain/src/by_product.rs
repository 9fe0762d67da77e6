//! Money, by the product that earned it.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::{Add, Sub};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::product::Product;
use crate::units::Money;

/// An amount for each product. Those that come to nothing are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ByProduct(BTreeMap<Product, Money>);

impl ByProduct {
    pub const EMPTY: Self = Self(BTreeMap::new());

    pub fn book(&mut self, product: &Product, amount: Money) {
        let sum = self.of(product) + amount;
        if sum.is_zero() {
            self.0.remove(product);
        } else {
            self.0.insert(product.clone(), sum);
        }
    }

    pub fn of(&self, product: &Product) -> Money {
        self.0.get(product).copied().unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Product, Money)> {
        self.0.iter().map(|(product, &amount)| (product, amount))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn total(&self) -> Money {
        self.0.values().copied().sum()
    }

    /// Each by itself.
    pub fn rounded(self) -> Self {
        self.0.into_iter().map(|(product, amount)| (product, amount.rounded())).collect()
    }

    /// So that they add up to their rounded total. The largest takes what is left over.
    pub fn rounded_together(self) -> Self {
        let largest = self.iter().max_by_key(|(_, amount)| amount.abs()).map(|it| it.0.clone());
        let (total, mut parts) = (self.total().rounded(), self.rounded());
        if let Some(largest) = largest {
            parts.book(&largest, total - parts.total());
        }
        parts
    }
}

impl FromIterator<(Product, Money)> for ByProduct {
    fn from_iter<I: IntoIterator<Item = (Product, Money)>>(amounts: I) -> Self {
        let mut all = Self::EMPTY;
        amounts.into_iter().for_each(|(product, amount)| all.book(&product, amount));
        all
    }
}

impl Add for ByProduct {
    type Output = Self;
    fn add(mut self, other: Self) -> Self {
        other.iter().for_each(|(product, amount)| self.book(product, amount));
        self
    }
}

impl Sub for ByProduct {
    type Output = Self;
    fn sub(mut self, other: Self) -> Self {
        other.iter().for_each(|(product, amount)| self.book(product, -amount));
        self
    }
}

impl Sum for ByProduct {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::EMPTY, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_that_are_rounded_together_keep_their_total() {
        let parts = |amounts: [&str; 3]| -> ByProduct {
            Product::BUILT_IN.into_iter().zip(amounts.map(|it| it.parse().unwrap())).collect()
        };
        let exact = parts(["1.004", "-7.996", "2.004"]);
        assert_eq!(exact.rounded_together(), parts(["1.00", "-7.99", "2.00"]));
    }
}
