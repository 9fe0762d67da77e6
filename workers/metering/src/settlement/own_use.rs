//! Each resource's part in its site's own use, for which the market pays nothing.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::own_use::{OwnUse, PowerOf};
use vppflow_domain::units::Mw;

/// Parts are carried in watts.
const PLACES: u32 = 6;

pub struct Parts<'a>(BTreeMap<&'a Id, Vec<Mw>>);

impl<'a> Parts<'a> {
    /// A site's own use falls on the resources that work in its direction, by their power.
    pub fn of(sites: &'a [OwnUse], power: PowerOf<'_>) -> Self {
        let mut parts = BTreeMap::<&Id, Vec<Mw>>::new();
        for site in sites {
            for at in 0..site.load_mw.values.len() {
                let used = site.at(at, power);
                let side = if used > Mw::ZERO { Mw::max } else { Mw::min };
                let towards = |id| side(power(id, at), Mw::ZERO);
                let all: Mw = site.resource_ids.iter().map(towards).sum();
                for id in &site.resource_ids {
                    let share = towards(id).share_of(all).unwrap_or_default();
                    parts.entry(id).or_default().push((used * share).rounded_to(PLACES));
                }
            }
        }
        Self(parts)
    }

    /// What is left of a resource's power for the market.
    pub fn traded(&self, id: &Id, interval: usize, mw: Mw) -> Mw {
        self.0.get(id).map_or(mw, |parts| mw - parts[interval])
    }
}
