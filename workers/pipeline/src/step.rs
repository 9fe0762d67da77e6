//! Every input gets exactly one result, as its last event.

mod edition;
mod gateway_halt;
mod names;
mod route;
mod signed;
mod spelling;
mod typos;
mod wording;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use vppflow_approval::{autonomy, clock, deadlines, halt_keys};
use vppflow_domain::event::{AlertCode, Event, InputHandled, Outcome, Severity};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::kind::{CONSOLE, Kind, kind_and_sender};
use vppflow_domain::reason;
use vppflow_domain::refusal::{Code, Refusal, quoted};
use vppflow_domain::settings::{Mode, Settings};
use vppflow_domain::signature::Signature;
use vppflow_domain::time::Timestamp;
use vppflow_state::{
    Decision, Draft, Fact, History, Pool, RawInput, Transition, alerts, answerable,
};

use self::names::Name;
use self::signed::Signed;
use crate::body::Body;
use crate::pass;

pub(crate) use edition::excuses as is_by_earlier_rules;
pub(crate) use spelling::YUAN_FIELDS;
pub(crate) use wording::is_wording;

/// Hands a body to its kind's handler, and gives the fields that were not read.
type Route = fn(&mut Draft<'_>, Kind, Body<'_>) -> Result<Vec<String>, Refusal>;

/// An input, and as much of what every input has as could be read.
struct Arrival<'a> {
    history: &'a dyn History,
    input: RawInput<'a>,
    kind: String,
    sender: Option<Token>,
    id: Option<Id>,
    time: Option<Timestamp>,
    is_live: bool,
    /// In an audit, the facts that it led to the first time.
    on_record: Option<&'a [Fact]>,
}

type Detached<'a> = Result<Signed<'a>, Refusal>;

pub fn step(history: &dyn History, input: RawInput<'_>) -> Transition {
    Arrival::unread(history, input).step_through(route::route)
}

pub fn skip(history: &dyn History, input: RawInput<'_>, reason: &str) -> Transition {
    let refusal = Refusal::because(Code::Skipped, format!("An operator had it skipped: {reason}"))
        .remedy("If it is still needed, send it again once the cause is mended.");
    Arrival::unread(history, input).reject(refusal)
}

/// An input that was skipped might stop an audit too, and a panic may have been mended since. So
/// those are rejected again for the recorded reason, which leaves what follows from it to check.
pub fn replay(history: &dyn History, input: RawInput<'_>, recorded: &Decision) -> Transition {
    let on_record = Some(recorded.facts.list());
    let mut arrival = Arrival { on_record, ..Arrival::unread(history, input) };
    match recorded.interruption().cloned() {
        None => arrival.step_through(route::route),
        Some(refusal) if refusal.code == Code::Skipped => arrival.reject(refusal),
        Some(refusal) => {
            // Its id and its time were read before its handler ran.
            let kind = arrival.kind.parse().ok();
            drop(catch_unwind(AssertUnwindSafe(|| arrival.read(kind))));
            arrival.reject(refusal)
        }
    }
}

impl<'a> Arrival<'a> {
    fn unread(history: &'a dyn History, input: RawInput<'a>) -> Self {
        let pool = Pool::open(input.pool, history);
        let is_live = pool.is_live();
        // Servers' clocks differ, and a live pool's time does not go back by itself.
        let time = if is_live { input.at.max(pool.output(pool.head().seq).time) } else { None };
        let (kind, sender) = kind_and_sender(input.kind);
        let kind = answerable(kind).into_owned();
        Self { history, input, kind, sender, id: None, time, is_live, on_record: None }
    }

    fn step_through(mut self, route: Route) -> Transition {
        // A draft is dropped whole, so a panic leaves nothing half done.
        match catch_unwind(AssertUnwindSafe(|| self.decide(route))) {
            Ok(Ok(step)) => step,
            Ok(Err(refusal)) => self.reject(refusal),
            Err(panic) => self.reject(fault(panic.as_ref())),
        }
    }

