//! A decision in the making.

use std::collections::BTreeSet;
use std::ops::Deref;

use vppflow_domain::digest::Digest;
use vppflow_domain::event::Event;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::Timestamp;

use crate::{Decision, Fact, Facts, Failing, PlantFact, Pool, Transition};

/// A pool that takes facts and shows them at once. Dropping it drops them all.
#[derive(Debug)]
pub struct Draft<'a> {
    pool: Pool<'a>,
    cause: String,
    time: Option<Timestamp>,
    stored_at: Option<Timestamp>,
    signer: Option<Id>,
    sender: Option<Token>,
    first_seq: u64,
    facts: Vec<Fact>,
    on_record: Option<&'a [Fact]>,
}

impl<'a> Draft<'a> {
    pub fn new(pool: Pool<'a>, cause: String, time: Option<Timestamp>) -> Self {
        let (first_seq, facts) = (pool.next_seq(), Vec::new());
        Self {
            first_seq,
            pool,
            cause,
            time,
            stored_at: None,
            signer: None,
            sender: None,
            facts,
            on_record: None,
        }
    }

    /// The same draft, for a live pool's input that the stream stored at that time.
    pub fn stored_at(self, stored_at: Option<Timestamp>) -> Self {
        Self { stored_at, ..self }
    }

    /// The same draft, for an input that the server says this NATS user sent.
    pub fn sent_by(self, sender: Option<Token>) -> Self {
        Self { sender, ..self }
    }

    pub const fn sender(&self) -> Option<&Token> {
        self.sender.as_ref()
    }

    /// The same draft, for an input that led to these facts when it was first decided.
    pub fn replaying(self, on_record: Option<&'a [Fact]>) -> Self {
        Self { on_record, ..self }
    }

    /// In an audit, the facts of the first decision. Only the planner's answers are taken from them.
    pub const fn on_record(&self) -> Option<&'a [Fact]> {
        self.on_record
    }

    /// In an audit, the first such answer on record that this draft has not used yet. Taking the
    /// planner's answers from there keeps a newer planner from making an old journal look wrong.
    pub fn recorded_answer<T>(&self, answer: impl Fn(&Event) -> Option<&T>) -> Option<&'a T> {
        let mut on_record = self.on_record?.iter().filter_map(Fact::event).filter_map(&answer);
        on_record.nth(self.events().filter_map(&answer).count())
    }

    /// What it has recorded so far. The pass reads from these what has gone stale.
    pub fn facts(&self) -> &[Fact] {
        &self.facts
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.facts.iter().filter_map(Fact::event)
    }

    /// What it has taken out or silenced, or has brought back.
    pub fn changes_of_condition(&self) -> (BTreeSet<&Id>, BTreeSet<&Token>) {
        let (mut resources, mut units) = (BTreeSet::new(), BTreeSet::new());
        for fact in self.facts.iter().filter_map(Fact::plant) {
            match fact {
                PlantFact::OutageChanged(outage)
                    if self.before().outage(&outage.of).is_some_and(|it| it.is_out())
                        != outage.is_out() =>
                {
                    match &outage.of {
                        Failing::Resource(id) => resources.insert(id),
                        Failing::Unit(_, unit) => units.insert(unit),
                    };
                }
                PlantFact::Derated { id, derating: Some(_) } => resources.extend([id]),
                PlantFact::Silenced { of, .. } => units.extend([&of.unit]),
                _ => {}
            }
        }
        (resources, units)
    }

    /// The input's time. Without one, the input is on time.
    pub const fn time(&self) -> Option<Timestamp> {
        self.time
    }

    /// The input's own time. That is earlier than [`time`](Self::time) when a live pool has seen
    /// a later one, and doing less goes by it, so that a wrong clock delays no halt and no cut.
    pub fn clock(&self) -> Option<Timestamp> {
        self.stored_at.or(self.time)
    }

    /// `<kind>/<id>` of the input.
    pub fn cause(&self) -> &str {
        &self.cause
    }

    /// The `id` of an input that has reached its handler.
    pub fn input_id(&self) -> Id {
        Id::made_of(format_args!("{}", self.cause.split_once('/').map_or("", |(_, id)| id)))
    }

    /// Whose signature on the input has been verified. Only a live pool asks for one.
    pub const fn signer(&self) -> Option<&Id> {
        self.signer.as_ref()
    }

    pub fn set_signer(&mut self, signer: Id) {
        self.signer = Some(signer);
    }

    pub fn record(&mut self, fact: impl Into<Fact>) {
        let fact = fact.into();
        self.pool.apply(&fact, self.time, &self.cause);
        self.facts.push(fact);
    }

    /// Links the facts into the pool's chain. `body` is the input's bytes.
    pub fn seal(self, body: &[u8]) -> Transition {
        let mut decision = Decision {
            pool: self.pool.id().to_owned(),
            cause: self.cause,
            time: self.time,
            input: Digest::of_bytes(body),
            first_seq: self.first_seq,
            facts: Facts::new(self.facts),
            hash: Digest::default(),
        };
        decision.hash = decision.link(self.pool.head().chain);
        Transition { changes: self.pool.close(decision.hash), decision }
    }
}

impl<'a> Deref for Draft<'a> {
    type Target = Pool<'a>;

    fn deref(&self) -> &Pool<'a> {
        &self.pool
    }
}
