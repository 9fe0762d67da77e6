//! How notes and errors list and count things.

use std::fmt::Display;

/// How many items a message names before it counts the rest.
const MAX_LISTED: usize = 12;
const MAX_NOTES: usize = 200;

/// `a, b, c`, or the first few and how many more.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let named: Vec<_> = items.by_ref().take(MAX_LISTED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// `1 day`, `2 days`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Says a thing once, however many sheets or columns it holds for.
pub fn add_note(notes: &mut Vec<String>, note: String) {
    if notes.len() < MAX_NOTES && !notes.contains(&note) {
        notes.push(note);
        if notes.len() == MAX_NOTES {
            notes.push("Further notes of these kinds are left out.".into());
        }
    }
}
