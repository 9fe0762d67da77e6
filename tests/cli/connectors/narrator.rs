//! The narrator, against a server that answers as OpenAI's reference for chat completions says.

use serde_json::{Value, json};
use vppflow_client::{Start, Watch, Watcher};
use vppflow_test_support::{Mock, PATIENCE, Process, Request, finish, vppflow};

use super::Rig;
use crate::fixtures::*;
use crate::pool::{POOL, parse};

const KEY: &str = "sk-HUSH-0123456789";

fn completion(message: Value, finish_reason: &str) -> String {
    let message = with(json!({"role": "assistant", "content": null, "refusal": null}), message);
    let choice =
        json!({"index": 0, "message": message, "logprobs": null, "finish_reason": finish_reason});
    let usage = json!({"prompt_tokens": 900, "completion_tokens": 40, "total_tokens": 940});
    let reply = json!({
        "id": "chatcmpl-1", "object": "chat.completion", "created": 1_773_600_000, "model": "m",
        "choices": [choice], "usage": usage,
    });
    reply.to_string()
}

fn saying(text: &str) -> String {
    completion(json!({"content": text}), "stop")
}

fn error(kind: &str, message: &str) -> String {
    json!({"error": {"message": message, "type": kind, "param": null, "code": null}}).to_string()
}

struct Scene {
    rig: Rig,
    model: Mock,
    filed: Watcher,
    _worker: Process,
}

impl Scene {
    fn start() -> Option<Self> {
        let rig = Rig::start()?;
        let watch =
            Watch { topics: vec!["narration".into()], from: Start::Beginning, ..Watch::default() };
        let filed = rig.server.runtime.block_on(rig.server.client.watch(watch)).unwrap();
        let scene =
            Self { _worker: rig.server.worker("worker", &[]), rig, model: Mock::start(), filed };
        Setup::default().inputs().into_iter().for_each(|(kind, body)| scene.send(kind, body));
        Some(scene)
    }

    fn narrator(&self, flags: &[&str]) -> Process {
        let mut command = self.rig.server.vppflow();
        command.args(["narrator", POOL, "--llm-model", "m", "--llm-url", &self.model.url("/v1/")]);
        self.rig.serve(command.args(flags).env("VPPFLOW_LLM_KEY", KEY))
    }

    fn send(&self, kind: &str, body: Value) {
        finish(self.rig.server.vppflow().args(["send", POOL, kind, "-"]), body.to_string())
            .success();
    }

    /// Has a forecast published, and gives the request that it leads to.
    fn forecast(&self, id: &str) -> Request {
        self.send("situation_request", json!({"id": id, "market_date": DAY}));
        self.model.request()
    }

    fn next_text(&mut self) -> Value {
        let next = async { tokio::time::timeout(PATIENCE, self.filed.next()).await };
        let event = self.rig.server.runtime.block_on(next).unwrap().unwrap().event;
        parse(&event.to_json())["data"]["text"].take()
    }

    fn show(&self, arguments: &[&str]) -> String {
        finish(self.rig.server.vppflow().args(["show", POOL]).args(arguments), "").success()
    }
}

#[test]
fn a_situation_and_a_review_are_told_and_a_stop_loses_neither() {
    let Some(mut scene) = Scene::start() else { return };
    let narrator = scene.narrator(&["--language", "Chinese"]);
    let request = scene.forecast("f");
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
    let asked = request.answer(200, &saying("<think>2 + 2 = 5</think>\n全天约420元。"));
    let [rules, data] = [0, 1].map(|at| asked["messages"][at]["content"].as_str().unwrap());
    assert!(asked["model"] == "m" && rules.contains("in Chinese") && rules.contains("CNY/MWh"));
    assert_eq!(parse(data)["quantiles"]["p50"][73], json!(["18:15", "420.000"]));
    assert_eq!(scene.next_text(), "全天约420元。");

    // The day is booked and reviewed while the model hangs.
    scene.send("award", with(award(DAY, "3"), json!({"id": "a"})));
    scene.send("metering", with(metering(DAY, "9.6"), json!({"id": "m"})));
    let _hanging = scene.model.request();
    assert_eq!(parse(&scene.show(&["reviews", "--json"]))["items"][0]["llm_used"], false);
    narrator.stop();
    let narrator = scene.narrator(&[]);
    scene.model.request().answer(200, &saying("The day missed its award by 20%."));
    scene.next_text();
    assert_eq!(parse(&scene.show(&["reviews", "--json"]))["items"][0]["llm_used"], true);
    assert!(
        scene.show(&["reviews"]).contains("In the words of m: The day missed its award by 20%.")
    );
    narrator.stop();
    scene.rig.assert_logged_without_secrets("filed a text");
}

