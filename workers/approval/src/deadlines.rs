//! What the passing of time does. In a live pool every input brings it; in a simulation, a tick.

use serde_json::json;
use vppflow_domain::auction::Auction;
use vppflow_domain::envelope::EnvelopeStatus;
use vppflow_domain::kind::Kind;
use vppflow_domain::product::Product;
use vppflow_domain::reason;
use vppflow_domain::time::Timestamp;
use vppflow_proposals as proposals;
use vppflow_state::{Alarm, Draft, Fact, Pool, RawInput};

use crate::{envelope_changes, quorum, timetable};

/// Has every deadline up to the input's time act.
pub fn pass(pool: &mut Draft<'_>) {
    let Some(now) = pool.time() else { return };
    for state in pool.inbox().iter().filter(|it| it.expires_at.is_some_and(|end| end <= now)) {
        proposals::expire(pool, state);
    }
    for state in pool.envelopes() {
        if state.envelope.status == EnvelopeStatus::Active
            && state.envelope.has_lapsed_by(Some(now))
        {
            envelope_changes::suspend(pool, &state.envelope, reason::validity_ended(), Vec::new());
        }
    }
    quorum::recover(pool);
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
        let tomorrow = || pool.settings().market.time_zone.date_at(alarm.at).plus_days(1);
        let (date, product) =
            alarm.auction.clone().unwrap_or_else(|| (tomorrow(), Product::DAY_AHEAD));
        pool.record(Fact::BidAsked { date, product });
    }
}

/// Tells the workers when a live pool next needs an input, and which.
pub fn set_alarm(pool: &mut Draft<'_>) {
    let Some(now) = pool.head().ticked else { return };
    let alarm = match timetable::bid_due(pool, now) {
        Some(auction) => {
            let mut body =
                json!({"id": format!("auto-{}", auction.name()), "market_date": auction.date});
            let Auction { product, date, bid_due: at, .. } = auction;
            let auction = (!product.is_day_ahead()).then(|| {
                body["product"] = json!(product);
                (date, product)
            });
            Alarm { at, kind: Kind::BidRequest, body: body.to_string(), auction }
        }
        None => {
            let at = next_deadline(pool, now);
            let body = json!({"id": format!("auto-{at}")}).to_string();
            Alarm { at, kind: Kind::Tick, body, auction: None }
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
    let others = next_check_of_a_plan(pool, now).into_iter().chain(quorum::recovery_due(pool, now));
    proposals
        .chain(envelopes)
        .chain(receipts)
        .chain(pool.head().next_timer)
        .chain(proposals::reminders::next(pool))
        .chain(others)
        .fold(timetable::next(pool, now), Timestamp::min)
}

/// When the next interval has begun of a day whose plan waits, which may outdate that plan.
fn next_check_of_a_plan(pool: &Pool<'_>, now: Timestamp) -> Option<Timestamp> {
    let waiting = pool.inbox().into_iter().filter(|_| pool.head().halt.is_none());
    let days = waiting.filter_map(|state| Some(pool.market_day(state.planned_day()?)));
    days.map(|day| day.start_of(day.begun_before(now)).plus_seconds(1)).min()
}
