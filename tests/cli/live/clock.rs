//! One input that is stamped far ahead holds up no halt, and the pool has a way back.

use super::*;

#[test]
fn a_halt_is_judged_and_carried_out_by_its_own_time() {
    let mut pool = start(setup(json!({"auto_bid": false})));
    pool.trade();
    for (ahead, now) in [("06:04", "06:00"), ("09:00", "08:00")] {
        pool.tick(&at(ahead));
        pool.set_time(&at(now));
        let halted = pool.send_as(LEAD, "control", halt_by(LEAD));
        assert_eq!(
            instant(&halted.all("DispatchCommand")[0]["permit"]["not_after"]),
            at(now).parse().unwrap()
        );
        pool.send_as(LEAD, "control", json!({"action": "resume", "by": LEAD}));
    }
}

#[test]
fn a_pool_that_jumped_a_year_cuts_at_once_and_comes_back_with_a_signature() {
    let mut pool = start(setup(json!({})));
    pool.trade();
    pool.send("bid_request", json!({"market_date": "2026-03-16"}));
    pool.tick("2027-03-14T10:00:00+08:00");

    pool.set_time(&at("06:05"));
    let out = json!({"from": at("06:05"), "resources": [{"id": "a", "max_mw": "0"}]});
    assert_eq!(pool.send("availability", out)["DispatchCommand"]["mw"]["values"][24], "0.000");
    assert!(!pool.send("award", award("2026-03-16", "1")).has("ProposalCreated"));
    assert!(pool.firing().contains(&json!("clock_ahead")));
    // Its signer's clock does not agree with the stream's.
    let resume = json!({"action": "resume", "by": LEAD});
    let stale = pool.signed_for(POOL, 365 * 24 * 60, LEAD, "control", resume.clone());
    assert_eq!(pool.refuse("control", stale), "signature_expired");

    let back = pool.send_as(LEAD, "control", resume);
    assert_eq!(back.0[0]["time"], "2026-03-14T22:05:00Z");
    let planned = crate::pool::column(&back.all("ProposalCreated"), "market_date");
    assert_eq!(planned, [DAY, "2026-03-16"]);
    assert_eq!(back.all("ProposalReleased").len(), 2);
    for code in ["clock_ahead", "bid_missing"] {
        assert!(!pool.firing().contains(&json!(code)), "{code}");
    }
    assert_eq!(pool.view("status")[0]["next_deadline"], "2026-03-14T22:07:00Z");
}
