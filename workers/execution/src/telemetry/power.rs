//! From resources' mean powers between readings to their units' reports for whole intervals.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use vppflow_domain::id::{Id, Token};
use vppflow_domain::resource::Resource;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::{Mw, Ratio, WATT_PLACES};
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, IntervalSum, PlantFact, PowerSoFar, ResourceStatus, UnitStatus};

use crate::released::ReleasedPlan;
use crate::{deratings, levels, reports, responses, silence};

/// For so many intervals a unit's sum stays open for its resources that report later than others.
const OPEN_SUMS: usize = 4;

/// What units delivered, by the day's place in the meter and the interval.
pub type Reports = BTreeMap<(usize, usize), BTreeMap<Token, Mw>>;

/// The powers of one input.
pub struct Meter<'a> {
    at: Timestamp,
    /// After a gap from before this, nothing says what a mean covers.
    earliest: Timestamp,
    /// From the day of `earliest` to that of `at`.
    days: Vec<FleetCapability>,
    /// The intervals that the readings have completed.
    closed: Vec<Closed<'a>>,
}

struct Closed<'a> {
    resource: &'a Resource,
    day: usize,
    interval: usize,
    mw: Mw,
}

/// The part of an interval that a reading covers.
struct Piece {
    day: usize,
    interval: usize,
    from: Timestamp,
    until: Timestamp,
}

