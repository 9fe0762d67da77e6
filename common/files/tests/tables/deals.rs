//! Intraday awards, trades, activations, reserve that was sold, and what a fleet is qualified for.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Profile;
use vppflow_domain::units::Figure;
use vppflow_files::{FileError, Options, Positive, inputs, message};

use crate::support::*;

fn german(product: &str) -> Options {
    Options { product: product.parse().ok(), ..in_market(Profile::DeLu) }
}

fn bodies(kind: Kind, text: &str, options: &Options) -> Result<Vec<Value>, FileError> {
    inputs::read(saved(text).path(), kind, options).map(|read| read.bodies)
}

fn figures(series: &Value) -> String {
    figures_of(96, series)
}

/// Each interval of a whole day that is not zero, as `interval:value`.
fn figures_of(intervals: usize, series: &Value) -> String {
    let values: Vec<Figure> = serde_json::from_value(series["values"].clone()).unwrap();
    assert_eq!(values.len(), intervals);
    let known = values.iter().enumerate().filter(|(_, value)| !value.is_zero());
    Vec::from_iter(known.map(|(at, it)| format!("{at}:{}", it.value().normalize()))).join(" ")
}

/// The quarter-hours from that one on, of which the last sells 2 MW at 80.
fn quarters_from(first: usize) -> String {
    let row = |at: usize| {
        format!("2026-03-15 {},{}\n", clock(at * 15), if at == 95 { "2,80" } else { "0,0" })
    };
    String::from_iter((first..96).map(row))
}

#[test]
fn an_auction_that_starts_at_noon_needs_no_rows_before() {
    let text = format!("time,awarded MW,price (EUR/MWh)\n{}", quarters_from(48));
    let body = bodies(Kind::Award, &text, &german("IDA3")).unwrap().remove(0);
    assert_eq!(body["product"], "IDA3");
    assert_eq!(figures(&body["awarded_mwh"]), "95:0.5");
    assert_eq!(figures(&body["clearing_price_per_mwh"]), "95:80");
    assert_refused(bodies(Kind::Award, &text, &german("IDA2")), &["lacks interval 1 "]);
    let later = format!("time,awarded MW,price (EUR/MWh)\n{}", quarters_from(49));
    assert_refused(bodies(Kind::Award, &later, &german("IDA3")), &["lacks interval 49 "]);
}

#[test]
fn an_intraday_award_is_never_taken_for_the_day_ahead_one() {
    let text = format!("time,awarded MW,IDA1 price\n{}", quarters_from(0));
    for flag in ["", "IDA2"] {
        assert_refused(bodies(Kind::Award, &text, &german(flag)), &["--product IDA1"]);
    }
    assert_refused(bodies(Kind::Award, &text, &german("FCR")), &["IDA1, IDA2, IDA3"]);
    let rows = |product: &str| quarters_from(0).replace('\n', &format!(",{product}\n"));
    let text = format!("time,awarded MW,price,product\n{}{}", rows("IDA2"), rows("IDA1"));
    let read = bodies(Kind::Award, &text, &german("")).unwrap();
    assert_eq!(Vec::from_iter(read.iter().map(|it| &it["product"])), ["IDA1", "IDA2"]);
}

