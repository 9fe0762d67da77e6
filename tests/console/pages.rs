//! What the pages say.

use std::collections::BTreeSet;

use serde_json::json;
use vppflow_domain::figure::grouped;
use vppflow_domain::kind::Kind;
use vppflow_test_support::{WebClient, nats_server, vppflow};

use crate::site::*;

/// Each piece of the text that lies between those two.
fn between<'a>(text: &'a str, start: &'a str, end: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).filter_map(move |rest| rest.split(end).next())
}

#[track_caller]
fn page(client: &WebClient, path: &str) -> String {
    let reply = client.get(&path.replace("&#38;", "&"));
    assert_eq!(reply.status, 200, "{path}");
    reply.body
}

#[test]
fn the_demo_leaves_an_inbox_and_every_link_leads_to_a_page_in_chinese() {
    let Some(server) = nats_server() else { return };
    let (demo, url, printed) =
        serve(vppflow().args(["demo", "--serve"]).env("VPPFLOW_NATS_SERVER", server));
    let english = named(&url, "ops-lead");
    let inbox = page(&english, "/pools/demo/inbox");
    // The 800 MWh and the 50 MW, times 1.2; and from the award at 16:00 to the next day's end.
    for text in [
        "Short of the award",
        "Starts in 8 h",
        "32 h left",
        "Widen the envelope",
        "960 MWh",
        "60 MW",
        "no end",
    ] {
        assert!(inbox.contains(text), "{text}");
    }

    // The pages of money agree with what the demo has counted from the events.
    let total = grouped(printed["total"]["settlement"].as_str().unwrap());
    assert!(page(&english, "/pools/demo/statements/2026-03").contains(&format!("<dd>{total} ")));
    let first = grouped(printed["days"][0]["settlement"].as_str().unwrap());
    assert_eq!(
        page(&english, "/pools/demo/days/2026-03-01").matches(&format!(">{first}")).count(),
        2
    );

    for cards in ["trading-desk", "resource-pool", "operations"] {
        let cards = page(&english, &format!("/pools/demo/{cards}"));
        let figures: Vec<_> = between(&cards, "<a class=\"spread\" href=\"", "</a>").collect();
        assert!(!figures.is_empty());
        for figure in figures {
            let source = page(&english, figure.split('"').next().unwrap());
            let value = between(&source, "<mark>", "</mark>").next().unwrap().to_lowercase();
            let plain = |text: &str| text.to_lowercase().replace(',', "");
            assert!(plain(figure).contains(&format!(">{}<", plain(&value))), "{figure}");
            if figure.contains("quantiles") {
                assert!(source.contains("price-forecast") && source.contains("Made this"));
            }
        }
    }

    let chinese = english.with("accept-language", "fr, zh-CN;q=0.9, en;q=0.8");
    let (mut seen, mut ahead) = (BTreeSet::new(), vec!["/pools/demo/alerts?history".to_owned()]);
    while let Some(path) = ahead.pop() {
        let page = page(&chinese, &path);
        assert!(page.contains("<html lang=\"zh-Hans\">"), "{path}");
        assert_eq!(between(&page, "<span lang=\"en\">", "</span>").next(), None, "{path}");
        assert!(!page.contains("//"), "{path} names another host");
        let links = between(&page, "href=\"", "\"").filter(|link| link.starts_with('/'));
        // One event of each ten keeps this quick.
        let links = links.filter(|it| {
            !it.starts_with("/assets")
                && !it.contains("/bid/")
                && (!it.contains("/events/") || it.ends_with('0'))
        });
        ahead.extend(links.filter(|&link| seen.insert(link.to_owned())).map(str::to_owned));
    }
    assert!(seen.len() > 100, "{seen:?}");
    demo.stop();
}

#[test]
fn a_long_list_comes_whole_a_page_at_a_time() {
    let Some(site) = Site::start() else { return };
    site.revise("trial", "SIMULATION", 1, &[LEAD]);
    let lead = named(&site.url, LEAD);
    assert!(page(&lead, "/pools/trial/resources").contains("No resources yet"));
    let names: Vec<_> = (0..120).map(|at| format!("屋顶/../{at:03} ?#%+")).collect();
    let roof = |id| json!({"id": id, "unit_id": "u", "kind": "PV", "max_mw": 1, "cost_per_mwh": 0});
    site.send(
        "trial",
        Kind::Resources,
        json!({"resources": Vec::from_iter(names.iter().map(roof))}),
    );

    let (mut listed, mut sizes, mut next) = (Vec::new(), Vec::new(), Some(String::new()));
    while let Some(query) = next {
        let list = page(&lead, &format!("/pools/trial/resources{query}"));
        let rows: Vec<_> = between(&list, "<td><a href=\"", "</a>").collect();
        let (link, name) = rows[0].split_once("\">").unwrap();
        assert!(page(&lead, link).contains(&format!("<h1>{name}</h1>")));
        listed.extend(rows.iter().map(|row| row.split_once("\">").unwrap().1.to_owned()));
        sizes.push(rows.len());
        next = between(&list, "rel=\"next\" href=\"", "\"").next().map(str::to_owned);
    }
    assert_eq!((sizes, listed), (vec![50, 50, 20], names));
}

