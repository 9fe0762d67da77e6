//! Price files, as exchanges export them and people save them.

pub(crate) mod choice;
pub(crate) mod column;
pub(crate) mod imbalance;
pub(crate) mod intraday;

use std::collections::BTreeMap;
use std::path::Path;

use rust_decimal::Decimal;
use serde::Serialize;
use vppflow_domain::id::Id;
use vppflow_domain::input::ReservePrices;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::refusal::shortened;
use vppflow_domain::series::Series;
use vppflow_domain::time::{ClockTime, TimeZone};
use vppflow_domain::units::{Figure, Price};

use crate::curves::{self, Curve};
use crate::days::{self, DaySeries, Days, Fitter};
use crate::sheet::Sheet;
use crate::unit::check_currency;
use crate::wording::{add_note, counted, listed};
use crate::{FileError, Options, reserve_prices, source};

/// The most forecasts that are read from one file.
const MAX_DRIVERS: usize = 16;

/// What a file holds. Each list is in date order, and leaves out days with no value.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PriceFile {
    pub day_ahead: Vec<Series<Option<Price>>>,
    pub real_time: Vec<Series<Option<Price>>>,
    /// What a surplus is paid, where a deficit has its own price.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time_long: Vec<Series<Option<Price>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_time_short: Vec<Series<Option<Price>>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub intraday: BTreeMap<Product, Vec<Series<Option<Price>>>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reserves: BTreeMap<Product, Vec<ReservePrices>>,
    /// Forecasts of load, renewables and the like, by their headings. Never what came to pass.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub drivers: BTreeMap<Id, Vec<Series<Option<Figure>>>>,
    /// The ISO 4217 code of the currency that the file names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<&'static str>,
    /// The market that the file names, or that its currency points to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<Profile>,
    /// What was understood, and what is missing.
    pub notes: Vec<String>,
    #[serde(skip)]
    cut_in: Option<jiff::tz::TimeZone>,
    #[serde(skip)]
    clocks: Option<jiff::tz::TimeZone>,
}

/// Which of a file's prices of energy are read.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    DayAheadAndRealTime,
    Intraday,
    All,
}

/// Reads day-ahead and real-time prices for a MWh, exactly, at the file's own interval.
pub fn read(path: &Path, options: &Options) -> Result<PriceFile, FileError> {
    read_some(path, options, Wanted::DayAheadAndRealTime)
}

/// As [`read`], with any long and short, intraday or reserve prices too.
pub fn read_all(path: &Path, options: &Options) -> Result<PriceFile, FileError> {
    read_some(path, options, Wanted::All)
}

pub(crate) fn read_intraday(path: &Path, options: &Options) -> Result<PriceFile, FileError> {
    read_some(path, options, Wanted::Intraday)
}

fn read_some(path: &Path, options: &Options, wanted: Wanted) -> Result<PriceFile, FileError> {
    let (mut file, notes) = source::read(path, options, |sheets, options, notes| {
        if wanted == Wanted::All && reserve_prices::are_in(sheets) {
            let reserves = reserve_prices::read_sheets(sheets, options, notes)?;
            return Ok(PriceFile { reserves, ..PriceFile::default() });
        }
        read_sheets(sheets, options, wanted)
    })?;
    file.notes.splice(..0, notes);
    Ok(file)
}

fn read_sheets(
    sheets: &[Sheet],
    options: &Options,
    wanted: Wanted,
) -> Result<PriceFile, FileError> {
    let mut file = PriceFile::default();
    let products = intraday::products(options);
    let kind =
        |curve: &Curve<'_>| (choice::stage(curve), intraday::named_by(curve, &products).cloned());
    let curves = curves::joined(curves::find(sheets, options, &mut file.notes)?, kind);
    let is_named = options.product.as_ref().is_some_and(|it| !it.is_day_ahead());
    let is_intraday = wanted == Wanted::Intraday || wanted == Wanted::All && is_named;
    let intraday = match wanted {
        Wanted::DayAheadAndRealTime => Vec::new(),
        // The flag then names the day-ahead price, whatever its heading says.
        Wanted::All if !is_named && (options.column.is_some() || options.product.is_some()) => {
            Vec::new()
        }
        _ => intraday::choose(&curves, options)?,
    };
    if is_intraday && intraday.is_empty() {
        return Err(intraday::none_among(&curves, options));
    }
    let sides = match wanted == Wanted::All && !is_intraday {
        true => imbalance::choose(&curves, options)?,
        false => None,
    };
    let others = Vec::from_iter(intraday.iter().map(|it| it.1).chain(sides.into_iter().flatten()));
    let chosen = match is_intraday {
        true => choice::Choice { day_ahead: None, real_time: None },
        false => choice::choose(&curves, &others, options, &mut file.notes)?,
    };
    for curve in [chosen.day_ahead, chosen.real_time].into_iter().flatten().chain(others) {
        let currency = column::unit(curve, options)?.currency(None);
        if let Some((one, other)) = file.currency.zip(currency).filter(|(one, other)| one != other)
        {
            let cause =
                format!("Some prices are in {one} and others in {other}. Give them one currency.");
            return Err(FileError::new(cause));
        }
        file.currency = file.currency.or(currency);
        file.profile = file.profile.or(choice::profile(curve, currency));
    }
    if sides.is_some() && file.profile == Some(Profile::DeLu) {
        file.profile = Some(Profile::Nl);
    }
    file.profile =
        file.profile.filter(|&profile| check_currency(file.currency, &profile.into()).is_ok());
    let market = options.market.clone().or(file.profile.map(Market::from));
    let market = market.as_ref();

    if let Some(curve) = chosen.day_ahead {
        file.day_ahead = file.take(column::read("Day-ahead prices", curve, market, options)?);
    }
    if let Some(curve) = chosen.real_time {
        file.real_time = file.take(column::read("Real-time prices", curve, market, options)?);
    }
    if let Some([long, short]) = sides {
        file.real_time_long = file.take(column::read("Long prices", long, market, options)?);
        file.real_time_short = file.take(column::read("Short prices", short, market, options)?);
    }
    for (product, curve) in intraday {
        let mut read = column::read(&format!("{product} prices"), curve, market, options)?;
        // An auction that starts at noon lacks the morning on every day.
        let rules = market.and_then(|it| it.products.get(&product));
        if rules.is_some_and(|it| it.delivery_from != ClockTime::MIDNIGHT) {
            read.notes.retain(|note| !days::is_about_gaps(note));
        }
        let days = file.take(read);
        file.intraday.insert(product, days);
    }
    let keys = chosen.day_ahead.map(|curve| &curve.keys);
    // Rows of another area have its forecasts. Without a heading, the keys say what a row is.
    let is_ours = |curve: &&Curve<'_>| {
        curve.keys.is_empty() || Some(&curve.keys) == keys || curve.heading.is_empty()
    };
    file.read_drivers(
        curves.iter().filter(|curve| choice::is_driver(curve)).filter(is_ours),
        market,
        options,
    );
    if let Some(profile) = file.profile.filter(|_| options.market.is_none()) {
        file.notes
            .push(format!("The nearest built-in market is {profile}; --market names another."));
    }
    Ok(file)
}

