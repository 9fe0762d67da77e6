//! The first stages of the pass: levels, cuts and plans.
//!
//! They run a day at a time in date order, since a day's stores start from what the commands of
//! the day before leave them.

use vppflow_domain::time::Date;
use vppflow_plant::Scope;
use vppflow_proposals::power_forecast;
use vppflow_state::{Draft, Pool};

use crate::cuts::{self, Cut};
use crate::stale::Stale;
use crate::{levels, planning, withdrawal};

pub fn bring_up_to_date(pool: &mut Draft<'_>) {
    let before = pool.before();
    let stale = Stale::of(pool, &before);
    let mut days = stale.days();
    if let Some(halt) = &stale.halted_units {
        let time = halt.control.since.or(pool.clock());
        for date in pool.days_ahead(time) {
            cuts::end_for_units(pool, date, &halt.unit_ids, time);
            days.insert(date);
        }
    }
    if days.is_empty() && !stale.concerns_every_day() {
        return;
    }
    let ahead = pool.days_ahead(stale.now);
    days.extend(ahead.first().filter(|_| stale.concerns_every_day()));
    let Some(&first) = days.first() else { return };
    days.extend(ahead.range(first..));
    days.extend(levels::days_after(pool, first));
    for date in days {
        let mut changed =
            pool.opening(date).differences(&before.opening(date)).and(&stale.resources);
        if ahead.contains(&date) {
            changed = update_day(pool, &before, &stale, date, changed);
        } else if stale.awarded.contains(&date) {
            changed = update_day(pool, &before, &stale, date, Scope::default()).and(&changed);
        }
        planning::withdraw_if_for_another_award(pool, date);
        levels::close_day(pool, date, changed);
    }
}

/// `changed` are the resources that may now be able to do something else. It gives them back, with
/// any that it has found besides.
fn update_day(
    pool: &mut Draft<'_>,
    before: &Pool<'_>,
    stale: &Stale,
    date: Date,
    mut changed: Scope,
) -> Scope {
    if stale.halted {
        cuts::end_for_a_halt(pool, date, stale.now);
        return changed;
    }
    let is_withdrawn = withdrawal::withdraw_permits(pool, &stale.envelopes, date);
    let trigger = planning::trigger(pool, stale, date, is_withdrawn);
    if stale.approved_late.contains(&date) {
        Cut::work_out(pool, date, &Scope::Fleet, stale.now).0.publish(pool);
    }
    if changed.is_empty() && trigger.is_none() {
        return changed;
    }
    if power_forecast::complete(pool, date) && pool.running_days(stale.now).contains(&date) {
        changed = Scope::Fleet;
    }
    let (cut, capability) = Cut::work_out(pool, date, &changed, stale.now);
    let for_the_plant = stale.by_the_plant || planning::is_pressing(pool, date);
    if let Some(trigger) = trigger {
        planning::propose(pool, &capability, trigger, &Scope::Fleet, for_the_plant);
    } else {
        let earlier = before.capability(date);
        if let Some(trigger) =
            planning::trigger_by_capability(pool, [&earlier, &capability], &changed, stale)
        {
            // Only then are they all that has changed since the commands in force were planned.
            let is_all = before.has_standing_plan(date) && !before.day(date).amended;
            planning::propose(
                pool,
                &capability,
                trigger,
                if is_all { &changed } else { &Scope::Fleet },
                for_the_plant,
            );
        }
    }
    // The cut goes out even if the new plan has to wait.
    cut.publish(pool);
    changed
}
