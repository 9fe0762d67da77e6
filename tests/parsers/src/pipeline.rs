//! Bodies and the whole step, queries, the journal's decisions, exports, `run`'s lines and problems.

use std::sync::LazyLock;

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::output::CloudEvent;
use vppflow_pipeline::body::Body;
use vppflow_pipeline::views::View;
use vppflow_pipeline::{InProcess, Pipeline};
use vppflow_runtime::audit::{Audit, Report};
use vppflow_sim::{problem, script};
use vppflow_state::{Decision, InMemory, Machine, RawInput};

use crate::{Parser, files, texts};

pub const PARSERS: &[Parser] = &[
    Parser { name: "body", samples: bodies, check: body, cases: 2_000 },
    Parser { name: "step", samples: steps, check: step, cases: 300 },
    Parser { name: "query", samples: queries, check: query, cases: 1_000 },
    Parser { name: "export", samples: exports, check: export, cases: 200 },
    Parser { name: "decision", samples: decisions, check: decision, cases: 1_000 },
    Parser {
        name: "lines",
        samples: || files(&["examples/first-day.jsonl"]),
        check: lines,
        cases: 100,
    },
    Parser {
        name: "problem",
        samples: || files(&["examples/problem.json"]),
        check: plan,
        cases: 300,
    },
];

const POOL: &str = "p";

/// A pool's life, with an input of every kind, each of which is accepted.
static STORY: LazyLock<Story> = LazyLock::new(Story::play);

struct Story {
    scenes: Vec<Scene>,
    end: InMemory,
}

struct Scene {
    before: InMemory,
    kind: &'static str,
    body: String,
    decision: Decision,
}

impl Story {
    fn play() -> Self {
        let (mut scenes, mut pool) = (Vec::new(), InMemory::default());
        let (mut proposal, mut forecast) = (Value::Null, 0);
        for line in include_str!("../samples/story.txt").lines() {
            let (kind, body) = line.split_once(' ').unwrap();
            let of_proposal = |field| proposal[field].as_str().unwrap_or_default();
            let body = body.replace("$proposal", of_proposal("id"));
            let body = body.replace("$digest", of_proposal("digest"));
            let (body, before) = (body.replace("$seq", &forecast.to_string()), pool.clone());
            let decision = decide(&mut pool, kind, body.as_bytes());
            assert!(is_accepted(&decision), "{kind}: {}", result(&decision));
            for output in decision.outputs() {
                match output.event.name() {
                    "ProposalCreated" => proposal = json!(output.event.data()),
                    "SituationForecast" => forecast = output.seq,
                    _ => {}
                }
            }
            scenes.push(Scene { before, kind, body, decision });
        }
        // Only a live pool takes a gateway's halt, which holds a `control` that is read like any other.
        let of_a_simulation = Kind::ALL.into_iter().filter(|&kind| kind != Kind::GatewayHalt);
        for kind in of_a_simulation.map(|kind| kind.to_string()) {
            assert!(scenes.iter().any(|scene| scene.kind == kind), "the story has no {kind}");
        }
        Self { scenes, end: pool }
    }

    /// The scenes from the one that the first byte names, and the other bytes.
    fn from<'a>(&self, bytes: &'a [u8]) -> (&[Scene], &'a [u8]) {
        let (&first, rest) = bytes.split_first().unwrap_or((&0, &[]));
        (&self.scenes[usize::from(first) % self.scenes.len()..], rest)
    }

    fn samples(&self, text: fn(&Scene) -> String) -> Vec<Vec<u8>> {
        (0..)
            .zip(&self.scenes)
            .map(|(at, scene)| [&[at], text(scene).as_bytes()].concat())
            .collect()
    }
}

/// The pool of the story, when it has its people and resources, and no more.
pub fn new_pool() -> InMemory {
    STORY.scenes[2].before.clone()
}

/// Any input gets one result and no `internal_error`, and its record can be read and folded.
pub fn decide(pool: &mut InMemory, kind: &str, body: &[u8]) -> Decision {
    let step = Pipeline.step(pool, RawInput { pool: POOL, kind, body, at: None });
    assert_eq!(step.decision.interruption(), None, "{kind}");
    let results = step.decision.outputs().filter(|output| output.event.name() == "InputHandled");
    assert_eq!(results.count(), 1);

    let record = serde_json::to_string(&step.decision).unwrap();
    let recorded: Decision = serde_json::from_str(&record).unwrap();
    assert_eq!(printed(&recorded), printed(&step.decision));
    pool.commit(recorded.fold(pool).unwrap());
    recorded
}