impl PriceFile {
    /// The zone of its days, if its times or a flag point to one that has a name.
    pub fn time_zone(&self) -> Option<TimeZone> {
        self.cut_in.as_ref().or(self.clocks.as_ref())?.iana_name()?.parse().ok()
    }

    /// The same prices at the market's interval and day lengths, with a note on what that took.
    pub fn fitted_to(mut self, market: &Market) -> Result<Self, FileError> {
        check_currency(self.currency, market)
            .map_err(|error| FileError::new(format!("{error} --market names another.")))?;
        let dates = Vec::from_iter(self.days_mut().map(|day| day.date));
        if let Some(zone) = &self.cut_in {
            days::check_zone(zone, dates.into_iter(), market)?;
        }
        let mut fitter = Fitter::new(market, |mean| Price::new(mean).rounded().value());
        for day in self.days_mut() {
            *day = typed(&fitter.fit(&typed(day, Price::value))?, Price::new);
        }
        for day in self.drivers.values_mut().flatten() {
            *day = typed(&fitter.fit(&typed(day, Figure::value))?, Figure::new);
        }
        self.notes.extend(fitter.notes());

        let real_time = self.real_time.iter().filter(|_| !market.unlimited_real_time_prices);
        let prices =
            self.day_ahead.iter().chain(real_time).flat_map(|day| day.values.iter().flatten());
        let limits = market.clearing_prices();
        let outside = prices.filter(|price| !limits.contains(price)).count();
        if outside > 0 {
            let (count, low, high) = (counted(outside, "price"), limits.start(), limits.end());
            self.notes.push(format!(
                "Outside the limits of {}, {low} to {high}, and kept: {count}.",
                market.profile
            ));
        }
        Ok(self)
    }

    /// Those of every price of energy.
    fn days_mut(&mut self) -> impl Iterator<Item = &mut Series<Option<Price>>> {
        let real_time = [&mut self.real_time, &mut self.real_time_long, &mut self.real_time_short];
        let lists = [&mut self.day_ahead].into_iter().chain(real_time);
        lists.chain(self.intraday.values_mut()).flatten()
    }

    fn take(&mut self, read: Days) -> Vec<Series<Option<Price>>> {
        for note in read.notes {
            add_note(&mut self.notes, note);
        }
        (self.cut_in, self.clocks) = (read.zone, read.clocks.or(self.clocks.take()));
        with_values(&read.days, Price::new)
    }

    /// A forecast that cannot be read is left out with a note, since the prices stand without it.
    fn read_drivers<'c, 'a: 'c>(
        &mut self,
        mut curves: impl Iterator<Item = &'c Curve<'a>>,
        market: Option<&Market>,
        options: &Options,
    ) {
        for curve in curves.by_ref().take(MAX_DRIVERS) {
            let name = shortened(&curve.name().replace(char::is_control, " "), 100);
            match days::lay(curve, curve.unit(), |value, _| value, market, options) {
                Ok(read) => {
                    let id = Id::made_of(format_args!("{name}"));
                    self.drivers.entry(id).or_insert_with(|| with_values(&read.days, Figure::new));
                }
                Err(error) => {
                    self.notes.push(format!("The forecast {name:?} is left out: {error}"))
                }
            }
        }
        if !self.drivers.is_empty() {
            let names = listed(self.drivers.keys().map(|name| format!("{:?}", name.as_str())));
            self.notes.push(format!("Forecasts, taken as known before each day's bid: {names}."));
        }
        let further = curves::names(curves);
        if !further.is_empty() {
            self.notes
                .push(format!("Forecasts after the first {MAX_DRIVERS} are left out: {further}."));
        }
    }
}

fn with_values<T>(days: &[DaySeries], new: fn(Decimal) -> T) -> Vec<Series<Option<T>>> {
    days.iter().filter(|day| days::has_values(day)).map(|day| typed(day, new)).collect()
}

fn typed<A: Copy, B>(day: &Series<Option<A>>, convert: fn(A) -> B) -> Series<Option<B>> {
    let values = day.values.iter().map(|value| value.map(convert)).collect();
    Series { interval_minutes: day.interval_minutes, date: day.date, values }
}
