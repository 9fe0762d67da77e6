//! The Newton step for eight resources at once. `docs/dispatch.md` derives it.

use std::mem;

use super::coupling::{Coupling, Link};
use super::programme::{Flows, Leg, Storage};
use super::variable::{Tangent, Variable};
use crate::lanes::Lanes;

/// Keeps the pivot of a lane without a store above zero.
const TINY: f64 = 1e-40;

/// How closely the method keeps to the central path.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The share of the barrier that is left after a step that landed on the path.
    pub fall: f64,
    /// The least share of a multiplier that a step leaves.
    pub kept: f64,
    /// A level's barrier as a share of a flow's. Its range is many intervals' flow, so at full
    /// weight it would hold the flows off their optimum until late.
    pub level_weight: f64,
    /// The barrier ends no lower than this share of the penalty, near the limit of floats.
    pub least_barrier: f64,
    pub most_iterations: usize,
}

/// Where the method stands, apart from the variables.
#[derive(Clone, Debug)]
pub struct Point {
    /// λ: the price of a kW in each interval.
    pub prices: Vec<f64>,
    /// μ
    pub barrier: f64,
    pub pace: Pace,
}

impl Point {
    fn level_barrier(&self) -> f64 {
        self.barrier * self.pace.level_weight
    }
}

/// A Newton step, as far as the whole fleet shares it.
#[derive(Debug)]
pub struct Direction {
    pub from: Point,
    /// Δλ
    pub change: Vec<f64>,
}

/// Sums over blocks, lane by lane.
#[derive(Debug)]
pub struct Sums {
    pub coupling: Coupling,
    /// The power in each interval.
    pub power: Vec<Lanes>,
    /// How a Newton step at unchanged prices would change it.
    pub drift: Vec<Lanes>,
    /// The duality gap.
    pub gap: Lanes,
    /// Energy that the stores' balances do not account for.
    pub unbalanced: Lanes,
}

impl Sums {
    pub fn new(intervals: usize) -> Self {
        Self {
            coupling: Coupling::new(intervals),
            power: vec![Lanes::ZERO; intervals],
            drift: vec![Lanes::ZERO; intervals],
            gap: Lanes::ZERO,
            unbalanced: Lanes::ZERO,
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.coupling.clear();
        self.power.fill(Lanes::ZERO);
        self.drift.fill(Lanes::ZERO);
        (self.gap, self.unbalanced) = (Lanes::ZERO, Lanes::ZERO);
    }

    #[inline(always)]
    fn add_flow(&mut self, t: usize, sign: Lanes, flow: &Tangent) {
        self.power[t] += sign * flow.value;
        self.drift[t] += sign * flow.drift;
        self.coupling.direct[t] += flow.slope;
        self.gap += flow.gap;
    }
}

/// Eight [`Leg`]s. Those that no store ties together are a block by themselves.
#[derive(Debug)]
pub struct Legs {
    cost: Lanes,
    sign: Lanes,
    drain: Lanes,
    flows: Vec<Variable>,
}

impl Legs {
    pub fn new(legs: &[&Leg], at: &Point) -> Self {
        let flow = |t| Variable::centred(Lanes::of(legs, |leg| leg.limit[t]), at.barrier);
        Self {
            cost: Lanes::of(legs, |leg| leg.cost),
            sign: Lanes::of(legs, |leg| leg.sign),
            drain: Lanes::of(legs, |leg| leg.drain),
            flows: (0..legs[0].limit.len()).map(flow).collect(),
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, Direction { from, change }: &Direction) {
        for ((flow, &price), &change) in self.flows.iter_mut().zip(&from.prices).zip(change) {
            flow.advance(
                self.cost - self.sign * price,
                self.sign * -change,
                from.barrier,
                from.pace.kept,
            );
        }
    }

    #[inline(always)]
    pub fn linearise(&self, at: &Point, sums: &mut Sums) {
        for (t, (flow, &price)) in self.flows.iter().zip(&at.prices).enumerate() {
            sums.add_flow(t, self.sign, &flow.tangent(self.cost - self.sign * price, at.barrier));
        }
    }

    /// r, for legs of stores.
    #[inline(always)]
    fn reduced_cost(&self, price: f64, dual: Lanes) -> Lanes {
        self.cost - self.sign * price + self.drain * dual
    }
}

/// The stores' energy balance over one interval, with its row of the factored system.
#[derive(Clone, Copy, Debug)]
struct Balance {
    level: Variable,
    /// How far the level's lower bound lies above the one before it.
    lift: Lanes,
    /// ω, the balance's dual: the price of a stored kW-interval.
    dual: Lanes,
    /// ρ, after forward elimination.
    excess: Lanes,
    /// v
    response: Lanes,
    /// l
    carry: Lanes,
    /// 1/p
    inverse_pivot: Lanes,
}

/// Eight stores with the same number of legs.
#[derive(Debug)]
pub struct StorageBlock {
    legs: Vec<Legs>,
    balances: Vec<Balance>,
}

impl StorageBlock {
    pub fn new(stores: &[&Storage], at: &Point) -> Self {
        let legs = |index| {
            Legs::new(&stores.iter().map(|store| &store.legs[index]).collect::<Vec<_>>(), at)
        };
        let mut lowest_before = Lanes::ZERO;
        let balance = |t| {
            let lowest = Lanes::of(stores, |store| store.lowest[t]);
            let highest = Lanes::of(stores, |store| store.highest);
            Balance {
                level: Variable::centred(highest - lowest, at.level_barrier()),
                lift: lowest - mem::replace(&mut lowest_before, lowest),
                dual: Lanes::ZERO,
                excess: Lanes::ZERO,
                response: Lanes::ZERO,
                carry: Lanes::ZERO,
                inverse_pivot: Lanes::ZERO,
            }
        };
        Self {
            legs: (0..stores[0].legs.len()).map(legs).collect(),
            balances: (0..stores[0].lowest.len()).map(balance).collect(),
        }
    }

