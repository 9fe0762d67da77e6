//! Delimited text and JSON, as prices, as each kind of input, and as an exchange's statement.

use std::path::Path;

use serde_json::json;
use vppflow_domain::input::Prices;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::{Market, Profile};
use vppflow_domain::product::Product;
use vppflow_domain::segment::Segment;
use vppflow_domain::units::{Money, Mw, Price};
use vppflow_files::export::{self, NordPoolAccount, ReleasedBid};
use vppflow_files::message::Stamp;
use vppflow_files::reconcile::{self, Books};
use vppflow_files::{Options, inputs, intraday_prices, prices, reserve_prices};

use crate::{Parser, files, pipeline, saved, texts};

pub const PARSERS: &[Parser] = &[
    Parser { name: "prices", samples: price_tables, check: prices, cases: 1_000 },
    Parser {
        name: "resources",
        samples: fleets,
        check: |it| input(Kind::Resources, it),
        cases: 500,
    },
    Parser { name: "award", samples: awards, check: |it| input(Kind::Award, it), cases: 300 },
    Parser {
        name: "contract",
        samples: contracts,
        check: |it| input(Kind::Contract, it),
        cases: 300,
    },
    Parser { name: "metering", samples: meters, check: |it| input(Kind::Metering, it), cases: 300 },
    Parser {
        name: "site readings",
        samples: sites,
        check: |it| input(Kind::SiteReadings, it),
        cases: 300,
    },
    Parser {
        name: "power forecast",
        samples: forecasts,
        check: |it| input(Kind::PowerForecast, it),
        cases: 300,
    },
    Parser { name: "meter file", samples: meter_files, check: meter_file, cases: 300 },
    Parser {
        name: "availability",
        samples: outages,
        check: |it| input(Kind::Availability, it),
        cases: 300,
    },
    Parser {
        name: "adjustment",
        samples: fees,
        check: |it| input(Kind::Adjustment, it),
        cases: 300,
    },
    Parser { name: "market prices", samples: market_prices, check: other_prices, cases: 600 },
    Parser { name: "trade", samples: trades, check: |it| input(Kind::Trade, it), cases: 300 },
    Parser {
        name: "activation",
        samples: activations,
        check: |it| german(Kind::Activation, it),
        cases: 300,
    },
    Parser {
        name: "reserve award",
        samples: reserve_awards,
        check: |it| german(Kind::ReserveAward, it),
        cases: 600,
    },
    Parser { name: "auction", samples: auctions, check: auction, cases: 300 },
    Parser { name: "statement", samples: statements, check: statement, cases: 300 },
];

/// A table of one day's hours. In `row`, `HH` is the hour and `NN` its number from 1.
fn hourly(headings: &str, row: &str) -> String {
    let row = |at: u8| row.replace("HH", &format!("{at:02}")).replace("NN", &(at + 1).to_string());
    format!("{headings}\n{}\n", Vec::from_iter((0..24).map(row)).join("\n"))
}

