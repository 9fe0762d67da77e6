//! Columns that mark each row as buying or selling, whatever their heading.

use std::collections::{HashMap, HashSet};

use super::keys::{self, Role};
use crate::Positive;
use crate::sheet::Row;
use crate::table::Table;
use crate::words::{Terms, Words};

const BUYING: Terms = &[
    "buy",
    "bought",
    "purchase",
    "charge",
    "charging",
    "import",
    "consumption",
    "kauf",
    "einkauf",
    "bezug",
    "laden",
    "entnahme",
    "买",
    "买入",
    "买方",
    "购",
    "购入",
    "购电",
    "充",
    "充电",
    "用电",
    "下网",
];
const SELLING: Terms = &[
    "sell",
    "sold",
    "sale",
    "discharge",
    "discharging",
    "export",
    "generation",
    "verkauf",
    "einspeisung",
    "entladen",
    "卖",
    "卖出",
    "卖方",
    "售",
    "售出",
    "售电",
    "放",
    "放电",
    "发电",
    "上网",
];
/// Of buying and of selling. One letter alone may be anything, such as a phase or a status.
const INITIALS: [[&str; 2]; 2] = [["b", "s"], ["k", "v"]];

/// The marks of one column.
pub struct Sides<'a> {
    column: usize,
    meanings: HashMap<&'a str, Positive>,
}

impl<'a> Sides<'a> {
    /// `None` if no row of that column of text has a mark.
    pub fn of(table: &Table<'a>, column: usize) -> Option<Self> {
        let role = keys::role(&Words::of(table.name(column)));
        if role.is_some_and(|role| role != Role::Side) {
            return None;
        }
        let values: HashSet<&str> = table.body.iter().map(|row| row.text(column)).collect();
        let has = |initial: &&str| values.iter().any(|it| it.eq_ignore_ascii_case(initial));
        let initials = INITIALS.iter().filter(|pair| role.is_some() || pair.iter().all(has));
        let (buys, sells): (Vec<_>, Vec<_>) = initials.map(|&[buy, sell]| (buy, sell)).unzip();
        let meaning = |&text: &&'a str| {
            let words = Words::of(text);
            let is =
                |terms, initials: &[&str]| words.is(terms) || initials.contains(&words.joined());
            let selling = is(SELLING, &sells).then_some(Positive::Delivery);
            Some((text, is(BUYING, &buys).then_some(Positive::Consumption).or(selling)?))
        };
        let meanings: HashMap<_, _> = values.iter().filter_map(meaning).collect();
        (!meanings.is_empty()).then_some(Self { column, meanings })
    }

    pub fn of_row(&self, row: &Row) -> Option<Positive> {
        self.meanings.get(row.text(self.column)).copied()
    }
}
