//! Every field in which two decisions differ, or two lists of events. It goes by their JSON alone.

use std::collections::{BTreeMap, VecDeque};

use serde_json::{Value, json};
use vppflow_domain::refusal::shortened;
use vppflow_state::Decision;

use super::exhibit::Published;
use super::report::Difference;

/// How much it repeats of a long text, or of an object or list that only one side has.
const VALUE_CHARS: usize = 300;

type Sink<'a> = &'a mut dyn FnMut(Difference);

/// A fact or an event.
struct Item {
    name: String,
    seq: Option<u64>,
    value: Value,
}

pub(super) fn decisions(recorded: &Decision, recomputed: &Decision, sink: Sink<'_>) {
    let label = |it: &Decision| json!({"pool": it.pool, "cause": it.cause, "time": it.time});
    fields(None, "decision", Some(&label(recorded)), Some(&label(recomputed)), sink);
    if recorded.facts.json() != recomputed.facts.json() {
        lists(&facts(recorded), &facts(recomputed), sink);
    }
}

pub(super) fn events(decision: &Decision, published: &[Published], sink: Sink<'_>) {
    let recorded: Vec<_> = (decision.outputs())
        .map(|it| (it.event.topic(), it.to_cloud_event(&decision.pool).to_json()))
        .collect();
    let recorded = recorded.iter().map(|(topic, json)| (topic.as_str(), json.as_str()));
    let published = published.iter().map(|it| (it.topic.as_str(), it.event.get()));
    if recorded.clone().eq(published.clone()) {
        return;
    }
    let mut sink =
        |it: Difference| sink(Difference { published: it.recomputed, recomputed: None, ..it });
    let items =
        [Vec::from_iter(recorded.clone().map(event)), Vec::from_iter(published.clone().map(event))];
    lists(&items[0], &items[1], &mut sink);
    // A field that is given twice hides in the parsed value, and readers differ on which counts.
    for (at, ((_, one), (_, two))) in recorded.zip(published).enumerate() {
        if one.len() != two.len() && items[0][at].value == items[1][at].value {
            fields(items[0][at].seq, "(text)", Some(&one.into()), Some(&two.into()), &mut sink);
        }
    }
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}

fn event((topic, json): (&str, &str)) -> Item {
    let mut value = parsed(json);
    if let Some(fields) = value.as_object_mut() {
        // No event has a field of this name.
        fields.insert("(topic)".into(), topic.into());
    }
    Item {
        name: value["type"].as_str().unwrap_or("event").into(),
        seq: value["seq"].as_u64(),
        value,
    }
}

/// A fact is an object whose one field has its name. An event has its `type` and `data` in that.
fn facts(decision: &Decision) -> Vec<Item> {
    let facts = match parsed(decision.facts.json()) {
        Value::Array(facts) => facts,
        other => vec![other],
    };
    let mut seq = decision.first_seq - 1;
    let item = |mut fact: Value| {
        let only = fact.as_object_mut().and_then(|it| it.iter_mut().next());
        let Some((name, value)) = only else {
            return Item { name: "fact".into(), seq: None, value: fact };
        };
        let is_plain_event = name == "event" && value.as_object().is_some_and(|it| it.len() == 2);
        match value["type"].as_str().filter(|_| is_plain_event).map(str::to_owned) {
            Some(name) => {
                seq += 1;
                Item { name, seq: Some(seq), value: value["data"].take() }
            }
            None => Item { name: name.clone(), seq: None, value: value.take() },
        }
    };
    facts.into_iter().map(item).collect()
}

