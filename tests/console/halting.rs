//! Halting a live pool at a browser, and seeing which units have stopped.

use std::fs;

use serde_json::json;
use vppflow_domain::kind::Kind;
use vppflow_test_support::{Process, Units, finish};

use crate::browser::Browser;
use crate::site::*;

/// A pool with a released plan for its one unit, and a browser at the sign-in page.
fn start() -> Option<(Site, Browser)> {
    let (site, browser) = (Site::start()?, Browser::start()?);
    site.pool("north", "LIVE", &[LEAD, AGENT]);
    site.award("north", 5);
    let plan = &site.view("north", "proposals")[0];
    let approval = json!({
        "proposal_id": plan["id"], "digest": plan["digest"],
        "decision": "approve", "approver": {"id": ADMIN},
    });
    site.send("north", Kind::Decision, approval);
    Some((site, browser))
}

fn gateway(site: &Site, units: &Units) -> Process {
    fs::write(site.server().path("gateway.toml"), units.gateway_file("north", &["u"])).unwrap();
    let arguments = ["gateway", "gateway.toml", "--attached", "--dir", "gateway", "--log", "error"];
    let mut gateway = Process::start(site.server().vppflow().args(arguments));
    gateway.read_line();
    gateway
}

#[test]
fn a_person_signs_in_and_halts_with_no_worker() {
    let (Some((mut site, browser)), units) = (start(), Units::start()) else { return };
    let _gateway = gateway(&site, &units);
    let receipt = ["watch", "north", "--topic", "execution", "--from-start", "--limit", "1"];
    finish(site.server().vppflow().args(receipt), "").success();
    assert_eq!(units.permits("u"), 1);
    site.worker = None;

    browser.sign_in(&site.url, LEAD);
    browser.press("Halt north");
    browser.sees("A halt goes to the gateways all the same.");
    browser.confirm("Halt the pool");
    browser.has("//tr[td = 'u' and td = 'Yes' and td = 'Its permit has ended']");
    browser.sees("Every unit is under its own control, or at its fallback.");
    assert_eq!(units.permits("u"), 0);

    // Being among the pool's people is not enough for that page.
    let agent = visitor(&site.url);
    assert_eq!(agent.post("/session/key", &proof(&agent, &site.url, AGENT)).status, 503);
}

#[test]
fn a_unit_that_was_not_told_is_shown_until_it_confirms() {
    let (Some((site, browser)), units) = (start(), Units::start()) else { return };
    browser.sign_in(&site.url, LEAD);
    browser.has("//h1[starts-with(., 'Now')]");
    browser.open(&format!("{}/pools/north/control", site.url));
    browser.confirm("Halt the pool");
    browser.has("//*[@id = 'refusal' and not(@hidden)]/span[contains(., 'may still run')]");
    browser.has("//tr[td = 'u' and td = 'No' and td = 'Its gateway has sent no receipt']");
    browser.has("//button[. = 'Halt again']");

    let _gateway = gateway(&site, &units);
    browser.has("//tr[td = 'u' and td = 'Yes']");
    browser.sees("Every unit is under its own control, or at its fallback.");
}
