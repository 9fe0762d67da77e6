//! What a day would have earned, had no intraday award or trade changed its position.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::Plan;
use vppflow_domain::series::totals;
use vppflow_domain::units::{Money, Mw, Mwh, Price};
use vppflow_state::Pool;

/// The profit, at day-ahead `prices`, of the first released plan that came nearest to the day-ahead
/// award. `None` without an award or a plan.
pub fn profit(pool: &Pool<'_>, day: &MarketDay, prices: &[Price]) -> Option<Money> {
    let commitments = pool.commitments(day.date());
    let award = commitments.award(&Product::DAY_AHEAD)?;
    let state = pool.day(day.date());
    let mut plans = Vec::from_iter(state.plan_revisions.iter());
    plans.sort_by_key(|&(_, revision)| revision);

    let mut nearest: Option<(Mwh, Money)> = None;
    for (digest, _) in plans {
        let proposal = pool.proposal(pool.proposal_with_digest(digest)?.seq);
        let plan = proposal.plan()?;
        let gross = totals(plan.allocations.iter().map(|it| &it.mw.values[..]), day.intervals());
        let traded = Vec::from_iter(plan.traded(gross).into_iter().map(|mw| mw * day.hours()));
        let distance: Mwh =
            traded.iter().zip(&award.mwh).map(|(&mwh, &due)| (mwh - due).abs()).sum();
        if nearest.is_none_or(|(least, _)| distance < least) {
            let income: Money = traded.iter().zip(prices).map(|(&mwh, &price)| mwh * price).sum();
            nearest = Some((distance, income + own_use_saving(plan, day) - plan.cost));
        }
        // A plan is as large as the fleet, so no more are read than need be.
        if distance.is_zero() {
            break;
        }
    }
    nearest.map(|(_, profit)| profit)
}

fn own_use_saving(plan: &Plan, day: &MarketDay) -> Money {
    let used = plan
        .own_use
        .iter()
        .map(|it| (it.mw.values.iter().copied().sum::<Mw>(), it.retail_price_per_mwh));
    used.map(|(mw, price)| mw * day.hours() * price).sum()
}
