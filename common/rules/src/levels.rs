//! Carrying stored energy from one day to the next.

use vppflow_domain::draft::Draft;
use vppflow_domain::fact::Fact;
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::state::{ClosingLevels, Order};
use vppflow_domain::time::Date;

/// Works out again what the stores hold at the end of `date`, and of the planned days after it.
pub fn carry(pool: &mut Draft<'_>, date: Date) {
    let later = pool.scan::<ClosingLevels>(date.plus_days(1).., Order::Ascending, OPEN_DAYS);
    for date in [date].into_iter().chain(later.into_iter().map(|(date, _)| date)) {
        let levels = pool.outlook(date).closing_levels();
        if levels == *pool.read::<ClosingLevels>(&date) {
            return;
        }
        pool.record(Fact::LevelsPlanned { date, levels: levels.into() });
    }
}
