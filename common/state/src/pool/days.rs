//! The lookups of a trading day: what was promised, what the fleet can do, and what it was told.

use std::collections::BTreeSet;
use std::ops::RangeBounds;
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::commitment::Commitments;
use vppflow_domain::event::{DispatchCommand, Event, Permit, SituationForecast};
use vppflow_domain::id::Token;
use vppflow_domain::input::Receipt;
use vppflow_domain::own_use::OwnUse;
use vppflow_domain::prices::{Basis, Quantiles};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::{
    BaselineValidity, ClosingLevels, ClosingRunStates, FleetCapability, FleetRecords, Fulfilments,
    Opening, Reports, UnitReport,
};

use crate::{Order, Pool, ProposalState, Review, ReviewKey, TradingDay};

impl Pool<'_> {
    pub fn market_day(&self, date: Date) -> MarketDay {
        self.settings().market.day(date)
    }

    pub fn day(&self, date: Date) -> Arc<TradingDay> {
        self.read(&date)
    }

    /// The latest forecast for a day.
    pub fn forecast(&self, date: Date) -> Option<SituationForecast> {
        match &self.output(self.day(date).forecast?).event {
            Event::SituationForecast(forecast) => Some(forecast.clone()),
            _ => None,
        }
    }

    /// The command in force for a unit.
    pub fn command(&self, date: Date, unit: &Token) -> Option<Arc<DispatchCommand>> {
        self.command_in(*self.day(date).commands.get(unit)?)
    }

    pub(super) fn command_in(&self, seq: u64) -> Option<Arc<DispatchCommand>> {
        match &self.output(seq).event {
            Event::DispatchCommand(command) => Some(Arc::clone(command)),
            _ => None,
        }
    }

    pub fn permit(&self, date: Date, unit: &Token) -> Option<Permit> {
        self.command(date, unit).map(|command| command.permit)
    }

    pub fn report(&self, date: Date, unit: &Token) -> Arc<UnitReport> {
        self.read(&(date, unit.to_string()))
    }

    pub fn reports(&self, date: Date) -> Reports {
        // Every character of a unit's name sorts before '~'.
        let of_the_day = (date, String::new())..(date, "~".into());
        let found = self.scan::<UnitReport>(of_the_day, Order::Ascending, usize::MAX).into_iter();
        Reports(found.filter_map(|((_, unit), it)| Some((unit.parse().ok()?, it))).collect())
    }

    /// The day's released plan, unless its permits have been ended. A halt of single units leaves
    /// it in force.
    pub fn plan_in_force(&self, date: Date) -> Option<Arc<ProposalState>> {
        let day = self.day(date);
        self.get(&day.plan.filter(|_| !day.recalled)?)
    }

    /// The day of the command that a receipt answers, if that is its unit's latest.
    pub fn day_answered_by(&self, receipt: &Receipt) -> Option<Date> {
        let digest = receipt.proposal_digest;
        let date = self.proposal_with_digest(&digest)?.market_date?;
        let latest = self.permit(date, &receipt.unit_id)?;
        let revision = receipt.revision.or(self.day(date).plan_revisions.get(&digest).copied());
        (latest.digest() == digest && revision == Some(latest.revision())).then_some(date)
    }

    /// The day's forecast, unless it only repeats the market's limits.
    pub fn price_forecast(&self, date: Date) -> Option<Quantiles> {
        self.forecast(date).filter(|it| it.basis != Basis::MarketLimits).map(|it| it.quantiles)
    }

    /// The sites that use some of their own power, by the day's latest released plan.
    pub fn own_use(&self, date: Date) -> Vec<OwnUse> {
        let proposal = self.day(date).plan.map(|seq| self.proposal(seq));
        proposal.and_then(|it| Some(it.plan()?.own_use.clone())).unwrap_or_default()
    }

    /// The commitments of a day that has a position, and for which nothing was ever commanded.
    pub fn uncommanded(&self, date: Date) -> Option<Commitments> {
        self.day(date)
            .commands
            .is_empty()
            .then(|| self.commitments(date))
            .filter(Commitments::has_position)
    }

    /// Whether a plan is in force for the day's position, and none waits to take its place.
    pub fn has_standing_plan(&self, date: Date) -> bool {
        let day = self.day(date);
        day.plan > Some(day.awarded_at) && self.waiting_plan(date).is_none()
    }

    /// The days that are awarded, not reviewed and not over at `time`.
    pub fn running_days(&self, time: Option<Timestamp>) -> Vec<Date> {
        let is_running = |&date: &Date| time.is_none_or(|time| time < self.market_day(date).end());
        self.head.open_days.iter().copied().filter(is_running).collect()
    }

    /// Those, and every other day whose commands are not over, however many days are open.
    pub fn days_ahead(&self, time: Option<Timestamp>) -> BTreeSet<Date> {
        let today = time.map(|time| self.settings().market.time_zone.date_at(time));
        let from_today = today
            .into_iter()
            .flat_map(|it| self.scan::<TradingDay>(it.., Order::Ascending, usize::MAX));
        // A live pool's day is reviewed early only if its clock was wrong, and is then still running.
        let commanded = from_today
            .filter(|(_, day)| !day.commands.is_empty() && (self.is_live() || !day.reviewed));
        commanded.map(|(date, _)| date).chain(self.running_days(time)).collect()
    }

    /// How far a day has got. For an input without a time, that is what is known to have happened.
    pub fn time_reached(&self, date: Date, time: Option<Timestamp>) -> Timestamp {
        time.unwrap_or_else(|| {
            let reports = self.reports(date);
            let reported = reports
                .0
                .values()
                .filter_map(|unit| Some(unit.0.iter().rposition(Option::is_some)? + 1));
            self.market_day(date).start_of(reported.fold(self.day(date).reached, usize::max))
        })
    }

    /// How the latest day before this one ends, of those with commands or readings.
    pub fn opening(&self, date: Date) -> Opening {
        let run_states = self.last::<ClosingRunStates>(..date);
        let run_states = run_states.map(|(of, it)| it.after_idle_days(days_between(of, date)));
        Opening { run_states: run_states.unwrap_or_default(), ..self.opening_levels(date) }
    }

    pub(super) fn opening_levels(&self, date: Date) -> Opening {
        let levels = self.last::<ClosingLevels>(..date);
        let (idle_days, levels) =
            levels.map(|(of, levels)| (days_between(of, date), levels)).unwrap_or_default();
        Opening { levels, idle_days, ..Opening::default() }
    }

    pub fn capability(&self, date: Date) -> FleetCapability {
        let (day, sold) = (self.day(date), self.sold_reserves(date));
        let known = FleetRecords {
            fleet: self.read(&()),
            connections: self.read(&()),
            restrictions: self.read(&()),
            condition: self.condition(date),
            forecasts: self.read(&date),
            readings: self.read(&date),
            responses: self.read(&date),
            interruptions: self.read(&date),
            opening: self.opening(date),
            commands: day.commands.values().filter_map(|&seq| self.command_in(seq)).collect(),
            fulfilments: self.fulfilments(..),
            without_baseline: self
                .read::<BaselineValidity>(&())
                .lacking(date, self.settings().policy.baseline.is_working_day(date)),
            offered: if sold.is_empty() { Vec::new() } else { self.offered_reserves(date) },
            sold,
            tomorrow: self.opening_rooms(date.plus_days(1)),
            reached: day.reached,
            is_live: self.is_live(),
        };
        FleetCapability::new(self.market_day(date), known)
    }

    /// Those of the latest reviews in `range`.
    pub fn fulfilments(&self, range: impl RangeBounds<ReviewKey>) -> Fulfilments {
        let (window, mut all) =
            (self.settings().policy.potential_window_days, Fulfilments::default());
        for (_, review) in self.scan::<Review>(range, Order::Descending, window) {
            all.add_day(&review.fulfilment, &review.by_resource);
        }
        all
    }
}

fn days_between(earlier: Date, later: Date) -> usize {
    (later.civil() - earlier.civil()).get_days() as usize - 1
}
