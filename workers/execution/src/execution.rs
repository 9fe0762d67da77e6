//! Units report what they delivered. Later reports overlay earlier ones.

use vppflow_domain::draft::Draft;
use vppflow_domain::input::Execution;
use vppflow_domain::limits::check_distinct;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_rules::review;

use crate::released::ReleasedPlan;

pub fn decide(pool: &mut Draft<'_>, execution: Execution) -> Result<(), Refusal> {
    let plan = ReleasedPlan::find(pool, execution.proposal_digest)?;
    if plan.date != execution.market_date {
        let cause = format!("is {}, but the plan is for {}", execution.market_date, plan.date);
        return Err(Refusal::at(Code::InvalidValue, "market_date", cause)
            .remedy("Use the date and the digest of one command."));
    }
    let day = pool.market_day(plan.date);
    check_distinct(execution.reports.iter().map(|report| &report.unit_id), "reports")?;
    for (at, report) in execution.reports.iter().enumerate() {
        plan.check_unit(pool, &report.unit_id, format_args!("reports[{at}].unit_id"))?;
        report.delivered_mw.check_fits(&day, &format!("reports[{at}].delivered_mw"))?;
    }
    plan.file(pool, execution.reports);
    review::correct(pool, plan.date);
    Ok(())
}
