//! The demo's pool: a solar park and a battery behind one connection, a second battery, two flexible
//! loads and a bus depot.

use serde_json::{Value, json};
use vppflow_domain::calendar::{MINUTES_IN_AN_ORDINARY_DAY, MarketDay};
use vppflow_domain::envelope::Bounds;
use vppflow_domain::id::Token;
use vppflow_domain::input::Contract;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Mwh, Price, Ratio};

use crate::Error;
use crate::desk::Desk;
use crate::history::PriceDay;
use crate::weather::Climate;

pub const POOL: &str = "demo";
pub const OPERATOR: &str = "ops-lead";
pub const SOLAR_UNIT: &str = "solar";
pub const PARK: &str = "solar-park";
pub const NORTH_BATTERY: &str = "battery-north";
pub const DEPOT: &str = "bus-depot";
pub const DEPOT_LEAVES: &str = "05:30";
/// The connection that the park and the larger battery share, and its limit each way.
pub const CONNECTION: &str = "line-north";
pub const CONNECTION_MW: i64 = 15;

pub fn token(name: &str) -> Token {
    name.parse().expect("the demo's names are tokens")
}

pub fn set_up(desk: &mut Desk<'_>) -> Result<(), Error> {
    let pool = json!({
        "mode": "SIMULATION",
        "market": desk.market,
        // Shorter than the defaults, so that one month holds the whole story.
        "policy": {"reinstate_after_compliant_days": 3, "widen_after_compliant_days": 12, "aggregator_share_pct": "15", "aggregator_share_of": "MARGIN"},
        "people": [{"id": OPERATOR, "kind": "HUMAN", "roles": ["ops-lead", "admin", "finance"]}],
    });
    desk.send(Kind::Pool, POOL, pool)?;
    let mut resources = fleet(&desk.market);
    qualify(&mut resources, desk);
    let fleet = json!({"resources": resources, "connections": connections()});
    desk.send(Kind::Resources, 1, fleet)?;
    let energy = Bounds { max_energy_mwh: Some(Mwh::whole(800)), ..Bounds::default() };
    desk.allow("env-bids", ProposalType::Bid, energy, OPERATOR)?;
    let power = Bounds { max_total_mw: Some(Mw::whole(50)), ..Bounds::default() };
    desk.allow("env-plans", ProposalType::DispatchPlan, power, OPERATOR)
}

/// The batteries are qualified for each reserve that the desk trades, with four fifths of their power.
fn qualify(resources: &mut Value, desk: &Desk<'_>) {
    let is_battery = |it: &&mut Value| it["kind"] == "STORAGE";
    for battery in resources.as_array_mut().into_iter().flatten().filter(is_battery) {
        let mw = battery["max_mw"].as_i64().unwrap_or_default() * 4 / 5;
        for product in desk.products.iter().filter(|&it| desk.market.products[it].reserve.is_some())
        {
            battery["reserves"][product.as_str()] = json!(mw);
        }
    }
}

/// 2 MW sold ahead around the clock, at the mean price of the month's first day.
pub fn contract(day: &MarketDay, first: &PriceDay) -> Contract {
    let price =
        Price::mean(first.day_ahead.values.iter().copied()).unwrap_or_default().rounded_to(2);
    Contract {
        market_date: day.date(),
        contracted_mwh: day.series(vec![Mw::whole(2) * day.hours(); day.intervals()]),
        price_per_mwh: day.series(vec![price; day.intervals()]),
        contract_id: None,
        replaces: None,
        resource_id: None,
    }
}

/// The larger battery is out for that day.
pub fn trip(day: &MarketDay) -> Value {
    let battery = json!({"id": NORTH_BATTERY, "max_mw": 0, "min_mw": 0});
    json!({"from": day.start(), "until": day.end(), "resources": [battery]})
}

/// What a weather service expects of the park on a day, times `share`.
pub fn forecast(market: &Market, date: Date, share: Ratio) -> Value {
    let park = serde_json::from_value(park(market)).expect("the park is a resource");
    let day = market.day(date);
    let sun = Climate::SUNNY.sun(&park, &day).expect("the park has a place");
    let expected_mw = day.series(sun.into_iter().map(|mw| (mw * share).rounded()));
    json!({"market_date": date, "resources": [{"id": PARK, "expected_mw": expected_mw}]})
}

/// It stands where the sun is highest at about half past twelve by the market's clocks.
fn park(market: &Market) -> Value {
    let winter = market.day("2026-01-01".parse().expect("it is a date")).start();
    let minutes_east = market.time_zone.rules().to_offset(winter.instant()).seconds() / 60;
    let latitude = if market.currency == "EUR" { 48 } else { 31 };
    json!({
        "id": PARK, "unit_id": SOLAR_UNIT, "kind": "PV", "owner": "solar-park-company",
        "max_mw": 28, "cost_per_mwh": 0, "connection_id": CONNECTION,
        "latitude": latitude, "longitude": (minutes_east / 4 - 6).clamp(-180, 180),
    })
}

pub fn connections() -> Value {
    json!([{"id": CONNECTION, "export_mw": CONNECTION_MW, "import_mw": CONNECTION_MW}])
}

pub fn fleet(market: &Market) -> Value {
    let daily = |kw: fn(i64) -> i64| -> Vec<Mw> {
        let starts = (0..MINUTES_IN_AN_ORDINARY_DAY as i64).step_by(market.interval_minutes.into());
        starts.map(|minute| Mw::thousandths(kw(minute))).collect()
    };
    let shifts = daily(|minute| if (8 * 60..22 * 60).contains(&minute) { 3_000 } else { 0 });
    let battery = |id: &str, mw: i64, cost: &str| {
        json!({
            "id": id, "unit_id": "batteries", "kind": "STORAGE", "owner": "storage-company",
            "max_mw": mw, "min_mw": -mw, "cost_per_mwh": cost,
            "energy": {
                "capacity_mwh": 2 * mw, "initial_mwh": 0,
                "charge_efficiency": "0.95", "discharge_efficiency": "0.95",
            },
        })
    };
    let load = |id: &str, max_mw: Value, cost: &str| {
        json!({
            "id": id, "unit_id": "loads", "kind": "FLEXIBLE_LOAD", "owner": format!("{id}-company"),
            "max_mw": max_mw, "cost_per_mwh": cost,
        })
    };
    let mut north = battery(NORTH_BATTERY, 10, "20");
    north["connection_id"] = json!(CONNECTION);
    let depot = json!({
        "id": DEPOT, "unit_id": "depot", "kind": "EV_FLEET", "owner": "bus-company",
        "max_mw": 0, "min_mw": -3, "cost_per_mwh": 0,
        "energy": {
            "capacity_mwh": 10, "initial_mwh": 2, "charge_efficiency": "0.95",
            "trips": [{"from": DEPOT_LEAVES, "until": "21:00", "ready_mwh": 9, "uses_mwh": 7}],
        },
    });
    json!([
        north,
        battery("battery-south", 5, "30"),
        depot,
        load("cement-mill", json!(shifts), "430"),
        load("cold-store", json!("1.5"), "480"),
        park(market),
    ])
}
