//! Which units a gateway may speak for.
//!
//! Only a pool's gateway users have their name on their inputs. An admin may speak for any unit.

use std::collections::BTreeSet;
use std::fmt::Display;

use vppflow_domain::id::Token;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Draft, PlantFact, UnitGateway};

/// Unless the policy lists each gateway's units, a unit is that of the first to speak for it.
pub fn check_own(pool: &Draft<'_>, unit: &Token, path: impl Display) -> Result<(), Refusal> {
    let (Some(user), listed) = (pool.sender(), &pool.settings().policy.gateways) else {
        return Ok(());
    };
    let cause = match pool.get::<UnitGateway>(&unit.to_string()).filter(|it| it.0 != *user) {
        Some(first) if listed.is_empty() => format!("is of {unit}, for which {} speaks", first.0),
        _ if listed.is_empty() || listed.get(user).is_some_and(|it| it.contains(unit)) => {
            return Ok(());
        }
        _ => format!("is of {unit}, which is not a unit of {user}"),
    };
    Err(Refusal::at(Code::NotOwnUnit, path, cause).remedy(
        "Send as the user that has it, or list each user's units in the pool's `policy.gateways`.",
    ))
}

/// The sender has spoken for these.
pub fn claim<'a>(pool: &mut Draft<'_>, units: impl IntoIterator<Item = &'a Token>) {
    let Some(user) = pool.sender().cloned() else { return };
    let is_new =
        |unit: &&Token| pool.get::<UnitGateway>(&unit.to_string()).is_none_or(|it| it.0 != user);
    let units = BTreeSet::from_iter(units.into_iter().filter(is_new).cloned());
    if !units.is_empty() {
        pool.record(PlantFact::Claimed { user, units });
    }
}
