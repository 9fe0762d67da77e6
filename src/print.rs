//! What the commands print.

pub mod audit;
pub mod books;
pub mod briefing;
pub mod decision;
pub mod events;
pub mod evidence;
pub mod halt;
pub mod proposal;
mod report;
mod reserves;
pub mod views;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;
use vppflow_pipeline::views::Narrative;

use comfy_table::{CellAlignment, ContentArrangement, Table, presets};
use serde::Serialize;
pub use vppflow_domain::figure::grouped;

/// Standard output. Unlike `println!`, it reports a closed pipe and does not panic.
#[derive(Clone, Copy, Debug)]
pub struct Printer {
    pub json: bool,
    /// Whether to list what would otherwise be summed up.
    pub long: bool,
}

impl Printer {
    /// A reader that has gone away stops nothing: what the command was to do, it still does.
    pub fn line(self, text: impl Display) -> io::Result<()> {
        self.stream(text).or_else(|error| {
            if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
        })
    }

    /// For a command that only prints, and so may as well end with its reader.
    pub fn stream(self, text: impl Display) -> io::Result<()> {
        writeln!(io::stdout().lock(), "{text}")
    }

    pub fn as_json(self, value: &impl Serialize) -> io::Result<()> {
        self.line(serde_json::to_string(value)?)
    }

    /// The value under `--json`, and otherwise the text.
    pub fn either<T: Display>(
        self,
        value: &impl Serialize,
        text: impl FnOnce() -> T,
    ) -> io::Result<()> {
        if self.json { self.as_json(value) } else { self.line(text()) }
    }

    /// An [`aside`](Self::aside) that may quote users' text.
    pub fn note(self, text: impl Display) -> io::Result<()> {
        self.aside(plain(&text.to_string()))
    }

    /// Words for a person, which under `--json` go to standard error.
    pub fn aside(self, text: impl Display) -> io::Result<()> {
        if self.json { writeln!(io::stderr(), "{text}") } else { self.line(text) }
    }
}

/// Reports why a command failed, and gives its exit status.
pub fn failure(error: &anyhow::Error) -> ExitCode {
    // `vppflow watch | head` has done what was asked.
    if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    // A cause that its error already quotes is not said twice.
    let message = error.chain().map(ToString::to_string).reduce(|said, cause| {
        if said.contains(&cause) { said } else { format!("{said}: {cause}") }
    });
    eprintln!("error: {}", message.unwrap_or_default());
    ExitCode::FAILURE
}

/// A failure that is the command line's, for exit status 2.
pub fn wrong_usage(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, format!("{message}\n")).into()
}

/// Users' text, with nothing in it that a terminal would obey.
pub fn plain(text: &str) -> String {
    let is_steering =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if is_steering(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A table that fits the terminal. Columns that hold only figures are set to the right.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    table_of(&header, rows.into_iter().map(Vec::from).collect())
}

pub fn table_of(header: &[&str], rows: Vec<Vec<String>>) -> String {
    let is_figure = |cell: &String| {
        let digits = cell.strip_prefix('-').unwrap_or(cell);
        digits.chars().all(|c| c.is_ascii_digit() || ",.%".contains(c))
    };
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    // Some terminals report no size at all.
    if table.width() > Some(0) {
        table.set_content_arrangement(ContentArrangement::Dynamic);
    }
    table.set_header(header.iter().copied());
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| plain(cell))));
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if rows.iter().all(|row| is_figure(&row[at])) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

pub fn narrated(Narrative { text, model }: Narrative) -> String {
    format!("In the words of {model}: {}", text.replace('\n', " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_cannot_steer_the_terminal() {
        assert_eq!(plain("好\u{1b}[2J\n"), r"好\u{1b}[2J\n");
    }
}
