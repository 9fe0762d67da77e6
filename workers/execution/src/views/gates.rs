//! What the market's timetable wants next.

use vppflow_domain::proposal::ProposalType;
use vppflow_domain::time::{Date, Timestamp};
use vppflow_state::Pool;
use vppflow_views::{Gate, GateKind};

/// Of the days that wait for their readings, the earliest are shown.
const UNMETERED_SHOWN: usize = 3;

/// Tomorrow's steps, the next bid once tomorrow's gate has closed, and what is left of earlier days.
pub fn gates(pool: &Pool<'_>, now: Timestamp) -> Vec<Gate> {
    let market = &pool.settings().market;
    let today = market.time_zone.date_at(now);
    let tomorrow = today.plus_days(1);
    let is_awarded = |date| pool.commitments(date).has_position();
    let waiting = |proposal_type, date: Date| {
        let mut inbox = pool.inbox().into_iter();
        let its = inbox
            .find(|it| it.reference.proposal_type == proposal_type && it.market_date == Some(date));
        its.map(|it| it.reference.proposal_id.clone())
    };
    let gate = |kind, market_date| {
        let day = pool.day(market_date);
        let (due_at, done, waiting_id) = match kind {
            GateKind::Bid => (
                market.gate_closure(market_date),
                day.bid.is_some(),
                waiting(ProposalType::Bid, market_date),
            ),
            GateKind::Award => (market.award_due(market_date), is_awarded(market_date), None),
            GateKind::Plan => {
                let waiting_id = waiting(ProposalType::DispatchPlan, market_date);
                (market.day(market_date).start(), pool.has_standing_plan(market_date), waiting_id)
            }
            GateKind::Metering => (market.metering_due(market_date), day.reviewed, None),
        };
        Gate { kind, market_date, due_at, done, waiting_id }
    };

    let mut gates = Vec::new();
    let is_open = now < market.gate_closure(tomorrow);
    for date in [today, tomorrow] {
        let has_bid = pool.day(date).bid.is_some();
        let is_wanted = |gate: &Gate| date == tomorrow || !gate.done;
        let kinds = [
            (GateKind::Bid, date == tomorrow && (is_open || has_bid)),
            (GateKind::Award, has_bid || is_awarded(date) || (date == tomorrow && is_open)),
            (GateKind::Plan, is_awarded(date) && !pool.day(date).reviewed),
        ];
        gates.extend(
            kinds.into_iter().filter(|it| it.1).map(|it| gate(it.0, date)).filter(is_wanted),
        );
    }
    if !is_open {
        gates.push(gate(GateKind::Bid, tomorrow.plus_days(1)));
    }
    let unmetered = pool.head().open_days.range(..today).take(UNMETERED_SHOWN);
    gates.extend(unmetered.map(|&date| gate(GateKind::Metering, date)));
    gates.sort_by_key(|it| it.due_at);
    gates
}
