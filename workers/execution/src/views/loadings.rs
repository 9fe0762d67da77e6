//! How near each connection is to its limits.

use std::cmp::Reverse;

use vppflow_domain::units::{Mw, Percent};
use vppflow_plant::GridNode;
use vppflow_views::Loading;

use super::moment::Moment;

/// It stands for any flow past a limit of zero.
const HIGHEST_PCT: i64 = 999;

/// The power of the resources below a connection.
#[derive(Clone, Copy, Default)]
struct Below {
    commanded: Mw,
    measured: Mw,
    is_read: bool,
}

pub fn loadings(moment: &Moment<'_, '_>) -> Vec<Loading> {
    let grid = moment.capability.grid(moment.interval);
    let mut sums = vec![Below::default(); grid.nodes().len()];
    for resource in moment.fleet.0.values().filter(|it| it.connection_id.is_some()) {
        let (setpoint, read) =
            (moment.setpoint(resource), moment.power(&resource.id).map(|it| it.mw));
        for node in grid.upward(resource.connection_id.as_ref()) {
            sums[node].commanded += setpoint.or(read).unwrap_or_default();
            sums[node].measured += read.or(setpoint).unwrap_or_default();
            sums[node].is_read |= read.is_some();
        }
    }
    let mut all = Vec::from_iter(grid.nodes().iter().zip(sums).map(loading));
    all.sort_by(|one, other| key(one).cmp(&key(other)));
    all
}

fn key(it: &Loading) -> impl Ord {
    (Reverse(it.loading_pct), &it.connection_id)
}

fn loading((node, below): (&GridNode, Below)) -> Loading {
    let load = node.load_mw[0];
    let export_mw = node.most_mw.as_ref().map(|most| most[0] - load);
    let import_mw = node.least_mw.as_ref().map(|least| load - least[0]);
    let (commanded, measured) = (below.commanded - load, below.measured - load);
    let share = |flow: Mw| {
        if flow.is_zero() {
            return export_mw.or(import_mw).map(|_| Percent::ZERO);
        }
        let (limit, highest) =
            (if flow > Mw::ZERO { export_mw } else { import_mw }?, Percent::whole(HIGHEST_PCT));
        Some(flow.abs().share_of(limit).map_or(highest, |it| it.in_percent().min(highest)))
    };
    Loading {
        connection_id: node.id.clone(),
        commanded_mw: commanded.rounded(),
        measured_mw: below.is_read.then(|| measured.rounded()),
        export_mw,
        import_mw,
        loading_pct: share(commanded).max(share(measured)).map(|it| it.rounded_to(1)),
    }
}
