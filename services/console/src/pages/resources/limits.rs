//! A resource's limits beyond its power and its capacity, in words.

use vppflow_domain::resource::{Energy, Resource, Trip};

use crate::figure::Figure;
use crate::language::{Language, say};

/// Each that it has, with its name.
pub fn of(t: Language, it: &Resource, currency: &str) -> Vec<(&'static str, String)> {
    let minutes = |minutes: Option<u32>| minutes.map(|it| say!(t, "{it} min", "{it} 分钟"));
    let energy = it.energy.as_ref();
    let round_trip = energy.map(Energy::efficiencies).map(|(charge, discharge)| charge * discharge);
    let place = it.latitude.zip(it.longitude);
    let all = [
        (t.pick("Round trip", "往返效率"), round_trip.map(|it| it.in_percent().places(1) + "%")),
        (
            t.pick("Cycles a day, at most", "每日最多循环次数"),
            energy.and_then(|it| it.max_cycles_per_day).map(|it| it.tidy()),
        ),
        (
            t.pick("Cost of charging", "充电成本"),
            it.charge_cost_per_mwh.map(|it| format!("{} {currency}/MWh", it.tidy())),
        ),
        (
            t.pick("Ramp", "爬坡速率"),
            it.ramp_mw_per_minute.map(|it| it.tidy() + t.pick(" MW/min", " MW/分钟")),
        ),
        (
            t.pick("Least power when running", "最小技术出力"),
            it.min_run_mw.map(|it| it.tidy() + " MW"),
        ),
        (t.pick("Shortest run", "最短运行时间"), minutes(it.min_run_minutes)),
        (t.pick("Longest call", "最长持续时间"), minutes(it.max_call_minutes)),
        (t.pick("Shortest rest", "最短间隔时间"), minutes(it.min_rest_minutes)),
        (
            t.pick("Cost of a start", "启动成本"),
            it.start_cost.map(|it| format!("{} {currency}", it.tidy())),
        ),
        (
            t.pick("Latitude, longitude", "纬度、经度"),
            place.map(|(north, east)| format!("{north}°, {east}°")),
        ),
    ];
    let trips = energy.into_iter().flat_map(|it| &it.trips);
    let given = all.into_iter().filter_map(|(name, value)| Some((name, value?)));
    given.chain(trips.map(|it| (t.pick("Trip", "行程"), trip(t, it)))).collect()
}

fn trip(t: Language, Trip { from, until, ready_mwh, uses_mwh, weekdays }: &Trip) -> String {
    let days = weekdays.as_ref().map_or_else(|| say!(t, "Every day", "每天"), |it| t.terms(it));
    let (ready, uses) = (ready_mwh.tidy(), uses_mwh.tidy());
    say!(
        t,
        "{days}, {from} to {until}. It leaves with {ready} MWh and uses {uses}.",
        "{days} {from} 至 {until}，出发时 {ready} MWh，消耗 {uses} MWh。"
    )
}
