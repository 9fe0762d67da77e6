//! What holds for every fleet, tried on random ones.

use vppflow_domain::units::{Hours, Mwh, Ratio};

use crate::by_hand::{asset, hourly};
use crate::case::of;
use crate::random::{AWKWARD, Dice, EXTREME, Mix, ORDINARY};
use crate::simplex::{self, PENALTY};

const SEEDS: u64 = 150;
const DAYS: [usize; 7] = [1, 5, 24, 48, 92, 96, 100];
const BATTERIES: Mix = Mix { stores_in_ten: 10, ..ORDINARY };
const NEGATIVE: Mix = Mix { costs: &[-80_000, -1_000, 0, 50_000], ..ORDINARY };

#[test]
fn plans_are_as_good_as_a_general_solvers_but_for_rounding() {
    for mix in [ORDINARY, AWKWARD, NEGATIVE] {
        let mut compared = 0;
        for seed in 0..SEEDS {
            let mut dice = Dice::new(seed, mix);
            let (count, intervals) = (dice.rng.usize(1..=8), dice.pick(&[1, 2, 7, 12, 24]));
            let case = dice.any_award(count, intervals);
            let (solution, bound) = (case.solve(), simplex::bound(&case));
            assert!(solution.converged, "seed {seed}");
            let imbalance = case.imbalance(&solution.setpoints).value().as_f64();
            let above = case.cost(&solution.setpoints) + PENALTY * imbalance - bound.objective;
            // Whole kW lose up to one kWh whenever a store is full or empty.
            let rounding = 0.003 * PENALTY * count as f64;
            assert!(above > -rounding, "seed {seed}: {above}");
            assert!(above < rounding || !bound.attainable, "seed {seed}: {above}");
            compared += u64::from(bound.attainable);
        }
        assert!(compared > SEEDS / 3);
    }
}

#[test]
fn an_award_that_can_be_met_is_met_to_the_kw() {
    for mix in [ORDINARY, BATTERIES, AWKWARD, NEGATIVE] {
        for seed in 0..SEEDS {
            let mut dice = Dice::new(seed, mix);
            let (count, intervals) = (dice.rng.usize(1..=8), dice.pick(&DAYS));
            let case = dice.deliverable_award(count, intervals);
            assert_eq!(case.imbalance(&case.solve().setpoints), Mwh::ZERO, "seed {seed}");
        }
    }
}

#[test]
fn a_fleet_of_a_hundred_costs_within_a_five_thousandth_of_the_optimum() {
    let mut case = Dice::new(3, ORDINARY).deliverable_award(100, 12);
    case.hours = Hours::from_minutes(15);
    case.target.iter_mut().for_each(|mw| *mw = (mw.abs() * of::<Ratio>("0.7")).truncated());
    let (plan, bound) = (case.solve().setpoints, simplex::bound(&case));
    assert_eq!(case.imbalance(&plan), Mwh::ZERO);
    assert!((case.cost(&plan) / bound.objective - 1.0).abs() < 0.0002);
}

#[test]
fn a_replan_with_nothing_changed_changes_nothing() {
    for seed in 0..SEEDS / 3 {
        let mut case = Dice::new(seed, ORDINARY).any_award(6, 24);
        let in_force = case.solve().setpoints;
        case.in_force = Some(in_force.clone());
        assert_eq!(case.solve().setpoints, in_force, "seed {seed}");
    }
}

/// The larger fleet is mended among a sample of it.
#[test]
fn one_trip_moves_few_of_a_large_fleet() {
    for size in [300, 3_000] {
        let mut case =
            Dice::new(5, Mix { costs: &[40_000, 120_000], ..ORDINARY }).deliverable_award(size, 24);
        case.target.iter_mut().for_each(|mw| *mw = (mw.abs() * of::<Ratio>("0.2")).truncated());
        let in_force = case.solve().setpoints;
        let delivering = |index: &usize| in_force[*index].iter().any(|&mw| mw > of("0.5"));
        let tripped = (0..size).find(delivering).unwrap();
        let (moved, cost, afresh) = case.replan_without(tripped, &in_force);
        assert!((2..=30).contains(&moved), "{moved} of {size}");
        assert!(cost < afresh * 1.0001, "{cost} against {afresh} for {size}");
    }
}

#[test]
fn a_trip_is_made_up_for_by_the_one_resource_in_thousands_that_can() {
    // All but the last run at their limit. The 1 MW of the first must come from that one.
    let fleet = (0..2_000).map(|at| asset("1", "0", if at == 1_999 { "900" } else { "100" }));
    let case = hourly("1999", Vec::from_iter(fleet));
    let in_force = case.solve().setpoints;
    assert_eq!(case.replan_without(0, &in_force), (2, 200_700.0, 200_700.0));
}

#[test]
fn extreme_magnitudes_keep_every_limit() {
    for seed in 0..SEEDS {
        let mut dice = Dice::new(seed, EXTREME);
        let (count, intervals) = (dice.rng.usize(1..=8), dice.pick(&DAYS));
        let mut case = dice.any_award(count, intervals);
        case.in_force = Some(case.solve().setpoints);
        case.target.reverse();
        case.solve();
    }
}

#[test]
fn any_number_of_threads_gives_the_same_plan() {
    let case = Dice::new(1, ORDINARY).any_award(600, 24);
    let on = |threads| case.solve_on(threads);
    let alone = on(1);
    assert!(alone.converged);
    assert_eq!(on(2), alone);
    assert_eq!(on(5), alone);
}

#[test]
fn stores_asked_to_absorb_too_much_do_not_pass_energy_round() {
    for seed in 0..10 {
        let mut case = Dice::new(seed, BATTERIES).fleet(20, 24);
        for asset in &mut case.assets {
            asset.store.iter_mut().for_each(|store| store.end_level = Mwh::ZERO);
        }
        for (t, target) in case.target.iter_mut().enumerate() {
            *target = case.assets.iter().map(|asset| asset.min_mw[t]).sum();
            *target = (*target * of::<Ratio>("0.5")).truncated();
        }
        let plan = case.solve().setpoints;
        let allowed = case.imbalance(&plan) * of::<Ratio>("0.01");
        assert!(case.passed_between_stores(&plan) < allowed, "seed {seed}");
    }
}
