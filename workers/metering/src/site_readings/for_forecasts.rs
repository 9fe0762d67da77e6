//! Readings of sun and load. Ones with the wrong sign would be learnt as none at all.

use std::sync::Arc;

use vppflow_domain::connection::GridConnection;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::resource::Resource;
use vppflow_domain::units::{Mw, Ratio};

use crate::checks::check_plausible;

/// An inverter on standby draws less than so many thousandths of its rating.
const STANDBY: i64 = 20;

/// `path` is the place of the readings in the message.
pub fn load(connection: &GridConnection, drawn: Vec<Mw>, path: &str) -> Result<Arc<[Mw]>, Refusal> {
    check_plausible(&connection.id, connection.load_rating(), &drawn, path)?;
    let Some(at) = drawn.iter().position(|&mw| mw < Mw::ZERO) else { return Ok(drawn.into()) };
    let cause = format!("comes to {} MW, and a load is zero or more", drawn[at]);
    Err(Refusal::at(Code::OutOfRange, format!("{path}.values[{at}]"), cause)
        .remedy("Give the consumption there alone, without what the pool's resources do."))
}

pub fn output(resource: &Resource, drawn: &[Mw], path: &str) -> Result<Arc<[Mw]>, Refusal> {
    let standby = resource.rating() * Ratio::thousandths(STANDBY);
    let Some(at) = drawn.iter().position(|&mw| mw > standby) else {
        return Ok(drawn.iter().map(|&mw| (-mw).max(Mw::ZERO)).collect());
    };
    let cause = format!("has the PV resource {} consume {} MW", resource.id, drawn[at]);
    Err(Refusal::at(Code::OutOfRange, format!("{path}.values[{at}]"), cause)
        .remedy("Here output is negative. Send a table of output with --positive delivery."))
}
