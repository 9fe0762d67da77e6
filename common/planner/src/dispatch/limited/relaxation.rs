//! Solves the linear programme, and keeps it from burning energy.

use super::lp::{self, Tolerances};
use super::model::{Label, Model, Terms};
use super::patterns::Pattern;
use crate::dispatch::fleet::ExactAsset;
use crate::dispatch::prices::{LOSS_OVER_COST, LOSS_OVER_IMBALANCE, NEGLIGIBLE};
use crate::dispatch::sums::cost_of_flows;

/// The barrier starts at this share of the price of a shortfall.
const FIRST_BARRIER: f64 = 0.01;

#[derive(Clone, Copy)]
struct Accuracy {
    /// Where the barrier ends, as such a share.
    last_barrier: f64,
    /// By how much the rows may be off in all.
    residual_kw: f64,
    /// The share of a resource's power that the barrier may leave in both of its flows.
    stray: f64,
}

/// For flows that are to be rounded,
const FINE: Accuracy = Accuracy { last_barrier: 1e-12, residual_kw: 0.02, stray: 1e-4 };
/// and for those that only guide the search.
const COARSE: Accuracy = Accuracy { last_barrier: 1e-8, residual_kw: 0.3, stray: 0.1 };

/// The flows of one resource, in fractions of a kW.
#[derive(Clone, Debug, Default)]
pub struct Flows {
    pub delivered: Vec<f64>,
    pub absorbed: Vec<f64>,
    /// The extent to which it runs, if its pattern is not settled.
    pub running: Vec<f64>,
}

/// The objective, in its two parts.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The resources' own costs.
    pub cost: f64,
    /// For all that is missed.
    pub penalties: f64,
}

#[derive(Debug)]
pub struct Relaxed {
    pub flows: Vec<Flows>,
    pub value: Value,
    pub converged: bool,
}

impl Flows {
    pub fn net(&self, t: usize) -> f64 {
        self.delivered[t] - self.absorbed[t]
    }
}

impl Value {
    pub fn total(self) -> f64 {
        self.cost + self.penalties
    }
}

impl Relaxed {
    pub fn totals(&self) -> Vec<f64> {
        let mut totals = vec![0.0; self.flows.first().map_or(0, |it| it.delivered.len())];
        for flows in &self.flows {
            totals.iter_mut().enumerate().for_each(|(t, total)| *total += flows.net(t));
        }
        totals
    }
}

/// The best flows for settled patterns, in which no resource goes both ways at once.
pub fn solve(model: &Model<'_>, patterns: &[Pattern]) -> Relaxed {
    let terms = Terms { patterns, loss_price: 0.0, ways: &[] };
    let relaxed = optimum(model, terms, FINE);
    if !burns(model, &relaxed, FINE) {
        return relaxed;
    }
    let frugal = frugal(model, terms, FINE);
    let one_way = optimum(model, Terms { ways: &ways(model, &frugal), ..terms }, FINE);
    Relaxed { converged: frugal.converged && one_way.converged, ..one_way }
}

/// For patterns that are partly open: flows to go by, and a value that no plan with them beats.
pub fn bound(model: &Model<'_>, patterns: &[Pattern]) -> Relaxed {
    let terms = Terms { patterns, loss_price: 0.0, ways: &[] };
    let relaxed = optimum(model, terms, COARSE);
    match burns(model, &relaxed, COARSE) {
        true => Relaxed { value: relaxed.value, ..frugal(model, terms, COARSE) },
        false => relaxed,
    }
}

/// The flows when losses cost more than burning could gain.
fn frugal(model: &Model<'_>, terms: Terms<'_>, accuracy: Accuracy) -> Relaxed {
    let at = |loss_price| optimum(model, Terms { loss_price, ..terms }, accuracy);
    Some(at(LOSS_OVER_COST * model.prices.dearest))
        .filter(|relaxed| !burns(model, relaxed, accuracy))
        .unwrap_or_else(|| at(LOSS_OVER_IMBALANCE * model.prices.shortfall))
}

/// Whether the programme would gain anything by having that resource go both ways at once.
fn could_burn(model: &Model<'_>, index: usize) -> bool {
    let asset = model.fleet.assets[index];
    asset.cost + asset.charge_cost < 0.0
        || asset.reservoir.is_some_and(|it| it.drawn_per_kw() > it.stored_per_kw())
}

