//! Bids in the operators' formats, read back as the operators describe them.

use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::reserve::ReserveBlock;
use vppflow_domain::segment::Segment;
use vppflow_domain::time::Timestamp;
use vppflow_files::export::{self, Format, NordPoolAccount, ReleasedBid};
use vppflow_files::{FileError, inputs};

use crate::support::{assert_refused, in_market, saved};

/// It has 100 quarter-hours, from 22:00 UTC.
const DATE: &str = "2026-10-25";

fn export<T>(
    product: &str,
    segments: &[Vec<Segment>],
    blocks: Value,
    write: impl FnOnce(&ReleasedBid<'_>) -> T,
) -> T {
    let blocks: Vec<ReserveBlock> = serde_json::from_value(blocks).unwrap();
    write(&ReleasedBid {
        market: &Market::from(Profile::DeLu),
        id: "bid-7",
        date: DATE.parse().unwrap(),
        product: &product.parse().unwrap(),
        segments,
        blocks: &blocks,
    })
}

/// Its contracts are hours and quarter-hours, each named by its minutes and its number.
fn auction(closes: &str, limits: [i32; 2]) -> Value {
    let start: Timestamp = "2026-10-24T22:00:00Z".parse().unwrap();
    let contracts = [60, 15].into_iter().flat_map(|minutes| {
        (0..1500 / minutes).map(move |at| {
            json!({
                "id": format!("{minutes}-{at}"),
                "deliveryStart": start.plus_minutes(at * minutes),
                "deliveryEnd": start.plus_minutes((at + 1) * minutes),
            })
        })
    });
    json!({
        "id": "auction-1",
        "closeForBidding": closes,
        "currencies": [{"currencyCode": "EUR", "minPrice": limits[0], "maxPrice": limits[1]}],
        "contracts": [
            {"areaCode": "NL", "contracts": []},
            {"areaCode": "AMP", "contracts": Vec::from_iter(contracts)},
        ],
    })
}

fn day_ahead() -> Value {
    auction("2026-10-24T10:00:00Z", [-600, 4000])
}

/// Those steps, as tenths of a MW and cents, are all in the last quarter-hour but one.
fn order(product: &str, steps: &[(i32, i32)], auction: &Value) -> Result<Value, FileError> {
    let mut segments = vec![Vec::new(); 100];
    segments[98].extend(steps.iter().map(|(tenths, cents)| Segment {
        mw: format!("{tenths}e-1").parse().unwrap(),
        price_per_mwh: format!("{cents}e-2").parse().unwrap(),
    }));
    let file = saved(auction.to_string());
    let account = NordPoolAccount { portfolio: "Ours", area: "AMP", auction: file.path() };
    let bytes = export(product, &segments, json!([]), |bid| export::curve_order(bid, account))?;
    Ok(serde_json::from_slice(&bytes).unwrap())
}

fn points(curve: &Value) -> Vec<(f64, f64)> {
    let all = curve["curvePoints"].as_array().unwrap().iter();
    all.map(|it| (it["price"].as_f64().unwrap(), it["volume"].as_f64().unwrap())).collect()
}

#[test]
fn buying_is_positive_and_a_step_has_two_points_a_cent_apart() {
    let order = order("DAY_AHEAD", &[(25, 8000), (-10, 2000)], &day_ahead()).unwrap();
    let names = ["auctionId", "portfolio", "areaCode", "comment"].map(|name| &order[name]);
    assert_eq!(names, ["auction-1", "Ours", "AMP", "bid-7"]);
    let curves = order["curves"].as_array().unwrap();
    assert_eq!((curves.len(), &curves[98]["contractId"]), (100, &json!("15-98")));
    let expected = [(-600., 1.), (20., 1.), (20.01, 0.), (79.99, 0.), (80., -2.5), (4000., -2.5)];
    assert_eq!(points(&curves[98]), expected);
    assert_eq!(points(&curves[0]), [(-600., 0.), (4000., 0.)]);
}

#[test]
fn interpolated_at_any_cent_a_curve_trades_what_the_segments_do() {
    let bids: [&[(i32, i32)]; 4] = [
        &[(25, 8000), (3, 8001), (7, 8000), (-10, 7999), (-2, -1)],
        &[(10, 5000), (-10, 5000)],
        &[(15, -60_000), (-4, 400_000)],
        &[(15, 400_000), (-4, -60_000)],
    ];
    for steps in bids {
        let points = points(&order("DAY_AHEAD", steps, &day_ahead()).unwrap()["curves"][98]);
        assert!(points.is_sorted_by(|low, high| low.0 < high.0 && low.1 >= high.1), "{points:?}");
        assert_eq!((points[0].0, points[points.len() - 1].0), (-600., 4000.));
        let near = steps.iter().flat_map(|&(_, cents)| cents - 3..=cents + 3);
        let all = near.chain((-60_000..400_000).step_by(997));
        for cents in all.filter(|it| (-60_000..=400_000).contains(it)) {
            let price = f64::from(cents) / 100.;
            let pair = points.windows(2).find(|pair| price <= pair[1].0).unwrap();
            let share = (price - pair[0].0) / (pair[1].0 - pair[0].0);
            let bought = pair[0].1 + share * (pair[1].1 - pair[0].1);
            let taken = steps.iter().filter(|(tenths, limit)| tenths * (cents - limit) >= 0);
            let sold = f64::from(taken.map(|step| step.0).sum::<i32>()) / 10.;
            assert!((bought + sold).abs() < 1e-9, "{steps:?} at {price}: {bought}");
        }
    }
}

#[test]
fn an_intraday_order_has_its_auctions_own_intervals_and_limits() {
    let mut auction = auction("2026-10-25T09:00:00Z", [-9999, 9999]);
    auction["contracts"] = auction["contracts"][1]["contracts"].take();
    let order = order("IDA3", &[(10, 0)], &auction).unwrap();
    let curves = order["curves"].as_array().unwrap();
    // Noon is 13 hours into this day.
    assert_eq!((curves.len(), &curves[0]["contractId"]), (48, &json!("15-52")));
    assert_eq!(points(&curves[46]), [(-9999., 0.), (-0.01, 0.), (0., -1.), (9999., -1.)]);
}

#[test]
fn an_order_is_refused_for_another_auction_or_outside_its_limits() {
    assert_refused(order("IDA1", &[], &day_ahead()), &["like DAY_AHEAD", "IDA1"]);
    assert_refused(order("FCR", &[], &day_ahead()), &["regelleistung"]);
    let narrower = auction("2026-10-24T10:00:00Z", [-500, 4000]);
    assert_refused(order("DAY_AHEAD", &[(10, -60_000)], &narrower), &["23:30", "-500 to 4000"]);
    let changed =
        |from, to| serde_json::from_str(&day_ahead().to_string().replace(from, to)).unwrap();
    assert_refused(order("DAY_AHEAD", &[], &changed("-10-2", "-11-2")), &["No contract", DATE]);
    assert_refused(order("DAY_AHEAD", &[], &changed("AMP", "TBW")), &["--area", "TBW"]);
    assert_refused(order("DAY_AHEAD", &[], &json!([day_ahead()])), &["GET /auctions/{id}"]);
}

fn batch(product: &str, blocks: Value, area: &str) -> Result<Value, FileError> {
    let bytes = export(product, &[], blocks, |bid| export::capacity_bids(bid, area))?;
    Ok(serde_json::from_slice(&bytes).unwrap())
}

#[test]
fn each_offer_of_reserve_is_a_simple_bid_in_a_batch() {
    let offers = json!([{"block": 6, "mw": "9.000", "price_per_mw_hour": "7.90"}]);
    let expected = json!({"ops": [{"method": "POST", "path": "/bids", "body": {
        "bidType": "SIMPLE", "market": "CAPACITY", "productType": "aFRR", "deliveryDate": DATE,
        "productName": "NEG_20_24", "tag": "bid-7",
        "connectingZone": {"zoneType": "LFC_AREA", "zone": "10YDE-RWENET---I"},
        "offeredQuantity": {"quantity": 9, "measureUnit": "MAW"},
        "prices": [{"type": "OFFER", "amount": 7.9, "currency": "EUR", "measureUnit": "MAW"}],
    }}]});
    assert_eq!(batch("AFRR_DOWN", offers.clone(), "amprion").unwrap(), expected);
    assert_refused(batch("AFRR_DOWN", offers.clone(), "DE"), &["50Hertz, Amprion"]);
    // FCR's price is for the block, and a bid there does not say what its price is for.
    assert_refused(batch("FCR", offers, "TenneT"), &["NEGPOS_20_24", "price_unit"]);

    let fcr =
        |mw, price| batch("FCR", json!([{"block": 1, "mw": mw, "price_per_mw": price}]), "50Hertz");
    let body = fcr("1", "0").unwrap()["ops"][0]["body"].take();
    assert_eq!([&body["productType"], &body["productName"]], ["FCR", "NEGPOS_00_04"]);
    for (mw, price) in [("1.5", "1"), ("1", "0.005"), ("1", "-1")] {
        assert_refused(fcr(mw, price), &["whole MW"]);
    }
    assert_refused(batch("FCR", json!([]), "TenneT"), &["0 offers"]);
}

#[test]
fn a_table_of_reserve_can_be_sent_back_as_the_award() {
    let blocks = json!([{"block": 1, "mw": "8", "price_per_mw": "61.2"}]);
    let written = |format| export("FCR", &[], blocks.clone(), |bid| bid.table(format)).unwrap();
    let expected = "date,product,block,start,end,mw,price_per_mw,price_per_mw_hour\n\
        2026-10-25,FCR,1,00:00,04:00,8.000,61.20,\n";
    assert_eq!(String::from_utf8(written(Format::Csv)).unwrap(), expected);
    for format in [Format::Csv, Format::Xlsx] {
        let (file, options) = (saved(written(format)), in_market(Profile::DeLu));
        let read = inputs::read(file.path(), Kind::ReserveAward, &options).unwrap();
        assert_eq!(read.bodies, [json!({"market_date": DATE, "product": "FCR", "blocks": blocks})]);
    }
}
