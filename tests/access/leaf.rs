//! A pool's user behind a leaf node, where gateways sit.

use std::process::Command;

use serde_json::json;
use vppflow_client::wire::{Link, persist};
use vppflow_client::{Client, Connection};
use vppflow_runtime::local::LocalServer;
use vppflow_test_support::{
    HUB_SETTINGS, PATIENCE, await_log, finish, leaf_port, signal, start_leaf, vppflow,
};

use crate::site::{Site, users};

/// A leaf node that has joined as that user, and lets in whoever is at its site.
async fn leaf_of(site: &Site, user: &str) -> (LocalServer, Connection) {
    let (name, port) = (user.replace('@', "%40"), leaf_port(site.dir.path()));
    let hub = format!("nats://{name}:{}@127.0.0.1:{port}", site.password(user));
    let leaf = start_leaf(&site.dir.path().join(user), &hub).await;
    let connection = Connection { domain: Some("vppflow".into()), ..Connection::to(leaf.url()) };
    let link = Link::open(&connection, "test").await.unwrap();
    persist(PATIENCE, || link.stream("VPP_IN", None)).await.unwrap();
    (leaf, connection)
}

fn command(leaf: &LocalServer, arguments: &str) -> Command {
    let mut command = vppflow();
    command.args(arguments.split(' ')).args(["--nats", &leaf.url()]);
    command
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gateway_takes_its_commands_and_answers_them_with_either_form_of_ack() {
    for is_long in [false, true] {
        let settings = format!("{HUB_SETTINGS}\nfeature_flags {{ js_ack_fc_v2: {is_long} }}");
        let Some(mut site) = Site::start_with(&settings).await else { return };
        site.dispatch("a");
        let (leaf, connection) = leaf_of(&site, "gateway@a").await;
        let watch = "watch a --topic simulated --from-start --limit 1 --durable gateway@a";
        let lost = finish(&mut command(&leaf, watch), "");
        assert!(lost.code == Some(1) && lost.stderr.contains("--domain"), "{lost:?}");

        let next = || finish(command(&leaf, watch).args(["--domain", "vppflow"]), "").success();
        assert!(next().contains("site-a"));
        site.workers.clear();
        assert!(next().contains("site-b"));
        let (gateway, receipt) = (Client::connect(&connection).await.unwrap(), json!({"id": "r"}));
        gateway
            .publish(&"a".parse().unwrap(), "receipt", receipt.to_string().into())
            .await
            .unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_works_on_after_the_hub_has_reloaded_its_users() {
    let Some(site) = Site::start_with(HUB_SETTINGS).await else { return };
    site.dispatch("a");
    let (leaf, _) = leaf_of(&site, "operator@a").await;
    users(site.dir.path(), "add subscriber-new@a").success();
    signal(site.server.pid(), "HUP");
    await_log(site.dir.path(), "Reloaded server configuration").await;
    let run = |arguments, input| {
        finish(command(&leaf, arguments).env("VPPFLOW_DOMAIN", "vppflow"), input).success()
    };
    assert!(run("send a tick - --json", r#"{"id": "t"}"#).contains("ACCEPTED"));
    assert!(run("watch a --from-start --limit 1", "").starts_with("a-1 "));
    run("show a status", "");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_kind_that_a_role_lacks_is_named_as_such() {
    let Some(mut site) = Site::start_with(HUB_SETTINGS).await else { return };
    let (leaf, _) = leaf_of(&site, "gateway@a").await;
    let refusal = |command: &mut Command| finish(command, r#"{"id": "x"}"#).stderr;
    for (mut send, why) in [
        (site.vppflow("gateway@a", "send a award -"), "this user may not send award to a"),
        (site.vppflow("gateway@a", "send b receipt -"), "this user may not send receipt to b"),
        (command(&leaf, "send a award - --domain vppflow"), "this user may not send award to a"),
        (site.vppflow("console", "send a award -"), "may not publish to vpp.in.a.award"),
    ] {
        let said = refusal(&mut send);
        assert!(said.contains(why), "{said}");
    }
    site.workers.clear();
    let said = refusal(&mut site.vppflow("gateway@a", "send a award - --timeout 1"));
    assert!(said.contains("role may send that kind") && !said.contains("not answering"), "{said}");
}
