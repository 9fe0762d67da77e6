//! Each of the plant's limits in a small hourly problem, whose answer can be worked out on paper.

use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, Departure, Grid, InitialState, Ramp, Switching};

use crate::by_hand::{assert_plan, asset, battery, hourly, replanned, series};
use crate::case::{Case, node, of};

/// Each connection has its parent, its least and its most. A single value holds all day.
fn wired(case: Case, connections: &[(Option<usize>, &str, &str)]) -> Case {
    let all_day =
        |values: &str| series(values).into_iter().cycle().take(case.target.len()).collect();
    let nodes =
        connections.iter().enumerate().map(|(at, it)| node(at, it.0, all_day(it.1), all_day(it.2)));
    Case { grid: Grid::new(nodes.collect()), ..case }
}

fn below(connection: usize, asset: Asset) -> Asset {
    Asset { connection: Some(of(&format!("node-{connection}"))), ..asset }
}

fn ramped(step: &str, before: &str, asset: Asset) -> Asset {
    Asset { ramp: Some(Ramp { step: of(step), before: of(before) }), ..asset }
}

/// Off and rested, with no rule but its least power.
fn rules(min_mw: &str) -> Switching {
    let initial = InitialState::Resting { must_rest: 0 };
    Switching {
        min_mw: of(min_mw),
        min_run: 1,
        min_rest: 1,
        max_call: None,
        start_cost: of("0"),
        initial,
    }
}

fn switched(rules: Switching, asset: Asset) -> Asset {
    Asset { switching: Some(rules), ..asset }
}

fn running(must_run: usize, min_mw: &str, asset: Asset) -> Asset {
    switched(
        Switching {
            min_run: 4,
            initial: InitialState::Running { must_run, may_run: None },
            ..rules(min_mw)
        },
        asset,
    )
}

/// It only charges, and is away in the interval in which it leaves.
fn bus(min_mw: &str, levels: [&str; 3], leaves: usize, ready: &str, uses: &str) -> Asset {
    let departures = vec![Departure { step: leaves, ready: of(ready), uses: of(uses) }];
    Asset {
        min_mw: series(min_mw),
        max_mw: vec![Mw::ZERO],
        departures,
        ..battery("1", "0", levels, "1")
    }
}

fn reserve() -> Asset {
    asset("9", "0", "500")
}

#[test]
fn a_battery_stores_the_sun_that_their_connection_cannot_take() {
    let fleet = [
        below(0, asset("5 0", "0", "0")),
        below(0, battery("5", "10", ["9", "0", "0"], "1")),
        reserve(),
    ];
    assert_plan(&wired(hourly("4 3", fleet), &[(None, "-3", "3")]), &["5 0", "-2 2", "1 1"]);
}

#[test]
fn a_feeder_bounds_the_sites_below_it() {
    let fleet = [
        below(0, asset("5", "0", "10")),
        below(0, asset("5", "0", "20")),
        below(1, asset("5", "0", "30")),
        reserve(),
    ];
    let case = wired(hourly("5 7 9", fleet), &[(Some(1), "0", "6"), (None, "0", "8.0009")]);
    assert_plan(&case, &["5 5 5", "0 1 1", "0 1 2", "0 0 1"]);
}

#[test]
fn an_overload_is_relieved_before_the_end_level_and_the_award() {
    let fleet = [below(0, battery("2", "10", ["9", "3", "3"], "1"))];
    assert_plan(&wired(hourly("0 0", fleet), &[(None, "2.5 0.4991", "9")]), &["2 0.5"]);
}

#[test]
fn a_fee_on_charging_can_make_a_generator_cheaper() {
    let fleet = |fee| {
        [
            asset("2 0", "0", "0"),
            Asset { charge_cost: of(fee), ..battery("2", "10", ["9", "0", "0"], "1") },
            asset("0 2", "0", "40"),
        ]
    };
    assert_plan(&hourly("0 1", fleet("29")), &["1 0", "-1 1", "0 0"]);
    assert_plan(&hourly("0 1", fleet("31")), &["0 0", "0 0", "0 1"]);
}

#[test]
fn the_last_cycles_are_kept_for_the_hour_that_needs_them() {
    let fleet = [
        Asset { deliverable: Some(of("2.5009")), ..battery("2", "10", ["9", "9", "0"], "0.9") },
        asset("1 0", "0", "500"),
    ];
    assert_plan(&hourly("1 2", fleet), &["0.5 2", "0.5 0"]);
}

#[test]
fn a_bus_charges_before_it_leaves_and_again_for_the_end_level() {
    let fleet = [bus("-2 -2 0 -2", ["6", "1", "2"], 2, "5", "4"), reserve()];
    assert_plan(&hourly("0 0 0 0", fleet), &["-2 -2 0 -1", "2 2 0 1"]);
}

#[test]
fn a_bus_that_cannot_be_ready_takes_all_it_can_and_comes_back_at_its_floor() {
    let fleet = [below(0, bus("-5 0 -5", ["6", "1", "0.5"], 1, "5", "4"))];
    assert_plan(&wired(hourly("0 0 0", fleet), &[(None, "-1", "0")]), &["-1 0 -0.5"]);
}

