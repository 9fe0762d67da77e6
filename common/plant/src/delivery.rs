//! What units and their resources delivered, against what they were told.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vppflow_domain::event::{DispatchCommand, Setpoint};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::ResourceKind;
use vppflow_domain::units::{Mw, Ratio};

use crate::fulfilment::Tally;
use crate::{ByResource, FleetCapability};

/// What a unit says that it delivered in a day.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct UnitReport(pub Vec<Option<Mw>>);

impl UnitReport {
    /// `None` until it has reported on an interval in which it had work.
    pub fn fulfilment(&self, command: &DispatchCommand) -> Option<Ratio> {
        let mut tally = Tally::default();
        for (at, asked) in work(&command.mw.values) {
            self.at(at).into_iter().for_each(|delivered| tally.add(asked, delivered));
        }
        tally.fulfilment()
    }

    pub fn at(&self, interval: usize) -> Option<Mw> {
        *self.0.get(interval)?
    }
}

/// Those of every unit that has reported on a day.
#[derive(Clone, Debug, Default)]
pub struct Reports(pub BTreeMap<Token, Arc<UnitReport>>);

impl Reports {
    /// Their sum in each interval, rounded. It is empty without any.
    pub fn total(&self) -> Vec<Option<Mw>> {
        let mut sums = Vec::<Option<Mw>>::new();
        for UnitReport(report) in self.0.values().map(Arc::as_ref) {
            sums.resize(sums.len().max(report.len()), None);
            for (sum, mw) in sums.iter_mut().zip(report).filter_map(|(sum, mw)| Some((sum, (*mw)?)))
            {
                *sum.get_or_insert_default() += mw;
            }
        }
        sums.into_iter().map(|sum| sum.map(Mw::rounded)).collect()
    }
}

/// A day's commands in force, held against its reports and meters. Halted intervals have no command.
#[derive(Debug, Default)]
pub struct Delivery {
    /// By its reports or, without any, by the meters of all its resources that had work.
    pub fulfilment: BTreeMap<Token, Ratio>,
    /// Of the units in which a resource has its own meter, or the sun works beside something else.
    pub by_resource: ByResource,
    /// The resources that have a fulfilment, their own or their unit's.
    pub resources: BTreeMap<Id, Token>,
    /// The units that were told to do something, and of which nothing shows whether they did.
    pub silent: Vec<Token>,
    pub commanded: Vec<Mw>,
    /// The pool's total in each interval where every unit with something to do has reported.
    pub reported: Vec<Option<Mw>>,
}

/// The power of each resource that has its own meter.
type Meters = BTreeMap<Id, Vec<Mw>>;

impl Delivery {
    pub fn of(capability: &FleetCapability, reports: &Reports, meters: &Meters) -> Self {
        let total =
            |at: usize| reports.0.values().filter_map(|unit| unit.at(at)).reduce(|a, b| a + b);
        let mut delivery = Self {
            commanded: capability.commanded_total(),
            reported: (0..capability.day().intervals()).map(total).collect(),
            ..Self::default()
        };
        let none = UnitReport::default();
        for command in capability.commands() {
            let report = reports.0.get(&command.unit_id).map_or(&none, Arc::as_ref);
            let command = &capability.as_owed(command);
            if command.reserves.is_empty() {
                delivery.judge(&Unit { capability, command, report, meters });
            } else {
                let (report, meters) = &without_calls(capability, command, report, meters);
                delivery.judge(&Unit { capability, command, report, meters });
            }
        }
        delivery
    }

    fn judge(&mut self, unit: &Unit<'_>) {
        let (id, mut was_asked) = (&unit.command.unit_id, false);
        for (at, _) in work(&unit.command.mw.values) {
            was_asked = true;
            if unit.report.at(at).is_none() {
                self.reported[at] = None;
            }
        }
        let fulfilment = unit.report.fulfilment(unit.command).or_else(|| unit.by_its_meters());
        self.fulfilment.extend(fulfilment.map(|share| (id.clone(), share)));
        self.silent.extend((was_asked && fulfilment.is_none()).then(|| id.clone()));
        if let Some(own) = unit.by_resource() {
            self.resources.extend(own.keys().map(|resource| (resource.clone(), id.clone())));
            self.by_resource.insert(id.clone(), own);
        } else if fulfilment.is_some() {
            self.resources.extend(unit.working().map(|it| (it.resource_id.clone(), id.clone())));
        }
    }
}

