//! The output of PV resources and the load at connections, forecast from their meters.

mod load;
mod median;
mod output;
mod sun;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::units::Mw;

pub use load::load;
pub use output::{output, outputs};
pub use sun::clear_sky;

/// What one meter read on an earlier day. A history is a list of these, latest first.
#[derive(Clone, Copy, Debug)]
pub struct MeteredDay<'a> {
    pub day: &'a MarketDay,
    pub mw: &'a [Mw],
    /// What the resource was told, if the pool commanded it on that day.
    pub setpoints: Option<&'a [Option<Mw>]>,
}
