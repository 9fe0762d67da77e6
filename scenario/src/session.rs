//! A scenario's pool while it runs: takes each step, and checks what follows.

mod clock;
mod sending;
mod way;

use std::collections::BTreeMap;
use std::time::Instant;

use nkeys::KeyPair;
use serde_json::{Value, json};
use vppflow_domain::market::Market;
use vppflow_domain::time::Timestamp;
use vppflow_pipeline::views::View;

pub use clock::wall_clock;
pub use way::Way;

use crate::matching::{Matcher, Spot};
use crate::node::{Fault, Node, Shape};
use crate::report::Stop;
use crate::step::{Action, Step};
use crate::variables::fill_kept;
use crate::workspace::Workspace;
use crate::{Scenario, body, events};
use vppflow_sim::link::LocalPlant;

pub struct Session<'a> {
    scenario: &'a Scenario,
    pub workspace: Workspace,
    pub way: Way,
    /// Nothing waits past this.
    pub until: Instant,
    market: Option<Market>,
    is_live: bool,
    /// The time that inputs get. A live pool on a server has none, and goes by the server's.
    clock: Option<Timestamp>,
    /// The keys that were made for a live pool's people, and who signs its settings.
    keys: BTreeMap<String, KeyPair>,
    admin: Option<String>,
    /// Every event so far.
    pub events: Vec<Value>,
    /// How many inputs were sent with no wait, and have no result yet.
    unanswered: usize,
    kept: BTreeMap<String, Value>,
}

/// What a step has checked, and what it has to say.
#[derive(Default)]
pub struct Tally {
    pub assertions: usize,
    pub failed: usize,
    pub details: Vec<String>,
}

impl Tally {
    fn assert(
        &mut self,
        matcher: &mut Matcher<'_>,
        check: impl FnOnce(&mut Matcher<'_>) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let before = matcher.differences.len();
        check(matcher)?;
        self.assertions += 1;
        self.failed += usize::from(matcher.differences.len() > before);
        Ok(())
    }
}

fn verdict(matcher: Matcher<'_>) -> Result<(), Stop> {
    if matcher.differences.is_empty() { Ok(()) } else { Err(Stop::Differs(matcher.differences)) }
}

impl<'a> Session<'a> {
    pub fn new(scenario: &'a Scenario, workspace: Workspace) -> Self {
        Self {
            scenario,
            workspace,
            way: Way::default(),
            until: Instant::now(),
            market: None,
            is_live: false,
            clock: None,
            keys: BTreeMap::new(),
            admin: None,
            events: Vec::new(),
            unanswered: 0,
            kept: BTreeMap::new(),
        }
    }

    pub fn take(&mut self, number: usize, step: &Step, tally: &mut Tally) -> Result<(), Stop> {
        let waits = match &step.action {
            Action::Send(input) => input.waits,
            action => !matches!(action, Action::Kill(_) | Action::Restart(..)),
        };
        if waits {
            self.settle()?;
        }
        self.tell_the_time();
        let first = match &step.action {
            Action::Send(input) => self.send(number, step, input, tally)?,
            Action::Advance(time) => self.advance(number, time, tally)?,
            Action::Look if self.events.is_empty() => {
                return Err(step
                    .place
                    .fault("Nothing has been sent, so there is nothing to check.")
                    .into());
            }
            Action::Look => 0,
            Action::Query { view, body, filter } => {
                return self.query(step, *view, body.as_ref(), filter.as_ref(), tally);
            }
            Action::Kill(roles) => {
                return roles.iter().try_for_each(|role| Ok(self.plant()?.kill(*role)?));
            }
            Action::Restart(roles, disk) => return Ok(self.plant()?.restart(roles, *disk)?),
        };
        let (events, mut matcher) = (&self.events[first..], Matcher::new(self.market.as_ref()));
        for expect in &step.expect {
            for entry in self.fill(expect)?.entries()? {
                tally.assert(&mut matcher, |it| events::check(it, entry, events))?;
            }
        }
        verdict(matcher)?;
        let kept = self.values_to_keep(step, |path| events::find(path, events))?;
        self.kept.extend(kept);
        Ok(())
    }

