//! A problem that owns its data, and the judgement of a plan in decimals.

use std::fmt::Debug;
use std::str::FromStr;

use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_planner::dispatch::{self, Problem, Solution};
use vppflow_plant::{Asset, EnergyStore};

pub fn of<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[derive(Clone, Debug)]
pub struct Case {
    pub hours: Hours,
    pub target: Vec<Mw>,
    pub assets: Vec<Asset>,
    pub in_force: Option<Vec<Vec<Mw>>>,
}

impl Case {
    /// Solves it, and insists that the plan keeps every limit.
    pub fn solve(&self) -> Solution {
        let solution = dispatch::solve(&Problem {
            grid: &vppflow_plant::Grid::default(),
            hours: self.hours,
            target: &self.target,
            assets: &self.assets,
            in_force: self.in_force.as_deref(),
        });
        assert_eq!(solution.setpoints.len(), self.assets.len());
        for (asset, setpoints) in self.assets.iter().zip(&solution.setpoints) {
            self.check(asset, setpoints);
        }
        solution
    }

    fn check(&self, asset: &Asset, setpoints: &[Mw]) {
        assert_eq!(setpoints.len(), self.target.len());
        for (t, power) in setpoints.iter().enumerate() {
            assert_eq!(power.value().scale(), 3);
            assert!((asset.min_mw[t]..=asset.max_mw[t]).contains(power), "{t} of {asset:?}");
        }
        let Some(store) = &asset.store else { return };
        let tolerance: Mwh = of("0.000001");
        let mut level = store.level;
        for &power in setpoints {
            level = store.after(level, power, self.hours);
            let bounds = store.floor - tolerance..=store.capacity + tolerance;
            assert!(bounds.contains(&level), "{level} in {asset:?}");
        }
        assert!(level >= self.end_level(asset, store) - of("0.001"), "{level} ends {asset:?}");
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
            let delivered: Mw = setpoints.iter().map(|&power| power.max(Mw::ZERO)).sum();
            (delivered * self.hours).value().as_f64() * asset.cost.value().as_f64()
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
