//! A problem that owns its data, and the judgement of a plan in decimals.

use std::fmt::Debug;
use std::str::FromStr;

use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_planner::dispatch::{self, Problem, Solution};
use vppflow_plant::{Asset, EnergyStore, Grid, GridNode, InitialState, Switching};

pub fn of<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[derive(Clone, Debug)]
pub struct Case {
    pub hours: Hours,
    pub target: Vec<Mw>,
    pub assets: Vec<Asset>,
    pub grid: Grid,
    pub in_force: Option<Vec<Vec<Mw>>>,
}

/// The connection with that number.
pub fn node(number: usize, parent: Option<usize>, least_mw: Vec<Mw>, most_mw: Vec<Mw>) -> GridNode {
    let (id, load_mw) = (of(&format!("node-{number}")), vec![Mw::ZERO; most_mw.len()]);
    GridNode { id, parent, load_mw, least_mw: Some(least_mw), most_mw: Some(most_mw) }
}

/// Whether it runs in each unbroken stretch of intervals, and for how long.
pub fn spells(setpoints: &[Mw]) -> Vec<(bool, usize)> {
    let spells = setpoints.chunk_by(|one, next| (*one > Mw::ZERO) == (*next > Mw::ZERO));
    spells.map(|spell| (spell[0] > Mw::ZERO, spell.len())).collect()
}

fn check_runs(rules: Switching, setpoints: &[Mw]) {
    assert!(setpoints.iter().all(|&mw| mw <= Mw::ZERO || mw >= rules.min_mw), "{setpoints:?}");
    let spells = spells(setpoints);
    for (at, &(runs, length)) in spells.iter().enumerate() {
        let (least, most) = match (at, runs, rules.initial) {
            (0, true, InitialState::Running { may_run, .. }) => (0, may_run),
            (0, true, InitialState::Resting { must_rest: 1.. }) => (0, Some(0)),
            (0, false, InitialState::Resting { must_rest }) => (must_rest, None),
            (_, true, _) => (rules.min_run, rules.max_call),
            (_, false, _) => (rules.min_rest, None),
        };
        assert!(length >= least || at + 1 == spells.len(), "{spells:?} with {rules:?}");
        assert!(most.is_none_or(|most| length <= most), "{spells:?} with {rules:?}");
    }
}

impl Case {
    /// Solves it, and insists that the plan keeps every limit.
    pub fn solve(&self) -> Solution {
        self.solve_for(&[])
    }

    /// The same, knowing which resources have changed.
    fn solve_for(&self, changed: &[usize]) -> Solution {
        let solution = dispatch::solve(&Problem {
            changed,
            grid: &self.grid,
            hours: self.hours,
            target: &self.target,
            assets: &self.assets,
            in_force: self.in_force.as_deref(),
        });
        assert_eq!(solution.setpoints.len(), self.assets.len());
        for (asset, setpoints) in self.assets.iter().zip(&solution.setpoints) {
            self.check(asset, setpoints);
        }
        for (node, sums) in self.grid.nodes().iter().zip(self.sums(&solution.setpoints)) {
            for (t, &sum) in sums.iter().enumerate() {
                assert!(node.most_mw.as_ref().is_none_or(|most| sum <= most[t]), "{t} of {node:?}");
                assert!(
                    node.least_mw.as_ref().is_none_or(|least| sum >= least[t].min(Mw::ZERO)),
                    "{t} of {node:?}"
                );
            }
        }
        solution
    }

    fn check(&self, asset: &Asset, setpoints: &[Mw]) {
        assert_eq!(setpoints.len(), self.target.len());
        for (t, power) in setpoints.iter().enumerate() {
            assert_eq!(power.value().scale(), 3);
            assert!((asset.min_mw[t]..=asset.max_mw[t]).contains(power), "{t} of {asset:?}");
        }
        if let Some(ramp) = asset.ramp {
            assert!(
                setpoints.windows(2).all(|pair| (pair[1] - pair[0]).abs() <= ramp.step),
                "{setpoints:?}"
            );
            let first =
                ramp.before.min(Mw::ZERO) - ramp.step..=ramp.before.max(Mw::ZERO) + ramp.step;
            assert!(first.contains(&setpoints[0]), "{setpoints:?}");
        }
        asset.switching.into_iter().for_each(|rules| check_runs(rules, setpoints));
        let delivered: Mw = setpoints.iter().map(|&mw| mw.max(Mw::ZERO)).sum();
        assert!(asset.deliverable.is_none_or(|most| delivered * self.hours <= most), "{asset:?}");
        if let Some((store, levels)) = asset.store.zip(asset.levels(setpoints, self.hours)) {
            let tolerance: Mwh = of("0.000001");
            let bounds = store.floor - tolerance..=store.capacity + tolerance;
            assert!(levels.iter().all(|level| bounds.contains(level)), "{levels:?} in {asset:?}");
        }
        // Only these can keep a resource from what it should do.
        if asset.connection.is_none() && asset.ramp.is_none() && asset.switching.is_none() {
            assert!(self.reaches_its_levels(asset, setpoints), "{setpoints:?} of {asset:?}");
        }
        if asset.connection.is_none() && asset.store.is_none() {
            assert!(Self::finishes_what_it_began(asset, setpoints), "{setpoints:?} of {asset:?}");
        }
    }

