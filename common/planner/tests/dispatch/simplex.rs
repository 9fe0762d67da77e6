//! A second opinion: the model in MW and MWh, handed to a general solver.

use microlp::{ComparisonOp, LinearExpr, OptimizationDirection, Problem};
use vppflow_domain::units::Mw;

use crate::case::Case;

/// What a MWh of shortfall costs.
pub const PENALTY: f64 = 1e5;

pub struct Bound {
    /// No plan's cost plus `PENALTY` × imbalance is lower.
    pub objective: f64,
    /// Whether real assets can reach it: none delivers and absorbs at once to any gain.
    pub attainable: bool,
}

pub fn bound(case: &Case) -> Bound {
    let hours = case.hours.value().as_f64();
    let mw = |power: Mw| power.value().as_f64();
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let mut totals = vec![LinearExpr::empty(); case.target.len()];
    let mut opposed = Vec::new();
    for asset in &case.assets {
        let cost = asset.cost.value().as_f64();
        let mut before = None;
        for (t, total) in totals.iter_mut().enumerate() {
            let out = problem.add_var(cost * hours, (0.0, mw(asset.max_mw[t])));
            let into = problem.add_var(0.0, (0.0, -mw(asset.min_mw[t])));
            total.add(out, 1.0);
            total.add(into, -1.0);
            if cost < 0.0 || asset.store.is_some() {
                opposed.push((out, into));
            }
            let Some(store) = &asset.store else { continue };
            let end = case.end_level(asset, store).max(store.floor);
            let lowest = if t + 1 < case.target.len() { store.floor } else { end };
            let [lowest, capacity, start] =
                [lowest, store.capacity, store.level].map(|mwh| mwh.value().as_f64());
            let level = problem.add_var(0.0, (lowest, capacity));
            let mut balance = vec![
                (level, 1.0),
                (out, hours / store.discharge_efficiency.value().as_f64()),
                (into, -hours * store.charge_efficiency.value().as_f64()),
            ];
            balance.extend(before.replace(level).map(|before| (before, -1.0)));
            problem.add_constraint(balance, ComparisonOp::Eq, if t == 0 { start } else { 0.0 });
        }
    }
    for (mut total, &target) in totals.into_iter().zip(&case.target) {
        total.add(problem.add_var(PENALTY * hours, (0.0, mw(target).abs())), mw(target).signum());
        for sign in [1.0, -1.0] {
            total.add(problem.add_var(2.0 * PENALTY * hours, (0.0, f64::INFINITY)), sign);
        }
        problem.add_constraint(total, ComparisonOp::Eq, mw(target));
    }
    let solution = problem.solve().unwrap().into_solution().unwrap();
    let attainable = opposed.iter().all(|&(out, into)| solution[out].min(solution[into]) < 1e-9);
    Bound { objective: solution.objective(), attainable }
}
