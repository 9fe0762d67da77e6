//! The tables of codes and of limits.

use vppflow_domain::reason::SENTENCES;

use super::types::{Schemas, values};
use super::{section, table};
use crate::docs::read;

pub fn codes(schemas: &Schemas) -> String {
    let mut page = String::new();
    for (heading, column, event, name) in [
        ("## Rejections", "Cause and remedy", "InputHandled", "Code"),
        ("## Alerts", "Severity, cause and end", "Alert", "AlertCode"),
        ("## Checks", "What it does", "ProposalSuspended", "CheckCode"),
    ] {
        let codes = values(&schemas.get(&format!("events/{event}"))["definitions"][name]);
        let row = |(code, meaning): (String, String)| {
            assert_ne!(meaning, "", "The {name} {code} needs a doc comment.");
            vec![format!("`{code}`"), meaning]
        };
        page += &section(heading, &table(&["Code", column], codes.into_iter().map(row)));
    }
    let reasons = SENTENCES.iter().map(|it| vec![format!("`{}`", it.code), it.english.into()]);
    page + &section("## Reasons", &table(&["Code", "Sentence, with its {figures}"], reasons))
}

/// Constants have no schema, so these are read from their source.
pub fn limits() -> String {
    let (source, mut comment, mut rows) = (read("common/domain/src/limits.rs"), vec![], vec![]);
    for line in source.lines() {
        if let Some(words) = line.strip_prefix("/// ") {
            comment.push(words);
            continue;
        }
        if let Some((name, value)) =
            line.strip_prefix("pub const ").and_then(|it| it.split_once(" = "))
        {
            assert!(!comment.is_empty(), "The limit {name} needs a doc comment.");
            let value = value.trim_end_matches(';').replace('_', ",").replace(" << 20", " MiB");
            rows.push(vec![comment.join(" "), value]);
        }
        comment.clear();
    }
    assert_eq!(rows.len(), source.matches("pub const ").count(), "a limit was not understood");
    section("## Limits", &table(&["What", "Limit"], rows))
}
