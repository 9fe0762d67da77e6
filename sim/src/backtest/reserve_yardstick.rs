//! What a day's reserve earns with perfect foresight, and by a trader's rule of thumb.

use std::ops::Range;

use microlp::{ComparisonOp, OptimizationDirection, Problem};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::input::ReservePrices;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::{Pricing, ReserveRules, Room};
use vppflow_domain::resource::Resource;
use vppflow_domain::units::{CapacityPrice, Hours, Money, Mw, Mwh, Ratio};
use vppflow_plant::{Asset, FleetCapability, Grid};

use super::amounts::ByProduct;

/// The rule of thumb asks so many thousandths of yesterday's average price.
const ASKED_SHARE: i64 = 800;

/// One product's auction for the day.
pub struct Cleared<'a> {
    pub product: Product,
    pub rules: ReserveRules,
    pub today: &'a ReservePrices,
    pub yesterday: Option<&'a ReservePrices>,
}

/// Each resource sells the mix that earns most at the marginal prices, in any fraction of a MW, with
/// its store at the level that suits it. No offer can earn more.
pub fn perfect_foresight(actual: &FleetCapability, all: &[Cleared<'_>]) -> ByProduct {
    let (day, grid) = (actual.day(), actual.grid(0));
    let windows = Vec::from_iter(all.iter().map(|it| it.rules.windows(day)));
    // Products may have blocks of different lengths. In a stretch, none of them starts a new one.
    let mut starts = Vec::from_iter(windows.iter().flatten().flat_map(|it| [it.start, it.end]));
    starts.sort_unstable();
    starts.dedup();
    let (mut sums, holders) = (vec![Money::ZERO; all.len()], holders(actual));
    for stretch in starts.windows(2).map(|pair| pair[0]..pair[1]) {
        let worth = |(it, windows): (&Cleared<'_>, &Vec<Range<usize>>)| {
            let block = windows.partition_point(|window| window.end <= stretch.start);
            let price = it.today.marginal[block].unwrap_or_default();
            let share = Ratio::whole(stretch.len() as i64)
                .share_of(Ratio::whole(windows[block].len() as i64));
            income(&it.rules, Mw::whole(1), price, hours(day, &windows[block]))
                * share.unwrap_or_default()
        };
        let worths = Vec::from_iter(all.iter().zip(&windows).map(worth));
        for (resource, asset) in &holders {
            let mix = best_mix(resource, asset, power(asset, &grid, &stretch), all, &worths);
            sums.iter_mut().zip(mix).for_each(|(sum, income)| *sum += income);
        }
    }
    all.iter().zip(sums).map(|(it, sum)| (it.product.clone(), sum.rounded())).collect()
}

/// What each product earns in the best mix. `worths` are what a MW of each earns.
fn best_mix(
    resource: &Resource,
    asset: &Asset,
    (up, down): (Mw, Mw),
    all: &[Cleared<'_>],
    worths: &[Money],
) -> Vec<Money> {
    macro_rules! float {
        ($quantity:expr) => {
            f64::try_from($quantity.value()).unwrap_or_default()
        };
    }
    let mut problem = Problem::new(OptimizationDirection::Maximize);
    let sold = Vec::from_iter(all.iter().zip(worths).map(|(it, worth)| {
        let most = resource.reserves.get(&it.product).copied().unwrap_or_default();
        (problem.add_var(float!(worth), (0.0, float!(most))), it.rules.room(Mw::whole(1)))
    }));
    let mut limit = |takes: &dyn Fn(&Room) -> f64, most: f64| {
        let terms = Vec::from_iter(sold.iter().map(|(mw, room)| (*mw, takes(room))));
        problem.add_constraint(&terms[..], ComparisonOp::Le, most);
    };
    limit(&|room| float!(room.up_mw), float!(up));
    if is_generator(resource) {
        limit(&|room| float!(room.up_mw + room.down_mw), float!(up));
    } else {
        limit(&|room| float!(room.down_mw), float!(down));
    }
    if let Some(store) = asset.store {
        let stored = |it: &Room| {
            it.up_mwh / store.discharge_efficiency + it.down_mwh * store.charge_efficiency
        };
        limit(&|room| float!(stored(room)), float!(store.capacity - store.floor));
    }
    let solved = problem.solve().ok().and_then(|it| it.into_solution().ok());
    let solution =
        solved.expect("selling nothing keeps every limit, and no more than is qualified is sold");
    let income = |((mw, _), worth): (&(_, Room), &Money)| {
        Money::thousandths((1_000.0 * solution.var_value(*mw) * float!(worth)).round() as i64)
    };
    sold.iter().zip(worths).map(income).collect()
}

/// In every block of each product that is paid as bid, it offers all that the fleet can hold with
/// its stores half full and its generators halfway up. It trades no energy.
pub fn rule_of_thumb(actual: &FleetCapability, all: &[Cleared<'_>]) -> ByProduct {
    let (day, grid, holders) = (actual.day(), actual.grid(0), holders(actual));
    let mut standing = Standing::new(&holders, &grid, day.intervals());
    let mut earned = |it: &Cleared<'_>| {
        let block = |(block, window): (usize, Range<usize>)| {
            let (mw, yesterday) = (standing.take(it, &window), it.yesterday?);
            let average = yesterday.average.get(block).unwrap_or(&yesterday.marginal[block]);
            let asked = (*average)? * Ratio::thousandths(ASKED_SHARE);
            (asked <= it.today.marginal[block]?)
                .then(|| income(&it.rules, mw, asked, hours(day, &window)))
        };
        it.rules.windows(day).into_iter().enumerate().filter_map(block).sum::<Money>()
    };
    let paid_as_bid = all.iter().filter(|it| it.rules.pricing == Pricing::AsBid);
    paid_as_bid.map(|it| (it.product.clone(), earned(it))).collect()
}

/// The room that the rule of thumb has left, in each interval.
struct Standing<'a> {
    holders: &'a [(&'a Resource, Asset)],
    grid: &'a Grid,
    of_holders: Vec<Vec<Room>>,
    of_connections: Vec<Vec<Room>>,
}

