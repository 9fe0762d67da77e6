//! One store's day: what it does for certain, and what only at a good price.

use vppflow_domain::calendar::MarketDay;

use super::curve::Rules;
use super::reach::Reach;
use crate::float::{float, thousandths};
use crate::forecast::{PriceOutlook, fading, mean};
use crate::schedule::layers::{self, Layer};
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
pub struct View<'a> {
    outlook: &'a PriceOutlook,
    rules: &'a Rules,
    typical_error: f64,
    /// For each interval, the share of a surprise that is gone by the next day.
    passing: Vec<f64>,
    intervals_in_an_hour: usize,
}

impl<'a> View<'a> {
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
pub struct Order {
    pub interval: usize,
    /// In ticks.
    pub limit: i64,
    /// The most that it can change the level by.
    energy: f64,
    /// What each MWh of that is expected to earn, beyond what it is worth overnight.
    gain: f64,
}

#[derive(Debug)]
pub struct Strategy<'a> {
    pub reservoir: Reservoir<'a>,
    /// The firm change of level in each interval, up to the one from which orders have limits.
    pub moves: Vec<f64>,
    /// Best first, and perhaps more than there is energy for.
    pub sales: Vec<Order>,
    /// Best first, and perhaps more than there is room for.
    pub purchases: Vec<Order>,
}

impl<'a> Strategy<'a> {
    /// Charges to the end level, and does nothing else.
    pub fn staying_out(mut reservoir: Reservoir<'a>, view: &View<'_>) -> Self {
        reservoir.most_out.fill(0.0);
        let moves = reservoir.best_moves(&view.outlook.expected, reservoir.ending(f64::MIN));
        Self { reservoir, moves, sales: Vec::new(), purchases: Vec::new() }
    }

    /// The orders that are expected to earn most, with what is left for the day after.
    pub fn best(reservoir: Reservoir<'a>, view: &View<'_>) -> Self {
        let worth = overnight_worth(&reservoir, &view.outlook.day_after);
        let held = (worth - HOLDING_CAUTION * view.typical_error).max(0.0);
        let bought = (worth - BUYING_CAUTION * view.typical_error).max(0.0);
        let mut strategy = Self {
            sales: sales(&reservoir, view, held),
            purchases: purchases(&reservoir, view, bought),
            moves: Vec::new(),
            reservoir,
        };
        strategy.reservoir.caution = FIRM_CAUTION * view.typical_error;
        let cut = strategy.best_cut(view, held);
        let worth = strategy.worth(held, &strategy.gains_from(cut));
        strategy.moves = strategy.reservoir.best_moves(&view.outlook.expected[..cut], worth);
        strategy.sales.retain(|order| order.interval >= cut);
        strategy.purchases.retain(|order| order.interval >= cut);
        strategy
    }

    /// Tries each hour as the end of the firm part, and gives the first interval after the one
    /// that is expected to earn most. The end level has to be reached by then.
    fn best_cut(&self, view: &View<'_>, held: f64) -> usize {
        let (reservoir, prices) = (&self.reservoir, &view.outlook.expected);
        let mut reach = Reach::at_start(reservoir);
        let (mut best, mut most) = (prices.len(), f64::NEG_INFINITY);
        for cut in 0..=prices.len() {
            if cut % view.intervals_in_an_hour == 0 || cut == prices.len() {
                let gains = self.gains_from(cut);
                let (level, firm) = reach.best(self.worth(held, &gains));
                let earned = firm
                    + held * level
                    + layers::worth_of(&gains.selling, level - reservoir.end_level)
                    + layers::worth_of(&gains.buying, reservoir.capacity - level);
                let ends_well = level >= reservoir.end_level - NOISE * reservoir.capacity;
                if ends_well && earned > most + NOISE * earned.abs() {
                    (best, most) = (cut, earned);
                }
            }
            if let Some(&price) = prices.get(cut) {
                reach.advance(reservoir, cut, price);
            }
        }
        best
    }

