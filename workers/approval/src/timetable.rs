//! The market's day: when the bid is due, and what is missing once its time has passed.

use std::iter::successors;

use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::reason;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::Fleet;
use vppflow_state::{Draft, alerts};

/// Exchanges publish final prices some days after the readings are due.
const PRICE_DELAY_DAYS: i16 = 7;

/// Alerts on what fell due since deadlines last acted, and has not come.
pub fn watch(pool: &mut Draft<'_>, now: Timestamp) {
    let market = &pool.settings().market;
    let furthest = now.plus_minutes(-(OPEN_DAYS as i64) * 24 * 60);
    let since = pool.head().ticked.map_or(furthest, |ticked| ticked.max(furthest));
    let fell_due = |time: Timestamp| since < time && time <= now;
    let (first, today) = (market.time_zone.date_at(since), market.time_zone.date_at(now));
    let dates = successors(Some(first.plus_days(-1)), |date| Some(date.plus_days(1)));
    for date in dates.take_while(|&date| date <= today.plus_days(1)) {
        let has_bid = |pool: &Draft<'_>| pool.day(date).bid.is_some();
        let is_awarded = |pool: &Draft<'_>| pool.commitments(date).has_position();
        if date < today {
            alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
            alerts::resolve(pool, AlertCode::PowerForecastMissing, date);
        }
        if date <= today {
            alerts::resolve(pool, AlertCode::BidMissing, date);
        } else if fell_due(market.gate_closure(date))
            && !has_bid(pool)
            && !is_awarded(pool)
            && has_fleet(pool)
        {
            let reasons = [reason::bid_missing(date)];
            alerts::raise(pool, AlertCode::BidMissing, date, Severity::Critical, reasons);
        }
        if fell_due(market.award_due(date)) && has_bid(pool) && !is_awarded(pool) {
            let reasons = [reason::award_missing(date)];
            alerts::raise(pool, AlertCode::AwardMissing, date, Severity::Critical, reasons);
        }
        if fell_due(market.metering_due(date))
            && is_awarded(pool)
            && !pool.day(date).reviewed
            && !alerts::is_firing(pool, AlertCode::MeteringMissing, date)
        {
            let reasons = [reason::metering_missing(date)];
            alerts::raise(pool, AlertCode::MeteringMissing, date, Severity::Warning, reasons);
        }
        let earlier = date.plus_days(-PRICE_DELAY_DAYS);
        if fell_due(market.metering_due(date))
            && pool.day(earlier).pending
            && !alerts::is_firing(pool, AlertCode::MeteringMissing, earlier)
        {
            let reasons = [reason::settlement_missing(earlier)];
            alerts::raise(pool, AlertCode::SettlementMissing, earlier, Severity::Warning, reasons);
        }
    }
}

/// The timetable's first time after `now`.
pub fn next(pool: &Draft<'_>, now: Timestamp) -> Timestamp {
    let market = &pool.settings().market;
    let today = market.time_zone.date_at(now);
    let tomorrow = today.plus_days(1);
    let todays = [
        market.bid_due(tomorrow),
        market.gate_closure(tomorrow),
        market.award_due(tomorrow),
        market.metering_due(today.plus_days(-1)),
    ];
    todays.into_iter().filter(|&time| time > now).fold(market.day(today).end(), Timestamp::min)
}

/// Since when, and for which day, the pool should ask for its own bid. It asks once, and not at
/// all if someone has bid already.
pub fn bid_due(pool: &Draft<'_>, now: Timestamp) -> Option<(Timestamp, Date)> {
    let settings = pool.settings();
    let date = day_to_bid_for(pool, now);
    let window = settings.market.bid_due(date)..settings.market.gate_closure(date);
    if !settings.policy.auto_bid || !window.contains(&now) {
        return None;
    }
    let is_waiting = pool.inbox().iter().any(|waiting| {
        waiting.reference.proposal_type == ProposalType::Bid && waiting.market_date == Some(date)
    });
    let is_done = pool.day(date).bid_asked || is_waiting || pool.day(date).bid.is_some();
    (!is_done && has_fleet(pool)).then_some((window.start, date))
}

pub fn day_to_bid_for(pool: &Draft<'_>, time: Timestamp) -> Date {
    pool.settings().market.time_zone.date_at(time).plus_days(1)
}

fn has_fleet(pool: &Draft<'_>) -> bool {
    !pool.read::<Fleet>(&()).0.is_empty()
}
