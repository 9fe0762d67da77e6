//! The order in which a decision's consequences are worked out.
//!
//! A handler only records facts. Each stage then reads from the facts so far what has gone stale
//! in its own subject, and brings that up to date. No stage causes work for an earlier one.

use vppflow_approval as approval;
use vppflow_award as award;
use vppflow_bid as bid;
use vppflow_execution as execution;
use vppflow_metering as metering;
use vppflow_state::Draft;

/// Before the handler: the deadlines up to the input's time act, so that they bind it.
pub fn let_time_pass(pool: &mut Draft<'_>) {
    execution::time_outs::pass(pool);
    execution::timers::pass(pool);
    approval::deadlines::pass(pool);
}

/// After the handler has accepted the input.
pub fn bring_up_to_date(pool: &mut Draft<'_>) {
    bid::price_alerts::watch(pool);
    execution::corrections::take_up(pool);
    // Levels, cuts and plans
    award::days::bring_up_to_date(pool);
    award::shortfall::watch(pool);
    award::reserve_alert::watch(pool);
    // Baselines, settlements and reviews
    let reviews = metering::days::bring_up_to_date(pool);
    if !reviews.is_empty() {
        let requests = approval::autonomy::act(pool);
        metering::days::publish(pool, reviews, requests);
    }
    approval::quorum::watch_recovery(pool);
    // Last, so that nobody is reminded of what this input has decided.
    vppflow_proposals::reminders::watch(pool);
}
