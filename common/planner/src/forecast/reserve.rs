//! The marginal price of each block of a reserve.
//!
//! A bid that is paid as bid does best a little below that price, so the regression aims at its lower
//! quartile. It works on logarithms, since the prices have spikes and no floor but zero.

use vppflow_domain::time::Date;
use vppflow_domain::units::{CapacityPrice, Price};

use super::mean;
use super::ridge::{Ridge, dot};
use crate::float::float;

/// How many earlier days it learns from,
pub const RESERVE_DAYS: i16 = 180;
/// how many of those make a block's usual price,
const USUAL_DAYS: usize = 21;
/// the shape of the errors,
const ERROR_DAYS: usize = 90;
/// and their present size.
const RECENT_DAYS: usize = 14;
const FEATURES: usize = 17;
const QUANTILE: f64 = 0.25;
/// The quantile regression is least squares, weighted anew so many times by the errors.
const ROUNDS: usize = 5;
const LEAST_ERROR: f64 = 0.05;
/// In the size of the errors, one counts for no more than this.
const LARGEST_ERROR: f64 = 0.6;
/// With no evidence, so much of the last day's difference from the usual price goes on.
const PERSISTENCE: f64 = 0.6;
const PULL: f64 = 2.0;
/// Until there are this many errors, some of a usual shape are added.
const FEW_ERRORS: usize = 48;
/// How many equally likely prices stand for a block.
const OUTCOMES: usize = 50;
/// The change in the price of energy that counts as 1.
const ENERGY_SCALE: f64 = 50.0;

/// What was known of a day's auction. Each list has an entry for every block, or is empty.
#[derive(Clone, Debug)]
pub struct ReserveDay {
    pub date: Date,
    /// It is empty for the day to forecast.
    pub marginal: Vec<CapacityPrice>,
    pub average: Vec<CapacityPrice>,
    /// The marginal prices of a reserve whose auction for that day comes earlier.
    pub earlier: Vec<CapacityPrice>,
    /// By how much energy was expected to be dearer than on the day before.
    pub energy_change: Vec<Price>,
}

/// For each block, equally likely marginal prices, rising.
#[derive(Clone, Debug)]
pub struct ReserveForecast(pub(crate) Vec<Vec<f64>>);

/// A day in logarithms.
struct Logs {
    is_weekend: bool,
    marginal: Vec<f64>,
    /// How far the average lay from the marginal price.
    average_gap: Vec<f64>,
    earlier: Vec<f64>,
    energy_change: Vec<f64>,
}

/// One block of one day. Its target is the price less the `usual`.
struct Row {
    features: [f64; FEATURES],
    usual: f64,
}

impl ReserveForecast {
    /// `past` has the days with prices, oldest first. `None` if there is none. `floor` is a price
    /// that is next to nothing.
    pub fn of(today: &ReserveDay, past: &[ReserveDay], floor: CapacityPrice) -> Option<Self> {
        let (blocks, floor) = (past.last()?.marginal.len(), float(floor.value()));
        let days = Vec::from_iter(past.iter().chain([today]).map(|it| Logs::of(it, blocks, floor)));
        let rows = (1..days.len()).flat_map(|at| rows(&days[..at], &days[at]));
        let rows = Vec::from_iter(rows);
        let (seen, ahead) = rows.split_at(rows.len() - blocks);
        let prices = days[1..].iter().flat_map(|it| &it.marginal);
        let targets = Vec::from_iter(seen.iter().zip(prices).map(|(row, price)| price - row.usual));
        let (weights, errors) = fit(seen, &targets);

        let errors = &errors[errors.len().saturating_sub(ERROR_DAYS * blocks)..];
        let shape = shape(errors);
        let outcomes = |(block, row): (usize, &Row)| {
            let (middle, size) =
                (row.usual + dot(&row.features, &weights), size(errors, block, blocks));
            shape.iter().map(|error| (libm::exp(middle + size * error) - floor).max(0.0)).collect()
        };
        Some(Self(ahead.iter().enumerate().map(outcomes).collect()))
    }

    pub fn medians(&self) -> Vec<CapacityPrice> {
        self.0.iter().map(|all| in_cents(all[OUTCOMES / 2].min(1e9))).collect()
    }
}

pub(crate) fn in_cents(price: f64) -> CapacityPrice {
    CapacityPrice::thousandths(10 * (price * 100.0).round() as i64).rounded()
}

impl Logs {
    fn of(day: &ReserveDay, blocks: usize, floor: f64) -> Self {
        let log = |price: &CapacityPrice| libm::log(float(price.value()).max(0.0) + floor);
        let logs = |all: &[CapacityPrice]| Vec::from_iter(all.iter().map(log));
        let or_zeros = |all: Vec<f64>| if all.len() == blocks { all } else { vec![0.0; blocks] };
        let marginal = logs(&day.marginal);
        let gaps = logs(&day.average).into_iter().zip(&marginal).map(|(mean, top)| mean - top);
        let changes =
            day.energy_change.iter().map(|it| (float(it.value()) / ENERGY_SCALE).clamp(-3.0, 3.0));
        Self {
            is_weekend: day.date.civil().weekday().to_monday_zero_offset() >= 5,
            average_gap: or_zeros(gaps.collect()),
            earlier: Some(logs(&day.earlier)).filter(|it| it.len() == blocks).unwrap_or_default(),
            energy_change: or_zeros(changes.collect()),
            marginal,
        }
    }
}

