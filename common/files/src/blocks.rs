//! Tables of reserve, in which each row is about one block of one day.
//!
//! A row names its block as regelleistung.net does (`aFRR` and `POS_04_08`), or by one of the
//! market's products and a number (`AFRR_UP` and `2`).

use rust_decimal::Decimal;
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::refusal::quoted;
use vppflow_domain::reserve::{Direction, PriceUnit, ReserveRules};
use vppflow_domain::time::Date;

use crate::cell::number::is_number;
use crate::cell::when::When;
use crate::error::Faults;
use crate::notation::{Notation, date_at, order_of};
use crate::sheet::{Place, Row, Sheet};
use crate::table::{MAX_TITLE_ROWS, Table, says_total};
use crate::unit::{Unit, check_currency};
use crate::wording::{add_note, listed};
use crate::words::{Terms, Words};
use crate::{DateOrder, FileError, Options};

const DATE: Terms = "datefrom|date|marketdate|deliverydate|deliveryday|datum|datumvon|liefertag";
const LAST_DATE: Terms = "dateto|datumbis";
const RESERVE: Terms = "typeofreserves|producttype";
const PRODUCT: Terms = "product|productname|produkt";
const BLOCK: Terms = "block|blocknumber";
const BY_THE_HOUR: Terms = " mw h | mw hour | mw per h | mw per hour | mw and hour |mwh ";

/// How regelleistung.net starts a block's name, and how a product's name ends for that direction.
const DIRECTIONS: [(Direction, &str, &str); 3] = [
    (Direction::Up, "POS", "_UP"),
    (Direction::Down, "NEG", "_DOWN"),
    (Direction::Both, "NEGPOS", ""),
];

pub struct BlockTable<'a> {
    pub table: Table<'a>,
    pub rows: Vec<BlockRow<'a>>,
}

pub struct BlockRow<'a> {
    pub row: &'a Row,
    pub date: Date,
    pub product: Product,
    pub rules: ReserveRules,
    /// From 1.
    pub block: usize,
}

/// A column of figures.
#[derive(Clone, Copy)]
pub struct Figures<'a> {
    sheet: &'a Sheet,
    column: usize,
    notation: Notation,
}

/// regelleistung.net's name of a block, such as `POS_04_08`.
pub fn name(rules: &ReserveRules, block: usize) -> String {
    let way = DIRECTIONS.iter().find(|it| it.0 == rules.direction).map_or("", |it| it.1);
    let hours = usize::from(rules.block_hours);
    format!("{way}_{:02}_{:02}", (block - 1) * hours, block * hours)
}

/// `AFRR_UP`, for regelleistung.net's `aFRR` and a block such as `POS_04_08`.
pub fn product_name(reserve: &str, block: &str) -> Option<String> {
    let way = DIRECTIONS.iter().find(|it| block.split('_').next() == Some(it.1))?;
    Some(capitals(reserve) + way.2)
}

pub fn reserve<'m>(
    market: &'m Market,
    name: &str,
) -> Result<(&'m Product, ReserveRules), FileError> {
    let all = || market.products.iter().filter_map(|(product, it)| Some((product, it.reserve?)));
    all().find(|it| it.0.as_str() == name).ok_or_else(|| {
        let known = listed(all().map(|it| it.0));
        FileError::new(format!(
            "The market {} has no reserve {}. It has {}. Check the market, or describe the product \
             in `market.products`.",
            market.profile,
            quoted(name),
            if known.is_empty() { "none" } else { &known },
        ))
    })
}

/// The sheet's table, if it has a column of blocks or of products.
pub fn table(sheet: &Sheet) -> Option<Table<'_>> {
    let has = |row: &Row, terms| row.filled().any(|(_, text)| Words::of(text).is(terms));
    let mut top = sheet.rows.iter().take(MAX_TITLE_ROWS);
    Some(Table::named_by(sheet, top.position(|row| has(row, PRODUCT) || has(row, BLOCK))?))
}

/// The first column whose whole name is one of the terms.
pub fn column(table: &Table<'_>, terms: Terms) -> Option<usize> {
    (0..table.headings.len()).find(|&at| Words::of(table.name(at)).is(terms))
}

impl<'a> BlockTable<'a> {
    pub fn read(
        table: Table<'a>,
        market: &Market,
        options: &Options,
        notes: &mut Vec<String>,
    ) -> Result<Self, FileError> {
        let (mut rows, mut faults) = (Vec::new(), Faults::default());
        let dates = column(&table, DATE);
        let mut wanted = table.wanted_rows()?;
        wanted.retain(|row| {
            let is_dated = dates.is_some_and(|at| When::parse_or_count(row.text(at)).is_some());
            let is_remark = row.filled().count() == 1 || row.filled().any(|it| says_total(it.1));
            if is_remark && !is_dated {
                add_note(notes, format!("Left out row {}, as a total or a remark.", row.number));
            }
            is_dated || !is_remark
        });
        let order = match options.date_order {
            Some(order) => Some(order),
            None => order_of(wanted.iter().filter_map(|row| {
                let place = table.sheet.place(row, dates?);
                Some((When::parse(place.text())?.date?, place))
            }))?,
        };
        let columns = Columns {
            sheet: table.sheet,
            dates: [dates, column(&table, LAST_DATE)],
            order: order.unwrap_or(DateOrder::YearFirst),
            reserve: column(&table, RESERVE),
            product: column(&table, PRODUCT),
            block: column(&table, BLOCK),
        };
        for row in wanted {
            let read = table.check_width(row).and_then(|()| {
                FileError::both(columns.date(row, options), columns.block(row, market, options))
            });
            if let Some((date, (product, rules, block))) = faults.keep(read) {
                rows.push(BlockRow { row, date, product, rules, block });
            }
        }
        faults.check().map(|()| Self { table, rows })
    }

