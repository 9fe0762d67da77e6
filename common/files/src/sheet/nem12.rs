//! NEM12, Australia's format for interval meters. A record 200 opens a datastream, each 300 after
//! it is a day of readings, and the 400s after that give the quality of parts of the day.

use std::collections::BTreeMap;

use super::{Cell, Row, Rows, Sheet};
use crate::FileError;
use crate::error::Faults;

/// The column of a day's first reading.
const FIRST: usize = 2;
/// The quality of an interval that has no reading, and a zero in its place.
const NULL: char = 'N';

/// Some portals leave out the record 100.
pub fn is_one(sheet: &Sheet) -> bool {
    let starts = |at: usize, kind| sheet.rows.get(at).is_some_and(|row| row.text(0) == kind);
    starts(0, "100") && sheet.rows[0].text(1).starts_with("NEM")
        || starts(0, "200") && starts(1, "300")
}

/// A sheet for each length of interval, with a row for each day. Readings keep their places.
pub fn tables(file: &Sheet) -> Result<Vec<Sheet>, FileError> {
    let (mut tables, mut faults) = (BTreeMap::<usize, Rows>::new(), Faults::default());
    let mut stream = None;
    for records in file.rows.chunk_by(|_, next| next.text(0) == "400") {
        let row = &records[0];
        match (row.text(0), stream) {
            ("100", _) if row.text(1) != "NEM12" => {
                let cause = "has no readings for intervals. Ask for the NEM12 file.";
                return Err(file.place(row, 1).fault(cause));
            }
            ("100" | "500" | "900", _) => {}
            ("200", _) => {
                let minutes = row.text(8).parse().ok().filter(|it| [5, 15, 30, 60].contains(it));
                let cause = "is no interval of 5, 15, 30 or 60 minutes. Correct it.";
                stream = Some((row, minutes.ok_or_else(|| file.place(row, 8).fault(cause))?));
            }
            ("300", Some((stream, minutes))) => {
                let Some(cells) = faults.keep(day(file, stream, records, 1440 / minutes)) else {
                    continue;
                };
                let table = tables.entry(minutes).or_default();
                if table.count() == 0 {
                    table.push(stream.number, &headings(minutes))?;
                }
                table.push(row.number, &cells)?;
            }
            _ => {
                faults.add(file.place(row, 0).fault("is no NEM12 record in its place. Remove it."))
            }
        }
    }
    faults.check()?;
    let sheet =
        |(minutes, rows): (_, Rows)| rows.into_sheet(format!("{minutes} minutes"), file.origin);
    Ok(tables.into_iter().map(sheet).collect())
}

fn headings(minutes: usize) -> Vec<Cell> {
    let times = (0..1440).step_by(minutes).map(|at| format!("{:02}:{:02}", at / 60, at % 60));
    let names = ["direction", "date"].map(String::from).into_iter().chain(times);
    names.chain(["datastream".into()]).map(|name| Cell::written(&name)).collect()
}

/// `records` are a 300 and its 400s.
fn day(file: &Sheet, stream: &Row, records: &[Row], count: usize) -> Result<Vec<Cell>, FileError> {
    let (row, end) = (&records[0], FIRST + count);
    let is_quality = |column| row.text(column).starts_with(['A', 'E', 'F', 'S', 'V', NULL]);
    if (FIRST..=end).find(|&column| is_quality(column)) != Some(end) {
        return Err(file.place(row, 1).fault(format_args!(
            "is not followed by {count} readings and their quality. Download the file again."
        )));
    }
    let is_null = |column: usize| {
        let covers = |part: &&Row| {
            let [from, to] = [1, 2].map(|column| part.text(column).parse().unwrap_or(0));
            (from..=to).contains(&(column - FIRST + 1))
        };
        let part = records[1..].iter().take(count).find(covers);
        part.map_or(row.text(end), |part| part.text(3)).starts_with(NULL)
    };
    let (nmi, suffix, unit) = (stream.text(1), stream.text(4), stream.text(7));
    let direction = match suffix.chars().next() {
        Some('E') => "import",
        Some('B') => "export",
        _ => suffix,
    };
    let name = Cell::written(&format!("{nmi} {direction} ({})", unit.to_lowercase()));
    let readings = (FIRST..end).map(|at| if is_null(at) { Cell::default() } else { row.cell(at) });
    Ok([name, row.cell(1)].into_iter().chain(readings).chain([stream.cell(4)]).collect())
}
