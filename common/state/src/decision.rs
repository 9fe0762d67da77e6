//! One link of a pool's chain: an input's digest, its time, and the facts that it led to.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::Event;
use vppflow_domain::output::{CloudEvent, Output};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Timestamp;

use crate::{Changes, Fact, History, Pool};

/// What the journal keeps of one input.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub pool: String,
    /// `<kind>/<id>` of the input.
    pub cause: String,
    pub time: Option<Timestamp>,
    /// SHA-256 of the input's bytes.
    pub input: Digest,
    /// The `seq` of its first event.
    pub first_seq: u64,
    pub facts: Facts,
    /// See [`Decision::link`].
    pub hash: Digest,
}

/// Facts, with the very JSON that was hashed. Later releases may add fields to a fact, so the
/// chain is checked against these bytes and never against what they would print today.
#[derive(Clone, Debug)]
pub struct Facts {
    list: Vec<Fact>,
    json: Box<RawValue>,
}

/// A decision that does not follow on from the state that it was applied to.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the decision on {cause} is not the next link in the chain of pool {pool}")]
pub struct BrokenChain {
    pub pool: String,
    pub cause: String,
}

impl Decision {
    /// The hash that this decision has after `previous`.
    pub fn link(&self, previous: Digest) -> Digest {
        Digest::of_json(&serde_json::json!({
            "previous": previous,
            "pool": self.pool,
            "cause": self.cause,
            "time": self.time,
            "input": self.input,
            "facts": Digest::of_bytes(self.facts.json.get().as_bytes()),
        }))
    }

    /// The events to publish, in order. The last is the input's result.
    pub fn outputs(&self) -> impl Iterator<Item = Output> {
        let events = self.facts.list.iter().filter_map(Fact::event).cloned();
        events.zip(self.first_seq..).map(|(event, seq)| Output {
            seq,
            time: self.time,
            cause: self.cause.clone(),
            event,
        })
    }

    /// The same, each with its topic. Their data is cut out of the facts' JSON, and not written again.
    pub fn published(&self) -> impl Iterator<Item = (String, CloudEvent<&RawValue>)> {
        #[derive(Deserialize)]
        struct Written<'a> {
            #[serde(borrow)]
            event: Option<Tagged<'a>>,
        }
        #[derive(Deserialize)]
        struct Tagged<'a> {
            #[serde(borrow)]
            data: &'a RawValue,
        }
        let facts: Vec<Written<'_>> =
            serde_json::from_str(self.facts.json()).expect("they are facts");
        let events = self.outputs().zip(facts.into_iter().filter_map(|it| it.event));
        events.map(|(output, it)| (output.event.topic(), output.with_data(&self.pool, it.data)))
    }

    /// Why the input was rejected, if it was.
    pub fn refusal(&self) -> Option<&Refusal> {
        let Fact::Event(Event::InputHandled(result)) = self.facts.list.last()? else { return None };
        result.error.as_ref()
    }

    /// Why no rule decided the input, if none did: an operator had it skipped, or a handler panicked.
    pub fn interruption(&self) -> Option<&Refusal> {
        self.refusal().filter(|it| matches!(it.code, Code::Skipped | Code::InternalError))
    }

    /// Applies the recorded facts to its pool's history. Nothing is decided again.
    pub fn fold(&self, history: &dyn History) -> Result<Changes, BrokenChain> {
        let mut pool = Pool::open(&self.pool, history);
        if self.first_seq != pool.next_seq() || self.hash != self.link(pool.head().chain) {
            return Err(BrokenChain { pool: self.pool.clone(), cause: self.cause.clone() });
        }
        for fact in &self.facts.list {
            pool.apply(fact, self.time, &self.cause);
        }
        Ok(pool.close(self.hash))
    }
}

impl Facts {
    pub fn new(list: Vec<Fact>) -> Self {
        let json = serde_json::value::to_raw_value(&list);
        Self { list, json: json.expect("facts have text keys and no floats") }
    }

    pub fn list(&self) -> &[Fact] {
        &self.list
    }

    /// As the journal holds them.
    pub fn json(&self) -> &str {
        self.json.get()
    }
}

impl Serialize for Facts {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Facts {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(from)?;
        Ok(Self { list: serde_json::from_str(json.get()).map_err(de::Error::custom)?, json })
    }
}
