//! A site is called only on days for which it has a baseline. The days on which it is left alone
//! then make its next one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vppflow_domain::id::Id;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;

use crate::{Asset, FleetCapability};

/// Of each resource that is settled by a baseline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BaselineValidity(pub BTreeMap<Id, ValidUntil>);

/// The last date for which a site's readings so far make a baseline, on each type of day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValidUntil {
    pub working: Option<Date>,
    pub rest: Option<Date>,
}

impl BaselineValidity {
    pub fn lacking(&self, date: Date, is_working_day: bool) -> BTreeSet<Id> {
        let lacks = |until: &ValidUntil| {
            Some(date) > if is_working_day { until.working } else { until.rest }
        };
        self.0.iter().filter(|(_, until)| lacks(until)).map(|(id, _)| id.clone()).collect()
    }
}

impl FleetCapability {
    pub fn rested_sites(&self) -> impl Iterator<Item = &Id> {
        self.known.without_baseline.iter().filter(|id| self.is_rested(id))
    }

    /// One that has its set-points for the day already keeps its work.
    fn is_rested(&self, id: &Id) -> bool {
        self.known.without_baseline.contains(id) && !self.is_working(id)
    }

    pub(super) fn rest_without_baseline(&self, asset: &mut Asset) {
        if self.is_rested(&asset.id) {
            asset.max_mw.fill(Mw::ZERO);
            asset.min_mw.fill(Mw::ZERO);
            // As in an outage, yesterday's run or ramp ends at once.
            (asset.switching, asset.ramp) = (None, None);
        }
    }
}
