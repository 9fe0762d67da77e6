//! Resources and prices for the tests.

use std::fmt::Debug;
use std::str::FromStr;
use std::sync::Arc;

use fastrand::Rng;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::prices::DayPrices;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Mw, Mwh, Price, Ratio};
use vppflow_planner::forecast::{Forecast, Situation, forecast};
use vppflow_plant::{Asset, EnergyStore};

pub type History = Vec<(Date, Arc<DayPrices>)>;

pub fn of<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

/// The German market, were it to take any whole kW.
pub fn without_steps() -> Market {
    let min_quantity_mw = Mw::thousandths(1);
    Market {
        min_quantity_mw,
        quantity_step_mw: None,
        price_step_per_mwh: None,
        ..Profile::DeLu.into()
    }
}

pub fn generator(intervals: usize, mw: &str, cost: &str) -> Asset {
    let (min_mw, max_mw) = (vec![Mw::ZERO; intervals], vec![of(mw); intervals]);
    Asset { cost: of(cost), ..Asset::new(of("resource"), of("unit"), min_mw, max_mw) }
}

/// An empty store that may end empty. `efficiencies` are those of charging and of discharging.
pub fn battery(
    intervals: usize,
    mw: &str,
    mwh: &str,
    efficiencies: [&str; 2],
    cost: &str,
) -> Asset {
    let store = EnergyStore {
        capacity: of(mwh),
        floor: Mwh::ZERO,
        level: Mwh::ZERO,
        end_level: Mwh::ZERO,
        charge_efficiency: of(efficiencies[0]),
        discharge_efficiency: of(efficiencies[1]),
    };
    let min_mw = vec![-of::<Mw>(mw); intervals];
    Asset { min_mw, store: Some(store), ..generator(intervals, mw, cost) }
}

pub fn with_levels(mut asset: Asset, level: &str, end_level: &str) -> Asset {
    asset.store = asset.store.map(|store| EnergyStore {
        level: of(level),
        end_level: of(end_level),
        ..store
    });
    asset
}

/// The level at which the set-points leave a store. Fails if they pass any of its limits.
pub fn end_level(asset: &Asset, hours: Hours, setpoints: &[Mw]) -> Mwh {
    let store = asset.store.unwrap();
    let rounding = of::<Mwh>("1e-9");
    setpoints.iter().enumerate().fold(store.level, |level, (at, &power)| {
        assert!((asset.min_mw[at]..=asset.max_mw[at]).contains(&power), "{power} MW in {at}");
        let level = store.after(level, power, hours);
        let room = store.floor - rounding..=store.capacity + rounding;
        assert!(room.contains(&level), "{level} MWh after {at}");
        level
    })
}

/// The `days` before `date`. `price` is given the day's number and the hour on the clock.
pub fn history(
    market: &Market,
    date: Date,
    days: i16,
    mut price: impl FnMut(i16, usize) -> i64,
) -> History {
    let day = |number| {
        let date = date.plus_days(number - days);
        let day = market.day(date);
        let hour = |at| day.clock(at).minutes_after_midnight() / 60;
        let prices = (0..day.intervals()).map(|at| Some(Price::whole(price(number, hour(at)))));
        (date, Arc::new(DayPrices { day_ahead: prices.collect(), ..DayPrices::default() }))
    };
    (0..days).map(day).collect()
}

pub fn forecast_from(market: &Market, date: Date, history: &[(Date, Arc<DayPrices>)]) -> Forecast {
    forecast(&Situation { market, day: &market.day(date), history, known: &DayPrices::default() })
}

/// Cheap from 02:00 to 06:00 and dear from 18:00 to 22:00.
pub fn valley_and_peak(hour: usize) -> i64 {
    match hour {
        2..6 => 100,
        18..22 => 700,
        _ => 400,
    }
}

/// A bell-shaped draw with a standard deviation of 1.
pub fn noise(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

/// The values that random stores are drawn from, in thousandths.
pub struct Mix {
    pub sizes: &'static [i64],
    pub costs: &'static [i64],
    pub efficiencies: &'static [i64],
}

pub const ORDINARY: Mix = Mix {
    sizes: &[500, 1_333, 2_500, 10_000],
    costs: &[0, 20_000, 55_500],
    efficiencies: &[850, 930, 1_000],
};

pub const EXTREME: Mix = Mix {
    sizes: &[0, 1, 3, 1_000, 1_000_000_000_000],
    costs: &[-1_000_000_000_000, -50_000, 0, 1, 1_000_000_000_000],
    efficiencies: &[10, 333, 1_000],
};

/// A store of one to six hours that is away for up to a third of the day.
pub fn random_store(rng: &mut Rng, mix: &Mix, intervals: usize) -> Asset {
    let mut pick = |values: &[i64]| values[rng.usize(..values.len())];
    let (size, cost) = (pick(mix.sizes), Price::thousandths(pick(mix.costs)));
    let [charge_efficiency, discharge_efficiency] =
        [(); 2].map(|()| Ratio::thousandths(pick(mix.efficiencies)));
    let capacity = (size * rng.i64(1..=6)).min(1_000_000_000_000);
    let floor = rng.i64(0..=capacity / 4);
    let [level, end_level] = [(); 2].map(|()| Mwh::thousandths(rng.i64(floor..=capacity)));
    let (floor, capacity) = (Mwh::thousandths(floor), Mwh::thousandths(capacity));
    let leaves = rng.usize(..intervals);
    let away = leaves..leaves + rng.usize(..=intervals / 3);
    let limit = |at| Mw::thousandths(if away.contains(&at) { 0 } else { size });
    let store =
        EnergyStore { capacity, floor, level, end_level, charge_efficiency, discharge_efficiency };
    Asset {
        max_mw: (0..intervals).map(limit).collect(),
        min_mw: (0..intervals).map(|at| -limit(at)).collect(),
        cost,
        store: Some(store),
        ..generator(0, "0", "0")
    }
}
