//! Random plants against a general solver, each replayed by its seed.

use fastrand::Rng;
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::segment::{Segment, cleared};
use vppflow_domain::units::{Hours, Mw, Price};
use vppflow_planner::bid::bid;
use vppflow_planner::dispatch;
use vppflow_planner::schedule::{best_profit, best_schedules};
use vppflow_plant::{Asset, Grid};

use crate::made_up::{forecast_from, history, noise, of, without_steps};
use crate::plant::{HOURS, Plant, random_plant};
use crate::simplex::{self, Flows, float};

/// What the safety chain lets a level lack.
const LEVEL_TOLERANCE: &str = "0.001";
/// What whole kW may lose where the dispatch solver plans several resources together.
const ROUNDING: &str = "0.005";

impl Plant {
    /// Whether it keeps its limits when `constrain` has had its say.
    fn allows(&self, constrain: impl Fn(&mut Problem, &[Flows])) -> bool {
        let mut assets = self.assets.clone();
        let tolerance = of(if self.needs_the_solver() { ROUNDING } else { LEVEL_TOLERANCE });
        for asset in &mut assets {
            asset.departures.iter_mut().for_each(|it| it.ready -= tolerance);
            asset.store.iter_mut().for_each(|it| it.end_level -= tolerance);
            (asset.cost, asset.charge_cost) = Default::default();
            asset.switching.iter_mut().for_each(|it| it.start_cost = Default::default());
        }
        // The solver may also run out a kW before it has relieved an overload.
        let mut nodes = self.grid.nodes().to_vec();
        let least = nodes.iter_mut().flat_map(|it| it.least_mw.iter_mut().flatten());
        let relief = least.filter(|mw| **mw > Mw::ZERO && self.needs_the_solver());
        relief.for_each(|mw| *mw -= of("0.001"));
        let mut programme = Problem::new(OptimizationDirection::Maximize);
        let flows = simplex::add_plant(&mut programme, &assets, &Grid::new(nodes), &[0; HOURS]);
        constrain(&mut programme, &flows);
        simplex::optimum(&programme).is_some()
    }

    fn optimum(&self, prices: &[i64]) -> Option<f64> {
        let mut programme = Problem::new(OptimizationDirection::Maximize);
        simplex::add_plant(&mut programme, &self.assets, &self.grid, prices);
        simplex::optimum(&programme)
    }

    fn missed_by_the_dispatch(&self, award: &[Mw]) -> Mw {
        let (hours, assets, grid) = (Hours::from_minutes(60), &self.assets[..], &self.grid);
        let plan = dispatch::solve(&dispatch::Problem {
            changed: &[],
            hours,
            target: award,
            assets,
            grid,
            in_force: None,
        });
        let missed = |at: usize| (award[at] - plan.setpoints.iter().map(|own| own[at]).sum()).abs();
        (0..HOURS).map(missed).sum()
    }

    fn needs_the_solver(&self) -> bool {
        let runs = |it: &Asset| it.switching.is_some() || it.ramp.is_some();
        let dynamic = self
            .assets
            .iter()
            .filter(|it| it.connection.is_some() && (it.store.is_some() || runs(it)));
        dynamic.count() > 1 || self.assets.iter().any(|it| it.store.is_some() && runs(it))
    }

    fn bid(&self, rng: &mut Rng) -> Vec<Vec<Segment>> {
        self.bid_in(without_steps(), rng)
    }

    fn bid_in(&self, market: Market, rng: &mut Rng) -> Vec<Vec<Segment>> {
        let market = Market { interval_minutes: 60, max_segments: rng.usize(1..8), ..market };
        let (date, shape) = (of("2026-06-01"), [(); 8].map(|()| 300.0 + 200.0 * noise(rng)));
        let days = rng.i16(0..12);
        let history =
            history(&market, date, days, |_, hour| (shape[hour / 3] + 60.0 * noise(rng)) as i64);
        bid(
            &market,
            &market.day(date),
            &self.assets,
            &self.grid,
            &forecast_from(&market, date, &history),
        )
    }
}

/// Plants that can keep all their limits, with the seeds that made them.
fn plants(seeds: u64) -> impl Iterator<Item = (u64, Rng, Plant)> {
    (0..seeds).filter_map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let size = rng.usize(1..6);
        let plant = random_plant(&mut rng, size);
        plant.optimum(&[0; HOURS]).is_some().then_some((seed, rng, plant))
    })
}

