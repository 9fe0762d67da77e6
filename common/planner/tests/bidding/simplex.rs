//! A second opinion: an hourly day as a linear programme, exact while no price is negative.

use microlp::{ComparisonOp, Problem, Variable};
use vppflow_plant::Asset;

use crate::made_up::of;

pub fn float(value: impl ToString) -> f64 {
    of(&value.to_string())
}

/// Adds the asset's limits and its profit, and gives what it sells and buys in each hour.
pub fn add_asset(
    programme: &mut Problem,
    asset: &Asset,
    prices: &[i64],
) -> Vec<(Variable, Variable)> {
    let flow = |(at, &price): (usize, &i64)| {
        let (most, least) = (float(asset.max_mw[at]), float(asset.min_mw[at]));
        let sold = programme.add_var(price as f64 - float(asset.cost), (0.0, most));
        (sold, programme.add_var(-price as f64, (0.0, -least)))
    };
    let flows: Vec<_> = prices.iter().enumerate().map(flow).collect();
    if let Some(store) = asset.store {
        let (out, into) = (1.0 / float(store.discharge_efficiency), float(store.charge_efficiency));
        let mut before = programme.add_var(0.0, (float(store.level), float(store.level)));
        for (at, &(sold, bought)) in flows.iter().enumerate() {
            let least = if at + 1 == flows.len() { store.end_level } else { store.floor };
            let after = programme.add_var(0.0, (float(least), float(store.capacity)));
            let balance = [(after, 1.0), (before, -1.0), (sold, out), (bought, -into)];
            programme.add_constraint(balance, ComparisonOp::Eq, 0.0);
            before = after;
        }
    }
    flows
}
