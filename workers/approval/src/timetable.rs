//! The market's day: when the bid is due, and what is missing once its time has passed.

use std::iter::successors;
use std::sync::Arc;

use vppflow_domain::auction::Auction;
use vppflow_domain::event::{AlertCode, Severity};
use vppflow_domain::limits::OPEN_DAYS;
use vppflow_domain::proposal::ProposalType;
use vppflow_domain::reason;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_plant::Fleet;
use vppflow_state::{Draft, ProposalState, alerts};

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
        let is_awarded = |pool: &Draft<'_>| pool.commitments(date).has_position();
        if date < today {
            alerts::resolve(pool, AlertCode::PermitOutlastsEnvelope, date);
            alerts::resolve(pool, AlertCode::PowerForecastMissing, date);
        }
        for auction in pool.timetable(date) {
            watch_auction(pool, &auction, today, fell_due);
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

/// Only the day-ahead auction cannot be done without, so a bid that is missing elsewhere is a warning.
fn watch_auction(
    pool: &mut Draft<'_>,
    auction: &Auction,
    today: Date,
    fell_due: impl Fn(Timestamp) -> bool,
) {
    let Auction { product, date, .. } = auction;
    let bid = pool.day(*date).bids.get(product).copied();
    let lacks_a_result = |pool: &Draft<'_>| !pool.commitments(*date).has_result(product);
    let is_day_ahead = product.is_day_ahead();
    let is_over = *date < today || (*date == today && auction.window.start == 0);
    if is_over {
        alerts::resolve(pool, AlertCode::BidMissing, auction.name());
    } else if fell_due(auction.gate_closure)
        && bid.is_none()
        && lacks_a_result(pool)
        && can_bid(pool, auction)
    {
        let (severity, reason) = match is_day_ahead {
            true => (Severity::Critical, reason::bid_missing(date)),
            false => (Severity::Warning, reason::auction_bid_missing(product, date)),
        };
        alerts::raise(pool, AlertCode::BidMissing, auction.name(), severity, [reason]);
    }
    if *date < today && !is_day_ahead {
        alerts::resolve(pool, AlertCode::AwardMissing, auction.name());
    } else if let Some(seq) = bid.filter(|_| fell_due(auction.award_due))
        && lacks_a_result(pool)
        && (is_day_ahead || pool.proposal(seq).bid().is_some_and(|it| !it.is_empty()))
    {
        let reason = match is_day_ahead {
            true => reason::award_missing(date),
            false => reason::auction_award_missing(product, date),
        };
        alerts::raise(pool, AlertCode::AwardMissing, auction.name(), Severity::Critical, [reason]);
    }
}

/// The auctions that are held today.
fn todays(pool: &Draft<'_>, now: Timestamp) -> impl Iterator<Item = Auction> {
    let today = pool.settings().market.time_zone.date_at(now);
    [today, today.plus_days(1)].into_iter().flat_map(|date| pool.timetable(date))
}

/// The timetable's first time after `now`.
pub fn next(pool: &Draft<'_>, now: Timestamp) -> Timestamp {
    let market = &pool.settings().market;
    let today = market.time_zone.date_at(now);
    let times = todays(pool, now).flat_map(|it| [it.bid_due, it.gate_closure, it.award_due]);
    let times = times.chain([market.metering_due(today.plus_days(-1))]);
    times.filter(|&time| time > now).fold(market.day(today).end(), Timestamp::min)
}

/// The auction in which the pool should now ask for its own bid. It asks once, and not at all if
/// someone has bid already.
pub fn bid_due(pool: &Draft<'_>, now: Timestamp) -> Option<Auction> {
    let is_due = |auction: &Auction| {
        let Auction { product, date, .. } = auction;
        let is_its = |waiting: &Arc<ProposalState>| {
            waiting.reference.proposal_type == ProposalType::Bid
                && (waiting.market_date, &waiting.product) == (Some(*date), product)
        };
        let day = pool.day(*date);
        (auction.bid_due..auction.gate_closure).contains(&now)
            && !(day.asked.contains(product) || day.bids.contains_key(product))
            && !pool.inbox().iter().any(is_its)
            && can_bid(pool, auction)
    };
    let due = todays(pool, now).filter(|_| pool.settings().policy.auto_bid).filter(is_due);
    due.min_by_key(|it| it.gate_closure)
}

fn can_bid(pool: &Draft<'_>, auction: &Auction) -> bool {
    let fleet = pool.read::<Fleet>(&());
    fleet
        .0
        .values()
        .any(|it| auction.reserve.is_none() || it.reserves.contains_key(&auction.product))
}
