//! One resource's block: its flows, and a row for each of its ramp, its cycles and its store.

use super::{Label, Model, Terms, carried, column, runs, series};
use crate::dispatch::fleet::{ExactAsset, ExactReservoir};
use crate::dispatch::limited::goals;
use crate::dispatch::limited::lp::{Block, Column, Entry};
use crate::dispatch::prices::{CHANGE_PENALTY, WEAR};
use crate::whole::Kw;

/// A stock is counted in units of so many kW-intervals, which lightens its barrier by as much.
/// Its range is many intervals' flow, so at full weight it would hold the flows off their optimum.
const STOCK_UNIT: f64 = 10.0;

/// One direction of a resource's power.
struct Leg {
    /// 1 if it delivers, −1 if it absorbs.
    sign: f64,
    cost: f64,
    /// Where one kW of it goes.
    entries: Vec<Entry>,
}

struct Builder<'a> {
    model: &'a Model<'a>,
    index: usize,
    asset: &'a ExactAsset,
    intervals: usize,
    block: Block<Label>,
    delivery: Leg,
    absorption: Leg,
}

/// `None` if it has no power.
pub fn block(model: &Model<'_>, index: usize, terms: Terms<'_>) -> Option<Block<Label>> {
    let (asset, power) = (model.fleet.assets[index], &model.powers[index]);
    if power.least == power.most {
        return None;
    }
    let wear = WEAR * model.prices.shortfall;
    let leg = |sign, cost: f64, loss: fn(&ExactReservoir) -> f64| {
        let losses = terms.loss_price * asset.reservoir.as_ref().map_or(0.0, loss);
        let earns_by_burning = terms.loss_price > 0.0 && power.least.iter().any(|&kw| kw < 0);
        Leg {
            sign,
            cost: if earns_by_burning { cost.max(0.0) } else { cost } + losses + wear,
            entries: Vec::new(),
        }
    };
    let mut builder = Builder {
        delivery: leg(1.0, asset.cost, |it| it.drawn_per_kw() - 1.0),
        absorption: leg(-1.0, asset.charge_cost, |it| 1.0 - it.stored_per_kw()),
        intervals: power.most.len(),
        block: Block::empty(),
        model,
        index,
        asset,
    };
    builder.add_ramp();
    builder.add_cycles();
    builder.add_store();
    builder.add_flows(terms);
    Some(builder.block)
}

impl Leg {
    /// A column whose value, times `share`, flows this way.
    fn column(&self, label: Label, share: f64, most: Vec<f64>) -> Column<Label> {
        let entries =
            self.entries.iter().map(|it| Entry::new(it.row, it.lag, share * it.factor)).collect();
        Column { upward: share * self.sign, ..column(label, most, share * self.cost, entries) }
    }
}

