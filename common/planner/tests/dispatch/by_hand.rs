//! Small hourly problems whose answers can be worked out on paper.

use vppflow_domain::units::{Hours, Mw, Mwh, Ratio};
use vppflow_plant::{Asset, EnergyStore, Grid};

use crate::case::{Case, of};

pub fn series(values: &str) -> Vec<Mw> {
    values.split(' ').map(of).collect()
}

/// A single limit holds all day.
pub fn asset(max_mw: &str, min_mw: &str, cost: &str) -> Asset {
    Asset { cost: of(cost), ..Asset::new(of("asset"), of("unit"), series(min_mw), series(max_mw)) }
}

/// `levels` are the capacity, the first level and the last.
pub fn battery(mw: &str, cost: &str, levels: [&str; 3], efficiency: &str) -> Asset {
    let [capacity, level, end_level] = levels.map(of);
    let efficiency: Ratio = of(efficiency);
    let store = EnergyStore {
        capacity,
        floor: Mwh::ZERO,
        level,
        end_level,
        charge_efficiency: efficiency,
        discharge_efficiency: efficiency,
    };
    Asset { store: Some(store), ..asset(mw, &format!("-{mw}"), cost) }
}

pub fn hourly(target: &str, assets: impl Into<Vec<Asset>>) -> Case {
    let (target, mut assets) = (series(target), assets.into());
    for limits in assets.iter_mut().flat_map(|asset| [&mut asset.max_mw, &mut asset.min_mw]) {
        limits.resize(target.len(), limits[0]);
    }
    Case { hours: Hours::from_minutes(60), target, assets, grid: Grid::default(), in_force: None }
}

pub fn replanned(case: Case, in_force: &[&str]) -> Case {
    Case { in_force: Some(in_force.iter().map(|values| series(values)).collect()), ..case }
}

#[track_caller]
pub fn assert_plan(case: &Case, expected: &[&str]) {
    let solution = case.solve();
    assert!(solution.converged);
    assert_eq!(
        solution.setpoints,
        expected.iter().map(|values| series(values)).collect::<Vec<_>>()
    );
}

#[test]
fn an_empty_fleet_has_an_empty_plan() {
    assert_plan(&hourly("1 -1", []), &[]);
}

#[test]
fn the_cheapest_delivers_first_and_a_load_absorbs_no_more_than_it_must() {
    let fleet = [asset("5", "-2", "300"), asset("2", "0", "100")];
    assert_plan(&hourly("1 4 9 -1 -3 0", fleet), &["0 2 5 -1 -2 0", "1 2 2 0 0 0"]);
}

#[test]
fn fractions_of_a_kw_are_cut_from_limits_and_weighed_in_targets() {
    let case = hourly("1.0006 1.0007 -1.0007 3", [asset("2.0009", "-2", "10")]);
    assert_plan(&case, &["1 1.001 -1.001 2"]);
}

#[test]
fn a_negative_cost_is_earned_as_far_as_another_resource_can_absorb() {
    let fleet = [asset("5", "-5", "-20"), asset("0", "-2", "0")];
    assert_plan(&hourly("1 -1 -4", fleet), &["3 1 -4", "-2 -2 0"]);
}

#[test]
fn a_battery_keeps_its_energy_for_the_hour_that_needs_it() {
    let fleet = [battery("2", "10", ["2", "2", "0"], "1"), asset("1", "0", "500")];
    assert_plan(&hourly("1 3", fleet), &["0 2", "1 1"]);
}

#[test]
fn a_battery_charges_from_the_pools_own_pv() {
    // 1.62 MWh at the grid take 1.62 / 0.9 / 0.9 = 2 MWh of sun.
    let fleet = [battery("5", "10", ["9", "0", "0"], "0.9"), asset("4 0", "0", "0")];
    assert_plan(&hourly("0 1.62", fleet), &["-2 1.62", "2 0"]);
}

#[test]
fn a_battery_runs_exactly_from_empty_to_full_and_back() {
    let case = hourly("-2.5 -2.5 1.2 2", [battery("2.5", "10", ["4", "0", "0"], "0.8")]);
    assert_plan(&case, &["-2.5 -2.5 1.2 2"]);
}

