//! What holds of any work, on seeded random traces.

use fastrand::Rng;
use serde_json::{Value, json};
use vppflow_domain::evidence::CompletionStatus;
use vppflow_trace::{Naming, Trace, audit, decode};

use crate::work::Step::*;
use crate::work::*;

fn steps(random: &mut Rng) -> Vec<Step> {
    let step = |random: &mut Rng| {
        let exit = i64::from(random.u8(..5) == 0);
        match random.u8(..8) {
            0..3 => Write(BID, exit),
            3 => Write("/desk/笔记 \"1\".txt", exit),
            4 => Shell("echo ./check.sh \\", exit),
            _ => Shell(CHECK, exit),
        }
    };
    (0..random.usize(..7)).map(|_| step(random)).collect()
}

#[track_caller]
fn check_round_trip(trace: &Trace) {
    let text = trace.to_string();
    let again = decode(&text, &Naming::default()).unwrap_or_else(|error| panic!("{error}: {text}"));
    assert_eq!((&again, again.to_string()), (trace, text));
}

#[test]
fn the_same_work_has_the_same_completion_in_every_form_and_survives_writing() {
    let mut verified = 0;
    for seed in 0..300 {
        let steps = steps(&mut Rng::with_seed(seed));
        let completions = every_form(&steps).map(|given| {
            let trace = read(&given);
            check_round_trip(&trace);
            audit(&trace, &required(), None).recomputed
        });
        assert!(completions.iter().all(|it| *it == completions[0]), "seed {seed}: {completions:?}");

        // Of these steps, the last write or check must be a check that passed.
        let last = steps.iter().rfind(|step| matches!(step, Write(..) | Shell(CHECK, _)));
        let is_done =
            matches!(last, Some(Shell(_, 0))) && steps.iter().any(|it| matches!(it, Write(BID, 0)));
        assert_eq!(completions[0].status == CompletionStatus::Verified, is_done, "seed {seed}");
        verified += usize::from(is_done);
    }
    assert!((30..270).contains(&verified), "{verified}");
}

/// Puts an odd value somewhere, or drops, doubles or swaps the items of a list.
fn mangle_value(value: &mut Value, random: &mut Rng) {
    let odd = [
        json!(null),
        json!(-1),
        json!(1e300),
        json!(""),
        json!("call-1"),
        json!([[]]),
        json!({}),
        json!(true),
    ];
    match value {
        Value::Array(items) if !items.is_empty() => {
            let (one, other) = (random.usize(..items.len()), random.usize(..items.len()));
            match random.u8(..8) {
                0 => drop(items.remove(one)),
                1 => items.insert(other, items[one].clone()),
                2 => items.swap(one, other),
                _ => mangle_value(&mut items[one], random),
            }
        }
        Value::Object(fields) if !fields.is_empty() && random.u8(..8) > 0 => {
            let at = random.usize(..fields.len());
            mangle_value(fields.values_mut().nth(at).unwrap(), random);
        }
        _ => *value = random.choice(odd).unwrap(),
    }
}

fn mangle_text(text: &str, random: &mut Rng) -> String {
    let mut letters: Vec<_> = text.chars().map(String::from).collect();
    let at = random.usize(..letters.len());
    let odd = ["", "\"", "\\", "\\n", "\\ud800", "{", "]", ",", "9", "\n", "é", "\0"];
    match random.choice(odd).filter(|_| random.u8(..10) > 0) {
        Some(letter) => letters[at] = letter.into(),
        None => letters.truncate(at),
    }
    letters.concat()
}

#[test]
fn a_mangled_trace_is_refused_or_read_and_never_a_panic() {
    let (mut taken, mut refused) = (0, 0);
    for seed in 0..600 {
        let random = &mut Rng::with_seed(seed);
        let steps = steps(random);
        for mut given in every_form(&steps).into_iter().chain([json!(lines(&typed(&steps)))]) {
            (0..random.u8(..3)).for_each(|_| mangle_value(&mut given, random));
            let text = given.to_string();
            let text = if random.bool() { mangle_text(&text, random) } else { text };
            let Ok(trace) = decode(&text, &Naming::default()) else {
                refused += 1;
                continue;
            };
            check_round_trip(&trace);
            let found = audit(&trace, &required(), None).recomputed;
            assert!(!found.can_complete || found.evidence_ids.len() == 2, "seed {seed}");
            taken += 1;
        }
    }
    assert!(taken > 500 && refused > 500, "{taken} and {refused}");
}