    /// Solves each store's system for the change in its duals, and moves its variables.
    #[inline(always)]
    pub fn advance(&mut self, Direction { from, change }: &Direction) {
        let mut carried = Lanes::ZERO;
        for (balance, &change) in self.balances.iter_mut().zip(change) {
            let pushed = carried + balance.response * change;
            balance.excess += pushed;
            carried = pushed * balance.carry;
        }
        let (mut next_dual, mut next_rise) = (Lanes::ZERO, Lanes::ZERO);
        for (t, balance) in self.balances.iter_mut().enumerate().rev() {
            let dual = balance.dual;
            let rise = balance.excess * balance.inverse_pivot + balance.carry * next_rise;
            balance.level.advance(
                dual - next_dual,
                rise - next_rise,
                from.level_barrier(),
                from.pace.kept,
            );
            for legs in &mut self.legs {
                let reduced_cost = legs.reduced_cost(from.prices[t], dual);
                let rise = legs.drain * rise - legs.sign * change[t];
                legs.flows[t].advance(reduced_cost, rise, from.barrier, from.pace.kept);
            }
            balance.dual += rise;
            (next_dual, next_rise) = (dual, rise);
        }
    }

    /// Factors each store's tridiagonal system, and adds what is left of it to `sums`.
    #[inline(always)]
    pub fn linearise(&mut self, at: &Point, sums: &mut Sums) {
        self.factor(at, sums);
        let (mut inverse_diagonal, mut rise) = (Lanes::ZERO, Lanes::ZERO);
        for (t, balance) in self.balances.iter().enumerate().rev() {
            let Balance { response, carry, inverse_pivot, excess, .. } = *balance;
            inverse_diagonal = inverse_pivot + carry * carry * inverse_diagonal;
            rise = excess * inverse_pivot + carry * rise;
            sums.drift[t] -= response * rise;
            sums.coupling.links[t] = Link { response, carry, echo: inverse_diagonal * response };
        }
        sums.coupling.add_links();
    }

    /// The pivots are sums of positive terms, so they stay exact however far apart those are.
    #[inline(always)]
    fn factor(&mut self, at: &Point, sums: &mut Sums) {
        let mut level_before = Tangent::default();
        let (mut carried_slope, mut carried_excess) = (Lanes::ZERO, Lanes::ZERO);
        for (t, &price) in at.prices.iter().enumerate() {
            let next_dual = self.balances.get(t + 1).map_or(Lanes::ZERO, |next| next.dual);
            let balance = &mut self.balances[t];
            let level = balance.level.tangent(balance.dual - next_dual, at.level_barrier());
            let mut residual = level.value - level_before.value + balance.lift;
            let mut drift = level.drift - level_before.drift;
            let (mut slope, mut response) = (Lanes::all(TINY), Lanes::ZERO);
            for legs in &self.legs {
                let flow =
                    legs.flows[t].tangent(legs.reduced_cost(price, balance.dual), at.barrier);
                sums.add_flow(t, legs.sign, &flow);
                residual += legs.drain * flow.value;
                drift += legs.drain * flow.drift;
                slope += legs.drain * legs.drain * flow.slope;
                response += legs.drain * legs.sign * flow.slope;
            }
            sums.gap += level.gap;
            sums.unbalanced += residual.abs();

            slope += carried_slope;
            balance.inverse_pivot = Lanes::ONE / (slope + level.slope);
            balance.carry = level.slope * balance.inverse_pivot;
            balance.response = response;
            balance.excess = residual + drift + carried_excess;
            (carried_slope, carried_excess) =
                (slope * balance.carry, balance.excess * balance.carry);
            level_before = level;
        }
    }

    pub fn flows(&self, lane: usize) -> Flows {
        let idle = vec![0.0; self.balances.len()];
        let mut flows = Flows { delivered: idle.clone(), absorbed: idle };
        for legs in &self.legs {
            let delivers = legs.sign.0[lane] > 0.0;
            let side = if delivers { &mut flows.delivered } else { &mut flows.absorbed };
            for (power, flow) in side.iter_mut().zip(&legs.flows) {
                *power += flow.value().0[lane];
            }
        }
        flows
    }
}
