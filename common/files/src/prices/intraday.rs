//! Which of a table's curves is the price of which intraday auction.

use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;

use super::choice;
use crate::curves::{self, Curve};
use crate::wording::listed;
use crate::words::Words;
use crate::{FileError, Options};

/// The market's auctions of energy, beside the day-ahead one.
pub(crate) fn products(options: &Options) -> Vec<Product> {
    let market = options.market.clone().unwrap_or_else(|| Market::from(Profile::DeLu));
    market.products.into_iter().filter(|it| it.1.reserve.is_none()).map(|it| it.0).collect()
}

/// The one of those that a curve's name gives, or else its sheet's name, or else the remarks.
pub(crate) fn named_by<'p>(curve: &Curve<'_>, products: &'p [Product]) -> Option<&'p Product> {
    let texts =
        [curve.label(), curve.context.sheet_name.clone(), curve.context.remarks.join(" | ")];
    let named = |text: &String| {
        let words = Words::of(text);
        let mut named = products.iter().filter(|it| words.includes(&Words::of(it.as_str())));
        named.next().filter(|_| named.next().is_none())
    };
    let is_other = choice::stage(curve).is_some_and(|stage| stage != choice::Stage::Other);
    named(&texts[0]).or_else(|| texts[1..].iter().find_map(named).filter(|_| !is_other))
}

/// Each product's curve. With `--product`, the table's one price is that product's.
pub(crate) fn choose<'c, 'a>(
    all: &'c [Curve<'a>],
    options: &Options,
) -> Result<Vec<(Product, &'c Curve<'a>)>, FileError> {
    let (products, mut chosen) = (products(options), Vec::new());
    let given = options.product.as_ref();
    if let Some(given) = given.filter(|it| !products.contains(it)) {
        return Err(lacking(&format!("The market has no intraday auction {given}"), &products));
    }
    let picked = options.column.as_deref().map(|name| curves::named(all, "--column", name));
    let mut prices = picked.transpose()?.unwrap_or_else(|| all.iter().collect());
    prices.retain(|curve| choice::may_be_price(curve));
    if given.is_none() {
        // Beside other prices, a column of traded amounts need not have a unit.
        curves::prefer(&mut prices, choice::is_price);
    }
    for product in products.iter().filter(|&it| given.is_none_or(|given| given == it)) {
        let of = |wanted| {
            Vec::from_iter(prices.iter().copied().filter(|it| named_by(it, &products) == wanted))
        };
        let mut found = of(Some(product));
        if found.is_empty() && given.is_some() {
            found = of(None);
            let is_free = |curve: &&Curve<'_>| {
                choice::stage(curve).is_none_or(|it| it == choice::Stage::Other)
            };
            found.retain(|curve| options.column.is_some() || is_free(curve));
        }
        curves::prefer(&mut found, choice::is_price);
        let curve = curves::sole(&found, "--column")?;
        chosen.extend(curve.map(|curve| (product.clone(), curve)));
    }
    Ok(chosen)
}

pub(crate) fn none_among(all: &[Curve<'_>], options: &Options) -> FileError {
    let cause = format!("None of {} is headed as the price of the auction", curves::names(all));
    lacking(&cause, &products(options))
}

fn lacking(cause: &str, products: &[Product]) -> FileError {
    FileError::new(match listed(products) {
        names if names.is_empty() => {
            format!("{cause}. Check the market, or describe its auctions in `market.products`.")
        }
        names => format!("{cause}. Head each column with one of {names}, or pass --product."),
    })
}
