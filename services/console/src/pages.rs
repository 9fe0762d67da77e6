//! One module for each group of pages. Their templates are in `templates/`.

pub mod alerts;
pub mod books;
pub mod cards;
pub mod control;
pub mod days;
pub mod envelopes;
pub mod event;
pub mod home;
pub mod proposals;
pub mod resources;
pub mod workers;

/// The rows of a list on one page.
const ROWS: usize = 50;

/// The colour of a status, as a class in the style sheet.
fn tone(code: impl std::fmt::Display) -> &'static str {
    match code.to_string().as_str() {
        "RELEASED" | "CONFIRMED" | "ACTIVE" | "COMPLIANT" | "CLOSED" => "good",
        "SUSPENDED" | "EXPIRED" | "warning" => "warn",
        "FAILED" | "REJECTED" | "DEVIATING" | "critical" => "bad",
        _ => "plain",
    }
}
