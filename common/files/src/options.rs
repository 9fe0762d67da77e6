//! What a user can settle when a file leaves it open.

use std::str::FromStr;

use serde::Deserialize;
use vppflow_domain::id::Id;
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::time::{Date, TimeZone};

use crate::{Encoding, FileError};

/// Each field has the flag by which messages name it. An ordinary file needs none. A layout can
/// hold those that describe the file, and not what is to become of it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// `--market`: the market whose days the file is cut into, and whose currency it must have.
    #[serde(skip)]
    pub market: Option<Market>,
    /// `--column`: the name, part of the name or letter of the (day-ahead) price column.
    pub column: Option<String>,
    /// `--real-time-column`: the same for real-time prices.
    pub real_time_column: Option<String>,
    /// `--long-column`: the same for what a surplus is paid, where a deficit has its own price.
    pub long_column: Option<String>,
    /// `--short-column`: the same for what a deficit costs.
    pub short_column: Option<String>,
    /// `--product`: what the table is about, unless that is the day-ahead auction.
    #[serde(skip)]
    pub product: Option<Product>,
    /// `--quantity-column`: the same for the quantity of an award, a contract or a meter.
    pub quantity_column: Option<String>,
    /// `--unit`: the unit of the prices, such as `CNY/MWh` or `ct/kWh`.
    pub unit: Option<String>,
    /// `--quantity-unit`: such as `kW` or `MWh`.
    pub quantity_unit: Option<String>,
    /// `--positive`
    pub positive: Option<Positive>,
    /// `--cumulative`: a site's readings are those of a register, whatever their heading.
    pub cumulative: bool,
    /// `--resource`: whose readings a table has.
    #[serde(skip)]
    pub resource: Option<Id>,
    /// The sites or resources that there are, if the reader knows them. A lone column may then be
    /// headed with one, and a notice of availability must name one.
    #[serde(skip)]
    pub sites: Vec<Id>,
    /// `--event`: a site's readings are kept out of baselines.
    #[serde(skip)]
    pub event: bool,
    /// `--amount-column`: the columns of a statement that add up to its amounts.
    #[serde(skip)]
    pub amount_columns: Vec<String>,
    /// `--positive`, for a statement.
    #[serde(skip)]
    pub sign: Option<Sign>,
    /// `--sheet`: the one sheet to read.
    pub sheet: Option<String>,
    /// `--date`: the day of a table that has times and no date.
    #[serde(skip)]
    pub date: Option<Date>,
    /// `--date-order`
    pub date_order: Option<DateOrder>,
    /// `--decimal`
    pub decimal: Option<DecimalMark>,
    /// `--labels`
    pub labels: Option<Labels>,
    /// `--interval`: the minutes that one row or time column covers.
    #[serde(rename = "interval")]
    pub interval_minutes: Option<u16>,
    /// `--time-zone`: the zone of times that are written without an offset.
    pub time_zone: Option<TimeZone>,
    /// `--encoding`
    pub encoding: Option<Encoding>,
    /// `--layout`: the name of a built-in layout, or the path of a file with one.
    #[serde(skip)]
    pub layout: Option<String>,
}

impl Options {
    /// These options, with what they leave open taken from a layout's.
    pub(crate) fn over(mut self, saved: &Self) -> Self {
        macro_rules! fill {
            ($($field:ident)+) => { $(self.$field = self.$field.or(saved.$field.clone());)+ };
        }
        fill!(column real_time_column quantity_column unit quantity_unit positive sheet);
        fill!(long_column short_column date_order decimal labels interval_minutes time_zone encoding);
        self.cumulative |= saved.cumulative;
        self
    }
}

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] #[serde(rename = $text)] $variant),+
        }

        impl FromStr for $name {
            type Err = FileError;
            fn from_str(text: &str) -> Result<Self, FileError> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(FileError::new(format!("Give {}.", [$($text),+].join(" or ")))),
                }
            }
        }
    };
}

choice!(
    /// What comes first in a date such as 01/02/2026.
    DateOrder { DayFirst = "dmy", MonthFirst = "mdy", YearFirst = "ymd" }
);
choice!(
    /// What stands between a number's whole part and its fraction.
    DecimalMark { Point = "point", Comma = "comma" }
);
choice!(
    /// Which end of its interval a time names.
    Labels { Start = "start", End = "end" }
);
choice!(
    /// What a positive quantity in a table stands for.
    Positive { Delivery = "delivery", Consumption = "consumption" }
);
choice!(
    /// What a positive amount in a statement is for the pool.
    Sign { Income = "income", Cost = "cost" }
);
