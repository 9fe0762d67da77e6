//! Why a day is planned again, read from the facts of the decision that does so.

use std::collections::BTreeMap;
use std::fmt::Display;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::{Authority, Event};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::{Availability, Award, FleetChange};
use vppflow_domain::product::Product;
use vppflow_domain::reason::{self, Reason};
use vppflow_domain::resource::PowerLimit;
use vppflow_domain::time::Timestamp;
use vppflow_domain::units::Mwh;
use vppflow_plant::{Connections, Fleet, Scope};
use vppflow_state::{
    Cause, CauseTopic, Causes, Draft, Fact, Failing, Outage, PlantFact, ProposalState, Replan,
    ResourceStatus,
};

const CAUSES_LISTED: usize = 5;

/// The causes of the plan that is about to be proposed. A day's first plan has none.
///
/// One that takes the place of a waiting plan keeps that one's: they are still why it differs from
/// the plan in force.
pub fn of(pool: &Draft<'_>, day: &MarketDay) -> Option<Causes> {
    let before = pool.before();
    let is_planned =
        before.day(day.date()).plan.is_some() || before.waiting_plan(day.date()).is_some();
    if !is_planned && before.get::<Award>(&day.date()).is_none() {
        return None;
    }
    let mut found = Found { pool, day, causes: BTreeMap::new() };
    pool.facts().iter().for_each(|fact| found.read(fact));
    let waiting = pool.waiting_plan(day.date());
    if found.causes.is_empty() {
        found.look_further(waiting.as_deref());
    }
    let earlier = waiting.map(|it| pool.read::<Replan>(&it.seq).causes.clone()).unwrap_or_default();
    for Cause { topic, subject, reason } in earlier.listed {
        found.causes.entry((topic, subject)).or_insert(reason);
    }
    // Those that the earlier one left out may be among the new ones.
    let unlisted = found.causes.len().saturating_sub(CAUSES_LISTED).max(earlier.unlisted);
    let cause = |((topic, subject), reason)| Cause { topic, subject, reason };
    Some(Causes {
        listed: found.causes.into_iter().take(CAUSES_LISTED).map(cause).collect(),
        unlisted,
    })
}

struct Found<'a> {
    pool: &'a Draft<'a>,
    day: &'a MarketDay,
    causes: BTreeMap<(CauseTopic, String), Reason>,
}

