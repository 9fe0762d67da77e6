//! Each limit of the plant in a schedule and in a bid, worked out by hand on a day of 24 hours.

use std::ops::Range;

use vppflow_domain::market::Market;
use vppflow_domain::prices::{DayPrices, Quantiles};
use vppflow_domain::segment::{Segment, cleared};
use vppflow_domain::units::{Hours, Money, Mw, Price};
use vppflow_planner::bid::bid;
use vppflow_planner::forecast::{Situation, forecast};
use vppflow_planner::schedule::best_profit;
use vppflow_plant::{Asset, Grid, GridNode, InitialState, Ramp, Switching};

use crate::made_up::{battery, generator, of, with_levels, without_steps};
use crate::plant::{HOURS, behind, depot, node, solar, switching};

/// `usual` in every hour but those that are given.
fn day(usual: i64, others: &[(Range<usize>, i64)]) -> Vec<i64> {
    let mut values = vec![usual; HOURS];
    others.iter().for_each(|(hours, value)| values[hours.clone()].fill(*value));
    values
}

fn profit(assets: &[Asset], grid: &Grid, prices: &[i64]) -> Money {
    let prices = Vec::from_iter(prices.iter().copied().map(Price::whole));
    best_profit(assets, grid, Hours::from_minutes(60), &prices).rounded()
}

struct Bid(Vec<Vec<Segment>>);

impl Bid {
    /// On a forecast that is sure of those prices.
    fn new(assets: &[Asset], grid: &Grid, prices: &[i64]) -> Self {
        Self::in_lots_of("0.001", assets, grid, prices)
    }

    fn in_lots_of(least: &str, assets: &[Asset], grid: &Grid, prices: &[i64]) -> Self {
        let market = Market { interval_minutes: 60, min_quantity_mw: of(least), ..without_steps() };
        let day = market.day(of("2026-06-01"));
        let own = day.series(prices.iter().copied().map(Price::whole));
        let own = Quantiles { p10: own.clone(), p50: own.clone(), p90: own };
        let known = DayPrices { forecast: Some(own), ..DayPrices::default() };
        let forecast =
            forecast(&Situation { market: &market, day: &day, history: &[][..], known: &known });
        Self(bid(&market, &day, assets, grid, &forecast))
    }

    /// The kW that clear in each hour.
    fn at(&self, prices: &[i64]) -> Vec<i64> {
        let kw = |mw: Mw| of::<i64>(&mw.rounded().to_string().replace('.', ""));
        self.0.iter().zip(prices).map(|(it, &price)| kw(cleared(it, Price::whole(price)))).collect()
    }

    fn at_flat(&self, price: i64) -> Vec<i64> {
        self.at(&[price; HOURS])
    }
}

fn line(least: &str, most: &str) -> Grid {
    Grid::new(vec![node("line", None, least, most)])
}

fn park_and_battery() -> [Asset; 2] {
    [solar("12"), battery(HOURS, "10", "8", ["1", "1"], "0")].map(|it| behind("line", it))
}

#[test]
fn a_battery_stores_the_sun_that_its_line_cannot_take() {
    let (grid, prices) = (line("-10", "10"), day(30, &[(10..14, 50), (19..20, 100)]));
    // 40 MWh go out at 50. The other 8 are stored for nothing, and sold at 100.
    assert_eq!(profit(&park_and_battery(), &grid, &prices), of("2800"));
    let bid = Bid::new(&park_and_battery(), &grid, &prices);
    assert_eq!(bid.at(&prices)[..20], day(0, &[(10..14, 10_000), (19..20, 8_000)])[..20]);
    // Below zero the park stops, and the battery is paid to charge from the grid.
    assert_eq!(bid.at_flat(-1)[10..14], [-2_000; 4]);
}

#[test]
fn sun_that_a_battery_counts_on_is_not_curtailed() {
    let prices = day(30, &[(10..14, 50), (19..20, 100)]);
    let bid = Bid::new(&park_and_battery(), &line("0", "10"), &prices);
    assert_eq!(bid.at_flat(-400)[10..14], [0; 4]);
    assert_eq!(bid.at(&prices)[19], 8_000);
}

#[test]
fn nested_connections_pass_the_cheapest_power_that_fits() {
    let grid = Grid::new(vec![node("site", Some(1), "0", "3"), node("feeder", None, "0", "5")]);
    let fleet = [("site", "4", "10"), ("site", "4", "20"), ("feeder", "4", "30")];
    let fleet = fleet.map(|(at, mw, cost)| behind(at, generator(HOURS, mw, cost)));
    let bid = Bid::new(&fleet, &grid, &[50; HOURS]);
    assert_eq!(
        [9, 10, 29, 30, 999].map(|price| bid.at_flat(price)[0]),
        [0, 3_000, 3_000, 5_000, 5_000]
    );
    assert_eq!(profit(&fleet, &grid, &[50; HOURS]), Money::whole(24 * (3 * 40 + 2 * 20)));
}

