//! A bid as a table, for upload to an exchange.

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::segment::Segment;
use vppflow_domain::series::check_length;

use super::{Field, Format, Page, as_csv, as_xlsx, text, unwritable};
use crate::FileError;
use crate::unit::padded;

const HEADINGS: [&str; 8] =
    ["date", "period", "start", "end", "segment", "side", "quantity_mw", "price_per_mwh"];

/// The file's bytes: a row for each segment. `segments` has a list for each interval of the day.
pub fn bid(
    day: &MarketDay,
    segments: &[Vec<Segment>],
    format: Format,
) -> Result<Vec<u8>, FileError> {
    check_length(segments.len(), day, "segments")
        .map_err(|refusal| FileError::new(refusal.message))?;
    let rows =
        segments.iter().enumerate().flat_map(|(interval, segments)| rows(day, interval, segments));
    let page = Page { name: "bid", headings: HEADINGS.into(), rows: rows.collect() };
    match format {
        Format::Csv => as_csv(&page),
        Format::Xlsx => as_xlsx(&[page]),
    }
    .map_err(unwritable)
}

fn rows(
    day: &MarketDay,
    interval: usize,
    segments: &[Segment],
) -> impl Iterator<Item = Vec<Field>> {
    segments.iter().enumerate().map(move |(at, segment)| {
        let on_its_side = segments[..=at].iter().filter(|other| other.sells() == segment.sells());
        vec![
            text(day.date()),
            Field::Number((interval + 1).into()),
            text(day.clock(interval)),
            text(day.end_of(interval)),
            Field::Number(on_its_side.count().into()),
            text(if segment.sells() { "sell" } else { "buy" }),
            Field::Number(padded(segment.mw.abs().value())),
            Field::Number(padded(segment.price_per_mwh.value())),
        ]
    })
}
