//! The prices of reserve and of the intraday auctions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use vppflow_domain::auction::Auction;
use vppflow_domain::input::{Prices, ReservePrices};
use vppflow_domain::product::Product;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_domain::units::Price;
use vppflow_files::{Options, intraday_prices, reserve_prices};

use super::PriceHistory;
use crate::Error;

/// How each auction beside the day-ahead one cleared, by product and day of delivery.
#[derive(Clone, Debug, Default)]
pub struct AuctionPrices(pub BTreeMap<Product, BTreeMap<Date, Published>>);

/// What is published after one auction.
#[derive(Clone, Debug)]
pub enum Published {
    Reserve(ReservePrices),
    Intraday(Series<Option<Price>>),
}

impl PriceHistory {
    /// Adds a file of reserve prices.
    pub fn read_reserves(&mut self, path: &Path, options: &Options) -> Result<(), Error> {
        let file = reserve_prices::read(path, options)?;
        self.notes.extend(file.notes);
        file.products.into_iter().try_for_each(|(product, days)| {
            self.auctions.add(product, days.into_iter().map(Published::Reserve), path)
        })
    }

    /// Adds a file of the intraday auctions' prices.
    pub fn read_intraday(&mut self, path: &Path, options: &Options) -> Result<(), Error> {
        let file = intraday_prices::read(path, options)?;
        self.notes.extend(file.notes);
        file.products.into_iter().try_for_each(|(product, days)| {
            self.auctions.add(product, days.into_iter().map(Published::Intraday), path)
        })
    }
}

impl AuctionPrices {
    pub fn products(&self) -> BTreeSet<Product> {
        self.0.keys().cloned().collect()
    }

    pub fn on(&self, product: &Product, date: Date) -> Option<&Published> {
        self.0.get(product)?.get(&date)
    }

    pub fn reserve(&self, product: &Product, date: Date) -> Option<&ReservePrices> {
        match self.on(product, date)? {
            Published::Reserve(prices) => Some(prices),
            Published::Intraday(_) => None,
        }
    }

    /// Those of the products that are kept.
    pub fn only(&self, is_kept: impl Fn(&Product) -> bool) -> Self {
        let kept = self.0.iter().filter(|(product, _)| is_kept(product));
        Self(kept.map(|(product, days)| (product.clone(), days.clone())).collect())
    }

    fn add(
        &mut self,
        product: Product,
        mut days: impl Iterator<Item = Published>,
        path: &Path,
    ) -> Result<(), Error> {
        let known = self.0.entry(product.clone()).or_default();
        let Some(twice) = days.find_map(|day| known.insert(day.date(), day)) else { return Ok(()) };
        let cause = format!(
            "It has prices of {product} for {}, and so has an earlier file. Give each day once.",
            twice.date()
        );
        Err(Error::Unusable { path: path.into(), cause })
    }
}

impl Published {
    pub const fn date(&self) -> Date {
        match self {
            Self::Reserve(prices) => prices.date,
            Self::Intraday(prices) => prices.date,
        }
    }

    /// Whether it has every price that is needed to clear a bid.
    pub fn is_whole(&self, auction: &Auction) -> bool {
        match self {
            Self::Reserve(prices) => !prices.marginal.contains(&None),
            Self::Intraday(prices) => !prices.values[auction.window.clone()].contains(&None),
        }
    }

    /// The input that tells a pool of it.
    pub fn input(&self, product: &Product) -> Prices {
        let (mut input, product) = (Prices::default(), product.clone());
        match self {
            Self::Reserve(prices) => {
                input.reserves.entry(product).or_default().push(prices.clone())
            }
            Self::Intraday(prices) => {
                input.intraday.entry(product).or_default().push(prices.clone())
            }
        }
        input
    }
}
