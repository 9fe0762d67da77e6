//! What becomes of the plans that an envelope released, when people revoke or narrow it.

use std::sync::Arc;

use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{AlertCode, Authority, Severity};
use vppflow_domain::input::Failure;
use vppflow_domain::proposal::Proposal;
use vppflow_domain::reason;
use vppflow_domain::time::Date;
use vppflow_state::{Draft, Fact, Pool, alerts};

use crate::cuts;

/// A day that has not begun loses its permits; this says whether it did. The day under way keeps
/// them, since dropping a running delivery is for a person to decide, by a halt.
pub fn withdraw_permits(pool: &mut Draft<'_>, changed: &[Envelope], date: Date) -> bool {
    let Some((envelope, plan)) =
        changed.iter().find_map(|it| Some((it, released_by(pool, it, date)?)))
    else {
        return false;
    };
    let (day, reached) = (pool.market_day(date), pool.time_reached(date, pool.clock()));
    if vppflow_safety::covers(envelope, &plan, &day) {
        alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
        return false;
    }
    if reached > day.start() {
        let reasons = [reason::permit_outlasts_envelope(&envelope.id, date)];
        alerts::raise(pool, AlertCode::PermitOutlastsEnvelope, date, Severity::Critical, reasons);
        return false;
    }
    let unanswered = Failure::new("withdrawn", "Its permit was ended before it answered.");
    pool.record(Fact::Recalled { date });
    cuts::end_permits(pool, date, reached, ("envelope", unanswered));
    true
}

/// The day's plan in force, if this envelope released it.
fn released_by(pool: &Pool<'_>, envelope: &Envelope, date: Date) -> Option<Arc<Proposal>> {
    let plan = pool.plan_in_force(date)?;
    let Some(Authority::Envelope { envelope_id, .. }) = &plan.authority else { return None };
    (*envelope_id == envelope.id).then(|| pool.proposal(plan.seq))
}
