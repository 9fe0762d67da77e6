//! Opens a table for one of the readers, with the layout that applies to it.

use std::path::Path;
use std::rc::Rc;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use vppflow_domain::refusal::quoted;

use crate::layout::Layout;
use crate::sheet::{self, Sheet};
use crate::table::MAX_TITLE_ROWS;
use crate::wording::listed;
use crate::words::Words;
use crate::{Encoding, FileError, Options};

/// What `reader` makes of the file's sheets, and the notes on what was understood.
pub fn read<T>(
    path: &Path,
    options: &Options,
    reader: impl FnOnce(&[Sheet], &Options, &mut Vec<String>) -> Result<T, FileError>,
) -> Result<(T, Vec<String>), FileError> {
    let given = options.layout.as_deref().map(Layout::named).transpose()?;
    let under = |layout: &Option<Layout>| match layout {
        Some(layout) => options.clone().over(&layout.flags),
        None => options.clone(),
    };
    let (mut sheets, encoding) =
        sheet::read(path, &under(&given)).map_err(|error| error.in_file(path))?;
    let layout = given.or_else(|| Layout::recognising(&Vec::from_iter(sheets.iter().map(top_of))));
    let options = under(&layout);

    let guessed = encoding.filter(|_| options.encoding.is_none());
    let mut notes = Vec::from_iter(guessed.filter(|it| !is_unicode(*it)).map(doubt));
    let read = layout
        .map_or(Ok(()), |layout| apply(layout, &mut sheets, &mut notes))
        .and_then(|()| reader(&sheets, &options, &mut notes));
    let read = read.map_err(|error| match guessed {
        Some(encoding) if !is_unicode(encoding) || !error.to_string().is_ascii() => {
            FileError::new(format!("{error} {}", doubt(encoding)))
        }
        _ => error,
    });
    Ok((read.map_err(|error| error.in_file(path))?, notes))
}

/// Keeps the sheets that the layout fits, and puts it on them.
fn apply(
    layout: Layout,
    sheets: &mut Vec<Sheet>,
    notes: &mut Vec<String>,
) -> Result<(), FileError> {
    let others: Vec<_> =
        sheets.extract_if(.., |sheet| !layout.recognises(&top_of(sheet))).collect();
    if sheets.is_empty() {
        let (name, marks) = (&layout.name, layout.marks());
        return Err(FileError::new(format!(
            "The layout {name} looks for {marks}, which this file lacks. Check --layout."
        )));
    }
    notes.push(format!("The layout is {}. {}", layout.name, layout.note).trim_end().into());
    if !others.is_empty() {
        let names = listed(others.iter().map(|sheet| quoted(&sheet.name)));
        notes.push(format!("Sheets of another layout are left out: {names}."));
    }
    let layout = Rc::new(layout);
    sheets.iter_mut().for_each(|sheet| sheet.layout = Rc::clone(&layout));
    Ok(())
}

fn top_of(sheet: &Sheet) -> Vec<Words> {
    let cells = sheet.rows.iter().take(MAX_TITLE_ROWS).flat_map(|row| row.filled());
    cells.map(|(_, text)| Words::of(text)).collect()
}

fn is_unicode(encoding: Encoding) -> bool {
    [UTF_8, UTF_16LE, UTF_16BE].contains(&encoding.0)
}

fn doubt(encoding: Encoding) -> String {
    format!("The text is read as {}; if its words look wrong, pass --encoding.", encoding.0.name())
}
