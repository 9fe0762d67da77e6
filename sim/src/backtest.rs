//! A price history, replayed day by day through the pipeline's own handlers.

mod actuals;
mod amounts;
mod comparison;
mod earnings;
mod limit_costs;
mod operator;
mod own_use;
mod page;
mod plant;
mod portfolio;
mod products;
mod replay;
mod report;
mod reserve_check;
mod reserve_yardstick;
mod runs;
mod traded_day;
mod yardstick;

use std::{io, panic, thread};

pub use actuals::Actuals;
pub use plant::Operation;
pub use portfolio::Portfolio;
pub use report::{Report, Table};
use vppflow_domain::event::Event;
use vppflow_domain::market::Market;
use vppflow_domain::units::Price;
use vppflow_pipeline::InProcess;

use crate::Error;
use crate::desk::Desk;
use crate::history::{AuctionPrices, PriceDay, PriceHistory};
use crate::timetable::{self, Step};
use comparison::Comparison;
use replay::{Replay, Scoring};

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
    let market = market_of(history, &mut notes);
    let auctions = traded_auctions(history, portfolio, &days[LEARNING_DAYS..], &mut notes)?;
    let trial = Trial { market: &market, days: &days, portfolio, actuals };
    if auctions.0.is_empty() {
        return trial.play(&auctions, Scoring::WithYardsticks, notes, &mut on_day);
    }

    let intraday = auctions.only(|it| market.products[it].reserve.is_none());
    let has_both = !intraday.0.is_empty() && intraday.0.len() < auctions.0.len();
    let none = AuctionPrices::default();
    let other = |auctions| trial.play(auctions, Scoring::ProfitAlone, Vec::new(), &mut |_| Ok(()));
    thread::scope(|scope| {
        let alone = scope.spawn(|| other(&none));
        let without_reserve = has_both.then(|| scope.spawn(|| other(&intraday)));
        let mut report = trial.play(&auctions, Scoring::WithYardsticks, notes, &mut on_day)?;
        let (alone, without_reserve) = (joined(alone)?, without_reserve.map(joined).transpose()?);
        report.comparison = Some(Comparison::of(&report, &alone, without_reserve.as_ref()));
        Ok(report)
    })
}

fn joined<T>(thread: thread::ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// All that the runs of one backtest have in common.
struct Trial<'a> {
    market: &'a Market,
    /// Those of learning, and then the traded ones.
    days: &'a [PriceDay],
    portfolio: &'a Portfolio,
    actuals: &'a Actuals,
}

impl Trial<'_> {
    /// One pool's life, in the day-ahead auction and those others.
    fn play(
        &self,
        auctions: &AuctionPrices,
        scoring: Scoring,
        mut notes: Vec<String>,
        on_day: &mut impl FnMut(&Operation<'_>) -> io::Result<()>,
    ) -> Result<Report, Error> {
        let Self { market, days, portfolio, actuals } = *self;
        let (learnt, traded) = days.split_at(LEARNING_DAYS);
        let (mut pipeline, pool) =
            (InProcess::default(), "backtest".parse().expect("it is a token"));
        let mut desk = Desk::open(&mut pipeline, pool, market.clone(), learnt[0].date());
        desk.products = auctions.products();
        operator::set_up(&mut desk, portfolio)?;
        notes.extend(actuals.notes(portfolio)?);
        notes.extend(
            portfolio.untraded_contracts(|date| traded.iter().any(|it| it.date() == date))?,
        );

        let mut replay = Replay::begin(desk, portfolio, actuals, auctions, scoring, learnt)?;
        for step in timetable::steps(market, traded, auctions) {
            match step {
                Step::Bid(at, time) => replay.bid(&traded[at], time)?,
                Step::Clear(at) => replay.clear(&traded[at])?,
                Step::Deliver(at) => {
                    replay.deliver(&days[LEARNING_DAYS + at - 1], &traded[at], on_day)?
                }
                Step::Offer(auction) => replay.offer(&auction)?,
                Step::Award(auction, prices) => replay.award(&auction, prices)?,
                Step::Publish(auction, prices) => replay.publish(&auction, prices)?,
            }
        }
        notes.extend(rejections(&replay.desk));
        Ok(replay.report(traded, notes))
    }
}

/// The prices of the products that the fleet can bid for. Notes say what is left out.
fn traded_auctions(
    history: &PriceHistory,
    portfolio: &Portfolio,
    traded: &[PriceDay],
    notes: &mut Vec<String>,
) -> Result<AuctionPrices, Error> {
    let (PriceHistory { market, auctions, .. }, mut kept) = (history, history.auctions.products());
    for (product, published) in &auctions.0 {
        let all = traded.iter().filter_map(|day| market.auction(product, day.date()));
        let lacking = Vec::from_iter(all.filter(|it| timetable::bid_in(it, auctions).is_none()));
        let mut qualified = portfolio.fleet.0.values().filter_map(|it| it.reserves.get(product));
        if market.products[product].reserve.is_some() && qualified.all(|mw| mw.is_zero()) {
            kept.remove(product);
            notes.push(format!(
                "{product} is not bid for, as no resource is qualified for it. A resource's `reserves` says so."
            ));
        } else if lacking.len() == traded.len() {
            let (from, to) = (traded[0].date(), traded[traded.len() - 1].date());
            let first = published.keys().next().map(ToString::to_string).unwrap_or_default();
            return Err(Error::History(format!(
                "The prices of {product} begin on {first}, and have no whole day to bid for from {from} \
                 to {to}, which are traded. Give files for the same days."
            )));
        } else if let Some(first) = lacking.first() {
            let (count, first) = (lacking.len(), first.date);
            notes.push(format!(
                "Days with no bid for {product}, for lack of prices: {count}, from {first}."
            ));
        }
    }
    Ok(auctions.only(|it| kept.contains(it)))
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
