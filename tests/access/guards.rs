//! No user gets past its role or its pool, directly or by having the server act for it.

use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tokio::time::timeout;
use vppflow_domain::kind::Kind;
use vppflow_test_support::{PATIENCE, finish};

use crate::site::{ROLES, Raw, Site};

const GET: &str = "$JS.API.STREAM.MSG.GET.VPP_OUT";

async fn create(raw: &Raw, name: &str, config: Value) -> Value {
    let request = json!({"stream_name": "VPP_OUT", "config": config});
    raw.ask(&format!("$JS.API.CONSUMER.CREATE.VPP_OUT.{name}"), &request).await
}

/// Makes the user's consumer on its pool's results, and gives the subject that pulls from it.
async fn consumer(raw: &Raw, user: &str) -> String {
    let results = format!("vpp.out.{}.result", user.split_once('@').unwrap().1);
    let made = create(raw, user, json!({"filter_subject": results, "ack_policy": "explicit"}));
    assert_eq!(made.await["name"], user);
    format!("$JS.API.CONSUMER.MSG.NEXT.VPP_OUT.{user}")
}

#[tokio::test(flavor = "multi_thread")]
async fn each_role_publishes_its_own_kinds_to_its_own_pool() {
    let Some(site) = Site::start().await else { return };
    let operators = "pool resources envelope decision control acknowledgement tick situation_request bid_request \
                     bid availability power_forecast simulate adjustment closing";
    let publishers = "contract prices award availability power_forecast metering site_readings";
    for (role, kinds) in ROLES.into_iter().zip([
        operators,
        publishers,
        "gateway_halt receipt execution telemetry",
        "narration",
        "",
    ]) {
        let (user, mut stored) = (site.raw(&format!("{role}@a")).await, Vec::new());
        for kind in Kind::ALL.map(|kind| kind.to_string()).into_iter().chain(["*".into()]) {
            if let Some(ack) = user.request(&format!("vpp.in.a.{kind}"), "{}").await {
                assert!(ack.payload.starts_with(br#"{"stream":"VPP_IN""#), "{ack:?}");
                stored.push(kind.clone());
            }
            for pool in ["b", "*"] {
                assert!(user.request(&format!("vpp.in.{pool}.{kind}"), "{}").await.is_none());
            }
        }
        assert_eq!(stored.join(" "), kinds, "{role}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateways_user_speaks_for_its_own_units_alone() {
    let Some(site) = Site::start().await else { return };
    site.dispatch("a");
    let day = site.run("operator@a", "show a receipts --json").success();
    let plan = serde_json::from_str::<Value>(&day).unwrap()["items"][0]["proposal_digest"].take();
    let sent = std::cell::Cell::new(0);
    let send = |user: &str, kind: &str, mut body: Value| {
        body["id"] = json!(format!("input-{}", sent.replace(sent.get() + 1)));
        let done = finish(&mut site.vppflow(user, &format!("send a {kind} -")), body.to_string());
        done.stdout + &done.stderr
    };
    let fault = |id| json!({"id": id, "fault": "tripped"});
    let read = |of: &[Value]| json!({"at": "2026-03-15T02:00:00Z", "resources": of});
    let series = json!({"interval_minutes": 60, "date": "2026-03-15", "values": vec![0; 24]});
    let report = json!({"unit_id": "site-a", "delivered_mw": series});
    let of_site_a = [
        ("receipt", json!({"proposal_digest": plan, "unit_id": "site-a", "accepted": true})),
        (
            "execution",
            json!({"proposal_digest": plan, "market_date": "2026-03-15", "reports": [report]}),
        ),
        ("telemetry", read(&[json!({"id": "battery"})])),
    ];
    let check = |own: &str, other: &str| {
        for (kind, body) in &of_site_a {
            let [taken, refused] = [own, other].map(|user| send(user, kind, body.clone()));
            assert!(taken.to_lowercase().contains("accepted"), "{taken}");
            assert!(refused.contains("not_own_unit"), "{refused}");
        }
    };
    check("gateway@a", "gateway-2@a");
    // Its own unit's fault is heard, and the other's is not.
    send("gateway-2@a", "telemetry", read(&[fault("battery"), fault("cold-store")]));
    let alerts = site.run("operator@a", "show a alerts").success();
    assert!(alerts.contains("reading_dropped") && alerts.contains("cold-store has a"), "{alerts}");
    assert!(!alerts.contains("battery has a fault"), "{alerts}");
    let other = site.raw("gateway-2@a").await;
    assert!(other.request("vpp.in.a.telemetry@gateway", "{}").await.is_none());

    let file = std::fs::read_to_string(site.dir.path().join("pool.toml")).unwrap();
    let listed = "\n[policy.gateways]\ngateway-2 = ['site-a']\n";
    std::fs::write(site.dir.path().join("pool.toml"), format!("revision = 2\n{file}{listed}"))
        .unwrap();
    site.run("operator@a", "send a pool pool.toml").success();
    check("gateway-2@a", "gateway@a");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_workers_subjects_and_other_pools_lead_nowhere() {
    let Some(site) = Site::start().await else { return };
    site.dispatch("b");
    let neighbour = site.raw("gateway@b").await;
    let pull = consumer(&neighbour, "gateway@b").await;
    let ack = neighbour.request(&pull, "1").await.unwrap().reply.unwrap();
    let before = site.stored("VPP_OUT").await;

    for role in ROLES {
        let user = site.raw(&format!("{role}@a")).await;
        for subject in [
            "vpp.commit.journal.0",
            "vpp.commit.out.a.dispatch.site-a",
            "vpp.out.a.dispatch.site-a",
            "vpp.out.b.result",
            "vpp.workers",
            "vpp.query.b.ledger",
            "vpp.query.*.ledger",
            "vpp.relay.b.operator@b.all.STREAM.MSG.GET.VPP_OUT",
            "$O.VPP_DATA_a.M.x",
            "$JS.API.STREAM.LIST",
            "$JS.API.STREAM.CREATE.MIRROR",
            "$JS.API.STREAM.UPDATE.VPP_OUT",
            "$JS.API.STREAM.PURGE.VPP_OUT",
            "$JS.API.STREAM.DELETE.VPP_IN",
            "$JS.API.STREAM.SNAPSHOT.VPP_OUT",
            "$JS.API.STREAM.MSG.DELETE.VPP_OUT",
            "$JS.API.DIRECT.GET.VPP_OUT",
            "$JS.API.CONSUMER.LIST.VPP_OUT",
            "$JS.API.CONSUMER.DURABLE.CREATE.VPP_OUT.x",
            "$JS.API.CONSUMER.DELETE.VPP_OUT.gateway@b",
            "$SYS.REQ.SERVER.PING",
            &pull,
            &ack,
            // It has the shape of both a long ack of this user's and a short one of the other's.
            &format!("$JS.ACK.VPP_OUT.gateway@b.VPP_OUT.{role}@a.1.1.1"),
        ] {
            assert!(user.request(subject, "+NXT").await.is_none(), "{role} reaches {subject}");
        }
    }
    assert_eq!(site.stored("VPP_OUT").await, before);
    for role in ["publisher", "gateway", "narrator"] {
        let user = site.raw(&format!("{role}@a")).await;
        assert!(user.request("vpp.query.a.ledger", "{}").await.is_none(), "{role}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subscription_to_everything_hears_only_the_roles_topics() {
    let Some(site) = Site::start().await else { return };
    let mut listeners = Vec::new();
    for role in ROLES {
        let user = site.raw(&format!("{role}@a")).await;
        let heard = user.0.subscribe(">").await.unwrap();
        user.0.flush().await.unwrap();
        listeners.push((role, user, heard));
    }
    site.dispatch("b");
    let admin = site.raw("admin").await;
    for topic in ["b.result", "a.ledger", "a.dispatch.u", "a.result"] {
        admin.0.publish(format!("vpp.out.{topic}"), "".into()).await.unwrap();
    }
    for (role, _user, mut heard) in listeners {
        let expected: &[&str] = match role {
            "publisher" | "narrator" => &["result"],
            "gateway" => &["dispatch.u", "result"],
            _ => &["ledger", "dispatch.u", "result"],
        };
        for topic in expected {
            let message = timeout(PATIENCE, heard.next()).await.unwrap().unwrap();
            assert_eq!(message.subject.as_str(), format!("vpp.out.a.{topic}"), "{role}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn halts_and_their_answers_pass_only_between_a_pools_operators_and_its_gateways() {
    const SUBJECTS: [&str; 3] = ["vpp.in.a.control", "vpp.halt.a.request", "vpp.halt.a.answer"];
    let Some(site) = Site::start().await else { return };
    let of_pools = ROLES.map(|role| ["a", "b"].map(|pool| format!("{role}@{pool}")));
    let mut users = Vec::new();
    for name in of_pools.into_iter().flatten().chain(["console".into()]) {
        let user = site.raw(&name).await;
        let heard = user.0.subscribe("vpp.*.a.*").await.unwrap();
        // A request comes back only once the server has dealt with all that went before it.
        user.request("$JS.API.STREAM.INFO.VPP_IN", "").await;
        users.push((name, user, heard));
    }
    for (name, user, _) in &users {
        for subject in SUBJECTS {
            user.0.publish(subject, name.clone().into()).await.unwrap();
        }
        user.request("$JS.API.STREAM.INFO.VPP_IN", "").await;
    }

    let mut passed = Vec::new();
    for (name, user, heard) in &mut users {
        user.request("$JS.API.STREAM.INFO.VPP_IN", "").await;
        while let Some(Some(message)) = heard.next().now_or_never() {
            let sender = String::from_utf8_lossy(&message.payload);
            if SUBJECTS.contains(&message.subject.as_str()) && sender != *name {
                passed.push(format!("{sender} > {name}: {}", message.subject));
            }
        }
    }
    let expected = [
        "gateway@a > operator@a: vpp.halt.a.answer",
        "operator@a > gateway@a: vpp.in.a.control",
        "operator@a > gateway@a: vpp.halt.a.request",
        "console > gateway@a: vpp.in.a.control",
        "console > gateway@a: vpp.halt.a.request",
        "operator@a > console: vpp.in.a.control",
        "operator@a > console: vpp.halt.a.request",
        "gateway@a > console: vpp.halt.a.answer",
    ];
    assert_eq!(passed, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_get_or_a_consumer_reads_only_what_the_role_may() {
    let Some(site) = Site::start().await else { return };
    site.dispatch("a");
    site.dispatch("b");
    let (gateway, own) = (site.raw("gateway@a").await, "vpp.out.a.simulated.site-a");
    let refused = |reply: Value| assert_eq!(reply["error"]["code"], 403, "{reply}");
    assert_eq!(gateway.ask(GET, &json!({"last_by_subj": own})).await["message"]["subject"], own);

    let others = ["vpp.out.b.result", "vpp.out.*.result", "vpp.out.a.ledger", "vpp.out.a.>"];
    for other in others.into_iter().chain(["vpp.out.a.*", "vpp.journal.0", "vpp.>", ">", ""]) {
        refused(gateway.ask(GET, &json!({"last_by_subj": other})).await);
        refused(gateway.ask(GET, &json!({"seq": 1, "next_by_subj": other})).await);
        refused(create(&gateway, "gateway@a", json!({"filter_subject": other})).await);
        refused(create(&gateway, "gateway@a", json!({"filter_subjects": [own, other]})).await);
    }
    refused(gateway.ask(GET, &json!({"seq": 1})).await);
    refused(gateway.ask(GET, &json!({"last_by_subj": own, "LAST_BY_SUBJ": ">"})).await);
    refused(gateway.ask("$JS.API.STREAM.MSG.GET.VPP_IN", &json!({"seq": 1})).await);
    refused(gateway.ask("$JS.API.STREAM.INFO.VPP_OUT", &json!({"subjects_filter": ">"})).await);
    let info = gateway.ask("$JS.API.STREAM.INFO.VPP_OUT", &json!({"Subjects_Filter": ">"})).await;
    assert!(info["state"]["last_seq"].is_u64() && info["state"]["subjects"].is_null(), "{info}");
    refused(gateway.ask("$JS.API.CONSUMER.INFO.VPP_OUT.gateway@b", &json!({})).await);
    refused(create(&gateway, "gateway@b", json!({"filter_subject": own})).await);
    for field in ["deliver_subject", "Deliver_Subject"] {
        let config = json!({"filter_subject": own, field: "vpp.in.b.award"});
        refused(create(&gateway, "gateway@a", config).await);
    }
    let renamed = json!({"filter_subject": own, "durable_name": "gateway@b", "name": "gateway@b"});
    assert_eq!(create(&gateway, "gateway@a", renamed).await["name"], "gateway@a");
    refused(create(&gateway, "gateway@a", json!({"filter_subject": "vpp.out.b.result"})).await);
}

/// The server checks no reply subject. Among the workers, that would let any user write anywhere.
#[tokio::test(flavor = "multi_thread")]
async fn a_reply_subject_stays_in_the_users_account() {
    let Some(site) = Site::start().await else { return };
    site.dispatch("a");
    let (user, admin) = (site.raw("publisher@a").await, site.raw("admin").await);
    let pull = consumer(&user, "publisher@a").await;
    for target in ["vpp.commit.journal.9", "vpp.commit.out.a.forged", "vpp.in.b.award"] {
        let mut replies = user.0.subscribe(target).await.unwrap();
        for (subject, body) in
            [("vpp.in.a.prices", "{}"), ("vpp.query.a.status", "{}"), (GET, "{}"), (&pull, "1")]
        {
            user.bounce(subject, body, target).await;
            timeout(PATIENCE, replies.next()).await.unwrap().unwrap();
        }
    }
    // The same from the workers' account does land, and after all of those.
    let mut landed = admin.0.subscribe("vpp.out.a.control").await.unwrap();
    admin.bounce("vpp.query.a.status", "{}", "vpp.commit.out.a.control").await;
    timeout(PATIENCE, landed.next()).await.unwrap().unwrap();

    let outputs = site.stored("VPP_OUT").await;
    assert!(!outputs.contains_key("vpp.journal.9") && !outputs.contains_key("vpp.out.a.forged"));
    assert!(site.stored("VPP_IN").await.keys().all(|it| it.starts_with("vpp.shard.0.a.")));
}

/// A delivery does follow the user's own imports. It has the headers of the batch that committed
/// it, and `VPP_IN` takes no batches.
#[tokio::test(flavor = "multi_thread")]
async fn an_event_that_is_delivered_to_an_inputs_subject_is_not_stored() {
    let Some(site) = Site::start().await else { return };
    site.send("operator@a", "pool.toml");
    let user = site.raw("gateway@a").await;
    let pull = consumer(&user, "gateway@a").await;
    let mut delivered = user.0.subscribe("vpp.in.a.receipt").await.unwrap();
    user.bounce(&pull, "1", "vpp.in.a.receipt").await;
    timeout(PATIENCE, delivered.next()).await.unwrap().unwrap();
    site.send("operator@a", "resources.csv");

    let stored = Vec::from_iter(site.stored("VPP_IN").await.into_keys());
    assert_eq!(stored, ["vpp.shard.0.a.pool", "vpp.shard.0.a.resources"]);
}
