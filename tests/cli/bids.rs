//! What takes arithmetic to check of a bid. `tests/scenarios` has the rest.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::fixtures::*;
use crate::pool::{POOL, Pool};

fn request(pool: &mut Pool) -> Value {
    pool.send("bid_request", json!({"market_date": DAY}))["ProposalCreated"].clone()
}

#[test]
fn a_digest_can_be_worked_out_by_anyone() {
    let bid = request(&mut Setup::default().start());
    // With sorted keys, no spaces, and only ASCII and strings, this is the canonical form.
    let digested = json!({"pool": POOL, "id": bid["id"], "type": "BID", "market_date": DAY, "payload": bid["payload"]});
    let digest: String =
        Sha256::digest(digested.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(bid["digest"], digest);
}

#[test]
fn a_battery_bids_what_it_can_deliver() {
    let mut pool = Setup::fleet(json!([battery("b", UNIT, 10, 20)])).start();
    let shaped =
        |date: &str| series(date, (0..96).map(|at| if at < 48 { 100 + at } else { 700 + at }));
    let week: Vec<_> = (8..15).map(|day| shaped(&format!("2026-03-{day:02}"))).collect();
    pool.send("prices", json!({"day_ahead": week}));
    let bid = request(&mut pool);
    let number = |value: &Value| value.as_str().unwrap().parse::<f64>().unwrap();
    let cleared: Vec<f64> = (0..96)
        .map(|at| {
            let price = shaped(DAY)["values"][at].as_f64().unwrap();
            let steps = bid["payload"]["segments"][at].as_array().unwrap().iter();
            let steps = steps.map(|step| (number(&step["mw"]), number(&step["price_per_mwh"])));
            steps.filter(|&(mw, limit)| mw * (price - limit) >= 0.0).map(|(mw, _)| mw / 4.0).sum()
        })
        .collect();
    let sold: f64 = cleared.iter().filter(|&&mwh| mwh > 0.0).sum();
    assert!((19.0..=20.000_001).contains(&sold), "{sold}");
    let awarded = award_of(series(DAY, cleared.iter().map(|mwh| format!("{mwh:.5}"))));
    let events = pool.send("award", with(awarded, json!({"bid_proposal_digest": bid["digest"]})));
    assert_eq!(events["ProposalCreated"]["payload"]["shortfall_mwh"], "0.000");
    assert!(events.has("ProposalReleased"));
}
