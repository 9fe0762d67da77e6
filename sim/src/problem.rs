//! One dispatch problem on its own, solved as an award would be.

use serde::Deserialize;
use vppflow_domain::calendar::{MINUTES_IN_AN_ORDINARY_DAY, MarketDay};
use vppflow_domain::connection::GridConnection;
use vppflow_domain::limits::{check_distinct, check_interval};
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::proposal::Plan;
use vppflow_domain::refusal::Refusal;
use vppflow_domain::resource::Resource;
use vppflow_domain::series::Series;
use vppflow_domain::time::TimeZone;
use vppflow_domain::units::Mw;
use vppflow_pipeline::body::Body;
use vppflow_plant::{Connections, FleetCapability, check_connections, check_limits};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Problem {
    target_mw: Series<Mw>,
    resources: Vec<Resource>,
    #[serde(default)]
    connections: Vec<GridConnection>,
    /// Needed only on a day when clocks change elsewhere than in central Europe.
    time_zone: Option<TimeZone>,
}

#[derive(Debug)]
pub struct Solved {
    pub day: MarketDay,
    pub plan: Plan,
}

pub fn solve(json: &[u8]) -> Result<Solved, Refusal> {
    let Problem { target_mw, resources, connections, time_zone } =
        Body::read_any_size(json)?.parse()?.0;
    let minutes = target_mw.interval_minutes;
    check_interval(minutes, "target_mw.interval_minutes")?;
    let is_ordinary = target_mw.values.len() * usize::from(minutes) == MINUTES_IN_AN_ORDINARY_DAY;
    let nearest = if is_ordinary { Profile::Hubei } else { Profile::DeLu };
    let zone = time_zone.unwrap_or_else(|| Market::from(nearest).time_zone);
    let day = MarketDay::new(target_mw.date, &zone, minutes);
    target_mw.check_fits(&day, "target_mw")?;
    check_distinct(resources.iter().map(|resource| &resource.id), "resources")?;
    check_connections(&connections, minutes)?;
    let connections = Connections::from_iter(connections);
    check_limits(&resources, &connections, minutes)?;
    let capability = FleetCapability::fresh(day.clone(), resources, connections);
    Ok(Solved { day, plan: vppflow_award::dispatch::plan(&capability, 0, &target_mw.values) })
}
