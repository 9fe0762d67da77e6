//! The reserves that a resource's row says it is qualified for.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use vppflow_domain::number;
use vppflow_domain::product::Product;

use crate::error::Faults;
use crate::inputs::records::Record;
use crate::{FileError, Options, blocks};

const COLUMNS: [(&str, &str); 3] =
    [("fcr_mw", "FCR"), ("afrr_up_mw", "AFRR_UP"), ("afrr_down_mw", "AFRR_DOWN")];

/// The MW of each product.
pub fn of(row: &Record<'_>, options: &Options, faults: &mut Faults) -> BTreeMap<Product, Decimal> {
    let in_columns = COLUMNS.iter().filter_map(|&(column, product)| {
        Some((column, product.parse::<Product>().ok().zip(Some(row.figure(column)?))))
    });
    let text = row.text("reserves").filter(|_| !row.lacks("reserves")).unwrap_or_default();
    let listed =
        text.split(';').filter(|it| !it.trim().is_empty()).map(|it| ("reserves", pair(it)));
    let mut all = BTreeMap::new();
    for (column, pair) in in_columns.chain(listed) {
        let place = row.place(column);
        let Some((product, mw)) = pair else {
            faults.add(place.fault("is not a list of MW such as FCR=8; AFRR_UP=10.5. Correct it."));
            continue;
        };
        if let Some(Err(error)) =
            options.market.as_ref().map(|it| blocks::reserve(it, product.as_str()))
        {
            faults.add(FileError::at(place, error));
        }
        if all.insert(product.clone(), mw).is_some() {
            faults.add(place.fault(format_args!("gives {product} a second time. Remove one.")));
        }
    }
    all
}

fn pair(text: &str) -> Option<(Product, Decimal)> {
    let (product, mw) = text.split_once(['=', ':'])?;
    Some((product.trim().to_uppercase().parse().ok()?, number::parse(mw.trim()).ok()?))
}
