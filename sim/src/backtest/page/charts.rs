//! What each chart shows.

use std::slice;

use vppflow_chart::{Chart, Form, Plot, Values};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::units::{Money, Mw, Mwh, Price};

use crate::backtest::comparison::Comparison;
use crate::backtest::traded_day::{Detail, TradedDay};

pub struct Captioned {
    pub title: &'static str,
    pub unit: String,
    pub plot: Plot,
}

macro_rules! values {
    ($quantities:expr) => {
        Values::from_iter($quantities.into_iter().map(|it| Some(it.value())))
    };
}

fn captioned(chart: Chart, title: &'static str, unit: impl Into<String>) -> Option<Captioned> {
    let unit = unit.into();
    Some(Captioned { plot: chart.plot(format!("{title}, in {unit}"))?, title, unit })
}

pub fn cumulative_profit(
    days: &[TradedDay],
    other: Option<&Comparison>,
    currency: &str,
) -> Vec<Captioned> {
    let running = |profit: &dyn Fn(usize) -> Money| {
        let sums = (0..days.len()).scan(Money::ZERO, |sum, at| {
            *sum += profit(at);
            Some(*sum)
        });
        Form::Line(values!([Money::ZERO].into_iter().chain(sums)))
    };
    let foreseen = running(&|at| days[at].figures.perfect_foresight_profit);
    let mut chart = dates(days, |_| 1).mark("Perfect foresight", "line grey", foreseen);
    if other.is_some_and(|it| it.rule_of_thumb_profit.is_some()) {
        let products = |at: usize| days[at].detail.record.products.iter();
        let earned = |at| products(at).flat_map(|it| it.rule_of_thumb.values().copied()).sum();
        chart = chart.mark("Rule of thumb", "line green", running(&earned));
    }
    let (name, profits) = match other {
        Some(other) => ("Day-ahead alone", running(&|at| other.day_ahead_alone[at])),
        None => ("Yesterday's prices", running(&|at| days[at].figures.naive_profit)),
    };
    let own = running(&|at| days[at].figures.profit);
    let chart = chart.mark(name, "line orange", profits).mark("vppflow's bids", "line blue", own);
    Vec::from_iter(captioned(chart, "Profit so far", currency))
}

pub fn forecast(days: &[TradedDay], currency: &str) -> Vec<Captioned> {
    Vec::from_iter(fan(dates(days, |day| day.detail.prices.len()), days, currency))
}

/// The day's price, power and stored energy, on one axis of time.
pub fn dispatch(traded: &TradedDay, day: &MarketDay, currency: &str) -> Vec<Captioned> {
    let Detail { awarded, metered, record, .. } = &traded.detail;
    let delivered = Form::Band(values!(metered), values!(metered.iter().map(|_| Mw::ZERO)));
    let power = Chart::of_day(day).mark("Delivered", "area solid blue", delivered).mark(
        "Awarded",
        "line thin ink",
        Form::Steps(values!(awarded)),
    );
    let stored =
        Chart::of_day(day).mark("Stored", "line green", Form::Line(values!(&record.stored)));
    let charts = [
        fan(Chart::of_day(day), slice::from_ref(traded), currency),
        captioned(power, "Power to the grid", "MW"),
        captioned(stored, "State of charge", "MWh"),
    ];
    charts.into_iter().flatten().collect()
}

pub fn envelopes(days: &[TradedDay]) -> Vec<Captioned> {
    let charts = [
        envelope("Bids, if all of a bid clears", days, |it| (it.offered, it.record.bid_bound)),
        envelope("Plans", days, |it| (it.delivered, it.record.plan_bound)),
    ];
    charts.into_iter().flatten().collect()
}

/// `gate` gives a day's energy, and the bound that it met. A suspended envelope allows none.
fn envelope(
    title: &'static str,
    days: &[TradedDay],
    gate: fn(&Detail) -> (Mwh, Option<Mwh>),
) -> Option<Captioned> {
    let gates = || days.iter().map(|day| gate(&day.detail));
    let dots = |inside: bool| {
        let dot = |(energy, bound): (Mwh, Option<Mwh>)| {
            (bound.is_some_and(|bound| energy <= bound) == inside).then_some(energy.value())
        };
        Form::Dots(gates().map(dot).collect())
    };
    let chart = dates(days, |_| 1)
        .mark(
            "The envelope's bound",
            "line ink",
            Form::Steps(values!(gates().map(|it| it.1.unwrap_or_default()))),
        )
        .mark("Inside it", "line dots blue", dots(true))
        .mark("Outside: the operator decides", "line dots orange", dots(false));
    captioned(chart, title, "MWh a day")
}

fn fan(chart: Chart, days: &[TradedDay], currency: &str) -> Option<Captioned> {
    let all =
        |prices: fn(&Detail) -> &[Price]| values!(days.iter().flat_map(|day| prices(&day.detail)));
    let (high, low) = (all(|it| &it.forecast.p90.values), all(|it| &it.forecast.p10.values));
    let chart = chart
        .mark("p10 to p90", "area blue", Form::Band(high, low))
        .mark("p50", "line thin blue", Form::Steps(all(|it| &it.forecast.p50.values)))
        .mark("Actual", "line thin ink", Form::Steps(all(|it| &it.prices)));
    captioned(chart, "Day-ahead price", format!("{currency}/MWh"))
}

/// On it, each day is `width` slots long.
fn dates(days: &[TradedDay], width: fn(&TradedDay) -> usize) -> Chart {
    Chart::of_names(days.iter().map(|day| (day.date.to_string(), width(day))))
}