impl<'a> Standing<'a> {
    fn new(holders: &'a [(&'a Resource, Asset)], grid: &'a Grid, intervals: usize) -> Self {
        let half = Ratio::thousandths(500);
        let own = |(resource, asset): &(&Resource, Asset)| {
            let energy = asset.store.map_or((Mwh::LARGEST, Mwh::LARGEST), |it| {
                let half = (it.capacity - it.floor) * half;
                (half * it.discharge_efficiency, half / it.charge_efficiency)
            });
            let range =
                |at: usize| (asset.max_mw[at] - resource.min_run_mw.unwrap_or_default()) * half;
            let power = |at| match is_generator(resource) {
                true => (range(at), range(at)),
                false => (asset.max_mw[at], -asset.min_mw[at]),
            };
            (0..intervals).map(|at| room(power(at), energy)).collect()
        };
        let lines = (0..grid.nodes().len()).map(|node| {
            (0..intervals)
                .map(|at| room(line(grid, node, at), (Mwh::LARGEST, Mwh::LARGEST)))
                .collect()
        });
        Self {
            holders,
            grid,
            of_holders: holders.iter().map(own).collect(),
            of_connections: lines.collect(),
        }
    }

    /// As much of the product as fits in that block, in its steps.
    fn take(&mut self, product: &Cleared<'_>, window: &Range<usize>) -> Mw {
        let (each, mut sum) = (product.rules.room(Mw::whole(1)), Mw::ZERO);
        let fitting = |free: &[Room]| {
            let shares = free[window.clone()].iter().flat_map(|it| {
                let power = [it.up_mw.share_of(each.up_mw), it.down_mw.share_of(each.down_mw)];
                power
                    .into_iter()
                    .chain([it.up_mwh.share_of(each.up_mwh), it.down_mwh.share_of(each.down_mwh)])
            });
            Mw::new(shares.flatten().fold(Ratio::LARGEST, Ratio::min).value()).truncated()
        };
        for ((resource, asset), own) in self.holders.iter().zip(&mut self.of_holders) {
            let Some(&qualified) = resource.reserves.get(&product.product) else { continue };
            let above = Vec::from_iter(self.grid.upward(asset.connection.as_ref()));
            let by_lines = above.iter().map(|&node| fitting(&self.of_connections[node]));
            let mw = by_lines.fold(qualified.min(fitting(own)), Mw::min).max(Mw::ZERO);
            let taken = product.rules.room(-mw);
            let take = |free: &mut [Room]| {
                free[window.clone()].iter_mut().for_each(|it| *it = *it + taken)
            };
            take(own);
            above.iter().for_each(|&node| take(&mut self.of_connections[node]));
            sum += mw;
        }
        sum.in_steps_of(product.rules.step_mw)
    }
}

const fn room((up_mw, down_mw): (Mw, Mw), (up_mwh, down_mwh): (Mwh, Mwh)) -> Room {
    Room { up_mw, down_mw, up_mwh, down_mwh }
}

fn holders(actual: &FleetCapability) -> Vec<(&Resource, Asset)> {
    let all = actual.assets(0).into_iter().filter_map(|it| Some((actual.resource(&it.id)?, it)));
    all.filter(|(resource, _)| !resource.reserves.is_empty()).collect()
}

/// It only delivers, so it must run to be able to turn down.
fn is_generator(resource: &Resource) -> bool {
    resource.energy.is_none() && resource.min_mw.furthest().is_zero()
}

/// What a connection lets the resources below it deliver and absorb.
fn line(grid: &Grid, node: usize, at: usize) -> (Mw, Mw) {
    let node = &grid.nodes()[node];
    let up = node.most_mw.as_ref().map_or(Mw::LARGEST, |most| most[at]);
    (up, node.least_mw.as_ref().map_or(Mw::LARGEST, |least| -least[at]))
}

/// What an asset can deliver and absorb throughout those intervals, with its connections to itself.
fn power(asset: &Asset, grid: &Grid, intervals: &Range<usize>) -> (Mw, Mw) {
    let limits = intervals.clone().flat_map(|at| {
        let lines = grid.upward(asset.connection.as_ref()).map(move |node| line(grid, node, at));
        lines.chain([(asset.max_mw[at], -asset.min_mw[at])])
    });
    let least = limits.fold((Mw::LARGEST, Mw::LARGEST), |a, b| (a.0.min(b.0), a.1.min(b.1)));
    (least.0.max(Mw::ZERO), least.1.max(Mw::ZERO))
}

fn hours(day: &MarketDay, window: &Range<usize>) -> Hours {
    day.hours_between(day.start_of(window.start), day.start_of(window.end))
}

fn income(rules: &ReserveRules, mw: Mw, price: CapacityPrice, hours: Hours) -> Money {
    rules.offer(1, mw, price).amount(hours)
}
