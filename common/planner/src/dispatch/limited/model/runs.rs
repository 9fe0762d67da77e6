//! A resource whose runs are not settled yet. It may run in part, as a blend of valid patterns.
//!
//! With S the starts so far and Z the stops, it runs to the extent S − Z, and each rule is a stock
//! that cannot fall below zero:
//!
//! ```text
//! a run's least length    S[t − min_run] − Z[t]
//! a rest's least length   Z[t − min_rest] − S[t] + 1
//! a call's most length    Z[t] − S[t − max_call]
//! ```
//!
//! All are counted in the resource's size, so that their barriers weigh as its flows' do.

use vppflow_plant::InitialState;

use super::{Label, Prices, carried, column, series};
use crate::dispatch::fleet::ExactAsset;
use crate::dispatch::limited::lp::{Block, Column, Entry};

/// The columns that carry its power.
pub struct Flows {
    /// It delivers its least power, and goes up to its size.
    pub running: Column<Label>,
    /// What it delivers beyond that. It comes with the bounds of the whole delivery.
    pub delivery: Column<Label>,
    pub absorption: Column<Label>,
}

pub fn add(
    block: &mut Block<Label>,
    asset: &ExactAsset,
    pattern: &[Option<bool>],
    flows: Flows,
    prices: &Prices,
) {
    let Flows { mut running, mut delivery, mut absorption } = flows;
    let rules = asset.switching.expect("only such a resource has a pattern");
    let (intervals, size, min) = (pattern.len(), running.most[0], rules.min as f64);
    for (t, &runs) in pattern.iter().enumerate() {
        running.least[t] = if runs == Some(true) { size } else { 0.0 };
        running.most[t] = if delivery.most[t] >= min { size } else { running.least[t] };
        delivery.most[t] = (delivery.most[t] - min).max(0.0);
    }
    let whole = |label, cost, entries| column(label, vec![size; intervals], cost, entries);
    let mut start = whole(Label::Other, rules.start_cost / size, Vec::new());
    let mut stop = whole(Label::Missed, 0.0, Vec::new());
    stop.cost = series(intervals, |t| {
        rules.initial.must_run().saturating_sub(t) as f64 * prices.broken_off * min / size
    });

    // A row whose stock changes by `amount` in interval `at`, for what began before the first.
    let row = |block: &mut Block<Label>, at: Option<usize>, amount: f64| {
        block.add_row(series(intervals, |t| if Some(t) == at { amount } else { 0.0 }))
    };
    let (rested_at, called_until) = match rules.initial {
        InitialState::Resting { must_rest } => (Some(must_rest), None),
        InitialState::Running { may_run, .. } => (None, Some(may_run.unwrap_or(intervals))),
    };
    let was_running = rules.initial.is_running().then_some(0);

    let state = row(block, was_running, size);
    running.entries.extend(carried(state, 1.0));
    start.entries.push(Entry::new(state, 0, -1.0));
    stop.entries.push(Entry::new(state, 0, 1.0));

    // Each flow is bounded by the extent to which it runs, or does not.
    let shares = |most: &[f64]| Some(most.iter().map(|most| most / size).collect());
    let delivering = row(block, None, 0.0);
    delivery.entries.push(Entry::new(delivering, 0, 1.0));
    running
        .entries
        .push(Entry { profile: shares(&delivery.most), ..Entry::new(delivering, 0, -1.0) });
    if let Some(ramp) = asset.ramp {
        let out_of_reach = series(intervals, |t| {
            (min + delivery.most[t] - ramp.step as f64).clamp(0.0, delivery.most[t])
        });
        start
            .entries
            .push(Entry { profile: shares(&out_of_reach), ..Entry::new(delivering, 0, 1.0) });
    }
    block.add(column(
        Label::Other,
        delivery.most.clone(),
        0.0,
        vec![Entry::new(delivering, 0, 1.0)],
    ));
    if absorption.most.iter().any(|&most| most > 0.0) {
        let absorbing = block.add_row(absorption.most.clone());
        absorption.entries.push(Entry::new(absorbing, 0, 1.0));
        running
            .entries
            .push(Entry { profile: shares(&absorption.most), ..Entry::new(absorbing, 0, 1.0) });
        block.add(column(
            Label::Other,
            absorption.most.clone(),
            0.0,
            vec![Entry::new(absorbing, 0, 1.0)],
        ));
    }

    let mut add_stock = |at, amount, [by_start, by_stop]: [(usize, f64); 2]| {
        let stock = row(block, at, amount);
        start.entries.push(Entry::new(stock, by_start.0, -by_start.1));
        stop.entries.push(Entry::new(stock, by_stop.0, -by_stop.1));
        block.add(whole(Label::Other, 0.0, carried(stock, 1.0)));
    };
    if rules.min_run > 1 {
        add_stock(was_running, size, [(rules.min_run, 1.0), (0, -1.0)]);
    }
    if rules.min_rest > 1 || rules.max_call.is_some() || rested_at > Some(0) {
        add_stock(rested_at, size, [(0, -1.0), (rules.min_rest, 1.0)]);
    }
    if let Some(max_call) = rules.max_call {
        add_stock(called_until, -size, [(max_call, -1.0), (0, 1.0)]);
    }
    [running, delivery, absorption, start, stop].into_iter().for_each(|column| block.add(column));
}
