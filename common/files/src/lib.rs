//! The tables that people save, in and out.
//!
//! Reading has four steps. `sheet` turns bytes into rows of cells, `curves` pairs each figure
//! with its time, `days` lays those on the intervals of each day, and [`prices`] or [`inputs`]
//! picks the curves that it needs. Each says in a note what it understood. A `layout` is a data
//! file that tells them what one publisher's tables leave unsaid. Tables of reserve have blocks in
//! place of times, and `blocks` stands for the second and third step.

mod blocks;
mod cell;
mod curves;
mod days;
mod error;
pub mod export;
pub mod inputs;
pub mod intraday_prices;
mod layout;
pub mod message;
mod named_zone;
mod notation;
mod options;
pub mod prices;
pub mod reconcile;
pub mod reserve_prices;
mod sheet;
mod source;
mod stated;
mod table;
mod text;
mod unit;
mod wording;
mod words;

pub use error::FileError;
pub use options::{DateOrder, DecimalMark, Labels, Options, Positive, Sign};
pub use text::{Encoding, MAX_FILE_BYTES, decode, open_lines, read_long_text, read_text};
