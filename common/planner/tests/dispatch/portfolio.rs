//! An aggregator's portfolio, with the award that it would win on a day of made-up prices: every
//! resource at its limits.

use std::ops::Range;

use fastrand::Rng;
use vppflow_domain::id::Id;
use vppflow_domain::units::{Hours, Mw, Mwh};
use vppflow_plant::{Asset, Departure, EnergyStore, Grid, InitialState, Switching};

use crate::by_hand::{asset, battery, hourly};
use crate::case::{Case, node, of};

const INTERVALS: usize = 96;
const ROOFS: usize = 40;

struct Day {
    rng: Rng,
    prices: Vec<f64>,
    /// As a share of a panel's rating.
    sun: Vec<f64>,
    case: Case,
}

pub fn award(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let bump = |t: usize, at: f64, width: f64| (1.0 - ((t as f64 - at) / width).powi(2)).max(0.0);
    let [base, clear, morning, evening] = [(); 4].map(|()| rng.f64());
    let sun = Vec::from_iter((0..INTERVALS).map(|t| clear * bump(t, 52.0, 26.0)));
    let price = |t| {
        let peaks = 70.0 * morning * bump(t, 30.0, 9.0) + 150.0 * evening * bump(t, 78.0, 11.0);
        30.0 + 80.0 * base + peaks - 110.0 * sun[t] + 15.0 * rng.f64()
    };
    let prices = (0..INTERVALS).map(price).collect();
    let mut case =
        Case { hours: Hours::from_minutes(15), ..hourly(&["0"; INTERVALS].join(" "), []) };
    let line = node(0, None, vec![of("-10"); INTERVALS], vec![of("10"); INTERVALS]);
    let connection = Some(line.id.clone());
    case.grid = Grid::new(vec![line]);
    let mut day = Day { rng, prices, sun, case };

    let large = || battery("10", "8", ["20", "0", "0"], "0.938083");
    let north = day.add_battery(Asset { connection: connection.clone(), ..large() });
    day.add_panels(12_000.0, connection, |t| of::<Mw>("10") - north[t]);
    day.add_battery(Asset { deliverable: Some(of("30")), charge_cost: of("25"), ..large() });
    for _ in 0..ROOFS {
        day.add_panels(200.0, None, |_| Mw::LARGEST);
        day.add_battery(battery("0.1", "15", ["0.2", "0", "0"], "0.938083"));
    }
    let rested = InitialState::Resting { must_rest: 0 };
    let calls = Switching {
        min_mw: of("0.001"),
        min_run: 1,
        min_rest: 16,
        max_call: Some(8),
        start_cost: of("0"),
        initial: rested,
    };
    day.add_runs(Asset { switching: Some(calls), ..asset("1.5", "0", "30") });
    let runs = Switching {
        min_mw: of("2"),
        min_run: 16,
        min_rest: 1,
        max_call: None,
        start_cost: of("150"),
        initial: rested,
    };
    day.add_runs(Asset { switching: Some(runs), ..asset("4", "0", "95") });
    day.add_depot();
    day.case
}

impl Day {
    fn add(&mut self, mut asset: Asset, setpoints: &[Mw]) {
        for limits in [&mut asset.min_mw, &mut asset.max_mw] {
            limits.resize(INTERVALS, limits[0]);
        }
        self.case.assets.push(asset);
        self.case.target.iter_mut().zip(setpoints).for_each(|(total, &mw)| *total += mw);
    }

    /// The cheapest first.
    fn by_price(&self, intervals: Range<usize>) -> Vec<usize> {
        let mut sorted = Vec::from_iter(intervals);
        sorted.sort_by(|&a, &b| self.prices[a].total_cmp(&self.prices[b]));
        sorted
    }

    fn add_panels(&mut self, kw: f64, connection: Option<Id>, room: impl Fn(usize) -> Mw) {
        let max_mw =
            Vec::from_iter(self.sun.iter().map(|share| Mw::thousandths((share * kw) as i64)));
        let sold = |t: usize| if self.prices[t] > 0.0 { max_mw[t].min(room(t)) } else { Mw::ZERO };
        let setpoints = Vec::from_iter((0..INTERVALS).map(sold));
        self.add(Asset { max_mw, connection, ..asset("0", "0", "0") }, &setpoints);
    }

    /// It fills up at night and at noon, and empties in the morning and the evening, where that pays.
    fn add_battery(&mut self, asset: Asset) -> Vec<Mw> {
        let (store, hours) = (asset.store.unwrap(), self.case.hours);
        let mut deliverable = asset.deliverable.unwrap_or(of("1000"));
        let mut setpoints = vec![Mw::ZERO; INTERVALS];
        for (cheap, dear) in [(44..64, 64..96), (0..22, 22..44)] {
            let (cheap, dear) = (self.by_price(cheap), self.by_price(dear));
            let margin = 0.88 * self.prices[dear[dear.len() - 4]] - self.prices[cheap[4]];
            if margin < (asset.cost + asset.charge_cost).value().as_f64() {
                continue;
            }
            let (mut level, full) =
                (Mwh::ZERO, store.capacity.min(deliverable / store.discharge_efficiency));
            let turns = cheap
                .iter()
                .map(|&t| (t, asset.min_mw[0]))
                .chain(dear.iter().rev().map(|&t| (t, asset.max_mw[0])));
            for (t, power) in turns {
                let store = EnergyStore { capacity: full, ..store };
                setpoints[t] = store.sustainable(level, power, hours).truncated();
                level = store.after(level, setpoints[t], hours);
                deliverable -= setpoints[t].max(Mw::ZERO) * hours;
            }
        }
        // What the morning leaves in it must not overfill it at noon.
        let mut level = Mwh::ZERO;
        for power in &mut setpoints {
            *power = store.sustainable(level, *power, hours).truncated();
            level = store.after(level, *power, hours);
        }
        self.add(asset, &setpoints);
        setpoints
    }

    /// It starts at about the time that the price passes its cost.
    fn add_runs(&mut self, asset: Asset) {
        let (rules, cost) = (asset.switching.unwrap(), asset.cost.value().as_f64());
        let mut setpoints = Vec::new();
        while setpoints.len() < INTERVALS {
            let pays = |t: usize| self.prices.get(t).is_some_and(|&price| price > cost);
            let start = setpoints.len();
            if !pays(start) || self.rng.u32(..3) == 0 {
                setpoints.push(Mw::ZERO);
                continue;
            }
            let lasts = |&t: &usize| {
                (pays(t) || t < start + rules.min_run)
                    && rules.max_call.is_none_or(|it| t < start + it)
            };
            setpoints.extend(
                (start..)
                    .take_while(lasts)
                    .map(|t| if pays(t) { asset.max_mw[0] } else { rules.min_mw }),
            );
            setpoints.extend(vec![Mw::ZERO; rules.min_rest]);
        }
        self.add(asset, &setpoints);
    }

    /// The buses take 12 MWh in the night's cheapest intervals, and are out from 05:30 to 21:00.
    fn add_depot(&mut self) {
        let mut depot = battery("3", "0", ["14", "2", "2"], "1");
        depot.max_mw = vec![Mw::ZERO];
        depot.min_mw = (0..INTERVALS)
            .map(|t| if (22..84).contains(&t) { Mw::ZERO } else { of("-3") })
            .collect();
        depot.departures = vec![Departure { step: 22, ready: of("14"), uses: of("12") }];
        let mut setpoints = vec![Mw::ZERO; INTERVALS];
        self.by_price(0..22)[..16].iter().for_each(|&t| setpoints[t] = of("-3"));
        self.add(depot, &setpoints);
    }
}