    fn decide(&mut self, route: Route) -> Result<Transition, Refusal> {
        let kind = self.kind.parse::<Kind>();
        let read = self.read(kind.as_ref().ok().copied());
        let kind = kind.map_err(|_| unknown_kind(&self.kind))?;
        let (id, body, signed) = read?;
        let mut pool = self.draft();
        let exists = pool.get::<Settings>(&()).is_some();
        if kind != Kind::Pool && !exists {
            return Err(unknown_pool(pool.id()));
        }

        let name = Name::of(kind, &id, &body, signed.as_ref().and_then(|it| it.as_ref().ok()));
        if name.is_duplicate(&pool, &body)? {
            return Ok(self.conclude(pool, Outcome::Duplicate, None, Vec::new()));
        }
        if let Some(signed) = signed {
            let now = pool.clock().expect("a live pool's inputs have a time");
            let signer = signed?.verify(&pool, kind, &body, now)?;
            if let Some(ahead) = pool.time().filter(|_| clock::is_ahead(&pool)) {
                pool = self.draft_at(Some(now));
                clock::set_back(&mut pool, ahead);
            }
            if kind.may_be_signed() {
                vppflow_safety::check_signer(&pool.settings(), kind, &signer, "signature.by")?;
            }
            pool.set_signer(signer);
        }

        if exists && (self.is_live || kind == Kind::Tick) {
            pass::let_time_pass(&mut pool);
        }
        let ignored_fields = route(&mut pool, kind, body)?;
        if !exists && self.is_live {
            pass::let_time_pass(&mut pool);
        }
        pass::bring_up_to_date(&mut pool);
        if !(self.is_live && kind == Kind::Tick) {
            name.use_up(&mut pool);
        }
        for subject in [self.alert_subject(), format!("{kind}/-")] {
            alerts::resolve(&mut pool, AlertCode::InputRejected, subject);
        }
        Ok(self.conclude(pool, Outcome::Accepted, None, ignored_fields))
    }

    /// A fault in the signature is kept for later: a duplicate is one whatever its signature.
    fn read(
        &mut self,
        kind: Option<Kind>,
    ) -> Result<(Id, Body<'a>, Option<Detached<'a>>), Refusal> {
        let mut body = Body::read(self.input.body)?;
        let creates = kind == Some(Kind::Pool) && self.draft().get::<Settings>(&()).is_none();
        if creates && body.peek("mode") == Ok(Some(Mode::Live)) {
            (self.is_live, self.time) = (true, self.input.at);
        }
        let is_signed = self.is_live && kind.is_some_and(|kind| self.is_to_be_signed(kind, &body));
        let signed = is_signed.then(|| Signed::detach(&mut body));
        body.discard("signature");

        let (id, received_at) = (body.take::<Id>("id"), body.take::<Timestamp>("received_at"));
        self.id = id.clone().unwrap_or(None);
        if !self.is_live {
            self.time = received_at.clone().unwrap_or(None);
        }
        let id = id?.ok_or_else(|| {
            Refusal::at(Code::MissingField, "id", "is missing")
                .remedy("Give every input an id, so that sending it twice does no harm.")
        })?;
        received_at?;
        if self.is_live && self.time.is_none() {
            return Err(Refusal::because(
                Code::MissingField,
                "A live pool's inputs have the stream's time",
            )
            .remedy("Give the line an `at`."));
        }
        Ok((id, body, signed))
    }

    /// Whether a live pool takes it only with a good signature. Release 0.1.0 read none on what
    /// machines send.
    fn is_to_be_signed(&self, kind: Kind, body: &Body<'_>) -> bool {
        let has_one = || body.peek::<Signature>("signature").map_or(true, |it| it.is_some());
        kind.is_signed()
            || (kind.may_be_signed()
                && (self.is_from_a_console() || (has_one() && edition::is_current(&self.draft()))))
    }

    fn is_from_a_console(&self) -> bool {
        self.sender.as_ref().is_some_and(|it| it.as_str() == CONSOLE)
    }

    fn reject(&self, refusal: Refusal) -> Transition {
        let mut pool = self.draft();
        let is_fault = refusal.code == Code::InternalError;
        if is_fault {
            autonomy::suspend_for_a_fault(&mut pool);
        }
        // A narrator that is wrong pages nobody, nor does acknowledging what has just resolved.
        let is_harmless =
            self.kind.parse() == Ok(Kind::Narration) || refusal.code == Code::UnknownAlert;
        if is_fault || !is_harmless {
            let severity = if is_fault { Severity::Critical } else { Severity::Warning };
            let reasons = [reason::input_rejected(self.cause(), refusal.code, &refusal)];
            alerts::raise(
                &mut pool,
                AlertCode::InputRejected,
                self.alert_subject(),
                severity,
                reasons,
            );
        }
        self.conclude(pool, Outcome::Rejected, Some(refusal), Vec::new())
    }

