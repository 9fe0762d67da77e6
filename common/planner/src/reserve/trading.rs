//! What the power that reserve keeps free would earn in trading.

use std::ops::Range;

use vppflow_domain::reserve::Room;
use vppflow_plant::Asset;

use super::split::Fleet;
use crate::float::float;
use crate::schedule::local_price::Prices;
use crate::schedule::reservoir::Reservoir;

/// For each interval: what the qualified resources would lose without their power to deliver, and
/// without their power to come down.
pub struct TradingValue {
    of_stores: Vec<[f64; 2]>,
    of_others: Vec<[f64; 2]>,
    /// The MW that those are for.
    power: Vec<[f64; 2]>,
    /// The share of the stores' part that counts.
    weight: f64,
    from: usize,
}

impl TradingValue {
    /// `prices` are for the whole day.
    pub fn of(fleet: &Fleet<'_>, prices: &[f64]) -> Self {
        let (from, prices) = (fleet.from, &prices[fleet.from..]);
        let none = vec![[0.0; 2]; prices.len()];
        let (of_stores, of_others) = (none.clone(), none.clone());
        let mut value = Self { of_stores, of_others, power: none, weight: 1.0, from };
        for member in &fleet.members {
            let asset = &member.asset;
            match Reservoir::of(asset, fleet.day.hours()) {
                Some(reservoir) => value.add_store(&reservoir, prices),
                None => value.add_other(asset, member.least_run, prices, fleet.hours),
            }
            for (power, &(least, most)) in value.power.iter_mut().zip(&member.powers) {
                *power = [power[0] + most, power[1] + member.least_run.map_or(-least, |_| most)];
            }
        }
        value
    }

    /// Half of its profit goes to the intervals that it would use. The rest goes to all alike, since
    /// others can stand in for those.
    fn add_store(&mut self, reservoir: &Reservoir<'_>, prices: &[f64]) {
        let moves = reservoir.best_day(Prices::Market(prices), 0.0).moves;
        let earned = |(&change, &price): (&f64, &f64)| {
            -change * if change > 0.0 { reservoir.outlay(price) } else { reservoir.income(price) }
        };
        let profit = moves.iter().zip(prices).map(earned).sum::<f64>().max(0.0);
        let moved = moves.iter().map(|it| it.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
        let alike = 0.25 * profit / moves.len() as f64;
        for (sides, &change) in self.of_stores.iter_mut().zip(&moves) {
            *sides = sides.map(|it| it + alike);
            sides[usize::from(change > 0.0)] += 0.5 * profit * change.abs() / moved;
        }
    }

    fn add_other(&mut self, asset: &Asset, least_run: Option<f64>, prices: &[f64], hours: f64) {
        let (cost, charge_cost) = (float(asset.cost.value()), float(asset.charge_cost.value()));
        for (step, (sides, price)) in self.of_others.iter_mut().zip(prices).enumerate() {
            let (least, most) =
                (float(asset.min_mw[step].value()), float(asset.max_mw[step].value()));
            let loss = (cost - price).max(0.0) * hours;
            sides[0] += (price - cost).max(0.0) * hours * most + loss * least_run.unwrap_or(0.0);
            sides[1] += match least_run {
                Some(_) => loss * most,
                None => (price + charge_cost).min(0.0) * hours * least,
            };
        }
    }

    /// A store needs both directions, and several hours, to earn anything. The more reserve would
    /// earn than trading, the less of that is left to it whatever becomes of one offer.
    pub fn weigh_against(&mut self, reserve: f64) {
        let trading: f64 = self.of_stores.iter().flatten().sum();
        let share = (trading / reserve.max(f64::MIN_POSITIVE)).min(1.0);
        self.weight = share * share;
    }

    pub fn of_room(&self, window: &Range<usize>, room: &Room) -> f64 {
        let kept = [room.up_mw, room.down_mw].map(|it| float(it.value()));
        let of_side = |step: usize, side: usize| {
            let value = self.weight * self.of_stores[step][side] + self.of_others[step][side];
            kept[side] * value / self.power[step][side].max(kept[side]).max(f64::MIN_POSITIVE)
        };
        let steps = window.clone().filter_map(|at| at.checked_sub(self.from));
        steps.map(|step| of_side(step, 0) + of_side(step, 1)).sum()
    }
}
