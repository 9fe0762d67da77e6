//! The halts that a gateway knows of. A unit gets no permit while the pool is halted, or it is.

mod units;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use vppflow_domain::event::ControlChanged;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::Failure;
use vppflow_domain::settings::PersonKey;

use self::units::UnitHalts;
use crate::held::Hold;
use crate::signed_halt::SignedHalt;
use vppflow_connector::Error;
use vppflow_connector::db::{Change, ServiceDb};

const KEY: &str = "latch";
/// More than this at once add nothing, so the oldest is dropped.
const UNJOURNALLED_MOST: usize = 16;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Latch {
    pub(crate) keys: Vec<PersonKey>,
    /// What the pool last said of itself.
    is_pool_halted: bool,
    /// Carried out here, and not yet seen in the pool's journal.
    unjournalled: Vec<SignedHalt>,
    /// The latest halt that no resume has followed. It outlasts a pool that forgets or rejects it.
    unresumed: Option<Unresumed>,
    /// Whether the pool may have forgotten that halt.
    #[serde(skip)]
    is_in_doubt: bool,
    /// A resume's commands have come, and the word of what it resumes has not.
    #[serde(skip)]
    is_resuming: bool,
    /// The fields above are of halts of the whole pool.
    #[serde(default)]
    units: UnitHalts,
}

#[derive(Debug, Serialize, Deserialize)]
struct Unresumed {
    id: Id,
    /// With this, the pool can be told again.
    signed: Option<SignedHalt>,
}

/// Whether that `control` has had its effect, so that it is a replay if it comes again.
pub(crate) fn is_spent(store: &ServiceDb, id: &str) -> Result<bool, Error> {
    Ok(store.get::<bool>(&spent_key(id))?.is_some())
}

pub(crate) fn spend(id: &Id) -> Change {
    Change::put(spent_key(id.as_str()), &true)
}

fn spent_key(id: &str) -> String {
    format!("control/{id}")
}

impl Latch {
    /// The streams may have been restored while the gateway was away.
    pub(crate) fn load(store: &ServiceDb) -> Result<Self, Error> {
        Ok(Self { is_in_doubt: true, ..store.get(KEY)?.unwrap_or_default() })
    }

    pub(crate) fn change(&self) -> Change {
        Change::put(KEY, self)
    }

    /// One that the pool is about to hear of comes first, since it takes no refusal.
    pub(crate) fn hold(&self, unit: &Token) -> Option<Hold> {
        let holds = self.hold_on_all().into_iter().chain(self.units.hold(unit));
        let hold = holds.min_by_key(|hold| hold.refusal.is_some())?;
        Some(Hold { refusal: hold.refusal.filter(|_| !self.is_resuming), ..hold })
    }

    /// The units stay halted, but nothing is refused until it is known which of them are resumed.
    pub(crate) const fn await_resume(&mut self) {
        self.is_resuming = true;
    }

    pub(crate) fn holds_any(&self) -> bool {
        self.hold_on_all().is_some() || self.units.holds_any()
    }

    /// Whether a halt of these units, or else of the whole pool, is in effect.
    pub(crate) fn is_in_effect(&self, units: Option<&BTreeSet<Token>>) -> bool {
        match units {
            Some(units) => units.iter().all(|unit| self.hold(unit).is_some()),
            None => self.hold_on_all().is_some(),
        }
    }

    fn hold_on_all(&self) -> Option<Hold> {
        if let Some(halt) = self.unjournalled.last() {
            return Some(Hold { cause: format!("control/{}", halt.id), refusal: None });
        }
        let id = match &self.unresumed {
            Some(halt) => halt.id.as_str(),
            None if self.is_pool_halted => "-",
            None => return None,
        };
        let message = "its gateway has carried out a halt that the pool rejected, or has forgotten \
                       in a restore. Run `vppflow resume` to start the units again.";
        let refusal = Some(Failure::new(Failure::HALTED, message));
        Some(Hold { cause: format!("control/{id}"), refusal })
    }

    /// Takes a verified halt. False if it had it already.
    pub(crate) fn take(&mut self, halt: SignedHalt, is_spent: bool) -> bool {
        if halt.units.is_some() {
            return self.units.take(halt, is_spent);
        }
        if is_spent {
            // The pool's word came first.
            let same = self.unresumed.as_mut().filter(|it| it.id == halt.id && it.signed.is_none());
            return same.map(|it| it.signed = Some(halt)).is_some();
        }
        if self.unjournalled.iter().any(|taken| taken.id == halt.id) {
            return false;
        }
        if self.unjournalled.len() == UNJOURNALLED_MOST {
            self.unjournalled.remove(0);
        }
        self.unjournalled.push(halt);
        true
    }

    /// `is_new` is false for a control that was seen before, as when the stream is read again.
    pub(crate) fn hear(&mut self, control: ControlChanged, cause: &str, is_new: bool) {
        let ControlChanged { halted, halted_units, keys, control_id, unit_ids } = control;
        (self.keys, self.is_pool_halted, self.units.by_the_pool) = (keys, halted, halted_units);
        self.is_resuming = false;
        let Some(id) = control_id else { return };
        if let Some(named) = unit_ids {
            return self.units.hear(id, &named, cause, is_new);
        }
        let signed = self.remove(&id);
        if halted && is_new {
            let signed = signed.or_else(|| self.unresumed.take()?.signed);
            (self.unresumed, self.is_in_doubt) = (Some(Unresumed { id, signed }), false);
        } else if is_new && control_in(cause).is_some() {
            self.unresumed = None;
        } else if control_in(cause).is_none() {
            self.is_in_doubt = false;
        }
    }

    /// The units stay as they are. Whoever halted them may have left, and believe them stopped.
    pub(crate) fn hear_rejection(&mut self, id: Id) {
        self.units.hear_rejection(&id);
        if self.remove(&id).is_some() {
            self.unresumed.get_or_insert(Unresumed { id, signed: None });
        } else if let Some(unresumed) = &mut self.unresumed {
            unresumed.signed.take_if(|halt| halt.id == id);
        }
    }

    /// The pool has issued this unit a permit, which it never does while it knows of a halt.
    pub(crate) fn doubt(&mut self, unit: &Token) {
        (self.is_in_doubt, self.is_resuming) = (true, false);
        self.units.doubt(unit);
    }

    /// The halts that the pool must be told of.
    pub(crate) fn untold(&self) -> impl Iterator<Item = &SignedHalt> {
        let doubted = self.unresumed.iter().filter(|_| self.is_in_doubt);
        let doubted = doubted.filter_map(|halt| halt.signed.as_ref());
        self.unjournalled.iter().chain(doubted).chain(self.units.untold())
    }

    fn remove(&mut self, id: &Id) -> Option<SignedHalt> {
        self.unjournalled.extract_if(.., |halt| halt.id == *id).next()
    }
}

/// The id of the `control` that an event's `cause` names, if it names one.
pub(crate) fn control_in(cause: &str) -> Option<&str> {
    cause.strip_prefix("control/")
}

#[cfg(test)]
mod tests;