fn printed(decision: &Decision) -> Vec<String> {
    decision.outputs().map(|output| output.to_cloud_event(&decision.pool).to_json()).collect()
}

pub fn result(decision: &Decision) -> Value {
    json!(decision.outputs().last().unwrap().event.data())
}

fn is_accepted(decision: &Decision) -> bool {
    result(decision)["outcome"] == "ACCEPTED"
}

fn bodies() -> Vec<Vec<u8>> {
    texts(STORY.scenes.iter().map(|scene| &scene.body))
}

/// serde_json is the judge of what is JSON. It refuses a number that no float can hold.
fn body(bytes: &[u8]) -> bool {
    let Ok(body) = Body::read(bytes) else { return false };
    let (value, _) = body.signable();
    match serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
        Ok(theirs) => assert!(is_alike(&value, &theirs), "{value} is not {theirs}"),
        Err(error) => assert!(error.to_string().starts_with("number out of range"), "{error}"),
    }
    true
}

fn is_alike(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_alike(a, b))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().eq(theirs.keys()) && ours.iter().all(|(key, it)| is_alike(it, &theirs[key]))
        }
        (Value::String(text), Value::Number(_)) => {
            serde_json::from_str::<Value>(text).is_ok_and(|it| it == *theirs)
        }
        (Value::Number(ours), Value::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        _ => ours == theirs,
    }
}

fn steps() -> Vec<Vec<u8>> {
    STORY.samples(|scene| scene.body.clone())
}

/// What is accepted may break only what comes later, so the story goes on from it to every view.
fn step(bytes: &[u8]) -> bool {
    let (scenes, body) = STORY.from(bytes);
    let mut pool = scenes[0].before.clone();
    if !is_accepted(&decide(&mut pool, scenes[0].kind, body)) {
        return false;
    }
    for scene in &scenes[1..] {
        decide(&mut pool, scene.kind, scene.body.as_bytes());
    }
    for view in View::ALL {
        ask(&pool, view, request(view).to_string().as_bytes());
    }
    true
}

/// With what the view needs.
fn request(view: View) -> Value {
    let approval = STORY.scenes.iter().find(|scene| scene.kind == "decision").unwrap();
    let proposal = &serde_json::from_str::<Value>(&approval.body).unwrap()["proposal_id"];
    match view {
        View::Day | View::Baselines | View::PowerForecasts => json!({"market_date": "2026-03-15"}),
        View::Lineage | View::Trace => json!({"proposal_id": proposal}),
        View::ToolCalls => json!({"seq": 12}),
        View::Cards => json!({"audience": "TRADING_DESK"}),
        View::EnvelopeTrial => json!({"envelope": {
            "proposal_type": "BID", "timescales": ["DAY_AHEAD"], "bounds": {"max_total_mw": "5"},
        }}),
        View::ResourceDay => json!({"resource_id": "b"}),
        View::Statements | View::Settlements => json!({"month": "2026-03"}),
        _ => json!({}),
    }
}

fn ask(pool: &InMemory, view: View, body: &[u8]) -> Value {
    let reply = Pipeline.query(pool, POOL, &view.to_string(), body);
    let reply: Value = serde_json::from_str(&reply).unwrap();
    assert!(reply["items"].is_array() != reply["error"].is_object(), "{reply}");
    assert_ne!(reply["error"]["code"], "internal_error");
    reply
}

/// For each view, the request for its second page of one item.
fn queries() -> Vec<Vec<u8>> {
    let sample = |(at, view)| {
        let mut request = request(view);
        request["limit"] = json!(1);
        request["after"] = ask(&STORY.end, view, request.to_string().as_bytes())["next"].take();
        request["reversed"] = json!(false);
        [&[at], request.to_string().as_bytes()].concat()
    };
    (0..).zip(View::ALL).map(sample).collect()
}