    fn query(
        &mut self,
        step: &Step,
        view: View,
        request: Option<&Node>,
        filter: Option<&Node>,
        tally: &mut Tally,
    ) -> Result<(), Stop> {
        let request = request.map(|it| body::to_json(&self.fill(it)?, self.market.as_ref(), None));
        let reply = self.ask(view, request.transpose()?.unwrap_or_else(|| json!({})))?;
        let mut matcher = Matcher::new(self.market.as_ref());
        tally
            .assert(&mut matcher, |it| check_refusal(it, step, reply.as_ref().err(), "a reply"))?;
        verdict(std::mem::replace(&mut matcher, Matcher::new(self.market.as_ref())))?;
        let mut spot = Spot::new(view.to_string(), reply.map_or_else(|error| error, Value::from));
        tally.details.extend(spot.value.as_array().map(|items| format!("items: {}", items.len())));
        if let Some(filter) = filter {
            let filter = self.fill(filter)?;
            tally.assert(&mut matcher, |it| it.check_at("some", &filter, &spot))?;
            spot.value = matcher.filter(&filter, &spot)?.into();
            verdict(std::mem::replace(&mut matcher, Matcher::new(self.market.as_ref())))?;
        }
        // It has one item, which is what is meant.
        if view == View::Status && spot.value.is_array() {
            spot.value = spot.value[0].take();
        }
        for expect in &step.expect {
            let expect = self.fill(expect)?;
            match &expect.shape {
                Shape::Map(entries) if !entries.is_empty() => {
                    entries.iter().try_for_each(|entry| {
                        tally
                            .assert(&mut matcher, |it| it.check_at(&entry.key, &entry.value, &spot))
                    })?
                }
                _ => tally.assert(&mut matcher, |it| it.check(&expect, &spot))?,
            }
        }
        verdict(matcher)?;
        let kept = self.values_to_keep(step, |path| Ok(spot.clone().at(path)?.value))?;
        self.kept.extend(kept);
        Ok(())
    }

    fn values_to_keep(
        &self,
        step: &Step,
        find: impl Fn(&str) -> Result<Value, String>,
    ) -> Result<Vec<(String, Value)>, Fault> {
        let mut kept = Vec::new();
        for entry in &step.keep {
            let value = find(self.fill(&entry.value)?.text()?);
            kept.push((entry.key.clone(), value.map_err(|absent| entry.place.fault(absent))?));
        }
        Ok(kept)
    }

    fn fill(&self, node: &Node) -> Result<Node, Fault> {
        fill_kept(node, &self.kept)
    }

    fn plant(&mut self) -> Result<&mut LocalPlant, Stop> {
        match &mut self.way {
            Way::Server(plant) => Ok(plant),
            Way::InProcess(_) => {
                Err(Stop::Skipped("In process there are no workers. Run it with --server.".into()))
            }
        }
    }
}

/// Holds a refusal, or its absence, against the step's `rejected`. `otherwise` is what is
/// expected without one.
fn check_refusal(
    matcher: &mut Matcher<'_>,
    step: &Step,
    refusal: Option<&Value>,
    otherwise: &str,
) -> Result<(), Fault> {
    let text = |error: &Value, field: &str| error[field].as_str().unwrap_or_default().to_owned();
    let expected = step.rejected.as_ref().map(Node::text).transpose()?;
    if refusal.map(|error| text(error, "code")).as_deref() != expected {
        let told =
            |error| format!("rejected as {}: {}", text(error, "code"), text(error, "message"));
        let plain = Node { place: step.place.clone(), shape: Shape::Bare(otherwise.into()) };
        let actual = refusal.map_or_else(|| "not rejected".into(), told);
        matcher.differs("the result", step.rejected.as_ref().unwrap_or(&plain), actual);
    }
    Ok(())
}