#[test]
fn load_that_overloads_a_connection_is_relieved_firmly() {
    let mut overloaded = node("line", None, "-5", "5");
    overloaded.least_mw.as_mut().unwrap()[18..20].fill(of("1.5"));
    let fleet = [battery(HOURS, "1", "4", ["1", "1"], "5"), generator(HOURS, "2", "300")];
    let (fleet, grid) = (fleet.map(|it| behind("line", it)), Grid::new(vec![overloaded]));
    // The battery gives 1 MW for its wear, and the generator 0.5 at a loss of 250.
    assert_eq!(profit(&fleet, &grid, &[50; HOURS]), of("-260"));
    assert_eq!(Bid::new(&fleet, &grid, &[50; HOURS]).at_flat(-400)[18..20], [1_500; 2]);
}

#[test]
fn a_spread_has_to_pay_for_the_charging_cost() {
    let store = [Asset { charge_cost: of("25"), ..battery(HOURS, "1", "1", ["1", "1"], "0") }];
    let evening = |price| day(50, &[(19..20, price)]);
    assert_eq!(
        [74, 76].map(|it| profit(&store, &Grid::default(), &evening(it))),
        [of("0"), of("1")]
    );
    let bid = Bid::new(&store, &Grid::default(), &[0; HOURS]);
    assert_eq!([-25, -26].map(|price| bid.at_flat(price).iter().sum::<i64>()), [0, -1_000]);
}

#[test]
fn cycles_are_spent_on_the_widest_spreads() {
    let store = [Asset { deliverable: Some(of("3")), ..battery(HOURS, "2", "2", ["1", "1"], "0") }];
    let prices = day(50, &[(3..4, 20), (8..9, 80), (13..14, 10), (19..20, 150)]);
    // 2 MWh earn 140 each in the evening, and the last one 60 in the morning.
    assert_eq!(profit(&store, &Grid::default(), &prices), of("340"));
    let bid = Bid::new(&store, &Grid::default(), &prices);
    assert_eq!([8, 19].map(|hour| bid.at(&prices)[hour]), [1_000, 2_000]);
    assert_eq!(bid.at_flat(3_000).iter().filter(|&&kw| kw > 0).sum::<i64>(), 3_000);
}

#[test]
fn a_depot_buys_firmly_in_the_cheapest_hours_before_it_leaves() {
    let prices = day(90, &[(1..2, 60), (3..4, 40), (4..5, 70), (12..14, -50)]);
    let fleet = [depot("3", 5, "7")];
    assert_eq!(profit(&fleet, &Grid::default(), &prices), Money::whole(-(3 * 60 + 3 * 40 + 70)));
    let bid = Bid::new(&fleet, &Grid::default(), &prices);
    let charged = day(0, &[(1..2, -3_000), (3..4, -3_000), (4..5, -1_000)]);
    assert_eq!(bid.at_flat(3_000), charged);
    assert_eq!(bid.at_flat(-400)[..21], charged[..21]);
}

#[test]
fn a_depots_last_kilowatts_are_not_lost_to_the_smallest_quantity() {
    let prices = day(90, &[(1..2, 60), (3..4, 40), (4..5, 70)]);
    let bid = Bid::in_lots_of("0.2", &[depot("3", 5, "6.05")], &Grid::default(), &prices);
    assert_eq!(bid.at_flat(3_000)[..5].iter().sum::<i64>(), -6_050);
}

fn chp(start_cost: &str, initial: InitialState) -> [Asset; 1] {
    let runs = Switching {
        min_mw: of("2"),
        min_run: 4,
        start_cost: of(start_cost),
        initial,
        ..switching()
    };
    [Asset { switching: Some(runs), ..generator(HOURS, "4", "95") }]
}

#[test]
fn a_run_has_to_pay_for_its_start_and_for_its_cheap_hours() {
    let (rested, grid) = (switching().initial, Grid::default());
    let prices = day(40, &[(16..18, 80), (18..20, 145)]);
    // Two hours earn 4 × 50 each, and the two before them lose 2 × 15 each.
    assert_eq!(profit(&chp("150", rested), &grid, &prices), of("190"));
    let bid = Bid::new(&chp("150", rested), &grid, &prices);
    assert_eq!(bid.at_flat(-400), day(0, &[(16..20, 2_000)]));
    assert_eq!(bid.at_flat(95), day(0, &[(16..20, 4_000)]));
    assert_eq!(Bid::new(&chp("341", rested), &grid, &prices).at_flat(3_000), [0; HOURS]);
}

