//! What machines send unsigned, a person may sign, and from a console must.

use vppflow_domain::kind::Kind;

use super::*;

/// A pool on the day after [`DAY`], with a person for each role, who is named after it.
fn staffed() -> Pool {
    let mut setup = setup(json!({"auto_bid": false}));
    for role in ["trader", "admin", "finance"] {
        let person = json!({"id": role, "kind": "HUMAN", "roles": [role], "public_key": key(role).public_key()});
        setup.pool["people"].as_array_mut().unwrap().push(person);
    }
    let reserve = json!({"direction": "UP", "block_hours": 12, "pricing": "AS_BID", "price_unit": "PER_MW",
        "step_mw": "1", "power_per_mw": "1", "energy_minutes": 15});
    let fast = json!({"bid_time": "07:00", "gate_closure_time": "08:00", "award_time": "09:00", "reserve": reserve});
    setup.pool["market"] = json!({"profile": "hubei", "products": {"FAST": fast}});
    let mut pool = start(setup);
    pool.trade();
    pool.set_time("2026-03-16T07:00:00+08:00");
    pool
}

#[test]
fn a_console_needs_the_signature_of_someone_with_the_role() {
    let sites = json!([{"id": "a", "readings": flat(DAY, "1")}]);
    let (date, price) = ("2026-03-18", flat("2026-03-18", "400"));
    let deal =
        json!({"market_date": date, "traded_mwh": flat(date, "0.5"), "price_per_mwh": price});
    let call = json!({"market_date": date, "product": "FAST", "activated_mwh": flat(date, "0"), "price_per_mwh": price});
    let cases = [
        ("prices", json!({"day_ahead": [flat(DAY, "400")]}), "trader"),
        ("bid_request", json!({"market_date": "2026-03-18"}), "trader"),
        ("award", award("2026-03-18", "3"), "trader"),
        ("trade", deal, "trader"),
        ("reserve_award", json!({"market_date": date, "product": "FAST", "blocks": []}), "trader"),
        ("activation", call, "trader"),
        (
            "availability",
            json!({"from": at("12:00"), "resources": [{"id": "a", "max_mw": "9"}]}),
            "admin",
        ),
        ("metering", metering(DAY, "12"), "finance"),
        ("site_readings", json!({"market_date": DAY, "unit": "MW", "sites": sites}), "finance"),
    ];
    let signable = Kind::ALL.into_iter().filter(|kind| kind.may_be_signed());
    assert!(signable.map(|kind| kind.to_string()).eq(cases.iter().map(|it| it.0)));

    let mut pool = staffed();
    for (kind, body, role) in cases {
        let stamped = format!("{kind}@console");
        assert_eq!(pool.refuse(&stamped, body.clone()), "signature_missing");
        for person in ["trader", "admin", "finance", AGENT].into_iter().filter(|it| *it != role) {
            let code = if person == AGENT { "approver_not_human" } else { "approver_lacks_role" };
            assert_eq!(pool.refuse(&stamped, pool.signed(person, kind, body.clone())), code);
        }
        for person in [role, LEAD] {
            let events = pool.send(&stamped, pool.signed(person, kind, body.clone()));
            let result = events.result();
            assert_eq!([&result["kind"], &result["signed_by"]], [kind, person]);
            assert_eq!(result["ignored_fields"], Value::Null);
        }
        assert!(!pool.firing().contains(&json!("input_rejected")), "{kind}");
    }
}

#[test]
fn a_publisher_need_not_sign_and_a_signature_that_it_gives_must_be_good() {
    let (mut pool, award) = (staffed(), award("2026-03-18", "3"));
    for unsigned in [award.clone(), with(award.clone(), json!({"signature": null}))] {
        assert_eq!(pool.send("award", unsigned).result()["signed_by"], Value::Null);
    }
    let signed = pool.signed("trader", "award", award.clone());
    let changed = with(signed.clone(), json!({"awarded_mwh": flat("2026-03-18", "4")}));
    assert_eq!(pool.refuse("award", changed), "signature_invalid");
    assert_eq!(
        pool.refuse("award", with(award.clone(), json!({"signature": "mine"}))),
        "invalid_value"
    );
    assert_eq!(pool.refuse_as("finance", "award", award), "approver_lacks_role");
    assert_eq!(pool.send("award", signed).result()["signed_by"], "trader");
}

#[test]
fn a_simulation_asks_a_console_for_no_signature() {
    assert!(Setup::default().start().send("award@console", award(DAY, "3")).has("ProposalCreated"));
}
