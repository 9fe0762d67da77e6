//! The prices that a simulated exchange clears against.

mod auctions;
mod synthetic;

use std::collections::BTreeMap;
use std::path::Path;

pub use auctions::{AuctionPrices, Published};
use vppflow_domain::id::Id;
use vppflow_domain::input::MarketChoice;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::check_interval;
use vppflow_domain::market::Market;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::series::{Series, complete};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Figure, Price};
use vppflow_files::Options;
use vppflow_files::message::{self, Stamp};
use vppflow_files::prices::PriceFile;
use vppflow_pipeline::body::Body;

use crate::Error;

/// ISO 4217's code for none, which a market has whose prices name no currency.
pub const NO_CURRENCY: &str = "XXX";

/// Whole days of prices, in date order.
#[derive(Clone, Debug)]
pub struct PriceHistory {
    pub market: Market,
    /// Whether neither the user nor the file named a market, so that the default stands in.
    pub market_is_assumed: bool,
    pub days: Vec<PriceDay>,
    /// Those of the other products.
    pub auctions: AuctionPrices,
    /// What was understood of the file, and what was made of its gaps.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct PriceDay {
    pub day_ahead: Series<Price>,
    pub real_time: Series<Price>,
    /// What was known before the bid.
    pub drivers: BTreeMap<Id, Series<Option<Figure>>>,
}

impl PriceDay {
    pub const fn date(&self) -> Date {
        self.day_ahead.date
    }
}

impl PriceHistory {
    /// Reads a price file. A day with an unknown day-ahead price is not traded, and where a
    /// real-time price is unknown the day-ahead price stands in for it. Notes say so.
    pub fn read(path: &Path, options: &Options) -> Result<Self, Error> {
        let file = vppflow_files::prices::read(path, options)?;
        let market = options.market.clone().unwrap_or_else(|| nearest_market(&file));
        let market_is_assumed = options.market.is_none() && file.profile.is_none();
        let mut file = file.fitted_to(&market)?;
        let (mut days, mut left_out, mut stood_in) = (Vec::new(), Vec::new(), 0);
        for series in &file.day_ahead {
            let day = market.day(series.date);
            let Some(day_ahead) = complete(&series.values) else {
                left_out.push(series.date.to_string());
                continue;
            };
            let known = on(&file.real_time, series.date).map_or(&[][..], |series| &series.values);
            stood_in += usize::from(complete(known).is_none());
            let real_time = (0..)
                .zip(&day_ahead)
                .map(|(at, &ahead): (usize, _)| known.get(at).copied().flatten().unwrap_or(ahead));
            let driver =
                |(name, list): (&Id, &Vec<_>)| Some((name.clone(), on(list, series.date)?.clone()));
            days.push(PriceDay {
                real_time: day.series(real_time),
                day_ahead: day.series(day_ahead),
                drivers: file.drivers.iter().filter_map(driver).collect(),
            });
        }
        if days.is_empty() {
            let cause = format!("{} has no whole day of day-ahead prices", path.display());
            return Err(Error::History(format!("{cause}. `vppflow prices` shows what was read.")));
        }
        if let Some(first) = left_out.first() {
            let count = left_out.len();
            file.notes
                .push(format!("Days not traded for gaps in their prices: {count}, from {first}."));
        }
        if stood_in > 0 {
            file.notes.push(format!(
                "Days on which day-ahead prices stand in for real-time ones: {stood_in}."
            ));
        }
        let auctions = AuctionPrices::default();
        Ok(Self { market, market_is_assumed, days, auctions, notes: file.notes })
    }
}

/// The market that the file points to, or else the default's rules with the file's own currency
/// and clocks. Of those, only the yuan points to the default's.
fn nearest_market(file: &PriceFile) -> Market {
    let market = Market::from(file.profile.unwrap_or_default());
    if file.profile.is_some() || file.currency == Some(&market.currency) {
        return market;
    }
    Market {
        currency: file.currency.unwrap_or(NO_CURRENCY).into(),
        time_zone: file.time_zone().unwrap_or_else(|| "UTC".parse().expect("it is a zone")),
        ..market
    }
}

/// The `market` of the `pool` input in a file.
pub fn read_market(path: &Path) -> Result<Market, Error> {
    let pool = message::read(path, Kind::Pool, &Stamp::default())?.unwrap_or_default();
    market_of(&pool).map_err(|refusal| Error::Refused { path: path.into(), refusal })
}

fn market_of(pool: &str) -> Result<Market, Refusal> {
    let choice = Body::read(pool.as_bytes())?.take::<MarketChoice>("market")?.ok_or_else(|| {
        Refusal::at(Code::MissingField, "market", "is missing")
            .remedy("Give it as a `pool` input does: a profile, and figures that override it.")
    })?;
    let market = Market::from(choice);
    // The pipeline checks the rest, but prices are laid on the interval before that.
    check_interval(market.interval_minutes, "market.interval_minutes")?;
    Ok(market)
}

fn on<T>(list: &[Series<T>], date: Date) -> Option<&Series<T>> {
    list.binary_search_by_key(&date, |series| series.date).ok().map(|at| &list[at])
}
