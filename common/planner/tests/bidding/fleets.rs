//! Random fleets and histories, each replayed by its seed.

use fastrand::Rng;
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::prices::Quantiles;
use vppflow_domain::segment::{Segment, cleared, most_bought, most_sold};
use vppflow_domain::units::{Mw, Price};
use vppflow_planner::bid::bid;
use vppflow_planner::forecast::Forecast;
use vppflow_plant::{Asset, Grid};

use crate::made_up::{
    EXTREME, Mix, ORDINARY, end_level, forecast_from, generator, history, noise, of, random_store,
    without_steps,
};
use crate::simplex;

struct Case {
    market: Market,
    day: MarketDay,
    assets: Vec<Asset>,
    forecast: Forecast,
    bid: Vec<Vec<Segment>>,
}

fn case(rng: &mut Rng, mix: &Mix, size: usize, scale: f64) -> Case {
    let all =
        [Profile::Hubei.into(), Profile::Shandong.into(), without_steps(), Profile::DeLu.into()];
    let market: Market = all[rng.usize(..4)].clone();
    let market = Market { interval_minutes: [15, 30, 60][rng.usize(..3)], ..market };
    case_in(market, rng, mix, size, scale)
}

/// A fleet of `size`, of which every third has no store, after up to two weeks of prices that
/// are `scale` times those of a usual market.
fn case_in(market: Market, rng: &mut Rng, mix: &Mix, size: usize, scale: f64) -> Case {
    let date = of(["2026-03-29", "2026-06-01", "2026-10-25"][rng.usize(..3)]);
    let day = market.day(date);
    let (shape, days) = ([(); 8].map(|()| 350.0 + 150.0 * noise(rng)), rng.i16(0..15));
    let price =
        |_, hour: usize| (scale * (shape[hour / 3] + 60.0 * noise(rng))).clamp(-1e9, 1e9) as i64;
    let forecast = forecast_from(&market, date, &history(&market, date, days, price));
    let asset = |number: usize| match number % 3 {
        2 => generator(day.intervals(), "1.5", &rng.i64(0..900).to_string()),
        _ => random_store(rng, mix, day.intervals()),
    };
    let assets: Vec<Asset> = (0..size).map(asset).collect();
    let bid = bid(&market, &day, &assets, &Grid::default(), &forecast);
    Case { market, day, assets, forecast, bid }
}

impl Case {
    /// What clears at the lowest prices, at the highest, at p50, and at wild ones.
    fn awards(&self, rng: &mut Rng) -> [Vec<Mw>; 4] {
        let award = |price: &mut dyn FnMut(usize) -> Price| -> Vec<Mw> {
            self.bid.iter().enumerate().map(|(at, steps)| cleared(steps, price(at))).collect()
        };
        let (lowest, highest) = self.market.bid_prices().into_inner();
        [
            award(&mut |_| lowest),
            award(&mut |_| highest),
            award(&mut |at| self.forecast.quantiles.p50.values[at].clamp(lowest, highest)),
            award(&mut |_| Price::whole(rng.i64(0..1000))),
        ]
    }

    fn assert_within_the_rules(&self, seed: u64) {
        let Quantiles { p10, p50, p90 } = &self.forecast.quantiles;
        assert_eq!(self.bid.len(), self.day.intervals());
        for (at, segments) in self.bid.iter().enumerate() {
            let place = format!("seed {seed}, interval {at}: {segments:?}");
            assert!([p10, p50, p90].map(|series| series.values[at]).is_sorted(), "{place}");
            for Segment { mw, price_per_mwh } in segments {
                assert!(mw.abs() >= self.market.min_quantity_mw, "{place}");
                let (lot, tick) = (self.market.quantity_step_mw, self.market.price_step_per_mwh);
                assert!(lot.is_none_or(|it| (mw.value() % it.value()).is_zero()), "{place}");
                assert!(
                    tick.is_none_or(|it| (price_per_mwh.value() % it.value()).is_zero()),
                    "{place}"
                );
                assert!(self.market.bid_prices().contains(price_per_mwh), "{place}");
                assert_eq!([mw.value().scale(), price_per_mwh.value().scale()], [3, 3], "{place}");
            }
            let sales = segments.iter().filter(|segment| segment.sells()).count();
            assert!(sales.max(segments.len() - sales) <= self.market.max_segments, "{place}");
            assert!(segments.is_sorted_by_key(Segment::sells), "{place}");
            assert!(segments.is_sorted_by(|a, b| a.price_per_mwh < b.price_per_mwh), "{place}");
            let most: Mw = self.assets.iter().map(|asset| asset.max_mw[at]).sum();
            let least: Mw = self.assets.iter().map(|asset| asset.min_mw[at]).sum();
            assert!(most_sold(segments) <= most && most_bought(segments) >= least, "{place}");
        }
    }
}

#[test]
fn bids_keep_the_markets_rules_at_any_magnitude() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let (size, scale) = (rng.usize(0..30), [0.0, 1.0, 1.0, -1.0, 1e7][rng.usize(..5)]);
        let mix = if rng.bool() { &ORDINARY } else { &EXTREME };
        case(&mut rng, mix, size, scale).assert_within_the_rules(seed);
    }
}

#[test]
fn a_store_can_deliver_whatever_clears() {
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let case = case(&mut rng, &ORDINARY, 1, 1.0);
        let (asset, hours) = (&case.assets[0], case.day.hours());
        let store = asset.store.unwrap();
        // No bid can top up a store that has no room for the market's smallest purchase.
        let has_room =
            store.after(store.level, -case.market.min_quantity_mw, hours) <= store.capacity;
        let goal = if has_room { store.end_level } else { store.end_level.min(store.level) };
        // Nor can steps land nearer to the capacity than one of them.
        let goal =
            goal.min(store.capacity - case.market.quantity_step_mw.unwrap_or_default() * hours);
        for award in case.awards(&mut rng) {
            let short = goal - end_level(asset, hours, &award);
            assert!(short <= of("0.001"), "seed {seed}: {short} MWh below the end level");
        }
    }
}

#[test]
fn a_fleet_can_deliver_whatever_clears_of_its_merged_segments() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let max_segments = rng.usize(1..4);
        let market = Market { interval_minutes: 60, max_segments, ..Profile::Hubei.into() };
        let case = case_in(market, &mut rng, &ORDINARY, 9, 1.0);
        for award in case.awards(&mut rng) {
            let mut programme = Problem::new(OptimizationDirection::Maximize);
            let flows = |asset| simplex::add_asset(&mut programme, asset, &vec![0; award.len()]);
            let flows: Vec<_> = case.assets.iter().map(flows).collect();
            for (at, &power) in award.iter().enumerate() {
                let net = flows.iter().flat_map(|own| [(own[at].0, 1.0), (own[at].1, -1.0)]);
                programme.add_constraint(net, ComparisonOp::Eq, simplex::float(power));
            }
            assert!(programme.solve().is_ok_and(|it| it.into_solution().is_ok()), "seed {seed}");
        }
    }
}

#[test]
fn a_bid_is_the_same_on_any_number_of_threads() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| case(&mut Rng::with_seed(7), &ORDINARY, 90, 1.0).bid)
    };
    assert_eq!(on(1), on(3));
}
