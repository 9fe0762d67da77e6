//! A day's gap to perfect foresight, and the part that each cause has in it.
//!
//! It steps down from the best that could have been to what was, changing one thing at a time.
//! So the parts add up to the whole.

use vppflow_domain::digest::Digest;
use vppflow_domain::event::Gap;
use vppflow_domain::id::Id;
use vppflow_domain::own_use::{self, OwnUseValue};
use vppflow_domain::reserve::HeldReserve;
use vppflow_domain::series::complete;
use vppflow_domain::settlement::Traded;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Price, Ratio};
use vppflow_planner::schedule::best_profit;
use vppflow_plant::{Asset, FleetCapability};
use vppflow_state::{Draft, Fact, Foresight, Pool, ReviewKey};

use super::day_ahead_alone;
use crate::settlement::{Performance, Settled};

/// `None` while a day-ahead price is unknown. `earlier` is that of the review that is replaced.
pub fn explain(
    pool: &Draft<'_>,
    capability: &FleetCapability,
    Settled { terms, resources }: &Settled,
    earlier: Option<Foresight>,
) -> Option<(Gap, Foresight)> {
    let (day, day_ahead) = (capability.day(), complete(&terms.day_ahead)?);
    let prices: Vec<Price> =
        (0..day.intervals()).map(|at| terms.prices_at(day, at).0.unrounded()).collect();
    let held = pool.held_reserves(day.date());
    let digest = digest_of(&prices, &held);
    let foresight = (earlier.filter(|earlier| earlier.prices == digest))
        .or_else(|| recorded_foresight(pool, day.date(), digest))
        .unwrap_or_else(|| foresee(pool, capability, &prices, &held));

    let (mut hedge, mut award_at_day_ahead, mut award_at_real_time) =
        <(Money, Money, Money)>::default();
    let mut intraday_gain = Money::ZERO;
    for (at, &price) in day_ahead.iter().enumerate() {
        let intraday: Traded = terms.intraday.values().map(|all| all[at]).sum();
        hedge += terms.contract_amount[at] - terms.contracted_mwh[at] * price;
        intraday_gain += intraday.amount - intraday.mwh * price;
        award_at_day_ahead += (terms.awarded_mwh[at] + intraday.mwh) * price;
        award_at_real_time += (terms.awarded_mwh[at] + intraday.mwh) * terms.real_time[at];
    }
    let (mut commands_at_day_ahead, mut commands_at_real_time) = <(Money, Money)>::default();
    let (sites, commanded) = (pool.own_use(day.date()), |id: &Id, at| capability.commanded(id)(at));
    let traded = own_use::traded(capability.commanded_total(), &sites, &commanded);
    for (at, mw) in traded.into_iter().enumerate() {
        let (day_ahead, real_time) = terms.prices_at(day, at);
        commands_at_day_ahead += mw * day.hours() * day_ahead;
        commands_at_real_time += mw * day.hours() * real_time;
    }
    let sum = |part: fn(&Performance) -> Money| resources.values().map(part).sum::<Money>();
    let saving = |value: Option<OwnUseValue>| value.map_or(Money::ZERO, |it| it.saving);
    let cost = sum(|resource| resource.commanded_cost)
        - saving(own_use::value(&sites, day.hours(), &commanded));

    let capacity_income = pool.reserve_income(day.date()).total();
    let activations: Money = terms.activations.values().flatten().map(|it| it.amount).sum();
    let of_reserve = capacity_income + activations - sum(|resource| resource.activated_cost);
    let commanded_profit = commands_at_day_ahead - cost;
    let has_intraday = !terms.intraday.is_empty();
    let alone = has_intraday.then(|| day_ahead_alone::profit(pool, day, &prices)).flatten();

    let [
        perfect_foresight,
        within_potential,
        with_reserve,
        as_awarded,
        as_commanded,
        with_the_shortfall,
    ] = [
        foresight.of_the_fleet,
        foresight.of_its_potential,
        of_reserve + foresight.beside_reserve.unwrap_or(foresight.of_its_potential),
        of_reserve + alone.unwrap_or(commanded_profit),
        of_reserve + intraday_gain + commanded_profit,
        of_reserve + intraday_gain + award_at_day_ahead + commands_at_real_time
            - award_at_real_time
            - cost,
    ]
    .map(|profit| (hedge + profit).rounded());
    let income = terms.total() + capacity_income + saving(terms.own_use);
    let earned = (income - sum(|resource| resource.delivered_cost)).rounded();
    let has_reserve = !held.is_empty() || !of_reserve.is_zero();
    let gap = Gap {
        perfect_foresight,
        earned,
        forecast: (with_reserve - as_awarded).rounded(),
        capacity: (perfect_foresight - within_potential + as_commanded - with_the_shortfall)
            .rounded(),
        response: (with_the_shortfall - earned).rounded(),
        reserve: has_reserve.then(|| (within_potential - with_reserve).rounded()),
        intraday: has_intraday.then(|| (as_awarded - as_commanded).rounded()),
    };
    Some((gap, foresight))
}

/// Of what the best schedules depend on, beside the fleet.
fn digest_of(prices: &[Price], held: &[HeldReserve]) -> Digest {
    if held.is_empty() { Digest::of_json(&prices) } else { Digest::of_json(&(prices, held)) }
}

/// In an audit, the best schedules' profits at the prices with that digest.
fn recorded_foresight(pool: &Draft<'_>, date: Date, prices: Digest) -> Option<Foresight> {
    pool.on_record()?.iter().find_map(|fact| match fact {
        Fact::Reviewed { key, review, .. } if key.date == date => {
            review.foresight.filter(|foresight| foresight.prices == prices)
        }
        _ => None,
    })
}

fn foresee(
    pool: &Pool<'_>,
    capability: &FleetCapability,
    prices: &[Price],
    held: &[HeldReserve],
) -> Foresight {
    let (date, hours) = (capability.day().date(), capability.day().hours());
    let state = pool.day(date);
    let factors = pool.fulfilments(..ReviewKey { date, rehearsal: state.rehearsal });
    let reduce = |asset: &Asset| {
        let factor = Some(factors.of_resource(&asset.id, &asset.unit_id))
            .filter(|&factor| factor != Ratio::ONE && !capability.is_forecast_sun(&asset.id));
        let mut asset = factor.map_or_else(|| asset.clone(), |factor| asset.derated(factor));
        for &at in &state.halted_intervals {
            (asset.max_mw[at], asset.min_mw[at]) = (Mw::ZERO, Mw::ZERO);
        }
        asset
    };
    let assets = capability.assets(0);
    let reduced: Vec<Asset> = assets.iter().map(reduce).collect();
    let grid = capability.grid(0);
    let of_the_fleet = best_profit(&assets, &grid, hours, prices);
    let of_its_potential =
        if reduced == assets { of_the_fleet } else { best_profit(&reduced, &grid, hours, prices) };
    let beside_reserve = (!held.is_empty()).then(|| {
        let narrowed = capability.keeping_room_for(held);
        let assets: Vec<Asset> = narrowed.assets(0).iter().map(reduce).collect();
        best_profit(&assets, &narrowed.grid(0), hours, prices)
    });
    Foresight { prices: digest_of(prices, held), of_the_fleet, of_its_potential, beside_reserve }
}
