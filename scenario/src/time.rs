//! Times and lengths of time, as scenarios write them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use vppflow_domain::market::Market;
use vppflow_domain::refusal::quoted;
use vppflow_domain::time::{Date, Timestamp};

use crate::node::{Fault, Node};

/// Keeps every sum of times far from the ends of the calendar.
const LONGEST: Duration = Duration::from_secs(10 * 366 * 24 * 3600);

#[derive(Clone, Copy, Debug)]
pub enum Time {
    /// On the market's wall clock.
    Local(jiff::civil::DateTime),
    Exact(Timestamp),
    /// So long after the run's clock.
    After(Duration),
}

impl Time {
    pub fn read(node: &Node) -> Result<Self, Fault> {
        let text = node.text()?;
        let read = Self::local(text).or_else(|| text.parse().ok().map(Self::Exact));
        read.or_else(|| length(node).ok().map(Self::After)).ok_or_else(|| {
            node.fault(format!(
                "{} is not a time such as 2026-03-15 10:05 or 2026-03-15T02:05:00Z, or a length \
                 of time such as 15m.",
                quoted(text)
            ))
        })
    }

    /// `2026-03-15 10:05`, with or without seconds, and with a space or a `T`.
    pub fn local(text: &str) -> Option<Self> {
        let (date, clock) = text.split_once([' ', 'T'])?;
        let is_clock = matches!(clock.len(), 5 | 8) && clock.as_bytes()[2] == b':';
        let is_clock = is_clock && clock.bytes().all(|it| it.is_ascii_digit() || it == b':');
        let date: Date = date.parse().ok().filter(|_| is_clock)?;
        Some(Self::Local(date.civil().to_datetime(clock.parse().ok()?)))
    }

    /// `node` is where it was written.
    pub fn resolve(
        self,
        node: &Node,
        market: Option<&Market>,
        now: Option<Timestamp>,
    ) -> Result<Timestamp, Fault> {
        match (self, now) {
            (Self::Exact(time), _) => Ok(time),
            (Self::After(length), Some(now)) => {
                Ok(now.plus_seconds(length.as_secs().cast_signed()))
            }
            (Self::After(_), None) => Err(node.fault(
                "The clock has no time to count on from. Give the scenario a `start`, such as \
                 2026-03-14 07:00.",
            )),
            (Self::Local(time), _) => {
                let zone = &needed(market, node)?.time_zone;
                let instant = zone.rules().to_ambiguous_timestamp(time).unambiguous();
                instant.map(Timestamp::new).map_err(|_| {
                    node.fault(format!(
                        "The clocks of {zone} skip or repeat {node}. Write it with its offset, as \
                         in 2026-10-25T02:30:00+01:00."
                    ))
                })
            }
        }
    }
}

pub fn needed<'a>(market: Option<&'a Market>, by: &Node) -> Result<&'a Market, Fault> {
    market.ok_or_else(|| by.fault("This needs the pool's market. Send the `pool` first."))
}

/// A time, which is read now unless it rests on a value that the run has yet to keep.
pub fn checked(node: &Node) -> Result<Node, Fault> {
    if !node.text()?.contains('$') {
        Time::read(node)?;
    }
    Ok(node.clone())
}

/// `90s`, `15m`, `2h 30m` or `3d`.
pub fn length(node: &Node) -> Result<Duration, Fault> {
    let text = node.text()?;
    // 10:05:00 would be read as ten hours, where a time of day was meant.
    let span = text.parse::<Span>().ok().filter(|_| !text.contains(':'));
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let length = length.and_then(|length| Duration::try_from(length).ok());
    length.filter(|length| *length <= LONGEST && length.subsec_nanos() == 0).ok_or_else(|| {
        node.fault(format!("{} is not a length of time such as 90s, 15m, 2h or 3d.", quoted(text)))
    })
}
