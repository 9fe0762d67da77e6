//! Each role can do its work.

use serde_json::{Value, json};
use tokio::time::timeout;
use vppflow_client::{Error, Received, Start, Watch, Watcher};
use vppflow_domain::kind::Kind;
use vppflow_test_support::{Mock, PATIENCE, Process, WebClient, finish};

use crate::site::Site;

async fn watch(site: &Site, user: &str, topics: &[&str]) -> Watcher {
    let watch = Watch {
        pool: Some("a".parse().unwrap()),
        topics: topics.iter().map(|&topic| topic.into()).collect(),
        from: Start::Beginning,
        durable: Some(user.into()),
    };
    site.client(user).await.watch(watch).await.unwrap()
}

async fn next(watcher: &mut Watcher) -> (String, Value) {
    let Received { subject, event, .. } = timeout(PATIENCE, watcher.next()).await.unwrap().unwrap();
    (subject, serde_json::from_str(event.data.unwrap().get()).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_and_a_publisher_settle_a_day() {
    let Some(site) = Site::start().await else { return };
    site.dispatch("a");
    site.send("publisher@a", "metering.json");
    // 9,830 sold, less 1,920 bought, less half a MWh missed at 740.
    for reader in ["operator@a", "subscriber@a"] {
        assert!(site.run(reader, "show a ledger").success().contains("7,540.00"));
    }

    let first_word = |arguments: &str| {
        let printed = site.run("operator@a", &format!("watch a --from-start --limit 1{arguments}"));
        printed.success().split(' ').next().unwrap().to_owned()
    };
    let durable = " --durable operator@a";
    assert_eq!([durable, durable, ""].map(first_word), ["a-1", "a-2", "a-1"]);

    for trusted in ["admin", "worker"] {
        assert!(site.run(trusted, "status").success().contains("All is well."));
        site.run(trusted, "audit a").success();
    }
    site.run("operator@a", "show a status").success();
    for (arguments, why) in [
        ("status", "may see only the pool a"),
        ("inputs", "may see only the pool a"),
        ("audit a", "only an admin or a worker may read it"),
        ("watch b --from-start", "may read only the events of the pool a"),
        ("watch --from-start", "may read only the events of the pool a"),
        ("watch a --durable mine", "whose durable name is operator@a"),
    ] {
        let refused = site.run("operator@a", arguments);
        assert!(refused.code == Some(1) && refused.stderr.contains(why), "{refused:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_gets_its_commands_with_no_worker_running_and_answers_them() {
    let Some(mut site) = Site::start().await else { return };
    drop(watch(&site, "gateway@a", &["dispatch", "simulated"]).await);
    site.dispatch("b");
    site.dispatch("a");
    site.workers.clear();

    let (gateway, pool) = (site.client("gateway@a").await, "a".parse().unwrap());
    let mut commands = watch(&site, "gateway@a", &["dispatch", "simulated"]).await;
    for unit in ["site-a", "site-b"] {
        let (subject, command) = next(&mut commands).await;
        assert_eq!(subject, format!("vpp.out.a.simulated.{unit}"));
        let digest = &command["permit"]["digest"];
        let receipt =
            json!({"id": unit, "proposal_digest": digest, "unit_id": unit, "accepted": true});
        gateway.publish(&pool, "receipt", receipt.to_string().into()).await.unwrap();
    }
    commands.done().await.unwrap();
    assert_eq!(site.stored("VPP_IN").await["vpp.shard.0.a.receipt@gateway"], 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn large_data_reaches_its_own_pools_users_only() {
    let Some(site) = Site::start_with("max_payload: 256KB").await else { return };
    site.send("operator@a", "pool.toml");
    let load = |number| {
        let id = format!("{number:0>125}");
        json!({"id": id, "unit_id": "u", "kind": "GENERATOR", "max_mw": 0.004, "cost_per_mwh": 1})
    };
    let fleet = json!({"id": "fleet", "resources": Vec::from_iter((0..1_000).map(load))});
    finish(&mut site.vppflow("operator@a", "send a resources -"), fleet.to_string()).success();
    site.send("operator@a", "envelope.toml");
    let day =
        |value| json!({"interval_minutes": 60, "date": "2026-03-15", "values": vec![value; 24]});
    let award = json!({
        "id": "all", "market_date": "2026-03-15",
        "awarded_mwh": day(4), "clearing_price_per_mwh": day(400),
    });
    finish(&mut site.vppflow("publisher@a", "send a award -"), award.to_string()).success();

    let last = json!({"last_by_subj": "vpp.out.a.simulated.u"});
    let stored = site.raw("admin").await.ask("$JS.API.STREAM.MSG.GET.VPP_OUT", &last).await;
    let size = stored["message"]["data"].as_str().unwrap().len();
    assert!(size < 1_000, "the command has {size} bytes, so it holds more than a dataref");
    for user in ["gateway@a", "subscriber@a"] {
        let (_, command) = next(&mut watch(&site, user, &["simulated"]).await).await;
        assert_eq!(command["setpoints"].as_array().unwrap().len(), 1_000);
    }
    let shown = site.run("operator@a", "show a proposals --json").success();
    assert!(shown.len() > 256 << 10, "the reply had several parts");

    let get = "$JS.API.STREAM.MSG.GET.OBJ_VPP_DATA_a";
    // The bucket also holds the plan, with every resource's costs.
    for user in ["gateway@a", "narrator@a"] {
        for search in [
            json!({"seq": 1}),
            json!({"seq": 1, "next_by_subj": "$O.VPP_DATA_a.C.*"}),
            json!({"last_by_subj": "$O.VPP_DATA_a.M.>"}),
        ] {
            let refused = site.raw(user).await.ask(get, &search).await;
            assert_eq!(refused["error"]["code"], 403, "{user}: {search}");
        }
    }
    // Ids that count up share their beginning, and would lead from one object to the next.
    let stored = site.stored("OBJ_VPP_DATA_a").await;
    let ids = Vec::from_iter(stored.keys().filter_map(|it| it.strip_prefix("$O.VPP_DATA_a.C.")));
    assert!(ids.len() > 1 && ids.windows(2).all(|pair| pair[0][..8] != pair[1][..8]), "{ids:?}");
    for user in ["publisher@a", "operator@b", "gateway@b", "subscriber@b"] {
        assert!(site.raw(user).await.request(get, r#"{"seq": 1}"#).await.is_none(), "{user}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_narrator_reads_a_review_and_files_its_text() {
    let Some(site) = Site::start().await else { return };
    let (model, user) = (Mock::start(), "narrator@a");
    let flags = format!("--attached --dir n --log error --durable {user} --llm-model m");
    let mut narrator = Process::start(
        site.vppflow(user, &format!("narrator a {flags} --llm-url")).arg(model.url("/v1")),
    );
    narrator.read_line();
    site.dispatch("a");
    site.send("publisher@a", "metering.json");
    model.request().answer(200, r#"{"choices": [{"message": {"content": "A good day."}}]}"#);
    let (_, filed) = next(&mut watch(&site, "subscriber@a", &["narration"]).await).await;
    assert_eq!(filed["text"], "A good day.");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_query_is_answered_whichever_worker_gets_it() {
    let Some(mut site) = Site::start().await else { return };
    site.send("operator@a", "pool.toml");
    // Two follow the one shard, so the other two must refer what they get.
    (0..3).for_each(|_| site.add_worker("warn"));
    let subscriber = site.raw("subscriber@a").await;
    for _ in 0..40 {
        let status = subscriber.ask("vpp.query.a.status", &json!({})).await;
        assert_eq!(status["items"].as_array().map(Vec::len), Some(1), "{status}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_console_passes_a_halt_on_and_counts_what_waits() {
    let Some(mut site) = Site::start().await else { return };
    site.dispatch("a");
    let serve = "console --json --log error --listen 127.0.0.1:0";
    let mut console = Process::start(&mut site.vppflow("console", serve));
    let printed: Value = serde_json::from_str(&console.read_line()).unwrap();
    let url = printed["console"].as_str().unwrap();
    let browser = WebClient::to(url).with("origin", url);
    let browser = browser.keeping(&browser.post("/session/name", &json!({"name": "ops-lead"})));
    let halt = json!({"id": "h", "action": "halt", "by": "ops-lead"});
    assert_eq!(browser.post("/pools/a/inputs/control", &halt).status, 200);
    assert!(browser.get("/pools/a").body.contains("Halted by ops-lead"));

    site.workers.clear();
    let raw = site.raw("console").await;
    raw.0.publish("vpp.in.a.award", "{}".into()).await.unwrap();
    raw.ask("vpp.in.a.decision", &json!({})).await;
    assert!(browser.get("/workers").body.contains("Inputs waiting</dt><dd>1</dd>"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_console_sends_what_machines_send_only_under_its_own_name() {
    let Some(site) = Site::start().await else { return };
    let (plain, pool) = (site.client("console").await, "a".parse().unwrap());
    let console = plain.clone().for_a_console();
    for kind in Kind::ALL {
        let name = kind.to_string();
        drop(console.publish(&pool, &name, "{}".into()).await);
        if kind.may_be_signed() {
            let refused = plain.publish(&pool, &name, "{}".into()).await;
            assert!(matches!(refused, Err(Error::Forbidden(_))), "{kind}: {refused:?}");
        }
    }
    let stored = site.stored("VPP_IN").await;
    let kinds = Vec::from_iter(stored.keys().map(|it| it.trim_start_matches("vpp.shard.0.a.")));
    let expected = "acknowledgement availability@console award@console bid_request@console closing \
                    control decision envelope metering@console prices@console resources \
                    site_readings@console";
    assert_eq!(kinds.join(" "), expected);
}
