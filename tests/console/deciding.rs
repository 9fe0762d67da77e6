//! People at a browser, in a live pool.

use std::fs;

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_test_support::checkout;

use crate::browser::Browser;
use crate::site::*;

fn start() -> Option<(Site, Browser)> {
    let (site, browser) = (Site::start()?, Browser::start()?);
    site.pool("north", "LIVE", &[LEAD, AGENT]);
    browser.open(&site.url);
    Some((site, browser))
}

fn sign_in(browser: &Browser, person: &str) {
    browser.fill("//input[@id='seed']", &key(person).seed().unwrap());
    browser.press("Sign in");
    browser.has("//h1[. = 'Now']");
    run(browser, "location.pathname += '/inbox'");
    browser.has("//h1[starts-with(., 'Inbox')]");
}

fn run(browser: &Browser, script: &str) -> Value {
    browser.run(script, &Value::Null)
}

#[test]
fn a_person_signs_an_approval_and_sees_it_released() {
    let Some((site, browser)) = start() else { return };
    sign_in(&browser, LEAD);
    browser.sees("Nothing waits for you");

    // It arrives by itself. 2 MW are missing for 24 hours, at 400.
    site.award("north", 12);
    browser.has("//p[span/b = '48' and span/b = '0']");
    browser.has("//div[dt = \"Shortfall's value\"]/dd[starts-with(., '19,200 ')]");
    browser.has("//*[@class = 'plot']//*[@class = 'area red']");
    assert_eq!(run(&browser, "return document.documentElement.scrollWidth"), 390);

    let comment = format!("同意 \"now\" {MARKUP}");
    browser.fill("//textarea", &comment);
    browser.confirm("Approve");
    browser.sees("Released on the word of ops-lead.");
    let plan = &site.view("north", "proposals")[0];
    assert_eq!(
        (&plan["status"], &plan["authority"]),
        (&json!("RELEASED"), &json!({"approvers": [LEAD]}))
    );
    assert_eq!(plan["votes"][0]["comment"], comment);

    let is_text = "return !document.querySelector('#injected, main script') \
                   && document.body.innerText.includes(arguments[0])";
    assert_eq!(browser.run(is_text, &json!(MARKUP)), true);
    browser.open(&format!("{}/pools/north/resources", site.url));
    assert_eq!(browser.run(is_text, &json!(MARKUP)), true);
    browser.press(MARKUP);
    browser.sees("Owner");
    assert_eq!(browser.run(is_text, &json!(MARKUP)), true);

    browser.open(&format!("{}/pools/north/control", site.url));
    browser.confirm("Halt the pool");
    browser.sees("Halted by ops-lead.");
    browser.confirm("Resume the pool");
    browser.sees("Running");
    assert_eq!(site.view("north", "status")[0]["halted"], false);

    let export = "return import('/assets/keys.js').then((keys) => keys.keptKey()).then((key) => \
                  key ? crypto.subtle.exportKey('pkcs8', key.secret).catch((it) => it.name) : 'none')";
    assert_eq!(run(&browser, export), "InvalidAccessError");
    run(&browser, "document.querySelector('[data-does=sign-out] button').click()");
    browser.has("//h1[. = 'Sign in']");
    assert_eq!(run(&browser, export), "none");
}

#[test]
fn a_re_plan_is_headed_by_its_cause_and_shows_what_changes_and_who_failed() {
    let Some((site, browser)) = start() else { return };
    let spare = json!({"id": "spare", "unit_id": "v", "kind": "GENERATOR", "max_mw": "10", "cost_per_mwh": "500"});
    site.send("north", Kind::Resources, json!({"resources": [spare]}));
    site.award("north", 5);
    sign_in(&browser, LEAD);
    let open = |at: usize, language: &str| {
        let id = site.view("north", "proposals")[at]["id"].take();
        let id = id.as_str().unwrap();
        browser.open(&format!("{}/pools/north/proposals/{id}?language={language}", site.url));
    };
    open(0, "en");
    browser.has("//h2[starts-with(., 'Dispatch plan for')]");
    browser.confirm("Approve");
    browser.sees("Released on the word of ops-lead.");

    let digest = site.view("north", "proposals")[0]["digest"].take();
    let error = json!({"code": "unit_refused", "message": MARKUP});
    for (unit, error) in [("v", Value::Null), ("u", error)] {
        let receipt = json!({"proposal_digest": digest, "unit_id": unit, "accepted": error.is_null(), "error": error});
        site.send("north", Kind::Receipt, receipt);
    }
    let texts = |selector: &str| {
        let script =
            "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)";
        browser.run(script, &json!(selector))
    };
    open(0, "en");
    browser.sees("Units that did not take it (1)");
    assert_eq!(texts(".why li:has(.tag.bad) p"), json!(["u Refused", MARKUP]));

    // 5 MW for 24 hours move from one unit to the other.
    let changes = ["u", "00:00–24:00", "120 → 0", "-5", "v", "00:00–24:00", "0 → 120", "+5"];
    for (language, heading) in [("en", "u refused its command: "), ("zh", "u 拒绝了指令：")] {
        open(1, language);
        assert_eq!(texts(".case h2"), json!([format!("{heading}{MARKUP}")]));
        assert_eq!(texts(".why td"), json!(changes));
        assert_eq!(texts("#injected"), json!([]));
        assert_eq!(run(&browser, "return document.documentElement.scrollWidth"), 390);
    }
    assert_eq!(texts(".why h3"), json!(["任务有变化的单元 (2)", "没有适用的授权范围"]));
}

