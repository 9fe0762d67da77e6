//! How forecasts of output and load change a pool.

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::id::Id;
use vppflow_domain::input::{FleetChange, PowerForecast};
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::power_forecast::PowerBasis;
use vppflow_domain::series::Series;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_plant::{ExpectedPower, PowerForecasts};

use crate::{Order, Pool};

type Changed = BTreeMap<Id, Option<Arc<ExpectedPower>>>;

impl Pool<'_> {
    pub(super) fn keep_given_forecast(&mut self, given: &PowerForecast) {
        let supplied = |id: &Id, series: &Series<Mw>| {
            let (basis, mw) = (PowerBasis::Supplied, series.values.clone());
            (id.clone(), Arc::new(ExpectedPower { basis, mw, made_for: None }))
        };
        self.update(&given.market_date, |all: &mut PowerForecasts| {
            all.resources
                .extend(given.resources.iter().map(|it| supplied(&it.id, &it.expected_mw)));
            all.connections
                .extend(given.connections.iter().map(|it| supplied(&it.id, &it.load_mw)));
        });
    }

    pub(super) fn keep_own_forecast(&mut self, date: Date, resources: &Changed, loads: &Changed) {
        self.update(&date, |all: &mut PowerForecasts| {
            for (known, new) in [(&mut all.resources, resources), (&mut all.connections, loads)] {
                known.retain(|id, _| !new.contains_key(id));
                known.extend(new.iter().filter_map(|(id, it)| Some((id.clone(), it.clone()?))));
            }
        });
    }

    /// So that whatever later takes a retired id starts afresh.
    pub(super) fn forget_forecasts(&mut self, change: &FleetChange) {
        if change.retire.is_empty() && change.retire_connections.is_empty() {
            return;
        }
        for (date, _) in self.scan::<PowerForecasts>(.., Order::Descending, OPEN_DAYS + 1) {
            self.amend(&date, |all: &mut PowerForecasts| {
                change.retire.iter().for_each(|id| drop(all.resources.remove(id)));
                change.retire_connections.iter().for_each(|id| drop(all.connections.remove(id)));
            });
        }
    }
}
