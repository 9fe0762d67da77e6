//! The checks on each record, in order.

use serde_json::value::RawValue;
use vppflow_domain::digest::Digest;
use vppflow_state::{Changes, Decision, Fact, Head, History, Pool, RawInput, Stored, key_of};

use super::chain::Chain;
use super::exhibit::{Exhibit, Input};
use super::report::{Difference, Fault, Interrupted, Place, Report};
use super::scratch::Scratch;
use super::{Audit, compare};
use crate::Error;

const SEQ_MOST: u64 = u64::MAX / 2;

pub(super) struct Examiner<'a> {
    audit: Audit<'a>,
    chain: Chain,
    /// The fold of the recorded facts, and never of the recomputed ones: a record is judged by what
    /// the journal says came before it.
    state: Scratch<'a>,
    report: Report,
}

impl<'a> Examiner<'a> {
    pub(super) fn new(audit: Audit<'a>) -> Result<Self, Error> {
        let (state, report) =
            (Scratch::new(audit.pool.as_str())?, Report::new(audit.pool, audit.heads));
        Ok(Self { audit, chain: Chain::default(), state, report })
    }

    pub(super) const fn records(&self) -> u64 {
        self.report.records
    }

    pub(super) fn examine(&mut self, exhibit: Exhibit) -> Result<(), Error> {
        self.report.records += 1;
        let input_seq = Some(exhibit.input_seq).filter(|seq| *seq < u64::MAX);
        let place = |cause| Place { record: self.report.records, input_seq, cause };
        let decision = match exhibit.decision.as_deref().map(parse) {
            Some(Ok(decision)) => decision,
            lost => {
                let place = place(exhibit.cause());
                match lost {
                    Some(Err(cause)) => self.lose(Fault::Unreadable, &place, format!("Its decision cannot be read: {cause}.")),
                    _ if exhibit.input.is_some() => self.lose(Fault::Dropped, &place, "The input is stored, and the journal has no readable decision on it in its place."),
                    _ => self.lose(Fault::EventsDiffer, &place, "Events were published that belong to no input and no decision."),
                }
                return Ok(());
            }
        };
        let place = place(Some(decision.cause.clone()));
        let events = decision.facts.list().iter().filter(|it| matches!(it, Fact::Event(_))).count();
        self.report.events += events as u64;
        let is_reordered = self.chain.link(&decision, events as u64, &place, &mut self.report);
        if let Some(refusal) = decision.interruption() {
            let (code, message) = (refusal.code, refusal.message.clone());
            self.report.note(Interrupted { at: place.clone(), code, message });
        }

        let previous = self.number_from(decision.first_seq)?;
        // On a server, the input and the events of a decision that comes late have gone by.
        if exhibit.input.is_some() || !is_reordered {
            match &exhibit.input {
                Some(input) => self.recompute(&decision, input, &place)?,
                None => self.report.find(
                    Fault::InputMissing,
                    Some(&place),
                    "Its input is not stored, so it cannot be recomputed.",
                ),
            }
            let message = "The events that were published are not the journal's.";
            compare::events(
                &decision,
                &exhibit.published,
                &mut listing(&mut self.report, Fault::EventsDiffer, &place, message),
            );
        }
        self.fold(Decision { hash: decision.link(previous), ..decision }, &place)
    }

    /// Counts a record of which nothing can be read.
    pub(super) fn pass_over(&mut self, cause: &str) {
        self.report.records += 1;
        self.lose(
            Fault::Unreadable,
            &Place { record: self.report.records, ..Place::default() },
            cause,
        );
    }

    pub(super) fn incomplete(&mut self, message: String) {
        self.report.find(Fault::ExportIncomplete, None, message);
    }

    pub(super) fn finish(mut self, waiting: u64) -> Report {
        self.chain.finish(&mut self.report);
        self.report.findings.sort_by_key(|it| it.at.as_ref().map_or(u64::MAX, |at| at.record));
        self.report.waiting = waiting;
        self.report
    }

