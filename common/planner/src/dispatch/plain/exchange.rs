//! The search for whole kW that meet an award which leaves the stores less than a kW to spare.
//!
//! It first meets the award by overdrawing stores. Then it anneals: stores exchange a kW or two,
//! which leaves the totals as they are, until none is overdrawn. No rounding rule finds such plans,
//! since a kW is worth a different energy in each store and direction.

use fastrand::Rng;

use super::gaps::Gaps;
use crate::whole::Kw;

const MOST_ROUNDS: usize = 18;
const TRIALS_IN_A_ROUND: u32 = 10_000;
/// When a round starts, an exchange may add this many kW-intervals to the overdraft, each in turn.
/// When it ends, none.
const HEATS: [f64; 3] = [0.25, 0.5, 1.0];
const LARGEST_EXCHANGE: Kw = 2;
/// One exchange in this many may fall in an interval in which its store was idle.
const IDLE_ODDS: u32 = 8;

/// In two intervals `store` changes its power by some kW, and `partner` makes up for it.
#[derive(Clone, Copy)]
struct Exchange {
    store: usize,
    /// `None` for the resources that have no store.
    partner: Option<usize>,
    changes: [(usize, Kw); 2],
}

struct Search<'a, 'b> {
    gaps: &'a mut Gaps<'b>,
    /// The intervals in which each store was running when the search began.
    running: Vec<Vec<usize>>,
    /// The stores that are overdrawn, and by how many kW-intervals.
    overdrawn: Vec<(usize, f64)>,
    rng: Rng,
}

/// Whether it found set-points that leave no gap. If not, `gaps` is of no use.
pub fn close_gaps(gaps: &mut Gaps<'_>) -> bool {
    if !(0..gaps.intervals()).all(|t| overdraw(gaps, t)) {
        return false;
    }
    let running = |series: &Vec<Kw>| (0..series.len()).filter(|&t| series[t] != 0).collect();
    let mut search = Search {
        running: gaps.setpoints.iter().map(running).collect(),
        overdrawn: overdrawn(gaps, 0..gaps.stores.len()).collect(),
        // A fixed seed, so that the same problem gets the same plan.
        rng: Rng::with_seed(0),
        gaps,
    };
    for heat in HEATS.into_iter().cycle().take(MOST_ROUNDS) {
        for left in (0..TRIALS_IN_A_ROUND).rev() {
            let Some(exchange) = search.draw() else { return true };
            search.attempt(exchange, heat * f64::from(left) / f64::from(TRIALS_IN_A_ROUND));
        }
    }
    search.overdrawn.is_empty()
}

/// Closes a gap with no regard to stored energy, a kW for each store in turn. False if the power
/// is not there.
fn overdraw(gaps: &mut Gaps<'_>, t: usize) -> bool {
    loop {
        let gap = gaps.gap(t);
        for store in 0..gaps.stores.len() {
            gaps.raise(store, t, gaps.headroom(store, t, gaps.gap(t).signum()));
        }
        if gaps.gap(t) == gap {
            return gap == 0;
        }
    }
}

fn overdrawn(
    gaps: &Gaps<'_>,
    stores: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (usize, f64)> {
    stores.filter_map(|store| {
        let reservoir = gaps.stores[store].reservoir();
        let overdraft = reservoir.overdraft(&gaps.setpoints[store]);
        (overdraft > 0).then(|| (store, reservoir.in_units(overdraft)))
    })
}

impl Exchange {
    fn parties(self) -> impl Iterator<Item = usize> {
        [self.store].into_iter().chain(self.partner)
    }

    /// `way` is 1 to make it, and −1 to take it back.
    fn apply(self, gaps: &mut Gaps<'_>, way: Kw) {
        for (t, kw) in self.changes {
            for (party, sign) in self.parties().zip([way, -way]) {
                gaps.raise(party, t, sign * kw);
            }
        }
    }
}

impl Search<'_, '_> {
    /// An exchange for one of the overdrawn stores, if any is left.
    fn draw(&mut self) -> Option<Exchange> {
        let rng = &mut self.rng;
        let store = rng.choice(&self.overdrawn)?.0;
        let partner = rng.choice(0..self.gaps.stores.len()).filter(|&partner| partner != store);
        let way = if rng.bool() { 1 } else { -1 };
        let amounts = [way * rng.i64(1..=LARGEST_EXCHANGE), -way * rng.i64(0..=LARGEST_EXCHANGE)];
        let changes = amounts.map(|kw| {
            let running = rng.choice(&self.running[store]).filter(|_| rng.u32(..IDLE_ODDS) > 0);
            (running.copied().unwrap_or_else(|| rng.usize(..self.gaps.intervals())), kw)
        });
        Some(Exchange { store, partner, changes })
    }

    /// Makes the exchange if it is possible, and adds less to the overdraft than chance allows.
    fn attempt(&mut self, exchange: Exchange, heat: f64) {
        let gaps = &mut *self.gaps;
        let wakes = exchange.changes.iter().any(|&(t, kw)| {
            kw != 0 && exchange.parties().any(|party| gaps.setpoints[party][t] == 0)
        });
        let chance = self.rng.f64();
        // An idle store is woken only to some purpose.
        let allowed = if wakes { -1e-6 } else { heat * (chance * chance) * (chance * chance) };

        exchange.apply(gaps, 1);
        let possible = exchange.changes.iter().all(|&(t, _)| {
            gaps.gap(t) == 0 && exchange.parties().all(|party| gaps.headroom(party, t, 0) == 0)
        });
        if possible {
            let is_party = |&(store, _): &(usize, f64)| exchange.parties().any(|it| it == store);
            let before: f64 = self.overdrawn.iter().filter(|it| is_party(it)).map(|it| it.1).sum();
            let after: Vec<(usize, f64)> = overdrawn(gaps, exchange.parties()).collect();
            if after.iter().map(|it| it.1).sum::<f64>() <= before + allowed {
                self.overdrawn.retain(|it| !is_party(it));
                self.overdrawn.extend(after);
                return;
            }
        }
        exchange.apply(gaps, -1);
    }
}
