//! A second opinion: the model in MW and MWh, handed to a general solver.

use microlp::{ComparisonOp, LinearExpr, OptimizationDirection, Problem, Variable};
use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, InitialState};

use crate::case::Case;

/// What a MWh of shortfall costs.
pub const PENALTY: f64 = 1e5;

pub struct Bound {
    /// No plan's cost plus `PENALTY` × imbalance is lower.
    pub objective: f64,
    /// Whether real assets can reach it: none delivers and absorbs at once to any gain.
    pub attainable: bool,
}

/// What a resource delivers and absorbs in one interval.
type Flows = (Variable, Variable);

fn mw(power: Mw) -> f64 {
    power.value().as_f64()
}

/// All goals are hard here, so a case with limits must be able to reach them.
pub fn bound(case: &Case) -> Bound {
    let hours = case.hours.value().as_f64();
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let mut totals = vec![LinearExpr::empty(); case.target.len()];
    let mut opposed = Vec::new();
    let mut sums = vec![totals.clone(); case.grid.nodes().len()];
    for asset in &case.assets {
        let mut flows = Vec::new();
        let cost = asset.cost.value().as_f64();
        let mut before = None;
        for (t, total) in totals.iter_mut().enumerate() {
            let out = problem.add_var(cost * hours, (0.0, mw(asset.max_mw[t])));
            let into = problem
                .add_var(asset.charge_cost.value().as_f64() * hours, (0.0, -mw(asset.min_mw[t])));
            flows.push((out, into));
            for node in case.grid.upward(asset.connection.as_ref()) {
                sums[node][t].add(out, 1.0);
                sums[node][t].add(into, -1.0);
            }
            total.add(out, 1.0);
            total.add(into, -1.0);
            if cost < 0.0 || asset.store.is_some() {
                opposed.push((out, into));
            }
            let Some(store) = &asset.store else { continue };
            let end = case.end_level(asset, store).max(store.floor);
            let lowest = if t + 1 < case.target.len() { store.floor } else { end };
            let lowest = asset.departure_at(t + 1).map_or(lowest, |it| it.ready);
            let used = asset.departure_at(t).map_or(0.0, |it| it.uses.value().as_f64());
            let [lowest, capacity, start] =
                [lowest, store.capacity, store.level].map(|mwh| mwh.value().as_f64());
            let level = problem.add_var(0.0, (lowest, capacity));
            let mut balance = vec![
                (level, 1.0),
                (out, hours / store.discharge_efficiency.value().as_f64()),
                (into, -hours * store.charge_efficiency.value().as_f64()),
            ];
            balance.extend(before.replace(level).map(|before| (before, -1.0)));
            problem.add_constraint(
                balance,
                ComparisonOp::Eq,
                if t == 0 { start } else { 0.0 } - used,
            );
        }
        add_ramp_and_cycles(&mut problem, asset, &flows, hours);
        add_runs(&mut problem, asset, &flows);
    }
    for (node, sums) in case.grid.nodes().iter().zip(sums) {
        for (t, mut sum) in sums.into_iter().enumerate() {
            let [least, most] =
                [&node.least_mw, &node.most_mw].map(|it| mw(it.as_ref().unwrap()[t]));
            sum.add(problem.add_var(0.0, (least, most)), -1.0);
            problem.add_constraint(sum, ComparisonOp::Eq, 0.0);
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

fn add_ramp_and_cycles(problem: &mut Problem, asset: &Asset, flows: &[Flows], hours: f64) {
    if let Some(most) = asset.deliverable {
        problem.add_constraint(
            flows.iter().map(|it| (it.0, hours)),
            ComparisonOp::Le,
            most.value().as_f64(),
        );
    }
    let Some(ramp) = asset.ramp else { return };
    for (t, &(out, into)) in flows.iter().enumerate() {
        let change = problem.add_var(0.0, (-mw(ramp.step), mw(ramp.step)));
        let mut row = vec![(out, 1.0), (into, -1.0), (change, -1.0)];
        row.extend(
            flows[..t].last().into_iter().flat_map(|&(out, into)| [(out, -1.0), (into, 1.0)]),
        );
        problem.add_constraint(row, ComparisonOp::Eq, if t == 0 { mw(ramp.before) } else { 0.0 });
    }
}

fn add_runs(problem: &mut Problem, asset: &Asset, flows: &[Flows]) {
    let Some(rules) = asset.switching else { return };
    let (was_running, fixed_for, may_run) = match rules.initial {
        InitialState::Resting { must_rest } => (0.0, must_rest, None),
        InitialState::Running { must_run, may_run } => (1.0, must_run, may_run),
    };
    let (mut starts, mut stops, mut before) = (Vec::new(), Vec::new(), None);
    for (t, &(out, into)) in flows.iter().enumerate() {
        let on = problem.add_integer_var(
            0.0,
            if t < fixed_for { (was_running, was_running) } else { (0.0, 1.0) },
        );
        starts.push(problem.add_var(rules.start_cost.value().as_f64(), (0.0, 1.0)));
        stops.push(problem.add_var(0.0, (0.0, 1.0)));
        problem.add_constraint([(out, 1.0), (on, -mw(asset.max_mw[t]))], ComparisonOp::Le, 0.0);
        problem.add_constraint([(out, 1.0), (on, -mw(rules.min_mw))], ComparisonOp::Ge, 0.0);
        problem.add_constraint(
            [(into, 1.0), (on, -mw(asset.min_mw[t]))],
            ComparisonOp::Le,
            -mw(asset.min_mw[t]),
        );
        let mut switched = vec![(on, 1.0), (starts[t], -1.0), (stops[t], 1.0)];
        switched.extend(before.replace(on).map(|before| (before, -1.0)));
        problem.add_constraint(switched, ComparisonOp::Eq, if t == 0 { was_running } else { 0.0 });
        let latest = |all: &[Variable], count: usize, factor: f64| {
            Vec::from_iter(all.iter().rev().take(count).map(|&it| (it, 1.0)).chain([(on, factor)]))
        };
        problem.add_constraint(latest(&starts, rules.min_run, -1.0), ComparisonOp::Le, 0.0);
        problem.add_constraint(latest(&stops, rules.min_rest, 1.0), ComparisonOp::Le, 1.0);
        if let Some(max_call) =
            rules.max_call.filter(|_| may_run.is_none_or(|may_run| t >= may_run))
        {
            problem.add_constraint(latest(&starts, max_call, -1.0), ComparisonOp::Ge, 0.0);
        }
    }
}
