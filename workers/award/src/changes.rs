//! What a new plan changes for each unit.
//!
//! A unit is compared with its published command. A cut of the same decision is not yet published,
//! so a resource that has just tripped shows as losing its work. If the plan only repeats a command
//! that was cut earlier, the unit is compared with the plan in force, for the same effect.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::event::DispatchCommand;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::proposal::{Plan, UnitChange};
use vppflow_domain::series::totals;
use vppflow_domain::units::{Hours, Mw, Mwh};
use vppflow_plant::FleetCapability;
use vppflow_state::Pool;

const CHANGES_LISTED: usize = 20;
/// So many of those places go to units that were cut, however small they are.
const CUTS_LISTED: usize = 10;

/// A unit's set-points for a whole day, by resource.
type Rows<'a, T = Mw> = BTreeMap<&'a Id, &'a [T]>;

struct Found {
    change: UnitChange,
    is_cut: bool,
}

/// The largest changes, and how many units change in all. `capability` is under this decision's cut.
pub fn of(pool: &Pool<'_>, capability: &FleetCapability, plan: &Plan) -> (Vec<UnitChange>, usize) {
    let (day, date) = (capability.day(), capability.day().date());
    let state = pool.day(date);
    if state.plan.is_none() {
        return (Vec::new(), 0);
    }
    let in_force = pool.plan_in_force(date).filter(|_| state.amended);
    let in_force = in_force.map(|it| pool.proposal(it.seq));
    let planned = in_force.as_ref().and_then(|it| it.plan()).map(by_unit).unwrap_or_default();
    let under_the_cut = BTreeMap::from_iter(capability.commands().map(|it| (&it.unit_id, it)));
    let mut units = by_unit(plan);
    for unit in state.commands.keys() {
        units.entry(unit).or_default();
    }

    let find = |(&unit, after): (&&Token, &Rows<'_>)| {
        let command = pool.command(date, unit);
        let commanded = command.as_deref().map(rows_of).unwrap_or_default();
        let comparison = Comparison { day, plan, unit, after };
        match comparison.with(&commanded) {
            Some(change) => {
                let is_cut =
                    under_the_cut.get(unit).map(|it| it.permit) != command.map(|it| it.permit);
                Some(Found { change, is_cut })
            }
            None => Some(Found { change: comparison.with(planned.get(unit)?)?, is_cut: true }),
        }
    };
    let mut all = Vec::from_iter(units.iter().filter_map(find));
    all.sort_by_key(|Found { change: it, .. }| {
        Reverse((it.largest_mw.abs(), (it.after_mwh - it.before_mwh).abs()))
    });
    let count = all.len();
    (largest(all), count)
}

/// The first in their order, but for the places that are kept for cuts.
fn largest(all: Vec<Found>) -> Vec<UnitChange> {
    let mut for_cuts = all.iter().filter(|it| it.is_cut).count().min(CUTS_LISTED);
    let mut for_any = CHANGES_LISTED - for_cuts;
    let has_a_place = |it: &Found| {
        let places = if it.is_cut && for_cuts > 0 { &mut for_cuts } else { &mut for_any };
        let has_one = *places > 0;
        *places -= usize::from(has_one);
        has_one
    };
    all.into_iter().filter(has_a_place).map(|it| it.change).collect()
}

fn by_unit(plan: &Plan) -> BTreeMap<&Token, Rows<'_>> {
    let mut units = BTreeMap::<_, Rows<'_>>::new();
    for it in &plan.allocations {
        units.entry(&it.unit_id).or_default().insert(&it.resource_id, &it.mw.values);
    }
    units
}

fn rows_of(command: &DispatchCommand) -> Rows<'_, Option<Mw>> {
    command.setpoints.iter().map(|it| (&it.resource_id, &it.mw.values[..])).collect()
}

/// One unit's part of a new plan.
struct Comparison<'a> {
    day: &'a MarketDay,
    plan: &'a Plan,
    unit: &'a Token,
    after: &'a Rows<'a>,
}

impl Comparison<'_> {
    /// `None` if no resource's set-point differs in an open interval. Having none counts as zero.
    fn with<T: Copy + Into<Option<Mw>>>(&self, before: &Rows<'_, T>) -> Option<UnitChange> {
        let Self { day, plan, after, .. } = self;
        let open = plan.first_open_interval..day.intervals();
        let mw = |value: T| value.into().unwrap_or_default();
        let gone = before.keys().filter(|id| !after.contains_key(*id));
        let spans = after.keys().chain(gone).filter_map(|id| {
            let (old, new) = (before.get(id), after.get(id));
            let differs = |&at: &usize| {
                old.map_or(Mw::ZERO, |row| mw(row[at])) != new.map_or(Mw::ZERO, |row| row[at])
            };
            Some((open.clone().find(differs)?, open.clone().rfind(differs)?))
        });
        let (first, last) = spans.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))?;

        let after_mw = totals(after.values().copied(), day.intervals());
        let mut before_mw = after_mw.clone();
        for at in first..=last {
            before_mw[at] = before.values().map(|row| mw(row[at])).sum();
        }
        let from = day.start_of(first).max(plan.starts_at.unwrap_or(day.start()));
        let energy = |power: &[Mw]| {
            let seconds = |at| day.start_of(at + 1).seconds_since(day.start_of(at).max(from));
            let later: Mw = power[first + 1..=last].iter().map(|mw| mw.abs()).sum();
            let at_first: Mwh = power[first].abs() * Hours::from_seconds(seconds(first));
            (at_first + later * day.hours()).rounded()
        };
        let steps = (first..=last).rev().map(|at| after_mw[at] - before_mw[at]);
        Some(UnitChange {
            unit_id: self.unit.clone(),
            from,
            until: day.start_of(last + 1),
            before_mwh: energy(&before_mw),
            after_mwh: energy(&after_mw),
            largest_mw: steps.max_by_key(|mw| mw.abs())?.rounded(),
            before_mw: before_mw.into_iter().map(Mw::rounded).collect(),
            after_mw: after_mw.into_iter().map(Mw::rounded).collect(),
        })
    }
}
