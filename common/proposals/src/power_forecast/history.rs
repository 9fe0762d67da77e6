//! The readings that a day's forecast of sun and load is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::Event;
use vppflow_domain::id::Id;
use vppflow_domain::limits::POWER_HISTORY_DAYS;
use vppflow_domain::output::Output;
use vppflow_domain::resource::Resource;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::power_forecast::MeteredDay;
use vppflow_state::{Meter, Pool, PowerReadings};

/// The days that have any, latest first.
pub struct PowerHistory(Vec<Earlier>);

struct Earlier {
    day: MarketDay,
    /// Whether it is a working day if the day to forecast is, and a rest day if that is.
    is_alike: bool,
    meter: Arc<Meter>,
    readings: Arc<PowerReadings>,
    /// Those in force for the units that have a PV resource with a reading.
    commands: Vec<Arc<Output>>,
}

impl PowerHistory {
    /// With the commands that `solar` resources followed.
    pub fn before(pool: &Pool<'_>, date: Date, solar: &[&Resource]) -> Self {
        let calendar = &pool.settings().policy.baseline;
        let read = |earlier: Date| {
            let meter =
                if solar.is_empty() { Arc::default() } else { pool.read::<Meter>(&earlier) };
            let readings = pool.read::<PowerReadings>(&earlier);
            let metered = solar.iter().filter(|it| output(&meter, &readings, &it.id).is_some());
            let units = BTreeSet::from_iter(metered.map(|it| &it.unit_id));
            if units.is_empty() && readings.loads.is_empty() {
                return None;
            }
            let in_force = &pool.day(earlier).commands;
            let commands = units.into_iter().filter_map(|it| Some(pool.output(*in_force.get(it)?)));
            Some(Earlier {
                day: pool.market_day(earlier),
                is_alike: calendar.is_working_day(earlier) == calendar.is_working_day(date),
                commands: commands.collect(),
                meter,
                readings,
            })
        };
        Self((1..=POWER_HISTORY_DAYS).map(|back| date.plus_days(-back)).filter_map(read).collect())
    }

    pub fn of_outputs<'r>(
        &self,
        solar: &[&'r Resource],
    ) -> Vec<(&'r Resource, Vec<MeteredDay<'_>>)> {
        let mut histories = Vec::from_iter(solar.iter().map(|&it| (it, Vec::new())));
        for Earlier { day, meter, readings, commands, .. } in &self.0 {
            let setpoints = commands.iter().flat_map(|output| match &output.event {
                Event::DispatchCommand(command) => &command.setpoints[..],
                _ => &[],
            });
            let setpoints =
                BTreeMap::from_iter(setpoints.map(|it| (&it.resource_id, &it.mw.values[..])));
            for (resource, history) in &mut histories {
                let metered =
                    |mw| MeteredDay { day, mw, setpoints: setpoints.get(&resource.id).copied() };
                history.extend(output(meter, readings, &resource.id).map(metered));
            }
        }
        histories
    }

    /// The days of the same type, or all if there is none of that.
    pub fn of_load(&self, connection: &Id) -> Vec<MeteredDay<'_>> {
        let read = self.0.iter().filter_map(|it| Some((it, it.readings.loads.get(connection)?)));
        let read = read.filter(|(_, mw)| !mw.is_empty());
        let has_alike = read.clone().any(|(it, _)| it.is_alike);
        let counted = read.filter(|(it, _)| it.is_alike || !has_alike);
        counted.map(|(it, mw)| MeteredDay { day: &it.day, mw, setpoints: None }).collect()
    }
}

fn output<'a>(meter: &'a Meter, readings: &'a PowerReadings, id: &Id) -> Option<&'a [Mw]> {
    let settled = meter.resources.get(id).map(|it| &it.mw[..]);
    settled.or_else(|| readings.outputs.get(id).map(Arc::as_ref)).filter(|mw| !mw.is_empty())
}
