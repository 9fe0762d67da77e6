//! The records of the fleet: what there is, what it holds, and what it did.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::id::{Id, Token};
use crate::refusal::{Code, Refusal};
use crate::resource::{PowerLimit, Resource};
use crate::time::Timestamp;
use crate::units::{Mw, Mwh};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fleet(pub BTreeMap<Id, Arc<Resource>>);

impl Fleet {
    /// The resource that an input names at `path`.
    pub fn find(&self, id: &Id, path: impl Display) -> Result<&Resource, Refusal> {
        self.0.get(id).map(Arc::as_ref).ok_or_else(|| {
            Refusal::at(
                Code::UnknownResource,
                path,
                format!("names {id}, which is not in the pool"),
            )
            .remedy("Check the id against the `resources` view.")
        })
    }
}

/// The limits that `availability` has put on each resource, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Restrictions(pub BTreeMap<Id, Vec<Restriction>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restriction {
    pub from: Timestamp,
    pub until: Option<Timestamp>,
    pub max_mw: Option<PowerLimit>,
    pub min_mw: Option<PowerLimit>,
}

impl Restriction {
    /// Whether nothing of `earlier` is left to see under this one.
    pub(super) fn hides(&self, earlier: &Self) -> bool {
        self.from <= earlier.from
            && self.until.is_none_or(|until| earlier.until.is_some_and(|end| end <= until))
            && (self.max_mw.is_some() || earlier.max_mw.is_none())
            && (self.min_mw.is_some() || earlier.min_mw.is_none())
    }
}

/// The latest reading within a day of what each store held.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Readings(pub BTreeMap<Id, Reading>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reading {
    pub at: Timestamp,
    pub stored_mwh: Mwh,
}

/// What each store holds when a day ends, if it does as it is commanded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClosingLevels(pub BTreeMap<Id, Level>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Level {
    pub mwh: Mwh,
    /// Whether it goes back to a reading, and not only to `initial_mwh`.
    pub measured: bool,
}

/// What each unit says that it delivered in a day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reports(pub BTreeMap<Token, Vec<Option<Mw>>>);

/// Marks the event of a gateway's receipt.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ReceiptLine;
