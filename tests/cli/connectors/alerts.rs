use std::process::Command;

use jiff::Timestamp;
use serde_json::{Value, json};
use vppflow_test_support::{Alertmanager, Mock, Process, checkout, finish, program, vppflow};

use super::Rig;

impl Rig {
    fn alert(&self, key: &str, severity: &str, state: &str, summary: &str) {
        let alert = json!({
            "code": "shortfall", "key": key, "severity": severity, "state": state,
            "summary": summary,
        });
        self.publish("alert", "Alert", Timestamp::now(), alert);
    }

    fn forward_to(&self, alertmanager: &str) -> Process {
        self.serve(self.server.vppflow().args(["alerts", "--alertmanager", alertmanager]))
    }

    fn post_to(&self, webhook: &Mock, per_minute: &str) -> Process {
        let mut command = self.server.vppflow();
        command.args(["alerts", "p", "--per-minute", per_minute, "--template"]);
        command.arg(checkout().join("examples/webhook.json"));
        self.serve(command.env("VPPFLOW_WEBHOOK", webhook.url("/HUSH?key=HUSH")))
    }
}

/// Waits until exactly these fire, each as its key and severity.
#[track_caller]
fn await_firing(alertmanager: &Alertmanager, wanted: &[&str]) -> Vec<Value> {
    alertmanager.firing_once(|firing| {
        let label = |alert: &Value, name: &str| alert["labels"][name].as_str().unwrap().to_owned();
        let name = |alert: &Value| format!("{} {}", label(alert, "key"), label(alert, "severity"));
        let mut names: Vec<_> = firing.iter().map(name).collect();
        names.sort();
        names == wanted
    })
}

#[test]
fn alertmanager_has_what_fires_and_ends_what_resolves() {
    let (Some(rig), Some(alertmanager)) = (Rig::start(), Alertmanager::start()) else { return };
    rig.alert("past", "critical", "FIRING", "");
    rig.alert("past", "critical", "RESOLVED", "");
    rig.alert("a", "warning", "FIRING", "\"储能\" <b>");
    let forwarder = rig.forward_to(&alertmanager.url());
    let alert = await_firing(&alertmanager, &["a warning"]).remove(0);
    let labels = json!({"alertname": "shortfall", "severity": "warning", "pool": "p", "key": "a"});
    assert_eq!(alert["labels"], labels);
    assert_eq!(alert["annotations"]["summary"], "\"储能\" <b>");

    rig.alert("a", "critical", "FIRING", "");
    rig.alert("b", "unheard-of", "FIRING", "");
    await_firing(&alertmanager, &["a critical", "b unheard-of"]);
    rig.alert("b", "unheard-of", "RESOLVED", "");
    await_firing(&alertmanager, &["a critical"]);
    forwarder.stop();

    // An Alertmanager that has forgotten everything is told again, with no new event.
    let alertmanager = Alertmanager::start().unwrap();
    let _forwarder = rig.forward_to(&alertmanager.url());
    await_firing(&alertmanager, &["a critical"]);
    rig.alert("a", "critical", "RESOLVED", "");
    await_firing(&alertmanager, &[]);
}

#[test]
fn an_end_that_alertmanager_missed_reaches_it_after_a_crash() {
    let (Some(rig), Some(alertmanager)) = (Rig::start(), Alertmanager::start()) else { return };
    rig.alert("a", "warning", "FIRING", "");
    let forwarder = rig.forward_to(&alertmanager.url());
    await_firing(&alertmanager, &["a warning"]);
    forwarder.stop();

    let down = Mock::start();
    rig.alert("a", "warning", "RESOLVED", "");
    let forwarder = rig.forward_to(&down.url("/"));
    down.request().answer(503, "");
    assert_eq!(down.request().path, "/api/v2/alerts");
    drop(forwarder);
    let _forwarder = rig.forward_to(&alertmanager.url());
    await_firing(&alertmanager, &[]);
}

#[test]
fn a_webhook_that_was_down_hears_of_everything_in_one_message() {
    let (Some(rig), webhook) = (Rig::start(), Mock::start()) else { return };
    let forwarder = rig.post_to(&webhook, "600");
    rig.alert("first", "info", "FIRING", "\"@channel\"");
    let single = json!({"text": "FIRING info shortfall in p: \"＠channel\""});
    assert_eq!(webhook.request().answer(200, r#"{"errcode": 130101, "url": "HUSH"}"#), single);
    assert_eq!(webhook.request().answer(200, "ok"), single);

    for n in 0..30 {
        rig.alert(&format!("k{n}"), if n == 29 { "critical" } else { "warning" }, "FIRING", "x");
    }
    let is_whole = |body: &Value| {
        let head = "30 alerts: 30 shortfall firing\nFIRING critical shortfall in p: x\n";
        body["text"].as_str().unwrap().starts_with(head)
    };
    while !is_whole(&webhook.request().answer(500, "")) {}
    drop(forwarder);

    let webhook = Mock::start();
    let forwarder = rig.post_to(&webhook, "600");
    assert!(is_whole(&webhook.request().answer(200, r#"{"errcode": 0}"#)));
    rig.alert("first", "info", "RESOLVED", "y");
    assert_eq!(webhook.request().answer(200, "")["text"], "RESOLVED info shortfall in p: y");
    forwarder.stop();
    rig.assert_logged_without_secrets("error 130101");
}

#[test]
fn a_secret_in_a_flag_or_no_receiver_is_wrong_usage() {
    for (flags, cause) in [
        (["--alertmanager", "http://ops:HUSH@127.0.0.1"], "VPPFLOW_ALERTMANAGER"),
        (["--template", "webhook.json"], "name one receiver"),
    ] {
        let refused = finish(vppflow().arg("alerts").args(flags), "");
        assert!(refused.code == Some(2) && refused.stderr.contains(cause), "{refused:?}");
        assert!(!refused.stderr.contains("HUSH"));
    }
}

#[test]
fn the_prometheus_rules_fire_when_they_should() {
    let Some(promtool) = program(&["promtool"]) else { return };
    let mut command = Command::new(promtool);
    command.args(["test", "rules", "prometheus-rules.test.yml"]);
    let tested = finish(command.current_dir(checkout().join("deploy")), "");
    assert_eq!(tested.code, Some(0), "{tested:?}");
}
