//! What an upload's inputs hold, as tables and charts, so that a misread shows before it is sent.

use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::series::Series;
use vppflow_domain::units::Figure as Number;
use vppflow_views::DayCurves;

use crate::chart::Chart;
use crate::drafts::fleet::{CONNECTION, RESOURCE};
use crate::drafts::preview::{Preview, Table};
use crate::error::PageError;
use crate::figure::Figure;
use crate::language::{Language, say};
use crate::visit::PoolVisit;

const CHARTS_SHOWN: usize = 2;

/// One day of one quantity.
struct Curve<'a> {
    field: &'a str,
    /// The resource, the site or the product.
    of: Option<&'a str>,
    series: Series<Option<Number>>,
}

pub async fn describe(
    at: &PoolVisit,
    kind: Kind,
    bodies: &[Value],
    preview: &mut Preview<'_>,
) -> Result<(), PageError> {
    let t = at.t;
    if kind == Kind::Resources {
        preview.tables = fleet(t, bodies);
        return Ok(());
    }
    preview
        .tables
        .extend([sold_reserve(t, bodies), reserve_prices(t, bodies)].into_iter().flatten());
    let mut curves = Vec::new();
    bodies.iter().for_each(|body| gather(body, "", None, &mut curves));
    let is_an_auction = |name: &str| {
        name == "day_ahead" || at.market().products.keys().any(|it| it.as_str() == name)
    };
    let unit = |curve: &Curve<'_>| match curve.field {
        "awarded_mwh" | "traded_mwh" | "activated_mwh" => "MWh".into(),
        "metered_mw" => "MW".into(),
        "readings" => bodies[0]["unit"].as_str().unwrap_or_default().into(),
        it if it.contains("price") || it.starts_with("real_time") || is_an_auction(it) => {
            format!("{}/MWh", at.market().currency)
        }
        _ => String::new(),
    };
    let title = |curve: &Curve<'_>| t.list([name(t, curve.field)].into_iter().chain(curve.of));
    let row = |curve: &Curve<'_>| {
        let known = || curve.series.values.iter().flatten().map(|it| it.value());
        let (count, all) = (known().count(), curve.series.values.len());
        let mean = known()
            .try_fold(Decimal::ZERO, Decimal::checked_add)
            .and_then(|sum| sum.checked_div(count.into()));
        let figures =
            [known().min(), mean.map(|it| it.round_dp(3)), known().max()].map(|it| it.tidy());
        let names = [
            curve.series.date.to_string(),
            format!("{} {}", title(curve), unit(curve)),
            format!("{count} / {all}"),
        ];
        [names, figures].concat()
    };
    let headings = [
        t.pick("Day", "日期"),
        "",
        t.pick("Values", "数据点"),
        t.pick("Least", "最小"),
        t.pick("Mean", "平均"),
        t.pick("Most", "最大"),
    ];
    preview.tables.push(Table::new("", &headings, curves.iter().map(row)));

    let latest = curves.iter().map(|it| it.series.date).max();
    for curve in curves.iter().filter(|it| Some(it.series.date) == latest).take(CHARTS_SHOWN) {
        let day = at.market().day(curve.series.date);
        let values = Vec::from_iter(curve.series.values.iter().map(|it| it.map(Number::value)));
        let chart = Chart::of_day(t, &day).steps(t.pick("As read", "读取值"), "line teal", &values);
        let heading = format!("{} · {}", title(curve), t.short_date(&day.date()));
        preview
            .charts
            .extend(chart.draw(heading, unit(curve)).filter(|_| values.len() == day.intervals()));
    }
    let is_day_ahead =
        bodies.iter().all(|it| it["product"].is_null() || it["product"] == "DAY_AHEAD");
    if let Some(date) =
        latest.filter(|_| matches!(kind, Kind::Award | Kind::Metering) && is_day_ahead)
    {
        let known = at.one::<DayCurves>("day", json!({"market_date": date})).await?.summary;
        if let Some(mwh) = if kind == Kind::Award { known.awarded_mwh } else { known.metered_mwh } {
            let mwh = mwh.tidy();
            preview.warnings.push(say!(
                t,
                "{date} already has {mwh} MWh. This takes its place.",
                "{date} 已有 {mwh} MWh 的数据，将被替换。"
            ));
        }
    }
    Ok(())
}

