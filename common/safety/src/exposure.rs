//! How much a proposal puts at stake, against the bounds of an envelope.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::envelope::Bounds;
use vppflow_domain::event::CheckCode;
use vppflow_domain::proposal::{Bid, Plan};
use vppflow_domain::segment::{Segment, most_bought, most_sold};
use vppflow_domain::units::{Money, Mw, Mwh};

/// Deliveries and absorptions never cancel: a generator that fills a battery is still running.
#[derive(Clone, Copy, Debug)]
pub struct Exposure {
    pub peak: Mw,
    pub energy: Mwh,
    pub cost: Money,
}

/// A bound that does not hold.
#[derive(Debug)]
pub struct Excess {
    pub code: CheckCode,
    pub value: String,
    pub limit: String,
}

impl Exposure {
    pub fn of_bid(bid: &Bid, day: &MarketDay) -> Self {
        let sides = bid.segments.iter().flat_map(|steps| [most_sold(steps), most_bought(steps)]);
        let paid = |it: &Segment| (-it.mw * day.hours() * it.price_per_mwh).max(Money::ZERO);
        let cost: Money = bid.segments.iter().flatten().map(paid).sum();
        Self::of_sides(sides, day, cost.rounded())
    }

    /// The rule check has held the plan's `cost` to its set-points.
    pub fn of_plan(plan: &Plan, day: &MarketDay) -> Self {
        let mut sides = vec![[Mw::ZERO; 2]; day.intervals()];
        for allocation in &plan.allocations {
            for (sums, &mw) in sides.iter_mut().zip(&allocation.mw.values) {
                sums[usize::from(mw < Mw::ZERO)] += mw;
            }
        }
        Self::of_sides(sides.iter().flatten().copied(), day, plan.cost)
    }

    fn of_sides(sides: impl Iterator<Item = Mw> + Clone, day: &MarketDay, cost: Money) -> Self {
        let sizes = sides.map(Mw::abs);
        let peak = sizes.clone().max().unwrap_or_default();
        Self { peak, energy: sizes.sum::<Mw>() * day.hours(), cost }
    }

    /// The bounds on power, energy and cost that it passes.
    pub fn excesses(self, bounds: Bounds) -> Vec<Excess> {
        macro_rules! past {
            ($code:ident, $value:expr, $bound:expr) => {
                $bound.filter(|&limit| $value > limit).map(|limit| Excess {
                    code: CheckCode::$code,
                    value: $value.rounded().to_string(),
                    limit: limit.to_string(),
                })
            };
        }
        let all = [
            past!(MaxTotalMw, self.peak, bounds.max_total_mw),
            past!(MaxEnergyMwh, self.energy, bounds.max_energy_mwh),
            past!(MaxCost, self.cost, bounds.max_cost),
        ];
        all.into_iter().flatten().collect()
    }
}
