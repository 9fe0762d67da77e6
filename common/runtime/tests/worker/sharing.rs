//! Several workers: shares, roles and cover.

use futures_util::future::join_all;
use vppflow_client::{Start, Watch};
use vppflow_domain::kind::Role;

use crate::rig::{eventually, http, metric, stop, token};
use crate::toy::wish;

#[tokio::test]
async fn workers_share_the_shards_and_take_over_from_one_that_stops_or_dies() {
    let rig = rig!();
    // They start at once, and so race to make the streams.
    let mut workers = join_all(["a", "b", "c", "d"].map(|dir| rig.worker(dir))).await;
    let status = rig
        .status_when(|status| {
            let shares = status.workers.iter().map(|worker| worker.owns.len());
            let followed = status.workers.iter().map(|worker| worker.follows.len());
            shares.eq([4; 4]) && followed.sum::<usize>() == 2 * 16
        })
        .await;
    assert_eq!(status.problems, [""; 0]);
    rig.load(0..150).await;
    rig.check().await;
    for worker in &workers {
        assert!(http(worker, "/healthz").await.starts_with("HTTP/1.1 200 OK"));
        eventually(async || http(worker, "/readyz").await.ends_with("\r\n\r\nok\n").then_some(()))
            .await;
    }

    tokio::join!(rig.load(150..250), stop(workers.pop().unwrap()));
    workers.truncate(1);
    rig.load(250..350).await;
    assert_eq!(rig.check().await, 350);
    let status = rig.status_when(|status| status.workers.len() == 1).await;
    assert_eq!(status.shards.iter().map(|shard| shard.decided).sum::<u64>(), 350);
}

#[tokio::test]
async fn a_worker_for_each_role_decides_that_role_alone() {
    let rig = rig!();
    let mut workers = Vec::new();
    for role in Role::ALL {
        let alone = |config: &mut vppflow_runtime::WorkerConfig| {
            (config.roles, config.cover) = (vec![role], false);
        };
        workers.push(rig.worker_with(&role.to_string(), alone).await);
    }
    rig.load(0..200).await;
    rig.check().await;
    for worker in &workers {
        let decided = async || metric(worker, "vppflow_inputs_decided").await;
        assert_eq!(eventually(async || Some(decided().await).filter(|it| *it >= 40)).await, 40);
    }
}

#[tokio::test]
async fn a_role_that_nobody_has_is_reported_and_covered_by_those_who_may() {
    let rig = rig!();
    let bid = rig.worker_with("bid", |it| (it.roles, it.cover) = (vec![Role::Bid], false)).await;
    rig.load(0..2).await;
    let waiting = |status: &vppflow_runtime::Status| {
        Vec::from_iter(status.shards.iter().filter_map(|shard| Some(shard.next.as_ref()?.seq)))
    };
    let status = rig.status_when(|status| waiting(status) == [2]).await;
    assert!(status.problems[0].starts_with("no worker has the role award, and its inputs hold up"));

    let other = rig.worker_with("other", |config| config.roles = vec![Role::Metering]).await;
    rig.check().await;
    assert_eq!(metric(&other, r#"vppflow_covers_total{role="award""#).await, 1);
    assert_eq!(metric(&bid, "vppflow_covers_total").await, 0);
    assert_eq!(metric(&bid, r#"vppflow_role_unstaffed{role="bid"}"#).await, 0);
    let unstaffed = async || metric(&other, "vppflow_role_unstaffed").await;
    eventually(async || (unstaffed().await == 3).then_some(())).await;
}

#[tokio::test]
async fn a_quiet_pool_waits_for_one_decision_of_a_pool_that_floods_its_shard() {
    let rig = rig!();
    stop(rig.worker_with("a", |config| config.shards = Some(1)).await).await;
    for (id, pool) in std::iter::repeat_n("flood", 100).chain(["quiet"]).enumerate() {
        rig.client.publish(&token(pool), "award", wish(id, 1, 20)).await.unwrap();
    }
    let results =
        Watch { topics: vec!["result".into()], from: Start::Beginning, ..Watch::default() };
    let (mut results, _worker) = (rig.client.watch(results).await.unwrap(), rig.worker("a").await);
    for expected in [1, 101, 2, 3] {
        assert_eq!(results.next().await.unwrap().input_seq, Some(expected));
    }
    assert_eq!(rig.check().await, 101);
}
