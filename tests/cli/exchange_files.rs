//! A German day from files: prices in, bids out in the operators' formats, and results in.

use std::fs;

use serde_json::{Value, json};
use vppflow_domain::time::Timestamp;
use vppflow_test_support::{Server, finish};

use crate::pool::parse;

const DAY: &str = "2026-03-15";

#[test]
fn reserve_and_energy_go_out_and_come_back_as_files() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let attempt = |command: &str| finish(server.vppflow().args(command.split(' ')), "");
    let run = |command: &str| attempt(command).success();
    let write = |name: &str, text: &str| fs::write(server.path(name), text).unwrap();
    let read = |name: &str| parse(&fs::read_to_string(server.path(name)).unwrap());
    let send = |kind: &str, name: &str, text: &str, flags: &str| {
        write(name, text);
        run(&format!("send de {kind} {name} --at 2026-03-14T05:00:00Z{flags}"))
    };
    let approve_all = || {
        for it in parse(&run("show de inbox --json"))["items"].as_array().unwrap() {
            let id = it["proposal_id"].as_str().unwrap();
            run(&format!("approve de {id} --by lead --at 2026-03-14T05:00:00Z"));
        }
    };
    let people = json!([
        {"id": "lead", "kind": "HUMAN", "roles": ["ops-lead", "admin"]},
        {"id": "desk", "kind": "HUMAN", "roles": ["trader"]},
    ]);
    let pool = json!({"id": "de", "revision": 1, "mode": "SIMULATION", "market": "de-lu", "people": people});
    send("pool", "pool.json", &pool.to_string(), "");
    let fleet = "id,unit_id,kind,max_mw,cost_per_mwh,aFRR up (MW)\ng,u,GENERATOR,10,50,4\n";
    send("resources", "fleet.csv", fleet, "");
    let results = "DATE_FROM,TYPE_OF_RESERVES,PRODUCT,GERMANY_MARGINAL_CAPACITY_PRICE_[(EUR/MW)/h]\n\
        2026-03-14,aFRR,POS_04_08,9.5\n";
    assert!(send("prices", "afrr.csv", results, "").contains("accepted: prices-"));

    let offer = format!("date,block,mw,price_per_mw_hour\n{DAY},2,3,7.25\n");
    let sent = send("bid", "offer.csv", &offer, " --product AFRR_UP --by desk");
    assert!(sent.contains("MW of AFRR_UP in 1 block, by desk"), "{sent}");
    let export = format!("export de {DAY} bids.json --product AFRR_UP --format regelleistung");
    assert_eq!(attempt(&export).code, Some(2));
    assert!(
        attempt(&format!("{export} --area TenneT")).stderr.contains("no bid has been released")
    );
    approve_all();
    run(&format!("{export} --area TenneT"));
    let mut bid = read("bids.json")["ops"][0]["body"].take();
    let figures =
        json!([bid["productName"], bid["offeredQuantity"]["quantity"], bid["prices"][0]["amount"]]);
    assert_eq!(figures, json!(["POS_04_08", 3, 7.25]));

    (bid["status"], bid["acceptedQuantity"]) = (json!("ACCEPTED"), json!({"quantity": 2}));
    let awarded = send("reserve_award", "won.json", &json!([bid]).to_string(), "");
    // 2 MW for four hours at 7.25.
    assert!(awarded.contains(&format!("RESERVE AFRR_UP {DAY} 58.00")), "{awarded}");
    assert!(awarded.contains("holding 2"), "{awarded}");

    let asked = run(&format!("bid de {DAY} --at 2026-03-14T05:00:00Z"));
    assert!(asked.contains("if all of it clears"), "{asked}");
    approve_all();
    let start: Timestamp = "2026-03-14T23:00:00Z".parse().unwrap();
    let contract = |at: i64| {
        json!({
            "id": format!("q{at}"),
            "deliveryStart": start.plus_minutes(15 * at),
            "deliveryEnd": start.plus_minutes(15 * at + 15),
        })
    };
    let auction = json!({
        "id": "a", "closeForBidding": "2026-03-14T11:00:00Z", "contracts": Value::from_iter((0..96).map(contract)),
        "currencies": [{"currencyCode": "EUR", "minPrice": -600, "maxPrice": 4000}],
    });
    write("auction.json", &auction.to_string());
    run(&format!(
        "export de {DAY} order.json --format nord-pool --auction auction.json --portfolio P --area TTG"
    ));
    let order = read("order.json");
    let at_the_ceiling =
        |at: usize| order["curves"][at]["curvePoints"].as_array().unwrap().last().unwrap();
    // From 04:00 to 08:00, 2 of its 10 MW are kept free.
    assert_eq!([15, 16, 31, 32].map(|at| &at_the_ceiling(at)["volume"]), [-10, -8, -8, -10]);

    let deal = format!("time,traded MW,price\n{DAY} 14:00,2,55\n{DAY} 14:15,4,60\n");
    assert!(send("trade", "deal.csv", &deal, "").contains(&format!("TRADE {DAY}")));
    assert!(send("trade", "deal.csv", &deal, "").contains("duplicate: trade-"));
    let call = format!("time,activated MWh,price\n{DAY} 05:00,0.25,200\n{DAY} 05:15,0.5,210\n");
    send("activation", "call.csv", &call, " --product AFRR_UP");
    let ledger = run("show de ledger");
    assert!(
        ledger.contains("BID_SUBMITTED AFRR_UP") && ledger.contains("ACTIVATION AFRR_UP"),
        "{ledger}"
    );
}
