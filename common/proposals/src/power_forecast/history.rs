//! The readings that a day's forecast of sun and load is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::Id;
use vppflow_domain::limits::POWER_HISTORY_DAYS;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::power_forecast::MeteredDay;
use vppflow_state::{Meter, Pool, PowerReadings, Sites};

/// The days that have any, latest first.
pub struct PowerHistory(Vec<Earlier>);

struct Earlier {
    day: MarketDay,
    /// Whether it is a working day if the day to forecast is, and a rest day if that is.
    is_alike: bool,
    meter: Arc<Meter>,
    readings: Arc<PowerReadings>,
    drawn: Arc<Sites>,
    /// Those in force for the units that have a PV resource or a flexible load with a reading.
    commands: Vec<Arc<DispatchCommand>>,
}

impl PowerHistory {
    /// With the commands that those resources followed.
    pub fn before(pool: &Pool<'_>, date: Date, solar: &[&Resource], sites: &[&Resource]) -> Self {
        let calendar = &pool.settings().policy.baseline;
        let read = |earlier: Date| {
            let meter =
                if solar.is_empty() { Arc::default() } else { pool.read::<Meter>(&earlier) };
            let readings = pool.read::<PowerReadings>(&earlier);
            let metered = solar.iter().filter(|it| output(&meter, &readings, &it.id).is_some());
            let drawn =
                if sites.is_empty() { Arc::default() } else { pool.read::<Sites>(&earlier) };
            let read = sites.iter().filter(|it| drawn.0.contains_key(&it.id));
            let units = BTreeSet::from_iter(metered.chain(read).map(|it| &it.unit_id));
            if units.is_empty() && readings.loads.is_empty() {
                return None;
            }
            let commands = units.into_iter().filter_map(|unit| pool.command(earlier, unit));
            Some(Earlier {
                day: pool.market_day(earlier),
                is_alike: calendar.is_working_day(earlier) == calendar.is_working_day(date),
                commands: commands.collect(),
                meter,
                readings,
                drawn,
            })
        };
        Self((1..=POWER_HISTORY_DAYS).map(|back| date.plus_days(-back)).filter_map(read).collect())
    }

    pub fn of_outputs<'r>(
        &self,
        solar: &[&'r Resource],
    ) -> Vec<(&'r Resource, Vec<MeteredDay<'_>>)> {
        let mut histories = Vec::from_iter(solar.iter().map(|&it| (it, Vec::new())));
        for earlier @ Earlier { day, meter, readings, .. } in &self.0 {
            let setpoints = earlier.setpoints();
            for (resource, history) in &mut histories {
                let metered =
                    |mw| MeteredDay { day, mw, setpoints: setpoints.get(&resource.id).copied() };
                history.extend(output(meter, readings, &resource.id).map(metered));
            }
        }
        histories
    }

    /// What each site drew on the days when it was left alone. One that has fed in is left out:
    /// its meter does not show its load.
    pub fn of_sites<'r>(&self, sites: &[&'r Resource]) -> Vec<(&'r Resource, Vec<MeteredDay<'_>>)> {
        let mut histories = Vec::from_iter(sites.iter().map(|&it| (it, Vec::new())));
        for earlier in self.0.iter().filter(|it| !it.drawn.0.is_empty()) {
            let setpoints = earlier.setpoints();
            for (site, history) in &mut histories {
                let mut own = setpoints.get(&site.id).copied().into_iter().flatten().flatten();
                let was_called = own.any(|mw| !mw.is_zero());
                let quiet = earlier.drawn.0.get(&site.id).filter(|it| !it.event && !was_called);
                history.extend(quiet.map(|it| (earlier, &it.drawn.mw[..])));
            }
        }
        histories.retain(|(_, days)| days.iter().flat_map(|it| it.1).all(|&mw| mw >= Mw::ZERO));
        histories.into_iter().map(|(site, days)| (site, comparable(days))).collect()
    }

    pub fn of_load(&self, connection: &Id) -> Vec<MeteredDay<'_>> {
        let read =
            self.0.iter().filter_map(|it| Some((it, &it.readings.loads.get(connection)?[..])));
        comparable(read.filter(|(_, mw)| !mw.is_empty()).collect())
    }
}

impl Earlier {
    fn setpoints(&self) -> BTreeMap<&Id, &[Option<Mw>]> {
        let setpoints = self.commands.iter().flat_map(|command| &command.setpoints);
        setpoints.map(|it| (&it.resource_id, &it.mw.values[..])).collect()
    }
}

/// The days of the same type, or all if there is none of that.
fn comparable<'a>(read: Vec<(&'a Earlier, &'a [Mw])>) -> Vec<MeteredDay<'a>> {
    let has_alike = read.iter().any(|(it, _)| it.is_alike);
    let counted = read.into_iter().filter(|(it, _)| it.is_alike || !has_alike);
    counted.map(|(it, mw)| MeteredDay { day: &it.day, mw, setpoints: None }).collect()
}

fn output<'a>(meter: &'a Meter, readings: &'a PowerReadings, id: &Id) -> Option<&'a [Mw]> {
    let settled = meter.resources.get(id).map(|it| &it.mw[..]);
    settled.or_else(|| readings.outputs.get(id).map(Arc::as_ref)).filter(|mw| !mw.is_empty())
}
