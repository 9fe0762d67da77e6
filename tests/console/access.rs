//! Who gets in, and what they then see.

use std::collections::BTreeMap;
use std::net::TcpListener;

use serde_json::json;
use vppflow_domain::kind::Kind;
use vppflow_test_support::{Process, WebClient, finish};

use crate::site::*;

/// Every route under a pool, as the console's own list has them.
fn routes(site: &Site, pool: &str) -> Vec<String> {
    let plan = &site.view(pool, "inbox")[0];
    let text = |field: &str| plan[field].as_str().unwrap();
    let source = include_str!("../../services/console/src/routes.rs");
    let paths = source.split('"').filter(|it| it.starts_with("/pools/"));
    // What these lead to is made, and asked for by others, in the tests of each.
    let paths = paths
        .filter(|it| !["{kind}", "{run}", "/bid/", "/order"].iter().any(|part| it.contains(part)));
    let filled = |path: &str| {
        let path = path.replace("{pool}", pool).replace("{id}", text("proposal_id"));
        let path =
            path.replace("{month}", "2026-03").replace("{unit}", "u").replace("{format}", "csv");
        path.replace("{seq}", "1").replace("{date}", text("market_date")) + "?id=plain&name=Owner"
    };
    paths.map(filled).collect()
}

#[test]
fn every_route_shows_a_pool_only_to_its_people() {
    let Some(site) = Site::start() else { return };
    site.pool("north", "LIVE", &[LEAD]);
    site.pool("south", "LIVE", &["other"]);
    site.pool("trial", "SIMULATION", &[LEAD]);
    let plain = json!({"id": "plain", "owner": "Owner", "unit_id": "u", "kind": "PV", "max_mw": 1, "cost_per_mwh": 0});
    site.send("north", Kind::Resources, json!({"resources": [plain]}));
    let fee = json!({
        "market_date": "2026-03-15", "type": "FEE", "amount": "-5", "reason": MARKUP,
        "resource_id": "plain", "by": ADMIN,
    });
    site.send("north", Kind::Adjustment, fee);
    site.send("north", Kind::Resources, json!({"connections": [{"id": "plain"}, {"id": MARKUP}]}));
    site.award("north", 5);

    let (own, other) = (site.signed_in(LEAD), site.signed_in("other"));
    let (stranger, namesake) = (visitor(&site.url), named(&site.url, LEAD));
    let routes = routes(&site, "north");
    assert!(routes.len() > 15);
    for path in routes {
        let replies = [&own, &other, &namesake, &stranger].map(|client| client.get(&path));
        assert_eq!(replies.each_ref().map(|it| it.status), [200, 404, 404, 401], "{path}");
        assert!(!replies[0].body.contains("<img id"), "{path}");
        assert_eq!(replies[1].body, other.get(&path.replace("north", "absent")).body, "{path}");
    }
    let halt = |by| json!({"id": "h", "action": "halt", "by": by});
    for (client, by, status) in
        [(&other, "other", 404), (&namesake, LEAD, 404), (&stranger, LEAD, 401)]
    {
        assert_eq!(client.post("/pools/north/inputs/control", &halt(by)).status, status);
    }
    // Being signed in does not stand in for a signature.
    let unsigned = own.post("/pools/north/inputs/control", &halt(LEAD));
    assert!(unsigned.status == 409 && unsigned.body.contains("Not signed"), "{unsigned:?}");

    let listed = |client: &WebClient| {
        let page = client.get("/?all").body;
        ["north", "south", "trial"].map(|pool| page.contains(pool))
    };
    assert_eq!(listed(&own), [true, false, true]);
    assert_eq!(listed(&other), [false, true, false]);
    assert_eq!(listed(&namesake), [false, false, true]);
    assert_eq!(["/", "/live", "/workers"].map(|path| stranger.get(path).status), [401; 3]);
    assert!(!other.get("/workers?pool=north").body.contains("/pools/north"));
}

#[test]
fn live_updates_tell_only_of_ones_own_pools_and_end_with_ones_access() {
    let Some(site) = Site::start() else { return };
    site.revise("north", "LIVE", 1, &[LEAD]);
    site.revise("south", "LIVE", 1, &[]);
    let (lead, admin) = (site.signed_in(LEAD), site.signed_in(ADMIN));
    let mut streams = [lead.get("/live"), lead.get("/pools/north/live")];
    let mut of_both = admin.get("/live");
    // A revision is one event, and the first also says who may halt the pool.
    assert_eq!(streams.each_mut().map(|it| it.event().unwrap()), ["2", "2"]);
    assert_eq!(of_both.event().unwrap(), "4");
    site.revise("south", "LIVE", 2, &[]);
    assert_eq!(of_both.event().unwrap(), "5");
    site.revise("north", "LIVE", 2, &[LEAD]);
    assert_eq!(streams.each_mut().map(|it| it.event().unwrap()), ["3", "3"]);
    assert_eq!(of_both.event().unwrap(), "6");

    admin.post("/session/end", &json!({}));
    assert_eq!(of_both.event(), None);
    site.revise("north", "LIVE", 3, &[]);
    assert_eq!(streams.each_mut().map(|it| it.event()), [None, None]);
    assert_eq!([lead.get("/pools/north").status, admin.get("/pools/north").status], [404, 401]);
}

