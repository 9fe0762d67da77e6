//! Who is let in, and where passwords are found.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use futures_util::StreamExt;
use tokio::time::timeout;
use vppflow_client::{Client, Connection, Error};
use vppflow_runtime::local::LocalServer;
use vppflow_test_support::{PATIENCE, finish, nats_server};

use crate::site::{Site, users};

async fn is_refused(connection: &Connection) -> bool {
    matches!(Client::connect(connection).await, Err(Error::Unauthorized { .. }))
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_current_user_with_its_own_password_is_let_in() {
    let Some(site) = Site::start().await else { return };
    assert!(is_refused(&Connection::to(site.server.url())).await);
    let leaver = site.connection("operator@a");
    assert!(is_refused(&Connection { user: Some("admin".into()), ..leaver.clone() }).await);

    let options = async_nats::ConnectOptions::new().max_reconnects(1);
    let options = options.user_and_password("operator@a".into(), site.password("operator@a"));
    let connected = options.connect(site.server.url()).await.unwrap();
    let mut heard = connected.subscribe(">").await.unwrap();
    users(site.dir.path(), "remove operator@a").success();
    users(site.dir.path(), "add operator-desk@a").success();
    let reload = format!("kill -s HUP {}", site.server.pid());
    let reload = || finish(Command::new("sh").args(["-c", &reload]), "").success();
    reload();

    assert!(timeout(PATIENCE, heard.next()).await.unwrap().is_none(), "it is disconnected");
    assert!(is_refused(&leaver).await);
    // The first reload makes a new account, and only the second starts its imports.
    reload();
    site.send("operator-desk@a", "pool.toml");
}

#[tokio::test(flavor = "multi_thread")]
async fn any_one_user_is_enough_to_keep_strangers_out() {
    let Some(program) = nats_server() else { return };
    for user in ["worker", "admin", "subscriber@a"] {
        let (dir, config) = (tempfile::tempdir().unwrap(), "include secrets/nats/accounts.conf");
        users(dir.path(), &format!("add {user}")).success();
        let server = LocalServer::start_with(&program, dir.path(), None, config).await.unwrap();
        assert!(is_refused(&Connection::to(server.url())).await, "{user}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_password_reaches_no_log_and_no_store() {
    let Some(mut site) = Site::start_with("debug: true\ntrace: true").await else { return };
    site.workers.clear();
    site.add_worker("trace");
    site.dispatch("a");
    assert!(fs::read_to_string(site.log("worker-0")).unwrap().contains("TRACE"));
    for user in ["worker", "operator@a", "publisher@a"] {
        let mut grep = Command::new("grep");
        grep.args(["-rlF", &site.password(user), "."]).current_dir(site.dir.path());
        let found = finish(&mut grep, "").success();
        let mut files: Vec<_> = found.lines().collect();
        files.sort_by_key(|file| file.ends_with(".conf"));
        assert_eq!(files, [&format!("./secrets/{user}.env"), "./secrets/nats/accounts.conf"]);
    }
    let secrets = fs::metadata(site.dir.path().join("secrets")).unwrap();
    assert_eq!(secrets.permissions().mode() & 0o777, 0o700);
}

#[test]
fn the_script_refuses_what_would_open_the_server_and_changes_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let accounts = || fs::read_to_string(dir.path().join("secrets/nats/accounts.conf")).unwrap();
    users(dir.path(), "add worker").success();
    let before = accounts();
    for (arguments, why) in [
        ("add gateway@*", "usage"),
        ("add gateway@a.b", "usage"),
        ("add gateway@a\"", "usage"),
        ("add gateway@a\nadmin", "usage"),
        ("add admin@a", "usage"),
        ("add admin gateway", "usage"),
        ("add worker", "exists"),
        ("update admin", "usage"),
        ("remove admin", "no user admin"),
        ("remove worker", "leave no user"),
    ] {
        let refused = users(dir.path(), arguments);
        assert!(refused.code == Some(2) && refused.stderr.contains(why), "{refused:?}");
    }
    assert_eq!(accounts(), before);
    fs::write(dir.path().join("secrets/nats/accounts.conf"), "# An earlier release's").unwrap();
    users(dir.path(), "update").success();
    assert_eq!(accounts(), before);

    users(dir.path(), "add admin").success();
    users(dir.path(), "remove worker").success();
    users(dir.path(), "add worker").success();
    users(dir.path(), "remove admin").success();
    assert_ne!(accounts(), before, "no password is made twice");
}
