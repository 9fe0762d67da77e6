//! What a site behind one meter uses itself, and so never reaches the market.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::series::Series;
use crate::units::{Hours, Money, Mw, Mwh, Price};

/// One site's part in a plan. Its meter nets its resources against its load, so only what they
/// deliver beyond the load is sold, and what they absorb is on the site's own bill.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OwnUse {
    pub connection_id: Id,
    pub retail_price_per_mwh: Price,
    /// The resources behind the meter.
    pub resource_ids: Vec<Id>,
    /// The load that the plan expects there, in whole kW.
    pub load_mw: Series<Mw>,
    /// The sum of those resources' set-points, up to the load. Below zero, they charge at the tariff.
    pub mw: Series<Mw>,
}

/// A day's own use at all of a pool's sites, less what was charged at their tariffs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OwnUseValue {
    pub mwh: Mwh,
    /// What it takes off the sites' bills. It is no income of the pool, and is not booked.
    pub saving: Money,
}

/// A resource's power in an interval of the day.
pub type PowerOf<'a> = &'a dyn Fn(&Id, usize) -> Mw;

impl OwnUse {
    /// What the site uses in an interval, if its resources have that power.
    pub fn at(&self, interval: usize, power: PowerOf<'_>) -> Mw {
        self.net(interval, power).min(self.load_mw.values[interval])
    }

    /// What its resources deliver together.
    pub fn net(&self, interval: usize, power: PowerOf<'_>) -> Mw {
        self.resource_ids.iter().map(|id| power(id, interval)).sum()
    }
}

/// Gives each site the load that came, where `load_of` knows it, in place of the expected one.
pub fn take_loads<'a>(sites: &mut [OwnUse], load_of: impl Fn(&Id) -> Option<&'a Vec<Mw>>) {
    for site in sites {
        if let Some(load) = load_of(&site.connection_id) {
            site.load_mw.values.clone_from(load);
        }
    }
}

/// What all the sites use in an interval.
pub fn total(sites: &[OwnUse], interval: usize, power: PowerOf<'_>) -> Mw {
    sites.iter().map(|site| site.at(interval, power)).sum()
}

/// The pool's `gross` power in each interval, without what its sites use.
pub fn traded(mut gross: Vec<Mw>, sites: &[OwnUse], power: PowerOf<'_>) -> Vec<Mw> {
    for (interval, mw) in gross.iter_mut().enumerate().filter(|_| !sites.is_empty()) {
        *mw -= total(sites, interval, power);
    }
    gross
}

/// `None` where there is no such site.
pub fn value(sites: &[OwnUse], hours: Hours, power: PowerOf<'_>) -> Option<OwnUseValue> {
    let (mut mwh, mut saving) = (Mwh::ZERO, Money::ZERO);
    for site in sites {
        let used = (0..site.load_mw.values.len()).map(|at| site.at(at, power)).sum::<Mw>() * hours;
        mwh += used;
        saving += used * site.retail_price_per_mwh;
    }
    (!sites.is_empty()).then(|| OwnUseValue { mwh: mwh.rounded(), saving: saving.rounded() })
}
