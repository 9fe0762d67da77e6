//! Forecasts and bids, whoever makes them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::fixtures::*;
use crate::pool::{POOL, Pool, column};

/// A bid with those segments, each MW and price, in its first interval.
fn own_bid(segments: &[(&str, &str)]) -> Value {
    let mut day = vec![json!([]); 96];
    day[0] = segments.iter().map(|(mw, price)| json!({"mw": mw, "price_per_mwh": price})).collect();
    json!({"market_date": DAY, "segments": day, "by": "resource-agent"})
}

fn request(pool: &mut Pool) -> Value {
    pool.send("bid_request", json!({"market_date": DAY}))["ProposalCreated"].clone()
}

#[test]
fn a_resource_without_energy_is_offered_at_its_cost() {
    let payload = &request(&mut Setup::default().start())["payload"];
    assert_eq!(
        payload["segments"],
        json!(vec![[json!({"mw": "24.000", "price_per_mwh": "300.000"})]; 96])
    );
    assert_eq!(payload["energy_mwh"], "576.000");
}

#[test]
fn a_bid_offers_no_more_than_the_potential() {
    let mut pool = Setup::default().start();
    whole_day(&mut pool, "2026-03-13", 8);
    assert_eq!(request(&mut pool)["payload"]["segments"][0][0]["mw"], "19.200");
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
fn a_breach_of_the_markets_or_the_fleets_limits_rejects_a_bid() {
    let mut setup = Setup::fleet(json!([battery("b", UNIT, 10, 20)]));
    setup.pool["market"] = json!("shandong");
    let mut pool = setup.start();
    for (segments, code) in [
        (&[("6", "300"), ("4.001", "400")][..], "power_limit"),
        (&[("-10.001", "100")], "power_limit"),
        (&[("1", "1300.01")], "price_limit"),
        (&[("-1", "-80.01")], "price_limit"),
        (&[("0.199", "300")], "segment_size"),
        (&[("1", "300"); 6], "segment_count"),
        (&[("1", "400"), ("1", "300")], "price_order"),
        (&[("-1", "300"), ("1", "300")], "crossed_prices"),
    ] {
        let events = pool.send("bid", own_bid(segments));
        assert_eq!(
            column(events["ProposalRejected"]["checks"].as_array().unwrap(), "code"),
            [code]
        );
    }
    assert_eq!(pool.firing(), ["proposal_rejected"]);
    assert!(
        pool.send("bid", own_bid(&[("-10", "-80"), ("0.2", "300"), ("9.8", "1300")]))
            .has("ProposalReleased")
    );
    assert_eq!(pool.firing(), [""; 0]);
}

#[test]
fn each_bound_holds_up_to_its_limit() {
    let mut setup = Setup::default();
    setup.bid_envelope["bounds"] =
        json!({"max_total_mw": "10", "max_energy_mwh": "2.5", "price_deviation_pct": "10"});
    let mut pool = setup.start();
    // The forecast is 420, and a tenth of that is 42.
    assert!(pool.send("bid", own_bid(&[("5", "378"), ("5", "462")])).has("ProposalReleased"));
    let events = pool.send("bid", own_bid(&[("10.004", "462.42")]));
    assert_eq!(events.objections(), ["max_total_mw", "max_energy_mwh", "price_deviation_pct"]);
    let checks = events["ProposalSuspended"]["checks"].as_array().unwrap();
    assert_eq!(column(checks, "value"), ["10.004", "2.501", "10.100"]);
    assert_eq!(pool.column("inbox", "workflow"), ["dayAheadBid"]);
}

#[test]
fn without_history_a_bound_on_prices_closes_the_gate() {
    let mut setup = Setup::default();
    setup.bid_envelope["bounds"] = json!({"price_deviation_pct": "500"});
    let events = setup.start().send("bid_request", json!({"market_date": "2026-01-01"}));
    assert_eq!(events["SituationForecast"]["basis"], "MARKET_LIMITS");
    assert_eq!(events.objections(), ["price_deviation_pct"]);
}

#[test]
fn a_forecast_knows_nothing_of_its_own_day_and_gives_way_to_the_users() {
    let mut pool = Setup::default().start();
    let forecast = |pool: &mut Pool| {
        pool.send("situation_request", json!({"market_date": DAY}))["SituationForecast"].clone()
    };
    let before = forecast(&mut pool);
    assert_eq!(before["quantiles"]["p50"], flat(DAY, "420.000"));
    pool.send("prices", json!({"day_ahead": [flat(DAY, "900"), flat("2026-03-16", "900")]}));
    assert_eq!(forecast(&mut pool), before);

    let own = json!({"p10": flat(DAY, "100"), "p50": flat(DAY, "200"), "p90": flat(DAY, "300")});
    pool.send("prices", json!({"forecast": own}));
    assert_eq!(forecast(&mut pool)["quantiles"], own);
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
