//! A made-up month with the shape of a sunny province's prices.

use std::collections::BTreeMap;

use vppflow_domain::market::{Market, Profile};
use vppflow_domain::time::Date;
use vppflow_domain::units::Price;

use super::{PriceDay, PriceHistory};

/// Yuan for a MWh at each full hour: a dip under the midday sun, and an evening peak.
const HOURLY: [i64; 25] = [
    360, 340, 325, 315, 320, 350, 410, 470, 450, 370, 280, 210, 180, 190, 250, 340, 450, 580, 700,
    730, 640, 520, 440, 390, 360,
];
const DAYS: i16 = 31;

impl PriceHistory {
    /// The same month on every machine.
    pub fn synthetic() -> Self {
        let market = Market::from(Profile::Hubei);
        let first: Date = "2026-03-01".parse().expect("it is a date");
        let mut noise = Noise(1);
        let price_day = |number: i16| {
            let day = market.day(first.plus_days(number));
            let is_weekend = day.date().civil().weekday().to_monday_one_offset() > 5;
            let percent = 100 + noise.within(8) - if is_weekend { 10 } else { 0 };
            let in_fen: Vec<i64> = (0..day.intervals())
                .map(|at| {
                    let (hour, quarter) = (at / 4, at as i64 % 4);
                    let shape = HOURLY[hour] * (4 - quarter) + HOURLY[hour + 1] * quarter;
                    shape * percent / 4 + noise.within(1_500)
                })
                .collect();
            let price = |fen: i64| Price::thousandths(fen * 10).rounded_to(2);
            PriceDay {
                day_ahead: day.series(in_fen.iter().map(|&fen| price(fen))),
                real_time: day.series(in_fen.iter().map(|&fen| price(fen + noise.within(6_000)))),
                drivers: BTreeMap::new(),
            }
        };
        let days = (0..DAYS).map(price_day).collect();
        Self {
            market,
            market_is_assumed: false,
            days,
            notes: vec!["The prices are made up.".into()],
        }
    }
}

/// Park and Miller's generator: poor for statistics, and fixed for ever.
struct Noise(i64);

impl Noise {
    fn within(&mut self, size: i64) -> i64 {
        self.0 = self.0 * 48_271 % 2_147_483_647;
        self.0 % (2 * size + 1) - size
    }
}
