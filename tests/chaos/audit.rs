//! The promises, checked against what the streams and the archive hold once the workers have stopped:
//!
//! - each acknowledged input is stored where its ack said;
//! - each stored input has exactly one result;
//! - each pool's events are, byte for byte, those of `vppflow inputs | vppflow run -`;
//! - whatever the core subscriber heard is stored.

use std::collections::BTreeMap;

use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use vppflow_client::wire::names::{INPUT_SEQ, INPUTS, OUTPUTS, pool_and_kind};
use vppflow_client::wire::{Lookup, RETRY_PAUSE, Reader, Stored, header_number, objects, persist};
use vppflow_domain::digest::Digest;
use vppflow_domain::output::CloudEvent;
use vppflow_test_support::{PATIENCE, run_lines};

use crate::rig::Rig;
use crate::say;
use crate::traffic::Seen;

/// How many breaches of each promise a failure lists, and how much of an event it quotes.
const BREACHES_SHOWN: usize = 3;
const BYTES_SHOWN: usize = 160;

/// Each pool's events in order, with their data inline.
pub type Events = BTreeMap<String, Vec<String>>;

impl Rig {
    /// Waits for every result, stops the workers, and fails unless every promise was kept.
    pub fn audit(&mut self) -> Events {
        self.audit_but_for(None)
    }

