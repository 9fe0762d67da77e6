//! A price history, replayed day by day through the pipeline's own handlers.

mod actuals;
mod earnings;
mod limit_costs;
mod operator;
mod own_use;
mod page;
mod plant;
mod portfolio;
mod replay;
mod report;
mod traded_day;
mod yardstick;

use std::io;

pub use actuals::Actuals;
pub use plant::Operation;
pub use portfolio::Portfolio;
pub use report::{Report, Table};
use vppflow_domain::event::Event;
use vppflow_domain::market::Market;
use vppflow_domain::units::Price;
use vppflow_pipeline::InProcess;

use crate::Error;
use crate::desk::{Desk, Duty, timetable};
use crate::history::{PriceDay, PriceHistory};
use replay::Replay;

/// The first days are only learnt from.
pub const LEARNING_DAYS: usize = 7;

/// A bid limit that no price reaches.
const NO_LIMIT: i64 = 1_000_000;

/// Trades every day after the first week, and hands `on_day` each one as it was carried out.
pub fn run(
    history: &PriceHistory,
    portfolio: &Portfolio,
    actuals: &Actuals,
    mut on_day: impl FnMut(&Operation<'_>) -> io::Result<()>,
) -> Result<Report, Error> {
    let mut notes = [&history.notes[..], &portfolio.notes].concat();
    let days = measured_days(history, actuals, &mut notes)?;
    let (learnt, traded) = days.split_at(LEARNING_DAYS);
    let market = market_of(history, &mut notes);
    let (mut pipeline, pool) = (InProcess::default(), "backtest".parse().expect("it is a token"));
    let mut desk = Desk::open(&mut pipeline, pool, market, learnt[0].date());
    operator::set_up(&mut desk, portfolio)?;
    notes.extend(actuals.notes(portfolio)?);
    notes.extend(portfolio.untraded_contracts(|date| traded.iter().any(|it| it.date() == date))?);

    let mut replay = Replay::begin(desk, portfolio, actuals, learnt)?;
    for (duty, at) in timetable(traded) {
        match duty {
            Duty::Bid => replay.bid(&traded[at])?,
            Duty::Clear => replay.clear(&traded[at])?,
            Duty::Deliver => {
                replay.deliver(&days[LEARNING_DAYS + at - 1], &traded[at], &mut on_day)?
            }
        }
    }
    notes.extend(rejections(&replay.desk));
    Ok(replay.report(traded, notes))
}

/// The days that have their prices, and all that is measured.
fn measured_days(
    history: &PriceHistory,
    actuals: &Actuals,
    notes: &mut Vec<String>,
) -> Result<Vec<PriceDay>, Error> {
    let (days, others): (Vec<_>, Vec<_>) =
        history.days.iter().cloned().partition(|it| actuals.covers(it.date()));
    if days.len() <= LEARNING_DAYS {
        let lack = match others.first() {
            None => format!("the file has only {}. Give it a longer history.", days.len()),
            Some(first) => format!(
                "only {} have all their measured output and load, which {} lacks. Give files for the same days.",
                days.len(),
                first.date()
            ),
        };
        return Err(Error::History(format!(
            "A backtest learns from {LEARNING_DAYS} whole days of prices and trades from the next, but {lack}"
        )));
    }
    if let Some(first) = others.first() {
        let (count, first) = (others.len(), first.date());
        notes.push(format!(
            "Days not traded for gaps in measured output or load: {count}, from {first}."
        ));
    }
    Ok(days)
}

/// Another market's bid limits would fail firm orders that the real one would have filled. They
/// are lifted rather than fitted to the file, which would let later prices shape earlier bids.
fn market_of(history: &PriceHistory, notes: &mut Vec<String>) -> Market {
    let mut market = history.market.clone();
    if history.market_is_assumed {
        market.min_bid_price_per_mwh = Price::whole(-NO_LIMIT);
        market.max_bid_price_per_mwh = Price::whole(NO_LIMIT);
        notes.push(format!(
            "The file names no market, so the rules of {} apply, without its limits on bid \
             prices. --market names one, with its limits.",
            market.profile
        ));
    }
    market
}

fn rejections(desk: &Desk<'_>) -> Option<String> {
    let mut rejected = desk.news.iter().filter_map(|(_, event)| match event {
        Event::ProposalRejected(it) if it.rejected_by.is_none() => Some(it),
        _ => None,
    });
    let first = rejected.next()?;
    Some(format!(
        "Bids and plans that the safety chain rejected: {}. The first was {}. {}",
        1 + rejected.count(),
        first.proposal.proposal_id,
        first.reasons.join(" ")
    ))
}
