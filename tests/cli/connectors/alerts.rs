use std::process::Command;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use vppflow_test_support::{
    Alertmanager, Faketime, Mock, Process, WebClient, checkout, finish, program, vppflow,
};

use super::Rig;
use crate::fixtures::with;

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
fn alertmanager_ends_an_alert_whatever_the_forwarders_clock_says() {
    let Some((rig, alertmanager)) = Rig::start().zip(Alertmanager::start()) else { return };
    let Some(faketime) = Faketime::find() else { return };
    for skew in ["+30s", "-30h"] {
        let serve = || {
            let mut command = rig.server.vppflow();
            command.args(["alerts", "--alertmanager", &alertmanager.url()]);
            rig.serve(faketime.skew(&mut command, skew))
        };
        ["a", "b"].into_iter().for_each(|key| rig.alert(key, "warning", "FIRING", ""));
        let forwarder = serve();
        await_firing(&alertmanager, &["a warning", "b warning"]);
        rig.alert("a", "warning", "RESOLVED", "");
        await_firing(&alertmanager, &["b warning"]);
        forwarder.stop();

        // This end is in its first request, before it has heard Alertmanager's time.
        rig.alert("b", "warning", "RESOLVED", "");
        let forwarder = serve();
        await_firing(&alertmanager, &[]);
        forwarder.stop();
    }
}

#[test]
fn a_new_webhook_hears_once_of_what_is_firing_and_of_nothing_that_has_ended() {
    let (Some(rig), webhook) = (Rig::start(), Mock::start()) else { return };
    rig.alert("past", "critical", "FIRING", "past");
    rig.alert("still", "warning", "FIRING", "still");
    rig.alert("past", "critical", "RESOLVED", "past");
    let forwarder = rig.post_to(&webhook, "600");
    assert_eq!(webhook.request().answer(200, "")["text"], "FIRING warning shortfall in p: still");
    forwarder.stop();

    // What ends while it is away is news.
    rig.alert("brief", "info", "FIRING", "brief");
    rig.alert("brief", "info", "RESOLVED", "brief");
    let _forwarder = rig.post_to(&webhook, "600");
    let texts = std::iter::repeat_with(|| webhook.request().answer(200, "")["text"].take());
    let mut news = texts.filter(|text| text != "FIRING info shortfall in p: brief");
    assert_eq!(news.next().unwrap(), "RESOLVED info shortfall in p: brief");
}

/// A plan waits, is acknowledged, and rises twice. `then` looks after each of the four.
fn escalate(rig: &Rig, mut then: impl FnMut()) {
    let waits = json!([{"code": "proposal_waits", "figures": {"proposal": "plan-9"}}]);
    for (kind, severity, more) in [
        ("Alert", "warning", json!({})),
        ("AlertAcknowledged", "warning", json!({"by": "lead", "note": "See http://x"})),
        ("Alert", "critical", json!({"reminder": 1})),
        ("Alert", "critical", json!({"reminder": 2})),
    ] {
        let alert = json!({
            "code": "proposal_suspended", "key": "k", "severity": severity, "state": "FIRING",
            "summary": "It waits.", "reason_codes": waits,
        });
        let topic = if kind == "Alert" { "alert" } else { "alert.acknowledged" };
        rig.publish(topic, kind, Timestamp::now(), with(alert, more));
        then();
    }
}

const CONSOLE: &str = "https://console.example";
const PLAN: &str = "https://console.example/pools/p/proposals/plan-9";

#[test]
fn a_webhook_hears_of_each_reminder_and_acknowledgement_with_a_link() {
    let (Some(rig), webhook) = (Rig::start(), Mock::start()) else { return };
    let mut command = rig.server.vppflow();
    command.args(["alerts", "--per-minute", "600", "--template"]);
    command.arg(checkout().join("examples/webhook.json")).env("VPPFLOW_PUBLIC_URL", CONSOLE);
    let _forwarder = rig.serve(command.env("VPPFLOW_WEBHOOK", webhook.url("/")));
    let mut texts = Vec::new();
    escalate(&rig, || texts.push(webhook.request().answer(200, "")["text"].take()));
    let expected = [
        "FIRING warning proposal_suspended in p",
        "ACKNOWLEDGED warning proposal_suspended in p by lead (See http：//x)",
        "FIRING critical proposal_suspended in p",
        "FIRING critical proposal_suspended in p",
    ];
    assert_eq!(texts, expected.map(|it| format!("{it}: It waits. {PLAN}")));
}