#[test]
fn a_run_goes_on_past_midnight() {
    let running = InitialState::Running { must_run: 3, may_run: None };
    let bid = Bid::new(&chp("150", running), &Grid::default(), &[40; HOURS]);
    assert_eq!(bid.at_flat(40), day(0, &[(0..3, 2_000)]));
    // The last hour would earn 220, but the three that must follow would lose 330.
    let bid =
        Bid::new(&chp("0", switching().initial), &Grid::default(), &day(40, &[(23..24, 150)]));
    assert_eq!(bid.at_flat(150), [0; HOURS]);
}

#[test]
fn a_load_is_offered_in_its_best_calls_alone() {
    let calls = Switching { max_call: Some(2), min_rest: 4, ..switching() };
    let load = [Asset { switching: Some(calls), ..generator(HOURS, "1.5", "30") }];
    let prices = day(10, &[(7..9, 70), (16..18, 90), (18..20, 130)]);
    assert_eq!(profit(&load, &Grid::default(), &prices), Money::whole(3 * 40 + 3 * 100));
    let calls = |kw| day(0, &[(7..9, kw), (18..20, kw)]);
    let bid = Bid::new(&load, &Grid::default(), &prices);
    // One kW is firm, so that a cheap hour cannot break a call in two.
    assert_eq!([bid.at_flat(29), bid.at_flat(30)], [calls(1), calls(1_500)]);
    assert_eq!(Bid::in_lots_of("0.2", &load, &Grid::default(), &prices).at_flat(29), calls(200));
}

#[test]
fn a_ramp_is_kept_whichever_hours_clear() {
    let ramp = Some(Ramp { step: of("1"), before: of("3") });
    let (fleet, prices) =
        ([Asset { ramp, ..generator(HOURS, "3", "50") }], day(40, &[(12..14, 150)]));
    // It loses 10 on each of 2 + 1 MWh: at first, on the way up, and on the way down.
    assert_eq!(profit(&fleet, &Grid::default(), &prices), Money::whole(6 * 100 - 9 * 10));
    let bid = Bid::new(&fleet, &Grid::default(), &prices);
    let (low, high) = (bid.at_flat(49), bid.at_flat(50));
    assert_eq!(low[..3], [2_000, 1_000, 0]);
    assert_eq!(low[10..16], [1_000, 2_000, 2_000, 2_000, 2_000, 1_000]);
    assert_eq!(high[10..16], [1_000, 2_000, 3_000, 3_000, 2_000, 1_000]);
    assert_eq!(high[5], 1_000);
    assert!((1..HOURS).all(|at| (high[at] - low[at - 1]).max(high[at - 1] - low[at]) <= 1_000));
}

#[test]
fn limits_that_cannot_bind_change_nothing() {
    let plain = [with_levels(battery(HOURS, "1", "2", ["0.9", "1"], "5"), "1", "1"), solar("2")];
    let ramp = Some(Ramp { step: of("2"), before: Mw::ZERO });
    let limited = plain.clone().map(|it| behind("line", Asset { ramp, ..it }));
    let prices = day(50, &[(3..5, 20), (19..21, 150)]);
    assert_eq!(
        Bid::new(&limited, &line("-1", "3"), &prices).0,
        Bid::new(&plain, &Grid::default(), &prices).0
    );
}

/// A site that pays 300 for 1 MW in the early morning, at noon and in the evening.
fn farm() -> Grid {
    let load_mw =
        day(0, &[(5..7, 1), (10..14, 1), (18..22, 1)]).into_iter().map(Mw::whole).collect();
    let site = GridNode { load_mw, least_mw: None, most_mw: None, ..node("farm", None, "0", "0") };
    Grid::new(vec![site]).with_tariffs([(0, of("300"))].into())
}

#[test]
fn a_site_sells_only_what_its_own_load_leaves() {
    let fleet =
        [solar("4"), battery(HOURS, "2", "20", ["1", "1"], "0")].map(|it| behind("farm", it));
    let prices = day(50, &[(1..3, -100), (19..20, 200)]);
    // Of 16 MWh it uses 8. It can sell 1 beside its load at 19:00, and 7 at 50.
    assert_eq!(profit(&fleet, &farm(), &prices), Money::whole(8 * 300 + 200 + 7 * 50));
    let bid = Bid::new(&fleet, &farm(), &prices);
    assert_eq!(bid.at(&prices)[19], 1_000);
    // The bid also keeps 2 MWh for the next morning, and buys nothing even when it is paid to.
    assert_eq!(bid.at_flat(3_000).iter().sum::<i64>(), 6_000);
    assert!(bid.at_flat(-400).iter().all(|&kw| kw >= 0));
}

#[test]
fn a_site_charges_from_the_grid_at_its_tariff() {
    let (fleet, prices) = ([behind("farm", depot("3", 5, "7"))], day(50, &[(1..3, -100)]));
    assert_eq!(profit(&fleet, &farm(), &prices), Money::whole(-7 * 300));
    let bid = Bid::new(&fleet, &farm(), &prices);
    assert!(bid.0.iter().all(Vec::is_empty), "{:?}", bid.0);
}
