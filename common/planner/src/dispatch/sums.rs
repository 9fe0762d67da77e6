//! What set-points add up to.

use std::ops::RangeInclusive;

use super::fleet::ExactAsset;
use crate::whole::Kw;

/// Overshooting and the wrong sign weigh this much, where falling short weighs 1.
pub const OVERSHOOT_WEIGHT: Kw = 2;
/// Rounding and the last level's tolerance explain no more kW than this for each store.
pub const ROUNDING_LOSS: Kw = 8;

/// The sum of all `series` in each interval.
pub fn totals<'a>(intervals: usize, series: impl IntoIterator<Item = &'a Vec<Kw>>) -> Vec<Kw> {
    let mut totals = vec![0; intervals];
    for series in series {
        totals.iter_mut().zip(series).for_each(|(total, power)| *total += power);
    }
    totals
}

/// What all `series` together leave of `target`.
pub fn remainder<'a>(target: &[Kw], series: impl IntoIterator<Item = &'a Vec<Kw>>) -> Vec<Kw> {
    target.iter().zip(totals(target.len(), series)).map(|(target, total)| target - total).collect()
}

/// What `resources` leave of `target`, from their highest power to their lowest.
pub fn left_for_the_rest(resources: &[&ExactAsset], target: &[Kw]) -> Vec<RangeInclusive<Kw>> {
    let least = remainder(target, resources.iter().map(|each| &each.max));
    let most = remainder(target, resources.iter().map(|each| &each.min));
    least.into_iter().zip(most).map(|(least, most)| least..=most).collect()
}

/// The weighted imbalance, in kW-intervals.
pub fn imbalance(target: &[Kw], setpoints: &[Vec<Kw>]) -> f64 {
    let weighted = |(&target, total): (&Kw, Kw)| {
        let counted = total.clamp(target.min(0), target.max(0));
        ((target - counted).abs() + OVERSHOOT_WEIGHT * (total - counted).abs()) as f64
    };
    target.iter().zip(totals(target.len(), setpoints)).map(weighted).sum()
}

/// The cost, in the unit of a price times a kW-interval.
pub fn cost<'a>(
    resources: &[&ExactAsset],
    setpoints: impl IntoIterator<Item = &'a Vec<Kw>>,
) -> f64 {
    resources.iter().zip(setpoints).map(|(asset, series)| running_cost(asset, series)).sum()
}

fn running_cost(asset: &ExactAsset, series: &[Kw]) -> f64 {
    let this_way = |sign: Kw| series.iter().map(|&kw| (sign * kw).max(0)).sum::<Kw>() as f64;
    let starts =
        asset.switching.map_or(0.0, |it| it.cost_of_starts(series.iter().map(|&kw| kw > 0)));
    cost_of_flows(asset, this_way(1), this_way(-1)) + starts
}

pub fn cost_of_flows(asset: &ExactAsset, delivered: f64, absorbed: f64) -> f64 {
    asset.cost * delivered + asset.charge_cost * absorbed
}
