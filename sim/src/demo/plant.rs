//! The demo's pool: two batteries, two flexible loads and a solar park.

use serde_json::{Value, json};
use vppflow_domain::calendar::{MINUTES_IN_AN_ORDINARY_DAY, MarketDay};
use vppflow_domain::envelope::Bounds;
use vppflow_domain::id::Token;
use vppflow_domain::input::Contract;
use vppflow_domain::kind::Kind;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::units::{Mw, Mwh, Price};

use crate::Error;
use crate::desk::Desk;
use crate::history::PriceDay;

pub const POOL: &str = "demo";
pub const OPERATOR: &str = "ops-lead";
pub const SOLAR_UNIT: &str = "solar";

pub fn token(name: &str) -> Token {
    name.parse().expect("the demo's names are tokens")
}

pub fn set_up(desk: &mut Desk<'_>) -> Result<(), Error> {
    let pool = json!({
        "mode": "SIMULATION",
        "market": desk.market,
        // Shorter than the defaults, so that one month holds the whole story.
        "policy": {"reinstate_after_compliant_days": 3, "widen_after_compliant_days": 12, "aggregator_share_pct": "15"},
        "people": [{"id": OPERATOR, "kind": "HUMAN", "roles": ["ops-lead", "admin", "finance"]}],
    });
    desk.send(Kind::Pool, POOL, pool)?;
    desk.send(Kind::Resources, 1, json!({"resources": fleet(desk.market.interval_minutes)}))?;
    let energy = Bounds { max_energy_mwh: Some(Mwh::whole(800)), ..Bounds::default() };
    desk.allow("env-bids", ProposalType::Bid, energy, OPERATOR)?;
    let power = Bounds { max_total_mw: Some(Mw::whole(50)), ..Bounds::default() };
    desk.allow("env-plans", ProposalType::DispatchPlan, power, OPERATOR)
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
    let battery = json!({"id": "battery-north", "max_mw": 0, "min_mw": 0});
    json!({"from": day.start(), "until": day.end(), "resources": [battery]})
}

fn fleet(interval_minutes: u16) -> Value {
    let daily = |kw: fn(i64) -> i64| -> Vec<Mw> {
        let starts = (0..MINUTES_IN_AN_ORDINARY_DAY as i64).step_by(interval_minutes.into());
        starts.map(|minute| Mw::thousandths(kw(minute))).collect()
    };
    // 20 MW at half past twelve, falling away to nothing six hours either side.
    let sun = daily(|minute| (20_000 - 20_000 * (minute - 750).pow(2) / 360_i64.pow(2)).max(0));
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
    let plain = |id: &str, unit: &str, kind: &str, max_mw: Value, cost: &str| json!({"id": id, "unit_id": unit, "kind": kind, "owner": format!("{id}-company"), "max_mw": max_mw, "cost_per_mwh": cost});
    json!([
        battery("battery-north", 10, "20"),
        battery("battery-south", 5, "30"),
        plain("cement-mill", "loads", "FLEXIBLE_LOAD", json!(shifts), "430"),
        plain("cold-store", "loads", "FLEXIBLE_LOAD", json!("1.5"), "480"),
        plain("solar-park", SOLAR_UNIT, "PV", json!(sun), "0"),
    ])
}
