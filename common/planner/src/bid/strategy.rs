//! One store's day: what it does for certain, and what only at a good price.

use vppflow_domain::calendar::MarketDay;

use super::curve::Rules;
use super::reach::Reach;
use crate::float::{float, thousandths};
use crate::forecast::{PriceOutlook, fading, mean};
use crate::schedule::cycles;
use crate::schedule::local_price::Prices;
use crate::schedule::pieces::{self, Piece};
use crate::schedule::reservoir::Reservoir;

/// What a MWh has to earn for the risk, in typical errors of the forecast: when it is traded
/// firmly, when it is held overnight, and when it is bought to be held.
const FIRM_CAUTION: f64 = 0.03;
const HOLDING_CAUTION: f64 = 0.15;
const BUYING_CAUTION: f64 = 0.4;

/// How much of a surprise in an interval's price goes on into the next day: this much at any
/// time, and up to twice as much in the last hours.
const LASTING_SURPRISE: f64 = 0.4;
const LAST_HOURS: f64 = 4.0;

/// Energy, as a share of the capacity, that is only float noise.
const NOISE: f64 = 1e-9;

/// The forecast, as every store looks at it.
#[derive(Debug)]
pub struct Expectations<'a> {
    pub outlook: &'a PriceOutlook,
    rules: &'a Rules,
    typical_error: f64,
    /// For each interval, the share of a surprise that is gone by the next day.
    passing: Vec<f64>,
    intervals_in_an_hour: usize,
}

impl<'a> Expectations<'a> {
    pub fn new(outlook: &'a PriceOutlook, day: &MarketDay, rules: &'a Rules) -> Self {
        let (intervals, hours) = (outlook.expected.len(), float(day.hours().value()));
        // Half the distance between the quartiles: a few wild days do not move it.
        let error = |all: &[f64]| (all[all.len() * 3 / 4] - all[all.len() / 4]) / 2.0;
        let errors: Vec<f64> = outlook.outcomes.iter().map(|all| error(all)).collect();
        let passing = |interval: usize| {
            let hours_left = ((intervals - interval) as f64 - 0.5) * hours;
            1.0 - LASTING_SURPRISE * (1.0 + fading(hours_left, LAST_HOURS))
        };
        Self {
            outlook,
            rules,
            typical_error: mean(&errors),
            passing: (0..intervals).map(passing).collect(),
            intervals_in_an_hour: day.ordinary_intervals().div_ceil(24),
        }
    }

    /// An order to sell (`sign` 1) or buy (−1) that breaks even at `even` if the next day goes as
    /// expected. A high price today makes one tomorrow likelier, so its limit lies further out.
    /// `None` if the market would not take that limit.
    fn order(&self, interval: usize, sign: f64, even: f64, least: f64) -> Option<(i64, f64)> {
        let (expected, passing) = (self.outlook.expected[interval], self.passing[interval]);
        let fair = expected + (even - expected) / passing;
        let ticks = thousandths(fair.max(least));
        let Rules { lowest, highest, .. } = *self.rules;
        let limit = if sign > 0.0 { ticks.max(lowest) } else { ticks.min(highest) };
        let outcomes = &self.outlook.outcomes[interval];
        let clearing = outcomes.iter().filter(|&&price| sign * (price - limit as f64 / 1e3) >= 0.0);
        let gain: f64 = clearing.map(|price| sign * (price - fair) * passing).sum();
        (lowest..=highest).contains(&limit).then_some((limit, gain / outcomes.len() as f64))
    }
}

/// An order with a limit price.
#[derive(Clone, Copy, Debug)]
pub struct LimitOrder {
    pub interval: usize,
    /// In ticks.
    pub limit: i64,
    /// The most that it can change the level by.
    energy: f64,
    /// What each MWh of that is expected to earn, beyond its value overnight.
    gain: f64,
}

#[derive(Debug)]
pub struct Strategy<'a> {
    pub reservoir: Reservoir<'a>,
    /// The firm change of level in each interval, up to the one from which orders have limits.
    pub moves: Vec<f64>,
    /// Best first, and perhaps more than there is energy for.
    pub sales: Vec<LimitOrder>,
    /// Best first, and perhaps more than there is room for.
    pub purchases: Vec<LimitOrder>,
}

