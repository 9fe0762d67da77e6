//! The power-balance simulation: does the plan deliver the award, and is the award ours?

use std::sync::Arc;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::commitment::Commitment;
use vppflow_domain::event::CheckCode;
use vppflow_domain::own_use::{self, OwnUse};
use vppflow_domain::proposal::Plan;
use vppflow_domain::reason;
use vppflow_domain::resource::Resource;
use vppflow_domain::segment::{most_bought, most_sold};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Mw, Mwh, Ratio};
use vppflow_plant::{Asset, Fleet, FleetCapability};
use vppflow_state::Pool;

use crate::Objection;

/// A day's shortfall counts as rounding up to so many kWh, and up to a thousandth of its award.
const MOST_ROUNDING_KWH: i64 = 5;

/// The total absolute imbalance of a day's power against its target.
pub fn imbalance(day: &MarketDay, target: &[Mw], total: &[Mw]) -> Mwh {
    let missed = target.iter().zip(total).map(|(&target, &mw)| (target - mw).abs());
    (missed.sum::<Mw>() * day.hours()).rounded()
}

/// The imbalance if the commands in force stayed, and each resource kept to them as far as it can.
pub fn imbalance_in_force(
    capability: &FleetCapability,
    from: usize,
    assets: &[Asset],
    target: &[Mw],
    sites: &[OwnUse],
) -> Mwh {
    let hours = capability.day().hours();
    let mut total = capability.commanded_total();
    total[from..].fill(Mw::ZERO);
    for asset in capability.dependable(assets) {
        let commanded = capability.commanded(&asset.id);
        let mut level = asset.store.map(|store| store.level).unwrap_or_default();
        for (step, total) in total[from..].iter_mut().enumerate() {
            let (least, most) = (asset.min_mw[step], asset.max_mw[step]);
            // A silent unit's limits are what it last accepted.
            let mut mw = match capability.is_silent(&asset.unit_id) {
                true => least + most,
                false => commanded(from + step).clamp(least, most),
            };
            if let Some(store) = asset.store {
                level = store.after_leaving(level, asset.departure_at(step));
                mw = store.sustainable(level, mw, hours).truncated();
                level = store.after(level, mw, hours);
            }
            *total += mw;
        }
    }
    imbalance(
        capability.day(),
        target,
        &own_use::traded(total, sites, &|id, at| capability.commanded(id)(at)),
    )
}

/// Whether a day may miss its award by that much without a person.
pub fn is_tolerated(pool: &Pool<'_>, date: Date, short: Mwh) -> bool {
    short <= pool.settings().policy.shortfall_tolerance_mwh || is_rounding(pool, date, short)
}

/// Whole kW cannot always fill a store and a second limit both to the brim. A market's steps cannot
/// always fill a store alone, nor hit the narrow band of levels that reserve may leave it.
fn is_rounding(pool: &Pool<'_>, date: Date, short: Mwh) -> bool {
    let has_a_second_limit = |it: &Arc<Resource>| {
        it.energy.as_ref().is_some_and(|energy| {
            it.connection_id.is_some()
                || it.switches()
                || it.ramp_mw_per_minute.is_some()
                || energy.max_cycles_per_day.is_some()
                || !energy.trips.is_empty()
        })
    };
    let traded = || {
        let commitments = pool.commitments(date);
        (0..commitments.day.intervals()).map(|at| commitments.position_mwh(at).abs()).sum::<Mwh>()
    };
    let (market, fleet) = (&pool.settings().market, || pool.read::<Fleet>(&()));
    let lot = market.quantity_step_mw.unwrap_or_default() * market.day(date).hours();
    if short <= lot && pool.sold_reserves(date).iter().any(|it| !it.blocks.is_empty()) {
        return true;
    }
    let is_filled_to_the_brim = |it: &Arc<Resource>| {
        it.energy.as_ref().is_some_and(|energy| {
            let mut goals = energy
                .trips
                .iter()
                .map(|it| it.ready_mwh)
                .chain([energy.final_mwh.unwrap_or(energy.initial_mwh)]);
            goals.any(|goal| goal + lot > energy.capacity_mwh)
        })
    };
    let is_small = (short <= lot && fleet().0.values().any(is_filled_to_the_brim))
        || (short <= Mwh::thousandths(MOST_ROUNDING_KWH)
            && fleet().0.values().any(has_a_second_limit));
    is_small && short <= traded() * Ratio::thousandths(1)
}

pub fn shortfall(day: &MarketDay, plan: &Plan, tolerance: Mwh) -> Objection {
    let mwh = plan.shortfall_mwh;
    let mut objection = Objection::new(CheckCode::Shortfall, reason::plan_short(mwh, tolerance));
    let worst = plan.shortfalls.iter().rev().max_by_key(|run| run.mwh);
    objection.check.reason_codes.extend(worst.map(|run| run.reason(day)));
    objection.figures(mwh, tolerance)
}

/// An award is a fact, but one that does not follow from our bid is for a person to look at.
pub fn award_against_bid(pool: &Pool<'_>, day: &MarketDay, award: &Commitment) -> Vec<Objection> {
    let released = pool.day(day.date()).bids.get(&award.product).map(|&seq| pool.proposal(seq));
    let mut found = Vec::new();
    if let Some(named) = award.bid {
        let start = format!("{named:.12}…");
        found.extend(match &released {
            Some(bid) if bid.digest == named => None,
            Some(bid) => {
                let reason = reason::award_names_another_bid(start, &bid.id);
                Some(Objection::new(CheckCode::OtherBid, reason).figures(named, bid.digest))
            }
            None => {
                let reason = reason::award_names_no_released_bid(start, day.date());
                Some(Objection::new(CheckCode::OtherBid, reason))
            }
        });
    }
    if released.is_none() && found.is_empty() && pool.is_live() {
        let reason = reason::award_without_bid(day.date());
        found.push(Objection::new(CheckCode::NoBid, reason));
    }
    let Some(bid) = released.as_ref().and_then(|proposal| proposal.bid()) else { return found };
    found.extend(award.window.clone().zip(&award.mwh).find_map(|(at, &awarded)| {
        let segments = &bid.segments[at];
        let side = if awarded > Mwh::ZERO { most_sold(segments) } else { most_bought(segments) };
        // Exchanges publish MWh to three places, which a quarter of a kW does not fit into.
        let (awarded, offered) = (awarded.rounded(), (side * day.hours()).rounded());
        (awarded.abs() > offered.abs()).then(|| {
            let reason = reason::award_exceeds_bid(day.label(at), at, awarded, offered);
            Objection::new(CheckCode::AwardExceedsBid, reason).figures(awarded, offered)
        })
    }));
    found
}
