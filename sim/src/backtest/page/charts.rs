//! What each chart shows.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::units::{Money, Mwh, Price};

use super::chart::{Chart, Mark, Point, between, steps};
use crate::backtest::day::{Day, Detail, Figures};

const TALL: f64 = 320.0;
const SHORT: f64 = 190.0;
const MOST_DATE_LABELS: usize = 7;
const LABELLED_HOURS: usize = 3;

/// A quantity as a place in a picture, which is all that floats do here.
macro_rules! float {
    ($quantity:expr) => {
        f64::try_from($quantity.value()).unwrap_or_default()
    };
}

fn mark(name: &'static str, class: &'static str, points: Vec<Point>) -> Mark {
    Mark { name, class, strokes: vec![points] }
}

pub fn cumulative_profit(days: &[Day], currency: &str) -> Chart {
    let running = |profit: fn(&Figures) -> Money| {
        let sums = days.iter().scan(Money::ZERO, |sum, day| {
            *sum += profit(&day.figures);
            Some(float!(sum))
        });
        (0..).map(f64::from).zip([0.0].into_iter().chain(sums)).collect()
    };
    let marks = vec![
        mark("Perfect foresight", "line grey", running(|it| it.perfect_foresight_profit)),
        mark("Yesterday's prices", "line orange", running(|it| it.naive_profit)),
        mark("vppflow's bids", "line blue", running(|it| it.profit)),
    ];
    Chart::new(("Profit so far", currency), TALL, &dates(days, |_| 1), marks)
}

pub fn forecast(days: &[Day], currency: &str) -> Chart {
    let axis = dates(days, |day| day.detail.prices.len());
    Chart::new(("Day-ahead price", format!("{currency}/MWh")), TALL, &axis, fan(days))
}

/// The day's price, power and stored energy, on one axis of time.
pub fn dispatch(traded: &Day, day: &MarketDay, currency: &str) -> Vec<Chart> {
    let Detail { awarded, metered, record, .. } = &traded.detail;
    let labelled =
        |&at: &usize| day.clock(at).minutes_after_midnight().is_multiple_of(LABELLED_HOURS * 60);
    let labels =
        (0..day.intervals()).filter(labelled).map(|at| (at as f64, day.clock(at).to_string()));
    let axis = (day.intervals() as f64, labels.collect());
    let filled = |points| between(points, vec![(0.0, 0.0), (axis.0, 0.0)]);

    let price = ("Day-ahead price", format!("{currency}/MWh"));
    let power = vec![
        mark("Delivered", "area blue", filled(steps(metered.iter().map(|mw| float!(mw))))),
        mark("Awarded", "thin ink", steps(awarded.iter().map(|mw| float!(mw)))),
    ];
    let mut charts = vec![
        Chart::new(price, SHORT, &axis, fan(std::slice::from_ref(traded))),
        Chart::new(("Power to the grid", "MW"), SHORT, &axis, power),
    ];
    if !record.stored.is_empty() {
        let stored = (0..).map(f64::from).zip(record.stored.iter().map(|mwh| float!(mwh)));
        let marks = vec![mark("Stored", "area green", filled(stored.collect()))];
        charts.push(Chart::new(("State of charge", "MWh"), SHORT, &axis, marks));
    }
    charts
}

pub fn envelopes(days: &[Day]) -> Vec<Chart> {
    vec![
        envelope("Bids, if all of a bid clears", days, |day| {
            (day.detail.offered, day.detail.record.bid_bound)
        }),
        envelope("Plans", days, |day| (day.detail.delivered, day.detail.record.plan_bound)),
    ]
}

/// `gate` gives a day's energy, and the bound that it met. A suspended envelope allows none.
fn envelope(title: &str, days: &[Day], gate: fn(&Day) -> (Mwh, Option<Mwh>)) -> Chart {
    let dots = |name, class, inside: bool| {
        let dot = |(at, (energy, bound)): (usize, (Mwh, Option<Mwh>))| {
            let is_inside = bound.is_some_and(|bound| energy <= bound);
            (is_inside == inside).then(|| vec![(at as f64 + 0.5, float!(energy))])
        };
        Mark { name, class, strokes: days.iter().map(gate).enumerate().filter_map(dot).collect() }
    };
    let bounds = days.iter().map(|day| float!(gate(day).1.unwrap_or_default()));
    let marks = vec![
        mark("The envelope's bound", "line ink", steps(bounds)),
        dots("Inside it", "dots blue", true),
        dots("Outside: the operator decides", "dots orange", false),
    ];
    Chart::new((title, "MWh a day"), SHORT, &dates(days, |_| 1), marks)
}

fn fan(days: &[Day]) -> Vec<Mark> {
    let line = |prices: fn(&Detail) -> &[Price]| {
        let prices = days.iter().flat_map(|day| prices(&day.detail));
        prices.enumerate().map(|(at, price)| (at as f64 + 0.5, float!(price))).collect()
    };
    let (high, low) = (line(|it| &it.forecast.p90.values), line(|it| &it.forecast.p10.values));
    vec![
        mark("p10 to p90", "band blue", between(high, low)),
        mark("p50", "thin blue", line(|it| &it.forecast.p50.values)),
        mark("Actual", "thin ink", line(|it| &it.prices)),
    ]
}

/// An axis on which each day is `width` units long, with some days named at their start.
fn dates(days: &[Day], width: fn(&Day) -> usize) -> (f64, Vec<(f64, String)>) {
    let start = |at: usize| days[..at].iter().map(width).sum::<usize>() as f64;
    let named = (0..days.len()).step_by(days.len().div_ceil(MOST_DATE_LABELS));
    (start(days.len()), named.map(|at| (start(at), days[at].date.to_string())).collect())
}
