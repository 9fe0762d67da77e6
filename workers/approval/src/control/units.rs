//! Halting units by name. That is apart from a halt of the pool: someone may be working on the unit,
//! so only a resume that names it brings it back.

use std::collections::BTreeSet;

use vppflow_domain::event::{AlertCode, Event, PoolControlled, Severity, UnitsControlled};
use vppflow_domain::id::Token;
use vppflow_domain::reason;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_plant::Fleet;
use vppflow_state::{Draft, Pool, alerts};

pub fn halt(pool: &mut Draft<'_>, named: &[Token], control: PoolControlled) -> Result<(), Refusal> {
    let mut unit_ids = known(pool, named);
    // A gateway has stopped those that there are, whatever else the halt named.
    if control.since.is_none() || unit_ids.is_empty() {
        check_are_known(named, &unit_ids)?;
    }
    unit_ids.retain(|unit| !pool.is_unit_halted(unit));
    if unit_ids.is_empty() {
        return Ok(());
    }
    let halted = UnitsControlled { unit_ids, control };
    pool.record(Event::UnitsHalted(halted.clone()));
    for unit in &halted.unit_ids {
        let reasons = [match &halted.control.reason {
            Some(text) => reason::unit_halted(&halted.control.by, unit, text),
            None => reason::unit_halted_without_reason(&halted.control.by, unit),
        }];
        alerts::raise(pool, AlertCode::UnitHalted, unit, Severity::Warning, reasons);
    }
    Ok(())
}

pub fn resume(
    pool: &mut Draft<'_>,
    named: &[Token],
    control: PoolControlled,
) -> Result<(), Refusal> {
    let mut unit_ids = known(pool, named);
    check_are_known(named, &unit_ids)?;
    unit_ids.retain(|unit| pool.is_unit_halted(unit));
    if !unit_ids.is_empty() {
        pool.record(Event::UnitsResumed(UnitsControlled { unit_ids: unit_ids.clone(), control }));
        unit_ids.iter().for_each(|unit| alerts::resolve(pool, AlertCode::UnitHalted, unit));
    }
    Ok(())
}

/// A halted unit stays known when its last resource is retired, so that it can be resumed.
fn known(pool: &Pool<'_>, named: &[Token]) -> BTreeSet<Token> {
    let (fleet, wanted) = (pool.read::<Fleet>(&()), BTreeSet::from_iter(named));
    let in_the_fleet = fleet.0.values().map(|it| &it.unit_id).filter(|it| wanted.contains(it));
    in_the_fleet.chain(named.iter().filter(|it| pool.is_unit_halted(it))).cloned().collect()
}

fn check_are_known(named: &[Token], known: &BTreeSet<Token>) -> Result<(), Refusal> {
    let Some(at) = named.iter().position(|unit| !known.contains(unit)) else { return Ok(()) };
    let cause = format!("names {}, which is not a unit of the pool", named[at]);
    Err(Refusal::at(Code::UnknownUnit, format!("unit_ids[{at}]"), cause)
        .remedy("Use a `unit_id` from the `resources` view, and not a resource's own id."))
}