/// A page and the one after it are together a page of twice the length.
fn query(bytes: &[u8]) -> bool {
    let (&first, body) = bytes.split_first().unwrap_or((&0, &[]));
    let view = View::ALL[usize::from(first) % View::ALL.len()];
    let page = ask(&STORY.end, view, body);
    let Some(items) = page["items"].as_array() else { return false };
    if let (true, Ok(request)) = (page["next"].is_string(), serde_json::from_slice::<Value>(body)) {
        let with = |field: &str, value| {
            let mut request = request.clone();
            request[field] = value;
            ask(&STORY.end, view, request.to_string().as_bytes())["items"].take()
        };
        let further = with("after", page["next"].clone());
        let both = [&items[..], further.as_array().unwrap()].concat();
        assert_eq!(json!(both), with("limit", json!(2 * items.len())));
    }
    true
}

fn decisions() -> Vec<Vec<u8>> {
    STORY.samples(|scene| serde_json::to_string(&scene.decision).unwrap())
}

/// A record folds only if it says what it said.
fn decision(bytes: &[u8]) -> bool {
    let (scenes, record) = STORY.from(bytes);
    let Ok(read) = serde_json::from_slice::<Decision>(record) else { return false };
    let is_the_same = read.facts.json() == scenes[0].decision.facts.json()
        && json!(read) == json!(scenes[0].decision);
    assert_eq!(read.fold(&scenes[0].before).is_ok(), is_the_same);
    true
}

/// How much of the story the sample export has.
const EXPORTED: usize = 4;

fn exports() -> Vec<Vec<u8>> {
    let record = |(seq, Scene { kind, body, decision, .. }): (u64, &Scene)| {
        let published = decision.outputs().map(|output| {
            let (topic, event) =
                (json!(output.event.topic()), output.to_cloud_event(POOL).to_json());
            format!(r#"{{"topic":{topic},"event":{event}}}"#)
        });
        let input = json!({"kind": kind, "at": "2026-03-14T00:00:00Z", "body": {"text": body}});
        // Not by way of a `Value`, which would sort the fields that were hashed.
        let (decision, published) =
            (serde_json::to_string(decision).unwrap(), Vec::from_iter(published).join(","));
        let fields = format!(r#""input":{input},"decision":{decision},"published":[{published}]"#);
        format!("{{\"record\":{{\"input_seq\":{seq},{fields}}}}}\n")
    };
    let header = json!({"format": "vppflow-audit", "version": 1, "pool": POOL});
    let records = String::from_iter((1..).zip(&STORY.scenes[..EXPORTED]).map(record));
    let end = json!({"end": {"records": EXPORTED, "waiting": 0}});
    let export = format!("{header}\n{records}{end}");
    assert!(audit(export.as_bytes()).unwrap().passed);
    texts([export])
}

fn audit(export: &[u8]) -> Option<Report> {
    let audit = Audit { machine: &Pipeline, pool: &POOL.parse().unwrap(), heads: &[] };
    audit.of_export(export, "export".as_ref()).ok()
}

/// An export passes only with a head of the true chain.
fn export(bytes: &[u8]) -> bool {
    let Some(report) = audit(bytes) else { return false };
    if report.passed && report.records > 0 {
        assert_eq!(report.head, STORY.scenes[report.records as usize - 1].decision.hash);
    }
    report.records == EXPORTED as u64
}

fn lines(bytes: &[u8]) -> bool {
    let run = |lines: &[u8]| {
        let mut out = Vec::new();
        let first_error = script::run(lines, &mut out).unwrap();
        (String::from_utf8(out).unwrap(), first_error.is_none())
    };
    let (out, is_read) = run(bytes);
    for line in out.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        assert_ne!(line["data"]["error"]["code"], "internal_error", "{line}");
        if line["seq"].is_u64() {
            serde_json::from_str::<CloudEvent>(&line.to_string()).unwrap().event().unwrap();
        }
    }
    // Any bytes have a line that gives the pipeline exactly them.
    for body in [bytes, bytes.split(|&byte| byte == b'\n').next().unwrap_or_default()] {
        let input = RawInput { pool: POOL, kind: "pool", body, at: None };
        let (out, _) = run(script::Line::of_input(input).as_bytes());
        assert_eq!(Vec::from_iter(out.lines()), printed(&InProcess::default().send(input)));
    }
    is_read
}

fn plan(bytes: &[u8]) -> bool {
    problem::solve(bytes).inspect(|solved| drop(json!(solved.plan))).is_ok()
}
