//! Which units a gateway may speak for.

use std::fmt::Display;

use vppflow_domain::id::Token;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::Draft;

/// Only a pool's gateway users have their name on their inputs. An admin may speak for any unit.
pub fn check_own(pool: &Draft<'_>, unit: &Token, path: impl Display) -> Result<(), Refusal> {
    match pool.sender().filter(|user| !pool.settings().policy.lets_speak(user, unit)) {
        None => Ok(()),
        Some(user) => Err(Refusal::at(Code::NotOwnUnit, path, format!("is of {unit}, which is not a unit of {user}"))
            .remedy("List it for that user in the pool's `policy.gateways`, or send as the user that has it.")),
    }
}
