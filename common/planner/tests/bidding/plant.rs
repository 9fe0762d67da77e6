//! Plants with connections, cycles, trips and runs, on a day of 24 hours.

use fastrand::Rng;
use vppflow_domain::units::{Money, Mw, Mwh, Price, Ratio};
use vppflow_plant::{Asset, Departure, Grid, GridNode, InitialState, Ramp, Switching};

use crate::made_up::{ORDINARY, battery, generator, of, random_store, with_levels};

pub const HOURS: usize = 24;

/// A connection whose set-points may add up to from `least` to `most`.
pub fn node(id: &str, parent: Option<usize>, least: &str, most: &str) -> GridNode {
    let all_day = |mw: &str| Some(vec![of(mw); HOURS]);
    let (load_mw, least_mw, most_mw) = (vec![Mw::ZERO; HOURS], all_day(least), all_day(most));
    GridNode { id: of(id), parent, load_mw, least_mw, most_mw }
}

pub fn behind(connection: &str, asset: Asset) -> Asset {
    Asset { connection: Some(of(connection)), ..asset }
}

/// It shines from 10:00 to 14:00.
pub fn solar(mw: &str) -> Asset {
    let mut park = generator(HOURS, "0", "0");
    park.max_mw[10..14].fill(of(mw));
    park
}

/// It is empty, and away from `leaves` to 21:00.
pub fn depot(mw: &str, leaves: usize, uses: &str) -> Asset {
    let mut depot = battery(HOURS, mw, "14", ["1", "1"], "0");
    depot.max_mw.fill(Mw::ZERO);
    depot.min_mw[leaves..21].fill(Mw::ZERO);
    depot.departures = vec![Departure { step: leaves, ready: of(uses), uses: of(uses) }];
    depot
}

/// No limit on its runs, and rested.
pub fn switching() -> Switching {
    let (min_mw, initial) = (of("0.001"), InitialState::Resting { must_rest: 0 });
    Switching { min_mw, min_run: 1, min_rest: 1, max_call: None, start_cost: Money::ZERO, initial }
}

pub struct Plant {
    pub assets: Vec<Asset>,
    pub grid: Grid,
}

/// Up to `size` resources, on two sites below a feeder and beside them. Not every plant can reach
/// its levels and relieve its load.
pub fn random_plant(rng: &mut Rng, size: usize) -> Plant {
    let mut limited = |id, parent| {
        let mut pick = |all: [&'static str; 4]| all[rng.usize(..4)];
        let mut node =
            node(id, parent, pick(["0", "-1.5", "-4", "-50"]), pick(["1", "2.5", "6", "50"]));
        if rng.u8(..6) == 0 {
            node.least_mw.as_mut().unwrap()[18..20].fill(of("0.4"));
        }
        node
    };
    let grid =
        Grid::new(vec![limited("a", Some(2)), limited("b", Some(2)), limited("feeder", None)]);
    let asset = |_| {
        let connection = ["a", "a", "b", "feeder"].get(rng.usize(..6)).map(|id| of(id));
        Asset { connection, ..random_asset(rng) }
    };
    Plant { assets: (0..size).map(asset).collect(), grid }
}

fn random_asset(rng: &mut Rng) -> Asset {
    let cost = rng.i64(200..500).to_string();
    match rng.u8(..12) {
        0..4 => Asset {
            charge_cost: Price::whole([0, 25][rng.usize(..2)]),
            deliverable: rng.bool().then(|| Mwh::thousandths(rng.i64(0..6_000))),
            ..random_store(rng, &ORDINARY, HOURS)
        },
        4 | 5 => solar(["2", "7.7"][rng.usize(..2)]),
        6 => Asset { min_mw: vec![of("-1"); HOURS], ..generator(HOURS, "2", &cost) },
        7 => {
            let mut depot = with_levels(depot("2", rng.usize(4..9), "3.333"), "1", "1.5");
            depot.max_mw =
                depot.min_mw.iter().map(|&mw| mw * Ratio::whole(rng.i64(-1..=0))).collect();
            depot
        }
        8 => {
            let ramp = Ramp { step: of("0.7"), before: Mw::thousandths(rng.i64(0..1_000)) };
            Asset { ramp: Some(ramp), ..generator(HOURS, "3", &cost) }
        }
        9 => {
            let is_running = rng.bool();
            let initial = match is_running {
                true => InitialState::Running { must_run: rng.usize(..3), may_run: None },
                false => InitialState::Resting { must_rest: rng.usize(..3) },
            };
            let (min_run, min_rest) = (rng.usize(1..5), rng.usize(1..4));
            let start_cost = Money::whole(rng.i64(0..300));
            let runs = Switching {
                min_mw: of("0.8"),
                min_run,
                min_rest,
                start_cost,
                initial,
                max_call: None,
            };
            let before = if is_running { of("1") } else { Mw::ZERO };
            let ramp = rng.bool().then_some(Ramp { step: of("0.9"), before });
            Asset { switching: Some(runs), ramp, ..generator(HOURS, "2", &cost) }
        }
        10 => {
            let calls = Switching { max_call: Some(rng.usize(1..4)), min_rest: 4, ..switching() };
            Asset { switching: Some(calls), ..generator(HOURS, "1.5", &cost) }
        }
        _ => {
            let store = with_levels(battery(HOURS, "1", "3", ["0.9", "1"], "30"), "3", "2");
            match rng.bool() {
                true => Asset { ramp: Some(Ramp { step: of("0.6"), before: Mw::ZERO }), ..store },
                false => Asset {
                    switching: Some(Switching { max_call: Some(2), min_rest: 3, ..switching() }),
                    ..store
                },
            }
        }
    }
}
