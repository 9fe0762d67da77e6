//! A price history, replayed day by day through the pipeline's own handlers.

mod day;
mod fleet;
mod operator;
mod page;
mod report;
mod stores;
mod yardstick;

use std::collections::BTreeMap;

pub use day::{Day, Figures};
pub use fleet::Fleet;
pub use report::Report;
use vppflow_domain::event::Event;
use vppflow_domain::market::Market;
use vppflow_domain::units::Price;
use vppflow_pipeline::InProcess;

use crate::Error;
use crate::desk::{Desk, Duty, timetable};
use crate::history::PriceHistory;
use day::Record;
use stores::Stores;

/// The first days are only learnt from.
pub const LEARNING_DAYS: usize = 7;

/// A bid limit that no price reaches.
const NO_LIMIT: i64 = 1_000_000;

/// Trades every day after the first week, and calls `on_day` as each is settled.
pub fn run(history: &PriceHistory, fleet: &Fleet, on_day: impl Fn()) -> Result<Report, Error> {
    if history.days.len() <= LEARNING_DAYS {
        return Err(Error::Prices(format!(
            "A backtest learns from {LEARNING_DAYS} whole days of prices and trades from the next, \
             but the file has only {}. Give it a longer history.",
            history.days.len()
        )));
    }
    let (learnt, traded) = history.days.split_at(LEARNING_DAYS);
    let mut notes = [&history.notes[..], &fleet.notes].concat();
    let market = market_of(history, &mut notes);
    let (mut pipeline, pool) = (InProcess::default(), "backtest".parse().expect("it is a token"));
    let mut desk = Desk::open(&mut pipeline, pool, market, learnt[0].date());
    operator::set_up(&mut desk, fleet)?;
    learnt.iter().try_for_each(|prices| desk.learn(prices))?;

    let mut stores = Stores::of(fleet, desk.market.day(traded[0].date()));
    let mut records = vec![Record::default(); traded.len()];
    for (duty, at) in timetable(traded) {
        let (prices, record) = (&traded[at], &mut records[at]);
        match duty {
            Duty::Bid => {
                stores.carry_over(&mut desk, prices.date())?;
                desk.bid(prices)?;
                record.bid_bound = operator::bound(&desk, operator::BIDS);
                operator::decide(&mut desk)?;
            }
            Duty::Clear => {
                desk.clear(prices)?;
                record.plan_bound = operator::bound(&desk, operator::PLANS);
                operator::decide(&mut desk)?;
                record.stored = stores.follow(&desk, prices.date());
            }
            Duty::Deliver => {
                desk.deliver(prices, BTreeMap::new())?;
                operator::decide(&mut desk)?;
                on_day();
            }
        }
    }

    notes.extend(rejections(&desk));
    let pairs = history.days[LEARNING_DAYS - 1..].windows(2).zip(records).enumerate();
    let days = pairs.map(|(at, (pair, record))| {
        let yardsticks = yardstick::of_day(&desk.market, fleet, &pair[0], &pair[1], at == 0);
        Day::of(&desk, &pair[1], record, &yardsticks)
    });
    Ok(Report::of(days.collect(), desk, notes))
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
