//! A backtest of several products, beside what else the fleet could have done.

use serde::Serialize;
use vppflow_domain::units::{Money, Percent};

use super::amounts::ByProduct;
use super::reserve_check::ReserveHours;

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// Of a run with no other product.
    pub day_ahead_alone_profit: Money,
    /// `None` without a reserve that is paid as bid.
    pub rule_of_thumb_profit: Option<Money>,
    pub rule_of_thumb_by_product: ByProduct,
    pub perfect_foresight_by_product: ByProduct,
    #[serde(flatten)]
    pub reserve: ReserveHours,
    /// `None` without an intraday auction.
    pub intraday: Option<IntradayGain>,
    /// For each traded day.
    #[serde(skip)]
    pub(super) day_ahead_alone: Vec<Money>,
}

/// On the days that have an intraday auction, what runs without reserve earn with them and without.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct IntradayGain {
    pub days: usize,
    pub profit: Money,
    pub day_ahead_alone_profit: Money,
    /// `None` unless the day-ahead auction alone earns something.
    pub gain_pct: Option<Percent>,
}
