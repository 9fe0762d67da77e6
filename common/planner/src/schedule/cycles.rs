//! Spends a limit on cycles where it earns most, by Lagrangian relaxation.
//!
//! Each delivered MWh is charged a shadow price, which is raised until the store keeps to the limit.

/// The shadow price grows by this factor until it is high enough, at most so many times.
const GROWTH: f64 = 8.0;
const MOST_GROWTHS: usize = 16;
/// It is then bisected down to a tick, at most so many times.
const PRECISION: f64 = 1e-3;
const MOST_BISECTIONS: usize = 48;

/// A store's changes of level at some shadow price, and the MWh of the limit that they use.
#[derive(Debug)]
pub struct Trial {
    pub shadow_price: f64,
    pub moves: Vec<f64>,
    pub used: f64,
}

/// The best moves that use at most `limit`. `best_at` gives those at a shadow price, and their use.
pub fn within_limit(limit: f64, mut best_at: impl FnMut(f64) -> (Vec<f64>, f64)) -> Trial {
    let mut trial = |shadow_price| {
        let (moves, used) = best_at(shadow_price);
        Trial { shadow_price, moves, used }
    };
    let mut over = trial(0.0);
    if over.used <= limit {
        return over;
    }
    let mut under = trial(GROWTH);
    for _ in 0..MOST_GROWTHS {
        if under.used <= limit {
            break;
        }
        let higher = trial(under.shadow_price * GROWTH);
        over = std::mem::replace(&mut under, higher);
    }
    for _ in 0..MOST_BISECTIONS {
        if under.shadow_price - over.shadow_price <= PRECISION {
            break;
        }
        let middle = trial(f64::midpoint(over.shadow_price, under.shadow_price));
        if middle.used <= limit { under = middle } else { over = middle }
    }
    // The two differ by the cycle that only just pays. It is made as far as the limit allows.
    if under.used < limit {
        let share = (limit - under.used) / (over.used - under.used);
        under.moves.iter_mut().zip(over.moves).for_each(|(it, more)| *it += share * (more - *it));
        under.used = limit;
    }
    under
}
