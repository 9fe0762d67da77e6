//! What becomes of the plans that an envelope released, when people revoke or narrow it.

use vppflow_domain::draft::Draft;
use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{AlertCode, Authority, Severity};
use vppflow_domain::input::Failure;
use vppflow_domain::time::Date;
use vppflow_safety::Occasion;

use crate::planning::{OpenDays, propose_plan};
use crate::{alerts, cuts};

/// A day that has not begun loses its permits, and is planned again under what is allowed now.
/// The day under way keeps them: dropping a running delivery is for a person to decide, by a halt.
pub fn withdraw_permits(pool: &mut Draft<'_>, envelope: &Envelope) {
    let (now, id) = (pool.clock(), &envelope.id);
    for date in cuts::commanded_days(pool, now) {
        let Some(is_covered) = still_covers(pool, envelope, date) else { continue };
        let reached = cuts::time_reached(pool, date, now);
        if is_covered {
            alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
        } else if reached > pool.market_day(date).start() {
            let summary = format!(
                "The envelope {id} no longer covers the plan for {date}. That day has begun, so \
                 its permits hold until it ends. Halt the pool to end them now."
            );
            alerts::raise(
                pool,
                AlertCode::PermitOutlastsEnvelope,
                date,
                Severity::Critical,
                summary,
            );
        } else {
            let later = OpenDays::after(pool, date);
            let unanswered = Failure::new("withdrawn", "Its permit was ended before it answered.");
            cuts::end_permits(pool, date, reached, ("envelope", unanswered));
            propose_plan(pool, &pool.outlook(date), Occasion { time: pool.time(), replan: false });
            later.plan_changed_days(pool);
        }
    }
}

/// `None` unless this envelope released the day's plan in force.
fn still_covers(pool: &Draft<'_>, envelope: &Envelope, date: Date) -> Option<bool> {
    let plan = pool.plan_in_force(date)?;
    let Some(Authority::Envelope { envelope_id, .. }) = &plan.authority else { return None };
    (*envelope_id == envelope.id)
        .then(|| vppflow_safety::covers(envelope, &pool.proposal(plan.seq), &pool.market_day(date)))
}
