//! One worker: every input gets its result, whatever it holds and however the worker got its state.

use redb::ReadableTable;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use vppflow_client::wire::Lookup;

use crate::rig::{PATIENCE, failure, metric, stop, token};
use crate::toy::wish;

#[tokio::test]
async fn a_restart_resumes_and_an_empty_directory_is_rebuilt() {
    let rig = rig!();
    let worker = rig.worker("a").await;
    rig.load(0..100).await;
    rig.check().await;
    let id = worker.id().to_owned();
    stop(worker).await;

    rig.load(100..200).await;
    let worker = rig.worker("a").await;
    rig.check().await;
    assert_eq!((worker.id(), metric(&worker, "vppflow_inputs_folded").await), (&*id, 0));
    stop(worker).await;

    rig.load(200..300).await;
    let worker = rig.worker("b").await;
    assert_eq!(rig.check().await, 300);
    assert_eq!(metric(&worker, "vppflow_inputs_folded").await, 200);
}

#[tokio::test]
async fn a_damaged_redb_is_set_aside_and_rebuilt() {
    let rig = rig!();
    let file = rig.dir.path().join("a/state.redb");
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[..512].fill(0x55),
        // Still valid JSON, so only a checksum can tell.
        |bytes| {
            let found = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(b"xxxxx"));
            found.collect::<Vec<_>>().into_iter().for_each(|at| bytes[at] = b'y');
        },
    ];
    let mut worker = rig.worker("a").await;
    for (damage, first) in damages.into_iter().zip([0, 40, 80]) {
        rig.load(first..first + 40).await;
        rig.check().await;
        stop(worker).await;
        let mut bytes = std::fs::read(&file).unwrap();
        damage(&mut bytes);
        std::fs::write(&file, bytes).unwrap();
        worker = rig.worker("a").await;
        std::fs::remove_file(file.with_extension("redb.damaged")).unwrap();
    }
    rig.load(120..160).await;
    assert_eq!(rig.check().await, 160);
}

