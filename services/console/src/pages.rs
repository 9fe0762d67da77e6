//! One module for each group of pages. Their templates are in `templates/`.

pub mod alerts;
pub mod backtest;
pub mod books;
pub mod cards;
pub mod control;
pub mod days;
pub mod envelopes;
pub mod event;
pub mod home;
pub mod now;
pub mod proposals;
pub mod resources;
pub mod units;
pub mod workers;

/// The rows of a list on one page.
const ROWS: usize = 50;

/// The colour of a status, as a class in the style sheet.
fn tone(code: impl std::fmt::Display) -> &'static str {
    match code.to_string().as_str() {
        "RELEASED" | "CONFIRMED" | "ACTIVE" | "COMPLIANT" | "CLOSED" | "AVAILABLE" => "good",
        "SUSPENDED" | "EXPIRED" | "warning" | "SILENT" | "DERATED" | "RESTRICTED" => "warn",
        "FAILED" | "REJECTED" | "DEVIATING" | "critical" | "HALTED" | "FAULTED" | "REFUSING" => {
            "bad"
        }
        _ => "plain",
    }
}
