//! How far a day strayed from its award, and why.

use vppflow_domain::event::{Finding, FindingDetail};
use vppflow_domain::own_use;
use vppflow_domain::prices::DayPrices;
use vppflow_domain::series::complete;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Mw, Percent, Price, Ratio};
use vppflow_plant::{Delivery, FleetCapability};
use vppflow_state::Pool;

use crate::meters::Readout;

/// A forecast is a finding when its mean error passes this share of the mean absolute price.
const FORECAST_MISS_PCT: i64 = 25;

/// One interval that was not halted.
struct Interval {
    /// In all auctions and trades.
    awarded: Mw,
    activated: Mw,
    commanded: Mw,
    reported: Option<Mw>,
    metered: Mw,
    /// The part of `commanded`, and of `metered`, that sites use themselves.
    own_use: (Mw, Mw),
}

pub struct DayFigures<'a> {
    intervals: Vec<Interval>,
    hours: Hours,
    threshold: Percent,
    delivery: &'a Delivery,
    forecast_error: Option<Percent>,
}

impl<'a> DayFigures<'a> {
    pub fn gather(
        pool: &Pool<'_>,
        capability: &FleetCapability,
        readout: &Readout,
        delivery: &'a Delivery,
    ) -> Self {
        let (date, metered) = (capability.day().date(), &readout.total);
        let (sites, power) = (pool.own_use(date), readout.power_of(capability));
        let (day, commitments) = (pool.day(date), pool.commitments(date));
        let (scheduled, position) = (commitments.scheduled_mw(), commitments.position_mw());
        let interval = |at: usize| Interval {
            awarded: scheduled[at],
            activated: position[at] - scheduled[at],
            commanded: delivery.commanded[at],
            reported: delivery.reported[at],
            metered: metered[at],
            own_use: (
                own_use::total(&sites, at, &|id, at| capability.commanded(id)(at)),
                own_use::total(&readout.sites, at, &power),
            ),
        };
        let counted = (0..metered.len()).filter(|at| !day.halted_intervals.contains(at));
        Self {
            intervals: counted.map(interval).collect(),
            hours: pool.market_day(date).hours(),
            threshold: pool.settings().policy.deviation_threshold_pct,
            delivery,
            forecast_error: forecast_error(pool, date, commitments.clearing_prices()),
        }
    }

    /// Σ|metered − activated − awarded| ÷ Σ|awarded|. `None` when nothing was awarded.
    pub fn deviation(&self) -> Option<Percent> {
        self.of_the_award(self.sum(|at| at.metered - at.own_use.1 - at.activated - at.awarded))
    }

    pub fn findings(&self) -> Vec<Finding> {
        let silent = self
            .delivery
            .silent
            .iter()
            .map(|unit_id| FindingDetail::MissingReport { unit_id: unit_id.clone() });
        let of_the_pool = [self.capacity(), self.metering(), self.forecast()].into_iter().flatten();
        self.responses().chain(of_the_pool).chain(silent).map(Finding::from).collect()
    }

    fn responses(&self) -> impl Iterator<Item = FindingDetail> {
        let poor = |share: Ratio| (Ratio::ONE - share).in_percent() > self.threshold;
        let units = self.delivery.fulfilment.iter().filter(move |&(_, &share)| poor(share));
        units.map(|(unit_id, share)| FindingDetail::Response {
            unit_id: unit_id.clone(),
            fulfilment: share.rounded(),
        })
    }

    fn capacity(&self) -> Option<FindingDetail> {
        let short = self.sum(|at| at.commanded - at.own_use.0 - at.awarded);
        let shortfall_pct = self.of_the_award(short).filter(|&pct| pct > self.threshold)?.rounded();
        let shortfall_mwh = (short * self.hours).rounded();
        Some(FindingDetail::Capacity { shortfall_mwh, shortfall_pct })
    }

    fn metering(&self) -> Option<FindingDetail> {
        let apart = self.sum(|at| at.reported.map_or(Mw::ZERO, |reported| at.metered - reported));
        // Where units report nothing but zeros, whatever the meter saw is all of the difference.
        let share = apart.share_of(self.sum(|at| at.reported.unwrap_or_default()));
        let pct = share.or(apart.share_of(apart))?.in_percent();
        let (difference_mwh, difference_pct) = ((apart * self.hours).rounded(), pct.rounded());
        (pct > self.threshold).then_some(FindingDetail::Metering { difference_mwh, difference_pct })
    }

    fn forecast(&self) -> Option<FindingDetail> {
        let pct = self.forecast_error.filter(|&pct| pct > Percent::whole(FORECAST_MISS_PCT))?;
        Some(FindingDetail::Forecast { error_pct: pct.rounded() })
    }

    /// The sum of a figure's sizes.
    fn sum(&self, figure: impl Fn(&Interval) -> Mw) -> Mw {
        self.intervals.iter().map(|interval| figure(interval).abs()).sum()
    }

    fn of_the_award(&self, part: Mw) -> Option<Percent> {
        part.share_of(self.sum(|at| at.awarded)).map(Ratio::in_percent)
    }
}

/// The p50's mean absolute error, in percent of the mean absolute price.
fn forecast_error(pool: &Pool<'_>, date: Date, cleared: Option<&[Price]>) -> Option<Percent> {
    let p50 = pool.price_forecast(date)?.p50.values;
    let cleared = match cleared {
        Some(cleared) => cleared.to_vec(),
        None => complete(&pool.get::<DayPrices>(&date)?.day_ahead)?,
    };
    let pairs = p50.iter().zip(&cleared);
    let error: Price = pairs.map(|(&expected, &price)| (expected - price).abs()).sum();
    error.share_of(cleared.iter().map(|price| price.abs()).sum()).map(Ratio::in_percent)
}