#[test]
fn signing_in_takes_a_fresh_proof_of_a_listed_key() {
    let Some(site) = Site::start() else { return };
    site.revise("north", "LIVE", 1, &[LEAD]);
    let client = visitor(&site.url);
    let status = |proof: &_| client.post("/session/key", proof).status;

    let mut borrowed = proof(&client, &site.url, "stranger");
    assert_eq!(status(&borrowed), 403);
    borrowed["public_key"] = json!(key(LEAD).public_key());
    assert_eq!(status(&borrowed), 403);
    assert_eq!(status(&proof(&client, "https://elsewhere.example", LEAD)), 403);
    let (_second, url, _) = serve(site.server().vppflow().args(["console", "--log", "error"]));
    assert_eq!(status(&proof(&visitor(&url), &site.url, LEAD)), 403);

    let good = proof(&client, &site.url, LEAD);
    let cookie = client.post("/session/key", &good).headers["set-cookie"].clone();
    assert!(cookie.contains("; HttpOnly; SameSite=Lax"), "{cookie}");
    assert_eq!(status(&good), 403);
    assert_eq!(client.post("/session/name", &json!({"name": LEAD})).status, 403);
}

#[test]
fn one_browser_stays_signed_in_at_two_consoles_on_one_machine() {
    let Some(site) = Site::start() else { return };
    site.revise("trial", "SIMULATION", 1, &[LEAD]);
    let (_second, url, _) = serve(site.server().vppflow().args(["console", "--log", "error"]));
    // A browser keeps one cookie of a name for a host, whatever the port.
    let mut jar = BTreeMap::new();
    for url in [&site.url, &url] {
        let reply = visitor(url).post("/session/name", &json!({"name": LEAD}));
        let cookie = reply.headers["set-cookie"].split(';').next().unwrap().to_owned();
        jar.insert(cookie.split('=').next().unwrap().to_owned(), cookie);
    }
    let cookies = Vec::from_iter(jar.into_values()).join("; ");
    for url in [&site.url, &url] {
        let status = |client: WebClient| client.get("/pools/trial/resources").status;
        assert_eq!([visitor(url), visitor(url).with("cookie", &cookies)].map(status), [401, 200]);
    }
}

#[test]
fn other_sites_and_other_names_get_nothing_done() {
    let Some(site) = Site::start() else { return };
    site.revise("trial", "SIMULATION", 1, &[LEAD]);
    let lead = named(&site.url, LEAD);
    let policy = &lead.get("/pools/trial").headers["content-security-policy"];
    assert!(policy.starts_with("default-src 'none'; script-src 'self';"), "{policy}");
    assert_eq!(lead.with("host", "elsewhere.example").get("/pools/trial").status, 421);

    let halt = |client: &WebClient, by: &str, reason: &str| {
        let body = json!({"id": "h", "action": "halt", "by": by, "reason": reason});
        client.post("/pools/trial/inputs/control", &body).status
    };
    for origin in ["https://elsewhere.example", "http://127.0.0.1:1", "null", ""] {
        assert_eq!(halt(&lead.with("origin", origin), LEAD, ""), 403, "{origin}");
    }
    assert_eq!(WebClient::to(&site.url).post("/session/name", &json!({"name": LEAD})).status, 403);
    assert_eq!(halt(&lead.with("x-forwarded-for", "192.0.2.1"), LEAD, ""), 401);
    assert_eq!(halt(&lead, ADMIN, ""), 403);
    assert_eq!(halt(&lead, LEAD, &format!("see\n{}", key(LEAD).seed().unwrap())), 403);
    assert_eq!(lead.post("/pools/trial/inputs/pool", &json!({"by": LEAD})).status, 404);
    assert_eq!(site.view("trial", "status")[0]["seq"], 1);
    assert_eq!(halt(&lead, LEAD, "A drill"), 200);
    assert_eq!(site.view("trial", "status")[0]["halt"], json!({"by": LEAD, "reason": "A drill"}));
}

#[test]
fn behind_a_proxy_even_a_simulation_takes_a_key() {
    const PUBLIC: &str = "https://console.example";
    let Some(site) = Site::start() else { return };
    site.revise("trial", "SIMULATION", 1, &[LEAD]);
    let console = |url: &str, address: &str| {
        let mut command = site.server().vppflow();
        command.args(["console", "--log", "error", "--public-url", url, "--listen", address]);
        command
    };
    let taken = site.url.trim_start_matches("http://");
    for (url, why) in [("http://console.example", "only over HTTPS"), (PUBLIC, "cannot listen")] {
        let refused = finish(&mut console(url, taken), "");
        assert!(refused.code == Some(1) && refused.stderr.contains(why), "{refused:?}");
    }

    // It prints its public address, so the port has to be chosen for it.
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let mut process = Process::start(&mut console(PUBLIC, &free));
    assert_eq!(process.read_line(), format!("The console is at {PUBLIC}"));
    let local = visitor(&format!("http://{free}"));
    let proxied = local.with("host", "console.example").with("origin", PUBLIC);
    for client in [&local, &proxied] {
        assert!(!client.get("/").body.contains(LEAD));
        assert_eq!(client.post("/session/name", &json!({"name": LEAD})).status, 403);
    }
    let admitted = proxied.post("/session/key", &proof(&proxied, PUBLIC, LEAD));
    assert!(admitted.headers["set-cookie"].ends_with("; Secure"));
    assert_eq!(proxied.keeping(&admitted).get("/pools/trial").status, 200);
}
