//! Carrying stored energy from one day to the next.

use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::state::{ClosingLevels, Order, Readings};
use vppflow_domain::time::Date;

/// Works out again what the stores hold at the end of each day from `date` on that has a plan or
/// a reading.
pub fn carry(pool: &mut Draft<'_>, date: Date) {
    let is_known = !pool.day(date).commands.is_empty() || pool.get::<Readings>(&date).is_some();
    let later = pool.scan::<ClosingLevels>(date.plus_days(1).., Order::Ascending, OPEN_DAYS);
    for date in is_known.then_some(date).into_iter().chain(later.into_iter().map(|(date, _)| date))
    {
        let levels = pool.outlook(date).closing_levels();
        if levels != *pool.read::<ClosingLevels>(&date) {
            pool.record(Fact::LevelsPlanned { date, levels: levels.into() });
        }
    }
}
