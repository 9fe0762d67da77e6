use vppflow_domain::asset::Asset;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::segment::{Segment, cleared};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Mw, Mwh, Price};
use vppflow_planner::bid::bid;

use crate::made_up::{
    battery, end_level, forecast_from, generator, history, of, valley_and_peak, with_levels,
};

fn date() -> Date {
    of("2026-03-15")
}

/// The bid after `days` on each of which an hour had the same price.
fn bid_after(
    market: &Market,
    days: i16,
    price: impl Fn(usize) -> i64,
    assets: &[Asset],
) -> Vec<Vec<Segment>> {
    let history = history(market, date(), days, |_, hour| price(hour));
    bid(market, &market.day(date()), assets, &forecast_from(market, date(), &history))
}

fn award(bid: &[Vec<Segment>], price: impl Fn(usize) -> i64) -> Vec<Mw> {
    bid.iter().enumerate().map(|(at, steps)| cleared(steps, Price::whole(price(at / 4)))).collect()
}

fn written(segments: &[Segment]) -> Vec<String> {
    segments.iter().map(|segment| format!("{} at {}", segment.mw, segment.price_per_mwh)).collect()
}

fn quarter() -> Hours {
    Hours::from_minutes(15)
}

#[test]
fn a_resource_without_a_store_is_offered_at_its_cost() {
    let bid = bid_after(&Profile::Hubei.into(), 7, |_| 420, &[generator(96, "24.0", "300")]);
    assert_eq!(bid.len(), 96);
    assert!(bid.iter().all(|segments| written(segments) == ["24.000 at 300.000"]));
}

#[test]
fn costs_beyond_the_bid_limits_are_never_undercut() {
    let fleet = [("1", "-5"), ("2", "10.0001"), ("4", "1000.0001")];
    let fleet = fleet.map(|(mw, cost)| generator(96, mw, cost));
    let bid = bid_after(&Profile::Hubei.into(), 7, |_| 420, &fleet);
    assert_eq!(written(&bid[0]), ["1.000 at 0.000", "2.000 at 10.001"]);
}

#[test]
fn steps_that_are_too_small_or_too_many_move_up_in_price() {
    let market = Market { max_segments: 2, ..Profile::Shandong.into() };
    let fleet = [("0.1", "50"), ("1", "100"), ("1", "110"), ("1", "400"), ("0.1", "500")];
    let bid = bid_after(&market, 7, |_| 420, &fleet.map(|(mw, cost)| generator(96, mw, cost)));
    assert_eq!(written(&bid[0]), ["2.100 at 110.000", "1.000 at 400.000"]);
}

#[test]
fn a_store_buys_in_the_valley_and_sells_at_the_peak() {
    let asset = battery(96, "10", "20", ["0.8", "1"], "20");
    let bid = bid_after(&Profile::Hubei.into(), 7, valley_and_peak, std::slice::from_ref(&asset));
    let award = award(&bid, valley_and_peak);
    let energy = |hours: std::ops::Range<usize>| {
        award[hours.start * 4..hours.end * 4].iter().copied().sum::<Mw>() * quarter()
    };
    assert_eq!((energy(2..6), energy(18..22)), (of("-25"), of("20")));
    assert_eq!(end_level(&asset, quarter(), &award), Mwh::ZERO);
}

#[test]
fn without_a_forecast_a_store_only_reaches_its_end_level() {
    let market = Profile::Hubei.into();
    let asset = battery(96, "10", "20", ["0.8", "1"], "20");
    let full = with_levels(asset.clone(), "20", "0");
    assert!(bid_after(&market, 0, |_| 0, &[full]).iter().all(Vec::is_empty));
    let low = with_levels(asset, "1", "9");
    let award = award(&bid_after(&market, 0, |_| 0, std::slice::from_ref(&low)), |_| 999);
    assert_eq!(end_level(&low, quarter(), &award), of("9"));
}