#[test]
fn a_last_level_out_of_reach_is_approached_at_full_power() {
    let fleet = [battery("1", "10", ["10", "1", "9"], "0.9"), asset("5", "0", "100")];
    assert_plan(&hourly("1 1 1", fleet), &["-1 -1 -1", "2 2 2"]);
}

#[test]
fn the_last_levels_tolerance_is_spent_only_to_meet_the_award_in_full() {
    let fleet = [battery("5", "10", ["4", "3", "1.0005"], "1")];
    assert_plan(&hourly("2", fleet.clone()), &["2"]);
    assert_plan(&hourly("2.001", fleet), &["1.999"]);
}

#[test]
fn full_batteries_do_not_burn_energy_to_absorb_more() {
    let full = battery("5", "10", ["4", "4", "0"], "0.9");
    assert_plan(&hourly("-1 -1 -1", [full.clone(), full]), &["0 0 0", "0 0 0"]);
}

#[test]
fn a_battery_makes_room_for_what_it_must_absorb_later() {
    // It is dearer than the generator, but only its own delivery makes room: 0.81 / 0.9 / 0.9 = 1.
    let fleet = [battery("5", "300", ["4", "4", "0"], "0.9"), asset("5", "0", "10")];
    assert_plan(&hourly("0.81 -3", fleet), &["0.81 -1", "0 0"]);
}

#[test]
fn a_large_battery_that_is_not_needed_stays_idle_to_the_kw() {
    let fleet = [battery("300", "0", ["600", "300", "0"], "0.9"), asset("400", "0", "0")];
    assert_plan(&hourly("0 0 0", fleet), &["0 0 0", "0 0 0"]);
}

#[test]
fn an_award_is_met_in_full_even_by_a_dear_store_that_is_only_a_little_more_efficient() {
    // Of 10 MWh absorbed, the cheap one gives back 8.1 and the dear one 0.9001² × 10 = 8.1018.
    let cheap = battery("10", "0", ["20", "0", "0"], "0.9");
    let dear = battery("10", "900", ["20", "0", "0"], "0.9001");
    let case = hourly("-10 8.101", [cheap, dear]);
    assert_eq!(case.imbalance(&case.solve().setpoints), Mwh::ZERO);
}

#[test]
fn ties_do_not_chatter() {
    let twin = battery("2", "50", ["100", "90", "0"], "0.9");
    let fleet = [twin.clone(), twin, asset("1", "0", "50"), asset("1", "0", "50")];
    for setpoints in hourly(&["2.501"; 24].join(" "), fleet).solve().setpoints {
        let changes = setpoints.windows(2).map(|pair| pair[1] - pair[0]).filter(|it| !it.is_zero());
        let changes: Vec<bool> = changes.map(|change| change > Mw::ZERO).collect();
        let turns = changes.windows(2).filter(|pair| pair[0] != pair[1]).count();
        assert!(turns <= 1, "{setpoints:?}");
    }
}

#[test]
fn a_replan_changes_only_what_it_must_among_equals() {
    let twin = battery("2", "50", ["20", "10", "0"], "0.9");
    let fleet = [twin.clone(), twin, asset("2 0 0", "0", "50")];
    let case = replanned(hourly("3 3 3", fleet), &["0.3 2 1.7", "1.7 0 1.3", "1 1 0"]);
    assert_plan(&case, &["0.3 2 1.7", "1.7 1 1.3", "1 0 0"]);

    let twins = hourly("1 3", [asset("2", "0", "50"), asset("2", "0", "50")]);
    assert_plan(&replanned(twins, &["0 0", "1 1.5"]), &["0 1.5", "1 1.5"]);
}

#[test]
fn a_replan_leaves_the_plan_in_force_for_a_cheaper_one() {
    let fleet = [battery("2", "50", ["20", "10", "0"], "0.9"), asset("2", "0", "49.5")];
    assert_plan(&replanned(hourly("1 1", fleet), &["1 1", "0 0"]), &["0 0", "1 1"]);
}
