//! Each resource's part in what its site uses itself, and in what the site sells.

use std::collections::BTreeMap;

use vppflow_domain::id::Id;
use vppflow_domain::own_use::{OwnUse, PowerOf};
use vppflow_domain::units::{Mw, WATT_PLACES};

pub struct Parts<'a>(BTreeMap<&'a Id, Vec<Mw>>);

impl<'a> Parts<'a> {
    pub fn of_own_use(sites: &'a [OwnUse], power: PowerOf<'_>) -> Self {
        Self::of(sites, power, |site, at| site.at(at, power))
    }

    /// Only what crosses the meter is paid for, so a store owes nothing for its own site's sun.
    pub fn of_sales(sites: &'a [OwnUse], power: PowerOf<'_>) -> Self {
        Self::of(sites, power, |site, at| site.net(at, power) - site.at(at, power))
    }

    /// The `whole` of a site falls on the resources that work in its direction, by their power.
    fn of(sites: &'a [OwnUse], power: PowerOf<'_>, whole: impl Fn(&OwnUse, usize) -> Mw) -> Self {
        let mut parts = BTreeMap::<&Id, Vec<Mw>>::new();
        for site in sites {
            for at in 0..site.load_mw.values.len() {
                let whole = whole(site, at);
                let side = if whole > Mw::ZERO { Mw::max } else { Mw::min };
                let towards = |id| side(power(id, at), Mw::ZERO);
                let all: Mw = site.resource_ids.iter().map(towards).sum();
                for id in &site.resource_ids {
                    let share = towards(id).share_of(all).unwrap_or_default();
                    parts.entry(id).or_default().push((whole * share).rounded_to(WATT_PLACES));
                }
            }
        }
        Self(parts)
    }

    /// `None` for a resource that is at no such site.
    pub fn at(&self, id: &Id, interval: usize) -> Option<Mw> {
        self.0.get(id).map(|parts| parts[interval])
    }
}