impl<'a> Strategy<'a> {
    /// Charges for its trips and to the end level, keeps to its band, and does nothing else.
    pub fn staying_out(mut reservoir: Reservoir<'a>, expectations: &Expectations<'_>) -> Self {
        if !reservoir.has_band {
            reservoir.most_out.fill(0.0);
        }
        let prices = &expectations.outlook.expected;
        let spare = if reservoir.has_band { reservoir.outlay(prices[0]) } else { f64::MIN };
        let moves =
            reservoir.best_moves(prices.len(), Prices::Market(prices), reservoir.ending(spare));
        Self { reservoir, moves, sales: Vec::new(), purchases: Vec::new() }
    }

    /// The orders that are expected to earn most at `prices`, with what is left for the day after.
    pub fn best(
        reservoir: Reservoir<'a>,
        prices: Prices<'_>,
        expectations: &Expectations<'_>,
    ) -> Self {
        let value = overnight_value(reservoir.clone(), &expectations.outlook.day_after);
        let held = (value - HOLDING_CAUTION * expectations.typical_error).max(0.0);
        let bought = (value - BUYING_CAUTION * expectations.typical_error).max(0.0);
        let mut strategy = Self {
            sales: sales(&reservoir, expectations, held),
            purchases: purchases(&reservoir, expectations, bought),
            moves: Vec::new(),
            reservoir,
        };
        strategy.reservoir.caution = FIRM_CAUTION * expectations.typical_error;
        strategy.reservoir.shadow_price = shadow_price(&strategy.reservoir, prices, held);
        let cut = strategy.best_cut(prices, expectations, held);
        let firm = cycles::within_limit(strategy.reservoir.deliverable, |shadow_price| {
            strategy.reservoir.shadow_price = shadow_price;
            strategy.firm_part(cut, prices, held)
        });
        strategy.moves = firm.moves;
        strategy.sales.retain(|order| order.interval >= cut);
        strategy.purchases.retain(|order| order.interval >= cut);
        strategy
    }

    /// The best moves before `cut`, and the MWh that they and the later sales may deliver.
    fn firm_part(&self, cut: usize, prices: Prices<'_>, held: f64) -> (Vec<f64>, f64) {
        let (reservoir, gains) = (&self.reservoir, self.gains_from(cut));
        let moves = reservoir.best_moves(cut, prices, self.value_at_cut(held, &gains));
        let spare = (reservoir.level_after(&moves) - reservoir.end_level).max(0.0);
        let offered = pieces::length_while(&gains.selling, |gain| gain > 0.0).min(spare);
        let used = reservoir.delivered(&moves) + offered * reservoir.discharge_efficiency;
        (moves, used)
    }

    /// Tries each hour as the end of the firm part, and gives the first interval after the one
    /// that is expected to earn most. By then the last trip has begun, and the end level is reached.
    fn best_cut(&self, prices: Prices<'_>, expectations: &Expectations<'_>, held: f64) -> usize {
        let (reservoir, intervals) = (&self.reservoir, expectations.outlook.expected.len());
        let (mut reach, earliest) = (Reach::at_start(reservoir), reservoir.free_from());
        if earliest == intervals {
            return intervals;
        }
        let (mut best, mut most) = (intervals, f64::NEG_INFINITY);
        for cut in 0..=intervals {
            if cut >= earliest && (cut % expectations.intervals_in_an_hour == 0 || cut == intervals)
            {
                let gains = self.gains_from(cut);
                let (level, firm) = reach.best(self.value_at_cut(held, &gains));
                let earned = firm
                    + held * level
                    + pieces::rise(&gains.selling, level - reservoir.end_level)
                    + pieces::rise(&gains.buying, reservoir.capacity - level);
                let ends_well = level >= reservoir.end_level - NOISE * reservoir.capacity;
                if ends_well && earned > most + NOISE * earned.abs() {
                    (best, most) = (cut, earned);
                }
            }
            if cut < intervals {
                reach.advance(reservoir, cut, prices);
            }
        }
        best
    }

    fn gains_from(&self, cut: usize) -> Gains {
        let reservoir = &self.reservoir;
        let filling = |orders: &[LimitOrder], charge: f64| {
            let mut orders = orders.iter().filter(|order| order.interval >= cut);
            let mut left = reservoir.capacity - reservoir.end_level;
            let mut pieces = Vec::new();
            while left > 0.0 {
                let (energy, gain) = orders.next().map_or((left, 0.0), |it| (it.energy, it.gain));
                // An order that cannot pay for the cycles that it takes is not placed.
                pieces.push(Piece {
                    length: energy.min(left),
                    slope: gain - charge.min(gain.max(0.0)),
                });
                left -= energy;
            }
            pieces
        };
        Gains {
            selling: filling(&self.sales, reservoir.shadow_price * reservoir.discharge_efficiency),
            buying: filling(&self.purchases, 0.0),
        }
    }