#[test]
fn a_trip_comes_before_another_stores_end_level() {
    let other = Asset { min_mw: series("-2 0"), ..battery("2", "0", ["4", "0", "2"], "1") };
    let fleet = [below(0, other), below(0, bus("-2 0", ["4", "0", "0"], 1, "2", "2"))];
    assert_plan(&wired(hourly("-3 0", fleet), &[(None, "-3", "0")]), &["-1 0", "-2 0"]);
}

#[test]
fn a_ramp_is_climbed_from_the_past_and_left_in_time() {
    let fleet = [ramped("1", "0.5", asset("9", "0", "10")), reserve()];
    assert_plan(&hourly("4 4 4 4 1", fleet), &["1.5 2.5 3 2 1", "2.5 1.5 1 2 0"]);
}

#[test]
fn a_ramp_from_the_past_is_finished_at_the_price_of_an_overshoot() {
    assert_plan(&hourly("0 0 0", [ramped("1", "2.5", asset("9", "0", "10"))]), &["1.5 0.5 0"]);
}

#[test]
fn a_ramp_from_the_past_is_broken_off_only_as_far_as_the_store_forces_it() {
    // It would take 3, 2 and 1 MW, and holds 3 MWh.
    let store = Asset { min_mw: series("0"), ..battery("5", "10", ["9", "3", "0"], "1") };
    assert_plan(&hourly("0 0 0", [ramped("1", "4", store)]), &["2 1 0"]);
}

#[test]
fn a_generator_stays_off_below_its_least_power() {
    let fleet = [switched(rules("2"), asset("4", "0", "10")), reserve()];
    assert_plan(&hourly("1.999 2 5", fleet), &["0 2 4", "1.999 0 1"]);
}

#[test]
fn a_run_that_would_be_too_short_is_not_begun_unless_the_day_ends() {
    let fleet =
        [switched(Switching { min_run: 3, ..rules("2") }, asset("4", "0", "10")), reserve()];
    assert_plan(&hourly("3 3 0 3 3 3 0 3", fleet), &["0 0 0 3 3 3 0 3", "3 3 0 0 0 0 0 0"]);
}

#[test]
fn a_start_must_earn_its_cost() {
    // It saves 490 a MWh.
    let fleet = [
        switched(Switching { start_cost: of("700"), ..rules("1") }, asset("4", "0", "10")),
        reserve(),
    ];
    assert_plan(&hourly("1 0 1 1", fleet), &["0 0 1 1", "1 0 0 0"]);
}

#[test]
fn calls_and_rests_leave_a_load_the_largest_hours() {
    let calls = Switching { min_rest: 2, max_call: Some(2), ..rules("0.001") };
    let fleet = [switched(calls, asset("4", "0", "10")), reserve()];
    assert_plan(&hourly("1 3 3 2 1 3", fleet), &["0 3 3 0 0 3", "1 0 0 2 1 0"]);
}

#[test]
fn a_call_and_a_rest_from_the_past_count() {
    let calls = |initial| {
        switched(
            Switching { min_rest: 2, max_call: Some(3), initial, ..rules("0.001") },
            asset("4", "0", "10"),
        )
    };
    let fleet = [calls(InitialState::Running { must_run: 0, may_run: Some(1) }), reserve()];
    assert_plan(&hourly("2 1 1 2", fleet), &["2 0 0 2", "0 1 1 0"]);
    let fleet = [calls(InitialState::Resting { must_rest: 1 }), reserve()];
    assert_plan(&hourly("2 1 1 1", fleet), &["0 1 1 1", "2 0 0 0"]);
}

#[test]
fn a_run_from_the_past_goes_on_while_a_battery_can_take_what_the_connection_cannot() {
    let store = Asset { max_mw: series("0"), ..battery("2", "10", ["2.5", "0", "0"], "1") };
    let fleet = [below(0, running(3, "2", asset("4", "0", "10"))), below(0, store)];
    assert_plan(&wired(hourly("1 1 0 0", fleet), &[(None, "-9", "1")]), &["2 2 0 0", "-1 -1 0 0"]);
}

#[test]
fn a_load_that_must_recover_is_called_no_longer_than_it_may_be() {
    let calls = Switching { max_call: Some(1), ..rules("0.001") };
    let fleet = [switched(calls, battery("2", "10", ["4", "4", "4"], "1")), reserve()];
    assert_plan(&hourly("2 1 -2", fleet), &["2 0 -2", "0 1 0"]);
}

#[test]
fn a_battery_does_not_burn_what_a_run_delivers_too_much() {
    let fleet =
        [running(1, "1", asset("4", "0", "10")), battery("20", "10", ["4", "4", "0"], "0.9")];
    assert_plan(&hourly("0", fleet), &["1", "0"]);
}

#[test]
fn a_replan_moves_what_a_tighter_connection_forces_and_no_more() {
    let twin = || asset("2", "0", "50");
    let case = wired(
        hourly("4 4", [below(0, twin()), below(0, asset("1", "0", "10")), twin()]),
        &[(None, "0", "3 2")],
    );
    assert_plan(&replanned(case, &["1.7 1.7", "1 1", "1.3 1.3"]), &["1.7 1", "1 1", "1.3 2"]);
}
