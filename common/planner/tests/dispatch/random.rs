//! Random fleets, each replayed by its seed.

use fastrand::Rng;
use vppflow_domain::units::{Hours, Mw, Mwh, Price, Ratio};
use vppflow_plant::{Asset, EnergyStore, Grid};

use crate::case::{Case, of};

/// The values that a fleet is drawn from, in thousandths.
#[derive(Clone, Copy)]
pub struct Mix {
    pub sizes: &'static [i64],
    pub costs: &'static [i64],
    pub efficiencies: &'static [i64],
    pub stores_in_ten: u32,
}

pub const ORDINARY: Mix = Mix {
    sizes: &[50, 333, 1_000, 2_500, 10_000],
    costs: &[0, 40_000, 120_500, 120_510, 300_000, 900_000],
    efficiencies: &[850, 900, 930, 950, 1_000],
    stores_in_ten: 6,
};

pub const AWKWARD: Mix = Mix {
    sizes: &[0, 1, 700, 5_000, 40_000],
    costs: &[0, 0, 1, 80_000, 900_000],
    efficiencies: &[200, 500, 900, 1_000],
    ..ORDINARY
};

pub const EXTREME: Mix = Mix {
    sizes: &[0, 1, 3, 1_000, 1_000_000_000, 1_000_000_000_000],
    costs: &[-1_000_000_000_000, -50_000, 0, 1, 100_000, 1_000_000_000_000],
    efficiencies: &[10, 11, 333, 999, 1_000],
    ..ORDINARY
};

pub struct Dice {
    pub rng: Rng,
    mix: Mix,
}

impl Dice {
    pub fn new(seed: u64, mix: Mix) -> Self {
        Self { rng: Rng::with_seed(seed), mix }
    }

    pub fn pick<T: Copy>(&mut self, values: &[T]) -> T {
        values[self.rng.usize(..values.len())]
    }

    /// A fleet with a target of zero. One asset in five is a copy of the one before.
    pub fn fleet(&mut self, count: usize, intervals: usize) -> Case {
        let mut assets: Vec<Asset> = Vec::new();
        for _ in 0..count {
            let copy = assets.last().filter(|_| self.rng.u32(..5) == 0).cloned();
            assets.push(copy.unwrap_or_else(|| self.asset(intervals)));
        }
        let hours = Hours::from_minutes(self.pick(&[15, 30, 60]));
        Case {
            hours,
            target: vec![Mw::ZERO; intervals],
            assets,
            grid: Grid::default(),
            in_force: None,
        }
    }

    fn asset(&mut self, intervals: usize) -> Asset {
        let size = self.pick(self.mix.sizes);
        let [max_mw, min_mw] = [size, -size].map(|size| {
            let away = self.rng.usize(..=intervals)..self.rng.usize(..=intervals);
            let shape = self.rng.u32(..6);
            let limit = |t| match shape {
                0 => 0,
                1 if away.contains(&t) => 0,
                2 => size * self.rng.i64(0..=100) / 100,
                _ => size,
            };
            (0..intervals).map(limit).map(Mw::thousandths).collect()
        });
        Asset {
            cost: Price::thousandths(self.pick(self.mix.costs)),
            store: (self.rng.u32(..10) < self.mix.stores_in_ten).then(|| self.store(size)),
            ..Asset::new(of("asset"), of("unit"), min_mw, max_mw)
        }
    }

    fn store(&mut self, size: i64) -> EnergyStore {
        let usual = (size * self.rng.i64(5..=40) / 10).min(1_000_000_000_000);
        let any = self.pick(self.mix.sizes);
        let capacity = self.pick(&[usual, usual, usual, any]);
        let floor = self.pick(&[0, capacity / 10]);
        let between = self.rng.i64(floor..=capacity);
        let level = self.pick(&[floor, between, between, capacity]);
        EnergyStore {
            capacity: Mwh::thousandths(capacity),
            floor: Mwh::thousandths(floor),
            level: Mwh::thousandths(level),
            end_level: Mwh::thousandths(self.pick(&[0, 0, level, between, capacity])),
            charge_efficiency: Ratio::thousandths(self.pick(self.mix.efficiencies)),
            discharge_efficiency: Ratio::thousandths(self.pick(self.mix.efficiencies)),
        }
    }

    /// Shares of full power, in runs of one direction.
    pub fn shape(&mut self, intervals: usize) -> Vec<Ratio> {
        let mut way = self.pick(&[-1, 1]);
        let share = |_| {
            if self.rng.usize(..intervals) < 4 {
                way = self.pick(&[-1, 0, 1, 1]);
            }
            Ratio::thousandths(way * self.rng.i64(100..=1_000))
        };
        (0..intervals).map(share).collect()
    }

    /// A fleet with a target that it may well be unable to meet.
    pub fn any_award(&mut self, count: usize, intervals: usize) -> Case {
        let mut case = self.fleet(count, intervals);
        let load = Ratio::thousandths(self.pick(&[50, 200, 500, 1_200]));
        for (t, share) in self.shape(intervals).into_iter().enumerate() {
            let power: Mw = case.assets.iter().map(|asset| limit(asset, t, share)).sum();
            case.target[t] = (power * share.abs() * load).truncated();
        }
        case
    }

    /// A fleet whose target is the sum of schedules that run each store until it is full or empty.
    pub fn deliverable_award(&mut self, count: usize, intervals: usize) -> Case {
        let mut case = self.fleet(count, intervals);
        let shape = self.shape(intervals);
        for asset in &mut case.assets {
            let mut level = asset.store.map_or(Mwh::ZERO, |store| store.level);
            for (t, &share) in shape.iter().enumerate() {
                let mut power = (limit(asset, t, share) * share.abs()).truncated();
                if let Some(store) = &asset.store {
                    power = store.sustainable(level, power, case.hours).truncated();
                    level = store.after(level, power, case.hours);
                }
                case.target[t] += power;
            }
            if let Some(store) = &mut asset.store {
                store.end_level = store.end_level.min(level.truncated());
            }
        }
        case
    }
}

fn limit(asset: &Asset, t: usize, share: Ratio) -> Mw {
    if share > Ratio::ZERO { asset.max_mw[t] } else { asset.min_mw[t] }
}
