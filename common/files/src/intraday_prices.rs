//! The prices of the intraday auctions: a table with a column for each product.

use std::collections::BTreeMap;
use std::path::Path;

use vppflow_domain::product::Product;
use vppflow_domain::series::Series;
use vppflow_domain::units::Price;

use crate::{FileError, Options, prices};

/// What a file holds. Each list is in date order, and leaves out days with no value.
#[derive(Clone, Debug, Default)]
pub struct IntradayPriceFile {
    /// Whole days, in which what an auction does not trade is unknown.
    pub products: BTreeMap<Product, Vec<Series<Option<Price>>>>,
    /// What was understood, and what is missing.
    pub notes: Vec<String>,
}

/// Reads the products of `options.market` at its interval, or else those of `de-lu` at the file's.
pub fn read(path: &Path, options: &Options) -> Result<IntradayPriceFile, FileError> {
    let mut file = prices::read_intraday(path, options)?;
    if let Some(market) = &options.market {
        file = file.fitted_to(market).map_err(|error| error.in_file(path))?;
    }
    Ok(IntradayPriceFile { products: file.intraday, notes: file.notes })
}