#[test]
fn a_question_about_a_proposal_is_taken_back_when_that_is_replaced() {
    let Some((site, browser)) = start() else { return };
    site.award("north", 5);
    sign_in(&browser, LEAD);
    let id = site.view("north", "proposals")[0]["id"].as_str().unwrap().to_owned();
    browser.open(&format!("{}/pools/north/proposals/{id}", site.url));
    browser.press("Approve");
    browser.has("//dialog[@open]");
    site.award("north", 9);
    browser.sees("What waits here has changed.");
    browser.has("//dialog[not(@open)]");

    // A later page that has emptied gives way to the first, and a day leads to its waiting plan.
    let next = &site.view("north", "proposals")[1];
    let link = format!("//a[. = '{}']", next["id"].as_str().unwrap());
    let past_the_end = format!("/inbox?after={}/99", u64::MAX);
    for page in [past_the_end, format!("/days/{}", next["market_date"].as_str().unwrap())] {
        browser.open(&format!("{}/pools/north{page}", site.url));
        browser.has(&link);
    }
}

#[test]
fn an_agent_is_refused_and_so_is_a_proposal_that_has_changed() {
    let Some((mut site, browser)) = start() else { return };
    site.award("north", 5);
    sign_in(&browser, AGENT);
    browser.sees("You can only look");
    // The page's courtesy is not the guard.
    run(&browser, "document.querySelector('fieldset').disabled = false");
    browser.confirm("Approve");
    browser.sees("Only a human decides");
    assert_eq!(site.view("north", "rejected")[0]["error"]["code"], "approver_not_human");
    assert_eq!(site.view("north", "proposals")[0]["status"], "SUSPENDED");

    run(&browser, "document.querySelector('[data-does=sign-out] button').click()");
    sign_in(&browser, LEAD);
    browser.fill("//textarea", "As discussed");
    site.award("north", 9);
    browser.sees("What waits here has changed.");
    browser.has("//button[. = 'Approve' and @disabled]");
    run(&browser, "document.querySelector('[value=approve]').disabled = false");
    browser.confirm("Approve");
    browser.sees("It no longer waits");
    let proposals = site.view("north", "proposals");
    assert_eq!([0, 1].map(|at| &proposals[at]["status"]), ["SUPERSEDED", "SUSPENDED"]);

    // The page stays as it is, and a halt still shows.
    site.send("north", Kind::Control, json!({"id": "stop", "action": "halt", "by": ADMIN}));
    browser.sees(&format!("Halted by {ADMIN}."));

    browser.open(&site.url);
    (site.worker, site.server) = (None, None);
    browser.sees("Not up to date.");
}

#[test]
fn the_script_signs_as_other_languages_do_and_reads_a_key_however_it_was_saved() {
    let Some((site, browser)) = start() else { return };
    let vectors = fs::read_to_string(checkout().join("examples/signature-vectors.json")).unwrap();
    let vectors: Value = serde_json::from_str(&vectors).unwrap();
    let sign_all = "return import('/assets/keys.js').then(async (keys) => {
        const key = await keys.readKey(arguments[0].seed);
        const signed = arguments[0].vectors.map(({pool, kind, expires_at, body}) =>
            keys.sign(key, keys.canonical({pool, kind, expires_at, body})));
        return [key.publicKey, ...await Promise.all(signed)];
    })";
    let values = vectors["vectors"].as_array().unwrap().iter().map(|it| &it["value"]);
    let expected: Vec<_> = [&vectors["public_key"]].into_iter().chain(values).collect();
    assert_eq!(browser.run(sign_all, &vectors), json!(expected));

    let seed = key(LEAD).seed().unwrap();
    let wrong = if &seed[20..21] == "A" { "B" } else { "A" };
    browser.fill("//input[@id='seed']", &format!("{}{wrong}{}", &seed[..20], &seed[21..]));
    browser.press("Sign in");
    browser.sees("That is not a key.");

    let (path, text) = (site.server().path("key.nk"), format!("\u{feff}{seed}\r\n"));
    fs::write(&path, Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    browser.fill("//input[@id='key-file']", path.to_str().unwrap());
    browser.press("Sign in");
    browser.has("//h1[. = 'Now']");

    // Once a session has ended, one press is enough.
    run(&browser, "return fetch('/session/end', {method: 'POST'}).then(() => null)");
    browser.press("Continue");
    browser.has("//h1[. = 'Now']");
}
