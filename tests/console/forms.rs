//! What the forms draft, and who may send it.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_test_support::{PATIENCE, WebClient, finish};

use crate::browser::Browser;
use crate::site::*;

fn trial() -> Option<(Site, WebClient)> {
    let site = Site::start()?;
    site.pool("trial", "SIMULATION", &[LEAD]);
    let lead = named(&site.url, LEAD);
    Some((site, lead))
}

/// Drafts and sends, and gives the preview.
#[track_caller]
pub fn act(client: &WebClient, form: &str, kind: Kind, fields: &[(&str, &str)]) -> String {
    let reply = submit(client, &format!("/pools/trial/forms/{form}"), fields);
    assert_eq!(reply.status, 200, "{}", reply.body);
    let mut draft = reply.json();
    for body in draft["bodies"].as_array_mut().unwrap() {
        body["id"] = body.get("id").cloned().unwrap_or(json!(now()));
        let sent = client.post(&format!("/pools/trial/inputs/{kind}"), body);
        assert_eq!(sent.status, 200, "{}", sent.body);
    }
    let html = draft["html"].as_str().unwrap();
    assert!(!html.contains("<img id"), "{html}");
    html.into()
}

#[track_caller]
pub fn refusal(client: &WebClient, form: &str, fields: &[(&str, &str)]) -> String {
    let reply = submit(client, &format!("/pools/trial/forms/{form}"), fields);
    assert_eq!(reply.status, 422, "{}", reply.body);
    reply.json()["message"].as_str().unwrap().into()
}

#[test]
fn changing_a_resource_keeps_what_the_form_does_not_show() {
    let Some((site, lead)) = trial() else { return };
    let trips = json!([{"from": "06:00", "until": "18:00", "ready_mwh": "2", "uses_mwh": "1"}]);
    let energy = json!({"capacity_mwh": "2", "initial_mwh": "1", "trips": trips});
    let bus = json!({
        "id": "bus", "unit_id": "u", "kind": "EV_FLEET", "max_mw": "0", "min_mw": "-1", "cost_per_mwh": "0",
        "energy": energy, "labels": ["depot"], "owner": "Town", "reliability_score": "0.8",
    });
    site.send("trial", Kind::Resources, json!({"resources": [bus]}));
    let mut fields = vec![
        ("id", "bus"),
        ("unit_id", "u"),
        ("kind", "EV_FLEET"),
        ("max_mw", "0"),
        ("cost_per_mwh", "0"),
        ("name", MARKUP),
        ("energy/capacity_mwh", "2"),
        ("energy/initial_mwh", "1"),
        ("min_mw", "-1,5"),
        // The form opens with these filled in.
        ("energy/min_mwh", "0"),
        ("energy/charge_efficiency", "1"),
        ("energy/discharge_efficiency", "1"),
    ];
    assert!(refusal(&lead, "resource?id=bus", &fields).contains("Use a point, and no commas"));
    fields[8].1 = "1.5";
    assert!(refusal(&lead, "resource?id=bus", &fields).contains("Absorbs down to (negative): "));
    fields[8].1 = "-1.5";
    assert!(refusal(&lead, "resource", &fields).contains("There is a bus already"));
    let preview = act(&lead, "resource?id=bus", Kind::Resources, &fields);
    assert!(
        preview.contains("<td>-1</td><td>-1.5</td>") && preview.matches("<tr>").count() == 3,
        "{preview}"
    );
    let now = site.view("trial", "resources")[1].take();
    assert_eq!(now["energy"]["trips"], trips);
    assert_eq!(
        [&now["min_mw"], &now["labels"][0], &now["owner"], &now["reliability_score"]],
        ["-1.5", "depot", "Town", "0.8"]
    );

    fields.push(("energy/round_trip_efficiency", "0.81"));
    act(&lead, "resource?id=bus", Kind::Resources, &fields);
    let each_way = site.view("trial", "resources")[1]["energy"]["charge_efficiency"].take();
    assert_eq!(each_way.as_str().unwrap().parse(), Ok(0.9));

    let limit = ["5"; 12].join(" ") + " " + &["2.5"; 12].join(" ");
    act(&lead, "connection", Kind::Resources, &[("id", "bay"), ("export_mw", &limit)]);
    assert_eq!(site.view("trial", "connections")[0]["export_mw"][12], "2.5");
    act(&lead, "resource?id=bus", Kind::Resources, &[("action", "retire")]);
    assert_eq!(site.view("trial", "status")[0]["resources"], 1);
}

