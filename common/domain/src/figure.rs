//! Figures as people read them.

use std::fmt::Display;

/// A figure with commas between its thousands.
pub fn grouped(figure: impl Display) -> String {
    let mut text = figure.to_string();
    let first = usize::from(text.starts_with('-'));
    let mut end = text.find('.').unwrap_or(text.len());
    while end > first + 3 {
        end -= 3;
        text.insert(end, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_thousands() {
        let figures = ["0", "999", "-1000", "-123456.7891", "1234567.00"].map(grouped);
        assert_eq!(figures, ["0", "999", "-1,000", "-123,456.7891", "1,234,567.00"]);
    }
}
