//! The levels that firm orders can bring a store to by some time, and the most that they earn
//! on the way to each. One pass through the day serves every time at which the firm part may end.

use crate::schedule::layers::{self, Layer};
use crate::schedule::reservoir::Reservoir;

#[derive(Debug)]
pub struct Reach {
    lowest: f64,
    /// What the best way to the lowest level earns.
    earned: f64,
    /// What each MWh above it adds to that: less than nothing, unless prices are negative.
    above: Vec<Layer>,
}

impl Reach {
    pub const fn at_start(reservoir: &Reservoir<'_>) -> Self {
        Self { lowest: reservoir.level, earned: 0.0, above: Vec::new() }
    }

    pub fn advance(&mut self, reservoir: &Reservoir<'_>, interval: usize, price: f64) {
        let unsold =
            Layer { energy: reservoir.most_out[interval], worth: -reservoir.income(price) };
        let bought = Layer { energy: reservoir.most_in[interval], worth: -reservoir.outlay(price) };
        layers::insert(&mut self.above, unsold);
        layers::insert(&mut self.above, bought);
        let overdrawn = (unsold.energy - self.lowest).max(0.0);
        self.earned += layers::worth_of(&self.above, overdrawn) - unsold.energy * unsold.worth;
        self.lowest = (self.lowest - unsold.energy).max(0.0);
        layers::keep(&mut self.above, overdrawn, reservoir.capacity - self.lowest);
    }

    /// The level to make for if the store is then worth `worth`, and what the way there earns.
    pub fn best(&self, mut worth: Vec<Layer>) -> (f64, f64) {
        layers::keep(&mut worth, self.lowest, f64::INFINITY);
        let net = layers::added(&self.above, &worth);
        let rise: f64 =
            net.iter().filter(|layer| layer.worth > 0.0).map(|layer| layer.energy).sum();
        (self.lowest + rise, self.earned + layers::worth_of(&self.above, rise))
    }
}
