//! A second opinion: an hourly day as a mixed-integer programme, exact while no price is negative.

use microlp::{ComparisonOp, Problem, Variable};
use vppflow_plant::{Asset, Grid, InitialState, Switching};

use crate::made_up::of;

/// What an asset sells and buys in each hour.
pub type Flows = Vec<(Variable, Variable)>;

pub fn float(value: impl ToString) -> f64 {
    of(&value.to_string())
}

/// Adds the asset's limits and its profit.
pub fn add_asset(programme: &mut Problem, asset: &Asset, prices: &[i64]) -> Flows {
    let flow = |(at, &price): (usize, &i64)| {
        let (most, least) = (float(asset.max_mw[at]), float(asset.min_mw[at]));
        let sold = programme.add_var(price as f64 - float(asset.cost), (0.0, most));
        (sold, programme.add_var(-price as f64 - float(asset.charge_cost), (0.0, -least)))
    };
    let flows: Flows = prices.iter().enumerate().map(flow).collect();
    add_store(programme, asset, &flows);
    if let Some(mwh) = asset.deliverable {
        programme.add_constraint(flows.iter().map(|it| (it.0, 1.0)), ComparisonOp::Le, float(mwh));
    }
    if let Some(ramp) = asset.ramp {
        let fixed = programme.add_var(0.0, (float(ramp.before), float(ramp.before)));
        let mut before = vec![(fixed, -1.0)];
        for &(sold, bought) in &flows {
            before.extend([(sold, 1.0), (bought, -1.0)]);
            programme.add_constraint(&before[..], ComparisonOp::Le, float(ramp.step));
            programme.add_constraint(&before[..], ComparisonOp::Ge, -float(ramp.step));
            before = vec![(sold, -1.0), (bought, 1.0)];
        }
    }
    if let Some(switching) = &asset.switching {
        add_switching(programme, asset, switching, &flows);
    }
    flows
}

fn add_store(programme: &mut Problem, asset: &Asset, flows: &Flows) {
    let Some(store) = asset.store else { return };
    let (out, into) = (1.0 / float(store.discharge_efficiency), float(store.charge_efficiency));
    let mut before = programme.add_var(0.0, (float(store.level), float(store.level)));
    for (at, &(sold, bought)) in flows.iter().enumerate() {
        let least = if at + 1 == flows.len() { store.end_level } else { store.floor };
        let least = asset.departure_at(at + 1).map_or(least, |it| it.ready);
        let after = programme.add_var(0.0, (float(least), float(store.capacity)));
        let balance = [(after, 1.0), (before, -1.0), (sold, out), (bought, -into)];
        let used = asset.departure_at(at).map_or(0.0, |it| float(it.uses));
        programme.add_constraint(balance, ComparisonOp::Eq, -used);
        before = after;
    }
}

fn add_switching(programme: &mut Problem, asset: &Asset, limits: &Switching, flows: &Flows) {
    let mut each =
        |cost: f64| Vec::from_iter(flows.iter().map(|_| programme.add_var(cost, (0.0, 1.0))));
    let (starts, stops) = (each(-float(limits.start_cost)), each(0.0));
    let on = Vec::from_iter(flows.iter().map(|_| programme.add_binary_var(0.0)));
    let (was_on, settled, may_run) = match limits.initial {
        InitialState::Resting { must_rest } => (0.0, must_rest, Some(0)),
        InitialState::Running { must_run, may_run } => (1.0, must_run, may_run),
    };
    for (at, &(sold, bought)) in flows.iter().enumerate() {
        let mut row =
            |terms: &[(Variable, f64)], op, bound| programme.add_constraint(terms, op, bound);
        row(&[(sold, 1.0), (on[at], -float(asset.max_mw[at]))], ComparisonOp::Le, 0.0);
        row(&[(sold, 1.0), (on[at], -float(limits.min_mw))], ComparisonOp::Ge, 0.0);
        row(
            &[(bought, 1.0), (on[at], -float(asset.min_mw[at]))],
            ComparisonOp::Le,
            -float(asset.min_mw[at]),
        );
        let mut change = vec![(on[at], 1.0), (starts[at], -1.0), (stops[at], 1.0)];
        change.extend(at.checked_sub(1).map(|before| (on[before], -1.0)));
        row(&change, ComparisonOp::Eq, if at == 0 { was_on } else { 0.0 });
        let lately = |events: &[Variable], length: usize, own: f64| {
            let recent = events[(at + 1).saturating_sub(length)..=at].iter();
            Vec::from_iter(recent.map(|&it| (it, 1.0)).chain([(on[at], own)]))
        };
        row(&lately(&starts, limits.min_run, -1.0), ComparisonOp::Le, 0.0);
        row(&lately(&stops, limits.min_rest, 1.0), ComparisonOp::Le, 1.0);
        if let Some(call) = limits.max_call.filter(|_| Some(at) >= may_run) {
            row(&lately(&starts, call, -1.0), ComparisonOp::Ge, 0.0);
        }
        if at < settled {
            row(&[(on[at], 1.0)], ComparisonOp::Eq, was_on);
        }
    }
}

/// Adds all the assets, and their connections.
pub fn add_plant(
    programme: &mut Problem,
    assets: &[Asset],
    grid: &Grid,
    prices: &[i64],
) -> Vec<Flows> {
    let flows = Vec::from_iter(assets.iter().map(|asset| add_asset(programme, asset, prices)));
    for (place, node) in grid.nodes().iter().enumerate() {
        let is_below = |asset: &Asset| grid.upward(asset.connection.as_ref()).any(|it| it == place);
        let below =
            Vec::from_iter(assets.iter().zip(&flows).filter(|it| is_below(it.0)).map(|it| it.1));
        for at in (0..prices.len()).filter(|_| !below.is_empty()) {
            for (limit, op) in
                [(&node.least_mw, ComparisonOp::Ge), (&node.most_mw, ComparisonOp::Le)]
            {
                if let Some(limit) = limit {
                    programme.add_constraint(net(below.iter().copied(), at), op, float(limit[at]));
                }
            }
        }
    }
    flows
}

pub fn net<'a>(flows: impl IntoIterator<Item = &'a Flows>, at: usize) -> Vec<(Variable, f64)> {
    flows.into_iter().flat_map(|own| [(own[at].0, 1.0), (own[at].1, -1.0)]).collect()
}

/// The optimum, if there is a solution.
pub fn optimum(programme: &Problem) -> Option<f64> {
    Some(programme.solve().ok()?.into_solution().ok()?.objective())
}
