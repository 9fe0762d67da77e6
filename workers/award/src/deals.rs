//! What follows from any deal that gives a day something to deliver.

use vppflow_domain::auction;
use vppflow_domain::event::AlertCode;
use vppflow_domain::product::Product;
use vppflow_domain::time::Date;
use vppflow_state::{Draft, Fact, alerts};

/// Records `deal`. In a halt, the day's open intervals are halted as those of the other days are.
pub fn book(pool: &mut Draft<'_>, date: Date, deal: Fact) {
    pool.record(deal);
    if pool.head().halt.is_some() && !pool.day(date).reviewed {
        let from_interval = pool.market_day(date).ended_by(pool.time_reached(date, pool.clock()));
        pool.record(Fact::Halted { date, from_interval, halted: true });
    }
}

/// An auction's result has come, so neither it nor a bid is missing any more.
pub fn resolve_alerts(pool: &mut Draft<'_>, product: &Product, date: Date) {
    alerts::resolve(pool, AlertCode::BidMissing, auction::name(product, date));
    alerts::resolve(pool, AlertCode::AwardMissing, auction::name(product, date));
}
