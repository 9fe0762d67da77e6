//! The geometry of a chart. The template turns it into SVG.

use vppflow_domain::figure::grouped;

/// The plot's edges, in a picture of 960 units across.
pub const LEFT: f64 = 78.0;
pub const RIGHT: f64 = 948.0;
pub const TOP: f64 = 26.0;
/// Room for the labels below the plot.
const FOOT: f64 = 28.0;

/// The most steps between labels on the vertical axis.
const MOST_STEPS: f64 = 5.0;

pub type Point = (f64, f64);

/// One series, in the units of its data.
#[derive(Debug)]
pub struct Mark {
    pub name: &'static str,
    /// Its classes in the page's style sheet: a form and a colour.
    pub class: &'static str,
    /// Each is drawn without lifting the pen. One of a single point is a dot.
    pub strokes: Vec<Vec<Point>>,
}

#[derive(Debug)]
pub struct Chart {
    pub title: String,
    pub unit: String,
    pub height: f64,
    /// Labels, each with its place in the picture.
    pub across: Vec<(i64, String)>,
    pub up: Vec<(i64, String)>,
    /// Each mark that has points, with its SVG path.
    pub paths: Vec<(Mark, String)>,
}

impl Chart {
    /// `span` is the data's extent from the left edge, and `labels` are placed in its units.
    pub fn new(
        (title, unit): (impl Into<String>, impl Into<String>),
        height: f64,
        (span, labels): &(f64, Vec<(f64, String)>),
        marks: Vec<Mark>,
    ) -> Self {
        let values = marks.iter().flat_map(|mark| mark.strokes.iter().flatten()).map(|it| it.1);
        let ticks = ticks(values.clone().fold(0.0, f64::min), values.fold(0.0, f64::max));
        let (low, high) = (ticks[0].0, ticks[ticks.len() - 1].0);
        let x = |value: f64| LEFT + value / span * (RIGHT - LEFT);
        let y = |value: f64| TOP + (high - value) / (high - low) * (height - TOP - FOOT);
        let stroke = |points: &Vec<Point>| {
            let points = points.iter().map(|&(at, value)| format!("{:.1} {:.1}", x(at), y(value)));
            format!("M{}h0", points.collect::<Vec<_>>().join(" "))
        };
        let drawn = |mark: Mark| {
            let path: String = mark.strokes.iter().map(stroke).collect();
            (!path.is_empty()).then_some((mark, path))
        };
        Self {
            title: title.into(),
            unit: unit.into(),
            height,
            across: labels.iter().map(|(at, text)| (x(*at) as i64, text.clone())).collect(),
            up: ticks.into_iter().map(|(value, text)| (y(value).round() as i64, text)).collect(),
            paths: marks.into_iter().filter_map(drawn).collect(),
        }
    }
}

/// Values that each hold for one unit across, from zero on.
pub fn steps(values: impl IntoIterator<Item = f64>) -> Vec<Point> {
    let step = |(at, value): (usize, f64)| [(at as f64, value), (at as f64 + 1.0, value)];
    values.into_iter().enumerate().flat_map(step).collect()
}

/// The outline of what lies between two lines.
pub fn between(mut upper: Vec<Point>, lower: Vec<Point>) -> Vec<Point> {
    upper.extend(lower.into_iter().rev());
    upper
}

/// Round values that take in `low` and `high`, at least two, each with its label.
fn ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let high = if high > low { high } else { low + 1.0 };
    let least = (high - low) / MOST_STEPS;
    let decade = 10_f64.powf(least.log10().floor());
    let round = [1.0, 2.0, 5.0].map(|digit| digit * decade).into_iter().find(|&it| it >= least);
    let step = round.unwrap_or(10.0 * decade);
    let places = (-step.log10()).ceil().max(0.0) as usize;
    // Float noise must not add a step.
    let count = |value: f64| (value / step * 1e6).round() / 1e6;
    let tick = |count: i64| {
        let value = count as f64 * step;
        (value, grouped(format_args!("{value:.places$}")))
    };
    (count(low).floor() as i64..=count(high).ceil() as i64).map(tick).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_take_in_the_data() {
        let labels = |low, high| ticks(low, high).into_iter().map(|it| it.1).collect::<Vec<_>>();
        assert_eq!(labels(-85.0, 1296.0), ["-500", "0", "500", "1,000", "1,500"]);
        assert_eq!(labels(0.0, 20.000_000_001), ["0", "5", "10", "15", "20"]);
        assert_eq!(labels(0.0, 0.07), ["0.00", "0.02", "0.04", "0.06", "0.08"]);
        assert_eq!(labels(0.0, 0.0), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
    }
}