    fn gains_from(&self, cut: usize) -> Gains {
        let filling = |orders: &[Order]| {
            let mut orders = orders.iter().filter(|order| order.interval >= cut);
            let mut left = self.reservoir.capacity - self.reservoir.end_level;
            let mut layers = Vec::new();
            while left > 0.0 {
                let (energy, worth) = orders.next().map_or((left, 0.0), |it| (it.energy, it.gain));
                layers.push(Layer { energy: energy.min(left), worth });
                left -= energy;
            }
            layers
        };
        Gains { selling: filling(&self.sales), buying: filling(&self.purchases) }
    }

    /// What the store is worth when its firm part ends. One more MWh in it is one more to offer,
    /// and room for one less to bid for.
    fn worth(&self, held: f64, gains: &Gains) -> Vec<Layer> {
        let filled = |room: &Layer| Layer { worth: held - room.worth, ..*room };
        let unbought: Vec<Layer> = gains.buying.iter().rev().map(filled).collect();
        let mut worth = layers::added(&gains.selling, &unbought);
        layers::insert(
            &mut worth,
            Layer { energy: self.reservoir.end_level, worth: f64::INFINITY },
        );
        worth
    }
}

/// What limit orders gain from the store above its end level, best first.
struct Gains {
    /// From each MWh of energy.
    selling: Vec<Layer>,
    /// From each MWh of room.
    buying: Vec<Layer>,
}

/// What a MWh above the end level will earn or save on the day after, on average over the store.
fn overnight_worth(reservoir: &Reservoir<'_>, prices: &[f64]) -> f64 {
    let dearest = reservoir.outlay(prices.iter().copied().fold(0.0, f64::max));
    let mut worth = reservoir.ending(reservoir.income(mean(prices)).max(0.0));
    for (interval, &price) in prices.iter().enumerate().rev() {
        reservoir.step_back(&mut worth, interval, price);
    }
    let spare = reservoir.capacity - reservoir.end_level;
    layers::keep(&mut worth, reservoir.end_level, spare);
    let sum: f64 = worth.iter().map(|layer| layer.energy * layer.worth.min(dearest)).sum();
    sum / spare.max(f64::MIN_POSITIVE)
}

/// Never below its cost, nor at a negative price: the store can always keep its energy.
fn sales(reservoir: &Reservoir<'_>, view: &View<'_>, worth: f64) -> Vec<Order> {
    let (efficiency, cost) = (reservoir.discharge_efficiency, reservoir.cost.max(0.0));
    let order = |(interval, &energy): (usize, &f64)| {
        let (limit, gain) = view.order(interval, 1.0, worth / efficiency + cost, cost)?;
        Some(Order { interval, limit, energy, gain: gain * efficiency })
    };
    best_first(reservoir.most_out.iter().enumerate().filter_map(order), view, 1.0)
}

/// Always at a negative price: what it is paid to take, it can keep.
fn purchases(reservoir: &Reservoir<'_>, view: &View<'_>, worth: f64) -> Vec<Order> {
    let efficiency = reservoir.charge_efficiency;
    let order = |(interval, &energy): (usize, &f64)| {
        let (limit, gain) = view.order(interval, -1.0, worth * efficiency, 0.0)?;
        // A tick short of breaking even, so that flat prices move nothing.
        Some(Order { interval, limit: limit - 1, energy, gain: gain / efficiency })
    };
    best_first(reservoir.most_in.iter().enumerate().filter_map(order), view, -1.0)
}

/// Among orders that are not expected to gain, those that come nearest to clearing go first.
fn best_first(orders: impl Iterator<Item = Order>, view: &View<'_>, sign: f64) -> Vec<Order> {
    let distance =
        |order: &Order| sign * (order.limit as f64 / 1e3 - view.outlook.expected[order.interval]);
    let mut orders: Vec<Order> = orders.filter(|order| order.energy > 0.0).collect();
    orders.sort_by(|one, other| {
        other.gain.total_cmp(&one.gain).then_with(|| distance(one).total_cmp(&distance(other)))
    });
    orders
}
