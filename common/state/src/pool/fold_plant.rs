//! How what the plant has said changes a pool.

use std::sync::Arc;

use vppflow_domain::id::Id;
use vppflow_domain::time::Timestamp;
use vppflow_plant::{Derating, Responses, UnitReport};

use crate::{
    Correction, Failing, Faults, GatewayHeard, LevelApproved, Order, Outage, PlantFact, Pool,
    ResourceStatus, SetTimer, Stored, Timer, TimerDue, UnitGateway, UnitStatus,
};

impl Pool<'_> {
    pub(super) fn apply_plant(&mut self, fact: &PlantFact) {
        match fact {
            PlantFact::Heard { at, gateway, resources, units } => {
                gateway.iter().for_each(|name| self.put(&name.to_string(), GatewayHeard(*at)));
                for (id, status) in resources {
                    let (known, fault) = (self.get::<ResourceStatus>(id), status.fault.as_deref());
                    if known.as_ref().and_then(|it| it.fault.as_deref()) != fault {
                        self.update(id, |faults: &mut Faults| faults.change(fault, status.at));
                    }
                    self.put::<ResourceStatus>(id, Arc::clone(status));
                }
                for (unit, status) in units {
                    self.put::<UnitStatus>(&unit.to_string(), Arc::clone(status));
                }
            }
            PlantFact::Measured { date, interval, units } => {
                let intervals = self.market_day(*date).intervals();
                for (unit, &mw) in units {
                    self.update(&(*date, unit.to_string()), |UnitReport(known)| {
                        known.resize(intervals, None);
                        known[*interval] = Some(mw);
                    });
                }
            }
            PlantFact::Claimed { user, units } => {
                units.iter().for_each(|unit| self.put(&unit.to_string(), UnitGateway(user.clone())))
            }
            PlantFact::Answered { date, unit, accepted } => {
                self.put(&format!("{date}/{unit}"), *accepted)
            }
            PlantFact::OutageChanged(outage) => self.put(&outage.of.to_string(), outage.clone()),
            PlantFact::OutageForgotten(of) => self.remove::<Outage>(&of.to_string()),
            PlantFact::Derated { id, derating } => self.put_or_remove(id, *derating),
            PlantFact::Responded { date, stores } => {
                self.update(date, |Responses(all)| all.extend(stores.clone()))
            }
            PlantFact::Trimmed { date, trim } => self.put(date, trim.clone()),
            PlantFact::Silenced { of, is_silent } => {
                self.put_or_remove(&of.to_string(), is_silent.then(|| of.clone()))
            }
            PlantFact::LevelsApproved(ids) => ids.iter().for_each(|id| self.put(id, LevelApproved)),
            PlantFact::CorrectionNoted { id, correction } => self.put_or_remove(id, *correction),
            PlantFact::Corrected { next, .. } => self.head.next_correction = *next,
            PlantFact::TimersSet(timers) => {
                timers.iter().for_each(|(timer, due)| self.set_timer(timer, *due));
                let first = self.scan::<SetTimer>(.., Order::Ascending, 1).pop();
                self.head.next_timer = first.map(|(_, it)| it.due);
            }
        }
    }

    pub(super) fn forget_status(&mut self, id: &Id) {
        self.remove::<ResourceStatus>(id);
        self.remove::<Faults>(id);
        self.remove::<Derating>(id);
        self.remove::<Correction>(id);
        self.remove::<LevelApproved>(id);
        self.remove::<Outage>(&Failing::Resource(id.clone()).to_string());
    }

    fn set_timer(&mut self, timer: &Timer, due: Option<Timestamp>) {
        let name = timer.to_string();
        let place = |due: Timestamp| (due.instant().as_microsecond().max(0) as u64, name.clone());
        if let Some(earlier) = self.get::<TimerDue>(&name) {
            self.remove::<SetTimer>(&place(earlier.0));
        }
        self.put_or_remove(&name, due.map(TimerDue));
        if let Some(due) = due {
            self.put(&place(due), SetTimer { due, timer: timer.clone() });
        }
    }

    fn put_or_remove<T: Stored>(&mut self, index: &T::Index, value: Option<T>) {
        match value {
            Some(value) => self.put(index, value),
            None => self.remove::<T>(index),
        }
    }
}