/// Between the ends that they share, each item is compared with the next of its name.
fn lists(recorded: &[Item], other: &[Item], sink: Sink<'_>) {
    let is_same = |(one, two): &(&Item, &Item)| one.name == two.name && one.value == two.value;
    let start = recorded.iter().zip(other).take_while(is_same).count();
    let (recorded, other) = (&recorded[start..], &other[start..]);
    let end = recorded.iter().rev().zip(other.iter().rev()).take_while(is_same).count();
    let (recorded, other) = (&recorded[..recorded.len() - end], &other[..other.len() - end]);

    let mut unpaired: BTreeMap<&str, VecDeque<usize>> = BTreeMap::new();
    for (at, item) in other.iter().enumerate() {
        unpaired.entry(&item.name).or_default().push_back(at);
    }
    let mut paired = Vec::new();
    for item in recorded {
        let at = unpaired.get_mut(item.name.as_str()).and_then(VecDeque::pop_front);
        fields(item.seq, &item.name, Some(&item.value), at.map(|at| &other[at].value), sink);
        paired.extend(at);
    }
    let mut lacking: Vec<usize> = unpaired.into_values().flatten().collect();
    lacking.sort_unstable();
    for item in lacking.into_iter().map(|at| &other[at]) {
        fields(item.seq, &item.name, None, Some(&item.value), sink);
    }
    if !paired.is_sorted() {
        let names =
            |items: &[Item]| json!(Vec::from_iter(items.iter().map(|it| &*it.name)).join(", "));
        fields(None, "(order)", Some(&names(recorded)), Some(&names(other)), sink);
    }
}

fn fields(
    event: Option<u64>,
    path: &str,
    recorded: Option<&Value>,
    other: Option<&Value>,
    sink: Sink<'_>,
) {
    match (recorded, other) {
        _ if recorded == other => {}
        (Some(Value::Object(one)), Some(Value::Object(two))) => {
            for name in one.keys().chain(two.keys().filter(|name| !one.contains_key(*name))) {
                fields(event, &format!("{path}.{name}"), one.get(name), two.get(name), sink);
            }
        }
        (Some(Value::Array(one)), Some(Value::Array(two))) => {
            for at in (0..one.len().max(two.len())).filter(|&at| one.get(at) != two.get(at)) {
                fields(event, &format!("{path}.{at}"), one.get(at), two.get(at), sink);
            }
        }
        _ => {
            let (recorded, recomputed) = (abridged(recorded, other), abridged(other, recorded));
            sink(Difference {
                event,
                field: shortened(path, VALUE_CHARS),
                recorded,
                recomputed,
                published: None,
            });
        }
    }
}

/// A long value as text, from shortly before where it parts from the other.
fn abridged(value: Option<&Value>, other: Option<&Value>) -> Option<Value> {
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (text, other) = (as_text(value?), other.map(as_text).unwrap_or_default());
    if text.len() <= VALUE_CHARS {
        return value.cloned();
    }
    let shared = text.bytes().zip(other.bytes()).take_while(|(one, two)| one == two).count();
    let from = text.floor_char_boundary(shared.saturating_sub(VALUE_CHARS / 2));
    let start = if from > 0 { "…" } else { "" };
    Some(format!("{start}{}", shortened(&text[from..], VALUE_CHARS)).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(recorded: Value, other: Value) -> Value {
        let items = |list: &Value| -> Vec<Item> {
            let item = |it: &Value| Item {
                name: it[0].as_str().unwrap().into(),
                seq: None,
                value: it[1].clone(),
            };
            list.as_array().unwrap().iter().map(item).collect()
        };
        let mut found = Vec::new();
        lists(&items(&recorded), &items(&other), &mut |it| found.push(it));
        json!(found)
    }

    #[test]
    fn one_item_too_few_does_not_shift_the_rest() {
        let found = differences(
            json!([["a", 1], ["a", 3], ["b", 4]]),
            json!([["a", 1], ["a", 2], ["a", 3], ["b", 4]]),
        );
        assert_eq!(found, json!([{"field": "a", "recomputed": 2}]));
    }

    #[test]
    fn long_texts_are_shown_where_they_part() {
        let text = |end| json!([["a", format!("{}{end}", "x".repeat(900))]]);
        let found = differences(text("one"), text("two"));
        assert_eq!(found[0]["recorded"], format!("…{}one", "x".repeat(VALUE_CHARS / 2)));
    }

    #[test]
    fn null_absence_length_and_order_all_count() {
        let found = differences(
            json!([["a", {"x": null, "y": [1]}], ["b", 0]]),
            json!([["b", 0], ["a", {"y": [1, 2]}]]),
        );
        let expected = json!([
            {"field": "a.x", "recorded": null},
            {"field": "a.y.1", "recomputed": 2},
            {"field": "(order)", "recorded": "a, b", "recomputed": "b, a"},
        ]);
        assert_eq!(found, expected);
    }
}
