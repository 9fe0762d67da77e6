//! The halts that name units. They hold no other unit, and a resume of the pool lifts none of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::Failure;

use super::{UNJOURNALLED_MOST, control_in};
use crate::held::Hold;
use crate::signed_halt::SignedHalt;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct UnitHalts {
    /// The units that the pool last said are halted.
    pub(super) by_the_pool: BTreeSet<Token>,
    /// Carried out here, and not yet seen in the pool's journal.
    unjournalled: Vec<SignedHalt>,
    /// Each unit's latest halt that no resume has followed. It outlasts a pool that forgets or rejects it.
    unresumed: BTreeMap<Token, Id>,
    /// With these, the pool can be told of them again.
    signed: BTreeMap<Id, SignedHalt>,
    /// Those that the pool has shown that it knows, since the gateway started.
    #[serde(skip)]
    known: BTreeSet<Id>,
}

impl UnitHalts {
    pub(super) fn hold(&self, unit: &Token) -> Option<Hold> {
        if let Some(halt) = self.unjournalled.iter().rfind(|halt| halt.names(unit)) {
            return Some(Hold { cause: format!("control/{}", halt.id), refusal: None });
        }
        let id = match self.unresumed.get(unit) {
            Some(id) => id.as_str(),
            None if self.by_the_pool.contains(unit) => "-",
            None => return None,
        };
        let message = format!(
            "its gateway has carried out a halt of it that the pool rejected, or has forgotten in \
             a restore. Run `vppflow resume` with `--unit {unit}` to start it again."
        );
        let refusal = Some(Failure::new(Failure::HALTED, message));
        Some(Hold { cause: format!("control/{id}"), refusal })
    }

    pub(super) fn holds_any(&self) -> bool {
        !(self.unjournalled.is_empty() && self.unresumed.is_empty() && self.by_the_pool.is_empty())
    }

    /// False if it had it already.
    pub(super) fn take(&mut self, halt: SignedHalt, is_spent: bool) -> bool {
        if is_spent {
            // The pool's word came first.
            let is_wanted = self.unresumed.values().any(|id| *id == halt.id);
            return is_wanted && self.signed.insert(halt.id.clone(), halt).is_none();
        }
        if self.unjournalled.iter().any(|taken| taken.id == halt.id) {
            return false;
        }
        self.unjournalled.push(halt);
        if self.unjournalled.len() > UNJOURNALLED_MOST {
            // Only those go that add nothing, which leaves at most one for each unit.
            let mut named_later = BTreeSet::new();
            let newest_first = std::mem::take(&mut self.unjournalled).into_iter().rev();
            self.unjournalled.extend(newest_first.filter(|halt| {
                let before = named_later.len();
                named_later.extend(halt.units.iter().flatten().cloned());
                named_later.len() > before
            }));
            self.unjournalled.reverse();
        }
        true
    }

    /// The pool has journalled a `control` that named these units.
    pub(super) fn hear(&mut self, id: Id, named: &[Token], cause: &str, is_new: bool) {
        let signed = self.remove(&id);
        for unit in named.iter().filter(|_| is_new) {
            let can_be_told =
                self.unresumed.get(unit).is_some_and(|it| self.signed.contains_key(it));
            match self.by_the_pool.contains(unit) {
                true if signed.is_none() && can_be_told => {}
                true => drop(self.unresumed.insert(unit.clone(), id.clone())),
                false if control_in(cause).is_some() => drop(self.unresumed.remove(unit)),
                false => {}
            }
        }
        self.signed.extend(signed.map(|halt| (id.clone(), halt)));
        self.known.insert(id);
        let in_effect = BTreeSet::from_iter(self.unresumed.values());
        self.signed.retain(|id, _| in_effect.contains(id));
        self.known.retain(|id| in_effect.contains(id));
    }

    /// The units stay as they are.
    pub(super) fn hear_rejection(&mut self, id: &Id) {
        self.signed.remove(id);
        for unit in self.remove(id).and_then(|halt| halt.units).into_iter().flatten() {
            self.unresumed.entry(unit).or_insert_with(|| id.clone());
        }
    }

    pub(super) fn doubt(&mut self, unit: &Token) {
        if let Some(id) = self.unresumed.get(unit) {
            self.known.remove(id);
        }
    }

    /// The halts that the pool must be told of.
    pub(super) fn untold(&self) -> impl Iterator<Item = &SignedHalt> {
        let doubted = self.signed.values().filter(|halt| !self.known.contains(&halt.id));
        self.unjournalled.iter().chain(doubted)
    }

    fn remove(&mut self, id: &Id) -> Option<SignedHalt> {
        self.unjournalled.extract_if(.., |halt| halt.id == *id).next()
    }
}
