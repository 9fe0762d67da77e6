//! Inputs and queries, either way, with each one and all that comes back written down.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::refusal::Code;
use vppflow_pipeline::InProcess;
use vppflow_pipeline::views::{Reply, View};
use vppflow_state::RawInput;

use super::Session;
use crate::report::Stop;
use vppflow_sim::Error;
use vppflow_sim::link::LocalPlant;
use vppflow_sim::script::Line;

/// How often a server is asked for what it is about to do.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

pub enum Way {
    InProcess(InProcess),
    Server(Box<LocalPlant>),
}

impl Default for Way {
    fn default() -> Self {
        Self::InProcess(InProcess::default())
    }
}

impl Session<'_> {
    /// Sends an input. Gives the position of its first event, if it waited for them.
    pub(super) fn publish(&mut self, kind: Kind, body: &[u8], waits: bool) -> Result<usize, Stop> {
        let (pool, kind, patience) = (&self.scenario.pool, &kind.to_string(), self.patience());
        let at = self.now().filter(|_| self.is_live);
        let input = RawInput { pool: pool.as_str(), kind, body, at };
        self.workspace.add_input(&Line::of_input(input))?;
        let events = match &mut self.way {
            Way::InProcess(pipeline) => {
                let decision = pipeline.send(input);
                Ok(decision.outputs().map(|it| it.to_cloud_event(&decision.pool)).collect())
            }
            Way::Server(plant) if waits => plant.exchange(pool, kind, body, patience),
            Way::Server(plant) => plant.publish(pool, kind, body, patience).map(|()| Vec::new()),
        };
        let events = events.map_err(|error| self.explain(error))?;
        let first = events.first().map_or(self.events.len(), |event| event.seq as usize - 1);
        if first > self.events.len() {
            self.catch_up(first)?;
        }
        self.note(events)?;
        Ok(first)
    }

    /// Every item of a view, or the refusal.
    pub(super) fn ask(
        &mut self,
        view: View,
        mut request: Value,
    ) -> Result<Result<Vec<Value>, Value>, Stop> {
        let (mut items, is_one_page) = (Vec::new(), request.get("limit").is_some());
        loop {
            let line = json!({"pool": self.scenario.pool, "query": view, "body": request});
            self.workspace.add_input(&line.to_string())?;
            let reply = self.reply(view, &request)?;
            self.workspace.add_output(&reply)?;
            let page = match Reply::<Value>::read(&reply)?.page() {
                Ok(page) => page,
                Err(refusal) => return Ok(Err(json!(refusal))),
            };
            items.extend(page.items);
            match page.next {
                Some(next) if !is_one_page => request["after"] = json!(next),
                _ => return Ok(Ok(items)),
            }
        }
    }

    /// The pool's status, asked for in passing.
    pub(super) fn status(&mut self) -> Result<Value, Stop> {
        let mut reply: Value = serde_json::from_str(&self.reply(View::Status, &json!({}))?)?;
        Ok(reply.pointer_mut("/items/0").map(Value::take).unwrap_or_default())
    }

    fn reply(&mut self, view: View, request: &Value) -> Result<String, Stop> {
        let (pool, patience) = (&self.scenario.pool, self.patience());
        let (view, body) = (&view.to_string(), request.to_string().into_bytes());
        match &mut self.way {
            Way::InProcess(pipeline) => Ok(pipeline.query(pool.as_str(), view, &body)),
            Way::Server(plant) => {
                plant.query(pool, view, body, patience).map_err(|error| self.explain(error))
            }
        }
    }

    /// Waits for the results of the inputs that were sent with no wait, and learns of whatever
    /// the workers have done for a live pool by themselves.
    pub fn settle(&mut self) -> Result<(), Stop> {
        if self.goes_by_the_server() {
            self.catch_up(usize::MAX)?;
        }
        while self.unanswered > 0 {
            self.pause(POLL_INTERVAL)?;
            self.catch_up(usize::MAX)?;
        }
        Ok(())
    }

    pub const fn has_unanswered(&self) -> bool {
        self.unanswered > 0
    }

    /// Forgets what a run that has ended was waiting for, so that `finally` does not wait too.
    pub fn begin_again(&mut self) {
        self.unanswered = 0;
        if let Way::Server(plant) = &mut self.way {
            plant.forget_signals();
        }
    }

    /// Reads the events that no wait has brought, up to that `seq`.
    pub(super) fn catch_up(&mut self, last: usize) -> Result<(), Stop> {
        let mut request = json!({});
        loop {
            let reply = Reply::<CloudEvent>::read(&self.reply(View::Events, &request)?)?;
            let page = match reply.page() {
                Ok(page) => page,
                // None of its inputs has been decided yet.
                Err(refusal) if refusal.code == Code::UnknownPool => return Ok(()),
                Err(refusal) => return Err(Stop::Error(refusal.to_string())),
            };
            self.note(page.items.into_iter().filter(|event| event.seq <= last as u64).collect())?;
            match page.next {
                Some(next) => request["after"] = json!(next),
                None => return Ok(()),
            }
        }
    }

    fn note(&mut self, events: Vec<CloudEvent>) -> Result<(), Stop> {
        let (known, mut refused) = (self.events.len() as u64, None);
        for event in events.into_iter().filter(|event| event.seq > known) {
            let line = event.to_json();
            self.workspace.add_output(&line)?;
            let json: Value = serde_json::from_str(&line)?;
            let is_the_workers = self.goes_by_the_server() && event.cause.contains("/auto-");
            if self.unanswered > 0 && event.event_type == "InputHandled" && !is_the_workers {
                self.unanswered -= 1;
                let (cause, result) = (&event.cause, &json["data"]);
                let why = result["error"]["message"].as_str().unwrap_or("It is a duplicate.");
                if result["outcome"] != "ACCEPTED" {
                    refused.get_or_insert(format!("{cause} was not accepted. {why}"));
                } else if let Some(fields) = result.get("ignored_fields") {
                    refused.get_or_insert(format!("In {cause} the pool ignored {fields}."));
                }
            }
            self.events.push(json);
        }
        refused.map_or(Ok(()), |message| Err(Stop::Error(message)))
    }

    /// Waits until `is_done` says so of the pool's status.
    pub(super) fn await_status(&mut self, is_done: impl Fn(&Value) -> bool) -> Result<(), Stop> {
        while !is_done(&self.status()?) {
            self.pause(POLL_INTERVAL)?;
        }
        Ok(())
    }

    pub(super) fn pause(&mut self, length: Duration) -> Result<(), Stop> {
        let patience = self.patience();
        self.plant()?.pause(length, patience).map_err(|error| self.explain(error))
    }

    pub(super) fn patience(&self) -> Duration {
        self.until.saturating_duration_since(Instant::now())
    }

    fn explain(&self, error: Error) -> Stop {
        match error {
            Error::Interrupted => Stop::Error("The run was interrupted.".into()),
            _ if self.patience().is_zero() => {
                Stop::Error("The deadline passed while this waited for the workers.".into())
            }
            Error::Client(vppflow_client::Error::NoWorker) => {
                Stop::Error("No worker answered. Restart one first.".into())
            }
            error => error.into(),
        }
    }
}
