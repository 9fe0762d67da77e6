//! Permits, and the commands that carry them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{AlertCode, DispatchCommand, Permit, Setpoint, revision_at};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::proposal::Plan;
use vppflow_domain::reserve::HeldReserve;
use vppflow_domain::settings::Mode;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, alerts};

/// What a unit is to do for a whole day.
#[derive(Default)]
pub(crate) struct Orders {
    /// The set-points, by resource.
    pub rows: BTreeMap<Id, Vec<Option<Mw>>>,
    pub reserves: Vec<HeldReserve>,
}

impl Orders {
    /// What is in force before the interval `from`, and nothing after.
    fn before(command: &DispatchCommand, from: usize) -> Self {
        let past = |setpoint: &Setpoint| {
            let mut values = setpoint.mw.values.clone();
            values[from..].fill(None);
            (setpoint.resource_id.clone(), values)
        };
        let mut reserves = command.reserves.clone();
        reserves.iter_mut().for_each(|it| it.mw.values[from..].fill(Mw::ZERO.rounded()));
        reserves.retain(|it| !it.is_empty());
        Self { rows: command.setpoints.iter().map(past).collect(), reserves }
    }

    /// Has it hold that from the interval `from` on.
    fn hold(&mut self, planned: &HeldReserve, from: usize) {
        let mut new = planned.clone();
        match self.reserves.binary_search_by(|it| it.key().cmp(&planned.key())) {
            Ok(at) => self.reserves[at].mw.values[from..].copy_from_slice(&new.mw.values[from..]),
            Err(at) => {
                new.mw.values[..from].fill(Mw::ZERO.rounded());
                self.reserves.splice(at..at, Some(new).filter(|it| !it.is_empty()));
            }
        }
    }
}

/// The commands that release a plan from the interval `from` on.
///
/// Each keeps what its unit was told before that, so the highest revision alone says all there
/// is to say of a day. A unit that was commanded and has no allocation is let go. A plan for the
/// same award as the one in force leaves out the units for which it changes nothing. A halted unit
/// gets no permit, whoever has released the plan.
pub(crate) fn commands(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    digest: Digest,
    from: usize,
    plan: &Plan,
) -> Vec<DispatchCommand> {
    let day = capability.day();
    let mut orders: BTreeMap<Token, Orders> =
        capability.commands().map(|it| (it.unit_id.clone(), Orders::before(it, from))).collect();
    let in_the_fleet =
        plan.allocations.iter().filter(|it| capability.resource(&it.resource_id).is_some());
    for allocation in in_the_fleet {
        let unit = orders.entry(allocation.unit_id.clone()).or_default();
        let setpoints = unit.rows.entry(allocation.resource_id.clone()).or_default();
        setpoints.resize(from, None);
        setpoints.extend(allocation.mw.values[from..].iter().copied().map(Some));
    }
    for held in &plan.reserves {
        let unit =
            capability.resource(&held.resource_id).and_then(|it| orders.get_mut(&it.unit_id));
        unit.into_iter().for_each(|unit| unit.hold(held, from));
    }
    orders.retain(|unit, _| !pool.is_unit_halted(unit));
    let rows = orders.values().flat_map(|it| it.rows.values());
    let first = rows.filter_map(|row| row.iter().position(Option::is_some)).min().unwrap_or(from);
    let state = pool.day(day.date());
    if state.plan > Some(state.awarded_at) {
        leave_out_unchanged(pool, day, &mut orders);
    }
    let time = day.start_of(first)..day.end();
    let (mode, permit) =
        (pool.settings().mode, permit(digest, next_revision(pool, day.date()), time));
    orders.into_iter().map(|(unit, orders)| command(day, mode, unit, orders, permit)).collect()
}

/// This goes by what was published, which a cut in the same decision has not been. A unit that has
/// not taken its command gets it again.
fn leave_out_unchanged(pool: &Draft<'_>, day: &MarketDay, orders: &mut BTreeMap<Token, Orders>) {
    let failures = [AlertCode::CommandRefused, AlertCode::ReceiptMissing];
    let failed: BTreeSet<String> =
        failures.into_iter().flat_map(|code| alerts::subjects(pool, code)).collect();
    orders.retain(|unit, Orders { rows, reserves }| {
        let is_held = pool.command(day.date(), unit).is_some_and(|command| {
            let published = command.setpoints.iter().map(|it| (&it.resource_id, &it.mw.values));
            command.permit.not_after() >= day.end()
                && published.eq(rows.iter())
                && command.reserves == *reserves
        });
        !is_held || (!failed.is_empty() && failed.contains(&alerts::unit_day(unit, day.date())))
    });
}

/// The commands that end the permits in `capability` at `end`, and hand each of those units back its
/// own control.
pub fn recall(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    end: Timestamp,
) -> Vec<DispatchCommand> {
    let (day, revision) = (capability.day(), next_revision(pool, capability.day().date()));
    let ended = |earlier: &DispatchCommand| {
        let end = end.min(earlier.permit.not_after());
        let time = earlier.permit.not_before().min(end)..end;
        let orders = Orders::before(earlier, day.ended_by(end));
        let permit = permit(earlier.permit.digest(), revision, time);
        command(day, earlier.mode, earlier.unit_id.clone(), orders, permit)
    };
    capability.commands().map(ended).collect()
}

/// A unit's command in force once more, under a revision above the one that the unit `holds`.
pub fn reissue(pool: &Draft<'_>, date: Date, unit: &Token, holds: u32) -> Option<DispatchCommand> {
    let revision = next_revision(pool, date).max(holds + 1);
    let command = Arc::unwrap_or_clone(pool.command(date, unit)?);
    Some(DispatchCommand { permit: renewed(command.permit, revision), ..command })
}

/// A command in place of `earlier`, on the same authority. Its `orders` must ask for no more.
pub(crate) fn reduced(
    pool: &Draft<'_>,
    day: &MarketDay,
    earlier: &DispatchCommand,
    orders: Orders,
) -> DispatchCommand {
    let permit = renewed(earlier.permit, next_revision(pool, day.date()));
    command(day, earlier.mode, earlier.unit_id.clone(), orders, permit)
}

/// A simulation counts its revisions. A live pool's also keep up with the clock.
fn next_revision(pool: &Draft<'_>, date: Date) -> u32 {
    let by_the_clock = pool.clock().filter(|_| pool.is_live()).map_or(0, revision_at);
    by_the_clock.max(pool.day(date).revision + 1)
}

fn renewed(earlier: Permit, revision: u32) -> Permit {
    permit(earlier.digest(), revision, earlier.not_before()..earlier.not_after())
}

#[expect(clippy::disallowed_methods, reason = "this is the safety chain")]
fn permit(digest: Digest, revision: u32, time: Range<Timestamp>) -> Permit {
    Permit::issue(digest, revision, time)
}

fn command(
    day: &MarketDay,
    mode: Mode,
    unit_id: Token,
    Orders { rows, reserves }: Orders,
    permit: Permit,
) -> DispatchCommand {
    let total = |at: usize| rows.values().filter_map(|row| row[at]).reduce(|a, b| a + b);
    let mw = day.series((0..day.intervals()).map(|at| total(at).map(Mw::rounded)));
    let setpoint = |(resource_id, row)| Setpoint { resource_id, mw: day.series(row) };
    let setpoints = rows.into_iter().map(setpoint).collect();
    DispatchCommand { unit_id, market_date: day.date(), mode, mw, setpoints, reserves, permit }
}
