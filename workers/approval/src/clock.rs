//! A live pool's time only goes forward, so a clock that jumps ahead leaves the pool in the future.
//!
//! The stream's clock alone cannot bring it back, since it may just as well have jumped back. A
//! fresh signature can: its signer's own clock agrees with the stream's.

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::reason;
use vppflow_domain::time::Timestamp;
use vppflow_state::{Draft, Fact, alerts};

/// The servers of a cluster may differ by this much without anyone being told.
const SKEW_MINUTES: i64 = 5;

/// Whether the pool's time lies further ahead of the input's own than servers' clocks differ.
pub fn is_ahead(pool: &Draft<'_>) -> bool {
    pool.time() > pool.clock().map(|clock| clock.plus_minutes(SKEW_MINUTES))
}

pub fn watch(pool: &mut Draft<'_>) {
    match pool.time().filter(|_| is_ahead(pool)) {
        None => alerts::resolve(pool, AlertCode::ClockAhead, pool.id()),
        Some(time) => {
            let reasons = [reason::clock_ahead(time)];
            alerts::raise_if_news(
                pool,
                AlertCode::ClockAhead,
                pool.id(),
                Severity::Critical,
                reasons,
            );
        }
    }
}

/// Has deadlines count from the input's time, in a pool whose time was `ahead`.
pub fn set_back(pool: &mut Draft<'_>, ahead: Timestamp) {
    let Some(now) = pool.time() else { return };
    pool.record(Fact::Ticked { until: now });
    let missed = pool.settings().market.time_zone.date_at(ahead).plus_days(1);
    if now < pool.settings().market.gate_closure(missed) {
        alerts::resolve(pool, AlertCode::BidMissing, missed);
    }
}
