//! A day's values in short: `{all_day: 0, 18:00-20:00: 5}`, or `{hourly: [24 values]}`.

use std::ops::Range;

use vppflow_domain::calendar::{MINUTES_IN_AN_ORDINARY_DAY, MarketDay};
use vppflow_domain::market::Market;
use vppflow_domain::refusal::quoted;
use vppflow_domain::time::{ClockTime, Date};

use crate::node::{Entry, Fault, Node};
use crate::time;

const HOURS: usize = 24;

pub fn is_short(node: &Node) -> bool {
    node.get("all_day").is_some() || node.get("hourly").is_some()
}

/// The value of each interval of an ordinary day.
pub fn by_wall_clock<'a>(series: &'a Node, market: &Market) -> Result<Vec<&'a Node>, Fault> {
    let minutes = usize::from(market.interval_minutes);
    let starts = (0..MINUTES_IN_AN_ORDINARY_DAY).step_by(minutes);
    let mut values: Vec<&Node> = match (series.get("all_day"), series.get("hourly")) {
        (Some(value), None) => starts.map(|_| value).collect(),
        (None, Some(hours)) if hours.items().len() == HOURS => {
            starts.map(|start| &hours.items()[start / 60]).collect()
        }
        (None, Some(hours)) => {
            let count = hours.items().len();
            return Err(hours.fault(format!(
                "`hourly` has {count} values. Give {HOURS}, also for a day when clocks change."
            )));
        }
        _ => return Err(series.fault("Give `all_day` or `hourly`, not both.")),
    };
    let mut is_set = vec![false; values.len()];
    for entry in spans(series)? {
        for slot in slots(entry, minutes)? {
            if std::mem::replace(&mut is_set[slot], true) {
                return Err(entry.place.fault(format!("{} overlaps another span.", entry.key)));
            }
            values[slot] = &entry.value;
        }
    }
    Ok(values)
}

/// The series' day, and the value of each of its intervals. `date` is that of what holds it.
pub fn spread<'a>(
    series: &'a Node,
    market: Option<&Market>,
    date: Option<Date>,
) -> Result<(MarketDay, Vec<&'a Node>), Fault> {
    let market = time::needed(market, series)?;
    let date = series.get("date").map(Node::parse).transpose()?.or(date).ok_or_else(|| {
        series.fault("The series needs a `date`, as no `market_date` stands beside it.")
    })?;
    let (day, values) = (market.day(date), by_wall_clock(series, market)?);
    let shown = day.wall_clock_slots();
    for entry in spans(series)? {
        if !slots(entry, market.interval_minutes.into())?.any(|slot| shown.contains(&slot)) {
            return Err(entry.place.fault(format!("On {date} the clocks skip {}.", entry.key)));
        }
    }
    Ok((day, shown.into_iter().map(|slot| values[slot]).collect()))
}

fn spans(series: &Node) -> Result<impl Iterator<Item = &Entry>, Fault> {
    Ok(series.entries()?.iter().filter(|it| !["all_day", "hourly", "date"].contains(&&*it.key)))
}

/// The intervals of an ordinary day that a key such as `18:00-20:00` covers.
fn slots(entry: &Entry, interval_minutes: usize) -> Result<Range<usize>, Fault> {
    let minutes = |clock: &str| match clock {
        "24:00" => Some(MINUTES_IN_AN_ORDINARY_DAY),
        _ => clock.parse().ok().map(ClockTime::minutes_after_midnight),
    };
    let ends = entry.key.split_once('-').and_then(|(from, to)| minutes(from).zip(minutes(to)));
    let Some((from, to)) = ends.filter(|(from, to)| from < to) else {
        let key = quoted(&entry.key);
        return Err(entry.place.fault(format!(
            "{key} is not a key of a series. Use `date`, or a span such as 18:00-24:00."
        )));
    };
    if from % interval_minutes != 0 || to % interval_minutes != 0 {
        return Err(entry.place.fault(format!(
            "{} cuts an interval in two. The market's are {interval_minutes} minutes long.",
            entry.key
        )));
    }
    Ok(from / interval_minutes..to / interval_minutes)
}
