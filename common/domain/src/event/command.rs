//! What a gateway is told to do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::{Id, Token};
use crate::series::Series;
use crate::settings::Mode;
use crate::time::{Date, Timestamp};
use crate::units::Mw;

/// A unit's whole day. Where a set-point is `null`, the device is under its own control.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DispatchCommand {
    pub unit_id: Token,
    pub market_date: Date,
    pub mode: Mode,
    /// The sum of the set-points.
    pub mw: Series<Option<Mw>>,
    pub setpoints: Vec<Setpoint>,
    pub permit: Permit,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Setpoint {
    pub resource_id: Id,
    pub mw: Series<Option<Mw>>,
}

/// The authority for a command. Outside its time the device is under its own control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Permit {
    /// The digest of the plan.
    digest: Digest,
    /// For a unit and date, the highest holds.
    revision: u32,
    not_before: Timestamp,
    not_after: Timestamp,
}

impl Permit {
    /// For the safety chain alone: `clippy.toml` forbids this call everywhere else.
    #[doc(hidden)]
    pub fn issue(digest: Digest, revision: u32, time: std::ops::Range<Timestamp>) -> Self {
        Self { digest, revision, not_before: time.start, not_after: time.end }
    }

    pub const fn digest(&self) -> Digest {
        self.digest
    }

    pub const fn revision(&self) -> u32 {
        self.revision
    }

    pub const fn not_before(&self) -> Timestamp {
        self.not_before
    }

    pub const fn not_after(&self) -> Timestamp {
        self.not_after
    }
}