impl Found<'_> {
    fn add(&mut self, topic: CauseTopic, subject: impl Display, reason: Reason) {
        self.causes.insert((topic, subject.to_string()), reason);
    }

    /// It has an arm for each fact by which [`Stale`](crate::stale::Stale) has a day planned.
    fn read(&mut self, fact: &Fact) {
        let date = self.day.date();
        match fact {
            Fact::Event(Event::PoolResumed(it)) => {
                self.add(CauseTopic::Control, "", reason::cause_resumed(&it.by));
            }
            Fact::Event(Event::UnitsHalted(it)) => {
                for unit in &it.unit_ids {
                    self.add(
                        CauseTopic::Control,
                        unit,
                        reason::cause_unit_halted(&it.control.by, unit),
                    );
                }
            }
            Fact::Event(Event::UnitsResumed(it)) => {
                for unit in &it.unit_ids {
                    self.add(
                        CauseTopic::Control,
                        unit,
                        reason::cause_unit_resumed(&it.control.by, unit),
                    );
                }
            }
            Fact::Event(Event::EnvelopeChanged(it)) => self.read_envelope(&it.id),
            Fact::Awarded(award) if award.market_date == date => self.read_award(award),
            Fact::Traded { trade, .. } if trade.market_date == date => {
                self.add_deal(&Product::TRADE)
            }
            Fact::ReserveSold { date: sold_for, sold } if *sold_for == date => {
                self.add_deal(&sold.product)
            }
            Fact::Restricted(notice) => self.read_notice(notice),
            Fact::FleetChanged(change) => self.read_fleet(change),
            Fact::PowerForecastGiven(given) if given.market_date == date => {
                let resources = given.resources.iter().map(|it| &it.id);
                for id in resources.chain(given.connections.iter().map(|it| &it.id)) {
                    self.add(CauseTopic::Forecast, id, reason::cause_forecast(id));
                }
            }
            Fact::LevelsRead { date: read_on, readings } if *read_on <= date => {
                for (id, it) in readings {
                    let reason = reason::cause_level(id, it.stored_mwh.rounded(), self.time(it.at));
                    self.add(CauseTopic::Level, id, reason);
                }
            }
            Fact::Plant(fact) => self.read_plant(fact),
            _ => {}
        }
    }

    fn read_plant(&mut self, fact: &PlantFact) {
        match fact {
            PlantFact::OutageChanged(outage) => self.read_outage(outage),
            PlantFact::Derated { id, derating: Some(it) } if it.until > self.day.start() => {
                let percent = it.share.in_percent().rounded_to(0);
                let reason = reason::cause_derated(id, percent, self.time(it.until));
                self.add(CauseTopic::Derating, id, reason);
            }
            PlantFact::Silenced { of, is_silent }
                if of.date.is_none_or(|date| date == self.day.date()) =>
            {
                let reason = match is_silent {
                    true => reason::cause_unit_silent(&of.unit),
                    false => reason::cause_unit_heard(&of.unit),
                };
                self.add(CauseTopic::Silence, &of.unit, reason);
            }
            _ => {}
        }
    }

    fn read_outage(&mut self, outage: &Outage) {
        if self.pool.before().outage(&outage.of).is_some_and(|it| it.is_out()) == outage.is_out() {
            return;
        }
        match &outage.of {
            Failing::Resource(id) if outage.is_out() => {
                let text = self.pool.get::<ResourceStatus>(id).and_then(|it| it.fault.clone());
                let (time, text) = (self.time(outage.since), text.unwrap_or_default());
                self.add(CauseTopic::Fault, id, reason::cause_fault(id, time, text));
            }
            Failing::Resource(id) => self.add(CauseTopic::Fault, id, reason::cause_fault_over(id)),
            Failing::Unit(date, unit) if *date == self.day.date() => {
                let reason = match outage.is_out() {
                    true => reason::cause_refusal(unit, self.refusal_by(unit).unwrap_or_default()),
                    false => reason::cause_refusal_over(unit),
                };
                self.add(CauseTopic::Refusal, unit, reason);
            }
            Failing::Unit(..) => {}
        }
    }

    fn refusal_by(&self, unit: &Token) -> Option<String> {
        self.pool.events().find_map(|event| match event {
            Event::GatewayReceipt(it) if it.unit_id == *unit => Some(it.failure()?.message),
            _ => None,
        })
    }

    fn read_envelope(&mut self, id: &Id) {
        let (date, before) = (self.day.date(), self.pool.before());
        let had_released = before.plan_in_force(date).is_some_and(|plan| {
            matches!(&plan.authority, Some(Authority::Envelope { envelope_id, .. }) if envelope_id == id)
        });
        if had_released && self.pool.plan_in_force(date).is_none() {
            self.add(CauseTopic::Envelope, id, reason::cause_envelope(id));
        }
    }

    fn read_award(&mut self, award: &Award) {
        let energy =
            |it: &Award| it.awarded_mwh.values.iter().map(|mwh| mwh.abs()).sum::<Mwh>().rounded();
        let earlier = self.pool.before().get::<Award>(&award.market_date);
        match earlier.filter(|_| award.product.is_day_ahead()) {
            Some(earlier) => self.add(
                CauseTopic::Award,
                "",
                reason::cause_award(energy(award), energy(&earlier)),
            ),
            None => self.add_deal(&award.product),
        }
    }

    fn add_deal(&mut self, product: &Product) {
        self.add(CauseTopic::Award, product, reason::new_deal(product));
    }

    fn read_notice(&mut self, notice: &Availability) {
        // One that is over before the day reaches it only by what the stores then hold.
        if notice.from >= self.day.end() || notice.until.is_some_and(|it| it <= self.day.start()) {
            return;
        }
        let (time, fleet) = (self.time(notice.from), self.pool.read::<Fleet>(&()));
        for given in &notice.resources {
            let id = &given.id;
            let [most, least] =
                [&given.max_mw, &given.min_mw].map(|it| it.as_ref().map(PowerLimit::furthest));
            let absorbs = least.or_else(|| Some(fleet.0.get(id)?.min_mw.furthest()));
            if [most, absorbs].iter().all(|mw| mw.is_some_and(|mw| mw.is_zero())) {
                self.add(CauseTopic::DeliveryLimit, id, reason::cause_declared_out(id, &time));
                continue;
            }
            if let Some(mw) = most {
                let reason = reason::cause_delivery_limit(id, mw.rounded(), &time);
                self.add(CauseTopic::DeliveryLimit, id, reason);
            }
            if let Some(mw) = least {
                let reason = reason::cause_absorption_limit(id, mw.abs().rounded(), &time);
                self.add(CauseTopic::AbsorptionLimit, id, reason);
            }
        }
    }

    /// A table that is sent again has every resource, so those that are as they were do not count.
    fn read_fleet(&mut self, change: &FleetChange) {
        let before = self.pool.before();
        let (fleet, grid) = (before.read::<Fleet>(&()), before.read::<Connections>(&()));
        for new in &change.resources {
            let reason = match fleet.0.get(&new.id) {
                None => reason::cause_resource_added(&new.id),
                Some(old) if **old != *new => reason::cause_resource_changed(&new.id),
                Some(_) => continue,
            };
            self.add(CauseTopic::Resource, &new.id, reason);
        }
        for id in &change.retire {
            self.add(CauseTopic::Resource, id, reason::cause_resource_retired(id));
        }
        let changed = change
            .connections
            .iter()
            .filter(|new| grid.0.get(&new.id).is_none_or(|old| **old != **new));
        for id in changed.map(|it| &it.id).chain(&change.retire_connections) {
            self.add(CauseTopic::Connection, id, reason::cause_connection_changed(id));
        }
    }

    /// No fact names the day, so the cause is the day before it, or else the time.
    fn look_further(&mut self, waiting: Option<&ProposalState>) {
        let (date, before) = (self.day.date(), self.pool.before());
        if self.pool.is_live() && before.head().time > self.pool.time() {
            return self.add(CauseTopic::Time, "", reason::cause_clock());
        }
        match (self.pool.opening(date).differences(&before.opening(date)), waiting) {
            (Scope::Only(ids), _) if !ids.is_empty() => ids.iter().for_each(|id| {
                self.add(CauseTopic::EarlierDay, id, reason::cause_starts_otherwise(id));
            }),
            (Scope::Only(_), Some(waiting)) => {
                let reason = reason::cause_outdated(&waiting.reference.proposal_id);
                self.add(CauseTopic::Time, "", reason);
            }
            _ => self.add(CauseTopic::EarlierDay, "", reason::cause_other_day()),
        }
    }

    /// By the market's clock, with its date if that is another.
    fn time(&self, time: Timestamp) -> String {
        let zone = self.day.zone();
        match zone.date_at(time) {
            date if date == self.day.date() => zone.label(time),
            date => format!("{date} {}", zone.label(time)),
        }
    }
}
