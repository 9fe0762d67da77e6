//! What holds for every fleet with connections, trips, cycles, ramps and runs, tried on random ones.

use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::Asset;

use crate::case::{Case, of};
use crate::portfolio;
use crate::random::{AWKWARD, Dice, EXTREME, ORDINARY};
use crate::simplex::{self, PENALTY};

/// How far the plan's cost and imbalance lie above the general solver's, and that solver's figure.
fn against_the_optimum(case: &Case) -> Option<(f64, f64)> {
    let (plan, bound) = (case.solve().setpoints, simplex::bound(case));
    let own = case.cost(&plan) + PENALTY * case.imbalance(&plan).value().as_f64();
    bound.attainable.then_some((own - bound.objective, bound.objective))
}

#[test]
fn plans_are_as_good_as_a_general_solvers_but_for_rounding() {
    let mut compared = 0;
    for seed in 0..150 {
        let mut dice = Dice::new(seed, ORDINARY);
        let (count, intervals) = (dice.rng.usize(1..=8), dice.pick(&[1, 2, 7, 12, 24]));
        let mut case = dice.limited_award(count, intervals, false);
        let load = Ratio::thousandths(dice.pick(&[700, 1_000, 1_300]));
        case.target.iter_mut().for_each(|mw| *mw = (*mw * load).truncated());
        let Some((above, _)) = against_the_optimum(&case) else { continue };
        // Whole kW lose up to one kWh whenever a store is full or empty.
        assert!(above.abs() < 0.003 * PENALTY * count as f64, "seed {seed}: {above}");
        compared += 1;
    }
    assert!(compared > 75, "{compared}");
}

#[test]
fn runs_cost_within_two_percent_of_a_general_solvers() {
    let mut compared = 0;
    for seed in 0..60 {
        let case = Dice::new(seed, ORDINARY).limited_award(4, 10, true);
        let Some((above, optimum)) = against_the_optimum(&case) else { continue };
        assert!(above.abs() < 0.02 * optimum + 5.0, "seed {seed}: {above} above {optimum}");
        compared += 1;
    }
    assert!(compared > 30, "{compared}");
}

#[test]
fn an_award_that_can_be_met_is_met_to_the_kw_with_every_goal() {
    for seed in 0..150 {
        let mut dice = Dice::new(seed, ORDINARY);
        let (count, intervals) = (dice.rng.usize(1..=8), dice.pick(&[1, 5, 24, 48]));
        let case = dice.limited_award(count, intervals, true);
        let solution = case.solve();
        assert!(solution.converged, "seed {seed} not converged");
        assert_eq!(case.imbalance(&solution.setpoints), Mwh::ZERO, "seed {seed}");
        for (asset, setpoints) in case.assets.iter().zip(&solution.setpoints) {
            assert!(case.reaches_its_levels(asset, setpoints), "seed {seed} levels");
            assert!(Case::finishes_what_it_began(asset, setpoints), "seed {seed} began");
        }
    }
}

#[test]
fn a_portfolio_at_its_very_limits_meets_its_award() {
    for seed in 0..12 {
        let case = portfolio::award(seed);
        let solution = case.solve();
        assert!(solution.converged, "seed {seed} not converged");
        assert_eq!(case.imbalance(&solution.setpoints), Mwh::ZERO, "seed {seed}");
    }
}

#[test]
fn every_hard_limit_holds_when_nothing_else_can() {
    for mix in [ORDINARY, AWKWARD, EXTREME] {
        for seed in 0..40 {
            let mut dice = Dice::new(seed, mix);
            let (count, intervals) = (dice.rng.usize(1..=8), dice.pick(&[1, 5, 12, 24]));
            let mut case = dice.overstretched(count, intervals);
            case.in_force = Some(case.solve().setpoints);
            case.target.reverse();
            case.assets[0].min_mw[intervals / 2..].fill(Mw::ZERO);
            case.solve();
        }
    }
}

#[test]
fn a_replan_with_nothing_changed_changes_nothing() {
    for seed in 0..50 {
        let mut case = Dice::new(seed, ORDINARY).limited_award(6, 24, true);
        let in_force = case.solve().setpoints;
        case.in_force = Some(in_force.clone());
        assert!(case.solve().setpoints == in_force, "seed {seed}");
    }
}

#[test]
fn one_outage_moves_few_of_a_large_fleet() {
    let mut case = Dice::new(5, ORDINARY).limited_award(200, 24, true);
    let reserve = Asset::new(of("reserve"), of("unit"), vec![of("-50"); 24], vec![of("50"); 24]);
    case.assets.push(Asset { cost: of("1000"), ..reserve });
    let in_force = case.solve().setpoints;
    let can_stop =
        |it: &Asset| it.ramp.is_none() && it.switching.is_none_or(|it| it.initial.must_run() == 0);
    let out = (0..200)
        .filter(|&index| can_stop(&case.assets[index]))
        .max_by_key(|&index| in_force[index].iter().max())
        .unwrap();
    let (moved, cost, afresh) = case.replan_without(out, &in_force);
    assert!((2..=40).contains(&moved), "{moved}");
    assert!(cost < afresh * 1.02);
}

#[test]
fn any_number_of_threads_gives_the_same_plan() {
    let mut case = Dice::new(1, ORDINARY).limited_award(500, 48, false);
    case.target.iter_mut().for_each(|mw| *mw = (mw.abs() * of::<Ratio>("0.3")).truncated());
    let on = |threads| case.solve_on(threads);
    let alone = on(1);
    assert!(alone.converged);
    assert_eq!(on(3), alone);
}
