//! Resources that cannot be planned one at a time go to the dispatch solver.
//!
//! It is asked for more than they can deliver, and the market makes up the rest: in each interval
//! one more resource, which costs that interval's price. The least cost is then the most profit.

use vppflow_domain::units::{Mw, Price};
use vppflow_plant::{Asset, Grid};

use super::Horizon;
use crate::dispatch::{self, Problem};
use crate::float::thousandths;
use crate::whole::{Kw, kilowatts};

pub fn best_setpoints(fleet: &[&Asset], grid: &Grid, horizon: &Horizon<'_>) -> Vec<Vec<Kw>> {
    let Some(first) = fleet.first() else { return Vec::new() };
    let intervals = horizon.prices.len();
    let (mut assets, mut target) = (Vec::from_iter(fleet.iter().copied().cloned()), Vec::new());
    for (at, &price) in horizon.prices.iter().enumerate() {
        let most =
            fleet.iter().map(|it| it.max_mw[at].truncated()).sum::<Mw>() + Mw::thousandths(1);
        let least = fleet.iter().map(|it| it.min_mw[at].truncated()).sum::<Mw>();
        let nothing = || vec![Mw::ZERO; intervals];
        let mut market = Asset::new(first.id.clone(), first.unit_id.clone(), nothing(), nothing());
        market.max_mw[at] = most - least + Mw::thousandths(1);
        market.cost = Price::thousandths(thousandths(price));
        assets.push(market);
        target.push(most);
    }
    let hours = horizon.hours;
    let problem =
        Problem { hours, target: &target, assets: &assets, grid, in_force: None, changed: &[] };
    let setpoints = dispatch::solve(&problem).setpoints.into_iter().take(fleet.len());
    setpoints.map(|own| own.into_iter().map(kilowatts).collect()).collect()
}
