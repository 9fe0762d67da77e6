//! Prices from ENTSO-E's Transparency Platform: its XML document of the type A44.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use vppflow_domain::refusal::quoted;

use super::{Budget, Cell, Origin, Rows, Sheet, from_xml};
use crate::FileError;

const HEADINGS: [&str; 8] =
    ["start", "interval minutes", "area", "market", "sequence", "resolution", "unit", "price"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    r#type: String,
    #[serde(rename = "TimeSeries")]
    series: Vec<TimeSeries>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TimeSeries {
    #[serde(rename = "in_Domain.mRID")]
    area: String,
    #[serde(rename = "contract_MarketAgreement.type")]
    contract: String,
    #[serde(rename = "classificationSequence_AttributeInstanceComponent.position")]
    sequence: Option<u8>,
    #[serde(rename = "currency_Unit.name")]
    currency: String,
    #[serde(rename = "price_Measure_Unit.name")]
    measure: String,
    #[serde(rename = "curveType")]
    curve_type: String,
    #[serde(rename = "Period")]
    periods: Vec<Period>,
}

#[derive(Deserialize)]
struct Period {
    #[serde(rename = "timeInterval")]
    interval: Interval,
    resolution: SignedDuration,
    #[serde(rename = "Point", default)]
    points: Vec<Point>,
}

#[derive(Deserialize)]
struct Interval {
    start: Timestamp,
    end: Timestamp,
}

#[derive(Deserialize)]
struct Point {
    position: i64,
    #[serde(rename = "price.amount", default)]
    price: String,
}

/// A record for each interval, on the clocks of the auctions' days.
pub fn read(text: &str, budget: &mut Budget) -> Result<Sheet, FileError> {
    let document: Document = from_xml(text)?;
    if document.r#type != "A44" {
        return Err(FileError::new(format!(
            "This document of ENTSO-E has no prices: its type is {}. Download one of the type A44.",
            quoted(&document.r#type)
        )));
    }
    let zone = jiff::tz::TimeZone::get("Europe/Brussels").expect("the zones are compiled in");
    let mut rows = Rows::default();
    rows.push(0, &HEADINGS.map(Cell::written))?;
    for series in &document.series {
        let market = if series.contract == "A07" { "intraday" } else { "day-ahead" };
        let sequence = series.sequence.map(|it| format!("Sequence {it}")).unwrap_or_default();
        let unit = format!("{}/{}", series.currency, series.measure);
        for period in &series.periods {
            let minutes = period.resolution.as_mins();
            for (start, price) in period.prices(series.curve_type == "A03")? {
                let start = start.display_with_offset(zone.to_offset(start)).to_string();
                let (length, resolution) = (minutes.to_string(), format!("PT{minutes}M"));
                let texts = [&*start, &length, &series.area, market, &sequence, &resolution, &unit];
                let cells = texts.map(Cell::written).into_iter().chain([Cell::stored(price)]);
                budget.add_record(&mut rows, cells)?;
            }
        }
    }
    Ok(rows.into_sheet(String::new(), Origin::Records))
}

impl Period {
    /// Each interval's start and price. A curve that `repeats` leaves out a point whose price is
    /// that of the one before. In any other, a price that is left out is unknown.
    fn prices(&self, repeats: bool) -> Result<impl Iterator<Item = (Timestamp, &str)>, FileError> {
        let (Interval { start, end }, minutes) = (&self.interval, self.resolution.as_mins());
        let count = end.duration_since(*start).as_mins().checked_div(minutes).unwrap_or(0);
        let prices =
            BTreeMap::from_iter(self.points.iter().map(|it| (it.position, it.price.trim())));
        if prices.len() < self.points.len() || prices.keys().any(|at| !(1..=count).contains(at)) {
            return Err(FileError::new(format!(
                "The period from {start} has a point twice, or past its end. Download it again."
            )));
        }
        Ok((1..=count).map(move |at| {
            let point = prices.range(if repeats { 1 } else { at }..=at).next_back();
            (*start + SignedDuration::from_mins((at - 1) * minutes), point.map_or("", |it| *it.1))
        }))
    }
}
