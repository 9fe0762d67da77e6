//! The levels that firm orders can bring a store to by some time, and the most that they earn
//! on the way to each. One pass through the day serves every time at which the firm part may end.

use crate::schedule::local_price::Prices;
use crate::schedule::pieces::{self, Piece};
use crate::schedule::reservoir::{Reservoir, Trip};

#[derive(Debug)]
pub struct Reach {
    lowest: f64,
    /// What the best way to the lowest level earns.
    earned: f64,
    /// What each MWh above it adds to that: less than nothing, unless prices are negative.
    above: Vec<Piece>,
}

impl Reach {
    pub const fn at_start(reservoir: &Reservoir<'_>) -> Self {
        Self { lowest: reservoir.level, earned: 0.0, above: Vec::new() }
    }

    pub fn advance(&mut self, reservoir: &Reservoir<'_>, interval: usize, prices: Prices<'_>) {
        if let Some(trip) = reservoir.trip_at(interval) {
            self.leave(trip);
        }
        let (mut most_out, mut income) = (0.0, 0.0);
        for sold in reservoir.sales(interval, prices) {
            pieces::insert(&mut self.above, Piece { slope: -sold.slope, ..sold });
            (most_out, income) = (most_out + sold.length, income + sold.length * sold.slope);
        }
        for bought in reservoir.purchases(interval, prices) {
            pieces::insert(&mut self.above, Piece { slope: -bought.slope, ..bought });
        }
        let overdrawn = (most_out - self.lowest).max(0.0);
        self.earned += pieces::rise(&self.above, overdrawn) + income;
        self.lowest = (self.lowest - most_out).max(0.0);
        pieces::keep(&mut self.above, overdrawn, reservoir.capacity - self.lowest);
    }

    fn leave(&mut self, Trip { ready, uses }: Trip) {
        let needed = (ready - self.lowest).max(0.0).min(pieces::length(&self.above));
        self.earned += pieces::rise(&self.above, needed);
        pieces::keep(&mut self.above, needed, f64::INFINITY);
        self.lowest = (self.lowest + needed - uses).max(0.0);
    }

    /// The level to make for if `value` is then the value function, and what the way there earns.
    pub fn best(&self, mut value: Vec<Piece>) -> (f64, f64) {
        pieces::keep(&mut value, self.lowest, f64::INFINITY);
        let net = pieces::added(&self.above, &value);
        let gaining = net.iter().filter(|piece| piece.slope > 0.0);
        let higher: f64 = gaining.map(|piece| piece.length).sum();
        (self.lowest + higher, self.earned + pieces::rise(&self.above, higher))
    }
}
