//! Carrying stored energy, runs and ramps from one day to the next.

use vppflow_domain::event::Event;
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::time::Date;
use vppflow_plant::{ClosingLevels, ClosingRunStates, Readings, Scope};
use vppflow_state::{Draft, Fact, Order, Pool};

/// The later days whose closing levels rest on that day's.
pub fn days_after(pool: &Pool<'_>, date: Date) -> impl Iterator<Item = Date> + use<> {
    let later = pool.scan::<ClosingLevels>(date.plus_days(1).., Order::Ascending, OPEN_DAYS);
    let run_states =
        pool.scan::<ClosingRunStates>(date.plus_days(1).., Order::Ascending, OPEN_DAYS);
    later.into_iter().map(|(date, _)| date).chain(run_states.into_iter().map(|(date, _)| date))
}

/// Works out again what the stores hold at the end of a day that has commands or a reading: those
/// that have `changed`, and those that this decision has commanded.
pub fn close_day(pool: &mut Draft<'_>, date: Date, mut changed: Scope) {
    for event in pool.events() {
        if let Event::DispatchCommand(command) = event
            && command.market_date == date
        {
            changed.add(command.setpoints.iter().map(|it| &it.resource_id));
        }
    }
    let known = pool.get::<ClosingLevels>(&date);
    let is_idle = || pool.day(date).commands.is_empty() && pool.get::<Readings>(&date).is_none();
    if changed.is_empty() || (known.is_none() && is_idle()) {
        return;
    }
    let (capability, scope) =
        (pool.capability(date), if known.is_some() { changed } else { Scope::Fleet });
    let mut levels = known.as_deref().cloned().unwrap_or_default();
    levels.0.retain(|id, _| !scope.has(id));
    levels.0.extend(capability.closing_levels(&scope).0);
    let run_states = capability.closing_run_states();
    // An empty one is kept if it has to hide an earlier day's.
    let last = pool.last::<ClosingRunStates>(..=date).map(|(of, known)| (of == date, known));
    if last.map_or(!run_states.0.is_empty(), |(is_own, known)| {
        *known != run_states || !(is_own || run_states.0.is_empty())
    }) {
        pool.record(Fact::RunStatesPlanned { date, run_states: run_states.into() });
    }
    if levels != *known.unwrap_or_default() {
        pool.record(Fact::LevelsPlanned { date, levels: levels.into() });
    }
}
