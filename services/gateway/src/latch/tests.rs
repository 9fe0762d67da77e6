use serde_json::{Value, json};

use super::*;

fn halt(id: &str, units: Value) -> SignedHalt {
    let body = json!({"id": id, "action": "halt", "by": "lead", "unit_ids": units});
    SignedHalt::read(body.to_string().as_bytes(), "2026-03-15T10:00:00Z".parse().unwrap()).unwrap()
}

impl Latch {
    /// The pool has journalled a new `control`, after which these are halted.
    fn journalled(&mut self, id: &str, named: Value, halted: bool, units: &[&str]) {
        let event = json!({
            "halted": halted, "halted_units": units, "keys": [], "control_id": id, "unit_ids": named,
        });
        self.hear(serde_json::from_value(event).unwrap(), &format!("control/{id}"), true);
    }

    fn held(&self) -> String {
        ["a", "b", "c"].into_iter().filter(|it| self.hold(&it.parse().unwrap()).is_some()).collect()
    }

    fn to_tell(&self) -> Vec<&str> {
        self.untold().map(|halt| halt.id.as_str()).collect()
    }
}

#[test]
fn a_halt_holds_the_units_that_it_names_until_each_is_resumed_by_name() {
    let mut latch = Latch::default();
    assert!(latch.take(halt("h", json!(["a", "b"])), false));
    assert_eq!((latch.held().as_str(), latch.to_tell()), ("ab", vec!["h"]));
    assert!(!latch.is_in_effect(None));
    latch.journalled("h", json!(["a", "b"]), false, &["a", "b"]);
    assert_eq!((latch.held().as_str(), latch.to_tell()), ("ab", vec![]));

    latch.journalled("all", Value::Null, true, &["a", "b"]);
    assert_eq!(latch.held(), "abc");
    latch.journalled("go", Value::Null, false, &["a", "b"]);
    assert_eq!(latch.held(), "ab");
    latch.journalled("go-a", json!(["a"]), false, &["b"]);
    assert_eq!(latch.held(), "b");

    latch.take(halt("h", json!(["a", "b"])), true);
    assert_eq!(latch.held(), "b", "a replay does nothing");
}

#[test]
fn a_pool_that_may_have_forgotten_a_units_halt_is_told_again() {
    let mut latch = Latch::default();
    latch.take(halt("h", json!(["a"])), false);
    latch.journalled("h", json!(["a"]), false, &["a"]);
    let restarted: Latch = serde_json::from_value(json!(latch)).unwrap();
    assert_eq!(restarted.to_tell(), ["h"]);

    latch.journalled("other", json!(["c"]), false, &["c"]);
    latch.doubt(&"a".parse().unwrap());
    assert_eq!((latch.held().as_str(), latch.to_tell()), ("ac", vec!["h"]));
}

#[test]
fn rejected_halts_hold_until_a_resume_of_their_own_reach() {
    let mut latch = Latch::default();
    for (id, units) in [("one", json!(["a"])), ("all", Value::Null)] {
        latch.take(halt(id, units), false);
        latch.hear_rejection(id.parse().unwrap());
    }
    latch.journalled("go-b", json!(["b"]), false, &[]);
    assert_eq!((latch.held().as_str(), latch.to_tell()), ("abc", vec![]));
    latch.journalled("go", Value::Null, false, &[]);
    assert_eq!(latch.held(), "a");
    latch.journalled("go-a", json!(["a"]), false, &[]);
    assert!(!latch.holds_any());
}

#[test]
fn a_resumes_commands_are_not_refused_before_its_word_has_come() {
    let mut latch = Latch::default();
    latch.journalled("h", json!(["a", "b"]), false, &["a", "b"]);
    let refuses = |latch: &Latch| latch.hold(&"b".parse().unwrap()).unwrap().refusal.is_some();
    assert!(refuses(&latch));
    latch.await_resume();
    assert_eq!((latch.held().as_str(), refuses(&latch)), ("ab", false));
    latch.journalled("go-a", json!(["a"]), false, &["b"]);
    assert_eq!((latch.held().as_str(), refuses(&latch)), ("b", true));
}

#[test]
fn many_halts_that_no_worker_decides_free_no_unit() {
    let mut latch = Latch::default();
    latch.take(halt("first", json!(["a"])), false);
    for number in 0..100 {
        latch.take(halt(&number.to_string(), json!(["b"])), false);
    }
    assert_eq!(latch.held(), "ab");
    assert!(latch.to_tell().contains(&"first") && latch.to_tell().len() <= UNJOURNALLED_MOST);
}
