//! Generates the manual's reference from the types and the command line. Each of its pages opens
//! with text that people write, and everything after [`MARK`] comes from here.

mod codes;
mod commands;
mod messages;
mod types;

use std::{env, fs};

use vppflow_test_support::checkout;

pub use types::{Schemas, values};

const MARK: &str = "<!-- `make reference` writes the rest of this page. -->\n";

/// A heading and its text.
fn section(heading: &str, text: &str) -> String {
    format!("\n{heading}\n\n{}\n", text.trim())
}

fn table(head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| {
        let cells = cells.iter().map(|cell| cell.replace('|', "\\|").replace('\n', " "));
        format!("| {} |\n", Vec::from_iter(cells).join(" | "))
    };
    let titles = head.iter().map(ToString::to_string).collect();
    [titles, vec!["---".into(); head.len()]].into_iter().chain(rows).map(line).collect()
}

#[test]
fn the_reference_is_what_the_code_generates() {
    let schemas = Schemas::generated();
    let mut types = types::Types::default();
    // A type is explained on the first page that uses it, and later pages link to it.
    let pages = [
        ("inputs.md", messages::inputs(&schemas, &mut types)),
        ("events.md", messages::events(&schemas, &mut types)),
        ("views.md", messages::views(&schemas, &mut types)),
        ("markets.md", messages::markets(&schemas)),
        ("messages.md", codes::limits()),
        ("errors.md", codes::codes(&schemas)),
        ("commands.md", commands::commands()),
    ];
    let mut stale = Vec::new();
    for (name, generated) in pages {
        let path = checkout().join("docs").join(name);
        let page = fs::read_to_string(&path).unwrap();
        let (opening, rest) =
            page.split_once(MARK).unwrap_or_else(|| panic!("{name} lacks {MARK}"));
        if env::var_os("VPPFLOW_WRITE_REFERENCE").is_some() {
            fs::write(&path, [opening, MARK, &generated].concat()).unwrap();
        } else if rest != generated {
            stale.push(name);
        }
    }
    assert!(stale.is_empty(), "Run `make reference`: docs/ has stale pages, {stale:?}");
}
