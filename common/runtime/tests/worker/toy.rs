//! A machine whose every result depends on its pool's history, and its replay with no runtime.

use std::collections::BTreeMap;

use serde::Deserialize;
use vppflow_client::StoredInput;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{Alert, AlertCode, AlertState, Event, InputHandled, Outcome, Severity};
use vppflow_state::{
    Draft, Fact, Firing, History, InMemory, Machine, Order, Pool, RawInput, Transition, UsedName,
    answerable,
};

/// Each pool's events, as subject and JSON.
pub type Events = BTreeMap<String, Vec<(String, String)>>;

#[derive(Debug)]
pub struct Toy;

/// What an input asks for. A body that is not this is echoed in an event, and rejected.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wish {
    id: String,
    events: u64,
    /// The size of each event, or of a query's reply.
    bytes: usize,
}

impl Machine for Toy {
    fn step(&self, history: &dyn History, input: RawInput<'_>) -> Transition {
        let Ok(wish) = serde_json::from_slice::<Wish>(input.body) else {
            return self.skip(
                history,
                input,
                &format!("{:?}", String::from_utf8_lossy(input.body)),
            );
        };
        let cause = format!("{}/{}", input.kind, wish.id);
        let mut pool = Draft::new(Pool::open(input.pool, history), cause, input.at);
        if pool.get::<UsedName>(&wish.id).is_some() {
            return conclude(pool, input, Outcome::Duplicate);
        }
        pool.record(Fact::NameUsed { name: wish.id, content: Digest::of_bytes(input.body) });
        for _ in 0..wish.events {
            alert(&mut pool, "x".repeat(wish.bytes));
        }
        conclude(pool, input, Outcome::Accepted)
    }

    fn skip(&self, history: &dyn History, input: RawInput<'_>, reason: &str) -> Transition {
        let cause = format!("{}/", input.kind);
        let mut pool = Draft::new(Pool::open(input.pool, history), cause, input.at);
        alert(&mut pool, reason.to_owned());
        conclude(pool, input, Outcome::Rejected)
    }

    fn query(&self, history: &dyn History, pool: &str, _: &str, body: &[u8]) -> String {
        let wish: Wish = serde_json::from_slice(body).unwrap_or_default();
        let used = Pool::open(pool, history).scan::<UsedName>(.., Order::Ascending, usize::MAX);
        let ids: Vec<String> = used.into_iter().map(|(id, _)| id).collect();
        ids.join(",") + &" ".repeat(wish.bytes)
    }
}

/// Raises and resolves a few alerts in turn, which writes records and removes them.
fn alert(pool: &mut Draft<'_>, summary: String) {
    let key = (pool.next_seq() % 5).to_string();
    let is_firing = pool.get::<Firing>(&key).is_some();
    let state = if is_firing { AlertState::Resolved } else { AlertState::Firing };
    let (code, severity) = (AlertCode::Shortfall, Severity::Info);
    pool.record(Event::Alert(Alert {
        code,
        key,
        severity,
        state,
        summary,
        reason_codes: Vec::new(),
        reminder: None,
    }));
}

fn conclude(mut pool: Draft<'_>, input: RawInput<'_>, outcome: Outcome) -> Transition {
    let firing = pool.scan::<Firing>(.., Order::Ascending, 3).into_iter().map(|(key, _)| key);
    let used = pool.scan::<UsedName>(.., Order::Descending, 2).into_iter().map(|(id, _)| id);
    let ignored_fields = firing.chain(used).chain([pool.head().chain.to_string()]).collect();
    let kind = input.kind.to_owned();
    pool.record(Event::InputHandled(InputHandled {
        kind,
        id: None,
        outcome,
        error: None,
        ignored_fields,
        signed_by: None,
    }));
    pool.seal(input.body)
}

pub fn wish(id: impl ToString, events: u64, bytes: usize) -> Vec<u8> {
    serde_json::json!({ "id": id.to_string(), "events": events, "bytes": bytes }).to_string().into()
}

/// The events that these inputs must lead to.
pub fn replay(inputs: &[StoredInput]) -> Events {
    let (mut histories, mut events) = (BTreeMap::<String, InMemory>::new(), Events::new());
    for input in inputs {
        let pool = answerable(&input.pool).into_owned();
        let history = histories.entry(pool.clone()).or_default();
        let raw =
            RawInput { pool: &pool, kind: &input.kind, body: &input.body, at: Some(input.at) };
        let Transition { decision, changes } = Toy.step(history, raw);
        history.commit(changes);
        events.entry(pool.clone()).or_default().extend(decision.outputs().map(|output| {
            (
                format!("vpp.out.{pool}.{}", output.event.topic()),
                output.to_cloud_event(&pool).to_json(),
            )
        }));
    }
    events
}
