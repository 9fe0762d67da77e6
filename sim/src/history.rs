//! The prices that a simulated exchange clears against.

mod synthetic;

use std::collections::BTreeMap;
use std::path::Path;

use vppflow_domain::id::Id;
use vppflow_domain::market::Market;
use vppflow_domain::series::{Series, complete};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Price, Ratio};
use vppflow_files::Options;

use crate::Error;

/// Whole days of prices, in date order.
#[derive(Clone, Debug)]
pub struct PriceHistory {
    pub market: Market,
    pub days: Vec<PriceDay>,
    /// What was understood of the file, and what was made of its gaps.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct PriceDay {
    pub day_ahead: Series<Price>,
    pub real_time: Series<Price>,
    /// What was known before the bid.
    pub drivers: BTreeMap<Id, Series<Option<Ratio>>>,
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
        let market =
            options.market.clone().unwrap_or_else(|| file.profile.unwrap_or_default().into());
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
            return Err(Error::Prices(format!("{cause}. `vppflow prices` shows what was read.")));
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
        Ok(Self { market, days, notes: file.notes })
    }
}

fn on<T>(list: &[Series<T>], date: Date) -> Option<&Series<T>> {
    list.binary_search_by_key(&date, |series| series.date).ok().map(|at| &list[at])
}