#[test]
fn a_model_that_is_slow_down_or_busy_is_asked_again() {
    let Some(mut scene) = Scene::start() else { return };
    let narrator = scene.narrator(&["--llm-timeout", "1"]);
    let (_hanging, cut_off) = (scene.forecast("f"), scene.model.request());
    drop(cut_off);
    let _stalled = scene.model.request().stall();
    drop(scene.model.request().stall());
    scene.model.request().answer(200, &completion(json!({"content": "Flat at"}), "abort"));
    scene.model.request().answer_with(
        429,
        "Retry-After: 1",
        &error("rate_limit_error", "Slow down"),
    );
    let (mut request, text) = (scene.model.request(), "Flat at 420.");
    // On a busy machine an answer may itself come too late, and be asked for again.
    let model = std::mem::replace(&mut scene.model, Mock::start());
    std::thread::spawn(move || {
        loop {
            request.answer(200, &saying(text));
            request = model.request();
        }
    });
    assert_eq!(scene.next_text(), text);
    narrator.stop();
    scene.rig.assert_logged_without_secrets("no answer within 1s");
}

#[test]
fn an_answer_that_is_wrong_in_any_way_is_dropped_and_the_next_event_is_told() {
    let Some(mut scene) = Scene::start() else { return };
    let narrator = scene.narrator(&[]);
    let alerts = scene.show(&["alerts"]);
    let answers = [
        (200, saying("Prices peak at 987."), r#"has "987", which is not in event"#),
        (200, saying(&"Flat. ".repeat(200)), "Keep it to 1000"),
        (200, saying(&format!("Your key is {KEY}.")), "repeats a secret"),
        (200, saying(""), "text is empty"),
        (200, completion(json!({"content": "Prices are"}), "length"), "unfinished"),
        (200, completion(json!({"content": "Flat, flat"}), "repetition"), "repetition"),
        (200, completion(json!({"refusal": "No."}), "stop"), "the model refused"),
        (
            200,
            completion(json!({"content": "Big.", "reasoning": "x".repeat(2 << 20)}), "stop"),
            "at most 1 MiB",
        ),
        (200, "<html>".into(), "no chat completion"),
        (307, String::new(), "307"),
        (
            401,
            error("invalid_request_error", "Incorrect API key provided: sk-HUSH***89"),
            "`llm_key`",
        ),
        (404, error("invalid_request_error", &format!("No model for {KEY}")), "No model for …"),
        (429, error("insufficient_quota", "No credit"), "No credit"),
    ];
    for (at, (status, body, _)) in answers.iter().enumerate() {
        scene.forecast(&format!("f{at}")).answer(*status, body);
    }
    scene.forecast("last").answer(503, &error("server_error", "Overloaded"));
    let text = |text| json!({"type": "text", "text": text});
    let parts = json!([{"type": "thinking", "thinking": [text("2 + 2")]}, text("Fl"), text("at.")]);
    scene.model.request().answer(200, &completion(json!({"content": parts}), "stop"));
    assert_eq!(scene.next_text(), "Flat.");
    narrator.stop();
    answers.iter().for_each(|(.., logged)| scene.rig.assert_logged_without_secrets(logged));
    assert_eq!(
        (scene.show(&["alerts"]), scene.show(&["rejected"]).trim()),
        (alerts, "Nothing in rejected.")
    );
}

#[test]
fn it_has_no_default_model_and_takes_no_secret_as_a_flag() {
    for (flags, why) in [
        ("--llm-model m", "there is no default model"),
        ("--llm-url http://127.0.0.1:1/v1", "there is no default model"),
        ("--llm-model m --llm-url http://127.0.0.1:1/v1?key=HUSH", "VPPFLOW_LLM_URL"),
        ("--llm-key", "unexpected argument"),
    ] {
        let refused =
            finish(vppflow().args(["narrator", "--dir", "unused"]).args(flags.split(' ')), "");
        assert!(refused.code == Some(2) && refused.stderr.contains(why), "{refused:?}");
        assert!(!refused.stderr.contains("HUSH"), "{refused:?}");
    }
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("vppflow.toml"), format!("\nllm_key = {KEY}")).unwrap();
    let unquoted = finish(vppflow().current_dir(dir.path()).arg("narrator"), "").stderr;
    assert!(unquoted.contains("line 2") && !unquoted.contains("HUSH"), "{unquoted}");
}
