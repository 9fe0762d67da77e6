//! A month in the life of a mixed fleet: clouds come, a unit fails, autonomy is lost, and a person
//! gives it back.

mod gates;
pub mod plant;
mod report;
mod story;

use std::collections::BTreeMap;

pub use gates::Gate;
pub use report::{Period, Report};
pub use story::Moment;
use vppflow_domain::event::Event;
use vppflow_domain::kind::Kind;
use vppflow_domain::proposal::{EnvelopeAction, Proposal};
use vppflow_domain::units::Ratio;

use crate::Error;
use crate::desk::Desk;
use crate::history::PriceHistory;
use crate::link::Link;
use crate::timetable::{self, Step};

/// A longer history is cut to this.
pub const DAYS: usize = 31;
/// From this day of the month the solar park delivers half, until the envelopes are suspended
/// and someone goes to look.
const FAULT_FROM: usize = 5;
/// After this day's award, the weather service lowers its forecast to so many thousandths.
const CLOUDED_DAY: usize = 2;
const CLOUDED_SHARE: i64 = 600;

pub fn play(link: &mut dyn Link, history: &PriceHistory) -> Result<Report, Error> {
    month(link, history, |_| false).map(Report::of)
}

/// The same, but nobody answers the requests to widen the envelopes, and a battery trips between
/// the next bid and its award. So a person has something to decide.
pub fn play_and_leave_open(link: &mut dyn Link, history: &PriceHistory) -> Result<Report, Error> {
    let widens =
        |it: &Proposal| it.envelope_change().is_some_and(|it| it.action == EnvelopeAction::Widen);
    let mut desk = month(link, history, widens)?;
    let (trades, news) = (desk.trades.clone(), desk.news.clone());

    let mut next = history.days[history.days.len().min(DAYS) - 1].clone();
    // The month's last day has just been metered, so the one after it has begun.
    let date = next.date().plus_days(2);
    let day = desk.market.day(date);
    for series in [&mut next.day_ahead, &mut next.real_time] {
        *series = day.series(series.values.iter().copied().cycle().take(day.intervals()));
    }
    next.drivers.clear();
    desk.send(Kind::PowerForecast, date, plant::forecast(&desk.market, date, Ratio::ONE))?;
    desk.bid(&next)?;
    desk.leave(widens);
    desk.approve_all(plant::OPERATOR)?;
    desk.send(Kind::Availability, date, plant::trip(&day))?;
    desk.clear(&next)?;

    // The report tells of the month alone.
    (desk.trades, desk.news) = (trades, news);
    Ok(Report::of(desk))
}

/// The operator approves whatever waits, but what `is_left`.
fn month<'a>(
    link: &'a mut dyn Link,
    history: &PriceHistory,
    is_left: impl Fn(&Proposal) -> bool,
) -> Result<Desk<'a>, Error> {
    let days = &history.days[..history.days.len().min(DAYS)];
    let first =
        days.first().ok_or_else(|| Error::History("there is no day to play".into()))?.date();
    let mut desk = Desk::open(link, plant::token(plant::POOL), history.market.clone(), first);
    desk.products = history.auctions.products();
    plant::set_up(&mut desk)?;

    for step in timetable::steps(&history.market, days, &history.auctions) {
        match step {
            Step::Bid(at, time) => {
                let prices = &days[at];
                let contract = plant::contract(&desk.market.day(prices.date()), &days[0]);
                desk.send(Kind::Contract, prices.date(), contract)?;
                let forecast = plant::forecast(&desk.market, prices.date(), Ratio::ONE);
                desk.send(Kind::PowerForecast, prices.date(), forecast)?;
                desk.wait_for(time);
                desk.bid(prices)?;
            }
            Step::Clear(at) => {
                let prices = &days[at];
                desk.clear(prices)?;
                if at == CLOUDED_DAY {
                    desk.approve_all(plant::OPERATOR)?;
                    let forecast = plant::forecast(
                        &desk.market,
                        prices.date(),
                        Ratio::thousandths(CLOUDED_SHARE),
                    );
                    desk.send(Kind::PowerForecast, format!("{}-later", prices.date()), forecast)?;
                }
            }
            Step::Deliver(at) => {
                let is_mended =
                    desk.news.iter().any(|(_, it)| matches!(it, Event::EnvelopeSuspended(_)));
                let fault = (plant::token(plant::SOLAR_UNIT), Ratio::thousandths(500));
                let faults = (at >= FAULT_FROM && !is_mended).then_some(fault);
                desk.deliver(&days[at], BTreeMap::from_iter(faults))?;
            }
            Step::Offer(auction) => desk.offer(&auction)?,
            Step::Award(auction, prices) => desk.award(&auction, prices)?,
            Step::Publish(auction, prices) => desk.publish(&auction, prices)?,
        }
        desk.leave(&is_left);
        desk.approve_all(plant::OPERATOR)?;
    }
    Ok(desk)
}
