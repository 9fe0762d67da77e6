//! How much of the imbalance that hindsight avoids is avoided by listening to the plant.

mod hindsight;
mod plant;
mod pool;

use std::sync::Mutex;

use anyhow::{Context, Result};
use vppflow_domain::units::Mw;
use vppflow_sim::history::PriceHistory;

use self::plant::{Day, INTERVALS, Plant};
use self::pool::Loop;
use crate::figures::{Table, Target};
use crate::roof;

const MONTHS: u64 = 10;
/// Each month's sun begins so many days after the last one's, so that they span the year.
const DAYS_APART: usize = 36;
/// The forecast is the mean of the latest week that is known when the bid is made.
const FORECAST_DAYS: usize = 7;
const DAYS_UNKNOWN: usize = 1;

pub fn measure(table: &mut Table) -> Result<()> {
    let Some(text) = roof::text() else {
        table.leave_out("imbalance", format_args!("../{} is absent", roof::FILE));
        return Ok(());
    };
    let output = Vec::from_iter(roof::readings(&text)?.into_iter().map(float));
    let peak = output.iter().copied().fold(0.0, f64::max);
    let sun = Vec::from_iter(output.iter().map(|mw| (mw / peak).max(0.0)));

    let seeds = Mutex::new(0..MONTHS);
    let play = || -> Result<Vec<_>> {
        let next = || seeds.lock().expect("none panics").next();
        std::iter::from_fn(next).map(|seed| month(seed, &sun)).collect()
    };
    let months = std::thread::scope(|scope| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = Vec::from_iter((0..threads).map(|_| scope.spawn(play)));
        threads.into_iter().map(|it| it.join().expect("none panics")).collect::<Result<Vec<_>>>()
    })?;
    let [open, closed, best] =
        [0, 1, 2].map(|way| months.iter().flatten().map(|it| it[way]).sum::<f64>());
    table.add(
        "Imbalance: the share of the gap from the open loop to hindsight that is closed",
        (100.0 * (open - closed) / (open - best), "%"),
        Target::AtLeast(66.7),
        format_args!("open {open:.0} MWh, closed {closed:.0}, hindsight {best:.0}"),
    );
    Ok(())
}

/// The imbalance of the open loop, of the closed one, and with hindsight, on the same awards.
fn month(seed: u64, sun: &[f64]) -> Result<[f64; 3]> {
    let (prices, mut dice) = (PriceHistory::synthetic(), fastrand::Rng::with_seed(seed));
    let plant = Plant::of_the_demo(&prices.market)?;
    let sun = Vec::from_iter(sun.chunks_exact(INTERVALS).skip(seed as usize * DAYS_APART));
    let mut known = sun.windows(FORECAST_DAYS + DAYS_UNKNOWN + 1);
    let day = |_| {
        let known = known.next().context("the readings end too early")?;
        let mean = |at| known[..FORECAST_DAYS].iter().map(|it| it[at]).sum::<f64>();
        let forecast = (0..INTERVALS).map(|at| mean(at) / FORECAST_DAYS as f64).collect();
        Ok(Day::draw(&plant, &mut dice, forecast, known[known.len() - 1].to_vec()))
    };
    let days = prices.days.iter().map(day).collect::<Result<Vec<_>>>()?;

    let (open, awards) = pool::play(plant.clone(), &prices, &days, Loop::Open)?;
    let (closed, _) = pool::play(plant.clone(), &prices, &days, Loop::Closed(&awards))?;
    let best = hindsight::play(plant, &days, &awards)?;
    eprintln!("  Month {seed}: open {open:.1} MWh, closed {closed:.1}, hindsight {best:.1}");
    Ok([open, closed, best])
}

fn float(mw: Mw) -> f64 {
    f64::try_from(mw.value()).unwrap_or_default()
}

/// To the kW or kWh, as a message has it.
fn figure(value: f64) -> String {
    format!("{:.3}", (value * 1e3).round() / 1e3 + 0.0)
}
