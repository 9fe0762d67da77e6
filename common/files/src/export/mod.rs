//! Tables for people to open or upload, as CSV or xlsx. Users' text stays text in both.
//! A bid can also be written as the JSON that an operator's API takes.

mod bid;
mod nord_pool;
mod regelleistung;
mod statement;

use std::borrow::Cow;
use std::error::Error;
use std::path::Path;

pub use bid::{ReleasedBid, bid};
pub use nord_pool::{NordPoolAccount, curve_order};
pub use regelleistung::{CONTROL_AREAS, capacity_bids};
use rust_decimal::Decimal;
use rust_xlsxwriter::{Format as CellFormat, Workbook, Worksheet};
pub use statement::{MonthStatement, statement};

use crate::FileError;
use crate::cell::number::SIGNIFICANT_DIGITS;
use crate::words::plain;

/// In characters. A long reason does not push the figures off the screen.
const WIDEST_COLUMN: usize = 50;

/// The kinds of file that a table can be written as.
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

impl Field {
    /// About how many characters it takes in a spreadsheet.
    fn width(&self) -> usize {
        match self {
            Self::Text(text) => text.chars().map(|it| if it.is_ascii() { 1 } else { 2 }).sum(),
            Self::Number(number) => number.to_string().len() * 4 / 3,
        }
    }
}

struct Page {
    name: &'static str,
    headings: Vec<&'static str>,
    rows: Vec<Vec<Field>>,
}

fn text(value: impl ToString) -> Field {
    Field::Text(value.to_string())
}

/// A figure as a JSON number. The steps that it keeps leave it few digits, so none is lost.
fn json_number(figure: Decimal) -> serde_json::Value {
    figure.normalize().to_string().parse().expect("a decimal's text is a JSON number")
}

fn as_json(value: &serde_json::Value) -> Vec<u8> {
    format!("{value:#}\n").into()
}

fn unwritable(error: Box<dyn Error>) -> FileError {
    FileError::new(format!("The table cannot be written: {error}."))
}

fn as_csv(page: &Page) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(&page.headings)?;
    for row in &page.rows {
        writer.write_record(row.iter().map(|field| match field {
            Field::Text(text) => disarmed(text).into_owned(),
            Field::Number(number) => number.to_string(),
        }))?;
    }
    let bytes = writer.into_inner()?;
    // Without this mark Excel reads anything but ASCII in the system's own encoding.
    Ok(if bytes.is_ascii() { bytes } else { ["\u{feff}".as_bytes(), &bytes].concat() })
}

fn starts_a_formula(text: &str) -> bool {
    let first = text.chars().map(plain).find(|&it| it != ' ' && it != '"' && !it.is_control());
    matches!(first, Some('=' | '+' | '-' | '@'))
}

/// Puts an apostrophe wherever a spreadsheet could find a formula: at the start, and after what
/// some take for the end of a cell whatever the quotes say.
fn disarmed(text: &str) -> Cow<'_, str> {
    let parts = || text.split_inclusive([';', '\t', '\r', '\n']);
    if !parts().any(starts_a_formula) {
        return text.into();
    }
    parts().flat_map(|part| [if starts_a_formula(part) { "'" } else { "" }, part]).collect()
}

fn as_xlsx(pages: &[Page]) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut workbook = Workbook::new();
    for page in pages {
        let sheet = workbook.add_worksheet().set_name(page.name)?.set_freeze_panes(1, 0)?;
        let headings = page.headings.iter().copied();
        sheet.write_row_with_format(0, 0, headings, &CellFormat::new().set_bold())?;
        for (row, fields) in (1..).zip(&page.rows) {
            for (column, field) in (0..).zip(fields) {
                write_cell(sheet, row, column, field)?;
            }
        }
        for (column, heading) in page.headings.iter().enumerate() {
            let widest =
                page.rows.iter().map(|row| row[column].width()).fold(heading.len(), usize::max);
            sheet.set_column_width(column as u16, (widest.min(WIDEST_COLUMN) + 2) as f64)?;
        }
    }
    Ok(workbook.save_to_buffer()?)
}

fn write_cell(
    sheet: &mut Worksheet,
    row: u32,
    column: u16,
    field: &Field,
) -> Result<(), Box<dyn Error>> {
    match field {
        // The prefix keeps it text even when someone edits the cell.
        Field::Text(text) if starts_a_formula(text) => sheet.write_string_with_format(
            row,
            column,
            text,
            &CellFormat::new().set_quote_prefix(),
        )?,
        Field::Text(text) => sheet.write_string(row, column, text)?,
        Field::Number(number)
            if number.mantissa().unsigned_abs() >= 10_u128.pow(SIGNIFICANT_DIGITS) =>
        {
            sheet.write_string(row, column, number.to_string())?
        }
        Field::Number(number) => {
            let places = match number.scale() as usize {
                0 => "0".to_owned(),
                places => format!("#,##0.{}", "0".repeat(places)),
            };
            let format = CellFormat::new().set_num_format(places);
            sheet.write_number_with_format(
                row,
                column,
                number.to_string().parse::<f64>()?,
                &format,
            )?
        }
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_starts_a_formula() {
        for (text, written) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("＋1", "'＋1"),
            ("\t-2", "\t'-2"),
            ("a;\"=1", "a;'\"=1"),
            ("Wu & Sons - north; 1=1", "Wu & Sons - north; 1=1"),
        ] {
            assert_eq!(disarmed(text), written);
        }
    }
}
