//! What a day earned, interval by interval: Qc·Pc + (Qda − Qc)·Pda + (Qm − Qda)·Prt.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::calendar::MarketDay;
use crate::own_use::OwnUseValue;
use crate::time::{Date, Timestamp};
use crate::units::{Money, Mwh, Price};

/// The figures that a day is settled on, one of each for every settled interval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    pub interval_minutes: u16,
    pub contracted_mwh: Vec<Mwh>,
    /// Qc·Pc, summed over the contracts.
    pub contract_amount: Vec<Money>,
    pub awarded_mwh: Vec<Mwh>,
    pub metered_mwh: Vec<Mwh>,
    /// It may be unknown only where nothing is traded at it.
    pub day_ahead: Vec<Option<Price>>,
    pub real_time: Vec<Price>,
    /// It is left out of `metered_mwh`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_use: Option<OwnUseValue>,
}

/// One settled interval. Nothing in it is rounded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SettledInterval {
    pub start: Timestamp,
    pub contracted_mwh: Mwh,
    pub awarded_mwh: Mwh,
    pub metered_mwh: Mwh,
    /// `null` if it is unknown, and nothing was traded at it.
    pub day_ahead_price_per_mwh: Option<Price>,
    pub real_time_price_per_mwh: Price,
    /// Qc·Pc, summed over the contracts.
    pub contract_amount: Money,
    /// (Qda − Qc)·Pda
    pub day_ahead_amount: Money,
    /// (Qm − Qda)·Prt
    pub real_time_amount: Money,
    /// The sum of the three.
    pub amount: Money,
    /// What this revision adds to the one before.
    pub change: Money,
}

/// A revision of a day's settlement, with all that it rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Breakdown {
    pub market_date: Date,
    /// 1 is the settlement, and each later one a correction.
    pub revision: u64,
    /// The `seq` of its ledger entry. `null` for a correction that left the total as it was.
    pub entry_seq: Option<u64>,
    /// What it booked: its total, less that of the revision before.
    pub amount: Money,
    /// The intervals' amounts, summed and then rounded.
    pub total: Money,
    /// `<kind>/<id>` of each input that a figure came from.
    pub inputs: BTreeSet<String>,
    pub interval_minutes: u16,
    pub intervals: Vec<SettledInterval>,
}

impl Terms {
    /// The day's income, summed exactly and rounded once.
    pub fn total(&self) -> Money {
        (0..self.real_time.len()).map(|at| self.amount(at)).sum::<Money>().rounded()
    }

    /// Each interval, and what it adds to the `earlier` terms of the day.
    pub fn intervals(&self, day: &MarketDay, earlier: Option<&Self>) -> Vec<SettledInterval> {
        let interval = |at: usize| {
            let [contract, day_ahead, real_time] = self.parts(at).map(Money::unrounded);
            let before = earlier.map_or(Money::ZERO, |earlier| earlier.amount(at));
            SettledInterval {
                start: day.start().plus_minutes(at as i64 * i64::from(self.interval_minutes)),
                contracted_mwh: self.contracted_mwh[at].unrounded(),
                awarded_mwh: self.awarded_mwh[at].unrounded(),
                metered_mwh: self.metered_mwh[at].unrounded(),
                day_ahead_price_per_mwh: self.day_ahead[at].map(Price::unrounded),
                real_time_price_per_mwh: self.real_time[at].unrounded(),
                contract_amount: contract,
                day_ahead_amount: day_ahead,
                real_time_amount: real_time,
                amount: self.amount(at).unrounded(),
                change: (self.amount(at) - before).unrounded(),
            }
        };
        (0..self.real_time.len()).map(interval).collect()
    }

    /// The day-ahead and the real-time price at which an interval of the market is settled. The
    /// real-time price stands in for a day-ahead price that is unknown.
    pub fn prices_at(&self, day: &MarketDay, interval: usize) -> (Price, Price) {
        let at = interval / usize::from(self.interval_minutes / day.interval_minutes());
        (self.day_ahead[at].unwrap_or(self.real_time[at]), self.real_time[at])
    }

    fn amount(&self, at: usize) -> Money {
        self.parts(at).into_iter().sum()
    }

    fn parts(&self, at: usize) -> [Money; 3] {
        let (contracted, awarded) = (self.contracted_mwh[at], self.awarded_mwh[at]);
        [
            self.contract_amount[at],
            (awarded - contracted) * self.day_ahead[at].unwrap_or_default(),
            (self.metered_mwh[at] - awarded) * self.real_time[at],
        ]
    }
}