#[tokio::test]
async fn a_failure_of_storage_stops_the_worker_and_decides_nothing() {
    let rig = rig!();
    let worker = rig.worker("a").await;
    rig.send("a", wish(1, 1, 1)).await;
    stop(worker).await;
    // The pages are sound, so this shows only when a rule reads the record.
    let database = redb::Database::open(rig.dir.path().join("a/state.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    let mut records =
        transaction.open_table(redb::TableDefinition::<&[u8], &[u8]>::new("records")).unwrap();
    let key = records.last().unwrap().unwrap().0.value().to_vec();
    records.insert(key.as_slice(), b"not a record".as_slice()).unwrap();
    drop(records);
    transaction.commit().unwrap();
    drop(database);

    let worker = rig.worker("a").await;
    rig.client.publish(&token("a"), "award", wish(1, 1, 1)).await.unwrap();
    assert!(matches!(failure(worker).await, vppflow_runtime::Error::Storage { .. }));
    let _rebuilt = rig.worker("b").await;
    assert_eq!(rig.check().await, 2);
}

#[tokio::test]
async fn no_input_that_the_server_takes_stops_a_worker() {
    let rig = rig!();
    let worker = rig.worker("a").await;
    let (long_pool, long_kind) =
        ("p".repeat(3_000) + ".award", "a.".to_owned() + &"k".repeat(3_000));
    let plain: &[u8] = b"NATS/1.0\r\n\r\n";
    let odd: [(&[u8], &[u8], Vec<u8>); 15] = [
        (b"a.award", plain, Vec::new()),
        (b"*.award", plain, wish(1, 1, 1)),
        (b"a.*", plain, wish(2, 1, 1)),
        (b"a.>", plain, wish(3, 1, 1)),
        (long_pool.as_bytes(), plain, wish(4, 1, 1)),
        (long_kind.as_bytes(), plain, wish(5, 1, 1)),
        ("机组.\u{1}".as_bytes(), plain, wish(6, 1, 1)),
        ("a\u{3000}b.award".as_bytes(), plain, wish(7, 1, 1)),
        (b"\xff\xfe.award", plain, wish(8, 1, 1)),
        (b"a.award", b"NATS/1.0 408 Request Timeout\r\n\r\n", Vec::new()),
        (b"a.award", b"NATS/1.0\r\nno colon\r\n\r\n", wish(9, 1, 1)),
        (b"a.award", b"NATS/1.0\r\nName: \xff\r\n\r\n", wish(10, 1, 1)),
        (b"a.award", b"NATS/1.0\r\nVpp-Parts: 9\r\nVpp-Input-Seq: 1\r\n\r\n", wish(11, 1, 1)),
        ("机组.award".as_bytes(), plain, vec![1; (1 << 20) - plain.len()]),
        (b"a.award", plain, wish(12, 1, 1)),
    ];
    // No client library sends these, so they are written to the socket as they are.
    let socket = TcpStream::connect(("127.0.0.1", rig.servers[0].port())).await.unwrap();
    let mut socket = BufReader::new(socket);
    socket
        .write_all(b"CONNECT {\"headers\":true,\"verbose\":false}\r\nSUB ack 1\r\n")
        .await
        .unwrap();
    for (subject, headers, body) in &odd {
        let sizes = format!(" ack {} {}\r\n", headers.len(), headers.len() + body.len());
        let message =
            [b"HPUB vpp.in.", *subject, sizes.as_bytes(), headers, body, b"\r\n"].concat();
        socket.write_all(&message).await.unwrap();
        let mut line = String::new();
        while !line.starts_with('{') {
            line.clear();
            socket.read_line(&mut line).await.unwrap();
        }
        assert!(!line.contains("error"), "{}: {line}", subject.escape_ascii());
    }
    assert_eq!(rig.check().await, odd.len());
    let status = rig.status_when(|_| true).await;
    assert!(status.shards.iter().all(|shard| shard.waiting == 0));
    stop(worker).await;
    let _rebuilt = rig.worker("b").await;
    rig.send("a", wish(13, 1, 1)).await;
    assert_eq!(rig.check().await, odd.len() + 1);
}

#[tokio::test]
async fn a_decision_larger_than_a_message_or_a_batch_arrives_whole() {
    let rig = rig!();
    let worker = rig.worker("a").await;
    let large = rig.send("big", wish("large", 1, 3 << 20)).await;
    assert!(large[0].dataref.is_none() && large[0].data.as_ref().unwrap().get().len() > 3 << 20);
    let stored = rig.link.get("VPP_OUT", Lookup::Last("vpp.out.big.alert")).await.unwrap().unwrap();
    assert!(String::from_utf8_lossy(&stored.body).contains("\"nats-object://VPP_DATA_big/"));
    assert_eq!(rig.send("big", wish("many", 2_500, 10)).await.len(), 2_501);
    stop(worker).await;

    let _rebuilt = rig.worker("b").await;
    rig.send("big", wish("after", 1, 10)).await;
    assert_eq!(rig.check().await, 3);
    let status = rig.status_when(|_| true).await;
    let streams: Vec<_> = status.storage.iter().map(|storage| &storage.stream).collect();
    assert_eq!(streams, ["VPP_IN", "VPP_OUT", "OBJ_VPP_DATA_big"]);
}

#[tokio::test]
async fn a_query_reflects_every_result_before_it_on_any_worker() {
    let rig = rig!();
    let _workers = [rig.worker("a").await, rig.worker("b").await, rig.worker("c").await];
    for round in 0..3 {
        for pool in (0..40).map(|pool| format!("pool-{pool}")) {
            rig.send(&pool, wish(round, 0, 0)).await;
            let ids = rig.client.query(&token(&pool), "ids", Vec::new(), PATIENCE).await.unwrap();
            assert_eq!(ids, ["0", "0,1", "0,1,2"][round]);
        }
    }
}
