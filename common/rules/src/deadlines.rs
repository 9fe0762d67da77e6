//! What the passing of time does. In a live pool every input brings it; in a simulation, a tick.

use serde_json::json;
use vppflow_domain::draft::Draft;
use vppflow_domain::envelope::EnvelopeStatus;
use vppflow_domain::fact::Fact;
use vppflow_domain::kind::Kind;
use vppflow_domain::machine::RawInput;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::state::Alarm;
use vppflow_domain::time::{Date, Timestamp};

use crate::{envelopes, gateway, inbox, planning, quorum, timetable};

/// Has every deadline up to the input's time act.
pub fn pass(pool: &mut Draft<'_>) {
    let Some(now) = pool.time() else { return };
    inbox::expire(pool, now);
    gateway::time_out(pool, now);
    for state in pool.envelopes() {
        if state.envelope.status == EnvelopeStatus::Active
            && state.envelope.has_lapsed_by(Some(now))
        {
            envelopes::suspend(
                pool,
                &state.envelope,
                "It has reached its valid_until.",
                Vec::new(),
            );
        }
    }
    quorum::recover(pool);
    planning::keep_waiting_plans_current(pool, pool.head().ticked);
    timetable::watch(pool, now);
    pool.record(Fact::Ticked { until: now });
}

/// Records that the pool has asked for its bid, if this input is that request, whatever became of
/// it. The bytes are compared and not read, since an input that is skipped must not be.
pub fn note_answer(pool: &mut Draft<'_>, input: RawInput<'_>) {
    if let Some(alarm) = &pool.head().alarm
        && alarm.kind == Kind::BidRequest
        && input.kind.parse() == Ok(alarm.kind)
        && input.body == alarm.body.as_bytes()
    {
        let date = timetable::day_to_bid_for(pool, alarm.at);
        pool.record(Fact::BidAsked { date });
    }
}

/// Tells the workers when a live pool next needs an input, and which.
pub fn set_alarm(pool: &mut Draft<'_>) {
    let Some(now) = pool.head().ticked else { return };
    let alarm = match timetable::bid_due(pool, now) {
        Some((at, date)) => {
            let body = json!({"id": format!("auto-{date}"), "market_date": date});
            Alarm { at, kind: Kind::BidRequest, body: body.to_string() }
        }
        None => {
            let at = next_deadline(pool, now);
            Alarm { at, kind: Kind::Tick, body: json!({"id": format!("auto-{at}")}).to_string() }
        }
    };
    if pool.head().alarm.as_deref() != Some(&alarm) {
        pool.record(Fact::AlarmSet(alarm.into()));
    }
}

fn next_deadline(pool: &Draft<'_>, now: Timestamp) -> Timestamp {
    let proposals = pool.inbox().into_iter().filter_map(|waiting| waiting.expires_at);
    let active =
        pool.envelopes().into_iter().filter(|it| it.envelope.status == EnvelopeStatus::Active);
    let envelopes = active.filter_map(|state| state.envelope.valid_until);
    let receipts = pool.head().awaiting.values().copied();
    let others = planning::next_check(pool, now).into_iter().chain(quorum::recovery_due(pool, now));
    proposals
        .chain(envelopes)
        .chain(receipts)
        .chain(others)
        .fold(timetable::next(pool, now), Timestamp::min)
}

/// Refuses a live pool's bid for a day whose bidding has closed.
pub fn check_gate_is_open(pool: &Draft<'_>, date: Date) -> Result<(), Refusal> {
    let closure = pool.settings().market.gate_closure(date);
    if pool.is_live() && pool.time() >= Some(closure) {
        let cause = format!("is {date}, and bidding for it closed at {closure}");
        return Err(
            Refusal::at(Code::GateClosed, "market_date", cause).remedy("Bid for a later day.")
        );
    }
    Ok(())
}