#[test]
fn the_best_schedules_keep_every_limit_and_earn_what_a_general_solver_does() {
    let (hour, mut count) = (Hours::from_minutes(60), 0);
    for (seed, mut rng, plant) in plants(300) {
        let shape = [(); 8].map(|()| rng.i64(0..700));
        let whole = Vec::from_iter((0..HOURS).map(|at| shape[at / 3] + rng.i64(0..150)));
        let prices = Vec::from_iter(whole.iter().copied().map(Price::whole));
        let schedules = best_schedules(&plant.assets, &plant.grid, hour, &prices);
        let follow = |programme: &mut Problem, flows: &[Flows]| {
            for (&(sold, bought), &mw) in flows.iter().flatten().zip(schedules.iter().flatten()) {
                programme.add_constraint([(sold, 1.0)], ComparisonOp::Eq, float(mw.max(Mw::ZERO)));
                programme.add_constraint(
                    [(bought, -1.0)],
                    ComparisonOp::Eq,
                    float(mw.min(Mw::ZERO)),
                );
            }
        };
        assert!(plant.allows(follow), "seed {seed}: {schedules:?}");
        let own = float(best_profit(&plant.assets, &plant.grid, hour, &prices));
        let best = plant.optimum(&whole).unwrap();
        // A kWh is worth less than 1 here, and a store loses one each time that it turns.
        // Runs that are planned together with others are searched for, and not proven best.
        let is_searched =
            plant.needs_the_solver() && plant.assets.iter().any(|it| it.switching.is_some());
        let gap = if is_searched { 0.03 * best.abs() } else { 0.0 };
        assert!(best - gap - 3.0 < own && own < best + 3.0, "seed {seed}: {own} against {best}");
        count += 1;
    }
    assert!(count > 100, "only {count} plants were tried");
}

#[test]
fn a_plant_can_deliver_whatever_clears() {
    for (seed, mut rng, plant) in plants(300) {
        let bid = plant.bid(&mut rng);
        let prices: [&mut dyn FnMut(usize) -> i64; 4] =
            [&mut |_| -490, &mut |_| 3900, &mut |at| [-490, 3900][at % 2], &mut |_| {
                rng.i64(-100..700)
            }];
        for price in prices {
            let award =
                Vec::from_iter((0..HOURS).map(|at| cleared(&bid[at], Price::whole(price(at)))));
            let deliver = |programme: &mut Problem, flows: &[Flows]| {
                for (at, &mw) in award.iter().enumerate() {
                    programme.add_constraint(simplex::net(flows, at), ComparisonOp::Eq, float(mw));
                }
            };
            assert!(plant.allows(deliver), "seed {seed}: {award:?}");
            let missed = plant.missed_by_the_dispatch(&award);
            assert!(missed <= of(ROUNDING), "seed {seed}: the dispatch misses {missed} MWh");
        }
    }
}

#[test]
fn on_the_markets_steps_nearly_every_plant_delivers_all_and_none_misses_two_steps() {
    let mut misses = Vec::new();
    for (seed, mut rng, plant) in plants(300) {
        let bid = plant.bid_in(Profile::DeLu.into(), &mut rng);
        for price in [-590, 300, 3900].map(Price::whole) {
            let award = Vec::from_iter(bid.iter().map(|steps| cleared(steps, price)));
            assert!(award.iter().all(|mw| mw.in_steps_of(of("0.1")) == *mw), "seed {seed}");
            misses.push((plant.missed_by_the_dispatch(&award), seed));
        }
    }
    // A step cannot fill a store to the brim, nor follow every ramp that has begun.
    let (count, worst) = (misses.len(), misses.iter().max().unwrap());
    assert!(worst.0 < of("0.2"), "{worst:?}");
    misses.retain(|it| it.0 > of(ROUNDING));
    assert!(misses.len() * 30 < count, "{} of {count}: {misses:?}", misses.len());
}

#[test]
fn a_plant_that_cannot_keep_its_limits_still_bids_within_its_connections() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let plant = random_plant(&mut rng, 12);
        for (at, segments) in plant.bid(&mut rng).iter().enumerate() {
            let (least, most) = plant.grid.reach(&plant.assets, at);
            let ends = [-490, 3900].map(|price| cleared(segments, Price::whole(price)));
            assert!(least <= ends[0] && ends[1] <= most, "seed {seed}, hour {at}");
        }
    }
}

#[test]
fn a_plants_bid_is_the_same_on_any_number_of_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let mut rng = Rng::with_seed(7);
        pool.install(|| random_plant(&mut rng, 40).bid(&mut rng))
    };
    assert_eq!(on(1), on(3));
}
