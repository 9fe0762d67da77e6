//! What a decision's facts say has gone stale, of levels, commands and plans.

use std::collections::BTreeSet;

use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{Event, UnitsControlled};
use vppflow_domain::id::Token;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::{Fleet, Scope};
use vppflow_state::{Draft, Fact, PlantFact, Pool};

#[derive(Debug, Default)]
pub struct Stale {
    /// Commands are cut, and permits ended, from this time on.
    pub now: Option<Timestamp>,
    /// Plans that the fleet's changes call for start from this time.
    pub plans_from: Option<Timestamp>,
    /// The resources that can now do something else, or hold something else.
    pub resources: Scope,
    pub awarded: BTreeSet<Date>,
    /// The days whose waiting plan may have been overtaken by time.
    pub to_check: BTreeSet<Date>,
    /// Other days whose levels are stale: stores were read or limited, or a plan was approved.
    pub touched: BTreeSet<Date>,
    /// The days on which people have released a plan that was to start within an interval.
    pub approved_late: BTreeSet<Date>,
    pub has_readings: bool,
    /// Whether the plans are to follow what the plant has said.
    pub by_the_plant: bool,
    pub halted: bool,
    pub halted_units: Option<UnitsControlled>,
    /// Whether the pool was, or some of its units.
    pub resumed: bool,
    pub clock_went_back: bool,
    /// The revisions that took the place of an envelope.
    pub envelopes: Vec<Envelope>,
}

impl Stale {
    pub fn of(pool: &Draft<'_>, before: &Pool<'_>) -> Self {
        let mut stale = Self { now: pool.clock(), plans_from: pool.time(), ..Self::default() };
        stale.clock_went_back = pool.is_live() && before.head().time > pool.time();
        if stale.clock_went_back {
            stale.resources = Scope::Fleet;
        }
        for fact in pool.facts() {
            match fact {
                Fact::Awarded(award) => stale.awarded.extend([award.market_date]),
                Fact::Traded { trade, .. } => stale.awarded.extend([trade.market_date]),
                Fact::ReserveSold { date, .. } => {
                    let is_news = pool.day(*date).awarded_at != before.day(*date).awarded_at;
                    stale.awarded.extend(is_news.then_some(*date));
                }
                Fact::FleetChanged(_) | Fact::PowerForecastGiven(_) => {
                    stale.resources = Scope::Fleet
                }
                Fact::Restricted(notice) => {
                    stale.resources.add(notice.resources.iter().map(|it| &it.id));
                    stale.hear_notice(pool, notice.from, false);
                }
                Fact::LevelsRead { date, readings } => {
                    // Nothing is known of a store before it is read, so a plan that stands changes
                    // from then on.
                    let waits = before.has_standing_plan(*date);
                    stale.has_readings = true;
                    stale.resources.add(readings.keys());
                    readings
                        .values()
                        .for_each(|reading| stale.hear_notice(pool, reading.at, waits));
                }
                Fact::Ticked { until } => {
                    let begun = |date, time: Option<_>| {
                        time.map_or(0, |it| pool.market_day(date).begun_before(it))
                    };
                    stale.awarded.extend(unplanned_reserve(pool, before.head().ticked, *until));
                    let waiting = pool.inbox().into_iter().filter_map(|it| it.planned_day());
                    stale.to_check.extend(
                        waiting.filter(|&it| {
                            begun(it, before.head().ticked) != begun(it, Some(*until))
                        }),
                    );
                }
                Fact::Voted { proposal_id, .. } => {
                    stale
                        .to_check
                        .extend(pool.proposal_named(proposal_id).and_then(|it| it.planned_day()));
                }
                Fact::Event(Event::ProposalReleased(it)) => {
                    let state = pool.proposal_named(&it.proposal.proposal_id);
                    let Some((date, state)) = state.and_then(|it| Some((it.planned_day()?, it)))
                    else {
                        continue;
                    };
                    stale.touched.insert(date);
                    if pool.proposal(state.seq).plan().is_some_and(|it| it.starts_at.is_some()) {
                        stale.approved_late.insert(date);
                    }
                }
                Fact::Plant(PlantFact::Corrected { at, .. }) => stale.follow_the_plant(pool, *at),
                Fact::Event(Event::PoolHalted(halt)) => {
                    (stale.halted, stale.now) = (true, halt.since.or(stale.now))
                }
                Fact::Event(Event::UnitsHalted(halt)) => {
                    // The others make up for it as for a fault.
                    (stale.halted_units, stale.by_the_plant) = (Some(halt.clone()), true);
                    stale.add_units(pool, &halt.unit_ids.iter().collect());
                }
                Fact::Event(Event::PoolResumed(_) | Event::UnitsResumed(_)) => stale.resumed = true,
                Fact::Event(Event::EnvelopeChanged(envelope)) => {
                    stale.envelopes.push(envelope.clone())
                }
                _ => {}
            }
        }
        stale
    }

    fn follow_the_plant(&mut self, pool: &Draft<'_>, at: Timestamp) {
        let (resources, units) = pool.changes_of_condition();
        self.by_the_plant = true;
        self.resources.add(resources);
        self.add_units(pool, &units);
        self.now = self.now.or(Some(at));
        self.plans_from = self.plans_from.max(Some(at));
    }

    fn add_units(&mut self, pool: &Pool<'_>, units: &BTreeSet<&Token>) {
        if !units.is_empty() {
            let fleet = pool.read::<Fleet>(&());
            self.resources
                .add(fleet.0.values().filter(|it| units.contains(&it.unit_id)).map(|it| &it.id));
        }
    }

    /// A notice without a time of its own counts from when it holds.
    fn hear_notice(&mut self, pool: &Pool<'_>, from: Timestamp, plans_wait_for_it: bool) {
        self.touched.insert(pool.settings().market.time_zone.date_at(from));
        self.now.get_or_insert(from);
        if plans_wait_for_it || self.plans_from.is_none() {
            self.plans_from = self.plans_from.max(Some(from));
        }
    }

    pub fn concerns_every_day(&self) -> bool {
        !self.resources.is_empty() || self.halted || self.resumed || !self.envelopes.is_empty()
    }

    /// The days that it names.
    pub fn days(&self) -> BTreeSet<Date> {
        [&self.awarded, &self.to_check, &self.touched].into_iter().flatten().copied().collect()
    }
}

/// The days whose reserve has waited in vain for a day-ahead award, which fell due between those times.
fn unplanned_reserve(pool: &Pool<'_>, since: Option<Timestamp>, until: Timestamp) -> Vec<Date> {
    let market = &pool.settings().market;
    let has_waited = |&date: &Date| {
        let due = market.award_due(date);
        (since < Some(due) && due <= until)
            && !(pool.has_standing_plan(date) || pool.waiting_plan(date).is_some())
            && pool.commitments(date).physical().next().is_none()
    };
    pool.head()
        .open_days
        .range(market.time_zone.date_at(until)..)
        .copied()
        .filter(has_waited)
        .collect()
}