fn price_tables() -> Vec<Vec<u8>> {
    let across = |cell: &str| hourly("", cell).trim_end().replace('\n', ",");
    texts([
        hourly(
            "time,day-ahead price (CNY/MWh),real-time price,load forecast",
            "2026-03-15 HH:00,4HH.5,3NN,9000",
        ),
        hourly("湖北现货价格\n日期,时刻,日前电价(元/千瓦时)", "2026年3月15日,NN:00,0.4HH"),
        hourly("Datum;Stunde;Preis [€/MWh]", "25.10.2026;NN;\"1.0HH,25 €\""),
        hourly("MTU (CET/CEST)\tPrice\tArea", "15.03.2026 HH:00 - 15.03.2026 NN:00\t(NN)\tDE-LU"),
        hourly("start|end|price ct/kWh", "2026-03-29THH:00:00Z|2026-03-29TNN:00+00:00|-1HHe-1"),
        hourly("MARGINALPDBC;", "2026;03;15;NN;5HH.1;6HH.2;"),
        hourly("hour,14 Mar 2026,3/15/26", "NN,4HH,5HH"),
        hourly("", r#"{"time": "2026-03-15THH:00+08:00", "price": {"value": 4HH}}"#),
        format!(
            "date{}\n2026-03-15{}\n2026-03-16{}",
            across("HH:00"),
            across("4HH"),
            across("5HH")
        ),
        format!(r#"{{"currency": "EUR", "price": {{"2026-03-15": [{}]}}}}"#, &across("4HH")[1..]),
        r#"{"unix_seconds": [1773529200, 1773532800, 1773536400], "price": [1.5, null, 3]}"#.into(),
        hourly("C,NEMP.WORLD\nI,T,PRICE,2,SETTLEMENTDATE,REGIONID,RRP", "D,T,PRICE,2,2026/03/15 NN:00:00,SA1,4HH"),
        "<Publication_MarketDocument><type>A44</type><TimeSeries><curveType>A03</curveType><Period>\
         <timeInterval><start>2026-03-14T23:00Z</start><end>2026-03-15T23:00Z</end></timeInterval>\
         <resolution>PT60M</resolution><Point><position>1</position><price.amount>40.5</price.amount>\
         </Point></Period></TimeSeries></Publication_MarketDocument>".into(),
    ])
}

fn fleets() -> Vec<Vec<u8>> {
    let chinese =
        "id;unit_id;kind;max (kW);cost_per_mwh;owner\n一号;u;FLEXIBLE_LOAD;1.500,5;450;甲";
    let depot = "id,unit,kind,max_mw,min_mw,cost_per_mwh,capacity_mwh,initial_mwh,RTE,Min SoC (%),\
        Grid connection (kW),Ramp (kW/s),Recovery (h),Departure,Arrival,Weekdays\n\
        d,u,EV_FLEET,1,-3,0,14,2,88%,10,2500,20,1.5,05:30,21:00,Mon-Fri";
    let connections = "id,parent,export_mw,load_mw\nyard,,4,\nbay,yard,1.5,0.2";
    [files(&["examples/my-pool/resources.csv"]), texts([chinese, depot, connections])].concat()
}

fn awards() -> Vec<Vec<u8>> {
    let sides = hourly("date,period,side,awarded MW,price", "2026-03-15,NN,sell,NN,4HH");
    [files(&["examples/drills/plant/award.csv"]), texts([sides])].concat()
}

fn contracts() -> Vec<Vec<u8>> {
    texts([hourly("time,contract id,contracted MWh,price", "2026-03-15 HH:00,c-1,2,4HH")])
}

fn meters() -> Vec<Vec<u8>> {
    let parts = hourly("time,resource,metered kWh", "2026-03-15 HH:00,b,NN00");
    [files(&["examples/drills/plant/meter-first.csv"]), texts([parts])].concat()
}

fn sites() -> Vec<Vec<u8>> {
    texts([
        hourly("time,site,用电量(kWh)", "2026-03-15 HH:00,g,1500"),
        hourly("time,g (kW),b (kW)", "2026-03-15 HH:00,1500,2HH"),
        hourly("time,site,cumulative kWh\n2026-03-15 00:00,g,0", "2026-03-15 NN:00,g,NN00"),
    ])
}

fn forecasts() -> Vec<Vec<u8>> {
    texts([hourly("time,g (kW),yard load (kW)", "2026-03-15 HH:00,1HH0,2HH")])
}

fn outages() -> Vec<Vec<u8>> {
    texts(["id,from,until,max_mw\nb,2026-03-15 08:00,2026-03-15 12:00,1.5\ng,2026-03-16T00:00Z,,0"])
}

fn fees() -> Vec<Vec<u8>> {
    texts([
        "date,type,amount,reason,by\n2026-03-15,FEE,-12.50,Metering,ops\n2026-03-16,CREDIT,3,Refund,ops",
    ])
}

/// A meter's own formats, which do not say whose site it is.
fn meter_files() -> Vec<Vec<u8>> {
    let day = format!("300,20260315{},V,,,20260316040000,\n400,1,48,A,,", ",1.5".repeat(48));
    let reading = "<IntervalReading><timePeriod><duration>3600</duration><start>AT</start></timePeriod>\
        <value>250</value></IntervalReading>";
    let readings =
        (0..24).map(|at| reading.replace("AT", &(1_773_504_000 + at * 3600).to_string()));
    texts([
        format!(
            "100,NEM12,202603160400,A,B\n200,N1,E1,1,E1,N1,M,kWh,30,\n{day}\n{}\n900",
            day.replace("0315", "0316")
        ),
        format!(
            "<feed xmlns=\"http://naesb.org/espi\"><entry><content><ReadingType><uom>72</uom></ReadingType>\
             </content></entry><entry><content><IntervalBlock>{}</IntervalBlock></content></entry></feed>",
            String::from_iter(readings)
        ),
    ])
}

fn meter_file(bytes: &[u8]) -> bool {
    let options = Options { resource: "g".parse().ok(), ..in_market(market()) };
    send_with(&saved("table", bytes), Kind::SiteReadings, &options)
}

fn market_prices() -> Vec<Vec<u8>> {
    texts([
        "DATE_FROM,DATE_TO,PRODUCT_TYPE,TENDER_NUMBER,PRODUCTNAME,NL_SETTLEMENTCAPACITY_PRICE_[EUR/MW]\n\
         2026-03-29,2026-03-29,FCR,1,NEGPOS_00_04,60.5\n2026-03-29,2026-03-29,FCR,2,NEGPOS_00_04,-".into(),
        "date;product;block;marginal (EUR/MW/h);average (EUR/MW/h)\n25.10.2026;FCR;1;12,5;9".into(),
        hourly("start,IDA1 (EUR/MWh),IDA3 (EUR/MWh)", "2026-03-15THH:00+01:00,4HH,"),
        hourly("time;Price Surplus;Price Shortage", "2026-03-15 HH:00;-NN;1HH"),
    ])
}

/// Whatever is read has the market's blocks and intervals.
fn other_prices(bytes: &[u8]) -> bool {
    let (path, market) = (saved("table", bytes), Market::from(Profile::Nl));
    let options = in_market(market.clone());
    drop((reserve_prices::read(&path, &options), intraday_prices::read(&path, &options)));
    let Ok(read) = inputs::read(&path, Kind::Prices, &options) else { return false };
    for body in read.bodies {
        let prices: Prices = serde_json::from_value(body).expect("it is a body of prices");
        assert!(prices.reserves.values().flatten().all(|day| day.marginal.len() == 6));
        let mut days = prices.intraday.values().flatten().chain(&prices.real_time_long);
        assert!(days.all(|day| day.values.len() == market.day(day.date).intervals()));
    }
    true
}

fn trades() -> Vec<Vec<u8>> {
    texts([
        "time,traded MWh,price,replaces\n2026-03-15 14:00,2,410,t-1\n2026-03-15 15:00,-1,390,t-1",
    ])
}

fn activations() -> Vec<Vec<u8>> {
    texts(["time,product,activated MWh,price\n\
        2026-03-15 14:00,AFRR_DOWN,-0.5,-20\n2026-03-15 14:15,AFRR_DOWN,-0.2,15"])
}

fn reserve_awards() -> Vec<Vec<u8>> {
    texts([
        "date,product,block,mw,price_per_mw,price_per_mw_hour\n\
         2026-03-15,FCR,1,5,60.5,\n2026-03-15,AFRR_UP,POS_04_08,2,,7.25",
        r#"[{"market": "CAPACITY", "productType": "aFRR", "deliveryDate": "2026-03-15",
        "productName": "NEG_20_24", "status": "ACCEPTED", "acceptedQuantity": {"quantity": 3},
        "prices": [{"amount": 7.98, "measureUnit": "MAW", "resolution": "PT1H", "type": "OFFER"}]}]"#,
    ])
}

