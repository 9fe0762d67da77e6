//! How auctions of reserve cleared: regelleistung.net's result overviews, and tables like them.

use std::collections::BTreeMap;
use std::path::Path;

use rust_decimal::Decimal;
use vppflow_domain::input::ReservePrices;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::refusal::quoted;
use vppflow_domain::reserve::{PriceUnit, ReserveRules};
use vppflow_domain::time::Date;
use vppflow_domain::units::CapacityPrice;

use crate::blocks::{self, BlockRow, BlockTable};
use crate::days::spans;
use crate::error::Faults;
use crate::sheet::{Place, Sheet};
use crate::table::Table;
use crate::wording::{add_note, counted, listed};
use crate::words::{Terms, Words};
use crate::{FileError, Options, source};

/// What follows the country in a heading.
const MARGINAL: Terms = " marginal | settlementcapacity | settlement capacity ";
const AVERAGE: Terms = " average ";

/// The names that regelleistung.net's headings have had for a profile's country.
const COUNTRIES: [(Profile, Terms); 2] =
    [(Profile::DeLu, "germany|de"), (Profile::Nl, "netherlands|nl")];

/// A price for a block of three hours does not divide evenly.
const MAX_PLACES: u32 = 6;

/// What a file holds. Each list is in date order, and leaves out days with no marginal price.
#[derive(Clone, Debug, Default)]
pub struct ReservePriceFile {
    /// In each product's own `price_unit`.
    pub products: BTreeMap<Product, Vec<ReservePrices>>,
    /// What was understood, and what is missing.
    pub notes: Vec<String>,
}

/// Reads the prices of the country and the products of `options.market`, or else of `de-lu`.
pub fn read(path: &Path, options: &Options) -> Result<ReservePriceFile, FileError> {
    let (products, notes) = source::read(path, options, read_sheets)?;
    Ok(ReservePriceFile { products, notes })
}

pub(crate) fn are_in(sheets: &[Sheet]) -> bool {
    sheets.iter().any(|sheet| table(sheet).is_some())
}

fn table(sheet: &Sheet) -> Option<Table<'_>> {
    blocks::table(sheet).filter(|table| !countries(table, MARGINAL).is_empty())
}

/// The columns of one kind of price, each with the words before that kind in its heading.
fn countries(table: &Table<'_>, kind: Terms) -> Vec<(usize, Words)> {
    let country = |at: usize| {
        let words = Words::of(&table.headings[at].to_lowercase());
        let is_of_capacity = words.has(" mw |capacity") && !words.has("energy");
        words.around(kind).filter(|_| is_of_capacity).map(|(country, _)| (at, country))
    };
    (0..table.headings.len()).filter_map(country).collect()
}

/// Each block's marginal and average price, with the cell that gave it.
type Blocks<'a> = Vec<[Option<(Decimal, Place<'a>)>; 2]>;
type Results<'a> = BTreeMap<Product, BTreeMap<Date, Blocks<'a>>>;

