//! What the text of one cell says.

pub mod date;
pub mod number;
pub mod weekdays;
pub mod when;

/// How files say that a value is not known.
const UNKNOWN: &[&str] = &[
    "", "-", "--", "---", "—", "–", "/", "?", "n/a", "n/e", "na", "n.a.", "nan", "null", "none",
    "#n/a", "#nv", "k.a.", "无", "暂无", "缺失",
];

pub fn is_unknown(text: &str) -> bool {
    UNKNOWN.iter().any(|unknown| text.eq_ignore_ascii_case(unknown))
}

/// A number, a date or a time, as opposed to a word.
pub fn is_figure(text: &str) -> bool {
    number::is_number(text) || when::When::parse(text).is_some()
}
