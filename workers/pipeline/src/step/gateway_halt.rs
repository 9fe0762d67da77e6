//! A halt that a gateway took first, and hands on. Its signature is judged as of that time, so it
//! is journalled however long the stream had no room for it.

use vppflow_domain::id::Id;
use vppflow_domain::input::{Control, ControlAction, GatewayHalt};
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_state::{Draft, Fact};

use super::names::Name;
use super::signed::Signed;
use crate::body::Body;

pub fn decide(
    pool: &mut Draft<'_>,
    GatewayHalt { at, control }: GatewayHalt,
) -> Result<(), Refusal> {
    let invalid = |cause| {
        Refusal::at(Code::InvalidValue, "control", cause)
            .remedy("Hand on a person's signed halt of a live pool, as it came.")
    };
    let now =
        pool.clock().filter(|_| pool.is_live()).ok_or_else(|| invalid("is for a simulation"))?;
    let mut body = Body::read(control.as_bytes())?;
    let signed = Signed::detach(&mut body)?;
    body.discard("received_at");
    let id: Id = body.take("id")?.ok_or_else(|| invalid("has no id"))?;
    let name = Name::of(Kind::Control, &id, &body, None);
    if name.is_duplicate(pool, &body)? {
        pool.record(Fact::ControlTaken { id, unit_ids: body.peek("unit_ids")? });
        return Ok(());
    }
    pool.set_signer(signed.verify(pool, Kind::Control, &body, at)?);
    let (control, _) = body.parse::<Control>()?;
    if control.action != ControlAction::Halt {
        return Err(invalid("is no halt"));
    }
    vppflow_approval::control::decide_as(pool, id, control, Some(at.min(now)))?;
    name.use_up(pool);
    Ok(())
}
