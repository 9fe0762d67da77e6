//! The simulation gateway carries out the commands in force, and files the reports.

use vppflow_domain::event::DispatchCommand;
use vppflow_domain::input::{Report, Simulate};
use vppflow_domain::limits::check_range;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::units::Ratio;
use vppflow_state::{Draft, Fact};

use crate::released::ReleasedPlan;

/// A factor past this is most likely a percentage.
const LARGEST_FACTOR: i64 = 5;

pub fn decide(pool: &mut Draft<'_>, simulate: Simulate) -> Result<(), Refusal> {
    if pool.is_live() {
        return Err(Refusal::because(
            Code::SimulationOnly,
            "The pool is LIVE, and nothing in it is simulated",
        )
        .remedy("Send what the units delivered as an `execution`."));
    }
    let plan = ReleasedPlan::find(pool, simulate.proposal_digest)?;
    for (unit, &factor) in &simulate.fulfilment {
        let path = format!("fulfilment.{unit}");
        plan.check_unit(pool, unit, &path)?;
        check_range(factor, Ratio::ZERO..=Ratio::whole(LARGEST_FACTOR), path)?;
    }
    if pool.day(plan.date).reviewed {
        pool.record(Fact::RehearsalBegun { date: plan.date });
    }
    let capability = pool.capability(plan.date);
    let report = |command: &DispatchCommand| {
        let factor = simulate.fulfilment.get(&command.unit_id).copied().unwrap_or(Ratio::ONE);
        let delivered = command.mw.values.iter().map(|mw| mw.map(|mw| mw * factor));
        Report {
            unit_id: command.unit_id.clone(),
            delivered_mw: capability.day().series(delivered),
        }
    };
    plan.file(pool, capability.commands().map(report).collect());
    Ok(())
}