    /// The same, where that pool is left out of the replay.
    pub fn audit_but_for(&mut self, excepted: Option<&str>) -> Events {
        self.settle();
        let failures = self.terminate_workers();
        let (mut inputs, mut outputs) =
            (self.stored(INPUTS, "vpp.>"), self.stored(OUTPUTS, "vpp.out.>"));
        let (mut data, is_event) =
            (BTreeMap::new(), |it: &Stored| it.subject.starts_with("vpp.out."));
        inputs.extend(self.archived(INPUTS).into_iter().map(|(seq, (message, _))| (seq, message)));
        for (seq, (event, own)) in
            self.archived(OUTPUTS).into_iter().filter(|(_, it)| is_event(&it.0))
        {
            outputs.insert(seq, event);
            data.extend(own.map(|it| (seq, it)));
        }
        let events = by_pool(outputs.values().map(|it| self.inline(it, data.remove(&it.seq))));
        let lines = self.run(&["inputs"]).success();
        let left_out = excepted.map(|pool| format!(r#"{{"pool":"{pool}","#));
        let is_kept = |line: &&str| left_out.as_ref().is_none_or(|it| !line.starts_with(it));
        let replayed = replay(lines.lines().filter(is_kept));

        let seen = self.traffic().seen();
        let breaches = [
            ("workers failed", failures),
            ("acknowledged inputs are not stored", lost_inputs(&seen, &inputs)),
            ("inputs do not have exactly one result", miscounted_results(&inputs, &outputs)),
            ("pools differ from the replay", differences(&events, &replayed, excepted)),
            ("messages were heard and not committed", uncommitted(&seen, &outputs)),
        ];
        let (acknowledged, overheard) = (seen.acknowledged.len(), seen.overheard.len());
        drop(seen);
        let mut report = String::new();
        for (what, cases) in breaches.iter().filter(|(_, cases)| !cases.is_empty()) {
            let shown = cases[..cases.len().min(BREACHES_SHOWN)].join("\n  ");
            report += &format!("\n{} {what}:\n  {shown}", cases.len());
        }
        assert!(report.is_empty(), "the audit failed:{report}");
        assert!(acknowledged > 0 && overheard > 0, "the audit had nothing to check");
        say(format_args!(
            "audited {} inputs ({acknowledged} acknowledged) and {} events ({overheard} overheard) \
             of {} pools",
            inputs.len(),
            outputs.len(),
            events.len()
        ));
        events
    }

    /// The messages on that subject, by their sequence.
    pub fn stored(&self, stream: &'static str, subject: &str) -> BTreeMap<u64, Stored> {
        let read = async {
            let last = persist(PATIENCE, || self.link.get(stream, Lookup::Last(subject))).await;
            let last = last.unwrap().map(|message| message.seq);
            let mut reader = Reader::new(&self.link, stream, vec![subject.into()], 0);
            let mut messages = BTreeMap::new();
            while messages.keys().next_back().copied() < last {
                match reader.read().await {
                    Ok(read) => messages.extend(read.into_iter().map(|it| (it.seq, it))),
                    // Each try makes a consumer, of which a server allows only so many.
                    Err(error) if error.is_passing() => tokio::time::sleep(RETRY_PAUSE).await,
                    Err(error) => panic!("{error}"),
                }
            }
            messages
        };
        self.runtime.block_on(async { timeout(PATIENCE, read).await }).expect("it can be read")
    }

    /// The event's own bytes, with those of its object in place of a `dataref`.
    fn inline(&self, message: &Stored, archived: Option<String>) -> String {
        let text = str::from_utf8(&message.body).unwrap();
        let Some(dataref) = serde_json::from_str::<CloudEvent>(text).unwrap().dataref else {
            return text.into();
        };
        let path = dataref.strip_prefix("nats-object://").and_then(|it| it.split_once('/'));
        let (bucket, name) = path.expect("it names an object");
        let fetch = async {
            let bucket = persist(PATIENCE, || objects::open(&self.link, bucket)).await.unwrap();
            let mut data = String::new();
            bucket.get(name).await.unwrap().read_to_string(&mut data).await.unwrap();
            data
        };
        let data = archived.unwrap_or_else(|| self.runtime.block_on(fetch));
        assert_eq!(Digest::of_bytes(data.as_bytes()).to_string(), name);
        text.replace(&format!(r#""dataref":"{dataref}""#), &format!(r#""data":{data}"#))
    }
}

/// What `vppflow run` makes of those lines.
pub fn replay<'a>(lines: impl IntoIterator<Item = &'a str>) -> Events {
    by_pool(run_lines(&Vec::from_iter(lines).join("\n")))
}

fn by_pool(lines: impl IntoIterator<Item = String>) -> Events {
    let mut pools = Events::new();
    for line in lines {
        let source = serde_json::from_str::<CloudEvent>(&line).unwrap().source;
        pools.entry(source.trim_start_matches("/vppflow/").into()).or_default().push(line);
    }
    pools
}

fn lost_inputs(seen: &Seen, inputs: &BTreeMap<u64, Stored>) -> Vec<String> {
    let lost = seen.acknowledged.iter().filter(|(seq, input)| {
        inputs.get(seq).is_none_or(|stored| {
            pool_and_kind(&stored.subject) != (input.pool.as_str(), &input.kind)
                || stored.body != input.body
        })
    });
    lost.map(|(seq, input)| format!("input {seq}, {} for {}", input.kind, input.pool)).collect()
}

fn miscounted_results(
    inputs: &BTreeMap<u64, Stored>,
    outputs: &BTreeMap<u64, Stored>,
) -> Vec<String> {
    let mut results: BTreeMap<u64, usize> = inputs.keys().map(|seq| (*seq, 0)).collect();
    for result in outputs.values().filter(|message| message.subject.ends_with(".result")) {
        let seq = header_number(result.headers.as_ref(), INPUT_SEQ).expect("it names its input");
        *results.entry(seq).or_default() += 1;
    }
    results.retain(|seq, count| *count != 1 || !inputs.contains_key(seq));
    results.iter().map(|(seq, count)| format!("input {seq} has {count} results")).collect()
}

fn differences(events: &Events, replayed: &Events, excepted: Option<&str>) -> Vec<String> {
    let pools = events.keys().chain(replayed.keys().filter(|pool| !events.contains_key(*pool)));
    let difference = |pool: &String| {
        let [found, expected] = [events, replayed].map(|it| it.get(pool).map_or(&[][..], |it| it));
        let at =
            (0..found.len().max(expected.len())).find(|&at| found.get(at) != expected.get(at))?;
        let [found, expected] = [found, expected].map(|it| it.get(at).map_or("none", |it| it));
        let same = found.bytes().zip(expected.bytes()).take_while(|(a, b)| a == b).count();
        let [found, expected] = [found, expected].map(|event| {
            let from = event.floor_char_boundary(same.saturating_sub(BYTES_SHOWN / 2));
            &event[from..event.floor_char_boundary(from + BYTES_SHOWN)]
        });
        Some(format!("{pool}, event {}\n    stored   {found}\n    replayed {expected}", at + 1))
    };
    pools.filter(|pool| Some(pool.as_str()) != excepted).filter_map(difference).collect()
}

/// A stale worker would say the very bytes that its successor commits, so they alone prove nothing:
/// the message must be the one that the stream holds at the sequence in its header.
fn uncommitted(seen: &Seen, outputs: &BTreeMap<u64, Stored>) -> Vec<String> {
    let strays = seen.overheard.iter().filter(|heard| {
        let stored = heard.stored_at.and_then(|seq| outputs.get(&seq));
        stored.is_none_or(|it| {
            it.subject != heard.subject || Digest::of_bytes(&it.body) != heard.body
        })
    });
    strays.map(|heard| format!("{}, said to be at {:?}", heard.subject, heard.stored_at)).collect()
}

/// How many of those events have that text in them.
pub fn count<'a>(events: impl IntoIterator<Item = &'a String>, text: &str) -> usize {
    events.into_iter().filter(|event| event.contains(text)).count()
}
