use fastrand::Rng;
use microlp::{OptimizationDirection, Problem};
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_planner::schedule::best_schedules;
use vppflow_plant::{Asset, Grid};

use crate::made_up::{ORDINARY, battery, end_level, generator, of, random_store, with_levels};
use crate::simplex::{add_asset, float};

fn hourly(asset: &Asset, prices: &[i64]) -> Vec<Mw> {
    let prices: Vec<Price> = prices.iter().copied().map(Price::whole).collect();
    best_schedules(std::slice::from_ref(asset), &Grid::default(), Hours::from_minutes(60), &prices)
        .remove(0)
}

fn best_profit(asset: &Asset, prices: &[i64]) -> Money {
    let (hour, setpoints) = (Hours::from_minutes(60), hourly(asset, prices));
    assert!(end_level(asset, hour, &setpoints) >= asset.store.unwrap().end_level - of("1e-6"));
    let earned = |(&power, &price): (&Mw, &i64)| {
        power * hour * Price::whole(price) - power.max(Mw::ZERO) * hour * asset.cost
    };
    setpoints.iter().zip(prices).map(earned).sum::<Money>().rounded()
}

#[test]
fn agrees_with_the_lossy_case_of_energy_py_linear() {
    let prices = [100, 50, 200, -100, 0, 200, 100, -100];
    let mut asset = battery(8, "2", "4", ["0.9", "1"], "0");
    // An end level is only a least one, so the store is paid 200 to charge in the last hour.
    assert_eq!(best_profit(&asset, &prices), of("1237.78"));
    // The case has it end empty, which rules that out.
    asset.min_mw[7] = Mw::ZERO;
    assert_eq!(best_profit(&asset, &prices), of("1037.78"));
}

#[test]
fn agrees_with_the_lossless_case_of_energy_py_linear() {
    let asset = battery(5, "4", "6", ["1", "1"], "0");
    assert_eq!(best_profit(&asset, &[10, 50, 10, 5000, 10]), of("20120"));
}

#[test]
fn a_spread_has_to_pay_for_losses_and_wear() {
    let asset = battery(2, "1", "1", ["0.8", "1"], "25");
    assert_eq!(hourly(&asset, &[100, 149]), [Mw::ZERO; 2]);
    assert_eq!(hourly(&asset, &[100, 151]), [of("-1"), of("0.8")]);
}

#[test]
fn a_full_store_burns_no_energy_at_negative_prices() {
    let asset = with_levels(battery(4, "1", "1", ["0.5", "0.5"], "0"), "1", "0");
    assert_eq!(hourly(&asset, &[-400; 4]), [Mw::ZERO; 4]);
}

#[test]
fn an_end_level_out_of_reach_is_approached() {
    let asset = with_levels(battery(2, "1", "9", ["1", "1"], "0"), "1", "9");
    assert_eq!(hourly(&asset, &[900, 10]), [of("-1"); 2]);
}

#[test]
fn a_resource_without_a_store_runs_whenever_that_pays() {
    let asset = Asset { min_mw: vec![of("-2"); 3], ..generator(3, "5", "300") };
    assert_eq!(hourly(&asset, &[301, 299, -1]), [of("5"), Mw::ZERO, of("-2")]);
}

fn simplex_profit(asset: &Asset, prices: &[i64]) -> f64 {
    let mut programme = Problem::new(OptimizationDirection::Maximize);
    add_asset(&mut programme, asset, prices);
    programme.solve().unwrap().into_solution().unwrap().objective()
}

#[test]
fn agrees_with_the_simplex_method_on_random_stores() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let asset = random_store(&mut rng, &ORDINARY, 24);
        let prices: Vec<i64> = (0..24).map(|_| rng.i64(0..20) * 50).collect();
        let (own, simplex) = (float(best_profit(&asset, &prices)), simplex_profit(&asset, &prices));
        assert!((own - simplex).abs() < 0.02, "seed {seed}: {own} against {simplex}");
    }
}