    /// The value function when the firm part ends. One more MWh in the store is one more to offer,
    /// and room for one less to bid for.
    fn value_at_cut(&self, held: f64, gains: &Gains) -> Vec<Piece> {
        let filled = |room: &Piece| Piece { slope: held - room.slope, ..*room };
        let unbought: Vec<Piece> = gains.buying.iter().rev().map(filled).collect();
        let mut value = pieces::added(&gains.selling, &unbought);
        pieces::insert(
            &mut value,
            Piece { length: self.reservoir.end_level, slope: f64::INFINITY },
        );
        value
    }
}

/// What limit orders gain from the store above its end level, best first.
struct Gains {
    /// From each MWh of energy.
    selling: Vec<Piece>,
    /// From each MWh of room.
    buying: Vec<Piece>,
}

/// That of its limit on cycles, on a day of firm orders alone.
fn shadow_price(reservoir: &Reservoir<'_>, prices: Prices<'_>, spare: f64) -> f64 {
    match reservoir.deliverable.is_finite() {
        true => reservoir.best_day(prices, spare).shadow_price,
        false => 0.0,
    }
}

/// What a MWh above the end level will earn or save on the day after, on average over the store.
fn overnight_value(mut reservoir: Reservoir<'_>, prices: &[f64]) -> f64 {
    reservoir.has_band = false;
    let dearest = reservoir.outlay(prices.iter().copied().fold(0.0, f64::max));
    let left_over = reservoir.income(mean(prices)).max(0.0);
    reservoir.shadow_price = shadow_price(&reservoir, Prices::Market(prices), left_over);
    let mut value = reservoir.ending(reservoir.income(mean(prices)).max(0.0));
    for interval in (0..prices.len()).rev() {
        reservoir.step_back(&mut value, interval, Prices::Market(prices));
    }
    let spare = reservoir.capacity - reservoir.end_level;
    pieces::keep(&mut value, reservoir.end_level, spare);
    let sum: f64 = value.iter().map(|piece| piece.length * piece.slope.min(dearest)).sum();
    sum / spare.max(f64::MIN_POSITIVE)
}

/// Never below its cost, nor at a negative price: the store can always keep its energy.
fn sales(
    reservoir: &Reservoir<'_>,
    expectations: &Expectations<'_>,
    value: f64,
) -> Vec<LimitOrder> {
    let (efficiency, cost) = (reservoir.discharge_efficiency, reservoir.cost.max(0.0));
    let order = |(interval, &energy): (usize, &f64)| {
        let (limit, gain) = expectations.order(interval, 1.0, value / efficiency + cost, cost)?;
        Some(LimitOrder { interval, limit, energy, gain: gain * efficiency })
    };
    best_first(reservoir.most_out.iter().enumerate().filter_map(order), expectations, 1.0)
}

/// Always when it is paid more than charging costs: what it takes, it can keep.
fn purchases(
    reservoir: &Reservoir<'_>,
    expectations: &Expectations<'_>,
    value: f64,
) -> Vec<LimitOrder> {
    let (efficiency, cost) = (reservoir.charge_efficiency, reservoir.charge_cost);
    let order = |(interval, &energy): (usize, &f64)| {
        let (limit, gain) = expectations.order(interval, -1.0, value * efficiency - cost, -cost)?;
        // A tick short of breaking even, so that flat prices move nothing.
        Some(LimitOrder { interval, limit: limit - 1, energy, gain: gain / efficiency })
    };
    best_first(reservoir.most_in.iter().enumerate().filter_map(order), expectations, -1.0)
}

/// Among orders that are not expected to gain, those that come nearest to clearing go first.
fn best_first(
    orders: impl Iterator<Item = LimitOrder>,
    expectations: &Expectations<'_>,
    sign: f64,
) -> Vec<LimitOrder> {
    let distance = |order: &LimitOrder| {
        sign * (order.limit as f64 / 1e3 - expectations.outlook.expected[order.interval])
    };
    let mut orders: Vec<LimitOrder> = orders.filter(|order| order.energy > 0.0).collect();
    orders.sort_by(|one, other| {
        other.gain.total_cmp(&one.gain).then_with(|| distance(one).total_cmp(&distance(other)))
    });
    orders
}