#[test]
fn a_trade_lists_only_its_own_intervals() {
    let text = "time,traded MW,price\n2026-03-15 14:00,-2,55.5\n2026-03-15 14:15,-4,60\n";
    let body = bodies(Kind::Trade, text, &german("")).unwrap().remove(0);
    assert_eq!(figures(&body["traded_mwh"]), "56:-0.5 57:-1");
    assert_eq!(figures(&body["price_per_mwh"]), "56:55.5 57:60");
    assert_refused(bodies(Kind::Trade, &text.replace(",60", ","), &german("")), &["row 3"]);

    let apart = text.replace("14:15", "15:00");
    assert_refused(bodies(Kind::Trade, &apart, &german("")), &["--interval"]);
    let traded = |minutes| {
        let options = Options { interval_minutes: Some(minutes), ..german("") };
        figures(&bodies(Kind::Trade, &apart, &options).unwrap()[0]["traded_mwh"])
    };
    let lone = "time,traded MW,price\n2026-03-15 14:00,-2,55.5\n";
    assert_refused(bodies(Kind::Trade, lone, &german("")), &["--interval"]);
    let options = Options { interval_minutes: Some(15), ..german("") };
    assert_eq!(figures(&bodies(Kind::Trade, lone, &options).unwrap()[0]["traded_mwh"]), "56:-0.5");
    assert_eq!(traded(15), "56:-0.5 60:-1");
    assert_eq!(traded(60), "56:-0.5 57:-0.5 58:-0.5 59:-0.5 60:-1 61:-1 62:-1 63:-1");
}

#[test]
fn a_trade_in_the_repeated_hour_says_which_of_the_two_it_is_for() {
    let text = "time,traded MW,price\n2026-10-25 02:00,4,70\n2026-10-25 02:15,4,70\n";
    assert_refused(bodies(Kind::Trade, text, &german("")), &["row 2", "twice"]);
    let second = bodies(Kind::Trade, &text.replace(",4,", "+01:00,4,"), &german("")).unwrap();
    assert_eq!(figures_of(100, &second[0]["traded_mwh"]), "12:1 13:1");
}

#[test]
fn an_activation_needs_its_product_and_downward_energy_its_sign() {
    let text = "time,activated MWh,price\n2026-03-15 01:00,0.5,-20\n2026-03-15 01:15,0.25,10\n";
    let read = |options: &Options| bodies(Kind::Activation, text, options);
    assert_refused(read(&german("")), &["--product", "AFRR_DOWN, AFRR_UP, FCR"]);
    assert_eq!(figures(&read(&german("AFRR_UP")).unwrap()[0]["activated_mwh"]), "4:0.5 5:0.25");
    assert_refused(read(&german("AFRR_DOWN")), &["--positive consumption"]);
    let options = Options { positive: Some(Positive::Consumption), ..german("AFRR_DOWN") };
    let body = read(&options).unwrap().remove(0);
    assert_eq!(figures(&body["activated_mwh"]), "4:-0.5 5:-0.25");
    assert_eq!(figures(&body["price_per_mwh"]), "4:-20 5:10");

    let mixed = "time,product,activated MWh,price\n\
        2026-03-15 01:00,AFRR_UP,0.5,20\n2026-03-15 01:15,AFRR_DOWN,-0.25,10\n";
    assert_refused(bodies(Kind::Activation, mixed, &german("AFRR_UP")), &["several products"]);
}

#[test]
fn reserve_that_was_sold_keeps_each_price_in_its_own_unit() {
    let text = "date,product,block,Awarded (kW),price_per_mw,price_per_mw_hour\n\
        2026-03-15,AFRR_UP,POS_04_08,2000,,7.25\n2026-03-15,AFRR_UP,2,1000,40,\n2026-03-15,FCR,1,0,,\n";
    let blocks = json!([
        {"block": 2, "mw": "2", "price_per_mw_hour": "7.25"},
        {"block": 2, "mw": "1", "price_per_mw": "40"},
    ]);
    let expected = [
        json!({"market_date": "2026-03-15", "product": "AFRR_UP", "blocks": blocks}),
        json!({"market_date": "2026-03-15", "product": "FCR", "blocks": []}),
    ];
    let read = |text: &str| bodies(Kind::ReserveAward, text, &german(""));
    assert_eq!(read(text).unwrap(), expected);
    assert_refused(read(&text.replace("40,", "40,10")), &["row 3", "one price"]);
    assert_refused(read(&text.replace("POS_04", "NEG_04")), &["no block of AFRR_UP"]);
    assert_refused(read(&text.replace("_per_mw,", ",")), &["--unit"]);
    let everyones = "DATE_FROM,TYPE_OF_RESERVES,PRODUCT,CAPACITY_PRICE_[(EUR/MW)/h],\
        OFFERED_CAPACITY_[MW],ALLOCATED_CAPACITY_[MW]\n2026-03-15,aFRR,POS_00_04,3,5,5\n";
    assert_refused(read(everyones), &["headed mw"]);
}