    pub fn figures(&self, column: usize, options: &Options) -> Figures<'a> {
        let (sheet, unit) = (self.table.sheet, Unit::named_in(&self.table.headings[column]));
        let places = self.rows.iter().map(|it| sheet.place(it.row, column));
        Figures { sheet, column, notation: Notation::of(places, options.decimal, unit) }
    }

    /// What a column's prices are for, by its heading or else by `--unit`.
    pub fn price_unit(
        &self,
        column: usize,
        market: &Market,
        options: &Options,
    ) -> Result<PriceUnit, FileError> {
        let heading = &self.table.headings[column];
        let at_fault = |cause| FileError::new(format!("{} {cause}", self.table.describe(column)));
        let mut stated = Vec::new();
        for text in [Some(heading), options.unit.as_ref()].into_iter().flatten() {
            let (unit, words) = (Unit::named_in(text), Words::of(text));
            check_currency(unit.currency(Some(market)), market)?;
            if unit.coin_exponent() != 0 || unit.measure.is_some_and(|it| it.exponent != 0) {
                return Err(at_fault("is not in whole money for a MW. Convert it."));
            }
            if words.has(BY_THE_HOUR) {
                stated.push(PriceUnit::PerMwHour);
            } else if words.ends_with(" mw | mw block | mw per block ") {
                stated.push(PriceUnit::PerMw);
            }
        }
        match stated[..] {
            [] => Err(at_fault(
                "may be for an hour or for the block. Pass --unit EUR/MW/h, or EUR/MW for the block.",
            )),
            [own, given] if own != given => Err(at_fault(
                "has another unit than --unit. Leave the flag out, or correct the file.",
            )),
            [unit, ..] => Ok(unit),
        }
    }
}

impl<'a> Figures<'a> {
    pub fn place(&self, it: &BlockRow<'a>) -> Place<'a> {
        self.sheet.place(it.row, self.column)
    }

    pub fn read(&self, it: &BlockRow<'a>) -> Result<Option<Decimal>, FileError> {
        self.notation.read(self.place(it))
    }
}

/// Those that say which block a row is about.
struct Columns<'a> {
    sheet: &'a Sheet,
    /// The first day of delivery, and the last.
    dates: [Option<usize>; 2],
    order: DateOrder,
    reserve: Option<usize>,
    product: Option<usize>,
    block: Option<usize>,
}

impl Columns<'_> {
    fn date(&self, row: &Row, options: &Options) -> Result<Date, FileError> {
        let [first, last] = self.dates.map(|at| at.map(|at| self.sheet.place(row, at)));
        let Some(first) = first else {
            let cause = "The table has no dates. Add a column \"date\", or pass --date.";
            return options.date.ok_or_else(|| FileError::new(cause));
        };
        let read = |place: Place<'_>| {
            let no_date = || place.fault("is not a date such as 2026-03-15. Correct it.");
            let written = When::parse_or_count(place.text()).and_then(|when| when.date);
            let date = date_at(place, written.ok_or_else(no_date)?, self.order)?;
            Date::from_civil(date).ok_or_else(no_date)
        };
        let date = read(first)?;
        match last {
            Some(last) if read(last)? != date => {
                Err(last.fault("ends a tender of several days. Keep only the daily ones."))
            }
            _ => Ok(date),
        }
    }

    fn block(
        &self,
        row: &Row,
        market: &Market,
        options: &Options,
    ) -> Result<(Product, ReserveRules, usize), FileError> {
        let place = self.sheet.place(row, self.block.or(self.product).unwrap_or_default());
        let text = capitals(place.text());
        let cell = |at: Option<usize>| at.map(|at| capitals(row.text(at)));
        let own = match (cell(self.block.and(self.product)), cell(self.reserve)) {
            (None, Some(reserve)) => Some(product_name(&reserve, &text).ok_or_else(|| {
                place.fault("is not a block's name such as POS_00_04. Correct it.")
            })?),
            (own, _) => own,
        };
        let given = options.product.as_ref().map(Product::to_string);
        if let Some((own, given)) = own.as_ref().zip(given.as_ref()).filter(|it| it.0 != it.1) {
            let cause = format!(
                "The file has {}, and --product says {given}. Leave the flag out.",
                quoted(own)
            );
            return Err(FileError::new(cause));
        }
        let name = own.or(given).ok_or_else(|| {
            FileError::new("The table does not say which reserve it is about. Pass --product.")
        })?;
        let (product, rules) = reserve(market, &name)?;
        let number = place.text().strip_suffix(".0").unwrap_or(place.text());
        let is_it = |&block: &usize| match is_number(number) {
            true => self.block.is_some() && number.parse() == Ok(block),
            false => text == self::name(&rules, block),
        };
        let block = (1..=rules.block_count()).find(is_it).ok_or_else(|| {
            place.fault(format_args!(
                "is no block of {product}. Write a name such as {}, or 1 to {} in a column \"block\".",
                self::name(&rules, 1),
                rules.block_count()
            ))
        })?;
        Ok((product.clone(), rules, block))
    }
}

/// `aFRR up` as `AFRR_UP`.
fn capitals(text: &str) -> String {
    text.to_uppercase().replace([' ', '-'], "_")
}
