//! The columns that tell one curve's rows from another's, such as an area or a resource.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::cell::is_figure;
use crate::layout::lists;
use crate::sheet::Row;
use crate::table::{Table, mostly};
use crate::unit::Unit;
use crate::words::{Terms, Words};

/// What a column of text says of its rows, where an input depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Resource,
    Connection,
    Side,
    Contract,
    Replaces,
    Digest,
    /// One of a meter's channels, which add up.
    Channel,
}

const ROLES: &[(Role, Terms)] = &[
    (
        Role::Resource,
        "resource|resourceid|asset|assetid|ressource|资源|资源编号|资源id|site|siteid|户号|站点|站点编号|场站|standort",
    ),
    (
        Role::Side,
        "side|direction|buysell|bs|kaufverkauf|richtung|方向|买卖方向|交易方向|drcr|debitcredit|sollhaben|借贷|收支",
    ),
    (Role::Contract, "contractid|contractno|vertragsnummer|合同编号|合约编号"),
    (Role::Connection, "connection|connectionid|并网点"),
    (Role::Replaces, "replaces"),
    (Role::Digest, "bidproposaldigest"),
    (Role::Channel, "datastream"),
];

/// Columns whose values part curves even if no time is given twice.
const PARTING: Terms = "area|biddingzone|pricearea|zone|node|nodeid|pnodeid|region|regionid\
    |country|sequence|unit|currency|einheit|节点|节点名称|地区|省份|单位";
/// The last word of a heading over names, even if they are written in digits.
const IDENTIFIER: Terms = " id | no | nr | number |nummer| code | ean | serial | mpan | nmi \
    | prm | cups | index | contador | compteur |编号|序号|表号|编码";
const STAGES: Terms = "dayahead|realtime|intraday|日前|实时|日内| da | rt ";

/// The value that a curve's rows have in a column of text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub role: Option<Role>,
    pub value: String,
}

impl Key {
    pub fn at(table: &Table<'_>, row: &Row, column: usize) -> Self {
        Self { role: role(&Words::of(table.name(column))), value: row.text(column).to_owned() }
    }
}

pub fn role(heading: &Words) -> Option<Role> {
    ROLES.iter().find(|(_, names)| heading.is(names)).map(|&(role, _)| role)
}

/// Whether a column describes rows, as opposed to measuring something.
pub fn is_text(table: &Table<'_>, column: usize) -> bool {
    let heading = Words::of(table.name(column));
    let names_rows = heading.ends_with(IDENTIFIER)
        && !heading.has("price|preis")
        && Unit::named_in(&table.headings[column]).measure.is_none();
    role(&heading).is_some()
        || heading.is(PARTING)
        || names_rows
        || mostly(table.body, column, is_a_long_number)
        || lists(&table.sheet.layout.keys, table.name(column))
        || !mostly(table.body, column, is_figure)
}

/// No figure has as many digits as the number of a meter or a delivery point.
fn is_a_long_number(text: &str) -> bool {
    text.len() > 10 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a column of text parts curves. Each row comes with its time.
pub fn parts_curves<T: Eq + Hash>(table: &Table<'_>, column: usize, rows: &[(T, &Row)]) -> bool {
    let heading = Words::of(table.name(column));
    let values: HashSet<&str> = rows.iter().map(|(_, row)| row.text(column)).collect();
    if role(&heading).is_some() {
        return true;
    }
    let is_constant = values.iter().filter(|value| !value.is_empty()).count() < 2;
    let named = &table.sheet.layout.keys;
    if !named.is_empty() {
        return !is_constant && lists(named, table.name(column));
    }
    let is_a_row_id = values.len() == rows.len() && rows.iter().any(|(time, _)| *time != rows[0].0);
    if !is_constant
        && (heading.is(PARTING) || values.iter().all(|value| Words::of(value).has(STAGES)))
    {
        return true;
    }
    let mut first_at = HashMap::new();
    let differing = rows.iter().filter(|(time, row)| {
        *first_at.entry(time).or_insert(row.text(column)) != row.text(column)
    });
    // A few rows differ where one was exported twice, or where clocks go back.
    !is_a_row_id && differing.count() * 10 > first_at.len()
}