#[test]
fn regelleistungs_list_of_bids_gives_what_was_accepted_at_what_it_is_paid() {
    let price = |kind, amount, resolution| json!({"type": kind, "amount": amount, "measureUnit": "MAW", "resolution": resolution});
    let bid = |reserve, name, status, prices: &[Value]| {
        json!({
            "market": "CAPACITY", "productType": reserve, "deliveryDate": "2026-03-15", "productName": name,
            "status": status, "offeredQuantity": {"quantity": 5}, "acceptedQuantity": {"quantity": 3},
            "prices": prices,
        })
    };
    let energy = json!({"amount": 300, "measureUnit": "MWH"});
    let fcr = [price("OFFER", 10.0, "PT4H"), price("SETTLEMENT", 61.2, "PT4H")];
    let list = json!([
        bid("FCR", "NEGPOS_08_12", "ACCEPTED", &fcr),
        bid("aFRR", "POS_20_24", "ACCEPTED", &[energy, price("OFFER", 7.98, "PT1H")]),
        bid("aFRR", "NEG_00_04", "REJECTED", &[]),
    ]);
    let read = |list: &Value| bodies(Kind::ReserveAward, &list.to_string(), &german(""));
    let sold =
        Vec::from_iter(read(&list).unwrap().iter().map(|it| json!([it["product"], it["blocks"]])));
    let expected = json!([
        ["AFRR_DOWN", []],
        ["AFRR_UP", [{"block": 6, "mw": "3", "price_per_mw_hour": "7.98"}]],
        ["FCR", [{"block": 3, "mw": "3", "price_per_mw": "61.2"}]],
    ]);
    assert_eq!(json!(sold), expected);
    assert_refused(read(&json!([bid("FCR", "NEGPOS_08_12", "OFFERED", &fcr)])), &["no result yet"]);
    let misspelt = serde_json::from_str(&list.to_string().replacen("CAPACITY", "Capacity", 1));
    assert_refused(read(&misspelt.unwrap()), &["Capacity"]);
    let unpriced = json!([bid("FCR", "NEGPOS_08_12", "ACCEPTED", &fcr[..1])]);
    assert_refused(read(&unpriced), &["bid 1", "settlement price"]);
}

#[test]
fn a_fleets_table_says_what_each_resource_is_qualified_for() {
    let text = "id,unit_id,kind,max_mw,cost_per_mwh,FCR (kW),aFRR up (MW),reserves\n\
        a,u,GENERATOR,10,50,2000,4,AFRR_DOWN=1.5\nb,u,GENERATOR,10,50,,,\n";
    let read = |text: &str| bodies(Kind::Resources, text, &german(""));
    let fleet = read(text).unwrap().remove(0)["resources"].take();
    assert_eq!(fleet[0]["reserves"], json!({"FCR": "2.000", "AFRR_UP": "4", "AFRR_DOWN": "1.5"}));
    assert_eq!(fleet[1].get("reserves"), None);
    assert_refused(read(&text.replace("AFRR_DOWN", "FCR")), &["FCR a second time"]);
    assert_refused(read(&text.replace("AFRR_DOWN", "IDA1")), &["row 2", "no reserve \"IDA1\""]);
    assert_refused(read(&text.replace("=1.5", "")), &["FCR=8"]);
}

#[test]
fn the_flag_names_a_messages_product_and_never_changes_it() {
    let named = |json| message::for_product(json, Kind::Bid, &"IDA1".parse().unwrap());
    assert_eq!(named(r#"{"a": 0.10}"#).unwrap(), r#"{"a":0.10,"product":"IDA1"}"#);
    assert_refused(named(r#"{"product": "IDA2"}"#), &["another product"]);
}