    /// As far as its own power reaches.
    pub fn reaches_its_levels(&self, asset: &Asset, setpoints: &[Mw]) -> bool {
        let Some((store, levels)) = asset.store.zip(asset.levels(setpoints, self.hours)) else {
            return true;
        };
        let mut fullest = vec![store.level];
        for (t, power) in asset.min_mw.iter().enumerate() {
            let level = store.after_leaving(fullest[t], asset.departure_at(t));
            fullest.push(store.after(level, power.truncated(), self.hours).min(store.capacity));
        }
        let trips = asset.departures.iter().map(|it| (it.step, it.ready));
        let mut goals = trips.chain([(setpoints.len(), store.end_level)]);
        goals.all(|(t, wanted)| levels[t] >= wanted.min(fullest[t]) - of("0.001"))
    }

    pub fn finishes_what_it_began(asset: &Asset, setpoints: &[Mw]) -> bool {
        let must_run = asset.switching.map_or(0, |it| it.initial.must_run());
        asset.ramp.is_none_or(|ramp| (setpoints[0] - ramp.before).abs() <= ramp.step)
            && setpoints.iter().take(must_run).all(|&mw| mw > Mw::ZERO)
    }

    /// Takes a resource out, and plans again from `in_force`. That must miss no more than a fresh plan.
    /// Gives how many resources moved, and the costs of the new plan and of the fresh one.
    pub fn replan_without(mut self, out: usize, in_force: &[Vec<Mw>]) -> (usize, f64, f64) {
        self.assets[out].max_mw.fill(Mw::ZERO);
        let afresh = self.solve().setpoints;
        self.in_force = Some(in_force.to_vec());
        let plan = self.solve_for(&[out]).setpoints;
        assert_eq!(self.imbalance(&plan), self.imbalance(&afresh));
        let moved = plan.iter().zip(in_force).filter(|(new, old)| new != old).count();
        (moved, self.cost(&plan), self.cost(&afresh))
    }

    pub fn solve_on(&self, threads: usize) -> Solution {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| self.solve())
    }

    /// Below each connection.
    pub fn sums(&self, plan: &[Vec<Mw>]) -> Vec<Vec<Mw>> {
        self.grid.sums(self.assets.iter().zip(plan.iter().map(Vec::as_slice)))
    }

    /// The store's last level, or what it reaches by absorbing all day if that is less.
    pub fn end_level(&self, asset: &Asset, store: &EnergyStore) -> Mwh {
        let absorb = |level, power: &Mw| store.after(level, power.truncated(), self.hours);
        asset.min_mw.iter().fold(store.level, absorb).min(store.end_level)
    }

    /// Falling short weighs 1. Overshooting and the wrong sign weigh 2.
    pub fn imbalance(&self, plan: &[Vec<Mw>]) -> Mwh {
        let weighted = |(t, &target): (usize, &Mw)| {
            let total: Mw = plan.iter().map(|setpoints| setpoints[t]).sum();
            let counted = total.clamp(target.min(Mw::ZERO), target.max(Mw::ZERO));
            (target - counted).abs() + (total - counted).abs() * of::<Ratio>("2")
        };
        self.target.iter().enumerate().map(weighted).sum::<Mw>() * self.hours
    }

    pub fn cost(&self, plan: &[Vec<Mw>]) -> f64 {
        let cost = |(asset, setpoints): (&Asset, &Vec<Mw>)| {
            asset.running_cost(setpoints, self.hours).value().as_f64()
        };
        self.assets.iter().zip(plan).map(cost).sum()
    }

    /// The energy that goes from one store straight into another.
    pub fn passed_between_stores(&self, plan: &[Vec<Mw>]) -> Mwh {
        let passed = |t: usize| {
            let stores = self.assets.iter().zip(plan).filter(|(asset, _)| asset.store.is_some());
            let (out, into): (Vec<Mw>, Vec<Mw>) =
                stores.map(|(_, setpoints)| setpoints[t]).partition(|&power| power > Mw::ZERO);
            out.into_iter().sum::<Mw>().min(-into.into_iter().sum::<Mw>())
        };
        (0..self.target.len()).map(passed).sum::<Mw>() * self.hours
    }
}