/// For the kinds that the story's market has no product for.
fn german(kind: Kind, bytes: &[u8]) -> bool {
    let market = Market::from(Profile::DeLu);
    let Ok(read) = inputs::read(&saved("table", bytes), kind, &in_market(market.clone())) else {
        return false;
    };
    for body in read.bodies {
        let product = body["product"].as_str().and_then(|it| it.parse().ok()).expect("it has one");
        assert!(market.find_reserve(&product, "product").is_ok(), "{body}");
        let mut blocks = body["blocks"].as_array().into_iter().flatten();
        assert!(blocks.all(|it| matches!(it["block"].as_u64(), Some(1..=6))), "{body}");
    }
    true
}

fn auctions() -> Vec<Vec<u8>> {
    let day = market().day("2026-03-15".parse().expect("it is a date"));
    let contract = |at| json!({"id": format!("c{at}"), "deliveryStart": day.start_of(at), "deliveryEnd": day.start_of(at + 1)});
    let auction = json!({
        "id": "a",
        "closeForBidding": "2026-03-14T01:30:00Z",
        "currencies": [{"currencyCode": "CNY", "minPrice": -600, "maxPrice": 4000.5}],
        "contracts": [{"areaCode": "A", "contracts": Vec::from_iter((0..24).map(contract))}],
    });
    texts([auction.to_string()])
}

