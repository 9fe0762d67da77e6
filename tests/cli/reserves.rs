//! Random fleets through Germany's whole timetable, each replayed by its seed. What their commands
//! hold is checked here in floats, by the published rules.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::fixtures::{LEAD, envelope, series, with};
use crate::pool::{Events, Pool};

const PRODUCTS: [&str; 6] = ["FCR", "AFRR_UP", "AFRR_DOWN", "DAY_AHEAD", "IDA1", "IDA3"];
const DAYS: [&str; 2] = ["2026-06-10", "2026-06-11"];
const HOURS: usize = 24;
const EFFICIENCY: f64 = 0.9;
/// What whole kW may cost a store, in MWh.
const ROUNDING: f64 = 0.003;

struct Trader {
    pool: Pool,
    rng: Rng,
    fleet: Vec<Value>,
    line_mw: f64,
    /// By resource.
    levels: Vec<f64>,
}

fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(0.0)
}

fn hourly(date: &str, values: impl IntoIterator<Item = f64>) -> Value {
    with(
        series(date, values.into_iter().map(|it| format!("{it:.3}"))),
        json!({"interval_minutes": 60}),
    )
}

fn resource(rng: &mut Rng, number: usize) -> Value {
    let mw = [2.0, 3.7, 10.0][rng.usize(..3)];
    let qualified =
        PRODUCTS[..3].iter().filter(|_| rng.u8(..4) > 0).map(|it| (it.to_string(), json!(mw)));
    let mut resource = json!({"id": format!("r{number}"), "unit_id": format!("u{number}"), "kind": "GENERATOR",
        "max_mw": mw, "reserves": Value::Object(qualified.collect()), "cost_per_mwh": rng.u8(20..120)});
    if rng.bool() {
        resource["connection_id"] = json!("line");
    }
    if number > 0 && rng.u8(..3) == 0 {
        return resource;
    }
    let capacity = mw * [1.0, 2.0, 4.0][rng.usize(..3)];
    let energy = json!({"capacity_mwh": capacity, "initial_mwh": capacity * [0.0, 0.25, 0.5][rng.usize(..3)],
        "charge_efficiency": EFFICIENCY, "discharge_efficiency": EFFICIENCY});
    with(resource, json!({"kind": "STORAGE", "min_mw": -mw, "cost_per_mwh": 10, "energy": energy}))
}

impl Trader {
    fn new(seed: u64) -> Self {
        let (mut pool, mut rng) = (Pool::by_run(), Rng::with_seed(seed));
        let people = json!([{"id": LEAD, "kind": "HUMAN", "roles": ["ops-lead"]}]);
        let market = json!({"profile": "de-lu", "interval_minutes": 60});
        pool.send("pool", json!({"mode": "SIMULATION", "market": market, "people": people}));
        for kind in ["BID", "DISPATCH_PLAN"] {
            let mut terms = envelope(kind, kind, json!({}));
            terms["scope"]["products"] = json!(PRODUCTS);
            terms["approval"] = json!({"approved_by": [LEAD]});
            pool.send("envelope", terms);
        }
        let fleet = Vec::from_iter((0..rng.usize(1..5)).map(|number| resource(&mut rng, number)));
        let line_mw = [3.0, 8.0, 50.0][rng.usize(..3)];
        let line = json!({"id": "line", "export_mw": line_mw, "import_mw": line_mw});
        pool.send("resources", json!({"resources": fleet, "connections": [line]}));
        let levels = fleet.iter().map(|it| number(&it["energy"]["initial_mwh"])).collect();
        let mut trader = Self { pool, rng, fleet, line_mw, levels };
        let mut prices = json!({"day_ahead": [hourly("2026-06-09", trader.prices())]});
        for product in &PRODUCTS[..3] {
            let marginal = [(); 6].map(|()| trader.rng.u8(5..60));
            prices["reserves"][product] = json!([{"date": "2026-06-09", "marginal": marginal}]);
        }
        trader.pool.send("prices", prices);
        trader
    }

    fn prices(&mut self) -> Vec<f64> {
        let usual = |hour| if (17..21).contains(&hour) { 150.0 } else { 50.0 };
        (0..HOURS).map(|hour| usual(hour) + f64::from(self.rng.i8(-40..40))).collect()
    }

    /// No proposal may be rejected, and nothing may alert unless a plan waits. `None` if one does.
    fn send(&mut self, kind: &str, body: Value) -> Option<Events> {
        let events = self.pool.send(kind, body);
        if events.all("ProposalSuspended").iter().any(|it| it["type"] == "DISPATCH_PLAN") {
            return None;
        }
        let stopped =
            ["ProposalRejected", "ProposalSuspended", "Alert"].map(|it| events.all(it)).concat();
        assert!(
            stopped.is_empty(),
            "{stopped:?} for {}, on {} MW",
            json!(self.fleet),
            self.line_mw
        );
        Some(events)
    }

