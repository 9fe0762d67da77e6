//! Made-up months: a sunny province's prices, and a German spring's with all its products.

use std::collections::BTreeMap;

use vppflow_domain::auction::Auction;
use vppflow_domain::input::ReservePrices;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::reserve::{Direction, Pricing, ReserveRules};
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_domain::units::{CapacityPrice, Price, Ratio};

use super::{AuctionPrices, PriceDay, PriceHistory, Published};

/// Yuan for a MWh at each full hour: a dip under the midday sun, and an evening peak.
const HOURLY: [i64; 25] = [
    360, 340, 325, 315, 320, 350, 410, 470, 450, 370, 280, 210, 180, 190, 250, 340, 450, 580, 700,
    730, 640, 520, 440, 390, 360,
];
/// The same in euros.
const GERMAN_HOURLY: [i64; 25] = [
    88, 82, 79, 77, 80, 90, 118, 142, 124, 92, 58, 32, 18, 16, 30, 58, 92, 138, 176, 168, 134, 112,
    104, 94, 88,
];
/// Marginal prices in each block, in euros. FCR's are for the block, and aFRR's for an hour.
const FCR: [i64; 6] = [44, 52, 70, 104, 66, 42];
const AFRR_UP: [i64; 6] = [3, 11, 9, 4, 22, 8];
const AFRR_DOWN: [i64; 6] = [4, 3, 12, 27, 5, 2];

const DAYS: i16 = 31;
/// The prices of reserve begin so many days before the month.
const EARLIER_DAYS: i16 = 14;

impl PriceHistory {
    /// The same month on every machine.
    pub fn synthetic() -> Self {
        Self::made_up(Profile::Hubei, &HOURLY, 1_500)
    }

    /// The same for `de-lu`, with prices for each of its products.
    pub fn synthetic_german() -> Self {
        let (mut history, mut noise) =
            (Self::made_up(Profile::DeLu, &GERMAN_HOURLY, 400), Noise(2));
        let Self { market, days, auctions, .. } = &mut history;
        for product in market.products.keys() {
            let published = |number: i16| {
                let auction = market.auction(product, days[0].date().plus_days(number))?;
                let prices = match &auction.reserve {
                    Some(rules) => reserve(rules, auction.date, &mut noise),
                    None => {
                        intraday(&auction, days.get(usize::try_from(number).ok()?)?, &mut noise)
                    }
                };
                Some((auction.date, prices))
            };
            auctions
                .0
                .insert(product.clone(), (-EARLIER_DAYS..DAYS).filter_map(published).collect());
        }
        history
    }

    /// Day-ahead prices stray from the shape by up to `cents`, and real-time ones by four times that.
    fn made_up(profile: Profile, hourly: &[i64; 25], cents: i64) -> Self {
        let market = Market::from(profile);
        let first: Date = "2026-03-01".parse().expect("it is a date");
        let mut noise = Noise(1);
        let price_day = |number: i16| {
            let day = market.day(first.plus_days(number));
            let is_weekend = day.date().civil().weekday().to_monday_one_offset() > 5;
            let percent = 100 + noise.within(8) - if is_weekend { 10 } else { 0 };
            let in_cents: Vec<i64> = (day.wall_clock_slots().into_iter())
                .map(|slot| {
                    let (hour, quarter) = (slot / 4, slot as i64 % 4);
                    let shape = hourly[hour] * (4 - quarter) + hourly[hour + 1] * quarter;
                    shape * percent / 4 + noise.within(cents)
                })
                .collect();
            PriceDay {
                day_ahead: day.series(in_cents.iter().map(|&it| price(it))),
                real_time: day
                    .series(in_cents.iter().map(|&it| price(it + noise.within(4 * cents)))),
                drivers: BTreeMap::new(),
            }
        };
        let days = (0..DAYS).map(price_day).collect();
        Self {
            market,
            market_is_assumed: false,
            days,
            auctions: AuctionPrices::default(),
            notes: vec!["The prices are made up.".into()],
        }
    }
}

fn price(cents: i64) -> Price {
    Price::thousandths(cents * 10).rounded_to(2)
}

fn reserve(rules: &ReserveRules, date: Date, noise: &mut Noise) -> Published {
    let shape = match rules.direction {
        Direction::Both => FCR,
        Direction::Up => AFRR_UP,
        Direction::Down => AFRR_DOWN,
    };
    let percent = 100 + noise.within(20);
    let marginal = shape
        .map(|it| CapacityPrice::thousandths(10 * it * (percent + noise.within(15))).rounded());
    let paid_as_bid = marginal.iter().filter(|_| rules.pricing == Pricing::AsBid);
    let average = paid_as_bid.map(|&it| Some((it * Ratio::thousandths(850)).rounded())).collect();
    Published::Reserve(ReservePrices { date, marginal: marginal.map(Some).into(), average })
}

/// Within an hour, its prices rise and fall more steeply than the day-ahead ones.
fn intraday(auction: &Auction, prices: &PriceDay, noise: &mut Noise) -> Published {
    let ahead = &prices.day_ahead;
    let own = |at: usize| {
        let hour = &ahead.values[at / 4 * 4..][..4];
        let steeper = (hour[3] - hour[0]) * Ratio::thousandths(200 * (at as i64 % 4) - 300);
        let own = (ahead.values[at] + steeper + price(noise.within(800))).rounded_to(2);
        auction.window.contains(&at).then_some(own)
    };
    let values = (0..ahead.values.len()).map(own).collect();
    Published::Intraday(Series {
        interval_minutes: ahead.interval_minutes,
        date: ahead.date,
        values,
    })
}

/// Park and Miller's generator: poor for statistics, and fixed for ever.
struct Noise(i64);

impl Noise {
    fn within(&mut self, size: i64) -> i64 {
        self.0 = self.0 * 48_271 % 2_147_483_647;
        self.0 % (2 * size + 1) - size
    }
}