impl Builder<'_> {
    /// The change in power is a column between the ramp's bounds.
    fn add_ramp(&mut self) {
        let (power, intervals) = (&self.model.powers[self.index], self.intervals);
        let Some(ramp) = self.asset.ramp else { return };
        let highest = power.most.iter().copied().fold(ramp.before, Kw::max);
        if highest - power.least.iter().copied().fold(ramp.before, Kw::min) <= ramp.step {
            return;
        }
        let at_first = |kw: Kw| series(intervals, |t| if t == 0 { kw as f64 } else { 0.0 });
        let row = self.block.add_row(at_first(ramp.before));
        self.delivery.entries.extend(carried(row, 1.0));
        self.absorption.entries.extend(carried(row, -1.0));
        let step = vec![ramp.step as f64; intervals];
        self.block.add(Column {
            least: vec![-step[0]; intervals],
            ..column(Label::Other, step, 0.0, vec![Entry::new(row, 0, -1.0)])
        });
        let toward_zero = vec![Entry::new(row, 0, ramp.before.signum() as f64)];
        self.block.add(column(
            Label::Missed,
            at_first(ramp.before.abs()),
            self.model.prices.broken_off,
            toward_zero,
        ));
    }

    /// What it has delivered so far is a stock with a bound.
    fn add_cycles(&mut self) {
        let most: Kw = self.model.powers[self.index].most.iter().sum();
        let Some(deliverable) = self.asset.deliverable.filter(|&it| it < most) else { return };
        let row = self.block.add_row(vec![0.0; self.intervals]);
        self.delivery.entries.push(Entry::new(row, 0, -1.0));
        let most = vec![deliverable as f64 / STOCK_UNIT; self.intervals];
        self.block.add(Column {
            least: vec![-most[0]; self.intervals],
            ..column(Label::Other, most, 0.0, carried(row, STOCK_UNIT))
        });
    }

    /// Levels are counted from the first.
    fn add_store(&mut self) {
        let (asset, intervals, prices) = (self.asset, self.intervals, &self.model.prices);
        let Some(reservoir) = &asset.reservoir else { return };
        // A trip takes no more than the store can have, and may take less: it comes back at its floor.
        let (fullest, mut used) = (goals::fullest(asset), vec![0.0; intervals]);
        let mut spared = column(Label::Missed, used.clone(), 0.0, Vec::new());
        for (later, trip) in asset.trips.iter().rev().enumerate() {
            let level = trip.leaves.checked_sub(1).map_or(reservoir.start, |t| fullest[t]);
            used[trip.leaves] = reservoir.in_units(level - asset.after_leaving(trip.leaves, level));
            spared.most[trip.leaves] =
                if trip.leaves > 0 { used[trip.leaves].max(0.0) } else { 0.0 };
            spared.cost[trip.leaves] = (later as f64 + 0.5) * prices.ready_level;
        }
        let row = self.block.add_row(used.iter().map(|used| -used).collect());
        self.delivery.entries.push(Entry::new(row, 0, reservoir.drawn_per_kw()));
        self.absorption.entries.push(Entry::new(row, 0, -reservoir.stored_per_kw()));
        self.block.add(Column { entries: vec![Entry::new(row, 0, -1.0)], ..spared });

        // A bound far beyond what a day can move would only spoil the scale.
        let from_start = |level| reservoir.in_units(level - reservoir.start);
        let reach =
            |limits: &[Kw]| reservoir.in_units(limits.iter().map(|&kw| reservoir.rise(kw)).sum());
        let floor = from_start(reservoir.floor)
            .max(2.0 * (reach(&asset.max) - used.iter().sum::<f64>()) - 1.0);
        let capacity = from_start(reservoir.capacity).min(2.0 * reach(&asset.min) + 1.0);
        let mut level = column(
            Label::Other,
            vec![capacity / STOCK_UNIT; intervals],
            0.0,
            carried(row, STOCK_UNIT),
        );
        level.least.fill(floor / STOCK_UNIT);
        let mut lacking = column(Label::Missed, vec![0.0; intervals], 0.0, carried(row, -1.0));
        for goal in goals::of(asset) {
            let (t, wanted) = (goal.interval, from_start(goal.level).max(floor));
            (level.least[t], lacking.most[t]) = (wanted / STOCK_UNIT, wanted - floor);
            lacking.cost[t] = if goal.is_pressing { prices.ready_level } else { prices.end_level };
        }
        let mut excess =
            column(Label::Missed, vec![0.0; intervals], prices.ready_level, carried(row, 1.0));
        for t in 0..asset.band.len() {
            let ceiling =
                from_start(asset.ceiling(t)).min(capacity).max(level.least[t] * STOCK_UNIT);
            (level.most[t], excess.most[t]) = (ceiling / STOCK_UNIT, capacity - ceiling);
        }
        self.block.add(level);
        self.block.add(lacking);
        if !asset.band.is_empty() {
            self.block.add(excess);
        }
    }

    fn add_flows(&mut self, terms: Terms<'_>) {
        let (index, intervals, power) =
            (self.index, self.intervals, &self.model.powers[self.index]);
        let (pattern, way) =
            (&terms.patterns[index], terms.ways.get(index).and_then(Option::as_ref));
        let runs = |t: usize| pattern.get(t).copied().flatten();
        let min_run = self.asset.switching.map_or(0, |it| it.min) as f64;
        let delivers = |t: usize| runs(t).or(way.map(|way| way[t]));
        // No interval can move more than the store holds.
        let [drawn, stored] = self.asset.reservoir.map_or([f64::INFINITY; 2], |it| {
            [it.drawn_per_kw(), it.stored_per_kw()]
                .map(|per_kw| it.in_units(it.capacity - it.floor) / per_kw)
        });
        let most = series(intervals, |t| {
            if delivers(t) == Some(false) { 0.0 } else { (power.most[t] as f64).min(drawn) }
        });
        let absorbed = series(intervals, |t| {
            let only_delivers =
                runs(t) == Some(true) || (runs(t).is_none() && delivers(t) == Some(true));
            if only_delivers { 0.0 } else { (-power.least[t] as f64).min(stored) }
        });
        let least = series(intervals, |t| if runs(t) == Some(true) { min_run } else { 0.0 });
        self.block.add(Column {
            cost: vec![self.model.prices.least_power; intervals],
            ..self.delivery.column(Label::Lacking(index), -1.0, least.clone())
        });

        let mut absorption = self.absorption.column(Label::Absorbed(index), 1.0, absorbed);
        let mut delivery = self.delivery.column(Label::Delivered(index), 1.0, most);
        if pattern.contains(&None) {
            let size = delivery.most.iter().copied().fold(min_run, f64::max);
            let running = self.delivery.column(
                Label::Running(index, size),
                min_run / size,
                vec![size; intervals],
            );
            let flows = runs::Flows { running, delivery, absorption };
            return runs::add(&mut self.block, self.asset, pattern, flows, &self.model.prices);
        }
        delivery.most.iter_mut().zip(&least).for_each(|(most, &least)| *most = most.max(least));
        delivery.least = least;
        for (column, sign) in [(&mut delivery, 1.0), (&mut absorption, -1.0)] {
            let Some(in_force) = &self.asset.in_force else { break };
            self.block.add(split(
                column,
                |t| sign * in_force[t] as f64,
                CHANGE_PENALTY * self.model.prices.shortfall,
            ));
        }
        self.block.add(delivery);
        self.block.add(absorption);
    }
}

/// Leaves `flow` the part that is in force, at a lower cost, and returns the rest at a higher one.
fn split(flow: &mut Column<Label>, in_force: impl Fn(usize) -> f64, penalty: f64) -> Column<Label> {
    let mut rest =
        column(flow.label, flow.most.clone(), flow.cost[0] + penalty, flow.entries.clone());
    for t in 0..flow.most.len() {
        flow.most[t] = in_force(t).clamp(flow.least[t], flow.most[t]);
        flow.cost[t] -= penalty;
        rest.most[t] -= flow.most[t];
    }
    Column { upward: flow.upward, ..rest }
}
