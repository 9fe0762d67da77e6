//! Raw readings of sites. They make baselines, and correct the metered days that rest on them.
//! Those of PV resources and of connections are kept for forecasts.

mod for_forecasts;

use std::collections::BTreeMap;
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::input::{ReadingUnit, SiteReading, SiteReadings};
use vppflow_domain::limits::{check_distinct, check_range};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::units::{Figure, Mw, Mwh, Ratio};
use vppflow_plant::Connections;
use vppflow_state::{Draft, Fact, Metered, PowerReadings, SiteDay, Sites};

use crate::checks::{check_is_over, check_plausible};

pub fn decide(pool: &mut Draft<'_>, readings: SiteReadings) -> Result<(), Refusal> {
    let date = readings.market_date;
    check_is_over(pool, date, "market_date")?;
    let (sites, power) = changed_sites(pool, &readings)?;
    if !(power.outputs.is_empty() && power.loads.is_empty()) {
        pool.record(Fact::PowerRead { date, readings: power });
    }
    if !sites.is_empty() {
        pool.record(Fact::SitesRead { date, sites });
    }
    Ok(())
}

/// The readings in MW, less those that say what is known already.
fn changed_sites(
    pool: &Draft<'_>,
    readings: &SiteReadings,
) -> Result<(BTreeMap<Id, Arc<SiteDay>>, PowerReadings), Refusal> {
    if readings.sites.is_empty() {
        return Err(Refusal::at(Code::MissingField, "sites", "is empty")
            .remedy("Give the readings of one site at least."));
    }
    if readings.cumulative && matches!(readings.unit, ReadingUnit::Kw | ReadingUnit::Mw) {
        let cause = format!("is {}, and a register counts energy", readings.unit);
        return Err(Refusal::at(Code::InvalidValue, "unit", cause)
            .remedy("Give kWh or MWh, or leave `cumulative` out."));
    }
    check_distinct(readings.sites.iter().map(|site| &site.id), "sites")?;
    let (day, register) = (pool.market_day(readings.market_date), pool.register());
    let (known, mut changed) = (pool.read::<Sites>(&day.date()), BTreeMap::new());
    let (connections, mut power) = (pool.read::<Connections>(&()), PowerReadings::default());
    for (at, site) in readings.sites.iter().enumerate() {
        let path = format!("sites[{at}]");
        site.readings.check_fits(&day, &format!("{path}.readings"))?;
        let values = interval_values(site, readings.cumulative, &path)?;
        let mw: Vec<Mw> = values.into_iter().map(|it| in_mw(it, readings.unit, &day)).collect();
        if let Some(connection) =
            connections.0.get(&site.id).filter(|it| register.get(&it.id).is_none())
        {
            let load = for_forecasts::load(connection, mw, &format!("{path}.readings"))?;
            power.loads.insert(site.id.clone(), if site.event { Arc::default() } else { load });
            continue;
        }
        let resource = register.find(&site.id, format_args!("{path}.id"))?;
        check_plausible(&resource.id, resource.rating(), &mw, &format!("{path}.readings"))?;
        if resource.kind == ResourceKind::Pv {
            let output = for_forecasts::output(&resource, &mw, &format!("{path}.readings"))?;
            power.outputs.insert(site.id.clone(), if site.event { Arc::default() } else { output });
            continue;
        }
        if known.0.get(&site.id).is_none_or(|it| it.drawn.mw != mw || it.event != site.event) {
            let drawn = Metered { mw, input: pool.cause().to_owned() };
            changed.insert(site.id.clone(), SiteDay { drawn, event: site.event }.into());
        }
    }
    Ok((changed, power))
}

fn interval_values(
    site: &SiteReading,
    cumulative: bool,
    path: &str,
) -> Result<Vec<Figure>, Refusal> {
    let (values, opening_path) = (&site.readings.values, format!("{path}.opening"));
    let opening = match (site.opening, cumulative) {
        (None, false) => return Ok(values.clone()),
        (Some(opening), true) => opening,
        (None, true) => {
            return Err(Refusal::at(Code::MissingField, opening_path, "is missing")
                .remedy("Cumulative readings need the register at the start of the day."));
        }
        (Some(_), false) => {
            return Err(Refusal::at(Code::InvalidValue, opening_path, "is only for a register")
                .remedy("Set `cumulative` to true, or leave it out."));
        }
    };
    check_range(opening, -Figure::LARGEST..=Figure::LARGEST, opening_path)?;
    let steps = [opening].into_iter().chain(values.iter().copied()).zip(values);
    let step = |(at, (before, &after)): (usize, (Figure, &Figure))| {
        if after >= before {
            return Ok(after - before);
        }
        let cause = format!("is {after}, and the register stood at {before} before");
        Err(Refusal::at(Code::InvalidValue, format!("{path}.readings.values[{at}]"), cause)
            .remedy("If the meter rolled over or was changed, send that day as interval values."))
    };
    steps.enumerate().map(step).collect()
}

fn in_mw(figure: Figure, unit: ReadingUnit, day: &MarketDay) -> Mw {
    let (kilo, value) = (Ratio::thousandths(1), figure.value());
    match unit {
        ReadingUnit::Kw => Mw::new(value) * kilo,
        ReadingUnit::Kwh => Mwh::new(value) * kilo / day.hours(),
        ReadingUnit::Mw => Mw::new(value),
        ReadingUnit::Mwh => Mwh::new(value) / day.hours(),
    }
    .unrounded()
}