    /// Gives the MW of each reserve product that it has sold, by block.
    fn trade(&mut self, date: &str) -> Option<Vec<[f64; 6]>> {
        let mut sold = vec![[0.0; 6]; 3];
        for (place, product) in PRODUCTS.into_iter().enumerate() {
            let auction = json!({"market_date": date, "product": product});
            let bid =
                self.send("bid_request", auction.clone())?["ProposalCreated"]["payload"].clone();
            if let Some(sold) = sold.get_mut(place) {
                let mut blocks = bid["blocks"].as_array().cloned().unwrap_or_default();
                blocks.retain(|_| self.rng.u8(..4) > [2, 0, 0][place]);
                blocks
                    .iter()
                    .for_each(|it| sold[number(&it["block"]) as usize - 1] = number(&it["mw"]));
                self.send("reserve_award", with(auction, json!({"blocks": blocks})))?;
                continue;
            }
            let prices = self.prices();
            let cleared =
                bid["segments"].as_array().unwrap().iter().zip(&prices).map(|(orders, price)| {
                    let orders = orders.as_array().unwrap().iter();
                    let orders = orders.map(|it| (number(&it["mw"]), number(&it["price_per_mwh"])));
                    orders.filter(|(mw, limit)| mw * (price - limit) >= 0.0).map(|it| it.0).sum()
                });
            let result = json!({"awarded_mwh": hourly(date, cleared), "clearing_price_per_mwh": hourly(date, prices.clone())});
            self.send("award", with(auction, result))?;
        }
        Some(sold)
    }

    fn check(&mut self, date: &str, sold: &[[f64; 6]]) {
        let commands = self.pool.events().all("DispatchCommand");
        for hour in 0..HOURS {
            let (mut held, mut line) = ([0.0; 3], (0.0, 0.0));
            for (resource, level) in self.fleet.iter().zip(&mut self.levels) {
                let is_its =
                    |it: &&Value| it["market_date"] == date && it["unit_id"] == resource["unit_id"];
                let command = commands.iter().rfind(is_its).unwrap();
                let [fcr, up, down] = [0, 1, 2].map(|place| {
                    let row = command["reserves"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .find(|it| it["product"] == PRODUCTS[place]);
                    let mw = row.map_or(0.0, |it| number(&it["mw"]["values"][hour]));
                    assert!(mw <= number(&resource["reserves"][PRODUCTS[place]]));
                    held[place] += mw;
                    mw
                });
                let (mw, at) = (
                    number(&command["mw"]["values"][hour]),
                    format!("{date} {hour}:00, {resource}"),
                );
                let (lowest, highest) = (mw - 1.25 * fcr - down, mw + 1.25 * fcr + up);
                assert!(
                    number(&resource["min_mw"]) - 1e-9 <= lowest
                        && highest <= number(&resource["max_mw"]) + 1e-9,
                    "{at}"
                );
                if resource["connection_id"] == "line" {
                    line = (line.0 + lowest, line.1 + highest);
                }
                if resource["kind"] == "STORAGE" {
                    let before = *level;
                    *level -= if mw > 0.0 { mw / EFFICIENCY } else { mw * EFFICIENCY };
                    let most = number(&resource["energy"]["capacity_mwh"])
                        - (fcr / 4.0 + down) * EFFICIENCY;
                    let band = (fcr / 4.0 + up) / EFFICIENCY - ROUNDING..=most + ROUNDING;
                    assert!(
                        band.contains(&before) && band.contains(level),
                        "{at}: {before} to {level}, {band:?}"
                    );
                }
            }
            assert!(
                -line.0 <= self.line_mw + 1e-9 && line.1 <= self.line_mw + 1e-9,
                "{date} {hour}:00"
            );
            assert!(
                (0..3).all(|it| (held[it] - sold[it][hour / 4]).abs() < 1e-9),
                "{date} {hour}:00"
            );
        }
    }
}

#[test]
fn whatever_is_won_is_held_and_seldom_needs_a_person() {
    let (mut in_all, mut waiting) = (0.0, Vec::new());
    for seed in 0..120 {
        let mut trader = Trader::new(seed);
        for date in DAYS {
            let Some(sold) = trader.trade(date) else {
                waiting.push(seed);
                break;
            };
            trader.check(date, &sold);
            in_all += sold.iter().flatten().sum::<f64>();
        }
    }
    assert_eq!(waiting, [91], "`docs/reserves.md` says how often this happens, and why");
    assert!(in_all > 10_000.0, "only {in_all} MW were sold");
}
