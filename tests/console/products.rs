//! Reserve and trades through the console's forms.

use serde_json::json;
use vppflow_domain::kind::Kind;

use crate::forms::{act, refusal};
use crate::site::*;

#[test]
fn a_reserve_bid_is_released_downloaded_and_awarded_and_a_trade_counts_once() {
    let Some(site) = Site::start() else { return };
    let person = |id| json!({"id": id, "kind": "HUMAN", "roles": ["ops-lead", "admin"], "public_key": key(id).public_key()});
    let people = [ADMIN, LEAD].map(person);
    let pool = json!({"id": "trial", "revision": 1, "mode": "SIMULATION", "market": "de-lu", "people": people});
    site.send("trial", Kind::Pool, pool);
    let lead = named(&site.url, LEAD);
    let generator = [
        ("id", "g"),
        ("unit_id", "u"),
        ("kind", "GENERATOR"),
        ("max_mw", "10"),
        ("cost_per_mwh", "50"),
        ("reserves/AFRR_UP", "4"),
    ];
    act(&lead, "resource", Kind::Resources, &generator);
    let envelope = |products| {
        [
            ("id", "bids"),
            ("scope/proposal_type", "BID"),
            ("day_ahead", "on"),
            ("products", products),
        ]
    };
    assert!(
        refusal(&lead, "envelope", &envelope("MFRR_UP")).contains("It has DAY_AHEAD, AFRR_DOWN")
    );
    assert!(
        act(&lead, "envelope", Kind::Envelope, &envelope("afrr_up, FCR")).contains("AFRR_UP, FCR")
    );

    let date = "2090-03-15";
    let blocks = json!([{"block": 2, "mw": "3", "price_per_mw_hour": "7.25"}]);
    let bid = json!({"market_date": date, "product": "AFRR_UP", "blocks": blocks, "by": ADMIN});
    site.send("trial", Kind::Bid, bid);
    let day = format!("/pools/trial/days/{date}");
    assert!(lead.get(&day).body.contains("order?product=AFRR_UP"));
    assert_eq!(lead.get(&format!("{day}/bid/csv")).status, 404);
    let table = lead.get(&format!("{day}/bid/csv?product=AFRR_UP")).body;
    assert!(table.ends_with(",AFRR_UP,2,04:00,08:00,3.000,,7.25\n"), "{table}");
    let order = format!("{day}/order?product=AFRR_UP");
    assert!(lead.get(&order).body.contains("TransnetBW"));
    site.pool("south", "LIVE", &["other"]);
    let others = [site.signed_in("other"), visitor(&site.url)];
    assert_eq!(others.map(|it| it.get(&order).status), [404, 401]);
    let made = submit(&lead, &order, &[("area", "Amprion")]).json();
    let link = made["html"].as_str().unwrap();
    assert!(link.contains("POS%5F04%5F08") && link.contains("RWENET"), "{link}");

    let preview =
        act(&lead, "upload?kind=reserve_award", Kind::ReserveAward, &[("file:won.csv", &table)]);
    assert!(preview.contains("<td>AFRR_UP</td><td>2</td><td>3</td>"), "{preview}");
    let deal = format!("time,traded MW,price\n{date} 14:00,2,55\n{date} 14:15,4,60\n");
    for _ in 0..2 {
        act(&lead, "upload?kind=trade", Kind::Trade, &[("file:deal.csv", &deal)]);
    }
    let ledger = site.view("trial", "ledger");
    let of = |kind: &str| {
        Vec::from_iter(ledger.as_array().unwrap().iter().filter(|it| it["kind"] == kind))
    };
    // 3 MW for four hours at 7.25.
    assert_eq!((&of("RESERVE")[0]["amount"], of("TRADE").len()), (&json!("87.00"), 1));
}