fn gather<'a>(value: &'a Value, field: &'a str, of: Option<&'a str>, curves: &mut Vec<Curve<'a>>) {
    match value {
        Value::Object(_) if value.get("values").is_some() => {
            curves.extend(Series::deserialize(value).ok().map(|series| Curve {
                field,
                of,
                series,
            }));
        }
        Value::Object(all) => {
            // A body's own id names no resource.
            let of = value[if field.is_empty() { "product" } else { "id" }].as_str().or(of);
            all.iter().for_each(|(name, it)| gather(it, name, of, curves))
        }
        Value::Array(all) => all.iter().for_each(|it| gather(it, field, of, curves)),
        _ => {}
    }
}

fn name(t: Language, field: &str) -> &str {
    match field {
        "awarded_mwh" => t.pick("Awarded", "中标电量"),
        "clearing_price_per_mwh" | "clearing_price_yuan_per_mwh" => {
            t.pick("Clearing price", "出清价")
        }
        "day_ahead" => t.pick("Day-ahead price", "日前电价"),
        "real_time" | "actual_price_per_mwh" | "actual_price_yuan_per_mwh" => {
            t.pick("Real-time price", "实时电价")
        }
        "real_time_long" => t.pick("Long price", "正偏差电价"),
        "real_time_short" => t.pick("Short price", "负偏差电价"),
        "traded_mwh" => t.pick("Traded", "成交电量"),
        "activated_mwh" => t.pick("Activated", "调用电量"),
        "price_per_mwh" => t.pick("Price", "价格"),
        "metered_mw" => t.pick("Metered", "计量功率"),
        "readings" => t.pick("Consumption", "用电"),
        driver => driver,
    }
}

/// A cell for a figure that a message may have as text or as a number.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => "–".into(),
        Value::String(text) => text.clone(),
        Value::Array(all) => Vec::from_iter(all.iter().map(cell)).join(" · "),
        other => other.to_string(),
    }
}

fn sold_reserve(t: Language, bodies: &[Value]) -> Option<Table> {
    let mut rows = Vec::new();
    for body in bodies {
        let Some(blocks) = body["blocks"].as_array() else { continue };
        let nothing = blocks.is_empty().then(|| json!({"mw": 0}));
        for it in blocks.iter().chain(&nothing) {
            let figures =
                ["block", "mw", "price_per_mw", "price_per_mw_hour"].map(|name| &it[name]);
            let cells = [&body["market_date"], &body["product"]].into_iter().chain(figures);
            rows.push(cells.map(cell).collect());
        }
    }
    let headings = [
        t.pick("Day", "日期"),
        t.pick("Product", "交易品种"),
        t.pick("Block", "时段块"),
        "MW",
        t.pick("Price for the block", "整块价格"),
        t.pick("Price for an hour", "每小时价格"),
    ];
    (!rows.is_empty()).then(|| Table::new("", &headings, rows))
}

fn reserve_prices(t: Language, bodies: &[Value]) -> Option<Table> {
    let mut rows = Vec::new();
    for (product, days) in bodies.iter().filter_map(|it| it["reserves"].as_object()).flatten() {
        rows.extend(days.as_array().into_iter().flatten().map(|day| {
            vec![cell(&day["date"]), product.clone(), cell(&day["marginal"]), cell(&day["average"])]
        }));
    }
    rows.sort();
    let headings = [
        t.pick("Day", "日期"),
        t.pick("Product", "交易品种"),
        t.pick("Marginal price of each block", "各时段块边际价格"),
        t.pick("Average price", "平均价格"),
    ];
    (!rows.is_empty()).then(|| Table::new("", &headings, rows))
}

fn fleet(t: Language, bodies: &[Value]) -> Vec<Table> {
    let listed =
        |list: &str| Vec::from_iter(bodies.iter().filter_map(|it| it[list].as_array()).flatten());
    let mut tables = Vec::new();
    for (part, name) in [
        (RESOURCE, t.pick("Resources: ", "资源：")),
        (CONNECTION, t.pick("Connections: ", "并网点：")),
    ] {
        let records = listed(part.list);
        let headings = Vec::from_iter(
            part.usual.iter().map(|it| format!("{} {}", it.label(t), it.unit.replace('¤', ""))),
        );
        let rows =
            records.iter().map(|record| part.usual.iter().map(|it| it.shown(t, record)).collect());
        let headings = Vec::from_iter(headings.iter().map(String::as_str));
        tables.extend(
            (!records.is_empty())
                .then(|| Table::new(format!("{name}{}", records.len()), &headings, rows)),
        );
    }
    let retired = [listed("retire"), listed("retire_connections")].concat();
    let rows = retired.iter().map(|id| vec![id.as_str().unwrap_or_default().to_owned()]);
    tables.extend(
        (!retired.is_empty())
            .then(|| Table::new(t.pick("To be retired", "将退出资源池"), &[""], rows)),
    );
    tables
}
