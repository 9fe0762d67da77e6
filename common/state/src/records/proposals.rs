//! What is noted of a bid or a plan as it is made, since the pool will not stay as it was then.

use serde::{Deserialize, Serialize};
use vppflow_domain::proposal::UnitChange;
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::units::{Money, Mw, Mwh, Percent};

/// The figures that an envelope's bounds are held against.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Exposure {
    pub peak: Mw,
    pub energy: Mwh,
    pub cost: Money,
    /// Only a bid has one, and only if there was a forecast.
    pub price_deviation: Option<Percent>,
}

/// Why a day was planned again, and what that changes. Its size does not grow with the fleet's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Replan {
    pub causes: Causes,
    /// The largest.
    pub changes: Vec<UnitChange>,
    pub changed_units: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Causes {
    /// The gravest first.
    pub listed: Vec<Cause>,
    /// There are at least this many others.
    pub unlisted: usize,
}

/// A later one takes the place of an earlier one with the same topic and subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cause {
    pub topic: CauseTopic,
    /// The id of a resource, a unit or a connection. It is empty for the whole pool.
    pub subject: String,
    pub reason: Reason,
}

/// The gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CauseTopic {
    Control,
    Award,
    Envelope,
    Fault,
    Refusal,
    Silence,
    DeliveryLimit,
    AbsorptionLimit,
    Derating,
    Resource,
    Connection,
    Forecast,
    Level,
    EarlierDay,
    Time,
}

impl Causes {
    pub fn reasons(&self) -> Vec<Reason> {
        let more = (self.unlisted > 0).then(|| reason::more_causes(self.unlisted));
        self.listed.iter().map(|it| it.reason.clone()).chain(more).collect()
    }
}
