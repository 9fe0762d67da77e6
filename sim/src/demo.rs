//! A month in the life of a mixed fleet: a unit fails, autonomy is lost, and a person gives it back.

mod plant;
mod report;
mod story;

use std::collections::BTreeMap;

pub use report::{Period, Report};
pub use story::Moment;
use vppflow_domain::event::Event;
use vppflow_domain::kind::Kind;
use vppflow_domain::units::Ratio;

use crate::Error;
use crate::desk::{Desk, Duty, timetable};
use crate::history::PriceHistory;
use crate::link::Link;

/// A longer history is cut to this.
pub const DAYS: usize = 31;
/// From this day of the month the solar park delivers half, until the envelopes are suspended
/// and someone goes to look.
const FAULT_FROM: usize = 5;

pub fn play(link: &mut dyn Link, history: &PriceHistory) -> Result<Report, Error> {
    let days = &history.days[..history.days.len().min(DAYS)];
    let first = days.first().ok_or_else(|| Error::Prices("there is no day to play".into()))?.date();
    let mut desk = Desk::open(link, plant::token(plant::POOL), history.market.clone(), first);
    plant::set_up(&mut desk)?;

    for (duty, at) in timetable(days) {
        let prices = &days[at];
        match duty {
            Duty::Bid => {
                let contract = plant::contract(&desk.market.day(prices.date()), &days[0]);
                desk.send(Kind::Contract, prices.date(), contract)?;
                desk.bid(prices)?;
            }
            Duty::Clear => desk.clear(prices)?,
            Duty::Deliver => {
                let is_mended =
                    desk.news.iter().any(|(_, it)| matches!(it, Event::EnvelopeSuspended(_)));
                let fault = (plant::token(plant::SOLAR_UNIT), Ratio::thousandths(500));
                let faults = (at >= FAULT_FROM && !is_mended).then_some(fault);
                desk.deliver(prices, BTreeMap::from_iter(faults))?;
            }
        }
        desk.approve_all(plant::OPERATOR)?;
    }
    Ok(Report::of(desk))
}
