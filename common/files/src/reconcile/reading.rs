//! Reads an exchange's statement: an amount for each interval, or for each day.

use std::collections::BTreeMap;
use std::path::Path;

use rust_decimal::Decimal;
use vppflow_domain::settlement::SettledInterval;
use vppflow_domain::time::Date;
use vppflow_domain::units::Money;

use crate::curves::{self, Curve, Role};
use crate::days::{self, DaySeries, Days};
use crate::inputs::{AWARDED, CONTRACTED, METERED, direction, power};
use crate::notation::Notation;
use crate::prices::choice::{self, Stage};
use crate::prices::column;
use crate::unit::check_currency;
use crate::unit::{Unit, shifted};
use crate::wording::add_note;
use crate::words::{Terms, Words};
use crate::{FileError, Options, Positive, Sign, source};

const FLAG: &str = "--amount-column";

const AMOUNT: Terms = "amount|total|income|revenue|payment| fee | fees |penalt|settle|charge\
    |betrag|erlös|summe|gesamt|金额|电费|费用|收入|收益|合计";
const WHOLE: Terms = "total| net |netto| sum |summe|gesamt|合计|总|净";
/// Words of an amount that is only a part of what is settled.
const PART: Terms = "contract|dayahead|realtime|imbalance| da | rt | fee | fees |penalt|vertrag\
    |合同|合约|中长期|日前|实时|偏差|考核";
/// Words of a figure that is not a period's own amount, whatever else its heading says.
const OTHER: Terms = "电量|volume|quantity|累计|cumulative|kumul|todate|balance|brutto";
/// Multiples of a currency, by their power of ten.
const MULTIPLES: &[(i8, Terms)] =
    &[(4, "万元"), (3, "千元| teur | keur | k eur |thousand"), (6, "million| mio ")];

