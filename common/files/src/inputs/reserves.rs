//! Reserve that was sold, or that is offered: a row for each block and price.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::reserve::{PriceUnit, ReserveBlock, ReserveRules};
use vppflow_domain::time::Date;
use vppflow_domain::units::{CapacityPrice, Mw};

use crate::blocks::{self, BlockRow, BlockTable};
use crate::error::Faults;
use crate::sheet::Sheet;
use crate::unit::{Unit, shifted, without_units};
use crate::wording::{add_note, counted};
use crate::words::Words;
use crate::{FileError, Options};

/// A quantity's headings, without their unit. The public list of everyone's awards has none of them.
const QUANTITY: [&str; 8] =
    ["", "awarded", "accepted", "sold", "quantity", "capacity", "power", "leistung"];

pub type Days = BTreeMap<(Date, Product), Vec<ReserveBlock>>;

pub fn read(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let market = options.market.clone().unwrap_or_else(|| Profile::DeLu.into());
    let mut days = Days::new();
    for table in sheets.iter().filter_map(blocks::table) {
        let read = BlockTable::read(table, &market, options, notes)?;
        add_rows(&read, &mut days, &market, options, notes)?;
    }
    if days.is_empty() {
        return Err(FileError::new(
            "The file has no rows of reserve under headings such as date, product, block, mw and \
             price_per_mw. A bid for energy is written as JSON or TOML.",
        ));
    }
    Ok(bodies(days, notes))
}

fn add_rows<'a>(
    read: &BlockTable<'a>,
    days: &mut Days,
    market: &Market,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<(), FileError> {
    let (table, columns) = (&read.table, 0..read.table.headings.len());
    let quantities = columns.clone().filter_map(|at| {
        let measure = Unit::named_in(&table.headings[at]).measure.filter(|it| !it.is_energy)?;
        let is_money = Unit::named_in(&table.headings[at]).is_money();
        let is_one = !is_money && QUANTITY.contains(&without_units(table.name(at)).as_str());
        is_one.then(|| (read.figures(at, options), measure.exponent))
    });
    let [(quantity, exponent)] = Vec::from_iter(quantities)[..] else {
        return Err(FileError::new("Give the table one column of quantities, headed mw."));
    };
    let mut prices = Vec::new();
    for at in columns.filter(|&at| Words::of(table.name(at)).has("price|preis")) {
        if Words::of(table.name(at)).has("energy|arbeit") {
            add_note(notes, format!("{} is left out.", table.describe(at)));
        } else {
            prices.push((read.figures(at, options), read.price_unit(at, market, options)?));
        }
    }
    let offer = |it: &BlockRow<'a>| {
        let mw = quantity.read(it)?.filter(|mw| *mw >= Decimal::ZERO).ok_or_else(|| {
            quantity.place(it).fault("is not a quantity of 0 or more. Write 0 for a lost block.")
        })?;
        let mut known = Vec::new();
        for (figures, price_unit) in &prices {
            known.extend(figures.read(it)?.map(|price| (price, *price_unit)));
        }
        match known[..] {
            _ if mw.is_zero() => Ok(None),
            [(price, unit)] => Ok(Some(priced(&it.rules, it.block, shifted(mw, exponent), price, unit))),
            _ => Err(quantity.place(it).fault(
                "needs one price. Give it under price_per_mw, for the block, or under price_per_mw_hour.",
            )),
        }
    };
    let mut faults = Faults::default();
    for it in &read.rows {
        let offer = faults.keep(offer(it)).flatten();
        days.entry((it.date, it.product.clone())).or_default().extend(offer);
    }
    faults.check()
}

pub fn priced(
    rules: &ReserveRules,
    block: usize,
    mw: Decimal,
    price: Decimal,
    price_unit: PriceUnit,
) -> ReserveBlock {
    let [mw, price] = [mw, price].map(|it| it.normalize());
    ReserveRules { price_unit, ..*rules }.offer(block, Mw::new(mw), CapacityPrice::new(price))
}

/// One for each day and product.
pub fn bodies(days: Days, notes: &mut Vec<String>) -> Vec<Value> {
    let body = |((date, product), mut blocks): ((Date, Product), Vec<ReserveBlock>)| {
        blocks.sort_by_key(|it| it.block);
        let in_blocks = blocks.chunk_by(|one, next| one.block == next.block);
        let totals = Vec::from_iter(in_blocks.map(|all| all.iter().map(|it| it.mw).sum::<Mw>()));
        add_note(
            notes,
            match totals.iter().max() {
                Some(most) => {
                    format!(
                        "{product} on {date}: up to {most} MW, in {}.",
                        counted(totals.len(), "block")
                    )
                }
                None => format!("{product} on {date}: nothing."),
            },
        );
        json!({"market_date": date, "product": product, "blocks": blocks})
    };
    days.into_iter().map(body).collect()
}
