//! A day's gap to perfect foresight, and the part that each cause has in it.
//!
//! It steps down from the best that could have been to what was, changing one thing at a time.
//! So the parts add up to the whole.

use vppflow_domain::digest::Digest;
use vppflow_domain::event::Gap;
use vppflow_domain::id::Id;
use vppflow_domain::own_use::{self, OwnUseValue};
use vppflow_domain::series::complete;
use vppflow_domain::time::Date;
use vppflow_domain::units::{Money, Mw, Price, Ratio};
use vppflow_planner::schedule::best_profit;
use vppflow_plant::{Asset, FleetCapability};
use vppflow_state::{Draft, Fact, Foresight, Pool, ReviewKey};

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
    let digest = Digest::of_json(&prices);
    let foresight = (earlier.filter(|earlier| earlier.prices == digest))
        .or_else(|| recorded_foresight(pool, day.date(), digest))
        .unwrap_or_else(|| foresee(pool, capability, &prices));

    let (mut hedge, mut award_at_day_ahead, mut award_at_real_time) =
        <(Money, Money, Money)>::default();
    for (at, &price) in day_ahead.iter().enumerate() {
        hedge += terms.contract_amount[at] - terms.contracted_mwh[at] * price;
        award_at_day_ahead += terms.awarded_mwh[at] * price;
        award_at_real_time += terms.awarded_mwh[at] * terms.real_time[at];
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

    let [perfect_foresight, within_potential, as_commanded, with_the_shortfall] = [
        foresight.of_the_fleet,
        foresight.of_its_potential,
        commands_at_day_ahead - cost,
        award_at_day_ahead + commands_at_real_time - award_at_real_time - cost,
    ]
    .map(|profit| (hedge + profit).rounded());
    let earned =
        (terms.total() + saving(terms.own_use) - sum(|resource| resource.delivered_cost)).rounded();
    let gap = Gap {
        perfect_foresight,
        earned,
        forecast: (within_potential - as_commanded).rounded(),
        capacity: (perfect_foresight - within_potential + as_commanded - with_the_shortfall)
            .rounded(),
        response: (with_the_shortfall - earned).rounded(),
    };
    Some((gap, foresight))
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

fn foresee(pool: &Pool<'_>, capability: &FleetCapability, prices: &[Price]) -> Foresight {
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
    Foresight { prices: Digest::of_json(&prices), of_the_fleet, of_its_potential }
}