pub(crate) fn read_sheets(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<Product, Vec<ReservePrices>>, FileError> {
    let market = options.market.clone().unwrap_or_else(|| Profile::DeLu.into());
    let mut results = Results::new();
    for sheet in sheets {
        match table(sheet) {
            Some(table) => read_table(table, &mut results, &market, options, notes)?,
            None => add_note(notes, format!("The sheet {} is left out.", quoted(&sheet.name))),
        }
    }
    let mut products = BTreeMap::new();
    for (product, days) in results {
        let days = Vec::from_iter(days.iter().filter_map(|(&date, blocks)| day(date, blocks)));
        notes.extend(coverage(&product, &days));
        products.extend((!days.is_empty()).then_some((product, days)));
    }
    if products.is_empty() {
        return Err(FileError::new(
            "The file has no prices of reserve capacity. Give regelleistung.net's result overview \
             of the capacity market, or a table with date, product, block and \"marginal (EUR/MW)\".",
        ));
    }
    Ok(products)
}

fn read_table<'a>(
    table: Table<'a>,
    results: &mut Results<'a>,
    market: &Market,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<(), FileError> {
    let columns = price_columns(&table, market, options)?;
    let mut read = BlockTable::read(table, market, options, notes)?;
    // A second tender fills what the first one left open, and is held after the pool has bid.
    if let Some(at) = blocks::column(&read.table, "tendernumber") {
        let (tenders, before) = (read.figures(at, options), read.rows.len());
        read.rows.retain(|it| !matches!(tenders.read(it), Ok(Some(it)) if it > Decimal::ONE));
        if read.rows.len() < before {
            let rows = counted(before - read.rows.len(), "row");
            add_note(notes, format!("Left out {rows} of a second tender."));
        }
    }
    let mut faults = Faults::default();
    for (kind, (at, what)) in columns.into_iter().zip(["Marginal", "Average"]).enumerate() {
        let Some(at) = at else { continue };
        let (figures, unit) = (read.figures(at, options), read.price_unit(at, market, options)?);
        add_note(notes, format!("{what} prices come from {:?}.", read.table.headings[at]));
        for it in &read.rows {
            let Some(price) = faults.keep(figures.read(it)).flatten() else { continue };
            let (price, place) = (converted(price, unit, it, market, notes), figures.place(it));
            let days = results.entry(it.product.clone()).or_default();
            let blocks = days.entry(it.date).or_insert(vec![[None; 2]; it.rules.block_count()]);
            let (earlier, there) = *blocks[it.block - 1][kind].get_or_insert((price, place));
            if earlier != price {
                faults.add(place.fault(format_args!(
                    "is a second price for the block of {there}. Remove one of the rows."
                )));
            }
        }
    }
    faults.check()
}

/// The columns of the marginal and the average price, in the market's country or that of `--column`.
fn price_columns(
    table: &Table<'_>,
    market: &Market,
    options: &Options,
) -> Result<[Option<usize>; 2], FileError> {
    // A profile that was moved to another zone stands for another country.
    let is_at_home = market.time_zone == Market::from(market.profile).time_zone;
    let home = COUNTRIES.iter().find(|it| it.0 == market.profile && is_at_home);
    let all = countries(table, MARGINAL);
    let is_wanted = |(at, country): &&(usize, Words)| match &options.column {
        Some(name) => [country.joined(), table.name(*at)].iter().any(|it| Words::alike(it, name)),
        None => country.is_empty() || home.is_some_and(|it| country.is(it.1)),
    };
    match Vec::from_iter(all.iter().filter(is_wanted))[..] {
        [(marginal, country)] => {
            let average = countries(table, AVERAGE).into_iter().find(|it| it.1 == *country);
            Ok([Some(*marginal), average.map(|it| it.0)])
        }
        [] => Err(FileError::new(format!(
            "No column has the marginal price of {}. Give --column one of {}.",
            options.column.as_deref().map_or("the market's country".into(), quoted),
            listed(all.iter().map(|it| table.describe(it.0)))
        ))),
        ref several => Err(FileError::new(format!(
            "Several columns could be meant: {}. Pick one with --column, or remove the others.",
            listed(several.iter().map(|it| table.describe(it.0)))
        ))),
    }
}

/// The price in its product's own unit, by the hours that its block really has.
fn converted(
    price: Decimal,
    unit: PriceUnit,
    it: &BlockRow<'_>,
    market: &Market,
    notes: &mut Vec<String>,
) -> Decimal {
    if unit == it.rules.price_unit {
        return price;
    }
    let hours = hours(&it.rules, it.block, it.date, market);
    let (price, stated, done) = match unit {
        PriceUnit::PerMw => (price.checked_div(hours).unwrap_or(price), "a block", "divided"),
        PriceUnit::PerMwHour => (price * hours, "an hour", "multiplied"),
    };
    let product = &it.product;
    add_note(
        notes,
        format!("{product}'s prices are for {stated}, and are {done} by the block's hours."),
    );
    price.round_dp(MAX_PLACES).normalize()
}

fn hours(rules: &ReserveRules, block: usize, date: Date, market: &Market) -> Decimal {
    let day = market.day(date);
    Decimal::from(rules.windows(&day)[block - 1].len()) * day.hours().value()
}

fn day(date: Date, blocks: &Blocks<'_>) -> Option<ReservePrices> {
    let [marginal, average] = [0, 1].map(|kind| {
        let prices = Vec::from_iter(blocks.iter().map(|it| Some(CapacityPrice::new(it[kind]?.0))));
        Some(prices).filter(|prices| prices.iter().any(Option::is_some))
    });
    Some(ReservePrices { date, marginal: marginal?, average: average.unwrap_or_default() })
}

fn coverage(product: &Product, days: &[ReservePrices]) -> Vec<String> {
    let (Some(first), Some(last)) = (days.first(), days.last()) else { return Vec::new() };
    let (count, blocks) = (counted(days.len(), "day"), counted(first.marginal.len(), "block"));
    let mut notes =
        vec![format!("{product}: {count} from {} to {}, of {blocks}.", first.date, last.date)];
    let missing = spans(days.windows(2).flat_map(|pair| {
        let later = std::iter::successors(Some(pair[0].date), |date| Some(date.plus_days(1)));
        later.skip(1).take_while(|&date| date < pair[1].date)
    }));
    let partial = spans(days.iter().filter(|day| day.marginal.contains(&None)).map(|day| day.date));
    for (dates, what) in [(missing, "has no prices"), (partial, "lacks some blocks")] {
        notes.extend((!dates.is_empty()).then(|| format!("{product} {what} on {dates}.")));
    }
    notes
}
