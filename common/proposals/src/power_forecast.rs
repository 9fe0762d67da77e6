//! The pool's own forecast of sun and load, which its bids and plans rest on.

mod history;

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::digest::Digest;
use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::id::Id;
use vppflow_domain::power_forecast::PowerBasis;
use vppflow_domain::reason;
use vppflow_domain::resource::{PowerLimit, Resource, ResourceKind};
use vppflow_domain::time::Date;
use vppflow_domain::units::Mw;
use vppflow_planner::power_forecast as planner;
use vppflow_plant::{BaselineValidity, Connections, ExpectedPower, Fleet, PowerForecasts};
use vppflow_state::{Draft, Fact, Pool, alerts};

use self::history::PowerHistory;

/// `None` for one that has no forecast.
type Forecasts = BTreeMap<Id, Option<Arc<ExpectedPower>>>;

/// Forecasts a day afresh for its bid. A day that has a position keeps what its plans rest on.
pub fn renew(pool: &mut Draft<'_>, date: Date) {
    let keeps = pool.commitments(date).physical().next().is_some();
    update(pool, date, keeps);
}

/// Makes the forecasts that a day lacks, so that its award is planned on what it was bid on.
/// Says whether any changed.
pub fn complete(pool: &mut Draft<'_>, date: Date) -> bool {
    update(pool, date, true)
}

/// Tells a person of the resources that offer nothing.
pub fn watch(pool: &mut Draft<'_>, date: Date) {
    let (forecasts, code) = (pool.read::<PowerForecasts>(&date), AlertCode::PowerForecastMissing);
    let mut lacking = forecasts.unforecast();
    let Some(first) = lacking.next() else { return alerts::resolve(pool, code, date) };
    let reasons = [reason::power_forecast_missing(first, date, 1 + lacking.count())];
    alerts::raise_if_news(pool, code, date, Severity::Warning, reasons);
}

fn update(pool: &mut Draft<'_>, date: Date, keeps: bool) -> bool {
    let (fleet, grid) = (pool.read::<Fleet>(&()), pool.read::<Connections>(&()));
    let (known, read_sites) =
        (pool.read::<PowerForecasts>(&date), pool.read::<BaselineValidity>(&()));
    let stands = |it: &ExpectedPower, made_for: Option<Digest>| match it.basis {
        PowerBasis::Supplied => true,
        PowerBasis::Readings | PowerBasis::Place => keeps && it.made_for == made_for,
        PowerBasis::Nothing => false,
    };
    let is_due = |resource: &&Resource| match known.resources.get(&resource.id) {
        Some(it) => !stands(it, Some(fingerprint(resource))),
        None => match resource.kind {
            ResourceKind::Pv => true,
            ResourceKind::FlexibleLoad => read_sites.0.contains_key(&resource.id),
            _ => false,
        },
    };
    let due = Vec::from_iter(fleet.0.values().map(Arc::as_ref).filter(is_due));
    let loads =
        grid.0.keys().filter(|id| known.connections.get(*id).is_none_or(|it| !stands(it, None)));
    let loads = Vec::from_iter(loads);
    let mut has_changed = false;
    if !(due.is_empty() && loads.is_empty()) {
        let [mut resources, mut connections] =
            recorded(pool, date, &due, &loads).unwrap_or_else(|| made(pool, date, &due, &loads));
        resources.retain(|id, new| new.as_ref() != known.resources.get(id));
        connections.retain(|id, new| new.as_ref() != known.connections.get(id));
        has_changed = !(resources.is_empty() && connections.is_empty());
        if has_changed {
            pool.record(Fact::PowerForecastMade { date, resources, connections });
        }
    }
    watch(pool, date);
    has_changed
}

/// Of all that a resource's forecast depends on, but for its readings.
fn fingerprint(resource: &Resource) -> Digest {
    Digest::of_json(&(resource.kind, &resource.max_mw, resource.latitude, resource.longitude))
}

fn made(pool: &Pool<'_>, date: Date, due: &[&Resource], loads: &[&Id]) -> [Forecasts; 2] {
    let day = pool.market_day(date);
    let [solar, sites] = [ResourceKind::Pv, ResourceKind::FlexibleLoad]
        .map(|kind| Vec::from_iter(due.iter().copied().filter(|it| it.kind == kind)));
    let history = PowerHistory::before(pool, date, &solar, &sites);
    let histories = history.of_outputs(&solar);
    let mut resources: Forecasts = due.iter().map(|it| (it.id.clone(), None)).collect();
    for (resource, output) in solar.iter().zip(planner::outputs(&day, &histories)) {
        // A daily shape says when there is sun, and a flat limit does not.
        let is_flat = matches!(resource.max_mw, PowerLimit::Constant(mw) if !mw.is_zero());
        let nothing = || is_flat.then(|| (PowerBasis::Nothing, vec![Mw::ZERO; day.intervals()]));
        let expected =
            |(basis, mw)| ExpectedPower { basis, mw, made_for: Some(fingerprint(resource)) };
        resources.insert(resource.id.clone(), output.or_else(nothing).map(expected).map(Arc::new));
    }
    // A load can shed no more than it usually draws.
    for (site, quiet_days) in history.of_sites(&sites) {
        let (basis, made_for) = (PowerBasis::Readings, Some(fingerprint(site)));
        let drawn = planner::load(&day, &quiet_days);
        resources
            .insert(site.id.clone(), drawn.map(|mw| ExpectedPower { basis, mw, made_for }.into()));
    }
    let load = |&id: &&Id| {
        let expected = |mw| ExpectedPower { basis: PowerBasis::Readings, mw, made_for: None };
        (id.clone(), planner::load(&day, &history.of_load(id)).map(expected).map(Arc::new))
    };
    [resources, loads.iter().map(load).collect()]
}

/// In an audit, the planner's answers for those that are due. One that came out as it stood was
/// not recorded.
fn recorded(
    pool: &Draft<'_>,
    date: Date,
    due: &[&Resource],
    loads: &[&Id],
) -> Option<[Forecasts; 2]> {
    let on_record = pool.on_record()?.iter().find_map(|fact| match fact {
        Fact::PowerForecastMade { date: of, resources, connections } if *of == date => {
            Some((resources, connections))
        }
        _ => None,
    });
    let Some((resources, connections)) = on_record else { return Some(Default::default()) };
    let answer = |all: &Forecasts, id: &Id| Some((id.clone(), all.get(id)?.clone()));
    Some([
        due.iter().filter_map(|it| answer(resources, &it.id)).collect(),
        loads.iter().filter_map(|id| answer(connections, id)).collect(),
    ])
}
