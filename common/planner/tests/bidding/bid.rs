use vppflow_domain::market::{Market, Profile};
use vppflow_domain::prices::{DayPrices, Quantiles};
use vppflow_domain::segment::{Segment, cleared};
use vppflow_domain::time::Date;
use vppflow_domain::units::{Hours, Mw, Mwh, Price};
use vppflow_planner::bid::bid;
use vppflow_planner::forecast::{Situation, forecast};
use vppflow_plant::{Asset, Grid};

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
    bid(
        market,
        &market.day(date()),
        assets,
        &Grid::default(),
        &forecast_from(market, date(), &history),
    )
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
    assert_eq!((energy(&award[8..24]), energy(&award[72..88])), (of("-25"), of("20")));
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

fn energy(award: &[Mw]) -> Mwh {
    award.iter().copied().sum::<Mw>() * quarter()
}

#[test]
fn at_flat_prices_a_store_trades_only_on_a_surprise() {
    let asset = battery(96, "10", "20", ["0.8", "1"], "20");
    let bid = |asset| bid_after(&Profile::Hubei.into(), 7, |_| 420, &[asset]);
    let (empty, full) = (bid(asset.clone()), bid(with_levels(asset, "20", "5")));
    assert_eq!(award(&empty, |_| 420), [Mw::ZERO; 96]);
    assert_eq!(energy(&award(&empty, |_| 0)), of("-25"));
    assert_eq!(award(&full, |_| 300), [Mw::ZERO; 96]);
    assert_eq!(energy(&award(&full, |_| 1000)), of("15"));
}

#[test]
fn a_spread_below_the_losses_is_left_alone() {
    let price = |hour| if hour < 12 { 400 } else { 460 };
    let bid = bid_after(
        &Profile::Hubei.into(),
        7,
        price,
        &[battery(96, "10", "20", ["0.95", "0.95"], "20")],
    );
    assert_eq!(award(&bid, price), [Mw::ZERO; 96]);
}

#[test]
fn a_store_buys_tonight_for_tomorrows_peak() {
    let price = |hour| if hour < 12 { 700 } else { 100 };
    let bid =
        bid_after(&Profile::Hubei.into(), 7, price, &[battery(96, "10", "20", ["1", "1"], "20")]);
    assert_eq!(energy(&award(&bid, price)), of("-20"));
}

#[test]
fn at_negative_prices_a_store_fills_once_and_burns_nothing() {
    let asset = battery(96, "10", "20", ["0.8", "0.8"], "0");
    let award = award(&bid_after(&Profile::DeLu.into(), 7, |_| -300, &[asset]), |_| -300);
    assert!(award.iter().all(|&power| power <= Mw::ZERO));
    assert_eq!(energy(&award), of("-25"));
}

#[test]
fn a_store_that_charges_from_a_generator_nets_with_it() {
    let mut store = with_levels(battery(96, "10", "20", ["1", "1"], "0"), "0", "20");
    store.min_mw[8..].fill(Mw::ZERO);
    let bid = bid_after(&Profile::Hubei.into(), 0, |_| 0, &[store, generator(96, "24", "300")]);
    assert_eq!(written(&bid[0]), ["-10.000 at 299.999", "14.000 at 300.000"]);
}

#[test]
fn a_remainder_below_the_smallest_quantity_is_not_lost() {
    // Eight full intervals leave 0.1 MW for a ninth, and the market takes no less than 0.2.
    let asset = with_levels(battery(96, "10", "20.025", ["1", "1"], "0"), "0", "20.025");
    let bid = bid_after(&Profile::Shandong.into(), 0, |_| 0, std::slice::from_ref(&asset));
    assert_eq!(end_level(&asset, quarter(), &award(&bid, |_| 400)), of("20.025"));
}

#[test]
fn a_store_follows_the_users_forecast() {
    let market = Market::from(Profile::Hubei);
    let day = market.day(date());
    let own = day.series((0..96).map(|at| Price::whole(valley_and_peak(at / 4))));
    let own = Quantiles { p10: own.clone(), p50: own.clone(), p90: own };
    let known = DayPrices { forecast: Some(own), ..DayPrices::default() };
    let forecast =
        forecast(&Situation { market: &market, day: &day, history: &[][..], known: &known });
    let bid = bid(
        &market,
        &day,
        &[battery(96, "10", "20", ["1", "1"], "20")],
        &Grid::default(),
        &forecast,
    );
    let award = award(&bid, valley_and_peak);
    assert_eq!((energy(&award[8..24]), energy(&award[72..88])), (of("-20"), of("20")));
}
