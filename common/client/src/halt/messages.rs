//! What passes between whoever halts a pool and its gateways, outside any stream.
//!
//! An answer has a subject of its own, since a reply could not cross from the account of one
//! pool's user to that of another.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::settings::PersonKey;

/// Carries a signed halt, or nothing to ask who may sign one.
pub(super) fn requests(pool: &Token) -> String {
    format!("vpp.halt.{pool}.request")
}

pub(super) fn answers(pool: &Token) -> String {
    format!("vpp.halt.{pool}.answer")
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Answer {
    /// Those who may halt the pool.
    Keys {
        keys: Vec<PersonKey>,
    },
    /// Some of the `total` units that the gateway knows of, other gateways' included. For a halt
    /// that names units, they are only those of them that are its own.
    Units {
        control_id: Id,
        units: BTreeMap<Token, UnitState>,
        total: usize,
    },
    Refused {
        control_id: Id,
        reason: String,
    },
}

/// How far a halt has come at one unit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum UnitState {
    /// It has accepted the end of each of its permits.
    Ended,
    /// It has no command for any day that is not over, and its gateway will give it none.
    NoPermit,
    /// Its gateway is waiting for its answer.
    Waiting,
    /// It refused, or cannot be reached.
    Failing { message: String },
    /// The pool has ended its permits, and no gateway has said that it knows.
    NoReceipt,
    /// It has a permit, and no gateway has answered for it.
    NoGateway,
}

impl UnitState {
    pub const fn is_confirmed(&self) -> bool {
        matches!(self, Self::Ended | Self::NoPermit)
    }

    /// Whether it is the word of the unit's own gateway.
    pub(super) const fn is_first_hand(&self) -> bool {
        !matches!(self, Self::NoReceipt | Self::NoGateway)
    }

    /// The state of a unit that is in these two states on two days.
    pub fn and(self, other: Self) -> Self {
        let rank = |state: &Self| match state {
            Self::NoPermit => 0,
            Self::Ended => 1,
            Self::Waiting => 2,
            Self::NoReceipt => 3,
            Self::NoGateway => 4,
            Self::Failing { .. } => 5,
        };
        std::cmp::max_by_key(self, other, rank)
    }
}

impl fmt::Display for UnitState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Ended => "its permit has ended",
            Self::NoPermit => "it has no permit",
            Self::Waiting => "it has not answered its gateway",
            Self::Failing { message } => message,
            Self::NoReceipt => "its gateway has sent no receipt",
            Self::NoGateway => "no gateway answered for it",
        })
    }
}
