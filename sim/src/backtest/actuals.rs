//! The sun and the load as they really were. The pool learns of them only after each day.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::input::SiteReadings;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::IMPLAUSIBLE_UNIT_RATINGS;
use vppflow_domain::power_forecast::PowerBasis;
use vppflow_domain::resource::{PowerLimit, Resource, ResourceKind};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Ratio, WATT_PLACES};
use vppflow_files::{Options, Positive, inputs};
use vppflow_plant::{ExpectedPower, PowerForecasts};

use super::Portfolio;
use crate::Error;
use crate::desk::Desk;
use crate::weather::Climate;

/// Each value is zero or more.
type Measured = BTreeMap<Id, BTreeMap<Date, Vec<Mw>>>;
type RatingOf<'a> = &'a dyn Fn(&Id) -> Option<Mw>;

#[derive(Clone, Debug, Default)]
pub struct Actuals {
    outputs: Measured,
    loads: Measured,
    /// What was understood of the tables.
    notes: Vec<String>,
}

impl Actuals {
    /// Reads what PV resources gave when nothing curtailed them.
    pub fn read_outputs(
        &mut self,
        path: &Path,
        options: &Options,
        of: &Portfolio,
    ) -> Result<(), Error> {
        let rating = |id: &Id| {
            of.fleet.0.get(id).filter(|it| it.kind == ResourceKind::Pv).map(|it| it.rating())
        };
        let options = &Options { sites: of.fleet.0.keys().cloned().collect(), ..options.clone() };
        self.outputs = self.read(path, options, Positive::Delivery, ("a PV resource", &rating))?;
        Ok(())
    }

    /// Reads the consumption at connections.
    pub fn read_loads(
        &mut self,
        path: &Path,
        options: &Options,
        of: &Portfolio,
    ) -> Result<(), Error> {
        let rating = |id: &Id| of.connections.0.get(id).map(|it| it.load_rating());
        let options =
            &Options { sites: of.connections.0.keys().cloned().collect(), ..options.clone() };
        self.loads = self.read(path, options, Positive::Consumption, ("a connection", &rating))?;
        // Readings under that id would be taken for the resource's.
        let Some(id) = self.loads.keys().find(|id| of.fleet.0.contains_key(*id)) else {
            return Ok(());
        };
        let cause =
            format!("{id} is the id of a connection and of a resource. Rename one of them.");
        Err(Error::Unusable { path: path.into(), cause })
    }

