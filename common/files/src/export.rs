//! A bid as a table, for upload to an exchange.

use std::error::Error;
use std::path::Path;

use rust_decimal::Decimal;
use rust_xlsxwriter::{Format as CellFormat, Workbook};
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::segment::Segment;
use vppflow_domain::series::check_length;

use crate::FileError;
use crate::unit::padded;

const HEADINGS: [&str; 8] =
    ["date", "period", "start", "end", "segment", "side", "quantity_mw", "price_per_mwh"];

/// The kinds of file that a bid can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Xlsx,
}

impl Format {
    /// The format that a file's extension names.
    pub fn of(path: &Path) -> Result<Self, FileError> {
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "csv" => Ok(Self::Csv),
            Some(extension) if extension == "xlsx" => Ok(Self::Xlsx),
            _ => Err(FileError::new("Give a name that ends in .csv or .xlsx.").in_file(path)),
        }
    }
}

enum Field {
    Text(String),
    Number(Decimal),
}

type Row = [Field; HEADINGS.len()];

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
    let written = match format {
        Format::Csv => as_csv(rows),
        Format::Xlsx => as_xlsx(rows),
    };
    written.map_err(|error| FileError::new(format!("The bid cannot be written: {error}.")))
}

fn rows(day: &MarketDay, interval: usize, segments: &[Segment]) -> impl Iterator<Item = Row> {
    segments.iter().enumerate().map(move |(at, segment)| {
        let is_last = interval + 1 == day.intervals();
        let on_its_side = segments[..=at].iter().filter(|other| other.sells() == segment.sells());
        [
            Field::Text(day.date().to_string()),
            Field::Number((interval + 1).into()),
            Field::Text(day.clock(interval).to_string()),
            Field::Text(if is_last { "24:00".into() } else { day.clock(interval + 1).to_string() }),
            Field::Number(on_its_side.count().into()),
            Field::Text(if segment.sells() { "sell" } else { "buy" }.into()),
            Field::Number(padded(segment.mw.abs().value())),
            Field::Number(padded(segment.price_per_mwh.value())),
        ]
    })
}

fn as_csv(rows: impl Iterator<Item = Row>) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(HEADINGS)?;
    for row in rows {
        writer.write_record(row.map(|field| match field {
            Field::Text(text) => text,
            Field::Number(number) => number.to_string(),
        }))?;
    }
    Ok(writer.into_inner()?)
}

fn as_xlsx(rows: impl Iterator<Item = Row>) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("bid")?.set_freeze_panes(1, 0)?;
    sheet.write_row_with_format(0, 0, HEADINGS, &CellFormat::new().set_bold())?;
    let with_places = CellFormat::new().set_num_format("0.000######");
    for (row, fields) in (1..).zip(rows) {
        for (column, field) in (0..).zip(fields) {
            match field {
                Field::Text(text) => sheet.write_string(row, column, text)?,
                Field::Number(number) => {
                    let format = if number.scale() > 0 { &with_places } else { &CellFormat::new() };
                    sheet.write_number_with_format(
                        row,
                        column,
                        number.to_string().parse::<f64>()?,
                        format,
                    )?
                }
            };
        }
    }
    sheet.autofit();
    Ok(workbook.save_to_buffer()?)
}
