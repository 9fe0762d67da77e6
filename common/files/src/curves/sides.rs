//! The words for each direction, and the columns that mark rows with them.

use std::collections::{HashMap, HashSet};

use super::keys::{self, Role};
use crate::Positive;
use crate::sheet::Row;
use crate::table::Table;
use crate::words::{Terms, Words};

/// The numbers are OBIS codes of meters.
pub const CONSUMPTION: Terms = " buy |bought|purchase|consum|consomm| import | imports \
    | imported | charg|withdraw|offtake|afname|soutirage|grid supply| kauf |einkauf|bezug\
    |verbrauch|entnahme| lade| ladung |买|购|用电|充电| 充 |下网|受电|正向| 1 8 0 | 1 8 1 \
    | 1 8 2 | 1 29 0 ";
pub const DELIVERY: Terms = " sell | sold | sale | export | exports | exported |feedin| feed in \
    |generat|production|inject|injeç|vertid|teruglever|discharg|verkauf|einspeis|entlad|卖|售|上网|发电|放电| 放 |反向\
    | 2 8 0 | 2 8 1 | 2 8 2 | 2 29 0 ";
/// Of buying and of selling. One letter alone may be anything, such as a phase or a status.
const INITIALS: [[&str; 2]; 2] = [["b", "s"], ["k", "v"]];

/// A longer text is a remark, and no mark.
const MAX_WORDS: usize = 2;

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
            let buying = words.has(CONSUMPTION) || buys.contains(&words.joined());
            let selling = words.has(DELIVERY) || sells.contains(&words.joined());
            let side = if buying { Positive::Consumption } else { Positive::Delivery };
            (buying != selling && words.iter().count() <= MAX_WORDS).then_some((text, side))
        };
        let meanings: HashMap<_, _> = values.iter().filter_map(meaning).collect();
        (!meanings.is_empty()).then_some(Self { column, meanings })
    }

    pub fn of_row(&self, row: &Row) -> Option<Positive> {
        self.meanings.get(row.text(self.column)).copied()
    }
}
