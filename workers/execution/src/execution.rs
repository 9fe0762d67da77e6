//! Units report what they delivered. Later reports overlay earlier ones.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Token;
use vppflow_domain::input::{Execution, Report};
use vppflow_domain::limits::{IMPLAUSIBLE_UNIT_RATINGS, check_distinct};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::units::Ratio;
use vppflow_plant::FleetCapability;
use vppflow_state::{Draft, ResourceStatus};

use crate::released::ReleasedPlan;
use crate::{deratings, levels, reports, senders};

/// A unit's clock may be this far ahead of the server's.
const EARLY_SECONDS: i64 = 60;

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
        let path = format!("reports[{at}].delivered_mw");
        report.delivered_mw.check_fits(&day, &path)?;
        check_has_begun(pool, &day, report, &path)?;
        check_plausible(pool, &day, report, &path)?;
    }
    let units: Vec<_> = execution.reports.iter().map(|report| report.unit_id.clone()).collect();
    senders::claim(pool, &units);
    plan.file(pool, execution.reports);
    let (before, capability) = (pool.before(), pool.capability_of(plan.date, &units));
    for unit in &units {
        let [old, new] = [&before, &**pool].map(|it| it.report(plan.date, unit));
        let news = Vec::from_iter((0..day.intervals()).filter(|&at| old.at(at) != new.at(at)));
        reports::watch(pool, &capability, unit, &news);
        if !news.is_empty() && !pool.day(plan.date).reviewed {
            learn(pool, &capability, unit, &news);
        }
    }
    Ok(())
}

/// Corrects the levels and the power of a unit's resources, unless their telemetry has done so.
fn learn(pool: &mut Draft<'_>, capability: &FleetCapability, unit: &Token, news: &[usize]) {
    let day = capability.day();
    let (report, Some(command)) = (pool.report(day.date(), unit), pool.command(day.date(), unit))
    else {
        return;
    };
    let Some(last) = report.0.iter().rposition(Option::is_some) else { return };
    let (end, part) = (day.start_of(last + 1), reports::part_of(capability, &command, &report));
    let now = pool.clock().unwrap_or(end);
    let ended =
        (0..day.ended_by(now)).rfind(|&at| report.at(at).is_some()).filter(|at| news.contains(at));
    for resource in command.setpoints.iter().filter_map(|it| capability.resource(&it.resource_id)) {
        let id = &resource.id;
        if pool.get::<ResourceStatus>(id).and_then(|it| it.power).is_some_and(|it| it.until >= end)
        {
            continue;
        }
        levels::infer(pool, capability, resource, (last, |at| part(id, at)), now);
        // Without a time, nothing says that the report is of the present.
        if let Some(delivered) =
            ended.and_then(|at| Some((at, part(id, at)?))).filter(|_| pool.time().is_some())
        {
            deratings::watch(pool, capability, resource, delivered, now);
        }
    }
}

/// In a live pool, nothing has been delivered in an interval that is still ahead.
fn check_has_begun(
    pool: &Draft<'_>,
    day: &MarketDay,
    report: &Report,
    path: &str,
) -> Result<(), Refusal> {
    let Some(now) = pool.time().filter(|_| pool.is_live()) else { return Ok(()) };
    let (begun, values) =
        (day.begun_before(now.plus_seconds(EARLY_SECONDS)), &report.delivered_mw.values);
    let Some(at) = (begun..values.len()).find(|&at| values[at].is_some()) else { return Ok(()) };
    let cause = format!("is for the interval from {}, and it is {now}", day.start_of(at));
    Err(Refusal::at(Code::DayNotOver, format!("{path}.values[{at}]"), cause)
        .remedy("Give null for what has not happened yet, and check the date and the time zone."))
}

fn check_plausible(
    pool: &Draft<'_>,
    day: &MarketDay,
    Report { unit_id, delivered_mw }: &Report,
    path: &str,
) -> Result<(), Refusal> {
    let rating = pool.command(day.date(), unit_id).map(|command| reports::rating(pool, &command));
    let Some(rating) = rating.filter(|rating| !rating.is_zero()) else { return Ok(()) };
    let implausible = rating * Ratio::whole(IMPLAUSIBLE_UNIT_RATINGS);
    let mut given =
        delivered_mw.values.iter().enumerate().filter_map(|(at, mw)| Some((at, (*mw)?)));
    let Some((at, mw)) = given.find(|(_, mw)| mw.abs() >= implausible) else { return Ok(()) };
    let cause = format!("is {mw} MW, and {unit_id} is rated at {rating} MW");
    Err(Refusal::at(Code::ImplausibleReading, format!("{path}.values[{at}]"), cause)
        .remedy("Check the unit: reports are in MW, not kW."))
}
