//! A worker that is killed in the middle of the demo's inputs loses and doubles nothing.

use serde_json::Value;
use vppflow_client::{Start, Watch};
use vppflow_test_support::{PATIENCE, Server, run_lines};

use crate::pool::parse;

/// Kills the worker while it has inputs before it, and starts another in `dir`.
fn kill_and_restart_in(dir: &str) {
    let Some(server) = Server::start() else { return };
    let (_, inputs) = crate::demo::play(["--in-process"]);
    let expected = run_lines(&inputs);
    let lines: Vec<Value> = inputs.lines().map(parse).collect();
    let (pool, client) = ("demo".parse().unwrap(), &server.client);
    let publish = |lines: &[Value]| {
        for line in lines {
            let body = line["body"].to_string().into();
            server
                .runtime
                .block_on(client.publish(&pool, line["kind"].as_str().unwrap(), body))
                .unwrap();
        }
    };

    let first = server.worker("first", &["--shards", "2"]);
    let watch = client.watch(Watch { from: Start::Beginning, ..Watch::default() });
    let mut watcher = server.runtime.block_on(watch).unwrap();
    let mut events = Vec::new();
    let mut read_up_to = |count: usize| {
        while events.len() < count {
            let next = async { tokio::time::timeout(PATIENCE, watcher.next()).await };
            events.push(server.runtime.block_on(next).unwrap().unwrap().event.to_json());
        }
    };
    let (before, after) = lines.split_at(lines.len() * 2 / 3);
    publish(&before[..before.len() / 2]);
    read_up_to(expected.len() / 5);
    publish(&before[before.len() / 2..]);
    first.signal("KILL");
    assert_eq!(first.wait().code(), None);
    publish(after);

    let second = server.worker(dir, &[]);
    read_up_to(expected.len());
    assert_eq!(events, expected);

    let status =
        server.runtime.block_on(client.query(&pool, "status", Vec::new(), PATIENCE)).unwrap();
    let undisturbed = run_lines(&format!(r#"{inputs}{{"pool": "demo", "query": "status"}}"#)).pop();
    assert_eq!(Some(status), undisturbed);
    second.stop();
}

#[test]
fn with_its_directory() {
    kill_and_restart_in("first");
}

#[test]
fn without_its_directory() {
    kill_and_restart_in("empty");
}