    fn lose(&mut self, fault: Fault, place: &Place, message: impl Into<String>) {
        self.report.find(fault, Some(place), message);
        self.chain.lose_one();
    }

    /// Has the state number its next event as the record does, or one lost record would change the
    /// id of every later proposal. Gives the hash that the state ends in.
    fn number_from(&mut self, first_seq: u64) -> Result<Digest, Error> {
        let head = self.state.read(|history| Pool::open("", history).head().clone())?;
        let (head, seq) = (head.map_err(Error::Internal)?, first_seq - 1);
        let chain = head.chain;
        if head.seq != seq {
            let head = Head::wrap(Head { seq, ..head }.into());
            self.state.commit(Changes::from([(key_of::<Head>(&()), Some(head))]), 0)?;
        }
        Ok(chain)
    }

    fn recompute(
        &mut self,
        recorded: &Decision,
        input: &Input,
        place: &Place,
    ) -> Result<(), Error> {
        let Audit { machine, pool, .. } = self.audit;
        let (body, at) = (input.body.bytes(), Some(input.at));
        let digest = Digest::of_bytes(body);
        if digest != recorded.input {
            let message = format!(
                "Its input has the digest {digest}, and it was decided on {}.",
                recorded.input
            );
            self.report.find(Fault::InputChanged, Some(place), message);
        }
        let input = RawInput { pool: pool.as_str(), kind: &input.kind, body, at };
        let replay = |history: &dyn History| {
            let recomputed = machine.replay(history, input, recorded).decision;
            (machine.is_by_earlier_rules(history, recorded, &recomputed), recomputed)
        };
        match self.state.read(replay)? {
            // A record that was lost may have been the one that named the rules.
            Ok((true, recomputed)) if !self.chain.has_gaps() => {
                let mut differs = false;
                compare::decisions(recorded, &recomputed, &mut |it| {
                    differs |= !machine.is_wording(&it.field, true)
                });
                if differs {
                    self.report.note_earlier_rules(place);
                }
            }
            Ok((by_earlier_rules, recomputed)) => {
                let message = "Its input leads to another decision than the recorded one.";
                let mut list = listing(&mut self.report, Fault::DecisionDiffers, place, message);
                compare::decisions(recorded, &recomputed, &mut |difference| {
                    if !machine.is_wording(&difference.field, by_earlier_rules) {
                        list(difference);
                    }
                });
            }
            Err(panic) => {
                let message =
                    format!("It cannot be recomputed from the records before it: {panic}.");
                self.report.find(Fault::DecisionDiffers, Some(place), message);
            }
        }
        Ok(())
    }

    fn fold(&mut self, decision: Decision, place: &Place) -> Result<(), Error> {
        let folded =
            self.state.read(|history| decision.fold(history).map_err(|it| it.to_string()))?;
        match folded.flatten() {
            Ok(changes) => self.state.commit(changes, decision.facts.json().len())?,
            Err(cause) => {
                let message = format!("Its facts do not fit the records before it: {cause}.");
                self.report.find(Fault::Unreadable, Some(place), message);
            }
        }
        Ok(())
    }
}

fn parse(json: &RawValue) -> Result<Decision, String> {
    let decision: Decision = serde_json::from_str(json.get()).map_err(|cause| cause.to_string())?;
    // Within this range, counting on from it cannot overflow.
    match decision.first_seq {
        1..=SEQ_MOST => Ok(decision),
        seq => Err(format!("no event has the seq {seq}")),
    }
}

/// Takes differences, and makes a finding of them if there is any.
fn listing<'a>(
    report: &'a mut Report,
    fault: Fault,
    place: &'a Place,
    message: &'a str,
) -> impl FnMut(Difference) + 'a {
    let mut message = Some(message);
    move |difference| {
        if let Some(message) = message.take() {
            report.find(fault, Some(place), message);
        }
        report.detail(difference);
    }
}
