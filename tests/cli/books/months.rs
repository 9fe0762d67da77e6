//! A closed month never changes.

use super::*;
use crate::pool::both_ways;

fn closing(month: &str) -> Value {
    json!({"month": month, "by": BOOKKEEPER})
}

#[test]
fn a_later_correction_comes_in_the_next_statement_at_the_share_of_its_own_month() {
    both_ways(|pool| {
        setup().apply(pool);
        trade(pool, DAY);
        close(pool, MONTH);
        let march = |pool: &mut Pool| {
            ["months", "statements"].map(|view| pool.items(view, json!({"month": MONTH})))
        };
        let closed = march(pool);
        assert_eq!(fields(&closed[0][0], "status closed_by"), format!("CLOSED {BOOKKEEPER}"));

        pool.send(
            "pool",
            with(setup().pool, json!({"revision": 2, "policy": {"aggregator_share_pct": "50"}})),
        );
        pool.send(
            "resources",
            json!({"resources": [with(generator("b", "u2", 10, 300), json!({"owner": "East"}))]}),
        );
        pool.send("metering", readings(DAY, "10", "6"));
        // The south had delivered all. The contract's loss stays shared as it was.
        let figures = "for_month delivered_mwh imbalance_amount pooled_amount income payable";
        let corrections = ["South 2026-03 48.000 3921.60 0.00 24000.00 21600.00"];
        assert_eq!(lines(pool, "2026-04", figures), corrections);
        let april = close(pool, "2026-04");
        assert_eq!(
            fields(&april, "income for_earlier_months aggregator_share"),
            "24000.00 24000.00 2400.00"
        );
        assert_eq!(fields(&april["entries"][0], "kind market_date"), format!("CORRECTION {DAY}"));
        assert_eq!(lines(pool, "2026-04", figures), corrections);

        // The correction is taken back, and May undoes April.
        pool.send("metering", readings(DAY, "10", "4"));
        assert_eq!(lines(pool, "2026-05", "payable"), ["South -21600.00"]);
        assert_eq!(march(pool), closed);
        assert_eq!(pool.column("months", "status"), ["CLOSED", "CLOSED", "OPEN"]);
    });
}

#[test]
fn months_close_once_in_order_and_by_a_bookkeeper() {
    let mut pool = setup().start();
    trade(&mut pool, DAY);
    trade(&mut pool, "2026-04-02");
    assert_eq!(
        pool.refuse("closing", with(closing(MONTH), json!({"by": LEAD}))),
        "approver_lacks_role"
    );
    assert_eq!(pool.refuse("closing", closing("2026-04")), "month_incomplete");
    assert_eq!(pool.refuse("closing", closing("2025-03")), "month_incomplete");
    assert_eq!(pool.refuse("closing", closing("2026-3")), "invalid_value");
    close(&mut pool, MONTH);
    assert_eq!(pool.refuse("closing", closing(MONTH)), "month_closed");
    close(&mut pool, "2026-04");
    assert_eq!(pool.refuse("closing", closing("2027-05")), "month_incomplete");
    assert_eq!(fields(&close(&mut pool, "2026-05"), "income entries"), "0.00 []");
}

#[test]
fn unsettled_days_hold_a_month_open_unless_they_are_left_to_the_next() {
    let mut pool = setup().start();
    trade(&mut pool, "2026-03-02");
    pool.send("award", award("2026-03-03", "4"));
    pool.send(
        "metering",
        json!({"market_date": "2026-03-04", "metered_mw": flat("2026-03-04", "4")}),
    );
    // This contract has no day-ahead price to be settled against, so its day's figure is out of date.
    pool.send("metering", metering("2026-03-05", "4"));
    pool.send("contract", contract("2026-03-05", "1", "400"));
    let refused = pool.offer("closing", closing(MONTH));
    let message = refused.error()["message"].as_str().unwrap();
    assert!(
        message.contains("(4 in all): 2026-03-03, 2026-03-04, 2026-03-05, 2026-03-15."),
        "{message}"
    );

    pool.send("closing", with(closing(MONTH), json!({"allow_unsettled": true})));
    pool.send("prices", json!({"real_time": [flat("2026-03-04", "100")]}));
    assert_eq!(fields(&close(&mut pool, "2026-04"), "for_earlier_months"), "9600.00");
}

#[test]
fn the_views_come_a_page_at_a_time() {
    let mut pool = setup().start();
    for date in [DAY, "2026-03-16", "2026-04-01"] {
        trade(&mut pool, date);
    }
    pool.send("metering", readings(DAY, "10", "5"));
    close(&mut pool, MONTH);
    for (view, request, count) in [
        ("settlements", json!({}), 4),
        ("settlements", json!({"month": MONTH}), 3),
        ("months", json!({}), 2),
        ("statements", json!({}), 4),
        ("statements", json!({"owner": "South"}), 2),
        ("reports", json!({}), 3),
    ] {
        let (whole, mut paged, mut after) =
            (pool.items(view, request.clone()), Vec::new(), Value::Null);
        for _ in 0..count {
            let page = pool.ask(view, with(request.clone(), json!({"limit": 1, "after": after})));
            paged.push(page["items"][0].clone());
            after = page["next"].clone();
        }
        assert_eq!((paged, after), (whole, Value::Null), "{view}");
    }
}