/// What Nord Pool says of an auction. An order that is made from it has a curve for each hour.
fn auction(bytes: &[u8]) -> bool {
    let bid = ReleasedBid {
        market: &market(),
        id: "bid",
        date: "2026-03-15".parse().expect("it is a date"),
        product: &Product::DAY_AHEAD,
        segments: &vec![vec![Segment { mw: Mw::whole(1), price_per_mwh: Price::ZERO }]; 24],
        blocks: &[],
    };
    let account = NordPoolAccount { portfolio: "p", area: "A", auction: &saved("auction", bytes) };
    let Ok(order) = export::curve_order(&bid, account) else { return false };
    let order: serde_json::Value = serde_json::from_slice(&order).expect("it is JSON");
    assert_eq!(order["curves"].as_array().map(Vec::len), Some(24));
    true
}

fn statements() -> Vec<Vec<u8>> {
    texts([
        hourly("time,metered MWh,real-time price,amount", "2026-03-15 HH:00,4,100,400.02"),
        "date,amount\n2026-03-15,\"9,600.38\"\n2026-03-16,-5\ntotal,9595.38".into(),
    ])
}

/// The market of the story's pool.
fn market() -> Market {
    Market { interval_minutes: 60, ..Profile::Hubei.into() }
}

fn in_market(market: Market) -> Options {
    Options { market: Some(market), ..Options::default() }
}

fn prices(bytes: &[u8]) -> bool {
    let path = saved("table", bytes);
    drop(inputs::read(&path, Kind::Prices, &in_market(Profile::DeLu.into())));
    send(&path, Kind::Prices);
    are_prices(&path)
}

/// Prices that are read can be written as JSON, and come in the order of their days.
pub fn are_prices(path: &Path) -> bool {
    let Ok(read) = prices::read(path, &Options::default()) else { return false };
    assert!(read.day_ahead.is_sorted_by(|one, next| one.date < next.date), "{}", json!(read));
    true
}

fn input(kind: Kind, bytes: &[u8]) -> bool {
    let path = saved("table", bytes);
    drop(inputs::read(&path, kind, &in_market(Profile::DeLu.into())));
    send(&path, kind)
}

fn send(path: &Path, kind: Kind) -> bool {
    send_with(path, kind, &in_market(market()))
}

/// A pool may refuse a table's figures, but never the form that the reader gave them.
fn send_with(path: &Path, kind: Kind, options: &Options) -> bool {
    let Ok(read) = inputs::read(path, kind, options) else { return false };
    let mut pool = pipeline::new_pool();
    for body in Stamp::default().on_parts(kind, read.bodies).iter().take(3) {
        let result =
            pipeline::result(&pipeline::decide(&mut pool, &kind.to_string(), body.as_bytes()));
        let code = result["error"]["code"].as_str().unwrap_or_default();
        let is_of_form =
            matches!(code, "invalid_json" | "unknown_field" | "series_date" | "series_interval");
        assert!(!is_of_form && (kind == Kind::Resources || code != "series_length"), "{result}");
    }
    true
}

fn statement(bytes: &[u8]) -> bool {
    let Ok(read) = reconcile::read(&saved("table", bytes), &in_market(market())) else {
        return false;
    };
    let books = Books { market: &market(), settlements: &[], ledger: &[] };
    if let Ok(compared) = read.compare(books, Money::ZERO) {
        assert_eq!(compared.difference.abs(), compared.theirs.abs(), "{}", json!(compared));
    }
    true
}
