//! What a gateway is told to do.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::id::{Id, Token};
use crate::reserve::HeldReserve;
use crate::series::Series;
use crate::settings::{Mode, PersonKey};
use crate::time::{Date, Timestamp};
use crate::units::Mw;

/// The highest revision that a clock or a gateway can raise a day to, so that more can follow.
pub const REVISION_MOST: u32 = 4_000_000_000;
/// 2020-01-01T00:00:00Z, in Unix seconds.
const REVISION_EPOCH: i64 = 1_577_836_800;

/// The least revision of a live permit that is issued at `time`: the seconds since 2020. A pool
/// that was restored from a backup has forgotten its later revisions, and the clock has not.
pub fn revision_at(time: Timestamp) -> u32 {
    (time.instant().as_second() - REVISION_EPOCH).clamp(1, REVISION_MOST.into()) as u32
}

/// A unit's whole day. Where a set-point is `null`, the device is under its own control.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DispatchCommand {
    pub unit_id: Token,
    pub market_date: Date,
    pub mode: Mode,
    /// The sum of the set-points.
    pub mw: Series<Option<Mw>>,
    pub setpoints: Vec<Setpoint>,
    /// What the resources keep ready beside their set-points. Their own controllers deliver it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reserves: Vec<HeldReserve>,
    pub permit: Permit,
}

impl DispatchCommand {
    /// The same command under `revision`, with its permit ended at `at` and no set-point from the
    /// interval that is then running. It can only take away, so a gateway may do this by itself.
    pub fn ended(mut self, at: Timestamp, revision: u32) -> Self {
        let permit = &mut self.permit;
        permit.revision = revision;
        if at < permit.not_after {
            // A permit that has not been ended runs to the end of its day.
            let left = permit.not_after.instant().duration_since(at.instant()).as_nanos();
            let interval = u128::from(self.mw.interval_minutes).max(1) * 60 * 1_000_000_000;
            let ahead = left.unsigned_abs().div_ceil(interval) as usize;
            (permit.not_before, permit.not_after) = (permit.not_before.min(at), at);
            for series in self.setpoints.iter_mut().map(|it| &mut it.mw).chain([&mut self.mw]) {
                series.values.iter_mut().rev().take(ahead).for_each(|mw| *mw = None);
            }
            for held in &mut self.reserves {
                held.mw.values.iter_mut().rev().take(ahead).for_each(|mw| *mw = Mw::ZERO.rounded());
            }
        }
        self
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Setpoint {
    pub resource_id: Id,
    pub mw: Series<Option<Mw>>,
}

/// The authority for a command. Outside its time the device is under its own control.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Permit {
    /// The digest of the plan that last changed the unit's set-points.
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

/// What a gateway must know to carry out a halt by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ControlChanged {
    /// Whether the whole pool is.
    pub halted: bool,
    /// All the units that are halted by name.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub halted_units: BTreeSet<Token>,
    /// Those who may halt the pool now.
    pub keys: Vec<PersonKey>,
    /// The `id` of the `control` that has just been journalled, if one has.
    pub control_id: Option<Id>,
    /// The units that this `control` named. Left out, it was for the whole pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit_ids: Option<Vec<Token>>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_ended_command_keeps_the_intervals_that_are_over() {
        let mw = json!({"interval_minutes": 60, "date": "2026-03-15", "values": vec!["2"; 24]});
        let permit = json!({"digest": Digest::default(), "revision": 1,
            "not_before": "2026-03-15T00:00:00Z", "not_after": "2026-03-16T00:00:00Z"});
        let command = json!({"unit_id": "u", "market_date": "2026-03-15", "mode": "LIVE",
            "mw": mw, "setpoints": [{"resource_id": "r", "mw": mw}], "permit": permit});
        let command: DispatchCommand = serde_json::from_value(command).unwrap();
        for (at, kept) in [
            ("2026-03-14T12:00:00Z", 0),
            ("2026-03-15T09:59:59.5Z", 9),
            ("2026-03-15T10:00:00Z", 10),
        ] {
            let ended = command.clone().ended(at.parse().unwrap(), 7);
            assert_eq!((ended.permit.not_after, ended.permit.revision), (at.parse().unwrap(), 7));
            for series in [&ended.mw, &ended.setpoints[0].mw] {
                assert_eq!(series.values.iter().position(Option::is_none), Some(kept));
                assert_eq!(series.values.iter().flatten().count(), kept);
            }
        }
    }
}
