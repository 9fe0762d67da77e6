//! A leaf node, as at a site that has a NATS server of its own.

use std::net::SocketAddr;
use std::path::Path;
use std::time::Instant;

use vppflow_client::wire::RETRY_PAUSE;
use vppflow_runtime::local::LocalServer;

use crate::{PATIENCE, nats_server};

/// What a server needs to take leaf nodes, on a free port.
pub const HUB_SETTINGS: &str = "leafnodes { listen: \"127.0.0.1:-1\" }\n\
                                jetstream { domain: vppflow, sync_interval: always }";

fn log(dir: &Path) -> String {
    std::fs::read_to_string(dir.join("nats-server.log")).expect("a server runs there")
}

/// The port on which the server in that directory takes leaf nodes.
pub fn leaf_port(hub: &Path) -> u16 {
    let log = log(hub);
    let address =
        log.lines().find_map(|it| it.split_once("Listening for leafnode connections on "));
    address.expect("it is a hub").1.parse::<SocketAddr>().unwrap().port()
}

/// Starts a leaf node, and waits until it has joined the hub at that URL.
pub async fn start_leaf(dir: &Path, hub: &str) -> LocalServer {
    let settings = format!(
        "jetstream: false\nleafnodes {{ remotes: [{{ url: {hub:?}, compression: off }}] }}"
    );
    let program = nats_server().expect("the hub runs");
    let leaf = LocalServer::start_with(&program, dir, None, &settings).await.unwrap();
    await_log(dir, "JetStream using domains").await;
    leaf
}

/// Waits until the server in that directory has logged those words.
pub async fn await_log(dir: &Path, words: &str) {
    let started = Instant::now();
    while !log(dir).contains(words) {
        assert!(started.elapsed() < PATIENCE, "{}", log(dir));
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}