#[test]
fn limits_show_beside_their_resource_and_beside_the_plan_that_runs_into_them() {
    let Some(site) = Site::start() else { return };
    site.revise("trial", "SIMULATION", 1, &[LEAD]);
    let trip = json!({"from": "00:00", "until": "06:00", "ready_mwh": 2, "uses_mwh": 1});
    let energy = json!({"capacity_mwh": 2, "initial_mwh": 0, "round_trip_efficiency": "0.81", "trips": [trip]});
    let resources = json!([
        {"id": "chp", "unit_id": "u", "kind": "GENERATOR", "max_mw": 9, "cost_per_mwh": 0, "connection_id": "bay", "min_run_minutes": 120},
        {"id": "bus", "unit_id": "u", "kind": "EV_FLEET", "max_mw": 0, "min_mw": -1, "cost_per_mwh": 0, "energy": energy},
    ]);
    let mut connections = vec![
        json!({"id": "bay", "parent": "yard", "export_mw": "1.5"}),
        json!({"id": "yard", "export_mw": "7.25"}),
        json!({"id": "works", "import_mw": 1, "load_mw": 3}),
    ];
    connections.extend((0..10).map(|at| json!({"id": format!("spare-{at}")})));
    site.send(
        "trial",
        Kind::Resources,
        json!({"resources": resources, "connections": connections}),
    );
    site.award("trial", 4);

    let english = named(&site.url, LEAD);
    let has = |client: &WebClient, path: &str, parts: &[&str]| {
        let page = page(client, &format!("/pools/trial{path}"));
        parts.iter().for_each(|part| assert!(page.contains(part), "{part} is not in {page}"));
    };
    has(&english, "/resources", &[">bay</a></td>", "All connections"]);
    has(&english, "/resources?connections", &[">yard</a></td>", ">7.25<"]);
    has(&english, "/resource?id=chp", &["Shortest run", "120 min", ">1.5<", ">7.25<"]);
    has(&english, "/resource?id=bus", &["81.0%", "Every day, 00:00 to 06:00"]);
    let misses = [
        "the connection bay is at its limit",
        "bus would leave at 00:00",
        "works passes its import limit by up to 2",
    ];
    has(&english, "/inbox", &misses);
    let chinese = english.with("accept-language", "zh-CN");
    has(&chinese, "/resource?id=chp", &["最短运行时间", "上网限值"]);
    has(&chinese, "/inbox", &["works 的负荷超出下网限值"]);
    assert!(!page(&chinese, "/pools/trial/inbox").contains("<span lang=\"en\">"));
}

#[test]
fn it_says_what_to_do_with_no_pool_no_worker_and_no_server() {
    let Some(mut site) = Site::start() else { return };
    assert!(visitor(&site.url).get("/").body.contains("There is no pool yet"));
    site.revise("trial", "SIMULATION", 1, &[LEAD]);
    let lead = named(&site.url, LEAD);
    assert!(page(&lead, "/pools/trial/inbox").contains("Nothing waits for you"));
    let mut news = lead.get("/pools/trial/live");
    assert_eq!(news.event().unwrap(), "1");

    site.worker = None;
    let server = site.server();
    let elsewhere = "secret-pool".parse().unwrap();
    server.runtime.block_on(server.client.publish(&elsewhere, "tick", "{}".into())).unwrap();
    let reply = lead.get("/pools/trial");
    assert!(reply.status == 503 && reply.body.contains("No worker answers"), "{reply:?}");
    let workers = page(&lead, "/workers?pool=trial");
    assert!(workers.contains("No worker is running") && workers.contains("Next input"));
    assert!(!workers.contains("secret-pool"));

    assert_eq!(lead.get("/readyz").status, 200);
    site.server = None;
    assert_eq!(news.event().unwrap(), "unknown");
    let reply = lead.get("/pools/trial");
    assert!(reply.status == 503 && reply.body.contains("Cut off from NATS"), "{reply:?}");
    assert_eq!(lead.get("/readyz").status, 503);
}

#[test]
fn a_request_to_widen_says_what_it_would_have_released() {
    let Some(site) = Site::start() else { return };
    site.pool("trial", "SIMULATION", &[LEAD]);
    let send = |kind, body| site.send("trial", kind, body);
    let people = json!([{"id": LEAD, "kind": "HUMAN", "roles": ["ops-lead"]}]);
    let market = json!({"profile": "hubei", "interval_minutes": 60});
    let settings = json!({
        "id": "trial", "revision": 2, "mode": "SIMULATION", "market": market, "people": people,
        "policy": {"widen_after_compliant_days": 1},
    });
    send(Kind::Pool, settings);
    let scope = json!({"proposal_type": "DISPATCH_PLAN", "timescales": ["DAY_AHEAD"], "resource_set": "trial"});
    let (bounds, approval) = (json!({"max_total_mw": "5"}), json!({"approved_by": [LEAD]}));
    send(Kind::Envelope, json!({"scope": scope, "bounds": bounds, "approval": approval}));
    site.award("trial", 6);
    let (lead, plan) = (named(&site.url, LEAD), site.view("trial", "inbox")[0].take());
    // 5 of the 6 MW are allowed.
    assert!(page(&lead, "/pools/trial/inbox").contains("<rect width=\"83%\""));

    let (id, date) = (&plan["proposal_id"], &plan["market_date"]);
    send(
        Kind::Decision,
        json!({"proposal_id": id, "decision": "approve", "approver": {"id": LEAD}}),
    );
    let metered = json!({"interval_minutes": 60, "date": date, "values": vec![6; 24]});
    send(Kind::Metering, json!({"market_date": date, "metered_mw": metered}));
    let inbox = page(&lead, "/pools/trial/inbox");
    for text in [">5 MW<", "<b>6 MW</b>", "would have released 1 of the 1", id.as_str().unwrap()] {
        assert!(inbox.contains(text), "{text}");
    }

    let source = &site.view("trial", "reviews")[0]["seq"];
    send(
        Kind::Narration,
        json!({"source_seq": source, "model": "m", "text": "<b>A quiet day.</b>"}),
    );
    for path in ["trading-desk", &format!("days/{}", date.as_str().unwrap())] {
        let page = page(&lead, &format!("/pools/trial/{path}"));
        assert!(page.contains("&#60;b&#62;A quiet day."), "{path}");
    }
}
