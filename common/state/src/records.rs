//! What a pool keeps. `tables.rs` says what each record is looked up by.

mod accounts;
mod commands;
mod governance;
mod mentions;
mod meters;
mod plant;
mod proposals;
mod reviews;
mod trading_day;

pub use accounts::*;
pub use commands::*;
pub use governance::*;
pub use mentions::*;
pub use meters::*;
pub use plant::*;
pub use proposals::*;
pub use reviews::*;
pub use trading_day::*;