    /// `rating` knows the ids that are of the wanted kind, and has zero for one without any.
    fn read(
        &mut self,
        path: &Path,
        options: &Options,
        positive: Positive,
        (kind, rating): (&str, RatingOf<'_>),
    ) -> Result<Measured, Error> {
        let options = Options { positive: Some(positive), ..options.clone() };
        let table = inputs::read(path, Kind::SiteReadings, &options).map_err(|error| {
            Error::History(format!("{error}\nA backtest takes a column of times, and for each site one with its id and unit, such as \"roof (kW)\"."))
        })?;
        self.notes.extend(table.notes);
        let mut measured = Measured::new();
        for body in table.bodies {
            let SiteReadings { market_date, sites, .. } = serde_json::from_value(body)?;
            for site in sites {
                let drawn = site
                    .readings
                    .values
                    .into_iter()
                    .map(|it| Mw::new(it.value()).rounded_to(WATT_PLACES));
                let mw = drawn
                    .map(|mw| if positive == Positive::Delivery { -mw } else { mw }.unrounded());
                measured.entry(site.id).or_default().insert(market_date, mw.collect());
            }
        }
        for (id, days) in &mut measured {
            let unusable = |cause| Error::Unusable { path: path.into(), cause };
            let rating = rating(id).ok_or_else(|| {
                unusable(format!(
                    "{id} is not {kind} of the fleet. Head each column with the id of one."
                ))
            })?;
            check(id, days, rating).map_err(unusable)?;
            days.values_mut().flatten().for_each(|mw| *mw = (*mw).max(Mw::ZERO));
        }
        Ok(measured)
    }

    /// Says where each PV resource's sun comes from, and refuses one that has none, together with
    /// the stores that state no efficiency.
    pub(super) fn notes(&self, of: &Portfolio) -> Result<Vec<String>, Error> {
        let (modelled, rest): (Vec<_>, Vec<_>) =
            self.unmeasured(of).partition(|it| it.latitude.is_some());
        let (flat, shaped): (Vec<_>, Vec<_>) =
            rest.into_iter().partition(|it| matches!(it.max_mw, PowerLimit::Constant(_)));
        let mut causes = of.missing_efficiencies();
        if let Some(Resource { id, .. }) = flat.first() {
            causes.push(format!(
                "Nothing says when {id} has sun ({} such in all). Give its past output with \
                 --measured-output, or its `latitude` and `longitude`, or one place for all with --place.",
                flat.len()
            ));
        }
        if !causes.is_empty() {
            return Err(Error::Unusable { path: of.path.clone(), cause: causes.join("\n  ") });
        }
        let note = |all: Vec<&Resource>, text: &str| {
            Some(format!("{} ({} such in all) {text}", all.first()?.id, all.len()))
        };
        let modelled = note(
            modelled,
            "has a modelled sun: a clear sky at its place, with made-up clouds that do not move \
             the prices. --measured-output gives the real one.",
        );
        let shaped =
            note(shaped, "gives its daily shape every day, with no clouds and no seasons.");
        Ok(self.notes.iter().cloned().chain(modelled).chain(shaped).collect())
    }

    fn unmeasured<'p>(&self, of: &'p Portfolio) -> impl Iterator<Item = &'p Resource> {
        let solar = of.fleet.0.values().filter(|it| it.kind == ResourceKind::Pv);
        solar.map(Arc::as_ref).filter(|it| !self.outputs.contains_key(&it.id))
    }

    /// Whether every measured series has that day.
    pub(super) fn covers(&self, date: Date) -> bool {
        self.outputs.values().chain(self.loads.values()).all(|days| days.contains_key(&date))
    }

    /// A day that is covered, as the forecast that would have been right.
    pub(super) fn on(&self, day: &MarketDay, of: &Portfolio) -> Arc<PowerForecasts> {
        let known = |id: &Id, mw| {
            (
                id.clone(),
                Arc::new(ExpectedPower { basis: PowerBasis::Supplied, mw, made_for: None }),
            )
        };
        let measured = |all: &Measured| {
            BTreeMap::from_iter(all.iter().map(|(id, days)| known(id, days[&day.date()].clone())))
        };
        let modelled = self
            .unmeasured(of)
            .filter_map(|it| Some(known(&it.id, Climate::TEMPERATE.sun(it, day)?)));
        let resources = measured(&self.outputs).into_iter().chain(modelled).collect();
        Arc::new(PowerForecasts { resources, connections: measured(&self.loads) })
    }
}

/// Refuses readings whose unit or sign must be wrong. A little below zero is an inverter's standby.
fn check(id: &Id, days: &BTreeMap<Date, Vec<Mw>>, rating: Mw) -> Result<(), String> {
    let all = || days.iter().flat_map(|(date, mw)| mw.iter().map(move |&mw| (mw, date)));
    let Some(((least, when), (most, date))) = all().min().zip(all().max()) else { return Ok(()) };
    if !rating.is_zero() && most >= rating * Ratio::whole(IMPLAUSIBLE_UNIT_RATINGS) {
        return Err(format!(
            "{id} has {most} MW on {date}, and is rated at {rating} MW. Check the unit in its heading."
        ));
    }
    if -least > most * Ratio::thousandths(20) {
        return Err(format!(
            "{id} has {least} MW on {when}. Give output and load as positive figures, each on its own."
        ));
    }
    Ok(())
}

/// Sends a day's loads, and with `has_outputs` what the sun gave too.
pub(super) fn send_readings(
    desk: &mut Desk<'_>,
    date: Date,
    actual: &PowerForecasts,
    has_outputs: bool,
) -> Result<(), Error> {
    let day = desk.market.day(date);
    let outputs = actual.resources.iter().filter(|_| has_outputs);
    let outputs = outputs
        .map(|(id, it)| json!({"id": id, "readings": day.series(it.mw.iter().map(|&mw| -mw))}));
    let loads =
        actual.connections.iter().map(|(id, it)| json!({"id": id, "readings": day.series(&it.mw)}));
    let sites = Vec::from_iter(outputs.chain(loads));
    if sites.is_empty() {
        return Ok(());
    }
    desk.send(Kind::SiteReadings, date, json!({"market_date": date, "unit": "MW", "sites": sites}))
}