/// One for each block of `day`, from the days before it.
fn rows(past: &[Logs], day: &Logs) -> Vec<Row> {
    let latest = |days: usize| &past[past.len().saturating_sub(days)..];
    let (month, week, last) = (latest(USUAL_DAYS), latest(7), &past[past.len() - 1]);
    let blocks = last.marginal.len();
    let of_block = |days: &[Logs], block: usize, weekend: Option<bool>| {
        let alike = days.iter().filter(|it| weekend.is_none_or(|weekend| it.is_weekend == weekend));
        Vec::from_iter(alike.map(|it| it.marginal[block]))
    };
    let usual = Vec::from_iter((0..blocks).map(|block| median(of_block(month, block, None))));
    let lately = Vec::from_iter(last.marginal.iter().zip(&usual).map(|(it, usual)| it - usual));
    let beyond = |days: &[Logs], block: usize| {
        let known = Vec::from_iter(days.iter().filter_map(|it| it.earlier.get(block).copied()));
        day.earlier.get(block).filter(|_| !known.is_empty()).map_or(0.0, |it| it - mean(&known))
    };
    let surprises = Vec::from_iter((0..blocks).map(|block| beyond(latest(1), block)));
    let row = |block: usize| {
        let (base, in_the_week) = (usual[block], of_block(week, block, None));
        let alike = Some(of_block(month, block, Some(day.is_weekend))).filter(|it| !it.is_empty());
        let alike = alike.unwrap_or_else(|| vec![last.marginal[block]]);
        let features = [
            lately[block],
            lately[block].max(0.0),
            mean(&lately),
            // The last block before midnight goes on into the first ones after it.
            lately[blocks - 1] / f64::from(1 << block.min(8)),
            latest(2)[0].marginal[block] - base,
            in_the_week.iter().copied().fold(f64::INFINITY, f64::min) - base,
            median(in_the_week) - base,
            alike[alike.len() - 1] - base,
            median(alike) - base,
            median(of_block(month, block, Some(last.is_weekend))) - base,
            last.average_gap[block],
            week.iter().map(|it| it.average_gap[block]).sum::<f64>() / week.len() as f64,
            surprises[block],
            mean(&surprises),
            beyond(week, block),
            day.energy_change[block],
            1.0,
        ];
        Row { features, usual: base }
    };
    (0..blocks).map(row).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// The weights, and each row's error under them.
fn fit(rows: &[Row], targets: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let mut weights = vec![0.0; FEATURES];
    weights[0] = PERSISTENCE;
    let (prior, mut errors) = (weights.clone(), vec![0.0; rows.len()]);
    for round in 0..ROUNDS {
        let mut ridge = Ridge::new(FEATURES);
        for ((row, &target), &error) in rows.iter().zip(targets).zip(&errors) {
            let side = if error > 0.0 { QUANTILE } else { 1.0 - QUANTILE };
            let weight = if round == 0 { 1.0 } else { side / f64::abs(error).max(LEAST_ERROR) };
            ridge.observe(&row.features, target, weight);
        }
        // A few days would be fitted exactly, and their errors would promise too much.
        let pull = PULL * (1.0 + (10 * FEATURES) as f64 / (1 + rows.len()) as f64);
        weights = ridge.solve(&prior, |_| pull);
        errors =
            rows.iter().zip(targets).map(|(row, it)| it - dot(&row.features, &weights)).collect();
    }
    (weights, errors)
}

/// Equally likely errors, rising.
fn shape(errors: &[f64]) -> Vec<f64> {
    let missing = FEW_ERRORS.saturating_sub(errors.len());
    let assumed = (0..missing).map(|at| (at as f64 + 0.5) / missing as f64 - 0.5);
    let mut all = Vec::from_iter(errors.iter().copied().chain(assumed));
    all.sort_unstable_by(f64::total_cmp);
    (0..OUTCOMES).map(|at| all[at * all.len() / OUTCOMES]).collect()
}

/// How large a block's errors have lately been, as a multiple of the usual.
fn size(errors: &[f64], block: usize, blocks: usize) -> f64 {
    let sizes = Vec::from_iter(errors.iter().map(|it| it.abs().min(LARGEST_ERROR)));
    let recent = &sizes[sizes.len().saturating_sub(RECENT_DAYS * blocks)..];
    let own = Vec::from_iter(recent.iter().copied().skip(block).step_by(blocks));
    let share = (f64::midpoint(mean(&own), mean(recent)) + 1e-9) / (mean(&sizes) + 1e-9);
    libm::pow(share, 0.7)
}