#[test]
fn alertmanager_takes_each_reminder_for_a_new_alert_and_is_told_who_acknowledged() {
    let (Some(rig), Some(alertmanager)) = (Rig::start(), Alertmanager::start()) else { return };
    let flags = ["alerts", "--public-url", CONSOLE, "--alertmanager", &alertmanager.url()];
    let _forwarder = rig.serve(rig.server.vppflow().args(flags));
    let mut wanted =
        [(None, None), (None, Some("lead")), (Some("1"), None), (Some("2"), None)].into_iter();
    escalate(&rig, || {
        let wanted = wanted.next().unwrap();
        let firing = alertmanager.firing_once(|firing| {
            let [it] = firing else { return false };
            (it["labels"]["reminder"].as_str(), it["annotations"]["acknowledged_by"].as_str())
                == wanted
        });
        assert_eq!(firing[0]["generatorURL"], PLAN);
    });
}

#[test]
fn a_receiver_is_left_alone_for_as_long_as_it_asks() {
    let (Some(rig), webhook) = (Rig::start(), Mock::start()) else { return };
    let _forwarder = rig.post_to(&webhook, "600");
    rig.alert("a", "info", "FIRING", "");
    let (request, asked) = (webhook.request(), Instant::now());
    request.answer_with(429, "Retry-After: 2", "");
    webhook.request();
    assert!(asked.elapsed() >= Duration::from_secs(2));
}

#[test]
fn an_event_that_cannot_be_read_keeps_back_none_that_follow() {
    let (Some(rig), webhook) = (Rig::start(), Mock::start()) else { return };
    let lost = json!({
        "specversion": "1.0", "id": "p-0", "source": "/vppflow/p", "type": "Alert", "seq": 0,
        "cause": "tick/t", "dataref": format!("nats-object://VPP_DATA_p/{}", "0".repeat(64)),
    });
    let spoil_then_alert = |summary| {
        for body in ["no event".to_owned(), lost.to_string()] {
            let stored = rig.link.request("vpp.commit.out.p.alert", body.into());
            rig.server.runtime.block_on(stored).unwrap();
        }
        rig.alert(summary, "info", "FIRING", summary);
        format!("FIRING info shortfall in p: {summary}")
    };
    let before = spoil_then_alert("before");
    let forwarder = rig.post_to(&webhook, "600");
    assert_eq!(webhook.request().answer(200, "")["text"], before);
    let after = spoil_then_alert("after");
    assert_eq!(webhook.request().answer(200, "")["text"], after);
    forwarder.stop();
    rig.assert_logged_without_secrets("is missing or damaged");

    let watch = ["watch", "--from-start", "--limit", "1", "--durable", "w"];
    let watch = || finish(rig.server.vppflow().args(watch), "");
    let (first, second) = (watch(), watch());
    assert!(first.code == Some(1) && first.stderr.contains("passing over message 1"), "{first:?}");
    assert!(first.stdout.contains("before") && second.stdout.contains("after"), "{second:?}");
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
fn a_forwarder_is_not_ready_while_its_receiver_takes_no_alerts() {
    let (Some(rig), webhook) = (Rig::start(), Mock::start()) else { return };
    let mut command = rig.server.vppflow();
    command.args("alerts --json --attached --dir state --log error --per-minute 6000".split(' '));
    command.args(["--metrics", "127.0.0.1:0", "--template"]);
    command.arg(checkout().join("examples/webhook.json")).env("VPPFLOW_WEBHOOK", webhook.url("/"));
    let mut forwarder = Process::start(&mut command);
    let started: Value = serde_json::from_str(&forwarder.read_line()).unwrap();
    let monitor = WebClient::to(started["metrics"].as_str().unwrap());

    // Each request shows that the answer to the one before has been counted.
    rig.alert("a", "critical", "FIRING", "");
    webhook.request().answer(500, "");
    let again = webhook.request();
    assert_eq!(monitor.get("/readyz").body, "its receiver takes no alerts\n");
    assert_eq!(monitor.get("/healthz").status, 200);
    again.answer(200, "");
    rig.alert("b", "critical", "FIRING", "");
    let _unanswered = webhook.request();
    assert_eq!(monitor.get("/readyz").status, 200);
    let metrics = monitor.get("/metrics").body;
    for sample in ["requests_total 2", "requests_failed_total 1", "nats_away 0"] {
        assert!(metrics.contains(&format!("vppflow_forwarder_{sample}\n")), "{metrics}");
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
