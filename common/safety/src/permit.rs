//! Permits, and the commands that carry them.

use std::collections::BTreeMap;
use std::ops::Range;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::digest::Digest;
use vppflow_domain::event::{DispatchCommand, Permit, Setpoint, revision_at};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::proposal::Plan;
use vppflow_domain::settings::Mode;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::Mw;
use vppflow_plant::FleetCapability;
use vppflow_state::Draft;

/// A unit's set-points for a whole day, by resource.
pub(crate) type Rows = BTreeMap<Id, Vec<Option<Mw>>>;

/// The commands that release a plan from the interval `from` on.
///
/// Each keeps what its unit was told before that, so the highest revision alone says all there
/// is to say of a day. A unit that was commanded and has no allocation is let go.
pub(crate) fn commands(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    digest: Digest,
    from: usize,
    plan: &Plan,
) -> Vec<DispatchCommand> {
    let day = capability.day();
    let mut orders = orders_before(capability, from);
    let in_the_fleet =
        plan.allocations.iter().filter(|it| capability.resource(&it.resource_id).is_some());
    for allocation in in_the_fleet {
        let unit = orders.entry(allocation.unit_id.clone()).or_default();
        let setpoints = unit.entry(allocation.resource_id.clone()).or_default();
        setpoints.resize(from, None);
        setpoints.extend(allocation.mw.values[from..].iter().copied().map(Some));
    }
    let rows = orders.values().flat_map(BTreeMap::values);
    let first = rows.filter_map(|row| row.iter().position(Option::is_some)).min().unwrap_or(from);
    issue(pool, day, orders, digest, day.start_of(first)..day.end())
}

/// The commands that end a day's permits at `end`, and hand every unit back its own control.
pub fn recall(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    end: Timestamp,
) -> Vec<DispatchCommand> {
    let Some(permit) = capability.commands().map(|command| command.permit).next() else {
        return Vec::new();
    };
    let (day, time) = (capability.day(), permit.not_before().min(end)..end);
    issue(pool, day, orders_before(capability, day.ended_by(end)), permit.digest(), time)
}

/// A unit's command in force once more, under a revision above the one that the unit `holds`.
pub fn reissue(pool: &Draft<'_>, date: Date, unit: &Token, holds: u32) -> Option<DispatchCommand> {
    let revision = next_revision(pool, date).max(holds + 1);
    pool.with_command(date, unit, |command| DispatchCommand {
        permit: renewed(command.permit, revision),
        ..command.clone()
    })
}

/// A command in place of `earlier`, on the same authority. Its `rows` must ask for no more.
pub(crate) fn reduced(
    pool: &Draft<'_>,
    day: &MarketDay,
    earlier: &DispatchCommand,
    rows: Rows,
) -> DispatchCommand {
    let permit = renewed(earlier.permit, next_revision(pool, day.date()));
    command(day, earlier.mode, earlier.unit_id.clone(), rows, permit)
}

/// What is in force before the interval `from`, and nothing after.
fn orders_before(capability: &FleetCapability, from: usize) -> BTreeMap<Token, Rows> {
    let past = |setpoint: &Setpoint| {
        let mut values = setpoint.mw.values.clone();
        values[from..].fill(None);
        (setpoint.resource_id.clone(), values)
    };
    let unit = |command: &DispatchCommand| {
        (command.unit_id.clone(), command.setpoints.iter().map(past).collect())
    };
    capability.commands().map(unit).collect()
}

/// A simulation counts its revisions. A live pool's also keep up with the clock.
fn next_revision(pool: &Draft<'_>, date: Date) -> u32 {
    let by_the_clock = pool.clock().filter(|_| pool.is_live()).map_or(0, revision_at);
    by_the_clock.max(pool.day(date).revision + 1)
}

fn issue(
    pool: &Draft<'_>,
    day: &MarketDay,
    orders: BTreeMap<Token, Rows>,
    digest: Digest,
    time: Range<Timestamp>,
) -> Vec<DispatchCommand> {
    let (mode, permit) =
        (pool.settings().mode, permit(digest, next_revision(pool, day.date()), time));
    orders.into_iter().map(|(unit, rows)| command(day, mode, unit, rows, permit)).collect()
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
    rows: Rows,
    permit: Permit,
) -> DispatchCommand {
    let total = |at: usize| rows.values().filter_map(|row| row[at]).reduce(|a, b| a + b);
    let mw = day.series((0..day.intervals()).map(|at| total(at).map(Mw::rounded)));
    let setpoint = |(resource_id, row)| Setpoint { resource_id, mw: day.series(row) };
    let setpoints = rows.into_iter().map(setpoint).collect();
    DispatchCommand { unit_id, market_date: day.date(), mode, mw, setpoints, permit }
}
