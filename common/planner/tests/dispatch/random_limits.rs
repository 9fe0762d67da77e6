//! Random fleets with every kind of limit. A schedule is drawn first, and then limits that it keeps.

use vppflow_domain::units::{Hours, Money, Mw, Mwh, Price, Ratio};
use vppflow_plant::{Asset, Departure, Grid, InitialState, Ramp, Switching};

use crate::case::{Case, node, spells};
use crate::random::Dice;

impl Dice {
    /// A fleet whose target is the sum of schedules that touch most of its limits.
    pub fn limited_award(&mut self, count: usize, intervals: usize, switching: bool) -> Case {
        let mut case = self.fleet(count, intervals);
        let shape = self.shape(intervals);
        let mut plan = Vec::new();
        for asset in &mut case.assets {
            let switches = switching && self.one_in(3);
            let setpoints = self.schedule(asset, &shape, case.hours, switches);
            self.add_own_limits(asset, &setpoints, case.hours, switches);
            case.target.iter_mut().zip(&setpoints).for_each(|(total, &mw)| *total += mw);
            plan.push(setpoints);
        }
        self.add_connections(&mut case, &plan);
        case
    }

    /// The same with another target, other connections and other goals, which may all be out of reach.
    pub fn overstretched(&mut self, count: usize, intervals: usize) -> Case {
        let mut case = self.limited_award(count, intervals, true);
        case.target.reverse();
        let mut nodes = case.grid.nodes().to_vec();
        for node in &mut nodes {
            let (share, load) = (self.pick(&[0, 333, 900]), self.pick(&[0, 0, 400]));
            for bound in node.least_mw.iter_mut().chain(&mut node.most_mw).flatten() {
                *bound = *bound * Ratio::thousandths(share) + Mw::thousandths(load);
            }
        }
        case.grid = Grid::new(nodes);
        for asset in &mut case.assets {
            if let Some(store) = &mut asset.store {
                store.level = self.pick(&[store.level, store.floor, store.capacity]);
                store.end_level = self.pick(&[store.end_level, store.capacity]);
            }
        }
        case
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn schedule(
        &mut self,
        asset: &mut Asset,
        shape: &[Ratio],
        hours: Hours,
        switches: bool,
    ) -> Vec<Mw> {
        let leaves = self.one_in(3).then(|| self.rng.usize(..shape.len()));
        let (mut level, mut runs) = (asset.store.map_or(Mwh::ZERO, |store| store.level), true);
        let mut setpoints = Vec::new();
        for (t, &share) in shape.iter().enumerate() {
            if let Some(store) = asset.store.filter(|_| leaves == Some(t)) {
                let uses = ((level - store.floor) * Ratio::thousandths(700)).truncated();
                asset.departures.push(Departure {
                    step: t,
                    ready: level.truncated().max(store.floor + uses),
                    uses,
                });
                (asset.min_mw[t], asset.max_mw[t], level) = (Mw::ZERO, Mw::ZERO, level - uses);
            }
            runs ^= switches && self.one_in(5);
            let limit = if share > Ratio::ZERO { asset.max_mw[t] } else { asset.min_mw[t] };
            let mut power = if runs { (limit * share.abs()).truncated() } else { Mw::ZERO };
            if let Some(store) = &asset.store {
                power = store.sustainable(level, power, hours).truncated();
                level = store.after(level, power, hours);
            }
            setpoints.push(power);
        }
        asset
            .store
            .iter_mut()
            .for_each(|store| store.end_level = store.end_level.min(level.truncated()));
        setpoints
    }

    fn add_own_limits(
        &mut self,
        asset: &mut Asset,
        setpoints: &[Mw],
        hours: Hours,
        switches: bool,
    ) {
        let delivering = || setpoints.iter().copied().filter(|&mw| mw > Mw::ZERO);
        asset.charge_cost = Price::thousandths(self.pick(&[0, 0, 25_000]));
        if asset.store.is_some() && self.one_in(2) {
            asset.deliverable = Some(delivering().sum::<Mw>() * hours);
        }
        let least = delivering().min().unwrap_or(Mw::thousandths(1));
        let before = self.pick(&[Mw::ZERO, setpoints[0]]);
        if self.one_in(3) {
            let changes =
                [before].iter().chain(setpoints).zip(setpoints).map(|(&a, &b)| (a - b).abs()).max();
            asset.ramp = Some(Ramp { step: changes.unwrap().max(least), before });
        }
        let spells = spells(setpoints);
        let lengths = |runs: bool| spells.iter().filter(move |it| it.0 == runs).map(|it| it.1);
        let max_call = lengths(true).max().filter(|_| self.one_in(2));
        let (min_run, min_rest) =
            (lengths(true).min().unwrap_or(1), lengths(false).min().unwrap_or(1));
        let initial = match spells[0] {
            (true, _) if before > Mw::ZERO => {
                InitialState::Running { must_run: min_run - 1, may_run: max_call }
            }
            (true, _) => InitialState::Resting { must_rest: 0 },
            (false, _) => InitialState::Resting { must_rest: min_rest - 1 },
        };
        let start_cost = Money::thousandths(self.pick(&[0, 60_000]));
        asset.switching = switches.then_some(Switching {
            min_mw: least,
            min_run,
            min_rest,
            max_call,
            start_cost,
            initial,
        });
    }

    fn add_connections(&mut self, case: &mut Case, plan: &[Vec<Mw>]) {
        let (count, none) =
            (self.rng.usize(..=case.assets.len().div_ceil(2)), vec![Mw::ZERO; case.target.len()]);
        let parent = |at: usize| Some(self.rng.usize(at + 1..=2 * count)).filter(|&it| it < count);
        let parents = Vec::from_iter((0..count).map(parent));
        let mut nodes =
            Vec::from_iter((0..count).map(|at| node(at, parents[at], none.clone(), none.clone())));
        for asset in &mut case.assets {
            asset.connection = nodes.get(self.rng.usize(..=count)).map(|node| node.id.clone());
        }
        case.grid = Grid::new(nodes.clone());
        for (node, sums) in nodes.iter_mut().zip(case.sums(plan)) {
            let furthest = |of: fn(Mw, Mw) -> Mw| {
                Some(vec![sums.iter().copied().fold(Mw::ZERO, of); sums.len()])
            };
            (node.least_mw, node.most_mw) = (furthest(Mw::min), furthest(Mw::max));
        }
        case.grid = Grid::new(nodes);
    }
}
