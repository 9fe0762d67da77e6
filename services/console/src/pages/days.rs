//! The trading days, and one of them from its forecast to its money.

use askama::Template;
use serde_json::json;
use vppflow_domain::event::{Event, ReviewCompleted};
use vppflow_domain::kind::Kind;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::time::Date;
use vppflow_views::{DayCurves, DaySummary, Narrative, SettlementParts};

use super::proposals::bid_band;
use super::tone;
use crate::chart::{Chart, Drawing};
use crate::error::PageError;
use crate::figure::Figure;
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::pager::Pager;
use crate::visit::PoolVisit;

const DAYS_ON_A_PAGE: usize = 31;
/// A large pool could have one for each of thousands of units.
const FINDINGS_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "days.html")]
struct DaysPage<'a> {
    t: Language,
    at: &'a PoolVisit,
    days: Vec<DaySummary>,
    pager: Pager,
}

pub async fn list(at: PoolVisit) -> Shown {
    let page = at.page("days", DAYS_ON_A_PAGE, json!({"reversed": true})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    at.show(t.pick("Days", "运行日"), &DaysPage { t, at: &at, days: page.items, pager })
}

#[derive(Template)]
#[template(path = "day.html")]
struct DayPage<'a> {
    t: Language,
    at: &'a PoolVisit,
    day: &'a DaySummary,
    /// With the `seq` of its event.
    review: Option<(u64, ReviewCompleted)>,
    settlement: Option<SettlementParts>,
    narrative: &'a Option<Narrative>,
    charts: Vec<Drawing>,
}

pub async fn one(at: PoolVisit) -> Shown {
    let (t, date) = (at.t, at.segment::<Date>("date")?);
    let curves: DayCurves = at.one("day", json!({"market_date": date})).await?;
    let mut review = None;
    if let Some(seq) = curves.summary.review_seq {
        let event: CloudEvent = at.one("events", json!({"seq": seq})).await?;
        if let Event::ReviewCompleted(completed) = event.event().map_err(PageError::fault)? {
            review = Some((seq, completed));
        }
    }
    let charts = charts(&at, &curves).into_iter().flatten().collect();
    let (day, settlement, narrative) =
        (&curves.summary, curves.settlement.clone(), &curves.narrative);
    at.show(t.date(&date), &DayPage { t, at: &at, day, review, settlement, narrative, charts })
}

impl DayPage<'_> {
    fn takes_a_bid(&self) -> bool {
        let is_open = |now| now < self.at.market().gate_closure(self.day.market_date);
        self.at.may(Kind::BidRequest)
            && self.day.awarded_mwh.is_none()
            && self.at.clock().is_none_or(is_open)
    }

    fn takes_readings(&self) -> bool {
        let is_over = |now| self.at.market().day(self.day.market_date).end() <= now;
        self.at.may(Kind::Metering)
            && self.day.metered_mwh.is_none()
            && self.at.clock().is_none_or(is_over)
    }
}

fn charts(at: &PoolVisit, it: &DayCurves) -> [Option<Drawing>; 4] {
    let (t, day) = (at.t, at.market().day(it.summary.market_date));
    let chart = || Chart::of_day(t, &day).at(&day, at.clock());
    let fan = match &it.forecast {
        None => chart(),
        Some(fan) => chart()
            .band(t.pick("p10 to p90", "p10 至 p90"), "area teal", &fan.p10.values, &fan.p90.values)
            .column("p10", &fan.p10.values)
            .steps(t.pick("Forecast (p50)", "预测（p50）"), "line thin teal", &fan.p50.values)
            .column("p90", &fan.p90.values),
    };
    let prices = fan
        .steps(t.pick("Real-time", "实时"), "line thin amber", &it.real_time_price_per_mwh)
        .steps(t.pick("Day-ahead", "日前"), "line ink", &it.day_ahead_price_per_mwh);
    let (award, plan) = (t.pick("Award", "中标"), t.pick("Plan", "计划"));
    let trade = bid_band(t, chart(), &it.most_sold_mw, &it.most_bought_mw)
        .steps(plan, "line teal", &it.commanded_mw)
        .steps(award, "line dotted ink", &it.awarded_mw);
    let is_under_way = !it.metered_mw.is_empty() || !it.delivered_mw.is_empty();
    let delivery = chart()
        .band(t.pick("Off the award", "偏离中标"), "area red", &it.awarded_mw, &it.metered_mw)
        .steps(plan, "line teal", &it.commanded_mw)
        .steps(t.pick("Delivered", "上报出力"), "line amber", &it.delivered_mw)
        .steps(t.pick("Meter", "计量"), "line dotted ink", &it.metered_mw);
    let charge = it.stored_mwh.iter().map(|mwh| mwh.share_of(it.capacity_mwh));
    let charge: Vec<_> = charge.map(|share| Some(share?.in_percent().rounded_to(1))).collect();
    let stores = chart()
        .line(t.pick("As commanded", "按指令推算"), "line teal", &charge)
        .column("MWh", &it.stored_mwh);
    let capacity = it.capacity_mwh.tidy();
    [
        prices.draw(t.pick("Prices", "电价"), format!("{}/MWh", at.market().currency)),
        trade.draw(t.pick("Bid, award and plan", "申报、中标与计划"), "MW"),
        delivery.draw(t.pick("Delivery and meter", "执行与计量"), "MW").filter(|_| is_under_way),
        stores.draw(
            t.pick("State of charge", "荷电状态"),
            say!(t, "% of {capacity} MWh", "%，总容量 {capacity} MWh"),
        ),
    ]
}