#[test]
fn an_envelope_is_drafted_beside_what_it_would_have_released_and_then_narrowed_and_revoked() {
    let Some((site, lead)) = trial() else { return };
    site.award("trial", 4);
    site.award("trial", 6);
    let fields = |mw| {
        [
            ("id", "plans"),
            ("scope/proposal_type", "DISPATCH_PLAN"),
            ("day_ahead", "on"),
            ("bounds/max_total_mw", mw),
        ]
    };
    let preview = act(&lead, "envelope", Kind::Envelope, &fields("5"));
    assert!(preview.contains("It would have released 1 of the latest 2"), "{preview}");
    assert!(refusal(&lead, "envelope", &fields("3")).contains("already"));
    let preview = act(&lead, "envelope?id=plans", Kind::Envelope, &fields("3"));
    assert!(
        preview.contains("released 0 of the latest 2") && preview.contains("lose their permits"),
        "{preview}"
    );
    act(&lead, "envelope?id=plans", Kind::Envelope, &[("action", "revoke")]);
    let now = site.view("trial", "envelopes")[0].take();
    assert_eq!(
        json!([now["revision"], now["status"], now["bounds"]]),
        json!([3, "REVOKED", {"max_total_mw": "3"}])
    );
}

#[test]
fn an_outage_is_declared_by_the_markets_clock_and_ended() {
    let Some((site, lead)) = trial() else { return };
    let engine = json!({"id": "engine", "unit_id": "e", "kind": "GENERATOR", "max_mw": "2", "cost_per_mwh": 1});
    site.send("trial", Kind::Resources, json!({"resources": [engine]}));
    let most = || {
        let (server, pool) = (site.server(), "trial".parse().unwrap());
        let request =
            json!({"resource_id": "engine", "market_date": "2026-03-15"}).to_string().into();
        let reply =
            server.runtime.block_on(server.client.query(&pool, "resource_day", request, PATIENCE));
        let day =
            serde_json::from_str::<Value>(&reply.unwrap()).unwrap()["items"][0]["max_mw"].take();
        Vec::from_iter((8..13).map(|hour| day[hour].as_str().unwrap().parse::<f64>().unwrap()))
    };
    let form = "outage?id=engine";
    let (nine, noon) = (("from", "2026-03-15T09:00"), ("until", "2026-03-15T12:00"));
    assert!(
        refusal(&lead, form, &[("state", "out"), ("max_mw", "1"), nine])
            .contains("only if it is limited")
    );
    act(&lead, form, Kind::Availability, &[("state", "out"), nine, noon]);
    assert_eq!(most(), [2.0, 0.0, 0.0, 0.0, 2.0]);
    act(
        &lead,
        form,
        Kind::Availability,
        &[("state", "limited"), ("max_mw", "0.5"), ("from", "2026-03-15T10:00")],
    );
    act(&lead, form, Kind::Availability, &[("state", "back"), ("from", "2026-03-15T11:00")]);
    assert_eq!(most(), [2.0, 0.0, 0.5, 2.0, 2.0]);
}

#[test]
fn a_file_that_could_be_misread_is_refused_until_the_form_settles_it() {
    let Some((site, lead)) = trial() else { return };
    let table =
        hourly("awarded_mwh,clearing_price_per_mwh", ["2026-03-04".parse().unwrap()], |_| {
            "2,400".into()
        });
    let table = table.replace("2026-03-04", "04/03/2026");
    let (form, file) = ("upload?kind=award", ("file:../result.csv", table.as_str()));
    let why = refusal(&lead, form, &[file]);
    assert!(why.starts_with("_._result.csv: ") && why.contains("--date-order"), "{why}");
    act(&lead, form, Kind::Award, &[file, ("date-order", "dmy")]);
    let day = site.view("trial", "days")[0].take();
    assert_eq!([&day["market_date"], &day["awarded_mwh"]], ["2026-03-04", "48.000"]);

    // A message's fractions are signed as the text that was written.
    let values = ["0.10000000000000000001"; 24].join(",");
    let message = format!(
        r#"{{"day_ahead": [{{"date": "2026-03-05", "interval_minutes": 60, "values": [{values}]}}]}}"#
    );
    let draft =
        submit(&lead, "/pools/trial/forms/upload?kind=prices", &[("file:p.json", &message)]).json();
    assert_eq!(draft["bodies"][0]["day_ahead"][0]["values"][0], "0.10000000000000000001");
}

