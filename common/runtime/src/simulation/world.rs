//! Workers, the model and a clock, stepped in an order that a seed picks.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use redb::backends::InMemoryBackend;
use vppflow_client::StoredInput;
use vppflow_domain::kind::{Kind, Role};

use super::model::{LIMITS, Model, SHARDS, time};
use super::toy::{Toy, wish};
use crate::db::StateDb;
use crate::engine::{Action, Batch, Engine, Event, Job, Read, Settings};
use crate::journal::Outcome;
use crate::members::Heartbeat;

const INPUTS: u64 = 40;
/// One for each role. A list of its own keeps the seeds' runs the same when a kind is added.
const KINDS: [Kind; 5] = [Kind::Bid, Kind::Award, Kind::Execution, Kind::Metering, Kind::Decision];
/// Inputs arrive and faults happen for this long. Then the workers have the rest to finish.
const STORM: Duration = Duration::from_secs(15);
const DEADLINE: Duration = Duration::from_secs(600);
/// How long a read waits for something to read.
const READ_EXPIRY: Duration = Duration::from_secs(1);

/// What the default seeds must between them meet, in order.
pub(super) const HAZARDS: [&str; 8] = [
    "a batch outlives its sender",
    "a crash between a decision's batches",
    "a lost ack",
    "a stale owner",
    "an object",
    "cover of a stuck worker",
    "cover of an unclaimed input",
    "cover of an unstaffed role",
];

pub(super) struct World {
    random: Rng,
    now: Duration,
    pub(super) model: Model,
    nodes: Vec<Node>,
    /// What is under way, in no order.
    steps: Vec<Scheduled>,
    pub(super) met: BTreeSet<&'static str>,
}

struct Node {
    me: Heartbeat,
    store: Arc<StateDb>,
    engine: Engine,
    metrics: Arc<crate::metrics::Metrics>,
    /// Counts its starts. What an earlier life asked for is not answered.
    life: u64,
    started: Duration,
    paused_until: Duration,
}

struct Scheduled {
    node: usize,
    life: u64,
    made: Duration,
    due: Duration,
    what: Occurrence,
}

enum Occurrence {
    Do(Action),
    Tell(Event),
}

impl Node {
    fn start(me: Heartbeat, store: Option<Arc<StateDb>>, life: u64, now: Duration) -> Self {
        let store = store.unwrap_or_else(|| {
            let database = redb::Builder::new().create_with_backend(InMemoryBackend::new());
            Arc::new(StateDb::over(database.unwrap(), Path::new("memory")).unwrap())
        });
        let threads = 1 + life as usize % 2;
        let settings =
            Settings { shards: SHARDS, threads, limits: LIMITS, run_budget: Duration::MAX };
        let metrics = Arc::default();
        let engine = Engine::new(settings, me.clone(), Arc::clone(&store), Arc::clone(&metrics));
        Self { me, store, engine: engine.unwrap(), metrics, life, started: now, paused_until: now }
    }
}

impl World {
    pub(super) fn new(seed: u64, is_fenced: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let input = |seq| {
            let (events, bytes) = match random.u8(..12) {
                0 => (random.u64(14..30), 1),
                1 => (1, LIMITS.message_bytes),
                _ => (random.u64(..3), 1),
            };
            let (pool, kind) = (format!("p{}", random.u8(..5)), random.choice(KINDS).unwrap());
            let body = wish(random.u8(..30), events, bytes).into();
            StoredInput { seq, pool, kind: kind.to_string(), body, at: time(seq) }
        };
        let model = Model::new((1..=INPUTS).map(input).collect(), is_fenced);
        let has_all_roles = random.bool();
        let node = |id| {
            let mut roles: BTreeSet<Role> = random.choice(Role::ALL).into_iter().collect();
            roles.extend(Role::ALL.into_iter().filter(|_| has_all_roles));
            // Two that cover are enough for any role, though one of them may hang.
            let cover = id < 2 || random.bool();
            let me = Heartbeat { id: format!("w{id}"), roles, cover, ..Heartbeat::default() };
            Node::start(me, None, 0, Duration::ZERO)
        };
        let nodes = (0..2 + seed % 3).map(node).collect();
        Self { random, now: Duration::ZERO, model, nodes, steps: Vec::new(), met: BTreeSet::new() }
    }

    pub(super) fn play(mut self) -> Result<Self, String> {
        // Batches that are still on their way get their chance to do harm.
        while !self.model.has_every_event() || self.steps.iter().any(Scheduled::is_batch) {
            if self.now > DEADLINE {
                return Err("the workers never finished".into());
            }
            self.now += Duration::from_millis(self.random.u64(..100));
            let due = self.now.as_millis() * u128::from(INPUTS) / STORM.as_millis();
            self.model.published = (due as usize).next_multiple_of(5).min(INPUTS as usize);
            for node in 0..self.nodes.len() {
                self.advance(node)?;
            }
            let (mut due, later): (Vec<Scheduled>, _) =
                std::mem::take(&mut self.steps).into_iter().partition(|it| it.due <= self.now);
            self.steps = later;
            self.random.shuffle(&mut due);
            for step in due {
                self.take(step)?;
            }
        }
        for metrics in self.nodes.iter().map(|node| node.metrics.encode()) {
            let reasons = ["stuck", "unclaimed", "unstaffed"].map(|it| format!("reason=\"{it}\""));
            let covers = reasons.iter().zip(&HAZARDS[5..]);
            self.met.extend(covers.filter(|(reason, _)| metrics.contains(*reason)).map(|it| *it.1));
        }
        Ok(self)
    }