    fn conclude(
        &self,
        mut pool: Draft<'_>,
        outcome: Outcome,
        error: Option<Refusal>,
        ignored_fields: Vec<String>,
    ) -> Transition {
        if pool.is_live() && edition::is_current(&pool) {
            clock::watch(&mut pool);
            halt_keys::announce(&mut pool);
        }
        if pool.is_live() {
            deadlines::note_answer(&mut pool, self.input);
            deadlines::set_alarm(&mut pool);
        }
        let (kind, id) = (self.kind.clone(), self.id.clone());
        let signed_by = pool.signer().filter(|_| edition::is_current(&pool)).cloned();
        let result = InputHandled { kind, id, outcome, error, ignored_fields, signed_by };
        pool.record(Event::InputHandled(result));
        pool.seal(self.input.body)
    }

    fn draft(&self) -> Draft<'a> {
        self.draft_at(self.time)
    }

    fn draft_at(&self, time: Option<Timestamp>) -> Draft<'a> {
        let mut pool = Draft::new(Pool::open(self.input.pool, self.history), self.cause(), time)
            .stored_at(self.input.at.filter(|_| self.is_live))
            .sent_by(self.sender.clone())
            .replaying(self.on_record);
        edition::adopt(&mut pool);
        pool
    }

    /// A person who tries again does so under a new id, so any later success of theirs will do. So
    /// does a gateway, in every interval.
    fn alert_subject(&self) -> String {
        use Kind::{Acknowledgement, Control, Decision, Telemetry};
        let is_tried_anew = self.is_from_a_console()
            || matches!(self.kind.parse(), Ok(Decision | Control | Acknowledgement | Telemetry));
        if is_tried_anew { format!("{}/-", self.kind) } else { self.cause() }
    }

    fn cause(&self) -> String {
        format!("{}/{}", self.kind, self.id.as_ref().map_or("-", Id::as_str))
    }
}

fn unknown_kind(kind: &str) -> Refusal {
    let kinds = Kind::ALL.map(|kind| kind.to_string()).join(", ");
    Refusal::because(Code::UnknownKind, format!("{} is not a kind of input", quoted(kind)))
        .remedy(format!("End the subject in one of {kinds}."))
}

pub(crate) fn unknown_pool(pool: &str) -> Refusal {
    Refusal::because(Code::UnknownPool, format!("There is no pool {}", quoted(pool)))
        .remedy("Check the name, or send its `pool` input first.")
}

fn fault(panic: &(dyn Any + Send)) -> Refusal {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Refusal::because(Code::InternalError, format!("A fault in vppflow stopped this input: {text}"))
        .remedy("The pool's envelopes are suspended, and plans in force go on. Please report it.")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use vppflow_state::InMemory;

    use super::*;

    fn send(history: &mut InMemory, route: Route, kind: &str, body: Value) -> Vec<Event> {
        let body = body.to_string();
        let input = RawInput { pool: "p", kind, body: body.as_bytes(), at: None };
        let step = Arrival::unread(history, input).step_through(route);
        // An audit comes to the same, though its handlers do not panic.
        assert_eq!(replay(history, input, &step.decision).decision.hash, step.decision.hash);
        history.commit(step.changes);
        step.decision.outputs().map(|output| output.event).collect()
    }

    #[test]
    fn a_panic_rejects_the_input_suspends_the_envelopes_and_leaves_nothing_else() {
        let history = &mut InMemory::default();
        let people = json!([{"id": "lead", "kind": "HUMAN", "roles": ["ops-lead"]}]);
        send(
            history,
            route::route,
            "pool",
            json!({"id": "p", "mode": "SIMULATION", "people": people}),
        );
        let scope =
            json!({"proposal_type": "BID", "timescales": ["DAY_AHEAD"], "resource_set": "p"});
        let envelope =
            json!({"id": "e", "scope": scope, "bounds": {}, "approval": {"approved_by": ["lead"]}});
        send(history, route::route, "envelope", envelope);

        let half_done: Route = |pool, kind, body| {
            route::route(pool, kind, body)?;
            panic!("out of its depth")
        };
        let request = json!({"id": "r", "market_date": "2026-03-15"});
        let events = send(history, half_done, "bid_request", request.clone());
        let names: Vec<_> = events.iter().map(Event::name).collect();
        assert_eq!(names, ["EnvelopeSuspended", "Alert", "Alert", "InputHandled"]);
        let Event::InputHandled(InputHandled { error: Some(error), .. }) = &events[3] else {
            panic!("{events:?}")
        };
        assert_eq!(error.code, Code::InternalError);
        assert!(error.message.contains("out of its depth"));

        let again = send(history, route::route, "bid_request", request);
        assert!(again.iter().any(|event| matches!(event, Event::ProposalSuspended(_))));
    }
}
