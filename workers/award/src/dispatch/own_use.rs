//! What each site with a tariff uses of a plan's set-points.

use std::collections::BTreeMap;

use vppflow_domain::own_use::OwnUse;
use vppflow_domain::proposal::Allocation;
use vppflow_domain::series::totals;
use vppflow_plant::{Asset, FleetCapability};

/// `allocations` begin with those of the `assets`, in their order.
pub fn of_sites(
    capability: &FleetCapability,
    assets: &[Asset],
    allocations: &[Allocation],
) -> Vec<OwnUse> {
    let (day, grid) = (capability.day(), capability.grid(0));
    let mut sites = BTreeMap::<usize, Vec<&Allocation>>::new();
    for (asset, allocation) in assets.iter().zip(allocations) {
        if let Some(node) = grid.site_of(asset) {
            sites.entry(node).or_default().push(allocation);
        }
    }
    let site = |(at, own): (usize, Vec<&Allocation>)| {
        let node = &grid.nodes()[at];
        let load_mw = day.series(node.load_mw.iter().map(|mw| mw.truncated().rounded()));
        let sums = totals(own.iter().map(|it| &it.mw.values[..]), day.intervals());
        OwnUse {
            connection_id: node.id.clone(),
            retail_price_per_mwh: grid.tariffs()[&at],
            resource_ids: own.iter().map(|it| it.resource_id.clone()).collect(),
            mw: day.series(
                sums.iter().zip(&load_mw.values).map(|(&sum, &load)| sum.min(load).rounded()),
            ),
            load_mw,
        }
    };
    sites.into_iter().map(site).collect()
}
