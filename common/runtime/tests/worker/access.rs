//! Finding, starting and being let into a server.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::Arc;

use tempfile::TempDir;
use vppflow_client::{Client, Connection, Error};
use vppflow_runtime::local::{LocalServer, find_server};
use vppflow_runtime::{Worker, WorkerConfig};
use vppflow_test_support::{nats_server, skip};

use crate::rig::{PATIENCE, token};
use crate::toy::{Toy, wish};

#[tokio::test]
async fn a_local_server_has_its_directory_to_itself_and_dies_with_its_handle() {
    let mut rig = rig!();
    let start = async |dir, port| {
        LocalServer::start(&rig.program, &rig.dir.path().join(dir), port)
            .await
            .unwrap_err()
            .to_string()
    };
    assert!(start("nats", None).await.contains("is in use by another process"));
    assert!(start("other", Some(rig.servers[0].port())).await.contains("address already in use"));
    rig.servers.clear();
    assert!(matches!(Client::connect(&rig.connection).await, Err(Error::NoServer { .. })));
}

#[cfg(unix)]
#[tokio::test]
async fn a_local_server_dies_with_a_parent_that_is_killed() {
    const NAME: &str = "access::a_local_server_dies_with_a_parent_that_is_killed";
    let Some(program) = nats_server() else { return };
    // This test runs itself as that parent, which waits until it is killed or left alone.
    if let Some(dir) = std::env::var_os("VPPFLOW_TEST_PARENT_DIR") {
        let server = LocalServer::start(&program, dir.as_ref(), None).await.unwrap();
        eprintln!("{}", server.url());
        std::io::stdin().lines().next();
        return;
    }
    let (dir, mut parent) =
        (TempDir::new().unwrap(), Command::new(std::env::current_exe().unwrap()));
    parent.args([NAME, "--exact", "--nocapture"]).env("VPPFLOW_TEST_PARENT_DIR", dir.path());
    parent.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut parent = parent.spawn().unwrap();
    let url = BufReader::new(parent.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    let mut socket = std::net::TcpStream::connect(url.trim_start_matches("nats://")).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.read_exact(&mut [0; 4]).unwrap();
    parent.kill().and_then(|()| parent.wait()).unwrap();
    socket.read_to_end(&mut Vec::new()).expect("the server's end closes");
}

#[cfg(unix)]
#[test]
fn a_program_that_is_no_recent_server_is_refused() {
    let dir = TempDir::new().unwrap();
    // A shell writes it, because a file that this process has open for writing cannot be run.
    let write = r#"printf '#!/bin/sh\necho nats-server: v2.12.7\n' >old && chmod +x old"#;
    assert!(Command::new("sh").args(["-c", write]).current_dir(&dir).status().unwrap().success());
    let refusal = |name| find_server(Some(&dir.path().join(name))).unwrap_err().to_string();
    assert!(refusal("old").contains("is version 2.12.7"));
    assert!(refusal("absent").contains("cannot run"));
}

#[tokio::test]
async fn credentials_let_a_client_in_and_never_show() {
    let (Some(program), dir) = (nats_server(), TempDir::new().unwrap()) else { return };
    let key = nkeys::KeyPair::new_user();
    let by_key = format!("users: [{{ nkey: {} }}]", key.public_key());
    type Grant<'a> = &'a dyn Fn(&mut Connection, &str);
    let ways: [(&str, Grant<'_>); 4] = [
        (r#"token: "s3cret""#, &|it, secret| it.token = Some(secret.into())),
        (r#"user: u, password: "s3cret""#, &|it, secret| {
            (it.user, it.password) = (Some("u".into()), Some(secret.into()));
        }),
        (r#"user: u, password: "@s3cret""#, &|it, secret| {
            it.urls[0] = it.urls[0].replace("//", &format!("//u:%40{secret}@"));
        }),
        (&by_key, &|it, secret| {
            it.nkey = Some(if secret == "s3cret" { key.seed().unwrap() } else { secret.into() });
        }),
    ];
    for (authorization, grant) in ways {
        let config = format!("authorization {{ {authorization} }}");
        let server = LocalServer::start_with(&program, dir.path(), None, &config).await.unwrap();
        let (mut right, mut wrong) = (Connection::to(server.url()), Connection::to(server.url()));
        grant(&mut right, "s3cret");
        grant(&mut wrong, "s3cret-not");
        let client = Client::connect(&right).await.unwrap();
        let refused = Client::connect(&wrong).await.unwrap_err();
        assert!(matches!(refused, Error::Unauthorized { .. }), "{refused}");
        assert!(
            !format!("{right:?} {wrong:?} {client:?} {refused} {refused:?}").contains("s3cret")
        );
    }
}

#[tokio::test]
async fn a_worker_and_a_client_work_over_mutual_tls() {
    let (Some(program), dir) = (nats_server(), TempDir::new().unwrap()) else { return };
    let arguments = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
                     -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made =
        Command::new("openssl").args(arguments.split_whitespace()).current_dir(&dir).output();
    if !made.is_ok_and(|output| output.status.success()) {
        return skip("no openssl to make a certificate").unwrap_or_default();
    }
    let (cert, key) = (dir.path().join("cert.pem"), dir.path().join("key.pem"));
    let config = format!(
        "tls {{ cert_file: {cert:?}, key_file: {key:?}, ca_file: {cert:?}, verify: true }}"
    );
    let server = LocalServer::start_with(&program, dir.path(), None, &config).await.unwrap();

    let mut connection = Connection::to(server.url());
    let untrusted = Client::connect(&connection).await.unwrap_err();
    assert!(matches!(untrusted, Error::Tls { .. }), "{untrusted}");
    (connection.tls_ca, connection.tls_cert) = (Some(cert.clone()), Some(cert));
    assert!(matches!(Client::connect(&connection).await, Err(Error::Settings(_))));
    connection.tls_key = Some(key);
    let config = WorkerConfig::new(connection.clone(), dir.path().join("worker"));
    let _worker = Worker::start(config, Arc::new(Toy)).await.unwrap();
    let client = Client::connect(&connection).await.unwrap();
    assert_eq!(client.send(&token("a"), "award", wish(1, 1, 1), PATIENCE).await.unwrap().len(), 2);
}