#[test]
fn a_layout_is_taken_as_a_file_and_never_as_a_path() {
    let Some((site, lead)) = trial() else { return };
    let table = hourly("x,y", ["2026-03-04".parse().unwrap()], |_| "100,200".into());
    let (form, file) = ("upload?kind=prices", ("file:p.csv", table.as_str()));
    let (layout, path) = ("[flags]\ncolumn = 'y'\n", site.server().path("own.toml"));
    std::fs::write(&path, layout).unwrap();
    assert!(refusal(&lead, form, &[file, ("layout", path.to_str().unwrap())]).contains("--column"));
    let fields = [file, ("layout:own.toml", layout)];
    let draft = submit(&lead, &format!("/pools/trial/forms/{form}"), &fields).json();
    let price = draft["bodies"][0]["day_ahead"][0]["values"][0].as_str();
    assert_eq!(price.map(str::parse), Some(Ok(200.0)), "{draft}");
}

#[test]
fn roles_decide_who_sees_and_sends_what_and_a_session_alone_moves_no_live_pool() {
    let Some(site) = Site::start() else { return };
    site.pool("north", "LIVE", &[]);
    let person = |id, roles: &[&str]| json!({"id": id, "kind": "HUMAN", "roles": roles, "public_key": key(id).public_key()});
    let people = [
        person(ADMIN, &["admin", "ops-lead"]),
        person("trader", &["trader"]),
        person("guest", &[]),
    ];
    let market = json!({"profile": "hubei", "interval_minutes": 60});
    site.send(
        "north",
        Kind::Pool,
        json!({"id": "north", "revision": 2, "mode": "LIVE", "market": market, "people": people}),
    );
    let [trader, guest] = ["trader", "guest"].map(|it| site.signed_in(it));
    let forms = [
        "upload?kind=award",
        "upload?kind=metering",
        "upload?kind=resources",
        "envelope",
        "resource",
    ];
    let statuses =
        |client: &WebClient| forms.map(|it| client.get(&format!("/pools/north/forms/{it}")).status);
    assert_eq!([statuses(&trader), statuses(&guest)], [[200, 403, 403, 403, 403], [403; 5]]);
    assert_eq!(
        [&trader, &guest].map(|it| it.get("/pools/north").body.contains("forms/upload")),
        [true, false]
    );
    assert_eq!(
        submit(
            &trader.with("origin", "https://elsewhere.example"),
            "/pools/north/forms/upload",
            &[]
        )
        .status,
        403
    );

    let seq = site.view("north", "status")[0]["seq"].take();
    let series = json!({"date": "2026-03-05", "interval_minutes": 60, "values": vec!["1"; 24]});
    let mut prices = json!({"id": "p", "day_ahead": [series]});
    assert_eq!(trader.post("/pools/north/inputs/prices", &prices).status, 403);
    assert_eq!(site.view("north", "status")[0]["seq"], seq);
    prices["signature"] =
        json!({"by": "trader", "expires_at": now().plus_minutes(5), "value": "AAAA"});
    let forged = trader.post("/pools/north/inputs/prices", &prices);
    assert!(forged.status == 409 && forged.body.contains("Invalid signature"), "{forged:?}");
}

#[test]
fn a_month_is_closed_at_a_browser_and_its_statement_is_the_commands() {
    let (Some((site, lead)), Some(browser)) = (trial(), Browser::start()) else { return };
    let fee = json!({"market_date": "2026-03-15", "type": "FEE", "amount": "-5", "reason": "=1+1", "by": ADMIN});
    site.send("trial", Kind::Adjustment, fee);
    browser.sign_in(&site.url, LEAD);
    browser.sees("Next");
    browser.open(&format!("{}/pools/trial/statements/2026-03", site.url));
    browser.check_page("month");
    browser.confirm("Close the month");
    browser.has("//span[. = 'Closed']");
    let file = lead.get("/pools/trial/statements/2026-03/file/csv");
    assert_eq!(
        file.headers["content-disposition"],
        "attachment; filename*=UTF-8''trial-2026-03.csv"
    );
    finish(site.server().vppflow().args(["statement", "trial", "2026-03"]), "").success();
    assert_eq!(
        file.body,
        std::fs::read_to_string(site.server().path("trial-2026-03.csv")).unwrap()
    );
}