/// A figure that may explain why an amount differs.
#[derive(Debug)]
pub(super) struct Column {
    pub name: &'static str,
    pub is_price: bool,
    pub ours: fn(&SettledInterval) -> Option<Decimal>,
    is_meant: fn(&Curve<'_>) -> bool,
}

static COLUMNS: [Column; 5] = [
    Column {
        name: "contracted_mwh",
        is_price: false,
        ours: |it| Some(it.contracted_mwh.value()),
        is_meant: |curve| is_quantity(curve, CONTRACTED),
    },
    Column {
        name: "awarded_mwh",
        is_price: false,
        ours: |it| Some(it.awarded_mwh.value()),
        is_meant: |curve| is_quantity(curve, AWARDED) || is_quantity(curve, "dayahead|日前"),
    },
    Column {
        name: "metered_mwh",
        is_price: false,
        ours: |it| Some(it.metered_mwh.value()),
        is_meant: |curve| is_quantity(curve, METERED),
    },
    Column {
        name: "day_ahead_price_per_mwh",
        is_price: true,
        ours: |it| Some(it.day_ahead_price_per_mwh?.value()),
        is_meant: |curve| choice::is_price(curve) && choice::stage(curve) == Some(Stage::DayAhead),
    },
    Column {
        name: "real_time_price_per_mwh",
        is_price: true,
        ours: |it| Some(it.real_time_price_per_mwh.value()),
        is_meant: |curve| choice::is_price(curve) && choice::stage(curve) == Some(Stage::RealTime),
    },
];

#[derive(Debug)]
pub struct ExchangeStatement {
    pub(super) days: BTreeMap<Date, Stated>,
    pub(super) notes: Vec<String>,
}

#[derive(Debug)]
pub(super) enum Stated {
    Total(Money),
    Intervals(StatedDay),
}

/// Amounts and energies are rates for an hour, so that any interval's share can be taken.
#[derive(Debug)]
pub(super) struct StatedDay {
    pub amount: DaySeries,
    pub figures: Vec<(&'static Column, DaySeries)>,
}

impl Stated {
    pub(super) fn total(&self) -> Money {
        match self {
            Self::Total(total) => *total,
            Self::Intervals(StatedDay { amount, .. }) => {
                let rates: Decimal = amount.values.iter().flatten().sum();
                Money::new(rates * Decimal::from(amount.interval_minutes) / Decimal::from(60))
            }
        }
    }
}

/// `options.market` should be the pool's.
pub fn read(path: &Path, options: &Options) -> Result<ExchangeStatement, FileError> {
    let (days, notes) =
        source::read(path, options, |sheets, options, notes| match curves::has_times(sheets) {
            true => by_interval(&joined(curves::find(sheets, options, notes)?), options, notes),
            false => by_day(&joined(curves::find_by_day(sheets, options, notes)?), options, notes),
        })?;
    Ok(ExchangeStatement { days, notes })
}

fn joined(curves: Vec<Curve<'_>>) -> Vec<Curve<'_>> {
    curves::joined(curves, |_| ())
}

/// A column of amounts.
struct Amounts<'c, 'a> {
    curve: &'c Curve<'a>,
    unit: Unit,
    /// Turns a figure into income in the market's currency.
    factor: Decimal,
}

/// The columns whose sum is the amount.
fn amounts<'c, 'a>(
    all: &'c [Curve<'a>],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Amounts<'c, 'a>>, FileError> {
    direction::check_one_side(all)?;
    if let Some(curve) =
        all.iter().find(|it| it.key(Role::Side).is_some() && options.sign.is_none())
    {
        let cause = "Rows are marked with a side, so their sign is open. Pass --positive income or --positive cost.";
        return Err(curve.fault(cause));
    }
    let named = options.amount_columns.iter().map(|name| curves::named(all, FLAG, name));
    let mut choices = named.collect::<Result<Vec<_>, _>>()?;
    if choices.is_empty() {
        choices.push(likeliest_amounts(all));
    }
    let column = |found: Vec<&'c Curve<'a>>| {
        let curve = curves::sole(&found, FLAG)?.ok_or_else(|| {
            FileError::new(format!(
                "No column holds the whole amount. Give {FLAG} one of {}, or several to add up.",
                curves::names(all)
            ))
        })?;
        let remarks = curve.context.remarks.iter().filter(|_| {
            !curve.unit().is_money() && Words::of(&curve.label()).first_of(MULTIPLES).is_none()
        });
        let remark = remarks.map(String::as_str).find(|remark| {
            is_money(Unit::named_in(remark)) || Words::of(remark).first_of(MULTIPLES).is_some()
        });
        let said = format!("{} | {}", curve.label(), remark.unwrap_or_default());
        let unit = Unit::named_in(&said).or(curve.unit());
        if let Some(market) = &options.market {
            check_currency(unit.currency(Some(market)), market)?;
            curve.context.stated.check_currency(market)?;
        }
        let size = shifted(
            Decimal::ONE,
            Words::of(&said).first_of(MULTIPLES).unwrap_or(unit.coin_exponent()),
        );
        let factor = if options.sign == Some(Sign::Cost) { -size } else { size }.normalize();
        let how = if factor == Decimal::ONE { String::new() } else { format!(" times {factor}") };
        notes.push(format!(
            "Amounts come from {:?}{how}; positive is the pool's income.",
            curve.name()
        ));
        Ok(Amounts { curve, unit, factor })
    };
    let taken = choices.into_iter().map(column).collect::<Result<Vec<_>, _>>()?;
    let is_left = |curve: &&Curve<'_>| {
        is_amount(curve) && !taken.iter().any(|it| std::ptr::eq(it.curve, *curve))
    };
    if all.iter().any(|curve| is_left(&curve)) {
        let names = curves::names(all.iter().filter(is_left));
        notes.push(format!(
            "These amounts are NOT compared: {names}. Give {FLAG} for each that counts."
        ));
    }
    Ok(taken)
}

fn is_amount(curve: &Curve<'_>) -> bool {
    let (words, unit) = (Words::of(&curve.label()), curve.unit());
    let is_plain = curve.heading.is_empty() && curve.keys.is_empty();
    (is_plain || is_money(unit) || words.has(AMOUNT) && unit.measure.is_none())
        && !choice::is_price(curve)
        && !words.has(OTHER)
        && !words.is("totalenergy|energytotal|netenergy")
}

fn is_money(unit: Unit) -> bool {
    unit.is_money() && unit.measure.is_none()
}

fn likeliest_amounts<'c, 'a>(all: &'c [Curve<'a>]) -> Vec<&'c Curve<'a>> {
    let says = |curve: &Curve<'_>, terms| Words::of(&curve.label()).has(terms);
    let mut found: Vec<_> = all.iter().filter(|it| is_amount(it) && !says(it, PART)).collect();
    curves::prefer(&mut found, |curve| says(curve, WHOLE));
    found
}

fn is_quantity(curve: &Curve<'_>, terms: Terms) -> bool {
    let words = Words::of(&curve.label());
    choice::may_be_quantity(curve)
        && words.has(terms)
        && !words.has("偏差|deviation| diff ")
        && (curve.unit().measure.is_some() || !words.has(AMOUNT))
}

fn by_day(
    all: &[Curve<'_>],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<Date, Stated>, FileError> {
    let mut totals = BTreeMap::<Date, Money>::new();
    for Amounts { curve, unit, factor } in amounts(all, options, notes)? {
        let (notation, mut seen) =
            (Notation::of(curve.places(), options.decimal, unit), BTreeMap::new());
        for point in curve.points() {
            let (Some(amount), Some(date)) =
                (notation.read(point.place)?, Date::from_civil(point.date))
            else {
                continue;
            };
            if let Some(earlier) = seen.insert(date, point.place) {
                return Err(point.place.fault(format_args!(
                    "is a second amount for {date}, after {earlier}. Give each day one row, or each row a time."
                )));
            }
            *totals.entry(date).or_default() += Money::new(amount * factor);
        }
    }
    Ok(totals.into_iter().map(|(date, total)| (date, Stated::Total(total))).collect())
}

fn by_interval(
    all: &[Curve<'_>],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<Date, Stated>, FileError> {
    let mut stated = BTreeMap::<Date, StatedDay>::new();
    for Amounts { curve, unit, factor } in amounts(all, options, notes)? {
        let rate = |amount, minutes: u16| amount * factor * Decimal::from(60 / minutes);
        let read = days::lay(curve, unit, rate, options.market.as_ref(), options)?;
        read.notes.into_iter().for_each(|note| add_note(notes, note));
        for day in read.days.into_iter().filter(days::has_values) {
            match stated.get_mut(&day.date) {
                None => {
                    drop(stated.insert(day.date, StatedDay { amount: day, figures: Vec::new() }))
                }
                Some(sum) => add_to(&mut sum.amount, &day, curve)?,
            }
        }
    }
    for column in &COLUMNS {
        for day in explanation(column, all, options, notes).into_iter().flat_map(|read| read.days) {
            stated.entry(day.date).and_modify(|stated| stated.figures.push((column, day)));
        }
    }
    Ok(stated.into_iter().map(|(date, day)| (date, Stated::Intervals(day))).collect())
}

fn add_to(sum: &mut DaySeries, part: &DaySeries, curve: &Curve<'_>) -> Result<(), FileError> {
    if sum.values.len() != part.values.len() {
        return Err(FileError::new(format!(
            "{:?} has other intervals on {} than the columns before it. Give {FLAG} columns of one table.",
            curve.name(),
            part.date
        )));
    }
    for (sum, &part) in sum.values.iter_mut().zip(&part.values) {
        *sum = [*sum, part].into_iter().flatten().reduce(|sum, part| sum + part);
    }
    Ok(())
}

/// A column that cannot be read costs only its explanations, and a note says so.
fn explanation(
    column: &Column,
    all: &[Curve<'_>],
    options: &Options,
    notes: &mut Vec<String>,
) -> Option<Days> {
    let mut found = all.iter().filter(|curve| (column.is_meant)(curve));
    let curve = found.next().filter(|_| found.next().is_none())?;
    let positive = options.sign.map(|sign| match sign {
        Sign::Income => Positive::Delivery,
        Sign::Cost => Positive::Consumption,
    });
    let read = match column.is_price {
        true => column::read("Prices", curve, options.market.as_ref(), options),
        false => {
            power::read(&[curve], Positive::Delivery, &Options { positive, ..options.clone() })
        }
    };
    read.map_err(|error| notes.push(format!("{:?} is not compared: {error}", curve.name()))).ok()
}