/// A unit's report and its meters, less what calls of its reserve can explain.
fn without_calls(
    capability: &FleetCapability,
    command: &DispatchCommand,
    report: &UnitReport,
    meters: &Meters,
) -> (UnitReport, Meters) {
    let reported = report.0.iter().zip(&command.mw.values).enumerate().map(|(at, (&mw, asked))| {
        Some(capability.unit_without_calls(command, at, (asked.unwrap_or_default(), mw?)))
    });
    let metered = command.setpoints.iter().map(|it| &it.resource_id).filter_map(|id| {
        let all = meters.get(id)?.iter().enumerate();
        Some((id.clone(), all.map(|(at, &mw)| capability.without_calls(id, at, mw)).collect()))
    });
    (UnitReport(reported.collect()), metered.collect())
}

/// The intervals with a set-point other than zero.
fn work(setpoints: &[Option<Mw>]) -> impl Iterator<Item = (usize, Mw)> {
    setpoints.iter().enumerate().filter_map(|(at, mw)| Some((at, mw.filter(|mw| !mw.is_zero())?)))
}

struct Unit<'a> {
    capability: &'a FleetCapability,
    command: &'a DispatchCommand,
    report: &'a UnitReport,
    meters: &'a Meters,
}

impl Unit<'_> {
    fn working(&self) -> impl Iterator<Item = &Setpoint> {
        self.command.setpoints.iter().filter(|it| work(&it.mw.values).next().is_some())
    }

    fn is_solar(&self, setpoint: &Setpoint) -> bool {
        self.capability
            .resource(&setpoint.resource_id)
            .is_some_and(|it| it.kind == ResourceKind::Pv)
    }

    /// `None` unless each has a meter.
    fn metered<'s>(&self, setpoints: impl Iterator<Item = &'s Setpoint>) -> Option<Ratio> {
        let mut tally = Tally::default();
        for setpoint in setpoints {
            let meter = self.meters.get(&setpoint.resource_id)?;
            work(&setpoint.mw.values).for_each(|(at, asked)| tally.add(asked, meter[at]));
        }
        tally.fulfilment()
    }

    fn by_its_meters(&self) -> Option<Ratio> {
        self.metered(self.working())
    }

    /// `None` where the unit's fulfilment can stand for each of its resources.
    fn by_resource(&self) -> Option<BTreeMap<Id, Ratio>> {
        let all = &self.command.setpoints;
        let solar = all.iter().filter(|it| self.is_solar(it)).count();
        let has_meters = all.iter().any(|it| self.meters.contains_key(&it.resource_id));
        (has_meters || (1..all.len()).contains(&solar)).then(|| {
            let [of_the_others, of_the_sun] = self.unmetered().map(Tally::fulfilment);
            let own = self.working().filter_map(|it| {
                let unmetered = if self.is_solar(it) { of_the_sun } else { of_the_others };
                Some((it.resource_id.clone(), self.metered([it].into_iter()).or(unmetered)?))
            });
            own.collect()
        })
    }

    /// What the report has beyond the meters, for the resources without one: the others, and the
    /// solar ones. Whatever is lacking is put down to the sun first.
    fn unmetered(&self) -> [Tally; 2] {
        let mut tallies = [Tally::default(); 2];
        for at in 0..self.report.0.len() {
            let Some(mut rest) = self.report.at(at) else { continue };
            let mut asked = [Mw::ZERO; 2];
            for setpoint in &self.command.setpoints {
                let Some(mw) = setpoint.mw.values[at] else { continue };
                match self.meters.get(&setpoint.resource_id) {
                    Some(meter) => rest -= meter[at],
                    None => asked[usize::from(self.is_solar(setpoint))] += mw,
                }
            }
            let of_the_sun = (rest - asked[0]).min(asked[1]).max(Mw::ZERO);
            tallies[0].add(asked[0], rest - of_the_sun);
            tallies[1].add(asked[1], of_the_sun);
        }
        tallies
    }
}
