//! Hands a body to its kind's handler.

use serde::de::DeserializeOwned;
use vppflow_domain::input_kinds;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::Refusal;
use vppflow_state::Draft;
use {
    vppflow_approval as approval, vppflow_award as award, vppflow_bid as bid,
    vppflow_execution as execution, vppflow_metering as metering,
};

use super::spelling::Spelling;
use super::typos;
use crate::body::Body;
use crate::step;

/// Gives the fields that were not read.
pub fn route(pool: &mut Draft<'_>, kind: Kind, body: Body<'_>) -> Result<Vec<String>, Refusal> {
    let spelling = Spelling::of(pool, kind, &body)?;
    typos::check(kind, &body)?;
    // These hold a document that has a reader of its own.
    let body = match kind {
        Kind::Bid => body.with_text_of("evidence"),
        Kind::GatewayHalt => body.with_text_of("control"),
        _ => body,
    };
    macro_rules! by_kind {
        ($($kind:ident($body:ident) $role:ident $worker:ident::$handler:ident $is_signed:literal,)+) => {
            match kind {
                $(Kind::$kind => hand(pool, body, $worker::$handler::decide)),+
            }
        };
    }
    input_kinds!(by_kind).map_err(|refusal| spelling.apply_to(refusal))
}

fn hand<T: DeserializeOwned>(
    pool: &mut Draft<'_>,
    body: Body<'_>,
    decide: fn(&mut Draft<'_>, T) -> Result<(), Refusal>,
) -> Result<Vec<String>, Refusal> {
    let (input, ignored_fields) = body.parse()?;
    decide(pool, input).map(|()| ignored_fields)
}
