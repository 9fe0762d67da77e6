//! Green Button (NAESB ESPI), North America's XML for meters. It is an Atom feed in which a
//! `MeterReading` links to its blocks of readings, and to the `ReadingType` that says what they are.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::{Budget, Cell, Origin, Rows, Sheet, from_xml};
use crate::FileError;

const HEADINGS: [&str; 5] = ["start", "interval minutes", "meter id", "direction", "energy (Wh)"];
const WATT_HOURS: u16 = 72;
/// The commodities up to this one are electricity, or not stated.
const ELECTRICITY: u16 = 2;

#[derive(Deserialize)]
struct Feed {
    #[serde(default)]
    entry: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    link: Vec<Link>,
    content: Content,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    #[serde(rename = "@rel")]
    relation: String,
    #[serde(rename = "@href")]
    target: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Content {
    reading_type: Option<ReadingType>,
    interval_block: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ReadingType {
    accumulation_behaviour: u16,
    commodity: u16,
    flow_direction: u16,
    power_of_ten_multiplier: i8,
    uom: u16,
}

#[derive(Deserialize)]
struct Block {
    #[serde(rename = "IntervalReading", default)]
    readings: Vec<Reading>,
}

#[derive(Deserialize)]
struct Reading {
    #[serde(rename = "timePeriod")]
    period: Period,
    #[serde(default)]
    value: String,
}

#[derive(Deserialize)]
struct Period {
    #[serde(with = "jiff::fmt::serde::timestamp::second::required")]
    start: Timestamp,
    duration: u32,
}

/// A record for each reading of electric energy that covers an hour or less.
pub fn read(text: &str, budget: &mut Budget) -> Result<Sheet, FileError> {
    let entries = from_xml::<Feed>(text)?.entry;
    let typed = entries.iter().filter_map(|it| Some((it, it.content.reading_type.as_ref()?)));
    let types: HashMap<_, _> = typed.clone().map(|(it, kind)| (it.address(), kind)).collect();
    let sole_type = typed.clone().next().filter(|_| typed.count() == 1).map(|(_, kind)| kind);
    let types_of_readings: HashMap<_, _> = entries
        .iter()
        .filter_map(|it| Some((it.address(), *it.links("related").find_map(|to| types.get(to))?)))
        .collect();

    let mut rows = Rows::default();
    rows.push(0, &HEADINGS.map(Cell::written))?;
    for entry in entries.iter().filter(|entry| !entry.content.interval_block.is_empty()) {
        let above = |part| entry.address().split(part).next().unwrap_or_default();
        let kind = types_of_readings.get(above("/IntervalBlock")).copied().or(sole_type);
        let cause = "A block of readings has no ReadingType to give its unit. Download it again.";
        let kind = kind.ok_or_else(|| FileError::new(cause))?;
        if kind.uom != WATT_HOURS || kind.commodity > ELECTRICITY {
            continue;
        }
        let meter = above("/MeterReading").rsplit_once("UsagePoint/").unwrap_or_default().1;
        let readings = entry.content.interval_block.iter().flat_map(|block| &block.readings);
        for Reading { period, value } in readings.filter(|it| it.period.duration <= 3600) {
            let (start, minutes) = (period.start.to_string(), period.duration.div_ceil(60));
            let texts =
                [&*start, &minutes.to_string(), meter, &kind.direction()].map(Cell::written);
            let energy = match value.trim() {
                "" => Cell::default(),
                value => Cell::stored(format_args!("{value}e{}", kind.power_of_ten_multiplier)),
            };
            budget.add_record(&mut rows, texts.into_iter().chain([energy]))?;
        }
    }
    if rows.count() == 1 {
        return Err(FileError::new(
            "The file has no electric energy for intervals of an hour or less. Download those.",
        ));
    }
    Ok(rows.into_sheet(String::new(), Origin::Records))
}

impl Entry {
    fn links(&self, relation: &str) -> impl Iterator<Item = &str> {
        let links = self.link.iter().filter(move |link| link.relation == relation);
        links.map(|link| link.target.trim_matches('/'))
    }

    fn address(&self) -> &str {
        self.links("self").chain(self.links("up")).next().unwrap_or_default()
    }
}

impl ReadingType {
    fn direction(&self) -> String {
        let direction = match self.flow_direction {
            0 | 1 => "import",
            4 => "net import",
            19 => "export",
            other => return format!("flow direction {other}"),
        };
        let is_cumulative = matches!(self.accumulation_behaviour, 2 | 3);
        format!("{}{direction}", if is_cumulative { "cumulative " } else { "" })
    }
}
