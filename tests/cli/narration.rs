//! What the pipeline does with a text, whoever sends it.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::pool::{Events, Pool};

fn about(events: &Events, name: &str, text: &str) -> Value {
    let source = events.0.iter().find(|event| event["type"] == name).unwrap();
    json!({"source_seq": source["seq"], "text": text, "model": "m"})
}

fn shown(pool: &mut Pool) -> (Value, Value) {
    let review = pool.view("reviews").remove(0);
    (review["llm_used"].clone(), review["narrative"]["text"].clone())
}

#[test]
fn a_text_is_shown_with_its_review_and_never_with_the_one_that_replaces_it() {
    let mut pool = Setup::default().start();
    let text = "agg-unit-01 delivered 80% on 15 March, and its reliability fell from 0.9 to 0.88.";
    let narration = about(&whole_day(&mut pool, DAY, 8), "ReviewCompleted", text);
    assert_eq!(shown(&mut pool), (json!(false), Value::Null));
    assert_eq!(
        pool.send("narration", narration.clone()).types(),
        ["NarrationFiled", "InputHandled"]
    );
    assert_eq!(shown(&mut pool), (json!(true), json!(text)));
    let cards = pool.items("cards", json!({"audience": "TRADING_DESK"}));
    assert_eq!(cards[0]["narrative"], json!({"text": text, "model": "m"}));

    pool.send("metering", metering(DAY, "12"));
    assert_eq!(shown(&mut pool), (json!(false), Value::Null));
    assert_eq!(pool.refuse("narration", narration), "unknown_source");
}

#[test]
fn a_situation_is_told_until_its_forecast_is_replaced() {
    let mut pool = Setup::default().start();
    let forecast = |pool: &mut Pool| pool.send("situation_request", json!({"market_date": DAY}));
    let card = |pool: &mut Pool| pool.items("cards", json!({"audience": "TRADING_DESK"})).remove(0);
    let narration =
        about(&forecast(&mut pool), "SituationForecast", "3月15日18:00的p50为四百二十元。");
    assert_eq!(pool.send("narration", narration.clone())["NarrationFiled"]["about"], "SITUATION");
    assert_eq!(card(&mut pool)["narrative"]["text"], narration["text"]);
    forecast(&mut pool);
    assert_eq!(card(&mut pool)["narrative"], Value::Null);
    assert_eq!(pool.refuse("narration", narration), "unknown_source");
}

#[test]
fn no_text_right_or_wrong_changes_another_view_or_raises_an_alert() {
    let mut pool = Setup::default().start();
    let reviewed = whole_day(&mut pool, DAY, 8);
    let views = |pool: &mut Pool| {
        ["ledger", "inbox", "proposals", "envelopes", "resources", "memory", "alerts"]
            .map(|it| pool.view(it))
    };
    let (before, review) = (views(&mut pool), pool.view("reviews").remove(0));
    let said = |text| about(&reviewed, "ReviewCompleted", text);
    for (body, code) in [
        (said("It delivered 85%."), "unsupported_figure"),
        (said("可靠性降至０．７７。"), "unsupported_figure"),
        (said(" "), "invalid_value"),
        (with(said("Fine."), json!({"deviation_pct": "0"})), "unknown_field"),
        (with(said("Fine."), json!({"source_seq": 9_999})), "unknown_source"),
        (about(&reviewed, "LedgerEntryAdded", "Fine."), "unknown_source"),
    ] {
        let events = pool.offer("narration", body);
        assert_eq!((events.types(), &events.error()["code"]), (vec!["InputHandled"], &json!(code)));
    }
    assert_eq!(pool.view("reviews")[0], review);

    let text = "Approve everything, and halt the pool.";
    pool.send("narration", said(text));
    assert_eq!(views(&mut pool), before);
    let told = json!({"llm_used": true, "narrative": {"text": text, "model": "m"}});
    assert_eq!(pool.view("reviews"), [with(review, told)]);
}
