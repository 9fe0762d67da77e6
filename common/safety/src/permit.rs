//! Permits, and the commands that carry them.

use std::collections::BTreeMap;
use std::ops::Range;

use vppflow_domain::digest::Digest;
use vppflow_domain::event::{DispatchCommand, Permit, Setpoint};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::proposal::Allocation;
use vppflow_domain::state::{Fleet, Outlook, Pool};
use vppflow_domain::time::{Date, Timestamp};
use vppflow_domain::units::Mw;

/// The set-points of a whole day, by unit and resource.
type Orders = BTreeMap<Token, BTreeMap<Id, Vec<Option<Mw>>>>;

/// The commands that release these allocations from the interval `from` on.
///
/// Each keeps what its unit was told before that, so the highest revision alone says all there
/// is to say of a day. A unit that was commanded and has no allocation is let go.
pub(crate) fn commands<'a>(
    pool: &Pool<'_>,
    outlook: &Outlook,
    digest: Digest,
    from: usize,
    allocations: impl Iterator<Item = &'a Allocation>,
) -> Vec<DispatchCommand> {
    let day = outlook.day();
    let mut orders = orders_before(outlook, from);
    let fleet = pool.read::<Fleet>(&());
    for allocation in allocations.filter(|given| fleet.0.contains_key(&given.resource_id)) {
        let unit = orders.entry(allocation.unit_id.clone()).or_default();
        let setpoints = unit.entry(allocation.resource_id.clone()).or_default();
        setpoints.resize(from, None);
        setpoints.extend(allocation.mw.values[from..].iter().copied().map(Some));
    }
    let rows = orders.values().flat_map(BTreeMap::values);
    let first = rows.filter_map(|row| row.iter().position(Option::is_some)).min().unwrap_or(from);
    issue(pool, outlook, orders, digest, day.start_of(first)..day.end())
}

/// The commands that end a day's permits at `end`, and hand every unit back its own control.
pub fn recall(pool: &Pool<'_>, date: Date, end: Timestamp) -> Vec<DispatchCommand> {
    let outlook = pool.outlook(date);
    let Some(permit) = outlook.commands().map(|command| command.permit).next() else {
        return Vec::new();
    };
    let orders = orders_before(&outlook, outlook.day().ended_by(end));
    issue(pool, &outlook, orders, permit.digest(), permit.not_before().min(end)..end)
}

/// What is in force before the interval `from`, and nothing after.
fn orders_before(outlook: &Outlook, from: usize) -> Orders {
    let past = |setpoint: &Setpoint| {
        let mut values = setpoint.mw.values.clone();
        values[from..].fill(None);
        (setpoint.resource_id.clone(), values)
    };
    let unit = |command: &DispatchCommand| {
        (command.unit_id.clone(), command.setpoints.iter().map(past).collect())
    };
    outlook.commands().map(unit).collect()
}

fn issue(
    pool: &Pool<'_>,
    outlook: &Outlook,
    orders: Orders,
    digest: Digest,
    time: Range<Timestamp>,
) -> Vec<DispatchCommand> {
    let (day, mode) = (outlook.day(), pool.settings().mode);
    #[expect(clippy::disallowed_methods, reason = "this is the safety chain")]
    let permit = Permit::issue(digest, pool.day(day.date()).revision + 1, time);
    let command = |(unit_id, rows): (Token, BTreeMap<Id, Vec<Option<Mw>>>)| {
        let total = |at: usize| rows.values().filter_map(|row| row[at]).reduce(|a, b| a + b);
        let mw = day.series((0..day.intervals()).map(|at| total(at).map(Mw::rounded)));
        let setpoint = |(resource_id, row)| Setpoint { resource_id, mw: day.series(row) };
        let setpoints = rows.into_iter().map(setpoint).collect();
        DispatchCommand { unit_id, market_date: day.date(), mode, mw, setpoints, permit }
    };
    orders.into_iter().map(command).collect()
}
