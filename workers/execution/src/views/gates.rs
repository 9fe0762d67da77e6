//! What the market's timetable wants next.

use vppflow_domain::auction::Auction;
use vppflow_domain::product::Product;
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
    let gate = |kind, market_date, due_at, done| Gate {
        kind,
        product: Product::DAY_AHEAD,
        market_date,
        due_at,
        done,
        waiting_id: None,
    };
    let waiting = |proposal_type, date: Date, product: &Product| {
        let its = pool.inbox().into_iter().find(|it| {
            (it.reference.proposal_type, it.market_date, &it.product)
                == (proposal_type, Some(date), product)
        });
        its.map(|it| it.reference.proposal_id.clone())
    };
    let bid = |Auction { product, date, gate_closure, .. }: &Auction| Gate {
        product: product.clone(),
        waiting_id: waiting(ProposalType::Bid, *date, product),
        ..gate(GateKind::Bid, *date, *gate_closure, pool.day(*date).bids.contains_key(product))
    };

    let mut gates = Vec::new();
    for date in [today, tomorrow] {
        let (commitments, mut own) = (pool.commitments(date), Vec::new());
        for auction in pool.timetable(date) {
            let (bid, is_open) = (bid(&auction), now < auction.gate_closure);
            let has_result = commitments.has_result(&auction.product);
            // Of the other auctions, only the next step is shown.
            let is_shown = match auction.product.is_day_ahead() {
                true => [is_open || bid.done, is_open || bid.done || has_result],
                false => [is_open && !has_result, bid.done && !has_result],
            };
            let award = gate(GateKind::Award, date, auction.award_due, has_result);
            let steps = [bid, Gate { product: auction.product, ..award }].into_iter().zip(is_shown);
            own.extend(steps.filter(|it| it.1).map(|it| it.0));
        }
        if commitments.has_position() && !pool.day(date).reviewed {
            own.push(Gate {
                waiting_id: waiting(ProposalType::DispatchPlan, date, &Product::DAY_AHEAD),
                ..gate(GateKind::Plan, date, market.day(date).start(), pool.has_standing_plan(date))
            });
        }
        gates.extend(own.into_iter().filter(|it| date == tomorrow || !it.done));
    }
    if now >= market.gate_closure(tomorrow) {
        gates.extend(pool.timetable(tomorrow.plus_days(1)).first().map(bid));
    }
    let unmetered = pool.head().open_days.range(..today).take(UNMETERED_SHOWN);
    gates.extend(unmetered.map(|&date| {
        gate(GateKind::Metering, date, market.metering_due(date), pool.day(date).reviewed)
    }));
    gates.sort_by_key(|it| it.due_at);
    gates
}