    /// Whether a fault with odds of one in `odds` happens.
    fn strikes(&mut self, odds: u32) -> bool {
        self.now < STORM && self.random.u32(..odds) == 0
    }

    fn seconds(&mut self, most: u64) -> Duration {
        Duration::from_millis(self.random.u64(..most * 1_000))
    }

    fn queue(&mut self, node: usize, life: u64, what: Occurrence) {
        let delay = if self.strikes(25) { self.seconds(5) } else { Duration::ZERO };
        self.steps.push(Scheduled { node, life, made: self.now, due: self.now + delay, what });
    }

    fn advance(&mut self, at: usize) -> Result<(), String> {
        let node = &mut self.nodes[at];
        if self.now >= node.paused_until {
            let life = node.life;
            for action in
                node.engine.advance(self.now - node.started).map_err(|it| it.to_string())?
            {
                self.queue(at, life, Occurrence::Do(action));
            }
        }
        Ok(())
    }

    fn take(&mut self, step: Scheduled) -> Result<(), String> {
        if self.strikes(200) {
            self.crash(step.node);
        } else if self.strikes(400) {
            let until = self.now.max(self.nodes[step.node].paused_until) + self.seconds(8);
            self.nodes[step.node].paused_until = until;
        }
        let Scheduled { node: at, life, .. } = step;
        let node = &mut self.nodes[at];
        let event = match step.what {
            Occurrence::Do(Action::Commit(batch)) => {
                self.commit(batch, life != self.nodes[at].life)?
            }
            _ if life != node.life => return Ok(()),
            _ if self.now < node.paused_until => {
                self.steps.push(Scheduled { due: node.paused_until, ..step });
                return Ok(());
            }
            Occurrence::Tell(event) => {
                node.engine.handle(event, self.now - node.started);
                return if self.random.bool() { self.advance(at) } else { Ok(()) };
            }
            Occurrence::Do(Action::Read(Read { feed, shard, after, .. })) => {
                let most = if self.strikes(30) { 0 } else { self.random.usize(1..12) };
                let (event, has_any) = self.model.read(feed, shard, after, most);
                if !has_any && most > 0 && self.now < step.made + READ_EXPIRY {
                    self.steps.push(step);
                    return Ok(());
                }
                event
            }
            Occurrence::Do(Action::Run(job)) => {
                // The first worker never hangs, so that there is one to cover.
                if at > 0 && matches!(*job, Job::Decide { .. }) && self.strikes(60) {
                    return Ok(());
                }
                job.run(&Toy).map_err(|error| error.to_string())?
            }
            Occurrence::Do(Action::Announce(heartbeat)) => {
                for peer in 0..self.nodes.len() {
                    if !self.strikes(5) {
                        let heard = Occurrence::Tell(Event::Heard(heartbeat.clone()));
                        self.queue(peer, self.nodes[peer].life, heard);
                    }
                }
                return Ok(());
            }
        };
        self.queue(at, life, Occurrence::Tell(event));
        Ok(())
    }

    fn commit(&mut self, batch: Batch, is_orphan: bool) -> Result<Event, String> {
        let lost = || Outcome::Unknown("lost".into());
        let mut outcome = match () {
            () if self.strikes(12) => lost(),
            () if self.strikes(25) => Outcome::Refused("full".into()),
            () => self.model.write(&batch.commits)?,
        };
        let is_stored = outcome == Outcome::Stored;
        let has_object = batch.commits.iter().any(|commit| commit.objects().next().is_some());
        self.note("a stale owner", outcome == Outcome::Fenced);
        self.note("a batch outlives its sender", is_stored && is_orphan);
        self.note("an object", is_stored && has_object);
        if is_stored && self.strikes(6) {
            self.note("a lost ack", true);
            outcome = lost();
        }
        Ok(Event::Committed { batch, outcome })
    }

    fn crash(&mut self, at: usize) {
        let (keeps_redb, downtime) = (self.random.u8(..4) > 0, self.seconds(4));
        let Node { me, store, life, engine, .. } = &self.nodes[at];
        let is_owing = engine.views().any(|shard| shard.position.mark.owed > 0);
        let store = keeps_redb.then(|| Arc::clone(store));
        self.nodes[at] = Node::start(me.clone(), store, life + 1, self.now + downtime);
        self.note("a crash between a decision's batches", is_owing);
    }

    fn note(&mut self, hazard: &'static str, is_met: bool) {
        self.met.extend(is_met.then_some(hazard));
    }
}

impl Scheduled {
    const fn is_batch(&self) -> bool {
        matches!(self.what, Occurrence::Do(Action::Commit(_)))
    }
}
