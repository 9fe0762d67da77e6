//! The month in figures.

use serde::Serialize;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Money, Mw, Mwh, Percent};

use super::gates::{self, Gate};
use super::story::{self, Moment};
use crate::desk::{Desk, Trade};

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub pool: String,
    pub currency: String,
    pub story: Vec<Moment>,
    /// The last day's auctions, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timetable: Vec<Gate>,
    pub days: Vec<Period>,
    pub total: Period,
    /// Every input, as a line for `vppflow run`.
    #[serde(skip)]
    pub inputs: Vec<String>,
}

/// One day, or several taken together. Energies are sums of sizes, whichever the direction.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Period {
    pub from: Date,
    pub to: Date,
    pub awarded_mwh: Mwh,
    pub metered_mwh: Mwh,
    /// The largest of any day.
    pub deviation_pct: Option<Percent>,
    /// Bids and plans that an envelope released.
    pub released_alone: usize,
    pub released_by_people: usize,
    pub settlement: Money,
}

impl Report {
    pub(super) fn of(desk: Desk<'_>) -> Self {
        let hours = Hours::from_minutes(desk.market.interval_minutes);
        let days: Vec<_> =
            desk.trades.iter().map(|(&date, it)| Period::day(date, it, hours)).collect();
        Self {
            pool: desk.pool.to_string(),
            story: story::tell(&desk, super::CLOUDED_DAY),
            timetable: gates::of(&desk),
            currency: desk.market.currency,
            total: Period::sum(&days),
            days,
            inputs: desk.inputs,
        }
    }

    pub fn weeks(&self) -> impl Iterator<Item = Period> {
        self.days.chunks(7).map(Period::sum)
    }
}

impl Period {
    fn day(date: Date, trade: &Trade, hours: Hours) -> Self {
        let awarded = trade.position_mwh().into_iter();
        let metered = trade.metered_mw().iter();
        Self {
            from: date,
            to: date,
            awarded_mwh: awarded.map(Mwh::abs).sum::<Mwh>().rounded(),
            metered_mwh: (metered.map(|mw| mw.abs()).sum::<Mw>() * hours).rounded(),
            deviation_pct: trade.review.as_ref().and_then(|review| review.deviation_pct),
            released_alone: trade.released_alone,
            released_by_people: trade.released_by_people,
            settlement: trade.settlement.rounded(),
        }
    }

    /// Of one day or more, in date order.
    fn sum(days: &[Self]) -> Self {
        days[1..].iter().fold(days[0], |sum, day| Self {
            from: sum.from,
            to: day.to,
            awarded_mwh: sum.awarded_mwh + day.awarded_mwh,
            metered_mwh: sum.metered_mwh + day.metered_mwh,
            deviation_pct: sum.deviation_pct.max(day.deviation_pct),
            released_alone: sum.released_alone + day.released_alone,
            released_by_people: sum.released_by_people + day.released_by_people,
            settlement: sum.settlement + day.settlement,
        })
    }
}
