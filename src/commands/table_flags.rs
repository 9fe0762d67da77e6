//! The flags that settle what a table leaves open.

use clap::Args;
use vppflow_domain::market::Market;
use vppflow_domain::time::{Date, TimeZone};
use vppflow_files::{DateOrder, DecimalMark, Encoding, Labels, Options};

#[derive(Default, PartialEq, Args)]
#[command(next_help_heading = "Tables (an ordinary file needs none of these)")]
pub struct TableFlags {
    /// The name, part of the name or letter of the (day-ahead) price column
    #[arg(long)]
    column: Option<String>,
    /// The same for real-time prices
    #[arg(long, value_name = "COLUMN")]
    real_time_column: Option<String>,
    /// The unit of the prices, such as CNY/MWh or ct/kWh
    #[arg(long)]
    unit: Option<String>,
    /// The one sheet to read
    #[arg(long)]
    sheet: Option<String>,
    /// The day of a table that has times and no date
    #[arg(long)]
    date: Option<Date>,
    /// What comes first in a date such as 01/02/2026
    #[arg(long, value_name = "dmy|mdy|ymd")]
    date_order: Option<DateOrder>,
    /// What stands before a number's fraction
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,
    /// Which end of its interval a time names
    #[arg(long, value_name = "start|end")]
    labels: Option<Labels>,
    /// The minutes that one row or time column covers
    #[arg(long, value_name = "MINUTES")]
    interval: Option<u16>,
    /// The zone of times that have no offset
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<TimeZone>,
    /// The encoding of the text, such as gbk, shift_jis or utf-16le
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<Encoding>,
    /// A TOML file that describes the table, or the name of a built-in layout
    #[arg(long, value_name = "FILE|NAME")]
    layout: Option<String>,
}

impl TableFlags {
    /// Whether all that is given applies to any text, and so to a message too.
    pub fn suit_a_message(&self) -> bool {
        *self == Self { encoding: self.encoding, ..Self::default() }
    }

    pub fn options(self, market: Option<Market>) -> Options {
        Options {
            market,
            column: self.column,
            real_time_column: self.real_time_column,
            unit: self.unit,
            sheet: self.sheet,
            date: self.date,
            date_order: self.date_order,
            decimal: self.decimal,
            labels: self.labels,
            interval_minutes: self.interval,
            time_zone: self.time_zone,
            encoding: self.encoding,
            layout: self.layout,
            ..Options::default()
        }
    }
}

/// For a market in which being long and being short have a price each.
#[derive(Default, PartialEq, Args)]
pub struct SideFlags {
    /// The column of what a surplus is paid, where a deficit has its own price
    #[arg(long, value_name = "COLUMN")]
    long_column: Option<String>,
    /// The column of what a deficit costs
    #[arg(long, value_name = "COLUMN")]
    short_column: Option<String>,
}

impl SideFlags {
    pub fn over(self, options: Options) -> Options {
        Options { long_column: self.long_column, short_column: self.short_column, ..options }
    }
}
