//! The records of what the plant has said. Each is of one resource, unit or gateway, so that a
//! reading costs the same in a fleet of any size.

use std::fmt;

use serde::{Deserialize, Serialize};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::Mw;
use vppflow_plant::{Derating, Reading};

/// The latest that a resource's telemetry has said.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResourceStatus {
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level: Option<Reading>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power: Option<PowerSoFar>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work: Option<DaysWork>,
}

/// A resource's latest faults, newest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Faults(pub Vec<FaultSpell>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FaultSpell {
    pub fault: String,
    pub from: Timestamp,
    pub until: Option<Timestamp>,
}

impl Faults {
    const KEPT: usize = 20;

    /// From `at` on it has that fault, or none.
    pub(crate) fn change(&mut self, fault: Option<&str>, at: Timestamp) {
        self.0.first_mut().into_iter().for_each(|it| it.until = it.until.or(Some(at)));
        self.0.splice(..0, fault.map(|it| FaultSpell { fault: it.into(), from: at, until: None }));
        self.0.truncate(Self::KEPT);
    }
}

/// Of the intervals of a day in which a store kept within the dead band.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DaysWork {
    pub date: Date,
    /// Its charging, and its discharging.
    pub sides: [WorkSums; 2],
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct WorkSums {
    pub intervals: usize,
    pub asked: Mw,
    pub done: Mw,
}

/// The mean from the start of the interval that is running at `until`, up to then.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PowerSoFar {
    pub until: Timestamp,
    pub mw: Mw,
}

/// Of a unit that sends telemetry.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitStatus {
    pub at: Timestamp,
    pub gateway: Option<Token>,
    /// One of those that it last spoke for. Once that has left it, it is no longer missed.
    pub resource: Id,
    /// Those of its latest intervals, which each of its resources adds to by itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sums: Vec<IntervalSum>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct IntervalSum {
    pub start: Timestamp,
    pub mw: Mw,
    /// How many of the resources that had work are in it.
    pub working: usize,
}

/// The NATS user that speaks for a unit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitGateway(pub Token);

/// When a gateway's last telemetry came.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GatewayHeard(pub Timestamp);

/// What can be out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failing {
    /// It has a fault.
    Resource(Id),
    /// It refuses that day's commands.
    Unit(Date, Token),
}

/// It is kept until the device has been well for a while, so that one that flaps is known.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outage {
    pub of: Failing,
    /// When it last failed.
    pub since: Timestamp,
    /// How often it has.
    pub count: u32,
    pub phase: OutagePhase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutagePhase {
    Failed,
    /// The device says that it is well, and is not yet given work.
    Cleared,
    Back,
}

impl Outage {
    pub fn is_out(&self) -> bool {
        self.phase != OutagePhase::Back
    }
}

/// A unit that gets no new work: on any day if its telemetry has stopped, or on the day whose
/// command it has not answered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Silence {
    pub date: Option<Date>,
    pub unit: Token,
}

/// What a unit last accepted for a day. Numbers are the `seq` of events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Accepted {
    /// Its gateway has answered for it, and never with an acceptance.
    Nothing,
    Command {
        seq: u64,
        revision: u32,
    },
    /// A command of this plan, which another had replaced by then.
    Plan {
        seq: u64,
        revision: u32,
    },
}

/// A person has approved a plan on this store's `initial_mwh`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LevelApproved;

/// Where a resource has been found to differ from its plans, until the next re-plan takes it up.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Correction {
    pub level: Option<Reading>,
    pub derating: Option<Derating>,
}

/// Something to look at again, unless news comes first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timer {
    Corrections,
    Outage(Failing),
    Derating(Id),
    /// The subject of a `reading_dropped`.
    Dropped(String),
    Gateway(Token),
    Unit(Token),
    /// The unit has spoken again.
    SilenceOver(Silence),
}

/// Leads from a timer to its place among those that are set.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TimerDue(pub Timestamp);

/// The timers that are set are kept in the order in which they fall due.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetTimer {
    pub due: Timestamp,
    pub timer: Timer,
}

/// As an index: the day, or `-` for every day, and then the name.
impl fmt::Display for Failing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(id) => write!(formatter, "-/{id}"),
            Self::Unit(date, unit) => write!(formatter, "{date}/{unit}"),
        }
    }
}

/// Likewise.
impl fmt::Display for Silence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.date {
            None => write!(formatter, "-/{}", self.unit),
            Some(date) => write!(formatter, "{date}/{}", self.unit),
        }
    }
}

impl fmt::Display for Timer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Corrections => formatter.write_str("corrections"),
            Self::Outage(of) => write!(formatter, "outage/{of}"),
            Self::Derating(id) => write!(formatter, "derating/{id}"),
            Self::Dropped(subject) => write!(formatter, "dropped/{subject}"),
            Self::Gateway(name) => write!(formatter, "gateway/{name}"),
            Self::Unit(name) => write!(formatter, "unit/{name}"),
            Self::SilenceOver(of) => write!(formatter, "silence/{of}"),
        }
    }
}
