//! Own use: at each site with a tariff, the sum of the set-points up to the load, and nothing else.

use std::collections::BTreeMap;

use vppflow_domain::event::CheckCode;
use vppflow_domain::id::Id;
use vppflow_domain::own_use::OwnUse;
use vppflow_domain::proposal::Plan;
use vppflow_domain::reason;
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;

use super::Schedule;
use crate::Objection;

/// The first site whose own use the plan misstates, leaves out or invents.
pub fn check(
    capability: &FleetCapability,
    from: usize,
    plan: &Plan,
    schedules: &[Schedule<'_>],
) -> Option<Objection> {
    let (grid, day) = (capability.grid(from), capability.day());
    let mut sites = BTreeMap::<&Id, (usize, Vec<&Schedule<'_>>)>::new();
    for schedule in schedules {
        if let Some(node) = grid.site_of(schedule.asset) {
            sites.entry(&grid.nodes()[node].id).or_insert((node, Vec::new())).1.push(schedule);
        }
    }
    let mut is_right = |stated: &OwnUse| {
        let Some((node, own)) = sites.remove(&stated.connection_id) else { return false };
        let follows = |(step, load): (usize, &Mw)| {
            let (sum, load) = (own.iter().map(|it| it.mw[step]).sum::<Mw>(), load.truncated());
            stated.load_mw.values[from + step] == load
                && stated.mw.values[from + step] == sum.min(load)
        };
        [&stated.load_mw, &stated.mw].iter().all(|it| it.check_fits(day, "").is_ok())
            && stated.retail_price_per_mwh == grid.tariffs()[&node]
            && stated.resource_ids.iter().eq(own.iter().map(|it| &it.asset.id))
            && grid.nodes()[node].load_mw.iter().enumerate().all(follows)
    };
    let misstated = plan.own_use.iter().find(|it| !is_right(it)).map(|it| &it.connection_id);
    let connection = misstated.or(sites.into_keys().next())?;
    Some(Objection::new(CheckCode::Malformed, reason::own_use_misstated(connection)))
}