impl<'a> Meter<'a> {
    pub fn new<'u>(
        pool: &Draft<'_>,
        units: impl Iterator<Item = &'u Token>,
        at: Timestamp,
    ) -> Self {
        let (settings, units) = (pool.settings(), BTreeSet::from_iter(units));
        let earliest = at.plus_minutes(-silence::unit_minutes(&settings));
        let [first, last] = [earliest, at].map(|time| settings.market.time_zone.date_at(time));
        let dates = (0..).map(|days| first.plus_days(days)).take_while(|&date: &Date| date <= last);
        let days = dates.map(|date| pool.capability_of(date, units.iter().copied())).collect();
        Self { at, earliest, days, closed: Vec::new() }
    }

    /// That of the readings' own day.
    pub fn capability(&self) -> &FleetCapability {
        self.days.last().expect("there is the readings' own day")
    }

    /// Adds a resource's mean since its last reading, or else since the interval began. Where that
    /// spans several set-points, it is taken to have missed each by as much.
    pub fn add(&mut self, resource: &'a Resource, last: Option<PowerSoFar>, mw: Mw) -> PowerSoFar {
        let last = last.filter(|it| it.until >= self.earliest);
        let mut pieces = self.pieces(last.map_or(self.earliest, |it| it.until));
        if last.is_none() {
            pieces.drain(..pieces.len().saturating_sub(1));
        }
        let asked = |it: &Piece| self.days[it.day].mean_setpoint(&resource.id, it.from, it.until);
        let asked =
            Vec::from_iter(pieces.iter().map(|it| (asked(it), it.until.seconds_since(it.from))));
        let miss = mw - mean(&asked).unwrap_or_default();
        let mut so_far = last.map_or(Mw::ZERO, |it| it.mw);
        for (Piece { day, interval, from, until }, (asked, seconds)) in
            pieces.into_iter().zip(asked)
        {
            let calendar = self.days[day].day();
            let earlier = (so_far, from.seconds_since(calendar.start_of(interval)));
            so_far = mean(&[earlier, (asked + miss, seconds)]).unwrap_or(mw);
            if until == calendar.start_of(interval + 1) {
                self.closed.push(Closed { resource, day, interval, mw: so_far });
            }
        }
        PowerSoFar { until: self.at, mw: so_far }
    }

    fn pieces(&self, since: Timestamp) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (day, calendar) in self.days.iter().map(FleetCapability::day).enumerate() {
            pieces.extend((calendar.ended_by(since)..calendar.begun_before(self.at)).map(
                |interval| Piece {
                    day,
                    interval,
                    from: calendar.start_of(interval).max(since),
                    until: calendar.start_of(interval + 1).min(self.at),
                },
            ));
        }
        pieces
    }

    /// Those that are under a command. The others control themselves, and owe no report.
    fn commanded(&self) -> impl Iterator<Item = &Closed<'a>> {
        let is_set = |it: &&Closed<'_>| {
            self.days[it.day].setpoints(&it.resource.id).is_some_and(|mw| mw[it.interval].is_some())
        };
        self.closed.iter().filter(is_set)
    }

    /// Adds the intervals to what their stores have done that day.
    pub fn count_work(&self, pool: &Draft<'_>, statuses: &mut BTreeMap<Id, Arc<ResourceStatus>>) {
        for &Closed { resource, day, interval, mw } in self.commanded() {
            if let Some(status) = statuses.get_mut(&resource.id).map(Arc::make_mut) {
                responses::count(pool, &self.days[day], (resource, status), (interval, mw));
            }
        }
    }

    /// Adds the intervals to their units' sums, and gives those in which every resource that had
    /// work has now spoken.
    pub fn sum_up(&self, pool: &Draft<'_>, units: &mut BTreeMap<Token, UnitStatus>) -> Reports {
        let mut touched = BTreeSet::new();
        for &Closed { resource, day, interval, mw } in self.commanded() {
            let (capability, unit) = (&self.days[day], &resource.unit_id);
            if !units.contains_key(unit) {
                let known = pool.get::<UnitStatus>(&unit.to_string()).map(Arc::unwrap_or_clone);
                units.extend(known.map(|status| (unit.clone(), status)));
            }
            let Some(UnitStatus { sums, .. }) = units.get_mut(unit) else { continue };
            let start = capability.day().start_of(interval);
            let place = sums.partition_point(|sum| sum.start < start);
            if sums.get(place).is_none_or(|sum| sum.start != start) {
                sums.insert(place, IntervalSum { start, mw: Mw::ZERO, working: 0 });
            }
            sums[place].mw += mw;
            sums[place].working +=
                usize::from(!capability.commanded(&resource.id)(interval).is_zero());
            touched.insert((unit, day, interval));
        }
        let mut reports = Reports::new();
        for (unit, day, interval) in touched {
            let calendar = self.days[day].day();
            let Some(command) = pool.command(calendar.date(), unit) else { continue };
            let setpoints = command.setpoints.iter().filter_map(|it| it.mw.values[interval]);
            let (start, working) =
                (calendar.start_of(interval), setpoints.filter(|mw| !mw.is_zero()).count());
            if let Some(sum) =
                units[unit].sums.iter().find(|it| it.start == start && it.working >= working)
            {
                reports.entry((day, interval)).or_default().insert(unit.clone(), sum.mw.rounded());
            }
        }
        for (unit, status) in units {
            let is_alone = |it: &FleetCapability| {
                pool.command(it.day().date(), unit).is_none_or(|it| it.setpoints.len() == 1)
            };
            let kept = if self.days.iter().all(is_alone) { 0 } else { OPEN_SUMS };
            status.sums.drain(..status.sums.len().saturating_sub(kept));
        }
        reports
    }

    /// Files the reports, and judges the units and their resources by them.
    pub fn file(&self, pool: &mut Draft<'_>, reports: Reports, now: Timestamp) {
        let mut news = BTreeMap::<usize, BTreeMap<Token, Vec<usize>>>::new();
        for ((day, interval), units) in reports {
            units.keys().for_each(|unit| {
                news.entry(day).or_default().entry(unit.clone()).or_default().push(interval)
            });
            pool.record(PlantFact::Measured { date: self.days[day].day().date(), interval, units });
        }
        for (day, units) in news {
            let (capability, date) = (&self.days[day], self.days[day].day().date());
            ReleasedPlan::latest(pool, date)
                .into_iter()
                .for_each(|plan| plan.announce(pool, capability, units.keys()));
            if !pool.day(date).reviewed {
                units.iter().for_each(|(unit, intervals)| {
                    reports::watch(pool, capability, unit, intervals)
                });
            }
        }
        let latest: BTreeMap<_, _> = self.commanded().map(|it| (&it.resource.id, it)).collect();
        let mut parts = BTreeMap::new();
        for &Closed { resource, day, interval, mw } in latest.into_values() {
            let (capability, unit) = (&self.days[day], &resource.unit_id);
            deratings::watch(pool, capability, resource, (interval, mw), now);
            if !levels::lacks_a_gauge(pool, resource, capability.day().start_of(interval)) {
                continue;
            }
            let date = capability.day().date();
            let part = parts.entry((day, unit)).or_insert_with(|| {
                pool.command(date, unit)
                    .map(|it| reports::part_of(capability, &it, &pool.report(date, unit)))
            });
            let delivered =
                |at| if at == interval { Some(mw) } else { part.as_ref()?(&resource.id, at) };
            levels::infer(pool, capability, resource, (interval, delivered), now);
        }
    }
}

/// Of powers that each held for so many seconds. `None` if no time has passed.
fn mean(powers: &[(Mw, i64)]) -> Option<Mw> {
    let each = Ratio::ONE.share_of(Ratio::whole(powers.iter().map(|it| it.1).sum()))?;
    let sum: Mw = powers.iter().map(|&(mw, seconds)| mw * Ratio::whole(seconds)).sum();
    Some((sum * each).rounded_to(WATT_PLACES))
}