fn burns(model: &Model<'_>, relaxed: &Relaxed, accuracy: Accuracy) -> bool {
    relaxed.flows.iter().zip(&model.powers).enumerate().any(|(index, (flows, power))| {
        let goes_both_ways = |t: usize| {
            let stray = accuracy.stray * (power.most[t] - power.least[t]) as f64;
            flows.delivered[t].min(flows.absorbed[t]) > NEGLIGIBLE + stray
        };
        could_burn(model, index)
            && flows.running.is_empty()
            && (0..power.most.len()).any(goes_both_ways)
    })
}

/// Each resource goes the way that it went in `frugal`, or else the way that the stores went
/// together, or else the target's.
fn ways(model: &Model<'_>, frugal: &Relaxed) -> Vec<Option<Vec<bool>>> {
    let or = |flow: f64, otherwise: f64| if flow.abs() > NEGLIGIBLE { flow } else { otherwise };
    let burners = || {
        frugal
            .flows
            .iter()
            .enumerate()
            .map(|(index, flows)| could_burn(model, index).then_some(flows))
    };
    let lead = |(t, &target)| or(burners().flatten().map(|flows| flows.net(t)).sum(), target);
    let leads: Vec<f64> = model.target.iter().enumerate().map(lead).collect();
    let way = |(flows, asset): (Option<&Flows>, &&ExactAsset)| {
        // One that burns energy even then does so to get below its ceiling, which takes delivering.
        let burnt = |t: usize| flows.map_or(0.0, |it| it.delivered[t].min(it.absorbed[t]));
        let lead = |t: usize| if asset.band.is_empty() { leads[t] } else { or(burnt(t), leads[t]) };
        flows.map(|flows| (0..leads.len()).map(|t| or(flows.net(t), lead(t)) > 0.0).collect())
    };
    burners().zip(model.fleet.assets).map(way).collect()
}

fn optimum(model: &Model<'_>, terms: Terms<'_>, accuracy: Accuracy) -> Relaxed {
    let (assets, intervals, prices) = (model.fleet.assets, model.fleet.intervals(), &model.prices);
    let tolerances = Tolerances {
        first_barrier: FIRST_BARRIER * prices.shortfall,
        last_barrier: accuracy.last_barrier * prices.shortfall,
        residual: accuracy.residual_kw,
    };
    let optimum = lp::solve(&model.programme(terms), tolerances);

    let idle = Flows {
        delivered: vec![0.0; intervals],
        absorbed: vec![0.0; intervals],
        running: Vec::new(),
    };
    let (mut flows, mut value) = (vec![idle; assets.len()], Value { cost: 0.0, penalties: 0.0 });
    let add = |sums: &mut [f64], factor: f64, values: &[f64]| {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value)
    };
    let least_power = |index: usize| assets[index].switching.map_or(0.0, |it| it.min as f64);
    for lp::Solved { label, values, cost } in optimum.columns {
        match label {
            Label::Delivered(index) => add(&mut flows[index].delivered, 1.0, &values),
            Label::Absorbed(index) => add(&mut flows[index].absorbed, 1.0, &values),
            Label::Running(index, size) => {
                add(&mut flows[index].delivered, least_power(index) / size, &values);
                flows[index].running = values.iter().map(|value| value / size).collect();
            }
            Label::Lacking(index) => {
                add(&mut flows[index].delivered, -1.0, &values);
                // However little it lacks, the whole run is lost.
                if values.iter().any(|&kw| kw > NEGLIGIBLE) {
                    value.penalties +=
                        cost + prices.least_power * least_power(index) * intervals as f64;
                }
            }
            Label::Missed => value.penalties += cost,
            Label::Other => value.cost += cost,
        }
    }
    for ((asset, flows), pattern) in assets.iter().zip(&flows).zip(terms.patterns) {
        value.cost +=
            cost_of_flows(asset, flows.delivered.iter().sum(), flows.absorbed.iter().sum());
        if let Some(rules) = asset.switching.filter(|_| !pattern.contains(&None)) {
            let running = || pattern.iter().map(|&runs| runs == Some(true));
            let cut_short = rules
                .initial
                .must_run()
                .min(intervals)
                .saturating_sub(running().take_while(|&runs| runs).count());
            value.cost += rules.cost_of_starts(running());
            value.penalties += prices.broken_off * (rules.min as f64 * cut_short as f64);
        }
    }
    Relaxed { flows, value, converged: optimum.converged }
}
