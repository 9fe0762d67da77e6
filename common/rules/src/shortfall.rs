//! The alert on a day that will miss its award.

use vppflow_domain::draft::Draft;
use vppflow_domain::event::{AlertCode, DispatchCommand, Severity};
use vppflow_domain::input::Award;
use vppflow_domain::time::Date;
use vppflow_domain::units::Mwh;

use crate::alerts::{self, unit_day};

/// Judges the day by a plan that has just been made.
pub fn watch_plan(pool: &mut Draft<'_>, date: Date, short: Mwh) {
    if short > pool.settings().policy.shortfall_tolerance_mwh {
        alerts::raise(pool, AlertCode::Shortfall, date, Severity::Critical, of_a_plan(date, short));
    } else {
        alerts::resolve(pool, AlertCode::Shortfall, date);
    }
}

/// Judges the day by its commands in force, without the work of the units that refuse theirs.
pub fn watch_commands(pool: &mut Draft<'_>, date: Date) {
    let in_force = pool.plan_in_force(date).filter(|_| !pool.day(date).reviewed);
    let Some((plan, award)) = in_force.zip(pool.get::<Award>(&date)) else { return };
    let from = pool.proposal(plan.seq).plan().map_or(0, |plan| plan.first_open_interval);
    let outlook = pool.outlook(date);
    let refuses_work = |command: &&DispatchCommand| {
        command.mw.values[from..].iter().flatten().any(|mw| !mw.is_zero())
            && alerts::is_firing(pool, AlertCode::CommandRefused, unit_day(&command.unit_id, date))
    };
    let refused: Vec<_> = outlook.commands().filter(refuses_work).collect();
    let mut total = outlook.commanded_total();
    for command in &refused {
        for (total, mw) in total.iter_mut().zip(&command.mw.values).skip(from) {
            *total -= mw.unwrap_or_default();
        }
    }
    let short = vppflow_safety::imbalance(outlook.day(), &award, &total);
    if short <= pool.settings().policy.shortfall_tolerance_mwh {
        return alerts::resolve(pool, AlertCode::Shortfall, date);
    }
    let summary = match refused.first() {
        None => of_a_plan(date, short),
        Some(first) => format!(
            "{date} is {short} MWh short of the award, since {} refused its work ({} such in all).",
            first.unit_id,
            refused.len()
        ),
    };
    alerts::raise_if_news(pool, AlertCode::Shortfall, date, Severity::Critical, summary);
}

fn of_a_plan(date: Date, short: Mwh) -> String {
    format!("The plan for {date} is {short} MWh short of the award.")
}
