//! The first stages of the pass: levels, cuts and plans.
//!
//! They run a day at a time in date order, since a day's stores start from what the commands of
//! the day before leave them.

use vppflow_domain::time::Date;
use vppflow_proposals::power_forecast;
use vppflow_state::{Draft, Pool};

use crate::cuts::{self, Cut};
use crate::stale::Stale;
use crate::{levels, planning, withdrawal};

pub fn bring_up_to_date(pool: &mut Draft<'_>) {
    let before = pool.before();
    let stale = Stale::of(pool, &before);
    let mut days = stale.days();
    if days.is_empty() && !stale.concerns_every_day() {
        return;
    }
    let ahead = pool.days_ahead(stale.now);
    days.extend(ahead.first().filter(|_| stale.concerns_every_day()));
    let Some(&first) = days.first() else { return };
    days.extend(ahead.range(first..));
    days.extend(levels::days_after(pool, first));
    for date in days {
        let has_changed = stale.of_the_fleet
            || stale.clock_went_back
            || pool.opening(date) != before.opening(date);
        if ahead.contains(&date) || stale.awarded.contains(&date) {
            update_day(pool, &before, &stale, date, has_changed && ahead.contains(&date));
        }
        planning::withdraw_if_for_another_award(pool, date);
        if has_changed || pool.day(date).revision != before.day(date).revision {
            levels::close_day(pool, date);
        }
    }
}

/// `has_changed` says that the fleet may now be able to do something else on a day that is ahead.
fn update_day(
    pool: &mut Draft<'_>,
    before: &Pool<'_>,
    stale: &Stale,
    date: Date,
    has_changed: bool,
) {
    if stale.halted {
        return cuts::end_for_a_halt(pool, date, stale.now);
    }
    let is_withdrawn = withdrawal::withdraw_permits(pool, &stale.envelopes, date);
    let mut trigger = planning::trigger(pool, stale, date, is_withdrawn);
    if !has_changed && trigger.is_none() {
        return;
    }
    let is_forecast_anew =
        power_forecast::complete(pool, date) && pool.running_days(stale.now).contains(&date);
    let (cut, capability) = match has_changed || is_forecast_anew {
        true => Cut::work_out(pool, date, stale.now),
        false => (Cut::none(pool, date), pool.capability(date)),
    };
    if trigger.is_none() {
        trigger = planning::trigger_by_capability(
            pool,
            &before.capability(date),
            &capability,
            stale.plans_from,
        );
    }
    if let Some(trigger) = trigger {
        planning::propose(pool, &capability, trigger);
    }
    // The cut goes out even if the new plan has to wait.
    cut.publish(pool);
}
