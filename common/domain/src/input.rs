//! The bodies of inputs, less the `id` and `received_at` that every one has.
//!
//! What people write refuses unknown fields, so that a misspelt bound cannot mean "no bound".
//! What machines send may carry more at its top level.

mod archive_notice;
mod market_choice;
mod metering;
mod operation;
mod setup;
mod telemetry;
mod trading;

pub use archive_notice::ArchiveNotice;
pub use market_choice::{MarketChoice, MarketOverrides};
pub use metering::*;
pub use operation::*;
pub use setup::*;
pub use telemetry::*;
pub use trading::*;

pub use crate::narration::Narration;
pub use crate::power_forecast::PowerForecast;
